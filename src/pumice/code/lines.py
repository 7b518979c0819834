"""Fingerprints of runs of lines, made so that a run can be found again after it moves."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate
from operator import sub
from zlib import crc32

from pumice.syntax.fingerprints import SCHEME, STRICTER_SCHEME, fingerprint_of
lazy from pumice.code.quotes.document import is_prose
lazy from pumice.code.quotes.places import Places

Span = tuple[int, int]
_MAX_COPIES = 15
_MAX_HASHED_LINES = 1_000_000
_MAX_PLACED_LINES = 50_000
_COMMENTS = ("#", "//", "/*", "*", "--", ";")
_UNKNOWN = "000000"


class Lines:
    """A text file's lines, less trailing space.

    A fingerprint is a rolling sum (4 digits), which finds a run in one pass, a hash (11 digits),
    and how many copies the file held (1 digit), so that a twin cannot stand in for an edited run.
    `s2:` adds hashes of the run's place and of its two neighbours (6 digits each), so that another
    line cannot stand in by taking on its text.
    """

    def __init__(self, content: bytes, path: str = "") -> None:
        self._path = path
        self.lines = [line.rstrip() for line in content.splitlines()]
        self._sums = [0, *accumulate(map(crc32, self.lines))]

    def fingerprint(self, span: Span) -> str:
        """Return the fingerprint of lines that exist."""
        identity = self._identity(span)
        first, last = self._filled_range(span)
        frames = self._frames(last - first)
        # Neighbours that other lines have too, such as two closing brackets, tell nothing.
        frame = frames[first] if frames.count(frames[first]) == 1 else _UNKNOWN
        digits = f"{identity.removeprefix(SCHEME)}{len(self._copies(identity, span)):x}"
        return STRICTER_SCHEME + digits + self._place(span[0] - 1) + frame

    def find(self, fingerprint: str, span: Span) -> Span | None:
        """Return where the lines that were at `span` are now."""
        place = frame = ""
        if parts := re.fullmatch(STRICTER_SCHEME + "(.{16})(.{6})(.{6})", fingerprint):
            fingerprint, place, frame = SCHEME + parts[1], parts[2], parts[3]
        identity, count = fingerprint[:-1], fingerprint[-1:]
        is_unmoved = span[1] <= len(self.lines) and self._identity(span) == identity
        if is_unmoved and (not place or self._place(span[0] - 1) == place):
            return span
        copies = self._copies(identity, span)
        if not copies or (not is_unmoved and f"{len(copies):x}" < count):
            return None
        return next(iter(self._same_lines(copies, place, frame) if place else copies), None)

    def _same_lines(self, copies: list[Span], place: str, frame: str) -> list[Span]:
        """Leave out the copies that lie elsewhere, if the run's place or neighbours remain."""
        in_place = [copy for copy in copies if self._place(copy[0] - 1) == place]
        if in_place or place in map(self._place, range(len(self.lines))):
            copies = in_place
        if not copies or frame == _UNKNOWN:
            return copies
        first, last = self._filled_range(copies[0])
        frames = self._frames(last - first)
        if frame not in frames:
            return copies
        return [copy for copy in copies if frames[self._filled_range(copy)[0]] == frame]

    def _place(self, row: int) -> str:
        if row >= _MAX_PLACED_LINES:
            return _UNKNOWN
        return _short_hash(name.encode() for name in self._places.around(row))

    @cached_property
    def _places(self) -> Places:
        # No lexer tells what is code here, as a fingerprint must outlast a lexer's upgrades.
        lines = [line.decode(errors="replace") for line in self.lines[:_MAX_PLACED_LINES]]
        return Places(
            lines,
            lambda row: not lines[row].lstrip().startswith(_COMMENTS),
            prose=is_prose(self._path),
        )

    @cached_property
    def _filled(self) -> list[int]:
        """The rows that are not blank."""
        return [row for row, line in enumerate(self.lines) if line]

    def _filled_range(self, span: Span) -> tuple[int, int]:
        return bisect_left(self._filled, span[0] - 1), bisect_left(self._filled, span[1])

    def _frames(self, length: int) -> list[str]:
        """Hash the lines just above and below every run of this many, passing over blank ones."""
        lines = [b"", *(self.lines[row] for row in self._filled), b""]
        return list(map(_short_hash, zip(lines, lines[length + 1 :], strict=False)))

    def _copies(self, identity: str, near: Span) -> list[Span]:
        copies = []
        nearest = sorted(self._same_sum(identity, near), key=lambda span: abs(span[0] - near[0]))
        # In a file that repeats itself every run has the same sum, and each would be hashed.
        for span in nearest[: max(_MAX_COPIES, _MAX_HASHED_LINES // (near[1] - near[0] + 1))]:
            if self._identity(span) == identity:
                copies.append(span)
            if len(copies) == _MAX_COPIES:
                break
        return copies

    def _same_sum(self, identity: str, like: Span) -> Iterator[Span]:
        length, sums = like[1] - like[0] + 1, self._sums
        digits = re.match(SCHEME + "([0-9a-f]{4})", identity)
        wanted = int(digits[1], 16) if digits else None
        for before, total in enumerate(map(sub, sums[length:], sums, strict=False)):
            if total & 0xFFFF == wanted:
                yield before + 1, before + length

    def _sum(self, span: Span) -> str:
        return f"{SCHEME}{(self._sums[span[1]] - self._sums[span[0] - 1]) & 0xFFFF:04x}"

    def _identity(self, span: Span) -> str:
        return self._sum(span) + fingerprint_of(b"\n".join(self.lines[span[0] - 1 : span[1]]))[-11:]


def _short_hash(parts: Iterable[bytes]) -> str:
    return f"{crc32(b'\n'.join(parts), 1) & 0xFFFFFF:06x}"
