"""A review as text, for a person or a model. A long queue is cut to what a decision needs."""

from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile
from textwrap import indent

from pumice.code.instruction_files import OUTDATED
from pumice.memory.results import Change, Confirmed, Evidence, Review, ReviewItem
from pumice.memory.text import titled
from pumice.records.model import REPOSITORY_LABEL
from pumice.records.reasons import STALE

_SHORT_QUEUE = 3
_WIDTH, _LEAD = 64, 20
_ADVICE = (
    "Still true: `confirm ID...`, which takes what is proposed. Else `revise` or `retire`. "
    "`review ID` shows all of one."
)
_UNSHAKEN = "The code of these lost no word of their text. Each has its nearest change:"


def review_blocks(items: Sequence[ReviewItem], *, full: bool) -> tuple[list[str], str]:
    """Return texts that a budget may keep or drop one by one, and what to do next."""
    groups = [list(group) for _, group in groupby(items, lambda item: item.group or item.id)]
    if full or len(items) <= _SHORT_QUEUE:
        return ["\n".join([*group_lines(g), *(i.next_step for i in g)]) for g in groups], ""
    blocks: list[str] = []
    unshaken: list[str] = []
    for group in groups:
        if group[0].reason not in STALE:
            blocks.append("\n".join([*group_lines(group), group[0].next_step]))
        else:
            target = blocks if any(map(_is_doubtful, group)) else unshaken
            target += _terse_blocks(group)
    advice = _ADVICE * any(item.changes for item in items)
    return [*blocks, *[_UNSHAKEN] * bool(unshaken), *unshaken], advice


def summary_lines(review: Review) -> Iterator[str]:
    """Say what a review comes to."""
    count = len(review.items)
    memories = "1 memory" if count == 1 else f"{count or 'no'} memories"
    if review.base and (count or review.complete):
        yield f"This change broke {memories}."
    elif count or review.complete:
        yield f"{memories} to review." if count else "Nothing needs review."
    if review.others:
        others = f"{'' if review.counted_all else 'at least '}{review.others}"
        yield f"Not from this change: {others} more, which `pumice review` lists."
    if not review.complete:
        yield "Some memories could not be read, so they were not checked."


def group_lines(group: Sequence[ReviewItem]) -> Iterator[str]:
    """Show memories whole, and once each change that they share."""
    if len(group) > 1:
        yield f"One change broke these {len(group)}:"
    shown: list[Change] = []
    for item in group:
        yield f"{_named(item)} {item.title}"
        yield f"{item.reason}: {item.detail}"
        for number, side in enumerate(item.sides, 1):
            if len(item.sides) > 1:
                claim = f"{side.key} = {side.value}" if side.key else ""
                facts = (side.id, side.status, side.created, side.author, claim)
                yield f"{number}. {', '.join(filter(None, facts))}"
            yield from indent(side.body, "  ").splitlines()
        for change in item.changes:
            if change not in shown:
                shown.append(change)
                yield from change_lines(change)


def change_lines(change: Change) -> Iterator[str]:
    """Show where the code is, what became of it, and what is proposed."""
    yield _heading(change)
    yield from change.diff.split("\n")[2:]
    if change.omitted:
        yield f"@@ {change.omitted} more changed lines @@"
    yield from _proposed(change)
    if lasting := change.lasting:
        yield f"As evidence, this would last longer: {_quoted(lasting)}"


def confirmed_lines(result: Confirmed, verb: str = "Confirmed") -> list[str]:
    done = f"{verb} {', '.join(result.confirmed)}." if result.confirmed else "Nothing to confirm."
    return [done, *result.accepted]


def _named(item: ReviewItem) -> str:
    return f"[{item.id}]" + f" ({REPOSITORY_LABEL})" * item.repository


def _is_doubtful(item: ReviewItem) -> bool:
    return any(c.quote or c.lost or not (c.can_confirm and c.diff) for c in item.changes)


def _terse_blocks(group: Sequence[ReviewItem]) -> Iterator[str]:
    shared = _terse_change(group[0].changes[0])
    for item in group:
        is_whole = _is_doubtful(item) or item.sides[0].body.startswith(item.title.rstrip("…"))
        text = titled(item.title, item.sides[0].body) if is_whole else item.title
        lines = [f"{_named(item)} {text.replace('\n', '\n ')}"]
        # Every proposal is shown, as confirming takes them all. Of the other diffs, the first is.
        first, *others = item.changes
        for change in (first, *(c for c in others if c.quote or c.state == "missing")):
            text = _terse_change(change)
            is_repeat = text == shared and item is not group[0]
            lines.append(f"The same change as {group[0].id}." if is_repeat else text)
        if places := item.detail.partition(f"; {OUTDATED} ")[2]:
            lines.append(f"{places}.")
        yield "\n".join(lines)


def _terse_change(change: Change) -> str:
    if change.state == "missing" and not (change.quote or change.new_anchor):
        return _heading(change)
    diff = change.diff.split("\n")[2:]
    if change.quote:
        lines = [line for line in _cut(diff) if line[0] == "-" or not change.proposal]
        return "\n".join([_heading(change), *lines, *_proposed(change)])
    hunks = [
        list(run) for is_header, run in groupby(diff, lambda line: line[0] == "@") if not is_header
    ]
    shown = hunks[: 2 if change.lost else 1]
    more = len(hunks) - len(shown) + change.omitted
    lines = [line for hunk in shown for line in _cut(hunk[:2])]
    return "\n".join([_heading(change) + f", {more} more" * bool(more), *lines, *_proposed(change)])


def _cut(lines: Sequence[str]) -> list[str]:
    """Cut long lines of a diff to the part in which they differ."""
    marks, texts = [line[0] for line in lines], [line[1:].strip() for line in lines]
    same = sum(takewhile(bool, map(str.__eq__, *texts, strict=False))) if len(texts) == 2 else 0
    start = max(0, min(same - _LEAD, max(map(len, texts), default=0) - _WIDTH))
    end = start + _WIDTH
    return [
        f"{mark}{'…' * bool(start)}{text[start:end]}{'…' * (len(text) > end)}"
        for mark, text in zip(marks, texts, strict=True)
    ]


def _heading(change: Change) -> str:
    if change.line:
        is_evident = change.problem in ("", "is gone")
        return f"{change.file}:{change.line}" + f" {change.problem}" * (not is_evident)
    if change.quote:
        return f"{change.file}: the quote {change.problem}"
    has_no_text = change.state == "changed" and not change.diff
    return f"{change.anchor} {change.problem or ('changed' if has_no_text else 'is gone')}"


def _proposed(change: Change) -> Iterator[str]:
    if change.proposal:
        yield f"Proposed: `{' '.join(change.proposal.quote.split())}`"
    if change.new_anchor:
        yield f"Proposed: {change.new_anchor}"


def _quoted(evidence: Evidence) -> str:
    return f"{evidence.file}:{evidence.line} `{evidence.quote}`"
