"""The index of the journal's notes: what each says, by topic, so that few need be read."""

import json
import os
import posixpath
import re
import sqlite3
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from pumice.errors import StorageError
from pumice.records.layout import STATES, Mount
from pumice.records.model import digest_of
from pumice.stores.changes import ChangedFile, Changes, changes, in_batches, read_changes
from pumice.stores.port import UNSETTLED, NoteTooLarge, Stamp
from pumice.system.config import Home
from pumice.system.database import (
    discard_database,
    is_corruption,
    open_database,
    transaction,
    with_recovery,
)
from pumice.workspace.journal_state import NoteState

Describe = Callable[[str, str], Mapping[str, Any]]
"""From a note's path and text to what it says, by topic."""

_SCHEMA = (
    """CREATE TABLE folders (
        vault TEXT NOT NULL, name TEXT NOT NULL, listing TEXT NOT NULL, PRIMARY KEY (vault, name)
    ) WITHOUT ROWID""",
    """CREATE TABLE types (
        note TEXT PRIMARY KEY, stamp INTEGER NOT NULL, value TEXT NOT NULL
    ) WITHOUT ROWID""",
    """CREATE TABLE files (
        vault TEXT NOT NULL, path BLOB NOT NULL, stamp INTEGER NOT NULL, PRIMARY KEY (vault, path)
    ) WITHOUT ROWID""",
    f"CREATE INDEX unread_files ON files (vault, path) WHERE stamp = {UNSETTLED}",
    """CREATE TABLE facts (
        vault TEXT NOT NULL, topic TEXT NOT NULL, path BLOB NOT NULL, value TEXT NOT NULL,
        PRIMARY KEY (vault, topic, path)
    ) WITHOUT ROWID""",
    "CREATE INDEX facts_by_path ON facts (vault, path)",
    "CREATE TABLE stale (vault TEXT NOT NULL, topic TEXT NOT NULL, UNIQUE (vault, topic))",
)
_BENEATH = "vault = ? AND path > ? AND path < ?"
# Up to this size a listing costs less than one durable write, so a folder is always listed.
_SMALL_FOLDER = 300
# No folder has this name. Its row says that `recall_topics` has run.
_RECALLED = "/"
_NOTES_PER_COMMIT = 1000
# No file has this stamp, so the next listing of its folder has the note read again.
_READ_BUT_UNLISTED: Stamp = 1


