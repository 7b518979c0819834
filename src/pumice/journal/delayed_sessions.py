"""What a hook knows of a session, set down before it waits for the write lock.

A hook and its child both have to end, and the lock may be held for longer than either lives.
"""

import json
import time
from contextlib import suppress
from pathlib import Path

from pumice.errors import Conflict
from pumice.journal.vault import OwnVault
from pumice.records.model import digest_of
from pumice.system.files import discard, write_file
from pumice.workspace.workspace import Workspace
lazy from pumice.journal.session_parts import join_session
lazy from pumice.journal.sessions import Session, admitted_session

_FOLDER = "delayed-sessions"


def set_down(space: Workspace, session: Session) -> Path:
    """Save the session in place of its earlier states. Whoever writes its note deletes the file."""
    name = digest_of(session.agent_type, session.session_id)
    earlier = [file for file in delayed(space) if file.name.startswith(name)]
    # A name of its own, or a writer that is done with an earlier state would delete this one.
    file = space.home.state / _FOLDER / f"{name}-{time.time_ns()}.json"
    fields = admitted_session(session, [])._replace(session_id=session.session_id)._asdict()
    write_file(file, json.dumps([space.project.key, fields]).encode())
    for old in earlier:
        discard(old)
    return file


def delayed(space: Workspace) -> list[Path]:
    return sorted((space.home.state / _FOLDER).glob("[!.]*.json"))


def delayed_in_project(space: Workspace) -> list[Session]:
    found = filter(None, map(_read, delayed(space)))
    return [session for project, session in found if project in space.project.keys]


def write_delayed(vault: OwnVault) -> None:
    for file in delayed(vault.space):
        if found := _read(file):
            project, session = found
            # A note that a person edited stays so.
            with suppress(Conflict):
                join_session(vault, session, project)
        discard(file)


def _read(file: Path) -> tuple[str, Session] | None:
    # A later state may have taken the file's place.
    with suppress(FileNotFoundError, json.JSONDecodeError):
        project, fields = json.loads(file.read_bytes())
        return project, Session(**fields)
    return None
