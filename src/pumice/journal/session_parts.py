"""A session's one note, from what its hooks measured and what its agent said, in either order."""

from typing import Any

from pumice.journal.note_types import value_of
from pumice.journal.sessions import Session, admitted_session, write_session
from pumice.journal.vault import OwnVault, Written
from pumice.pages.replaceable_records import locate
from pumice.records.model import digest_of

HOOK = "hook"
_HOSTS = ("claude-code", "codex", "gemini-cli", "cursor")


def join_session(vault: OwnVault, given: Session, project: str = "") -> Written:
    """Write the session's note, and keep in it what other writers gave.

    Each `source` replaces only its own fields, and summaries add up.
    """
    if not (given.session_id and given.agent_type in _HOSTS):
        return write_session(vault, given)
    redactions: list[str] = []
    session = admitted_session(given, redactions)
    identity = digest_of(session.agent_type, given.session_id)
    parts = vault.state.session_parts.get(identity) or {}
    said = [*parts.get(session.source, {}).get("summaries", ()), *session.summaries]
    parts.pop(session.source, None)
    parts[session.source] = _filled(session._replace(summaries=said))
    joined = _joined(parts)._replace(session_id=given.session_id)
    if HOOK in parts:
        # The goal is part of a prompt, so it is kept in the note and nowhere else.
        parts[HOOK].pop("goal", None)
        joined = joined._replace(goal=joined.goal or _title(vault, identity))
    vault.state.session_parts.put(parts, identity)
    return write_session(vault, joined, project=project)._replace(redactions=redactions)


def _filled(session: Session) -> dict[str, Any]:
    return {name: value for name, value in session._asdict().items() if value not in (None, "", [])}


def _joined(parts: dict[str, dict[str, Any]]) -> Session:
    """The hook knows the counts best, and the agent what the work was and whether it went wrong."""
    told = [part for source, part in parts.items() if source != HOOK]
    said = {name: value for part in told for name, value in part.items()}
    fields = said | parts.get(HOOK, {})
    fields |= {n: said[n] for n in ("goal", "outcome") if said.get(n, "complete") != "complete"}
    fields["summaries"] = [summary for part in told for summary in part.get("summaries", ())]
    return Session(**fields)


def _title(vault: OwnVault, identity: str) -> str:
    id, *_ = vault.state.sessions.get(identity) or ("",)
    last = vault.state.records(vault.local.id).get(id)
    return value_of((last and locate(vault.local, id, last[0])[1]) or "", "title")
