"""`log session`: sessions given as JSON, checked before any is written."""

from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from pumice.errors import InvalidInput
from pumice.journal.input import YEARS, item_names
from pumice.journal.open_vault import own_vault
from pumice.journal.session_parts import HOOK, join_session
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
    summary: Annotated[str, msgspec.Meta(max_length=12_000)] | None = None
    outcome: Literal["complete", "failed", "cancelled", "interrupted", "degraded"] | None = None
    date: _Name | None = None
    stats: _Stats | None = None
    project_refs: _Names | None = None
    key_topics: _Names | None = None
    source: _Name | None = None


def log_sessions(
    space: Workspace,
    items: Sequence[Any],
    folder: Path | None = None,
    *,
    caller: tuple[str, str] | None = None,
) -> list[Written]:
    """Write a note for each JSON object, once all of them have been found valid.

    `caller` is the host and the id of the agent session in whose shell this runs.
    """
    sessions = list(map(_session, items, item_names(items), strict=True))
    if caller and len(sessions) == 1:
        sessions = [_as_callers(sessions[0], *caller)]
    from_hook = {session.source for session in sessions} == {HOOK}
    write = write_session if folder else join_session
    with own_vault(space, folder, unattended=from_hook) as vault:
        results = [write(vault, session) for session in sessions]
    return vault.reported(results)


def _as_callers(session: Session, host: str, id: str) -> Session:
    """Take it for the calling session, unless it names another session, agent or day."""
    is_today = not session.date or parse_day(session.date) == date.today()
    if session.session_id or session.agent_type not in ("custom", host) or not is_today:
        return session
    # A goal alone counts as a summary, so that a second call does not overwrite the first.
    if not any(session.summaries):
        session = session._replace(goal="", summaries=[session.goal])
    return session._replace(agent_type=host, session_id=id)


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
    fields["summaries"] = [fields.pop("summary") or ""]
    session = Session(**{name: value for name, value in fields.items() if value not in (None, "")})
    if session.date and not ((day := parse_day(session.date)) and day.year in YEARS):
        raise InvalidInput(
            f"{place} has the date {session.date!r}, which cannot be read or is out of range",
            hint="Give a date such as 2026-03-01, or 2026-03-01T18:30:00Z.",
        )
    return session._replace(session_id=str(session.session_id))
