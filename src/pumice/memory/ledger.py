"""The durable record of corrections seen, so that losing a file never revives old text."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pumice.database import is_corruption, open_database, transaction
from pumice.errors import StorageError
from pumice.memory.history import History, Knowledge, merged, settle
from pumice.memory.packing import pack_knowledge, unpack_knowledge
from pumice.memory.records import PERSONAL, Copy

_SCHEMA = (
    """CREATE TABLE knowledge (
        serial INTEGER PRIMARY KEY AUTOINCREMENT,
        memory TEXT NOT NULL,
        project TEXT NOT NULL,
        facts TEXT NOT NULL,
        UNIQUE (memory, project)
    )""",
)


class Ledger:
    """One row for each memory. Every change takes a new serial, which catalogs follow."""

    def __init__(self, file: Path, keys: Sequence[str], *, scratch: bool) -> None:
        self._file = file
        self._keys = keys
        with self._guarded():
            self._db = open_database(file, _SCHEMA, durable=True, scratch=scratch)

    def close(self) -> None:
        self._db.close()

    def serial(self) -> int:
        return int(self._query("SELECT max(serial) FROM knowledge")[0][0] or 0)

    @contextmanager
    def writing(self) -> Iterator[None]:
        with transaction(self._db):
            yield

    def changed_since(self, serial: int) -> list[tuple[str, str]]:
        """Return (project, memory) for what has been learned since, in this project's view."""
        rows = self._query("SELECT project, memory FROM knowledge WHERE serial > ?", serial)
        return [row for row in rows if row[0] == PERSONAL or row[0] in self._keys]

    def witness(self, history: History, copies: Sequence[Copy]) -> History:
        """Settle a history against its files and all that was ever seen, and record that."""
        projects = (PERSONAL,) if history.project == PERSONAL else self._keys
        known = Knowledge()
        rows = self._query("SELECT project, facts FROM knowledge WHERE memory = ?", history.memory)
        for project, facts in rows:
            if project in projects:
                with self._guarded():
                    known = merged(known, unpack_knowledge(facts))
        history = settle(history._replace(knowledge=merged(known, history.knowledge)), copies)
        if history.knowledge != known:
            self._query(
                "REPLACE INTO knowledge (memory, project, facts) VALUES (?, ?, ?)",
                *(history.memory, history.project, pack_knowledge(history.knowledge)),
            )
        return history

    def _query(self, statement: str, *values: object) -> list[Any]:
        with self._guarded():
            return self._db.execute(statement, values).fetchall()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if not is_corruption(error):
                raise
            raise StorageError(
                f"{self._file} is damaged: {error}",
                hint="Restore it from a backup, or delete it to relearn it from the notes.",
            ) from error
