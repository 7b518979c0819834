"""Each note's type and project, cached so that a reader need not open them all."""

import json
import re
import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from typing import NamedTuple

from pumice.errors import InvalidNote, StorageError
from pumice.notes.frontmatter import list_of, read_properties, split_note
from pumice.pages.project_pages import read_page
from pumice.records.layout import Mount
from pumice.records.model import digest_of
from pumice.stores.port import UNSETTLED, Stamp
from pumice.system.database import discard_database, is_corruption, open_database, transaction
from pumice.workspace.index.notes import NoteIndex
from pumice.workspace.workspace import Workspace

_SCHEMA = (
    """CREATE TABLE labels (
        note TEXT PRIMARY KEY, stamp INTEGER NOT NULL, label TEXT NOT NULL
    ) WITHOUT ROWID""",
)
_BATCH = 128
UNLIMITED = -1


class Label(NamedTuple):
    type: str
    project: str


def labels(
    space: Workspace, mount: Mount, notes: Mapping[str, Stamp], seconds: float
) -> Iterator[tuple[str, Label]]:
    """Yield the notes' labels in order, and stop early once reading has taken `seconds`."""
    if not notes:
        return
    paths, deadline = list(notes), time.monotonic() + seconds
    with closing(_Cache(space, mount.id)) as cache:
        for start in range(0, len(paths), _BATCH):
            stamps = {path: notes[path] for path in paths[start : start + _BATCH]}
            known = cache.get(stamps)
            if unread := [path for path in stamps if path not in known]:
                if time.monotonic() > deadline:
                    return
                mount.store.read_ahead(unread)
                read = {path: _label(read_page(mount, path) or "") for path in unread}
                cache.put(stamps, read)
                known |= read
            yield from ((path, known[path]) for path in stamps)


def shortlist(
    space: Workspace, mount: Mount, name: str, limits: Mapping[str, int]
) -> dict[str, Stamp]:
    """Return a folder's notes. Of a large one that is known, only those on the given topics."""
    with (
        suppress(sqlite3.Error, StorageError),
        closing(NoteIndex(space.home.state, scratch=space.dry_run)) as seen,
    ):
        if (paths := seen.latest(mount, name, limits)) is not None:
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


def _label(note: str) -> Label:
    return Label(value_of(note, "type"), value_of(note, "project"))


class _Cache:
    """Keyed by a digest of the path. When it cannot be used, notes are read instead."""

    def __init__(self, space: Workspace, vault: str) -> None:
        self._vault, self._file = vault, space.home.cache / "labels.sqlite"
        try:
            self._db = open_database(self._file, _SCHEMA, scratch=space.dry_run)
        except (sqlite3.Error, StorageError) as error:
            self._db = sqlite3.connect(":memory:")
            if isinstance(error, sqlite3.Error) and is_corruption(error) and not space.dry_run:
                discard_database(self._file)

    def close(self) -> None:
        self._db.close()

    def get(self, stamps: Mapping[str, Stamp]) -> dict[str, Label]:
        paths = {digest_of(self._vault, path): path for path in stamps}
        query = f"SELECT * FROM labels WHERE note IN ({', '.join('?' * len(paths))})"
        try:
            rows = self._db.execute(query, list(paths)).fetchall()
        except sqlite3.Error:
            return {}
        current = (row for row in rows if row[1] == stamps[paths[row[0]]] != UNSETTLED)
        return {paths[note]: Label(*json.loads(label)) for note, _, label in current}

    def put(self, stamps: Mapping[str, Stamp], read: Mapping[str, Label]) -> None:
        rows = [(digest_of(self._vault, p), stamps[p], json.dumps(read[p])) for p in read]
        if not (rows := [row for row in rows if row[1] != UNSETTLED]):
            return
        with suppress(sqlite3.Error), transaction(self._db):
            self._db.executemany("REPLACE INTO labels VALUES (?, ?, ?)", rows)
