"""What needs a person's or an agent's decision, with all that is needed to make it."""

from collections.abc import Sequence
from contextlib import closing

from pumice.code.quotes.quote import Quote
from pumice.errors import Conflict, PumiceError
from pumice.memory import describe
from pumice.memory.results import Review, ReviewItem
from pumice.records.model import MAX_FILE_BYTES, REPOSITORY, digest_of, reference
from pumice.records.reasons import ENDED, NEEDS_REVIEW, STALE, Reason
from pumice.records.verdict import Verdict
from pumice.workspace.lookup import find, find_all
from pumice.workspace.verdict_cache import in_review
from pumice.workspace.workspace import Workspace
lazy from pumice.code.merge_base import BaseSources, merge_bases
lazy from pumice.memory.blame import Blame
lazy from pumice.memory.changes import Weighed, weighed_changes
lazy from pumice.memory.review_text import change_lines

LEARNED = "learned"
_WITHOUT_A_PROPOSAL = "Confirm {ids} with new evidence, or revise or retire it."
_NEXT_STEPS = {
    Reason.DAMAGED: "Mend the file, or revise {ids}.",
    Reason.UNAVAILABLE: "Wait for the vault, or revise {ids}.",
    Reason.DELETED: "Retire {ids}, or bring it back with publish or revise.",
    Reason.FORKED: "Revise or retire it, naming {ids}.",
    Reason.RETIRED: "Revise {ids} to bring it back.",
    Reason.EXPIRED: "Revise {ids} to bring it back.",
    Reason.CONFLICT: "Revise or retire one of them.",
    Reason.SOURCE_CHANGED: "If it is still true, confirm {ids}. Otherwise revise or retire it.",
    Reason.SOURCE_MISSING: _WITHOUT_A_PROPOSAL,
    Reason.NONE: "Keep {ids}, or retire it.",
}
_AFTER_A_LOST_EDIT = "Revise {ids} with the text that is true, or retire it."


def review(space: Workspace, ids: Sequence[str] = ()) -> Review:
    """List what is most likely to be wrong first. Memories that are named are shown in full."""
    return _ordered(space, _named(space, ids) if ids else in_review(space), full=bool(ids))


def review_change(space: Workspace, ref: str, ids: Sequence[str] = ()) -> Review:
    """List what was broken since the merge base with `ref`, and count the rest."""
    commit, *merged = merge_bases(space.sources, ref)
    with closing(BaseSources(space.sources, commit)) as base:
        blame = Blame(space, base)
        pending, is_all = (_named(space, ids), True) if ids else blame.pending()
        broken = [verdict for verdict in pending if blame.is_to_blame(verdict)]
        edited = {verdict.history.memory for verdict in broken if blame.is_edited(verdict.history)}
    for parent in merged:
        with closing(BaseSources(space.sources, parent)) as base:
            broken = list(filter(Blame(space, base).is_to_blame, broken))
    listed = _ordered(space, broken, full=bool(ids))
    items = [item._replace(edited=item.memory in edited) for item in listed.items]
    others = len(pending) - len(broken)
    return listed._replace(items=items, base=commit, others=others, counted_all=is_all)


def _ordered(space: Workspace, verdicts: Sequence[Verdict], *, full: bool) -> Review:
    weighed = [(verdict, _shown_changes(space, verdict, full=full)) for verdict in verdicts]
    # A fork or a conflict has a wrong side for certain.
    weighed.sort(key=lambda pair: (pair[0].reason in STALE, -sum(w.doubt for w in pair[1])))
    groups: dict[object, list[ReviewItem]] = {}
    first_with: dict[object, str] = {}
    for verdict, changes in weighed:
        item = _item(space, verdict, changes)
        causes = [cause for w in changes for cause in w.causes if verdict.reason in STALE]
        group = min((first_with[c] for c in causes if c in first_with), default=item.id)
        first_with |= {cause: group for cause in causes if cause not in first_with}
        groups.setdefault(group, []).append(item._replace(group=group))
    return _listed(space, [item for items in groups.values() for item in items])


def review_learned(space: Workspace, ids: Sequence[str] = ()) -> Review:
    """List what agents saved of their own accord, and no person has kept."""
    histories = (
        [n.verdict.history for n in find_all(space, ids)] if ids else space.index.histories()
    )
    refs = [reference(history) for history in histories if history.awaits_keeping]
    verdicts = [v for v in map(space.verdict, refs) if v and v.reason not in ENDED]
    return _listed(space, [_learned_item(space, verdict) for verdict in verdicts])


