"""Fingerprints of runs of lines, made so that a run can be found again after it moves."""

from collections.abc import Iterator
from itertools import accumulate
from zlib import crc32

from pumice.code.anchors import SCHEME, fingerprint_of

Span = tuple[int, int]
_MAX_COPIES = 15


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
        for span in sorted(self._same_sum(identity, near), key=lambda s: abs(s[0] - near[0])):
            if self._identity(span) == identity:
                copies.append(span)
            if len(copies) == _MAX_COPIES:
                break
        return copies

    def _same_sum(self, identity: str, like: Span) -> Iterator[Span]:
        extra = like[1] - like[0]
        for first in range(1, len(self.lines) - extra + 1):
            if identity.startswith(self._sum((first, first + extra))):
                yield first, first + extra

    def _sum(self, span: Span) -> str:
        return f"{SCHEME}{(self._sums[span[1]] - self._sums[span[0] - 1]) & 0xFFFF:04x}"

    def _identity(self, span: Span) -> str:
        return self._sum(span) + fingerprint_of(b"\n".join(self.lines[span[0] - 1 : span[1]]))[-11:]


def map_span(before: Lines, span: Span, after: Lines) -> Span | None:
    """Return the lines of `after` that took the place of `span`, or None if it was deleted."""
    from difflib import SequenceMatcher

    start, end = span[0] - 1, span[1]
    rows: list[int] = []
    for tag, old, old_end, new, new_end in SequenceMatcher(
        None, before.lines, after.lines
    ).get_opcodes():
        if old >= end or old_end <= start:
            continue
        if tag == "equal" or old_end - old == new_end - new:
            rows += range(new + max(start - old, 0), new_end - max(old_end - end, 0))
        else:
            rows += range(new, new_end)
    if not any(after.lines[row] for row in rows):
        return None
    return rows[0] + 1, rows[-1] + 1
