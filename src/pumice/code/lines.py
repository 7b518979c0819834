"""Fingerprints of runs of lines, made so that a run can be found again after it moves."""

import re
from collections.abc import Iterator
from itertools import accumulate
from operator import sub
from zlib import crc32

from pumice.code.anchors import SCHEME, fingerprint_of

Span = tuple[int, int]
_MAX_COPIES = 15
_MAX_HASHED_LINES = 1_000_000


class Lines:
    """A text file's lines, less trailing space.

    A fingerprint is a rolling sum (4 digits), which finds a run in one pass, a hash (11 digits),
    and how many copies the file held (1 digit), so that a twin cannot stand in for an edited run.
    """

    def __init__(self, content: bytes) -> None:
        self.lines = [line.rstrip() for line in content.splitlines()]
        self._sums = [0, *accumulate(map(crc32, self.lines))]

    def fingerprint(self, span: Span) -> str:
        """Return the fingerprint of lines that exist."""
        identity = self._identity(span)
        return f"{identity}{len(self._copies(identity, span)):x}"

    def find(self, fingerprint: str, span: Span) -> Span | None:
        """Return where the lines that were at `span` are now."""
        identity, count = fingerprint[:-1], fingerprint[-1:]
        if span[1] <= len(self.lines) and self._identity(span) == identity:
            return span
        copies = self._copies(identity, span)
        return copies[0] if copies and f"{len(copies):x}" >= count else None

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
