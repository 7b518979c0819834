"""What this machine knows of the journal's notes and cannot learn again by reading them."""

import json
from pathlib import Path
from typing import Any

from pumice.system.database import StateDatabase

_FILE = "whereabouts.sqlite"
_SCHEMA = (
    """CREATE TABLE notes (
        vault TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (vault, name)
    ) WITHOUT ROWID""",
)
_DRAWN = "drawn "
_RECOVERY = "Delete it. A session whose note was renamed then gets a second note."


class StateMap[T]:
    """Values of one kind, by name. They are stored as JSON, so a tuple comes back as a list."""

    def __init__(self, db: StateDatabase, scope: str, prefix: str = "") -> None:
        self._db, self._scope, self._prefix = db, scope, prefix

    def get(self, name: str = "") -> T | None:
        query = "SELECT value FROM notes WHERE vault = ? AND name = ?"
        rows = self._db.query(query, self._scope, self._prefix + name)
        return json.loads(rows[0][0]) if rows else None

    def put(self, value: T, name: str = "") -> None:
        row = (self._scope, self._prefix + name, json.dumps(value))
        self._db.query("REPLACE INTO notes VALUES (?, ?, ?)", *row)


class NoteState:
    """Every scope and prefix below is stored, and must not follow a rename."""

    def __init__(self, folder: Path, *, scratch: bool) -> None:
        db = StateDatabase(folder / _FILE, _SCHEMA, _RECOVERY, scratch=scratch, durable=False)
        self._db = db
        self.sessions = StateMap[tuple[str, str, str]](db, "")
        """By a digest of the session: its note's id, first path and start."""
        self.session_parts = StateMap[dict[str, dict[str, Any]]](db, "session parts")
        """By a digest of the session: the counts and names that each source gave for its note."""
        self.summaries = StateMap[str](db, "")
        """By id: when a day's summary was first written."""
        self.syntheses = StateMap[tuple[str, str, list[Any]]](db, "")
        """By id: the first path, the time, and the link targets of the memories that it saved."""
        self.typed_days = StateMap[str](db, "typed")
        """By id: the day on which a line that was typed into the inbox was first read."""
        self.reminded = StateMap[bool](db, "mentioned")
        """By id: whether a brief has reminded the user of an inbox item."""
        self.revisions_told = StateMap[dict[str, str]](db, "revisions told")
        """By a project's key: teammates' revisions, each with the session that was told of it."""
        self.imported = StateMap[str](db, "imported")
        """By id: a digest of what an imported note said."""
        self.import_sources = StateMap[dict[str, list[Any]]](db, "import rolls")
        """By a digest of the source: the files that it had at the last import."""
        self.skipped_leads = StateMap[list[str]](db, "skipped leads")
        """By a project's key: the items of `seed` that were found to be worth no memory."""

    def close(self) -> None:
        self._db.close()

    def records(self, vault: str) -> StateMap[tuple[str, list[str]]]:
        """By id: a record's last path, and the names of the properties that Pumice wrote."""
        return StateMap(self._db, vault)

    def captures(self, vault: str) -> StateMap[str]:
        """By a digest of the text: the id of the capture that has it."""
        return StateMap(self._db, vault, "capture ")

    def mentions(self, vault: str) -> StateMap[list[str]]:
        """By a revision's id: the records that have held its words, for when it is forgotten."""
        return StateMap(self._db, vault, "memory ")

    def pages(self, vault: str, kind: str) -> StateMap[str]:
        """By a project's key: the path of its page."""
        return StateMap(self._db, vault, f"{kind} ")

    def project_states(self, vault: str) -> StateMap[str]:
        """By a digest of a project page's path: the lifecycle state that it last had."""
        return StateMap(self._db, vault, "state ")

    def drawn(self, vault: str) -> StateMap[int]:
        """By a day's or a subject's topic: how many notes were on it at its page's last refresh."""
        return StateMap(self._db, vault, _DRAWN)

    def drawn_topics(self, vault: str) -> list[str]:
        """Return the names in `drawn`, once those that an earlier release knew are among them."""
        _keep_former_topics(self._db)
        query = "SELECT name FROM notes WHERE vault = ? AND name GLOB ?"
        return [name.removeprefix(_DRAWN) for (name,) in self._db.query(query, vault, f"{_DRAWN}*")]

    def moves(self, vault: str) -> StateMap[dict[str, str]]:
        """One value: the moved pages whose links need a second look, with the day of each move."""
        return StateMap(self._db, vault, "moves")


def _has_former_index(db: StateDatabase) -> bool:
    return bool(db.query("SELECT 1 FROM sqlite_master WHERE name = 'files'"))


def _keep_former_topics(db: StateDatabase) -> None:
    """Learn from an earlier release's index which pages it had brought up to date."""
    if _has_former_index(db):
        db.query(
            """INSERT OR IGNORE INTO notes
            SELECT vault, ? || topic, count(*) * ((vault, topic) NOT IN (SELECT * FROM stale))
            FROM facts WHERE topic GLOB 'day *' OR topic GLOB 'page *' GROUP BY vault, topic""",
            _DRAWN,
        )


def empty_former_index(folder: Path) -> None:
    """Erase the index of notes that earlier releases kept in this file. It names memories' files.

    The tables stay, as a server of such a release may still be running.
    """
    if not (folder / _FILE).exists():
        return
    db = StateDatabase(folder / _FILE, _SCHEMA, _RECOVERY)
    try:
        if _has_former_index(db):
            _keep_former_topics(db)
            with db.transaction():
                for table in ("files", "facts", "stale"):
                    db.query(f"DELETE FROM {table}")
                db.query("DELETE FROM notes WHERE name GLOB 'folder *'")
            db.scrub()
    finally:
        db.close()
