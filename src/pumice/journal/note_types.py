"""Single properties of notes. Type and project are cached, so that a reader opens few notes."""

import re
import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from pumice.errors import InvalidNote, StorageError
from pumice.notes.frontmatter import list_of, read_properties, split_note
from pumice.records.layout import Mount
from pumice.stores.changes import read_changes
from pumice.stores.port import UNSETTLED, Stamp
from pumice.workspace.index.notes import NoteIndex, text_of
from pumice.workspace.workspace import Workspace

_BATCH = 128
UNLIMITED = -1


class NoteType(NamedTuple):
    type: str
    project: str


def note_types(
    space: Workspace, mount: Mount, notes: Mapping[str, Stamp], seconds: float
) -> Iterator[tuple[str, NoteType]]:
    """Yield the notes' types in order, and stop early once reading has taken `seconds`."""
    if not notes:
        return
    paths, deadline = list(notes), time.monotonic() + seconds
    with NoteIndex(space.home, scratch=space.dry_run) as index:
        for start in range(0, len(paths), _BATCH):
            stamps = {path: notes[path] for path in paths[start : start + _BATCH]}
            known = {path: NoteType(*row) for path, row in index.types(mount.id, stamps).items()}
            if unread := {path: stamp for path, stamp in stamps.items() if path not in known}:
                if time.monotonic() > deadline:
                    return
                for file in read_changes(mount.store, unread):
                    note = text_of(file) or ""
                    known[file.path] = NoteType(value_of(note, "type"), value_of(note, "project"))
                index.set_types(mount.id, ((path, unread[path], known[path]) for path in unread))
            yield from ((path, known[path]) for path in stamps)


def shortlist(
    space: Workspace, mount: Mount, name: str, limits: Mapping[str, int]
) -> dict[str, Stamp]:
    """Return a folder's notes. Of a large one that is known, only those on the given topics."""
    with (
        suppress(sqlite3.Error, StorageError),
        NoteIndex(space.home, scratch=space.dry_run) as index,
    ):
        if (paths := index.latest(mount, name, limits)) is not None:
            return dict.fromkeys(paths, UNSETTLED)
    return mount.store.list(f"{mount.root}/{name}")


def values_of(note: str, name: str) -> list[str]:
    """Return a property's values. Properties that cannot be read hold none."""
    block = split_note(note)[0] or ""
    if name not in block:
        return []
    # Most values are plain words, which need no YAML parser.
    if plain := re.search(rf"(?m)^{name}: (\w[\w .:-]{{0,200}})\r?\n(?![ \t])", block):
        return [plain[1].strip()]
    try:
        return list_of(read_properties(block) or {}, name)
    except InvalidNote:
        return []


def value_of(note: str, name: str) -> str:
    return next(iter(values_of(note, name)), "")


def title_of(note: str) -> str:
    """Return the words of the note's first top-level heading."""
    heading = re.search(r"(?m)^# +(.{1,400}?)\s*$", split_note(note)[1])
    return unescaped(heading[1]) if heading else ""


def unescaped(text: str) -> str:
    """Undo `inline_text`."""
    return re.sub(r"\\([^\w\s]|_)", r"\1", text)
