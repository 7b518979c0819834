"""What a server records besides notes: tokens, projects, and who wrote what."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Protocol

from pumice.errors import StorageError
from pumice.system.database import irreplaceable, open_database, transaction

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
            row = db.execute(query, (kind, name)).fetchone()
        return row and json.loads(row[0])

    def all(self, kind: str) -> dict[str, Any]:
        with self._opened() as db:
            rows = db.execute("SELECT name, value FROM entries WHERE kind = ?", (kind,))
            return {name: json.loads(value) for name, value in rows}

    def put(self, kind: str, values: Mapping[str, Any]) -> None:
        with self._opened() as db, transaction(db):
            for name, value in values.items():
                db.execute("DELETE FROM entries WHERE kind = ? AND name = ?", (kind, name))
                if value is not None:
                    db.execute(
                        "INSERT INTO entries VALUES (?, ?, ?)", (kind, name, json.dumps(value))
                    )

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            with (
                irreplaceable(self._file, "Restore it, or delete it and create new tokens."),
                closing(open_database(self._file, _SCHEMA, durable=True)) as db,
            ):
                yield db
        except sqlite3.Error as error:
            hint = "Make sure that its disk is writable and has space."
            raise StorageError(f"Cannot use {self._file}: {error}", hint=hint) from error
