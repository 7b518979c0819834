"""Which deposits are known to need nothing, so that a write judges only what has changed."""

import sqlite3
from collections.abc import Collection, Mapping
from contextlib import suppress

from pumice import __version__
from pumice.records.model import reference
from pumice.sharing.bank.outbox import Deposit
from pumice.workspace.index.memories import MemoryIndex


class SettledCache:
    """A deposit stays settled while it and its memory's history are as they were."""

    def __init__(
        self, index: MemoryIndex, connection: str, deposits: Mapping[str, Deposit]
    ) -> None:
        self._index = index
        # Another release may have other rules for what a bank is owed.
        self._name = f"settled with {connection} by {__version__}"
        self._known = index.bookmark(self._name, {})
        editions = dict(index.editions())
        self._states = {
            memory: (editions.get(reference(deposit)), deposit.sent, deposit.retained_at)
            for memory, deposit in deposits.items()
        }

    def changed(self) -> list[str]:
        """Return the memories that must be judged again."""
        return [m for m, state in self._states.items() if self._known.get(m) != state]

    def record_all_but(self, memories: Collection[str]) -> None:
        """Record that every deposit is settled, except those of these memories."""
        settled = {m: state for m, state in self._states.items() if m not in memories}
        if settled != self._known:
            # This follows a write that is already durable, so it may not fail.
            with suppress(sqlite3.Error):
                self._index.set_bookmark(self._name, settled)
