"""SQLite files that many processes open at once."""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

BUSY_SECONDS = 120.0
_CORRUPT = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def open_database(
    path: Path, schema: Sequence[str], *, durable: bool = False, scratch: bool = False
) -> sqlite3.Connection:
    """Open the file in autocommit mode, creating it with `schema` on first use.

    With `scratch`, the result is a private copy in memory, and the disk is left as it is.
    """
    if scratch:
        db = _copy_into_memory(path)
    else:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        db = sqlite3.connect(path, BUSY_SECONDS, isolation_level=None, check_same_thread=False)
    try:
        db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        db.execute("PRAGMA secure_delete = ON")
        if not _version(db):
            _create(db, schema)
    except sqlite3.Error:
        db.close()
        raise
    return db


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    """Hold the write lock; commit on success and roll back on any exception."""
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def is_corruption(error: sqlite3.Error) -> bool:
    """Tell a damaged file from a busy, full or read-only one."""
    code = _primary_code(error)
    # A dropped table is reported as a plain error.
    return code in _CORRUPT or (code == sqlite3.SQLITE_ERROR and "no such" in str(error))


def discard_database(path: Path) -> None:
    """Delete a cache file together with its write-ahead log."""
    for suffix in ("-wal", "-shm", ""):
        with suppress(FileNotFoundError):
            Path(f"{path}{suffix}").unlink()


def _primary_code(error: sqlite3.Error) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _create(db: sqlite3.Connection, schema: Sequence[str]) -> None:
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:
            # SQLite does not wait for this lock, and simultaneous first starts all want it.
            if _primary_code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
    with transaction(db):
        if not _version(db):
            for statement in schema:
                db.execute(statement)
            db.execute("PRAGMA user_version = 1")


def _copy_into_memory(path: Path) -> sqlite3.Connection:
    copy = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    if path.exists():
        # Without a log to replay the file is whole, and `immutable` reads it on a read-only disk.
        mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
        source = sqlite3.connect(f"{path.as_uri()}?{mode}", BUSY_SECONDS, uri=True)
        try:
            source.backup(copy)
        except sqlite3.Error:
            copy.close()
            raise
        finally:
            source.close()
    return copy
