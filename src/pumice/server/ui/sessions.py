"""The notes of this project's sessions, from the user's own vaults."""

import math
from typing import NamedTuple

from pumice.journal.inbox import id_in_name
from pumice.journal.note_types import note_types, title_of, value_of
from pumice.journal.text import agent_name
from pumice.journal.vault import own_mounts
from pumice.notes.annotations import without_annotations
from pumice.notes.frontmatter import split_note
from pumice.notes.hidden import visible_text
from pumice.notes.pages import block_of
from pumice.pages.project_pages import read_page
from pumice.privacy.credentials import redact
from pumice.records.layout import Mount
from pumice.workspace.workspace import Workspace


class SessionNote(NamedTuple):
    title: str
    day: str
    agent: str
    outcome: str
    text: str
    file: str


def session_files(space: Workspace) -> list[tuple[Mount, str]]:
    """Return one copy of each note, newest first. File names sort by time."""
    found = {}
    for mount in own_mounts(space):
        if space.is_reachable(mount.id):
            notes = mount.store.list(f"{mount.root}/Sessions")
            for path, kind in note_types(space, mount, notes, math.inf):
                if kind.project in space.project.keys:
                    found[id_in_name(path) or path] = (mount, path)
    return sorted(found.values(), key=lambda place: place[1].rpartition("/")[2], reverse=True)


def session_note(mount: Mount, path: str) -> SessionNote:
    note = redact(read_page(mount, path) or "").text
    return SessionNote(
        title=value_of(note, "title") or title_of(note) or "Session",
        day=value_of(note, "date"),
        agent=agent_name(value_of(note, "agent_type")),
        outcome=value_of(note, "outcome"),
        text=visible_text(block_of(note) or without_annotations(split_note(note)[1])),
        file=str(mount.store.file(path) or ""),
    )
