"""The backend that any number of nodes share."""

import json
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from typing import Any

from pumice.errors import InvalidConfig, PumiceError, Unavailable
from pumice.server.backends.backend import Backend
from pumice.stores.feed import Changes

try:
    from pumice.stores.postgres import PostgresStore, Tree
    from pumice.stores.postgres_pool import WAIT_SECONDS, Pool
    from pumice.stores.postgres_schema import migrate
except ImportError as error:
    raise InvalidConfig(
        "PostgreSQL needs a driver that is not installed",
        hint="Install Pumice with its extra, as `pumice[postgres]`.",
    ) from error

_TREES_FOLLOWED = 256
_TURNS = 64


class PostgresBackend(Backend):
    """A node holds only listings and indexes, which follow each project's feed."""

    def __init__(self, url: str) -> None:
        self._pool = Pool(url)
        self.registry = PostgresRegistry(self._pool)
        try:
            migrate(self._pool)
            super().__init__(self.registry.get("server", "id"))
        except PumiceError:
            self.close()
            raise
        self._tree = lru_cache(_TREES_FOLLOWED)(lambda key: Tree())
        self._turns = [threading.RLock() for _ in range(_TURNS)]

    def close(self) -> None:
        self._pool.close()

    def _store(self, key: str, writer: str) -> PostgresStore:
        return PostgresStore(self._pool, key, writer, self._tree(key))

    def _changes(self, key: str, cursor: str) -> Changes:
        return self._store(key, "").changes(cursor)

    @contextmanager
    def _lock(self, key: str) -> Iterator[None]:
        # This node's writers queue here, so that a busy project takes up only one connection.
        turn = self._turns[hash(key) % _TURNS]
        if not turn.acquire(timeout=WAIT_SECONDS):
            raise Unavailable(f"Too many writers are waiting for {key}", hint="Try again.")
        with ExitStack() as stack:
            stack.callback(turn.release)
            link = stack.enter_context(self._pool.link())
            self._pool.rows("SELECT pg_advisory_lock(hashtextextended(%s, 0))", [key])
            try:
                yield
            finally:
                # A failed unlock is no error: the writes are committed, and closing frees the lock.
                with suppress(Unavailable), ExitStack() as unless_freed:
                    unless_freed.callback(link.close)
                    self._pool.rows("SELECT pg_advisory_unlock(hashtextextended(%s, 0))", [key])
                    unless_freed.pop_all()


class PostgresRegistry:
    """Nothing is cached, so a revoked token fails on every node at its next request."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    def get(self, kind: str, name: str) -> Any:
        query = "SELECT value FROM pumice_entries WHERE kind = %s AND name = %s"
        rows = self._pool.rows(query, (kind, name))
        return json.loads(rows[0][0]) if rows else None

    def all(self, kind: str) -> dict[str, Any]:
        rows = self._pool.rows("SELECT name, value FROM pumice_entries WHERE kind = %s", [kind])
        return {name: json.loads(value) for name, value in rows}

    def put(self, kind: str, values: Mapping[str, Any]) -> None:
        with self._pool.link() as link, link.transaction():
            # Writers that take their rows in one order cannot deadlock.
            for name in sorted(values):
                if values[name] is None:
                    query = "DELETE FROM pumice_entries WHERE kind = %s AND name = %s"
                    link.execute(query, (kind, name))
                else:
                    link.execute(
                        "INSERT INTO pumice_entries VALUES (%s, %s, %s)"
                        " ON CONFLICT (kind, name) DO UPDATE SET value = excluded.value",
                        (kind, name, json.dumps(values[name])),
                    )