def require_as_shown(space: Workspace, verdict: Verdict) -> None:
    """Refuse to vouch for other code than the last review showed. The refusal shows it instead."""
    shown = space.changed_code.last_shown(_question(verdict))
    if shown and verdict.code.broken and not space.is_served:
        changes = _shown_changes(space, verdict, full=False)
        if shown != _offer(changes):
            lines = (line for w in changes for line in change_lines(w.change))
            raise Conflict(
                f"The code of {describe.current_id(verdict)} has changed since it was reviewed",
                hint="\n".join(["If the memory is true of this, try again:", *lines]),
            )


def _named(space: Workspace, ids: Sequence[str]) -> list[Verdict]:
    verdicts = [named.verdict for named in find_all(space, ids)]
    return [verdict for verdict in verdicts if verdict.reason in NEEDS_REVIEW]


def _shown_changes(space: Workspace, verdict: Verdict, *, full: bool) -> list[Weighed]:
    changes = weighed_changes(space, verdict, full=full)
    if changes and not space.is_served:
        space.changed_code.note_shown(_question(verdict), _offer(changes))
    return sorted(changes, key=lambda weighed: -weighed.doubt)


def _question(verdict: Verdict) -> str:
    return digest_of(*verdict.heads, *map(str, verdict.code.ties))


def _offer(changes: Sequence[Weighed]) -> str:
    return digest_of(*sorted(weighed.offer for weighed in changes))


def _listed(space: Workspace, items: list[ReviewItem]) -> Review:
    return Review(items, space.diagnostics(), space.has_read_everything)


def _learned_item(space: Workspace, verdict: Verdict) -> ReviewItem:
    item = review_item(space, verdict)
    if verdict.reason:
        return item._replace(reason=LEARNED, detail=f"withheld, as {verdict.detail}")
    side = item.sides[0]
    anchored = f"anchored to {', '.join(side.anchors)}" * bool(side.anchors)
    facts = filter(None, (side.created[:10], side.agent, anchored))
    return item._replace(reason=LEARNED, detail=", ".join(facts))


def review_item(space: Workspace, verdict: Verdict) -> ReviewItem:
    """Describe one memory in full."""
    return _item(space, verdict, _shown_changes(space, verdict, full=True))


def _item(space: Workspace, verdict: Verdict, changes: Sequence[Weighed]) -> ReviewItem:
    versions = list(verdict.versions)
    if verdict.reason == Reason.CONFLICT:
        for rival in space.world.rivals(verdict.revision):
            versions += find(space, rival).verdict.versions
    note = verdict.history.copies[0].path if verdict.history.project == REPOSITORY else ""
    return ReviewItem(
        *describe.withheld(verdict),
        next_step=next_step(verdict, can_confirm=all(w.change.can_confirm for w in changes)),
        sides=[
            describe.side(space, revision, copies[0], current=True) for revision, copies in versions
        ],
        changes=[weighed.change for weighed in changes],
        note=note,
        note_line=_faulty_line(space, note, verdict) if note else None,
    )


def _faulty_line(space: Workspace, note: str, verdict: Verdict) -> int:
    """Return the line of a repository's note with a broken tie or a merge marker, else 1."""
    signs = [tie.text.split("\n")[0] for tie, _ in verdict.code.broken if isinstance(tie, Quote)]
    signs += [*(tie.target for tie, _ in verdict.code.broken), "<" * 7]
    try:
        lines = space.mount(REPOSITORY).store.read(note, MAX_FILE_BYTES).split(b"\n")
    except PumiceError:
        return 1
    return next((n for s in signs for n, line in enumerate(lines, 1) if s.encode() in line), 1)


def next_step(verdict: Verdict, *, can_confirm: bool = True) -> str:
    lost_an_edit = verdict.reason == Reason.DELETED and not verdict.history.missing
    step = _AFTER_A_LOST_EDIT if lost_an_edit else _NEXT_STEPS[verdict.reason]
    if verdict.reason in STALE and not can_confirm:
        step = _WITHOUT_A_PROPOSAL
    return step.format(ids=" ".join(verdict.heads) or verdict.history.memory)
