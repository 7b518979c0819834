"""Every correction that this machine has read, so that losing a file never revives old text."""

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from functools import reduce
from pathlib import Path

from pumice.records.history import History, Knowledge, merged, settle
from pumice.records.layout import BUILT_IN
from pumice.records.model import PERSONAL, Copy
from pumice.system.database import StateDatabase
from pumice.workspace.json_rows import pack_knowledge, unpack_knowledge

_RECOVERY = "Restore it from a backup, or delete it to relearn it from the notes."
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
    """One row for each memory. Every change takes a new serial, which indexes follow."""

    def __init__(self, file: Path, keys: Sequence[str], *, scratch: bool) -> None:
        self._keys = keys
        self._db = StateDatabase(file, _SCHEMA, _RECOVERY, scratch=scratch)

    def close(self) -> None:
        self._db.close()

    def serial(self) -> int:
        return int(self._db.query("SELECT max(serial) FROM knowledge")[0][0] or 0)

    def writing(self) -> AbstractContextManager[None]:
        return self._db.transaction()

    def changed_since(self, serial: int) -> list[tuple[str, str]]:
        """Return (project, memory) for what has been learned since, in this project's view."""
        rows = self._db.query("SELECT project, memory FROM knowledge WHERE serial > ?", serial)
        return [row for row in rows if row[0] == PERSONAL or row[0] in self._keys]

    def settle(self, history: History, copies: Sequence[Copy], unasked: Collection[str]) -> History:
        """Settle a history against its files and the ledger, and store what is new."""
        projects = (PERSONAL,) if history.project == PERSONAL else self._keys
        rows = self._db.query(
            "SELECT project, facts FROM knowledge WHERE memory = ?", history.memory
        )
        with self._db.reporting_damage():
            stored = {key: unpack_knowledge(facts) for key, facts in rows if key in projects}
        known = reduce(merged, stored.values(), Knowledge())
        history = settle(
            history._replace(knowledge=merged(known, history.knowledge)), copies, unasked
        )
        if history.knowledge != known:
            # Only under the present key: an adopted project may still be in use in another folder.
            self._put(history.memory, projects[0], history.knowledge)
        for key in stored.keys() - {projects[0]} if history.knowledge.erased else ():
            # An adopted project would otherwise miss the erased file, and report it as deleted.
            shared = frozenset(pair for pair in stored[key].held if pair[1] != BUILT_IN)
            if shared != stored[key].held:
                self._put(history.memory, key, stored[key]._replace(held=shared))
        return history

    def _put(self, memory: str, project: str, knowledge: Knowledge) -> None:
        self._db.query(
            "REPLACE INTO knowledge (memory, project, facts) VALUES (?, ?, ?)",
            *(memory, project, pack_knowledge(knowledge)),
        )
