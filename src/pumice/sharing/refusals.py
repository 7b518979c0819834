"""What follows when `audiences.why_not_share` refuses a text. Pure.

The user is told why its entry is blocked. The vault is told that the old text has ended, by a
withdrawal or a bare retirement, neither of which holds any of the refused words.
"""

from collections.abc import Iterable

from pumice.records.audiences import Audience, Refusal, may_share, why_not_share
from pumice.records.layout import Mount
from pumice.records.memory_text import sealed
from pumice.records.model import Mark, Record, Revision, derived_id
from pumice.records.verdict import Verdict
from pumice.workspace.outbox import REVISION, Entry
lazy from pumice.privacy.addresses import private_places
lazy from pumice.records.format import read_record

PRIVACY, HISTORY, MIRRORING = "privacy", "history", "mirroring"
"""What a person can overrule with `publish`, as `Entry.waived` stores it."""
_WAIVES = {
    PRIVACY: [Refusal.PRIVATE],
    HISTORY: [Refusal.ERASED, Refusal.FORKED],
    MIRRORING: [Refusal.LEARNED],
}
_MAX_NAMED_PLACES = 3
_BARE_TITLE = "Retired memory"


def block_reason(
    entry: Entry, mount: Mount | None, revision: Revision | None, verdict: Verdict | None
) -> str:
    """Return the reason to block an entry, or "". Without a verdict, the entry is brand new."""
    if (reason := lost_connection(entry, mount)) or mount is None:
        return reason
    id, text = entry.id, entry.note.decode("utf-8", "replace")
    overruled = [*entry.waived.split(), *[MIRRORING] * mount.mirrors_learnings]
    waived = [refusal for name in overruled for refusal in _WAIVES.get(name, ())]
    verdict = verdict if verdict and id in verdict.heads else None
    match why_not_share(Audience.VAULT, verdict, revision, text, waived):
        case Refusal.PRIVATE:
            return names_private_places(id, text, can_revise=entry.kind == REVISION)
        case Refusal.LEARNED:
            return (
                f"Learned memories are no longer mirrored. To share it, run `pumice publish {id}`."
            )
        case _ if verdict and _is_edited_away(entry, verdict):
            return edited_while_waiting(id)
        case None:
            return ""
        case Refusal.CODE_CHANGED:
            return (
                "The code that it describes changed before it was published."
                f" Confirm or revise {id}, or restore the code and run `pumice retry`."
            )
    return (
        "The memory's history changed before this was published. Run `pumice review`,"
        f" or `pumice publish {id}` to share it as it is."
    )


def names_private_places(id: str, text: str, *, can_revise: bool = True) -> str:
    named = ", ".join(private_places(text)[:_MAX_NAMED_PLACES])
    mend = "Revise it, or" if can_revise else "If that may be shared,"
    return (
        f"It names a private address or home folder ({named})."
        f" {mend} run `pumice publish {id} --allow-private`."
    )


def mark_block_reason(entry: Entry, mark: Mark) -> str:
    """Return the reason to block a mark, or "". Only a confirmation's quotes can be private."""
    waived = _WAIVES[PRIVACY] if PRIVACY in entry.waived.split() else []
    if may_share(Audience.VAULT, text=(quotes := "\n".join(mark.evidence)), waived=waived):
        return ""
    return names_private_places(" ".join(mark.revisions), quotes, can_revise=False)


def edited_while_waiting(id: str) -> str:
    return f"Its note was edited while it waited. Run `pumice publish {id}` to share the edit."


def _is_edited_away(entry: Entry, verdict: Verdict) -> bool:
    """Tell whether a person has edited away the text that the entry holds."""
    if not (outdated := verdict.history.knowledge.outdated):
        return False
    queued = read_record(entry.path, entry.note, entry.project, None)
    return isinstance(queued, Revision) and (queued.id, queued.digest) in outdated


def lost_connection(entry: Entry, mount: Mount | None) -> str:
    if mount is not None and mount.id == entry.connection:
        return ""
    send = "Connect a vault, then run" if mount is None else "To send it to this one, run"
    return f"The connection that it was meant for is gone. {send} `pumice publish {entry.id}`."


def withdrawal(revision: Revision, project: str) -> Mark:
    """Return the mark that tells what a revision corrects, and nothing of its text."""
    id = derived_id("withdraw", revision.id)
    mark = Mark(id, revision.memory, project, "withdraw", revision.created)
    return mark._replace(revisions=revision.corrects, author=revision.author)


def tells_more(retirement: Revision, told: Iterable[Record]) -> bool:
    """Tell whether a retirement repeats anything that none of these records says."""
    # One that a person made in an editor still has its quotes and cues.
    return not any(
        _inherited(r) == _inherited(retirement) and _dropped(retirement) <= _dropped(r)
        for r in told
        if isinstance(r, Revision)
    )


def bare_retirement(retirement: Revision) -> Revision:
    """Return the retirement with its reason, and none of the words that it inherited."""
    blank = retirement._replace(key="", value="", tags=(), anchors=(), context="", metadata=())
    blank = blank._replace(evidence=(), when=(), applies_to=())
    return sealed(blank._replace(title=_BARE_TITLE, auto_title=True))


def _dropped(revision: Revision) -> set[str]:
    """Return the words that `retire` leaves out."""
    return {*revision.evidence, *revision.when, *revision.applies_to}


def _inherited(r: Revision) -> tuple[object, ...]:
    return r.title, r.key, r.value, r.tags, r.anchors, r.context, r.metadata