class NoteIndex:
    """A cache, which only the holder of the write lock scans. Any process may add to `types`."""

    def __init__(self, home: Home, *, scratch: bool) -> None:
        self._home, self._scratch = home, scratch
        self._db = _open(home.journal_index, scratch=scratch)

    @cached_property
    def state(self) -> NoteState:
        """What is known of the same notes and outlasts this index. It is opened on first use."""
        return NoteState(self._home.state, scratch=self._scratch)

    def close(self) -> None:
        self._db.close()
        if "state" in vars(self):
            self.state.close()

    def __enter__(self) -> NoteIndex:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        """Close, and discard an index that turned out damaged, so that the next try works."""
        is_damaged = isinstance(error, sqlite3.Error) and not self._is_intact()
        self.close()
        if is_damaged and not self._scratch:
            discard_database(self._home.journal_index)
            raise StorageError(
                f"The index {self._home.journal_index} was damaged, and has been deleted",
                hint="Run the command again.",
            ) from error

    def scan(self, mount: Mount, name: str, describe: Describe, *, thorough: bool = False) -> None:
        """Read what has changed in a folder beneath the root, and mark those topics stale.

        A large folder on this machine is listed where files have come or gone, and whole once a
        day: only that finds a note which was edited in place.
        """
        folder, today = f"{mount.root}/{name}", date.today().isoformat()
        listed_on, times = self._listing(mount, name)
        now = {place: _changed(mount, place) for place in (folder, *times)}
        moved = [place for place in now if now[place] != times.get(place)]
        whole = thorough or listed_on != today or folder in moved
        due: Changes = dict.fromkeys(self._files(mount, folder, unread=True), _READ_BUT_UNLISTED)
        for place in [folder] if whole else moved:
            listing = mount.store.list(place)
            due |= changes(listing, self._files(mount, place))
            for parent in {p for path in listing for p in _parents(path, folder)} - now.keys():
                now[parent] = _changed(mount, parent)
            if whole:
                is_large = len(listing) > _SMALL_FOLDER and mount.is_local
                listed_on = today if is_large else ""
        self._update(mount, due, describe)
        self._set_listing(mount, name, listed_on, now if listed_on else {})

    @contextmanager
    def writing(self, mount: Mount, paths: Collection[str]) -> Iterator[None]:
        """Have the next scan read these notes, and not list their folders on their account."""
        names = {path: path.removeprefix(f"{mount.root}/").partition("/")[0] for path in paths}
        places = {
            (name, place)
            for path, name in names.items()
            for place in _parents(path, f"{mount.root}/{name}")
        }
        before = {place: _changed(mount, place) for _, place in places}
        rows = ((mount.id, os.fsencode(path), UNSETTLED) for path in paths)
        self._db.executemany("REPLACE INTO files VALUES (?, ?, ?)", rows)
        yield
        for name, place in places:
            listed_on, times = self._listing(mount, name)
            if listed_on and times.get(place, 0) == before[place]:
                times[place] = _changed(mount, place)
                self._set_listing(mount, name, listed_on, times)

    def facts(self, vault: str, topic: str) -> dict[str, Any]:
        """Return what each scanned note says on a topic, in the order of their paths."""
        query = "SELECT path, value FROM facts WHERE vault = ? AND topic = ? ORDER BY path"
        return _decoded(self._db.execute(query, (vault, _storable(topic))).fetchall())

    def ends(self, mount: Mount, name: str, topic: str, count: int) -> dict[str, Any]:
        """Like `facts`, for only the first and the last `count` such notes of a folder."""
        query = f"SELECT path, value FROM facts WHERE topic = ? AND {_BENEATH} ORDER BY path"
        values = (_storable(topic), *_beneath(mount, f"{mount.root}/{name}"), count)
        rows = {
            path: value
            for order in ("ASC", "DESC")
            for path, value in self._db.execute(f"{query} {order} LIMIT ?", values)
        }
        return _decoded(rows.items())

    def latest(self, mount: Mount, name: str, limits: Mapping[str, int]) -> list[str] | None:
        """Return the notes with the last topics that start with each prefix, and those yet unread.

        None says that the folder has to be listed: it is small, or files have come or gone.
        """
        listed_on, times = self._listing(mount, name)
        if not listed_on or any(_changed(mount, place) != time for place, time in times.items()):
            return None
        folder = f"{mount.root}/{name}"
        # With the plus signs, SQLite goes by the topic and not by the path.
        query = """SELECT path FROM facts WHERE topic > ? AND topic < ?
            AND vault = ? AND +path > ? AND +path < ? ORDER BY topic DESC LIMIT ?"""
        paths = [
            os.fsdecode(path)
            for prefix, limit in limits.items()
            for (path,) in self._db.execute(
                query, (*_bounds(prefix), *_beneath(mount, folder), limit)
            )
        ]
        return [*paths, *self._files(mount, folder, unread=True)]

    def may_link(self, mount: Mount, page: str) -> set[str]:
        """Return the scanned notes that may link to a project's page by its path."""
        names = page.removeprefix(f"{mount.root}/Projects/").split("/")[1:]
        topics = _links(" ".join(f"./{name}" for name in names), near=True)
        return {path for topic in topics for path in self.facts(mount.id, topic)}

    def stale(self, vault: str, prefix: str) -> list[str]:
        """Return such topics as have changed since their pages were written, the latest first."""
        query = "SELECT topic FROM stale WHERE vault = ? AND topic > ? AND topic < ?"
        rows = self._db.execute(f"{query} ORDER BY rowid DESC", (vault, *_bounds(prefix)))
        return [topic for (topic,) in rows]

    def count(self, vault: str, topic: str) -> int:
        query = "SELECT count(*) FROM facts WHERE vault = ? AND topic = ?"
        return int(self._db.execute(query, (vault, _storable(topic))).fetchone()[0])

    def recall_topics(self, mount: Mount) -> None:
        """In a new index, mark the topics stale whose notes have all gone since the last one."""
        if not self._listing(mount, _RECALLED)[0]:
            with transaction(self._db):
                for topic in self.state.drawn_topics(mount.id):
                    if not self.count(mount.id, topic):
                        self.mark_stale(mount.id, topic)
                self._set_listing(mount, _RECALLED, date.today().isoformat(), {})

    def mark_stale(self, vault: str, topic: str) -> None:
        self._db.execute("REPLACE INTO stale VALUES (?, ?)", (vault, topic))

    def mark_fresh(self, vault: str, topic: str) -> None:
        self._db.execute("DELETE FROM stale WHERE vault = ? AND topic = ?", (vault, topic))

    def types(self, vault: str, stamps: Mapping[str, Stamp]) -> dict[str, list[str]]:
        """Return what `set_types` was told of those notes that have not changed since."""
        paths = {digest_of(vault, path): path for path in stamps}
        query = f"SELECT * FROM types WHERE note IN ({', '.join('?' * len(paths))})"
        rows = []
        with suppress(sqlite3.Error):
            rows = self._db.execute(query, list(paths)).fetchall()
        current = (row for row in rows if row[1] == stamps[paths[row[0]]])
        return {paths[note]: json.loads(value) for note, _, value in current}

    def set_types(self, vault: str, notes: Iterable[tuple[str, Stamp, Sequence[str]]]) -> None:
        """Keep each note's type and project under a digest of its path, which may hold a title."""
        rows = [(digest_of(vault, p), at, json.dumps(v)) for p, at, v in notes if at != UNSETTLED]
        if rows:
            with suppress(sqlite3.Error), transaction(self._db):
                self._db.executemany("REPLACE INTO types VALUES (?, ?, ?)", rows)

    def scrub(self, mount: Mount, name: str) -> None:
        """Leave no trace of the notes that have left a folder."""
        folder = f"{mount.root}/{name}"
        if known := self._files(mount, folder):
            gone = known.keys() - mount.store.list(folder).keys()
            self._update(mount, dict.fromkeys(gone), lambda path, text: {})
        self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _is_intact(self) -> bool:
        try:
            return bool(self._db.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok")
        except sqlite3.Error as error:
            return not is_corruption(error)

    def _listing(self, mount: Mount, name: str) -> tuple[str, dict[str, int]]:
        """Return the day that a large folder was last listed whole, and its folders' times."""
        query = "SELECT listing FROM folders WHERE vault = ? AND name = ?"
        row = self._db.execute(query, (mount.id, name)).fetchone()
        listed_on, times = json.loads(row[0]) if row else ("", {})
        return listed_on, times

    def _set_listing(self, mount: Mount, name: str, day: str, times: Mapping[str, int]) -> None:
        row = (mount.id, name, json.dumps([day, times]))
        self._db.execute("REPLACE INTO folders VALUES (?, ?, ?)", row)

    def _files(self, mount: Mount, folder: str, *, unread: bool = False) -> dict[str, Stamp]:
        source = "files INDEXED BY unread_files" if unread else "files"
        query = f"SELECT path, stamp FROM {source} WHERE {_BENEATH}"
        query += f" AND stamp = {UNSETTLED}" * unread
        rows = self._db.execute(query, _beneath(mount, folder))
        return {os.fsdecode(path): stamp for path, stamp in rows}

    def _update(self, mount: Mount, changed: Changes, describe: Describe) -> None:
        for batch in in_batches(dict(sorted(changed.items())), _NOTES_PER_COMMIT):
            # Read before the transaction, so that a slow store does not hold up a hook.
            notes = [_described(mount, file, describe) for file in read_changes(mount.store, batch)]
            with transaction(self._db):
                for note in notes:
                    self._store(mount.id, *note)

    def _store(self, vault: str, path: str, stamp: Stamp | None, facts: Mapping[str, Any]) -> None:
        db, key, where = self._db, (vault, os.fsencode(path)), "WHERE vault = ? AND path = ?"
        new = {_storable(topic): json.dumps(value) for topic, value in facts.items()}
        old = dict(
            db.execute(f"SELECT topic, value FROM facts INDEXED BY facts_by_path {where}", key)
        )
        if new != old:
            db.execute(f"DELETE FROM facts INDEXED BY facts_by_path {where}", key)
            rows = ((vault, topic, key[1], value) for topic, value in new.items())
            db.executemany("INSERT INTO facts VALUES (?, ?, ?, ?)", rows)
            for topic in sorted({topic for topic, _ in old.items() ^ new.items()}):
                self.mark_stale(vault, topic)
        if stamp is None:
            db.execute(f"DELETE FROM files {where}", key)
        else:
            db.execute("REPLACE INTO files VALUES (?, ?, ?)", (*key, stamp))


def text_of(file: ChangedFile) -> str | None:
    """Return a note's text, or None if it is gone or too large. Raises any other error."""
    if file.error and not isinstance(file.error, NoteTooLarge):
        raise file.error
    is_read = file.stamp is not None and not file.error
    return file.data.decode("utf-8", "surrogateescape") if is_read else None


def _open(file: Path, *, scratch: bool) -> sqlite3.Connection:
    """Open the index. On a disk that cannot hold it, every note is read into one in memory."""
    scratch = scratch or (file.exists() and not os.access(file, os.W_OK))

    def give_up(error: sqlite3.Error) -> None:
        raise error

    try:
        return with_recovery(
            lambda: open_database(file, _SCHEMA, scratch=scratch),
            discard=lambda: None if scratch else discard_database(file),
            fall_back=give_up,
        )
    except sqlite3.Error, StorageError:
        return open_database(file.with_suffix(".absent"), _SCHEMA, scratch=True)


def _described(
    mount: Mount, file: ChangedFile, describe: Describe
) -> tuple[str, Stamp | None, Mapping[str, Any]]:
    if (text := text_of(file)) is None:
        return file.path, None, {}
    near = file.path.startswith(f"{mount.root}/Projects/")
    return file.path, file.stamp, {**describe(file.path, text), **_links(text, near=near)}


def _decoded(rows: Collection[tuple[bytes, str]]) -> dict[str, Any]:
    # One call to the parser costs a quarter of one for each row.
    values = json.loads(f"[{','.join(value for _, value in rows)}]")
    return {os.fsdecode(path): value for (path, _), value in zip(rows, values, strict=True)}


def _links(text: str, *, near: bool) -> dict[str, bool]:
    """Return a topic for the first word after each lifecycle folder that the text names.

    From a note `near` the projects' pages, a relative link can leave out that folder.
    """
    plain = unicodedata.normalize("NFC", unquote(text)).casefold()
    leads = "|".join([*STATES, *[r"\."] * near])
    words = set(re.findall(rf"(?:{leads})/(?=(\w{{0,40}}))", plain))
    # A digest, as topics outlast the text that `forget` erases.
    return {f"link {digest_of(word)}": True for word in words}


def _beneath(mount: Mount, folder: str) -> tuple[str, bytes, bytes]:
    return mount.id, os.fsencode(f"{folder}/"), os.fsencode(f"{folder}0")


def _bounds(prefix: str) -> tuple[str, str]:
    return prefix, f"{prefix}\U0010ffff"


def _changed(mount: Mount, folder: str) -> int:
    """Return when a file last came to the folder or left it; 0 if that cannot be known."""
    place = mount.store.file(folder)
    try:
        return place.stat().st_mtime_ns if place else 0
    except OSError:
        return 0


def _parents(path: str, top: str) -> Iterator[str]:
    while len(path := posixpath.dirname(path)) >= len(top):
        yield path


def _storable(topic: str) -> str:
    return topic.encode("utf-8", "replace").decode()
