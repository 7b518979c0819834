"""A disposable cache whose every failure is only a miss."""

import json
import sqlite3
import time
from contextlib import closing, suppress
from functools import cached_property
from hashlib import sha256
from math import inf
from pathlib import Path
from typing import Any
lazy from weakref import WeakValueDictionary

from pumice.system.database import discard_database, is_corruption, open_database, transaction

_SCHEMA = ("CREATE TABLE answers (question BLOB NOT NULL UNIQUE, answer TEXT NOT NULL)",)
_PATIENCE_MS = 100
_MAX_ROWS = 200_000
_SECONDS_BETWEEN_SAVES = 0.1


class Cache:
    """Answers by question. New ones are saved as they come, as a hook may be cut off."""

    def __init__(self, file: Path, *, scratch: bool) -> None:
        self._file = file
        self._scratch = scratch
        self._db: sqlite3.Connection | None = None
        self._failed = False
        self._new: dict[bytes, Any] = {}
        self._next_save = time.monotonic() + _SECONDS_BETWEEN_SAVES

    @cached_property
    def in_use(self) -> WeakValueDictionary[object, Any]:
        """What was parsed, for as long as anything holds it. Commits share most of their files."""
        return WeakValueDictionary()

    def get(self, *question: str) -> Any:
        """Return the answer, or None."""
        key = _key(question)
        if key in self._new or self._failed:
            return self._new.get(key)
        try:
            if self._db is None and not self._file.exists():
                return None
            query = "SELECT answer FROM answers WHERE question = ?"
            row = self._open().execute(query, (key,)).fetchone()
            return json.loads(row[0]) if row else None
        except (sqlite3.Error, OSError, ValueError) as error:
            self._give_up(error)
            return None

    def put(self, *question: str, answer: object) -> None:
        """Keep an answer that JSON can hold."""
        self._new[_key(question)] = answer
        if time.monotonic() > self._next_save:
            self._save()

    def close(self) -> None:
        """Save the new answers, if that is possible at once."""
        self._save()
        self._new = {}
        self._disconnect()

    def _save(self) -> None:
        if self._new and not self._scratch and not self._failed:
            try:
                self._write(self._open())
                self._new = {}
            except (sqlite3.Error, OSError) as error:
                if isinstance(error, sqlite3.Error) and is_corruption(error):
                    self._give_up(error)
                # A file that is busy or full can still be read. Closing tries once more.
                self._next_save = inf
                return
        self._next_save = time.monotonic() + _SECONDS_BETWEEN_SAVES

    def _write(self, db: sqlite3.Connection) -> None:
        rows = [(key, json.dumps(answer)) for key, answer in self._new.items()]
        with transaction(db):
            db.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?)", rows)
            db.execute(
                "DELETE FROM answers WHERE rowid <= (SELECT max(rowid) FROM answers) - ?",
                (_MAX_ROWS,),
            )

    def _open(self) -> sqlite3.Connection:
        if self._db is None:
            # A scratch copy of a file without a log is read without any lock.
            if Path(f"{self._file}-wal" if self._scratch else self._file).exists():
                self._require_unlocked()
            self._db = open_database(self._file, _SCHEMA, scratch=self._scratch)
            self._db.execute(f"PRAGMA busy_timeout = {_PATIENCE_MS}")
        return self._db

    def _require_unlocked(self) -> None:
        # Opening waits minutes for a lock, which is far longer than working the answers out.
        with closing(sqlite3.connect(self._file, timeout=_PATIENCE_MS / 1000)) as probe:
            if not probe.execute("PRAGMA user_version").fetchone()[0]:
                probe.execute("BEGIN EXCLUSIVE")

    def _give_up(self, error: Exception) -> None:
        self._disconnect()
        self._failed = True
        if isinstance(error, sqlite3.Error) and is_corruption(error) and not self._scratch:
            with suppress(OSError):
                discard_database(self._file)
                self._failed = False

    def _disconnect(self) -> None:
        if self._db is not None:
            self._db.close()
            self._db = None


def _key(question: tuple[str, ...]) -> bytes:
    return sha256("\0".join(question).encode("utf-8", "surrogatepass")).digest()[:16]
