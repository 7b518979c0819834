"""What is still to reach a connection: the exact bytes, and the connection they were meant for."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from pumice.system.database import StateDatabase

LOCAL, QUEUED, PUBLISHED, BLOCKED = "local", "queued", "published", "blocked"
REVISION, MARK, NOTE, WITHDRAWAL = "revision", "mark", "note", "withdrawal"
REPLACEABLE = "replaceable"
"""Its entry holds a packed record, and a later state of that record takes its place."""
OWN_MARK = "echo"
"""A mark on its way to the user's own vault, which is not the project's."""

_RECOVERY = "Delete it, then run `pumice publish --all` to share what was waiting."
_SCHEMA = (
    """CREATE TABLE entries (
        id TEXT NOT NULL, kind TEXT NOT NULL, project TEXT NOT NULL, memory TEXT NOT NULL,
        connection TEXT NOT NULL, path TEXT NOT NULL, note BLOB NOT NULL,
        state TEXT NOT NULL, reason TEXT NOT NULL, waived TEXT NOT NULL,
        UNIQUE (project, id)
    )""",
)


class Entry(NamedTuple):
    """One record on its way. It leaves the outbox once it is published."""

    id: str
    kind: str
    """A WITHDRAWAL is a revision that stays here, of which only what it replaces is told."""
    project: str
    memory: str
    connection: str
    path: str
    """Relative to the root folder."""
    note: bytes
    state: str = QUEUED
    reason: str = ""
    waived: str = ""
    """The checks that a person has overruled, between spaces."""


class Outbox:
    """Durable, in `state/`. Only the holder of the write lock changes it."""

    def __init__(self, file: Path, *, scratch: bool) -> None:
        self._db = StateDatabase(file, _SCHEMA, _RECOVERY, scratch=scratch)

    def close(self) -> None:
        self._db.close()

    def entries(self, projects: Sequence[str]) -> list[Entry]:
        """Return the entries of these projects, oldest first."""
        return self._select(projects, "ORDER BY rowid")

    def entry(self, projects: Sequence[str], id: str) -> Entry | None:
        return next(iter(self._select(projects, "AND id = ?", id)), None)

    def update(self, put: Iterable[Entry] = (), remove: Iterable[Entry] = ()) -> None:
        with self._db.transaction():
            self._db.for_each(
                "INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
                " ON CONFLICT (project, id)"
                " DO UPDATE SET (kind, connection, path, note, state, reason, waived)"
                " = (excluded.kind, excluded.connection, excluded.path, excluded.note,"
                " excluded.state, excluded.reason, excluded.waived)",
                put,
            )
            self._db.for_each(
                "DELETE FROM entries WHERE project = ? AND id = ?",
                ((entry.project, entry.id) for entry in remove),
            )

    def scrub(self) -> None:
        """Leave nothing of removed entries in the write-ahead log."""
        self._db.scrub()

    def _select(self, projects: Sequence[str], clause: str, *values: str) -> list[Entry]:
        slots = ", ".join("?" * len(projects))
        query = f"SELECT * FROM entries WHERE project IN ({slots}) {clause}"
        return [Entry(*row) for row in self._db.query(query, *projects, *values)]
