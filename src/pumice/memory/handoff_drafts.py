"""A handoff as its caller gave it, checked against the limits and cleared of credentials."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from pumice.code.anchors import parse_target
from pumice.errors import InvalidInput
from pumice.privacy.admit import admit_field, checked_text
from pumice.records.drafts import checked_items
from pumice.records.handoff_format import handoff_text
from pumice.records.model import MAX_ANCHORS, MAX_TITLE, digest_of
from pumice.workspace.workspace import Workspace

KEYS = ("title", "summary", "next_steps", "blockers", "sources", "request_id")
MAX_SUMMARY = 4000
MAX_ITEMS = 30
MAX_ITEM = 1000
MAX_REQUEST_ID = 200


class HandoffDraft(NamedTuple):
    """A handoff before it has a date, a writer or fingerprints."""

    title: str
    text: str
    sources: list[str]
    request_id: str
    digest: str
    redactions: list[str]


def admit_handoff(space: Workspace, item: Any) -> HandoffDraft:
    """Check an object with the keys of `handoff --input`."""
    shape = f"Give an object with the keys {', '.join(KEYS)}."
    if not isinstance(item, Mapping):
        raise InvalidInput(f"A handoff is an object, not {type(item).__name__}", hint=shape)
    if unknown := [key for key in item if key not in KEYS]:
        raise InvalidInput(f"A handoff has no key {str(unknown[0])[:40]!r}", hint=shape)
    given = {key: value for key, value in item.items() if value is not None}
    removed: list[str] = []

    def text(name: str, value: object, limit: int, *, line: bool = True) -> str:
        if not (admitted := admit_field(name, value, limit, removed, line=line)):
            raise InvalidInput(f"The {name} is empty", hint="Say what the next session needs.")
        return admitted

    def listed(key: str, limit: int) -> list[Any]:
        values = given.get(key)
        values = [values] if isinstance(values, str) else values
        return list(checked_items(key.replace("_", " "), values, limit))

    title = text("title", given.get("title", ""), MAX_TITLE)
    summary = text("summary", given.get("summary", ""), MAX_SUMMARY, line=False)
    steps = [text("next step", step, MAX_ITEM) for step in listed("next_steps", MAX_ITEMS)]
    if not steps:
        raise InvalidInput("There are no next steps", hint="Give at least one in `next_steps`.")
    blockers = [text("blocker", blocker, MAX_ITEM) for blocker in listed("blockers", MAX_ITEMS)]
    sources = [checked_text("source", spec, MAX_ITEM) for spec in listed("sources", MAX_ANCHORS)]
    request_id = checked_text("request id", given.get("request_id", ""), MAX_REQUEST_ID)
    body = handoff_text(summary, steps, blockers)
    targets = sorted({_target(space, spec) for spec in sources})
    digest = digest_of(json.dumps([title, body, targets]))
    return HandoffDraft(title, body, sources, request_id, digest, list(dict.fromkeys(removed)))


def _target(space: Workspace, spec: str) -> str:
    """Name a source as every checkout does, without reading code that may since have gone."""
    typed = parse_target(spec)
    return typed._replace(path=space.sources.relative(typed.path, space.start) or "").target
