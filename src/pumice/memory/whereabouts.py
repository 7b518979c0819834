"""Where this machine last saw the notes that it writes and links, which spares it a listing."""

import json
from pathlib import Path
from typing import Any

from pumice.database import irreplaceable, open_database

_SCHEMA = (
    """CREATE TABLE notes (
        vault TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (vault, name)
    ) WITHOUT ROWID""",
)
_RECOVERY = "Delete it. A session whose note was renamed then gets a second note."


class Whereabouts:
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
