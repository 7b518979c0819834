"""Where this machine last saw the notes that it writes and links, which spares it a listing."""

import json
import os
import posixpath
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from pumice.pages.project_pages import STATES, read_page
from pumice.records.layout import Mount
from pumice.records.model import digest_of
from pumice.stores.port import UNSETTLED, Stamp
from pumice.system.database import irreplaceable, open_database, transaction

Describe = Callable[[str, str], Mapping[str, Any]]
"""From a note's path and text to what it says, by topic."""

_SCHEMA = (
    """CREATE TABLE notes (
        vault TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (vault, name)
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
_RECOVERY = "Delete it. A session whose note was renamed then gets a second note."
# Up to this size a listing costs less than one durable write, so a folder is always listed.
_SMALL_FOLDER = 300
_READ_AT_ONCE = 1000
_READ_BUT_UNLISTED: Stamp = 1


class NoteIndex:
    """In `state/`. Only the holder of the write lock changes it."""

    def __init__(self, state: Path, *, scratch: bool) -> None:
        self._file = state / "whereabouts.sqlite"
        with irreplaceable(self._file, _RECOVERY):
            self._db = open_database(self._file, _SCHEMA, scratch=scratch)

    def close(self) -> None:
        self._db.close()

    def get(self, vault: str, name: str) -> Any:
        query = "SELECT value FROM notes WHERE vault = ? AND name = ?"
        with irreplaceable(self._file, _RECOVERY):
            row = self._db.execute(query, (vault, name)).fetchone()
        return row and json.loads(row[0])

    def put(self, vault: str, name: str, value: Any) -> None:
        self._db.execute("REPLACE INTO notes VALUES (?, ?, ?)", (vault, name, json.dumps(value)))

    def survey(
        self, mount: Mount, name: str, describe: Describe, *, thorough: bool = False
    ) -> None:
        """Take in what has changed in a folder beneath the root, and mark those topics stale.

        A large folder on this machine is listed where files have come or gone, and whole once a
        day: only that finds a note which was edited in place.
        """
        folder, today = f"{mount.root}/{name}", date.today().isoformat()
        listed_on, times = self._listing(mount, name)
        now = {place: _changed(mount, place) for place in (folder, *times)}
        moved = [place for place in now if now[place] != times.get(place)]
        whole = thorough or listed_on != today or folder in moved
        due = dict.fromkeys(self._files(mount, folder, unread=True), _READ_BUT_UNLISTED)
        gone: set[str] = set()
        for place in [folder] if whole else moved:
            known, listing = self._files(mount, place), mount.store.list(place)
            due |= {p: s for p, s in listing.items() if s == UNSETTLED or known.get(p) != s}
            gone |= known.keys() - listing.keys()
            for parent in {p for path in listing for p in _parents(path, folder)} - now.keys():
                now[parent] = _changed(mount, parent)
            if whole:
                is_large = len(listing) > _SMALL_FOLDER and mount.is_local
                listed_on = today if is_large else ""
        self._take_in(mount, {**due, **dict.fromkeys(gone)}, describe)
        self.put(mount.id, f"folder {name}", [listed_on, now if listed_on else {}])

    @contextmanager
    def writing(self, mount: Mount, paths: Collection[str]) -> Iterator[None]:
        """Have the next survey read these notes, and not list their folders on their account."""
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
                self.put(mount.id, f"folder {name}", [listed_on, times])

    def facts(self, vault: str, topic: str) -> dict[str, Any]:
        """Return what each surveyed note says on a topic, in the order of their paths."""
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
        """Return the surveyed notes that may link to a project's page by its path."""
        names = page.removeprefix(f"{mount.root}/Projects/").split("/")[1:]
        topics = _links(" ".join(f"./{name}" for name in names), near=True)
        return {path for topic in topics for path in self.facts(mount.id, topic)}

    def stale(self, vault: str, prefix: str) -> list[str]:
        """Return such topics as have changed since they were settled, the latest first."""
        query = "SELECT topic FROM stale WHERE vault = ? AND topic > ? AND topic < ?"
        rows = self._db.execute(f"{query} ORDER BY rowid DESC", (vault, *_bounds(prefix)))
        return [topic for (topic,) in rows]

    def unsettle(self, vault: str, topic: str) -> None:
        self._db.execute("REPLACE INTO stale VALUES (?, ?)", (vault, topic))

    def settle(self, vault: str, topic: str) -> None:
        self._db.execute("DELETE FROM stale WHERE vault = ? AND topic = ?", (vault, topic))

    def scrub(self, mount: Mount, name: str, listed: Collection[str]) -> None:
        """Leave no trace of the names of a folder's notes other than these."""
        gone = self._files(mount, f"{mount.root}/{name}").keys() - set(listed)
        self._take_in(mount, dict.fromkeys(gone), lambda path, text: {})
        self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _listing(self, mount: Mount, name: str) -> tuple[str, dict[str, int]]:
        """Return the day that a large folder was last listed whole, and its folders' times."""
        listed_on, times = self.get(mount.id, f"folder {name}") or ["", None]
        return listed_on, times or {}

    def _files(self, mount: Mount, folder: str, *, unread: bool = False) -> dict[str, Stamp]:
        source = "files INDEXED BY unread_files" if unread else "files"
        query = f"SELECT path, stamp FROM {source} WHERE {_BENEATH}"
        query += f" AND stamp = {UNSETTLED}" * unread
        rows = self._db.execute(query, _beneath(mount, folder))
        return {os.fsdecode(path): stamp for path, stamp in rows}

    def _take_in(self, mount: Mount, stamps: Mapping[str, Stamp | None], read: Describe) -> None:
        paths = sorted(stamps)
        for start in range(0, len(paths), _READ_AT_ONCE):
            batch = paths[start : start + _READ_AT_ONCE]
            mount.store.read_ahead([path for path in batch if stamps[path] is not None])
            with transaction(self._db):
                for path in batch:
                    text = None if stamps[path] is None else read_page(mount, path)
                    near = path.startswith(f"{mount.root}/Projects/")
                    facts = {} if text is None else {**read(path, text), **_links(text, near=near)}
                    self._store(mount.id, path, None if text is None else stamps[path], facts)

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
                self.unsettle(vault, topic)
        if stamp is None:
            db.execute(f"DELETE FROM files {where}", key)
        else:
            db.execute("REPLACE INTO files VALUES (?, ?, ?)", (*key, stamp))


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
