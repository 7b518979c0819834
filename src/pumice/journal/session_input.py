"""`log session`: sessions given as JSON, checked before any is written."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from pumice.errors import InvalidInput
from pumice.journal.input import YEARS, item_names
from pumice.journal.open_vault import own_vault
from pumice.journal.sessions import Session, write_session
from pumice.journal.vault import Written
from pumice.notes.dates import parse_day
from pumice.workspace.workspace import Workspace

_KEYWORDS = ("agent_type", "outcome")
_Name = Annotated[str, msgspec.Meta(max_length=160)]
_Names = Annotated[list[_Name], msgspec.Meta(max_length=50)]
_File = Annotated[str, msgspec.Meta(max_length=500)]
_Files = Annotated[list[_File], msgspec.Meta(max_length=5000)]
_Count = Annotated[int, msgspec.Meta(ge=0, le=2**53)]
_Share = Annotated[float, msgspec.Meta(ge=0, le=1)]


class _Stats(msgspec.Struct, forbid_unknown_fields=True):
    duration_minutes: Annotated[float, msgspec.Meta(ge=0, le=10**9)] | None = None
    prompt_count: _Count | None = None
    tool_call_count: _Count | None = None
    files_modified: _Files | None = None
    files_read: _Files | None = None
    estimated_tokens: _Count | None = None
    input_tokens: _Count | None = None
    output_tokens: _Count | None = None
    cached_tokens: _Count | None = None
    aao_quality: Literal["high", "medium", "low", "failed"] | None = None
    aao_confidence: _Share | None = None
    aao_device_score: _Share | None = None


class _Payload(msgspec.Struct, forbid_unknown_fields=True):
    agent_type: _Name | None = None
    session_id: _Name | int | None = None
    provider: _Name | None = None
    model: _Name | None = None
    goal: Annotated[str, msgspec.Meta(max_length=12_000)] | None = None
    outcome: Literal["complete", "failed", "cancelled", "interrupted", "degraded"] | None = None
    date: _Name | None = None
    stats: _Stats | None = None
    project_refs: _Names | None = None
    key_topics: _Names | None = None
    source: _Name | None = None


def log_sessions(
    space: Workspace, items: Sequence[Any], folder: Path | None = None
) -> list[Written]:
    """Write a note for each JSON object, once all of them have been found valid."""
    sessions = list(map(_session, items, item_names(items), strict=True))
    from_hook = {session.source for session in sessions} == {"hook"}
    with own_vault(space, folder, unattended=from_hook) as vault:
        results = [write_session(vault, session) for session in sessions]
    return vault.reported(results)


def _session(item: Any, place: str) -> Session:
    if isinstance(item, Mapping):
        item = {
            k: v.strip().lower() if k in _KEYWORDS and isinstance(v, str) else v
            for k, v in item.items()
        }
    try:
        fields = msgspec.structs.asdict(msgspec.convert(item, _Payload, strict=False))
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InvalidInput(
            f"{place} is not a session: {error}",
            hint=f"Give an object with any of the keys {', '.join(_Payload.__struct_fields__)}.",
        ) from error
    fields |= msgspec.structs.asdict(fields.pop("stats") or _Stats())
    session = Session(**{name: value for name, value in fields.items() if value not in (None, "")})
    if session.date and not ((day := parse_day(session.date)) and day.year in YEARS):
        raise InvalidInput(
            f"{place} has the date {session.date!r}, which cannot be read or is out of range",
            hint="Give a date such as 2026-03-01, or 2026-03-01T18:30:00Z.",
        )
    return session._replace(session_id=str(session.session_id))
