"""How one run of lines became another, worked out in bounded time."""

from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher
from itertools import islice

from pumice.code.lines import Lines, Span

# About a fifth of a second. What is not aligned by then is shown as replaced.
_MAX_COMPARISONS = 1_000_000
_MAX_LINES = 400
_MAX_LINE_BYTES = 2000


class _Matcher(SequenceMatcher[bytes]):
    """difflib's search, which is cubic at worst, with a limit on its work."""

    def __init__(self, before: Sequence[bytes], after: Sequence[bytes]) -> None:
        super().__init__(None, before, after)
        self._left = _MAX_COMPARISONS

    def find_longest_match(
        self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None
    ) -> Match:
        if self._left > 0:
            places: dict[bytes, list[int]] = vars(self)["b2j"]
            self._left -= sum(1 + len(places.get(line, ())) for line in vars(self)["a"][alo:ahi])
        return super().find_longest_match(alo, ahi, blo, bhi) if self._left > 0 else Match(0, 0, 0)


def unified(before: list[bytes], after: list[bytes], old_name: str, new_name: str) -> str:
    """Return a unified diff that is short enough to read, or "" if no line differs."""
    lines = _hunks(before, after)
    shown = [line.decode("utf-8", "replace") for line in islice(lines, _MAX_LINES)]
    if more := sum(1 for _ in lines):
        shown.append(f"@@ {more} more lines @@")
    return "\n".join([f"--- {old_name}", f"+++ {new_name}", *shown]) if shown else ""


def map_span(before: Lines, span: Span, after: Lines) -> Span | None:
    """Return the lines of `after` that took the place of `span`, or None if it was deleted."""
    start, end = span[0] - 1, span[1]
    rows: list[int] = []
    for tag, old, old_end, new, new_end in _Matcher(before.lines, after.lines).get_opcodes():
        if old >= end or old_end <= start:
            continue
        if tag == "equal" or old_end - old == new_end - new:
            rows += range(new + max(start - old, 0), new_end - max(old_end - end, 0))
        else:
            rows += range(new, new_end)
    if not any(after.lines[row] for row in rows):
        return None
    return rows[0] + 1, rows[-1] + 1


def replaced_runs(before: list[bytes], after: list[bytes]) -> list[tuple[range, range]]:
    """Return each run of lines that differs, as its indexes before and after."""
    opcodes = _Matcher(before, after).get_opcodes()
    return [(range(*op[1:3]), range(*op[3:5])) for op in opcodes if op[0] != "equal"]


def _hunks(before: list[bytes], after: list[bytes]) -> Iterator[bytes]:
    for group in _Matcher(before, after).get_grouped_opcodes():
        (_, old, _, new, _), (_, _, old_end, _, new_end) = group[0], group[-1]
        yield b"@@ -%s +%s @@" % (_extent(old, old_end), _extent(new, new_end))
        for tag, old, old_end, new, new_end in group:
            yield from _marked(b" " if tag == "equal" else b"-", before[old:old_end])
            yield from _marked(b"+", [] if tag == "equal" else after[new:new_end])


def _extent(start: int, end: int) -> bytes:
    return b"%d,%d" % (start + (end > start), end - start)


def _marked(mark: bytes, lines: list[bytes]) -> Iterator[bytes]:
    for line in lines:
        # A line that was cut could end in part of a credential, which no rule would know.
        yield mark + (line if len(line) <= _MAX_LINE_BYTES else b"[a line of %d bytes]" % len(line))
