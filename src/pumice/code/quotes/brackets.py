"""How the brackets of a text nest."""

from collections.abc import Callable, Iterator, Sequence

OPENERS = ("(", "[", "{")
CLOSERS = (")", "]", "}")


class Brackets:
    """Reads no further than it is asked about. `is_code` rules out those in strings and comments.

    A quote may lack a bracket's partner, which then lies just outside it: at -1, or at its length.
    """

    def __init__(self, words: Sequence[str], is_code: Callable[[int], bool]) -> None:
        self._words, self._is_code = words, is_code
        self._open = [-1]
        self._around: list[int] = []
        self._closers: dict[int, int] = {}

    def around(self, index: int) -> int:
        """Return the opening bracket that encloses a token, or that it closes."""
        while len(self._around) <= index:
            self._read_one()
        return self._around[index]

    def pair(self, index: int) -> tuple[int, int]:
        """Return a bracket and its partner, in order."""
        opening = self.around(index)
        if self._words[index] in CLOSERS:
            return opening, index
        while index not in self._closers and len(self._around) < len(self._words):
            self._read_one()
        return index, self._closers.get(index, len(self._words))

    def level_with(self, index: int, step: int) -> Iterator[int]:
        """Walk away from a token, stepping over inner brackets, up to the enclosing one."""
        inner, outer = (OPENERS, CLOSERS)[::step]
        while 0 <= (index := index + step) < len(self._words):
            word = self._words[index] if self._is_code(index) else ""
            if word in outer:
                return
            yield index
            if word in inner:
                index = self.pair(index)[step > 0]

    def _read_one(self) -> None:
        index = len(self._around)
        self._around.append(self._open[-1])
        if self._words[index] in OPENERS and self._is_code(index):
            self._open.append(index)
        elif self._words[index] in CLOSERS and len(self._open) > 1 and self._is_code(index):
            self._closers[self._open.pop()] = index
