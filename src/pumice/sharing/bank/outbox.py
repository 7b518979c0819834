"""What a bank has been sent, and what it is owed, as ids and digests only."""

from collections.abc import Iterable
from contextlib import closing
from typing import NamedTuple

from pumice.system.database import StateDatabase
from pumice.workspace.workspace import Workspace

DOUBTFUL = "?"
"""The bank may hold some text: a call went unanswered, or another machine may have sent one."""
EVERYTHING = "*"
"""In place of a memory: the bank is to be cleared."""

_FILE = "banks.sqlite"
_RECOVERY = "Delete it, then run `pumice publish --all`."
_SCHEMA = (
    """CREATE TABLE deposits (
        link TEXT NOT NULL, project TEXT NOT NULL, memory TEXT NOT NULL, sent TEXT NOT NULL,
        revision TEXT NOT NULL, retained_at REAL NOT NULL, allowed TEXT NOT NULL,
        PRIMARY KEY (link, project, memory)
    )""",
    "CREATE TABLE traces (project TEXT NOT NULL, trace TEXT NOT NULL, UNIQUE (project, trace))",
)


class Deposit(NamedTuple):
    """A memory that the bank is kept up to date about."""

    project: str
    memory: str
    sent: str = ""
    """The digest of the text that the bank holds."""
    revision: str = ""
    """The id of the revision that was last sent."""
    retained_at: float = 0
    allowed: str = ""
    """The digest of the text for which a person gave --allow-private."""


class BankOutbox:
    """Durable, in `state/`. Only the holder of the write lock changes it."""

    def __init__(self, space: Workspace, connection: str) -> None:
        self._connection = connection
        self._keys = space.project.keys
        self._is_ours = f"project IN ({', '.join('?' * len(self._keys))})"
        self._db = StateDatabase(
            space.home.state / _FILE, _SCHEMA, _RECOVERY, scratch=space.dry_run
        )

    def close(self) -> None:
        self._db.close()

    def deposits(self) -> dict[str, Deposit]:
        """Return this project's deposits by memory."""
        query = f"SELECT * FROM deposits WHERE link = ? AND {self._is_ours} ORDER BY rowid"
        rows = self._db.query(query, self._connection, *self._keys)
        return {row[2]: Deposit(*row[1:]) for row in rows}

    def sent_elsewhere(self) -> set[str]:
        """Return the memories that some other bank of this project was sent, and still has."""
        query = f"SELECT memory FROM deposits WHERE link != ? AND sent != '' AND {self._is_ours}"
        return {row[0] for row in self._db.query(query, self._connection, *self._keys)}

    def traces(self) -> set[str]:
        """Return the digests by which the brief knows a sent text, even once its note is erased."""
        query = f"SELECT trace FROM traces WHERE {self._is_ours}"
        return {row[0] for row in self._db.query(query, *self._keys)}

    def put(self, deposits: Iterable[Deposit], traces: Iterable[str] = ()) -> None:
        with self._db.transaction():
            self._db.for_each(
                "REPLACE INTO deposits VALUES (?, ?, ?, ?, ?, ?, ?)",
                ((self._connection, *deposit) for deposit in deposits),
            )
            self._db.for_each(
                "INSERT OR IGNORE INTO traces VALUES (?, ?)",
                ((self._keys[0], trace) for trace in traces),
            )


def held_by_other_banks(space: Workspace, connection: str) -> set[str]:
    """Return the memories that any bank but this one still has."""
    if not (space.home.state / _FILE).exists():
        return set()
    with closing(BankOutbox(space, connection)) as outbox:
        return outbox.sent_elsewhere()
