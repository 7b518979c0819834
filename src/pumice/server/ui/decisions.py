"""What the buttons do. Each returns the names of the messages to show afterwards."""

import os
from collections.abc import Callable, Mapping, Sequence

from pumice.errors import Conflict
from pumice.memory import handoffs, marks
from pumice.memory.remember import remember, retire
from pumice.memory.results import Saved
from pumice.memory.review import review_item
from pumice.memory.status import show
from pumice.records.drafts import Draft, admit_draft
from pumice.records.memory_text import default_title
from pumice.server.ui.contents import changes_digest
from pumice.workspace.lookup import find
from pumice.workspace.workspace import Workspace

Form = Mapping[str, str]
# A redirect carries only these names, so a link cannot put words of its own on a page.
MESSAGES = {
    "confirmed": "Confirmed for today's code.",
    "revised": "Revised.",
    "unchanged": "Nothing was changed.",
    "retired": "Retired. Its history stays, and revising it brings it back.",
    "kept": "Kept.",
    "closed": "The handoff is closed.",
    "redacted": "A credential was removed from the text.",
    "queued": "It is saved here, and queued until the vault can be reached.",
    "blocked": "It is saved here, but not published. `pumice status` says why.",
}


def _confirm(space: Workspace, form: Form) -> list[str]:
    now = review_item(space, find(space, form["id"]).verdict).changes
    if now and "seen" in form and changes_digest(now) != form["seen"]:
        raise Conflict("The code has changed again", hint="Read the change as it is now.")
    marks.confirm(space, _revisions(form))
    return ["confirmed"]


def _revise(space: Workspace, form: Form) -> list[str]:
    draft = Draft(
        form.get("body", ""),
        form.get("title"),
        anchors=_anchors(space, form),
        when=_lines(form, "when"),
        applies_to=_lines(form, "applies_to"),
        key=form.get("key"),
        value=form.get("value"),
        supersedes=_revisions(form),
    )
    checked, _ = admit_draft(draft)
    if not checked.title:
        # A blank title would be inherited, perhaps from the other side of a fork.
        draft = draft._replace(title=default_title(checked.body or ""))
    [saved] = remember(space, [draft])
    return ["unchanged"] if saved.duplicate else ["revised", *_caveats(saved)]


def _retire(space: Workspace, form: Form) -> list[str]:
    return ["retired", *_caveats(retire(space, _revisions(form), None)[0])]


def _keep(space: Workspace, form: Form) -> list[str]:
    marks.keep(space, _revisions(form))
    return ["kept"]


def _close(space: Workspace, form: Form) -> list[str]:
    return ["closed", *_caveats(handoffs.finish(space, form["id"]))]


DECISIONS: dict[str, Callable[[Workspace, Form], list[str]]] = {
    "confirm": _confirm,
    "revise": _revise,
    "retire": _retire,
    "keep": _keep,
    "close": _close,
}


def _revisions(form: Form) -> Sequence[str]:
    """Return the revisions that the page showed, so that a newer one is never replaced unseen."""
    return form.get("revisions", "").split() or [form["id"]]


def _lines(form: Form, name: str) -> list[str] | None:
    return list(filter(None, map(str.strip, form[name].splitlines()))) if name in form else None


def _anchors(space: Workspace, form: Form) -> list[str] | None:
    """Return None for untouched anchors, which then follow their code to where it has moved."""
    if (typed := _lines(form, "anchors")) is None:
        return None
    shown = show(space, form["id"])
    sides = [side.anchors for side in shown.history if side.current]
    if typed == shown.anchors and all(anchors == sides[0] for anchors in sides):
        return None
    # The page shows paths from the checkout's root, wherever the command was started.
    root = os.path.relpath(space.project.checkout.root, space.start)
    return typed if root == os.curdir else [os.path.join(root, anchor) for anchor in typed]


def _caveats(saved: Saved | handoffs.HandedOver) -> list[str]:
    held_up = [saved.publication] if saved.publication in MESSAGES else []
    return ["redacted"] * bool(saved.redactions) + held_up
