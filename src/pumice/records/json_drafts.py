"""Drafts from JSON."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from pumice.errors import InvalidInput
from pumice.records.drafts import Draft, item_name

# ForgeFlow's names, and the one that the MCP tool and the command line use.
_SYNONYMS = {
    "dependencies": "anchors",
    "conflict_key": "key",
    "conflict_value": "value",
    "text": "body",
}


class _Item(msgspec.Struct, forbid_unknown_fields=True):
    body: str | None = None
    title: str | None = None
    kind: str | None = None
    evidence: list[Any] | None = None
    anchors: list[str] | None = None
    when: list[str] | str | None = None
    applies_to: list[str] | str | None = None
    tags: list[str] | None = None
    key: str | None = None
    value: str | None = None
    expires: str | None = None
    supersedes: list[str] | None = None
    everywhere: bool | None = None
    status: str | None = None
    personal: bool | None = None
    local: bool | None = None
    learned: bool | None = None


def drafts_from(items: Sequence[Any], defaults: Draft) -> list[Draft]:
    """Return a draft for each JSON object, with `defaults` for what it leaves out."""
    drafts = []
    for number, item in enumerate(items, 1):
        try:
            fields = msgspec.structs.asdict(msgspec.convert(_renamed(item), _Item))
        except msgspec.ValidationError as error:
            raise InvalidInput(
                f"{item_name(number, len(items))} is not a memory: {error}",
                hint=f"Give an object with the keys {', '.join(_Item.__struct_fields__)}.",
            ) from error
        drafts.append(defaults._replace(**{k: v for k, v in fields.items() if v is not None}))
    return drafts


def _renamed(item: Any) -> Any:
    if not isinstance(item, Mapping):
        return item
    # A synonym beside the real name stays as it is, and is refused as unknown.
    return {
        key if _SYNONYMS.get(key) in item else _SYNONYMS.get(key, key): item[key] for key in item
    }
