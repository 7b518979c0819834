"""A remote Store for one command: opened at its first use, and waited for only so long in all."""

import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from pumice.stores.port import MAX_NOTE_BYTES, Stamp, Store
lazy from pumice.system import http

# Each note adds to the time allowed, or a large vault or a long queue would never get through.
_SECONDS_FOR_A_NOTE = 0.05


class DeferredStore:
    """`opener` raises Unavailable when the settings do not allow it."""

    def __init__(self, opener: Callable[[], Store]) -> None:
        self._opener = opener
        self._extra_seconds = 0.0
        self._waited = 0.0

    def be_patient(self) -> None:
        """From now on, limit each request but not their sum."""
        self._extra_seconds = float("inf")

    def list(self, folder: str) -> dict[str, Stamp]:
        with self._timed() as store:
            return store.list(folder)

    def read(self, path: str, limit: int = MAX_NOTE_BYTES) -> bytes:
        with self._timed() as store:
            return store.read(path, limit)

    def read_ahead(self, paths: Collection[str]) -> None:
        with self._timed(len(paths)) as store:
            store.read_ahead(paths)

    def create(self, notes: Mapping[str, bytes]) -> None:
        with self._timed(len(notes)) as store:
            store.create(notes)

    def replace(self, path: str, old: bytes, new: bytes) -> None:
        with self._timed(1) as store:
            store.replace(path, old, new)

    def move(self, source: str, target: str) -> None:
        with self._timed(1) as store:
            store.move(source, target)

    def delete(self, path: str) -> None:
        with self._timed(1) as store:
            store.delete(path)

    def file(self, path: str) -> Path | None:
        return None

    @cached_property
    def _store(self) -> Store:
        return self._opener()

    @contextmanager
    def _timed(self, notes: int = 0) -> Iterator[Store]:
        self._extra_seconds += notes * _SECONDS_FOR_A_NOTE
        store, start = self._store, time.monotonic()
        try:
            with http.deadline(http.CALL_SECONDS + self._extra_seconds - self._waited):
                yield store
        finally:
            self._waited += time.monotonic() - start
