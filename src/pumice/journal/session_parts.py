"""A session's one note, from what its hooks measured and what its agent said, in either order.

Its words and file names are kept in the note alone, so that deleting the note deletes them.
"""

from contextlib import suppress
from typing import Any

from pumice.errors import StorageError
from pumice.journal.sessions import Session, admitted_session, words_in, write_session
from pumice.journal.vault import OwnVault, Written
from pumice.pages.replaceable_records import locate
from pumice.records.layout import check_present
from pumice.records.model import digest_of

type _Fields = dict[str, Any]

HOOK = "hook"
_HOSTS = ("claude-code", "codex", "gemini-cli", "cursor")
_IN_THE_NOTE = ("goal", "files_modified", "files_read")


def join_session(vault: OwnVault, given: Session, project: str = "") -> Written:
    """Write the session's note, and keep in it what other writers gave.

    Each `source` replaces only its own fields, and summaries add up.
    """
    if not (given.session_id and given.agent_type in _HOSTS):
        return write_session(vault, given)
    redactions: list[str] = []
    session = admitted_session(given, redactions)
    identity = digest_of(session.agent_type, given.session_id)
    copies = [words_in(note) for note in _notes(vault, identity)]
    parts = {
        source: _with_words(part, copies[0] if copies else Session())
        for source, part in (vault.state.session_parts.get(identity) or {}).items()
        if source != session.source
    }
    parts[session.source] = _filled(session._replace(summaries=[])._asdict())
    # A copy that a person has edited is no longer updated, so the other may have more.
    earlier = dict.fromkeys(summary for copy in copies for summary in copy.summaries)
    joined = _joined(parts)._replace(
        session_id=given.session_id, summaries=[*earlier, *session.summaries]
    )
    vault.state.session_parts.put({s: _without_words(p) for s, p in parts.items()}, identity)
    return write_session(vault, joined, project=project)._replace(redactions=redactions)


def _notes(vault: OwnVault, identity: str) -> list[str]:
    """Return the note's copies, or none if the user has deleted it from their connected vault."""
    id, *_ = vault.state.sessions.get(identity) or ("",)
    notes = []
    for mount in vault.mounts:
        with suppress(StorageError):
            if last := vault.state.records(mount.id).get(id):
                if mount is vault.connection:
                    check_present(mount)
                if note := locate(mount, id, last[0])[1]:
                    notes.append(note)
                elif mount is vault.connection:
                    return []
    return notes


def _without_words(part: _Fields) -> _Fields:
    """Keep of the note's words only that this source gave them."""
    return {name: name in _IN_THE_NOTE or value for name, value in part.items()}


def _with_words(part: _Fields, note: Session) -> _Fields:
    return _filled(part | {name: getattr(note, name) for name in _IN_THE_NOTE if name in part})


def _filled(fields: _Fields) -> _Fields:
    return {name: value for name, value in fields.items() if value not in (None, "", [], ())}


def _joined(parts: dict[str, _Fields]) -> Session:
    """The hook knows the counts best, and the agent what the work was and whether it went wrong."""
    told = [part for source, part in parts.items() if source != HOOK]
    said = {name: value for part in told for name, value in part.items()}
    fields = said | parts.get(HOOK, {})
    fields |= {n: said[n] for n in ("goal", "outcome") if said.get(n, "complete") != "complete"}
    return Session(**fields)
