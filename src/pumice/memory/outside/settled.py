"""Which deposits are known to need nothing, so that a write judges only what has changed."""

import sqlite3
from collections.abc import Iterable, Mapping
from contextlib import suppress
from hashlib import sha256

from pumice import __version__
from pumice.memory.index.catalog import Catalog
from pumice.memory.outside.outbox import Deposit
from pumice.memory.records import reference


class Settled:
    """A deposit stays settled while it and its memory's history are as they were. Only a cache."""

    def __init__(self, catalog: Catalog, link: str, deposits: Mapping[str, Deposit]) -> None:
        self._catalog, self._edition = catalog, catalog.edition()
        # Another release may have other rules for what a bank is owed.
        self._name = f"settled with {link} by {__version__}"
        histories = dict(catalog.packed_histories())
        self._seals = {m: _seal(d, histories.get(reference(d), "")) for m, d in deposits.items()}
        self._known: set[bytes] = catalog.bookmark(self._name, set())

    def doubtful(self) -> list[str]:
        """Return the memories that must be judged again."""
        return [memory for memory, seal in self._seals.items() if seal not in self._known]

    def all_but(self, memories: Iterable[str]) -> None:
        """Record that every deposit is settled, except those of these memories."""
        seals = set(self._seals.values()) - {self._seals[memory] for memory in memories}
        # This follows a write that is already durable, so it may not fail.
        with suppress(sqlite3.Error):
            # A reader may have changed a history between its sealing and its judging.
            if seals != self._known and self._edition == self._catalog.edition():
                self._catalog.set_bookmark(self._name, seals)


def _seal(deposit: Deposit, history: str) -> bytes:
    facts = f"{deposit.memory} {deposit.sent} {bool(deposit.retained_at)} {history}"
    return sha256(facts.encode("utf-8", "surrogatepass")).digest()[:12]
