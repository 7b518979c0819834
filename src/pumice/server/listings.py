"""Listings of large memory folders, kept until they change. Listing is a third of a recall."""

import os
import threading
import time
from contextvars import ContextVar
from pathlib import Path

from pumice.library.watcher import Watcher
from pumice.memory.mounts import DEFAULT_ROOT, MARKS_FOLDER
from pumice.stores.folder import FolderStore
from pumice.stores.port import UNSETTLED, Stamp

_MEMORIES = f"{DEFAULT_ROOT}/Memories"
# Listing fewer notes than this costs no more than asking the watcher.
_WORTH_KEEPING = 300
_MOST_KEPT = 500

ARRIVED: ContextVar[float] = ContextVar("arrived", default=float("inf"))
"""When the request came. Asking the watcher takes a millisecond, and once since then is enough."""


class Listings:
    """A folder's own stamp shows a new or removed note at once, and the watcher an edited one."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._watcher: Watcher | None = None
        self._asked = 0.0
        self._kept: dict[str, tuple[object, dict[str, Stamp]]] = {}

    def list(self, store: FolderStore, folder: str) -> dict[str, Stamp]:
        if folder.rpartition("/")[0] != _MEMORIES:
            return store.list(folder)
        # Held throughout, lest another thread take the event that outdates this listing.
        with self._lock:
            if folder in self._kept and self._asked <= ARRIVED.get():
                self._drop_changed()
            stamps = store.stamp(folder), store.stamp(f"{folder}/{MARKS_FOLDER}")
            kept_at, listing = self._kept.pop(folder, (None, {}))
            if kept_at != stamps:
                listing = store.list(folder)
                settled = stamps[0] != UNSETTLED and UNSETTLED not in listing.values()
                if len(listing) < _WORTH_KEEPING or not settled or _is_linked(store.file(folder)):
                    return listing
                if self._watcher is None:
                    # This listing is older than the watcher, so only the next can be kept.
                    self._watcher = Watcher(store.file(_MEMORIES))
                    self._drop_changed()
                    return listing
            self._kept[folder] = stamps, listing
            if len(self._kept) > _MOST_KEPT:
                del self._kept[next(iter(self._kept))]
            return dict(listing)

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
    def __init__(self, root: Path, listings: Listings) -> None:
        super().__init__(root)
        self._plain, self._listings = FolderStore(root), listings

    def list(self, folder: str) -> dict[str, Stamp]:
        return self._listings.list(self._plain, folder)


def _is_linked(folder: Path) -> bool:
    """The watcher reports what lies behind a link under another name."""
    return os.path.realpath(folder) != str(folder)
