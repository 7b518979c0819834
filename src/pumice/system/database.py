"""SQLite files that many processes open at once."""

import sqlite3
import time
from _thread import allocate_lock
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from pumice.errors import StorageError

BUSY_SECONDS = 120.0
_FORMAT = 1
_OLDEST_SQLITE = (3, 31)
_NOT_THE_FILES_FAULT = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_INTERRUPT,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_PROTOCOL,
    sqlite3.SQLITE_READONLY,
)


class _Reusable(sqlite3.Connection):
    """In a process that has called `keep_open`, closing keeps the connection for reuse."""

    path: Path
    identity: tuple[int, int] | None

    def close(self) -> None:
        with _idle_lock:
            _idle.append(self)
            surplus = _idle.pop() if self.in_transaction else None
            surplus = surplus or (_idle.pop(0) if len(_idle) > _kept_open else None)
        if surplus is not None:
            sqlite3.Connection.close(surplus)


_idle: list[_Reusable] = []
_idle_lock = allocate_lock()
_kept_open = 0


def keep_open(count: int) -> None:
    """Let a long-running process keep this many idle connections, which spares it reopening."""
    global _kept_open
    _kept_open = count


def open_database(
    path: Path, schema: Sequence[str], *, durable: bool = False, scratch: bool = False
) -> sqlite3.Connection:
    """Open the file in autocommit mode, creating it with `schema` on first use.

    With `scratch`, the result is a private copy in memory, and the disk is left as it is.
    """
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        # An old SQLite's syntax errors would be reported as damage, with advice to delete the file.
        raise StorageError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and Pumice needs 3.31 or later",
            hint="Install Pumice with a Python that brings its own, as uv's and conda's do.",
        )
    if not scratch and (reused := _take_idle(path)) is not None:
        return reused
    db = _copy_into_memory(path) if scratch else _connect(path, _Reusable)
    try:
        db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        db.execute("PRAGMA secure_delete = ON")
        if not (version := _version(db)):
            _create(db, schema)
        elif version > _FORMAT:
            raise StorageError(
                f"{path} is in format {version}, which is newer than this Pumice's {_FORMAT}",
                hint="Upgrade Pumice on this machine.",
            )
    except sqlite3.Error, StorageError:
        sqlite3.Connection.close(db)
        raise
    if isinstance(db, _Reusable):
        db.path, db.identity = path, _identity(path)
    return db


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    """Hold the write lock; commit on success and roll back on any exception."""
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


@contextmanager
def exclusive(path: Path) -> Iterator[None]:
    """Keep other processes and threads out. The system frees the lock if its holder dies."""
    with closing(_connect(path)) as db:
        db.execute("PRAGMA journal_mode = OFF")
        db.execute("BEGIN IMMEDIATE")
        yield


def is_held(path: Path, seconds: float) -> bool:
    """Tell whether another holder of `exclusive` is still there after `seconds`."""
    with closing(_connect(path)) as db:
        db.execute(f"PRAGMA busy_timeout = {max(0, round(seconds * 1000))}")
        try:
            db.execute("PRAGMA journal_mode = OFF")
            db.execute("BEGIN IMMEDIATE")
        except sqlite3.Error as error:
            return _primary_code(error) == sqlite3.SQLITE_BUSY
    return False


class StateDatabase:
    """A file in `state/`. Damage to it is reported with `recovery` as the hint, never mended."""

    def __init__(
        self,
        file: Path,
        schema: Sequence[str],
        recovery: str,
        *,
        scratch: bool = False,
        durable: bool = True,
    ) -> None:
        self._file, self._recovery = file, recovery
        with self.reporting_damage():
            self._db = open_database(file, schema, durable=durable, scratch=scratch)

    def close(self) -> None:
        self._db.close()

    def query(self, statement: str, *values: object) -> list[Any]:
        with self.reporting_damage():
            return self._db.execute(statement, values).fetchall()

    def for_each(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        with self.reporting_damage():
            self._db.executemany(statement, rows)

    def transaction(self) -> AbstractContextManager[None]:
        return transaction(self._db)

    def scrub(self) -> None:
        """Leave nothing of deleted rows in the write-ahead log."""
        self.query("PRAGMA wal_checkpoint(TRUNCATE)")

    @contextmanager
    def reporting_damage(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if not is_corruption(error):
                raise
            raise StorageError(f"{self._file} is damaged: {error}", hint=self._recovery) from error


def with_recovery[T](
    attempt: Callable[[], T],
    *,
    discard: Callable[[], object],
    fall_back: Callable[[sqlite3.Error], object],
) -> T:
    """Repeat an attempt on a cache until it works.

    A damaged cache is discarded, once. Any other failure goes to `fall_back`, which must ask less
    of the disk each time, and raise when it cannot.
    """
    discarded = False
    while True:
        try:
            return attempt()
        except sqlite3.Error as error:
            if is_corruption(error) and not discarded:
                discarded = True
                discard()
            else:
                fall_back(error)


def is_corruption(error: sqlite3.Error) -> bool:
    """Tell a damaged file from a busy, full or read-only one."""
    return _primary_code(error) not in _NOT_THE_FILES_FAULT


def discard_database(path: Path) -> None:
    """Delete a cache file together with its write-ahead log."""
    while (db := _take_idle(path)) is not None:
        sqlite3.Connection.close(db)
    for suffix in ("-wal", "-shm", ""):
        with suppress(OSError):
            Path(f"{path}{suffix}").unlink()


def _take_idle(path: Path) -> sqlite3.Connection | None:
    """Return an idle connection to the file, unless the file has since been deleted or replaced."""
    while _idle:
        with _idle_lock:
            db = next((db for db in reversed(_idle) if db.path == path), None)
            if db is None:
                break
            _idle.remove(db)
        if db.identity is not None and db.identity == _identity(path):
            return db
        sqlite3.Connection.close(db)
    return None


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _connect(path: Path, kind: type[sqlite3.Connection] = sqlite3.Connection) -> sqlite3.Connection:
    # If the folder cannot be made, SQLite says so, and callers handle one kind of error.
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    return sqlite3.connect(
        path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False, factory=kind
    )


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
            db.execute(f"PRAGMA user_version = {_FORMAT}")


def _copy_into_memory(path: Path) -> sqlite3.Connection:
    copy = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    if path.exists():
        # Without a log to replay the file is whole, and `immutable` reads it on a read-only disk.
        log = Path(f"{path}-wal")
        mode = "mode=ro" if log.exists() and log.stat().st_size else "immutable=1"
        source = sqlite3.connect(f"{path.as_uri()}?{mode}", timeout=BUSY_SECONDS, uri=True)
        try:
            source.backup(copy)
        except sqlite3.Error:
            copy.close()
            raise
        finally:
            source.close()
    return copy
