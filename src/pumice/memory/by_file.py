"""The memories that concern a file, and those of them that are about some of its lines."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence

from pumice.code.anchors import Anchor, parse_anchor
from pumice.code.quotes.quote import Quote
from pumice.records.cues import covers, literal_of
from pumice.records.verdict import Verdict, as_seen_here
from pumice.workspace.time_limit import in_time
from pumice.workspace.workspace import Workspace

# An edit beside a quote is as likely to go against it as one that touches it.
_MARGIN = 2


def applying_to(space: Workspace, path: str) -> list[str]:
    """Return the memories with a glob that covers the file."""
    globs = space.index.handles("glob")
    covering = {glob for glob in {glob for glob, _ in globs} if covers(glob, path)}
    return cued_here(space, [(glob, ref) for glob, ref in globs if glob in covering])


def cued_here(space: Workspace, cues: Iterable[tuple[str, str]]) -> list[str]:
    """Return the memories of these (glob or literal, memory), less another branch's cues."""
    return list(dict.fromkeys(ref for cue, ref in cues if _is_cue_here(space, cue, ref)))


def _is_cue_here(space: Workspace, cue: str, ref: str) -> bool:
    history = space.index.history(ref)
    if history is None or not history.earlier:
        return True
    texts = [revision for revision, _ in as_seen_here(history, space.world).versions]
    return any(cue in (*r.applies_to, *map(literal_of, r.when)) for r in texts)


def about_lines(
    space: Workspace, refs: Iterable[str], path: str, lines: Sequence[range]
) -> list[str]:
    """Return the memories tied to these lines: by a quote first, then by the least code."""
    sizes = {}
    for ref in in_time(refs if lines else ()):
        verdict = space.verdict(ref)
        ties = _extents(space, verdict, path) if verdict and verdict.versions else ()
        if met := [size for size, rows in ties if any(_meets(rows, span) for span in lines)]:
            sizes[ref] = min(met)
    return sorted(sizes, key=sizes.__getitem__)


def _meets(rows: Sequence[int], span: range) -> bool:
    return bisect_left(rows, span.start) < bisect_left(rows, span.stop)


def _extents(space: Workspace, verdict: Verdict, path: str) -> Iterator[tuple[int, Sequence[int]]]:
    """Yield the size and the lines of each piece of the file that a memory is tied to."""
    # Beside evidence, anchors are not checked, but they still say where the memory applies.
    anchors = [*map(parse_anchor, verdict.revision.anchors)] * verdict.code.is_quoted
    for check in verdict.code.checks:
        tie = check.tie
        if isinstance(tie, Anchor):
            anchors.append(tie)
        elif isinstance(tie, Quote) and tie.path == path:
            anchors.append(Anchor(path, tie.place))
            if check.line:
                last = check.line + tie.text.count("\n")
                yield 0, range(check.line - _MARGIN, last + _MARGIN + 1)
    for anchor in anchors:
        if anchor.path == path:
            rows = space.sources.lines_of(anchor)
            yield len(rows), rows
