"""Text as words and marks, and which of those a formatter is free to add or remove."""

import re
from bisect import bisect_right
from collections.abc import Callable

# Chinese and Japanese have no spaces, so a quote of them may begin at any character.
_UNSPACED = "\u2e80-\u9fff\uf900-\ufaff"
_TOKEN = re.compile(rf"""[^\W{_UNSPACED}]+|\\["'`]|\S""")
QUOTE_MARK = '"'
_SPELLINGS = dict.fromkeys(("'", "`", '\\"', "\\'", "\\`"), QUOTE_MARK)
CLOSERS = (")", "]", "}")
_BEFORE_AN_EXPRESSION = re.compile(
    "[=:,>]|return|import|in|if|elif|while|assert|yield|with|for|await|case|del"
)
_AFTER_AN_EXPRESSION = frozenset([*CLOSERS, *";:,{"])
_MAX_BRACKETED = 2000


class Tokens:
    """`is_comment` tells whether the character at an offset is in a comment."""

    def __init__(self, text: str, is_comment: Callable[[int], bool] = lambda _: False) -> None:
        self.text = text
        self._is_comment = is_comment
        found = list(_TOKEN.finditer(text))
        self.words = [_SPELLINGS.get(match[0], match[0]) for match in found]
        self.starts = [match.start() for match in found]
        self.ends = [match.end() for match in found]

    def __len__(self) -> int:
        return len(self.words)

    def word(self, index: int) -> str:
        return self.words[index] if 0 <= index < len(self.words) else ""

    def first_from(self, offset: int) -> int:
        return bisect_right(self.starts, offset - 1)

    def between(self, first: int, second: int) -> str:
        """Return the text between two tokens. The text's own ends count as line breaks."""
        is_inside = first >= 0 and second < len(self)
        return self.text[self.ends[first] : self.starts[second]] if is_inside else "\n"

    def neighbour(self, index: int, step: int) -> int:
        """Return the next token in this direction that is not part of a comment."""
        index += step
        while 0 <= index < len(self) and self._is_comment(self.starts[index]):
            index += step
        return index

    def is_layout(self, index: int) -> bool:
        """Tell whether the code means the same without this token."""
        word = self.words[index]
        if word == ",":
            return self.word(self.neighbour(index, 1)) in (*CLOSERS, ">", "")
        if word == "\\":
            return "\n" in self.between(index, index + 1)
        if word in "()":
            return self._is_redundant(*sorted((index, self._partner(index))))
        # JavaScript's `#` makes a member private, and leaves it the same member.
        return word == ";" or (word == "#" and self.word(index - 1) == ".")

    def _partner(self, index: int) -> int:
        step, depth = (1 if self.words[index] == "(" else -1), 0
        for other in range(index, index + step * _MAX_BRACKETED, step):
            depth += (self.word(other) == "(") - (self.word(other) == ")")
            if not depth or not self.word(other):
                break
        return other

    def _is_redundant(self, opening: int, closing: int) -> bool:
        """Tell whether brackets hold a whole expression, or an arrow function's one parameter."""
        following = self.neighbour(closing, 1)
        if closing == opening + 2 and self.word(following) + self.word(following + 1) == "=>":
            return True
        before = self.neighbour(opening, -1)
        leads = bool(_BEFORE_AN_EXPRESSION.fullmatch(self.word(before)))
        if self.word(before) == ">":
            leads = self.word(before - 1) == "="
        ends = self.word(following) in _AFTER_AN_EXPRESSION or "\n" in self.between(
            closing, following
        )
        return leads and ends and closing > opening + 1
