"""A tie's code as one file has it, and whether two such sightings are of the same code."""

import re
from collections.abc import Iterator
from contextlib import suppress
from posixpath import basename
from typing import NamedTuple
from zlib import crc32

from pumice.code import evidence
from pumice.code.anchors import Anchor
from pumice.code.cache import Cache
from pumice.code.history_step import words_in
from pumice.code.quotes.quote import Quote
from pumice.code.source_file import SourceFile
from pumice.code.ties import PlacedTie
from pumice.syntax.budget import TooIntricate
lazy from pumice.code.quotes.document import is_prose
lazy from pumice.code.quotes.places import is_within, names_in

# Code with fewer letters and digits than this, such as `TIMEOUT = 30`, recurs by chance.
_DISTINCTIVE = 20
_NEARBY_LINES = 4
_MAX_RENAMINGS = 3
_ENDED = r"(?i)(?:^|/)(?:super[sc]eded|replaced|deprecated|obsolete|rejected|retired|archived?)/"


class CodeSighting(NamedTuple):
    """A file holds the tie's code on these rows, which count from 0."""

    tie: PlacedTie
    file: SourceFile
    rows: range

    @property
    def code(self) -> bytes:
        return b"\n".join(self.file.content.split(b"\n")[self.rows.start : self.rows.stop])

    @property
    def words(self) -> set[bytes]:
        """Return words to search for this code by."""
        return words_of(self.tie) or words_in(self.code)

    @property
    def is_distinctive(self) -> bool:
        return is_distinctive(self.code)

    @property
    def is_in_place(self) -> bool:
        """Tell whether a quote stands under the names that it was recorded under."""
        place = names_in(self.tie.place) if isinstance(self.tie, Quote) else ()
        return bool(place) and is_within(self.file.document.places.including(self.rows[0]), place)

    def surroundings(self, reach: int = _NEARBY_LINES) -> list[int]:
        """Return a hash of the words of each line nearby."""
        lines = self.file.content.split(b"\n")
        sides = (reversed(lines[: self.rows.start]), lines[self.rows.stop :])
        worded = (filter(None, map(words_in, side)) for side in sides)
        return [
            crc32(b" ".join(sorted(words)))
            for side in worded
            for _, words in zip(range(reach), side, strict=False)
        ]

    def is_amid(self, surroundings: list[int]) -> bool:
        """Tell whether half of the lines near this code were near it before."""
        ours = self.surroundings()
        return 2 * len({*ours} & {*surroundings}) >= (
            min(len(ours), len(surroundings)) or 2 * (ours != surroundings)
        )


def sight(tie: PlacedTie, file: SourceFile | None, cache: Cache) -> CodeSighting | None:
    """Return where the file holds the tie's code unchanged."""
    if file is None or not all(word in file.content for word in words_of(tie)):
        return None
    if isinstance(tie, Quote):
        line, problem, _ = evidence.look_for(tie, file, cache)
        rows = range(line - 1, line + tie.text.count("\n"))
        return None if problem else CodeSighting(tie._replace(path=file.path), file, rows)
    if (found := file.find(tie)) is None:
        return None
    first, last = found.lines or (1, file.content.count(b"\n") + 1)
    with suppress(TooIntricate, ValueError):
        if found.symbol:
            defining = file.outline.rows(found.symbol)
            first, last = min(defining) + 1, max(defining) + 1
    return CodeSighting(found, file, range(first - 1, last))


def may_have_left(tie: PlacedTie, file: SourceFile | None, cache: Cache) -> bool:
    """Tell whether the code is worth looking for elsewhere: neither it nor its place is here."""
    if file is None:
        return True
    if isinstance(tie, Quote):
        return evidence.look_for(tie, file, cache).may_have_moved
    return file.lacks(tie)


def words_of(tie: PlacedTie) -> set[bytes]:
    """Return words that the code has wherever it goes. Of lines or a whole file none is known."""
    return words_in((tie.text if isinstance(tie, Quote) else _last_name(tie.symbol)).encode())


def is_touched(tie: PlacedTie, lines: bytes) -> bool:
    """Tell whether losing these lines could take the code away, or rename what encloses it."""
    parts = tie.text.splitlines() if isinstance(tie, Quote) else tie.symbol.split(".")
    return any(all(word in lines for word in words_in(part.encode())) for part in parts)


def may_go_to(tie: PlacedTie, path: str) -> bool:
    """A changelog or a guide that quotes code is not where that code went."""
    is_alike = is_prose(path) == is_prose(tie.path)
    # A memory in the repository holds the very quote that is looked for.
    is_memory = path.startswith(".pumice/")
    return path != tie.path and is_alike and not (is_memory or is_filed_away(tie, path))


def is_filed_away(tie: PlacedTie, path: str) -> bool:
    """Moving a decision record to a folder such as `superseded/` ends it, and is no rename."""
    return bool(re.search(_ENDED, path) and not re.search(_ENDED, tie.path) and is_prose(path))


def is_distinctive(code: bytes) -> bool:
    return sum(map(len, words_in(code))) >= _DISTINCTIVE


def is_namesake(tie: PlacedTie, path: str) -> bool:
    return basename(path) == basename(tie.path)


def renamings(
    old: CodeSighting, before: SourceFile | None, after: SourceFile | None, cache: Cache
) -> Iterator[CodeSighting]:
    """Yield the new symbols of a file that have a symbol's code under another name or scope."""
    if not (isinstance(anchor := old.tie, Anchor) and anchor.symbol and after and after.language):
        return
    words, name = words_in(old.code), _last_name(anchor.symbol)

    def difference(symbol: str) -> int:
        return len(words ^ words_in(b"\n".join(after.excerpt(Anchor(after.path, symbol)))))

    with suppress(TooIntricate):
        known = set(before.outline.symbols() if before else ())
        new = [symbol for symbol in after.outline.symbols() if symbol not in known]
        for symbol in sorted(new, key=difference)[:_MAX_RENAMINGS]:
            pattern = rb"(?<![\w$])%b(?![\w$])" % re.escape(_last_name(symbol).encode())
            restored = SourceFile(
                after.path, name.encode().join(re.split(pattern, after.content)), cache
            )
            scoped = ".".join(name if n == _last_name(symbol) else n for n in symbol.split("."))
            if restored.find(anchor._replace(symbol=scoped)):
                renamed = Anchor(after.path, symbol)
                scheme = "".join(anchor.fingerprint.partition(":")[:2])
                renamed = renamed._replace(fingerprint=after.fingerprint(renamed, scheme))
                yield from filter(None, [sight(renamed, after, cache)])


def _last_name(symbol: str) -> str:
    return symbol.rpartition(".")[2]
