"""The one time that a withheld text is shown unasked: the agent's own edit has just broken it."""

from collections.abc import Iterator

from pumice.agents.events import Edit
from pumice.code.anchors import Anchor
from pumice.code.sources import Check
from pumice.memory.eligibility import judge
from pumice.memory.recall import anchored_to
from pumice.memory.workspace import Workspace


def broken_by(space: Workspace, path: str, edit: Edit) -> Iterator[tuple[str, str]]:
    """Yield the id and labelled text of each memory that held before the edit, and does not now."""
    verdicts = [v for ref in anchored_to(space, path) if (v := space.verdict(ref))]
    stale = [verdict for verdict in verdicts if verdict.reason.startswith("source-")]
    before = _before(space, path, edit) if stale else b""

    def check_before(anchor: Anchor, commit: str) -> Check:
        now = space.sources.check(anchor, commit)
        if now.anchor.path != path:
            return now
        return Check("match" if space.sources.holds(anchor, path, before) else "changed", anchor)

    for verdict in stale:
        earlier = judge(verdict.history, space.world._replace(check=check_before))
        if earlier is not None and not earlier.reason:
            revision = verdict.revision
            yield (
                revision.id,
                f"[{revision.id}] older than your edit, after which {verdict.detail}."
                f" It is now withheld. It said:\n{revision.title}\n{revision.body}\n"
                "If the edit goes against it by mistake, undoing the edit restores it."
                " Otherwise Pumice's `revise` tool can confirm, correct or retire it.",
            )


def _before(space: Workspace, path: str, edit: Edit) -> bytes:
    """Return the file before the edit; where the host does not say, as it was last committed."""
    checkout = space.project.checkout
    try:
        edited = (checkout.root / path).read_text(encoding="utf-8", errors="surrogateescape")
    except OSError:
        edited = ""
    if (text := edit.undone(edited)) is not None:
        return text.encode("utf-8", "surrogateescape")
    return checkout.git("cat-file", "blob", f"HEAD:{path}") or b""
