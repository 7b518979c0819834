"""Verified features: one memory for each, revised whenever the feature is verified again."""

from pumice.errors import InvalidInput
from pumice.memory.drafts import Draft, checked_text, cleaned
from pumice.memory.records import ACTIVE, PERSONAL
from pumice.memory.remember import remember
from pumice.memory.results import Saved
from pumice.memory.workspace import Workspace

_MAX_ID = 100


def record_verified(space: Workspace, feature: str, draft: Draft) -> Saved:
    """Save the draft as what was verified of a feature, in place of what was said before."""
    if not (feature := checked_text("feature id", feature, _MAX_ID)):
        raise InvalidInput("The feature id is empty", hint="Name the feature, as in F-12.")
    # Refuses an empty text, which the opening would hide.
    cleaned(draft)
    opening = f"Feature verified: {feature} — "
    stored = f"{cleaned(draft._replace(body=opening))[0].body} "
    earlier = (
        history.heads
        for history in space.catalog.histories()
        for revision, _ in history.versions
        if revision.status == ACTIVE
        and revision.body.startswith(stored)
        and (revision.project == PERSONAL) == draft.personal
    )
    body, kind = opening + (draft.body or "").strip(), draft.kind or "fact"
    return remember(space, [draft._replace(body=body, kind=kind, supersedes=next(earlier, ()))])[0]
