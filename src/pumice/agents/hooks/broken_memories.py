"""The one time that a withheld text is shown unasked: the agent's own edit has just broken it."""

from collections.abc import Iterator

from pumice.agents.events import Edit
from pumice.agents.hooks.session_log import SessionLog
from pumice.code.names import Name
from pumice.code.ties import Check, Tie
from pumice.memory.names import named_in
from pumice.memory.recall import anchored_to
from pumice.memory.text import titled
from pumice.records.model import reference
from pumice.records.reasons import STALE
from pumice.records.verdict import Verdict, judge
from pumice.workspace.workspace import Workspace

_WAYS_OUT = (
    "If the edit goes against it by mistake, undoing the edit restores it."
    " Otherwise Pumice's `revise` tool can confirm, correct or retire it."
)


def broken_by(
    space: Workspace, path: str, edit: Edit, session: SessionLog
) -> Iterator[tuple[str, str]]:
    """Yield the id and labelled text of each memory that held before the edit, and does not now."""
    refs = dict.fromkeys([*anchored_to(space, path), *named_in(space, path)])
    verdicts = filter(None, map(space.verdict, refs))
    stale = [verdict for verdict in verdicts if verdict.reason in STALE]
    for verdict in _held_before(space, stale, path, edit, session) if stale else ():
        revision = verdict.revision
        label = f"[{revision.id}] is older than your edit, and now withheld: {verdict.detail}."
        yield revision.id, f"{label} It said:\n{titled(revision.title, revision.body)}\n{_WAYS_OUT}"


def _held_before(
    space: Workspace, stale: list[Verdict], path: str, edit: Edit, session: SessionLog
) -> Iterator[Verdict]:
    checkout = space.project.checkout
    try:
        edited = (checkout.root / path).read_text(encoding="utf-8", errors="surrogateescape")
    except OSError:
        edited = ""
    if (text := edit.undone(edited)) is not None:
        before = text.encode("utf-8", "surrogateescape")
        yield from (verdict for verdict in stale if _holds_in(space, verdict, path, before))
        return
    # Without the old text, a memory held if this session was shown it or it holds at HEAD.
    doubted = set(session.since("doubted"))
    committed = checkout.git("cat-file", "blob", f"HEAD:{path}") or b""
    for verdict in stale:
        id = verdict.revision.id
        if not (
            doubted & {reference(verdict.history), path} or session.was_shown(f"{id} withheld")
        ) and (session.was_shown(id) or _holds_in(space, verdict, path, committed)):
            yield verdict


def _holds_in(space: Workspace, verdict: Verdict, path: str, content: bytes) -> bool:
    def check(tie: Tie, commit: str) -> Check:
        now = space.sources.check(tie, commit)
        # A name holds if any file has it, so the edit mattered only if none does now.
        if now.holds if isinstance(tie, Name) else now.tie.path != path:
            return now
        # A symbol may have had its new name before this edit.
        held = any(space.sources.holds(named, path, content) for named in {tie, now.tie})
        return Check("match" if held else "changed", tie)

    earlier = judge(verdict.history, space.world._replace(check=check))
    return earlier is not None and not earlier.reason
