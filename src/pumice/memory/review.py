"""What needs a person's or an agent's decision, with all that is needed to make it."""

from pumice.code.quotes.quote import Quote
from pumice.code.ties import Tie
from pumice.memory import describe
from pumice.memory.results import Change, Review, ReviewItem
from pumice.privacy.credentials import redact
from pumice.records.model import reference
from pumice.records.reasons import ENDED, Reason
from pumice.records.verdict import Verdict
from pumice.workspace.lookup import find
from pumice.workspace.verdict_cache import in_review
from pumice.workspace.workspace import Workspace

LEARNED = "learned"
_NEXT_STEPS = {
    Reason.DAMAGED: "Mend the file, or revise {ids}.",
    Reason.UNAVAILABLE: "Wait for the vault, or revise {ids}.",
    Reason.DELETED: "Retire {ids}, or bring it back with publish or revise.",
    Reason.FORKED: "Revise or retire it, naming {ids}.",
    Reason.RETIRED: "Revise {ids} to bring it back.",
    Reason.EXPIRED: "Revise {ids} to bring it back.",
    Reason.CONFLICT: "Revise or retire one of them.",
    Reason.SOURCE_CHANGED: "If it is still true, confirm {ids}. Otherwise revise or retire it.",
    Reason.SOURCE_MISSING: "Revise {ids} with a new anchor, or retire it.",
    Reason.NONE: "Keep {ids}, or retire it.",
}
_AFTER_A_LOST_EDIT = "Revise {ids} with the text that is true, or retire it."


def review(space: Workspace) -> Review:
    return _listed(space, [review_item(space, verdict) for verdict in in_review(space)])


def review_learned(space: Workspace) -> Review:
    """List what agents saved of their own accord, and no person has kept."""
    refs = [reference(history) for history in space.index.histories() if history.awaits_keeping]
    verdicts = [v for v in map(space.verdict, refs) if v and v.reason not in ENDED]
    return _listed(space, [_learned_item(space, verdict) for verdict in verdicts])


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
    versions = list(verdict.versions)
    if verdict.reason == Reason.CONFLICT:
        for rival in space.world.rivals(verdict.revision):
            versions += find(space, rival).verdict.versions
    commit = verdict.code.commit
    return ReviewItem(
        *describe.withheld(verdict),
        next_step=next_step(verdict),
        sides=[
            describe.side(space, revision, copies[0], current=True) for revision, copies in versions
        ],
        changes=[
            Change(check.tie.target, check.state, _diff(space, tie, commit))
            for tie, check in verdict.code.broken
        ],
    )


def _diff(space: Workspace, tie: Tie, commit: str) -> str:
    if isinstance(tie, Quote):
        return f"-{tie.text}"
    return redact(space.sources.diff(tie, commit)).text if not space.is_served else ""


def next_step(verdict: Verdict) -> str:
    lost_an_edit = verdict.reason == Reason.DELETED and not verdict.history.missing
    step = _AFTER_A_LOST_EDIT if lost_an_edit else _NEXT_STEPS[verdict.reason]
    return step.format(ids=" ".join(verdict.heads) or verdict.history.memory)
