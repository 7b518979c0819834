"""Listings of large memory folders, kept until they change.

Listing afresh makes a recall among 1,000 memories 45% slower.
"""

import os
import threading
import time
from collections.abc import Collection
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

from pumice.records.layout import DEFAULT_ROOT, MARKS_FOLDER, ids_in_name
from pumice.search.watcher import Watcher
from pumice.stores.folder import FolderStore
from pumice.stores.port import UNSETTLED, Stamp

_MEMORIES = f"{DEFAULT_ROOT}/Memories"
# Listing fewer notes than this costs no more than asking the watcher.
_WORTH_KEEPING = 300
_MOST_KEPT = 500

ARRIVED: ContextVar[float] = ContextVar("arrived", default=float("inf"))
"""When the request came. Asking the watcher takes a millisecond, and once since then is enough."""


class CachedListing(NamedTuple):
    folder_stamps: tuple[Stamp, Stamp]
    stamps: dict[str, Stamp]
    paths: dict[str, list[str]]
    """By the memory that their names give, and under "" those that give none."""


class Listings:
    """A folder's own stamp shows a new or removed note at once, and the watcher an edited one."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._watcher: Watcher | None = None
        self._asked = 0.0
        self._kept: dict[str, CachedListing] = {}

    def kept(self, store: FolderStore, folder: str) -> CachedListing:
        """Return the folder's listing. One that was made just now may come with no `paths`."""
        # Held throughout, or another thread could consume the event that outdates this listing.
        with self._lock:
            if folder in self._kept and self._asked <= ARRIVED.get():
                self._drop_changed()
            now = store.stamp(folder), store.stamp(f"{folder}/{MARKS_FOLDER}")
            kept = self._kept.pop(folder, None)
            if kept is None or kept.folder_stamps != now:
                stamps = FolderStore.list(store, folder)
                if now[0] == UNSETTLED or not _can_be_kept(store, folder, stamps):
                    return CachedListing(now, stamps, {})
                if self._watcher is None:
                    # This listing is older than the watcher, so only the next can be kept.
                    self._watcher = Watcher(store.file(_MEMORIES))
                    self._drop_changed()
                    return CachedListing(now, stamps, {})
                kept = CachedListing(now, stamps, _by_memory(stamps))
            self._kept[folder] = kept
            if len(self._kept) > _MOST_KEPT:
                del self._kept[next(iter(self._kept))]
            return kept

    def close(self) -> None:
        if self._watcher is not None:
            self._watcher.close()
        self._watcher = None
        self._kept.clear()

    def _drop_changed(self) -> None:
        self._asked = time.monotonic()
        if (touched := self._watcher and self._watcher.changes()) is None:
            self.close()
        for path in touched or ():
            self._kept.pop(f"{_MEMORIES}/{path.partition('/')[0]}", None)


class WatchedStore(FolderStore):
    """For one read. The system reports an edit a moment late, so `has_changed` must follow."""

    def __init__(self, root: Path, listings: Listings) -> None:
        super().__init__(root)
        self._listings = listings
        self._used: dict[str, CachedListing] = {}

    def list(self, folder: str) -> dict[str, Stamp]:
        if folder.rpartition("/")[0] != _MEMORIES:
            return super().list(folder)
        kept = self._listings.kept(self, folder)
        self._used.setdefault(folder, kept)
        return dict(kept.stamps)

    def has_changed(self, memories: Collection[str]) -> bool:
        """Tell whether a file of these memories differs from the listing that was given."""
        return any(
            self.stamp(path) != kept.stamps[path]
            for kept in self._used.values()
            for memory in ("", *memories)
            for path in kept.paths.get(memory, ())
        )


def _can_be_kept(store: FolderStore, folder: str, stamps: dict[str, Stamp]) -> bool:
    if len(stamps) < _WORTH_KEEPING or UNSETTLED in stamps.values():
        return False
    # Only these two folders' stamps are checked, so a note added to another would be missed.
    if not {path.rpartition("/")[0] for path in stamps} <= {folder, f"{folder}/{MARKS_FOLDER}"}:
        return False
    # The watcher reports what lies behind a link under another name.
    return os.path.realpath(location := store.file(folder)) == str(location)


def _by_memory(paths: Collection[str]) -> dict[str, list[str]]:
    grouped: dict[str, list[str]] = {}
    for path in paths:
        grouped.setdefault((ids_in_name(path) or ("",))[0], []).append(path)
    return grouped
