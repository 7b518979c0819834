"""A Store that is opened at its first use, since most commands never need a remote one's client."""

from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from pathlib import Path

from pumice.stores.port import MAX_NOTE_BYTES, Stamp, Store


class DeferredStore:
    """`opener` raises Unavailable when the settings do not allow it."""

    def __init__(self, opener: Callable[[], Store]) -> None:
        self._opener = opener

    @cached_property
    def _store(self) -> Store:
        return self._opener()

    def list(self, folder: str) -> dict[str, Stamp]:
        return self._store.list(folder)

    def read(self, path: str, limit: int = MAX_NOTE_BYTES) -> bytes:
        return self._store.read(path, limit)

    def read_ahead(self, paths: Collection[str]) -> None:
        self._store.read_ahead(paths)

    def create(self, notes: Mapping[str, bytes]) -> None:
        self._store.create(notes)

    def replace(self, path: str, old: bytes, new: bytes) -> None:
        self._store.replace(path, old, new)

    def move(self, source: str, target: str) -> None:
        self._store.move(source, target)

    def delete(self, path: str) -> None:
        self._store.delete(path)

    def file(self, path: str) -> Path | None:
        return None
