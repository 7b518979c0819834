"""What a server records besides notes: tokens, projects, and who wrote what."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Protocol

from pumice.errors import StorageError
from pumice.system.database import StateDatabase

_RECOVERY = "Restore it, or delete it and create new tokens."
_SCHEMA = (
    """CREATE TABLE entries (
        kind TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (kind, name)
    ) WITHOUT ROWID""",
)


class Registry(Protocol):
    """JSON values by kind and name. Every node sees a change at once."""

    def get(self, kind: str, name: str) -> Any:
        """Return the value, or None."""

    def all(self, kind: str) -> dict[str, Any]:
        """Return every value of one kind, by name."""

    def put(self, kind: str, values: Mapping[str, Any]) -> None:
        """Set the values in one step. None removes one."""


class FileRegistry:
    """The registry of a server without a database."""

    def __init__(self, file: Path) -> None:
        self._file = file

    def get(self, kind: str, name: str) -> Any:
        with self._opened() as db:
            query = "SELECT value FROM entries WHERE kind = ? AND name = ?"
            rows = db.query(query, kind, name)
        return json.loads(rows[0][0]) if rows else None

    def all(self, kind: str) -> dict[str, Any]:
        with self._opened() as db:
            rows = db.query("SELECT name, value FROM entries WHERE kind = ?", kind)
            return {name: json.loads(value) for name, value in rows}

    def put(self, kind: str, values: Mapping[str, Any]) -> None:
        with self._opened() as db, db.transaction():
            for name, value in values.items():
                db.query("DELETE FROM entries WHERE kind = ? AND name = ?", kind, name)
                if value is not None:
                    db.query("INSERT INTO entries VALUES (?, ?, ?)", kind, name, json.dumps(value))

    @contextmanager
    def _opened(self) -> Iterator[StateDatabase]:
        try:
            with closing(StateDatabase(self._file, _SCHEMA, _RECOVERY)) as db:
                yield db
        except sqlite3.Error as error:
            hint = "Make sure that its disk is writable and has space."
            raise StorageError(f"Cannot use {self._file}: {error}", hint=hint) from error
