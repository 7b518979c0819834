"""The backend that needs no set-up: this user's project memories."""

import os
from contextlib import AbstractContextManager
from pathlib import Path

from pumice.code.checkout import Checkout, find_checkout
from pumice.code.project import Projects, key_of
from pumice.config import find_home
from pumice.database import exclusive
from pumice.memory.detached import Detached
from pumice.memory.mounts import DEFAULT_ROOT
from pumice.server.backend import Backend
from pumice.server.exposure import Exposure
from pumice.server.listings import Listings, WatchedStore
from pumice.server.projection import Projection
from pumice.server.registry import FileRegistry
from pumice.stores.folder import FolderStore
from pumice.stores.port import Store


class LocalBackend(Backend):
    """What tokens write lands in the built-in vault, so the user's own agents recall it too."""

    def __init__(self) -> None:
        super().__init__("local")
        self._own = find_home()
        self.registry = FileRegistry(self._own.state / "server.sqlite")
        self._exposures: dict[str, Exposure] = {}
        self._listings = Listings()

    def close(self) -> None:
        self._listings.close()

    def _store(self, key: str, writer: str) -> Store:
        ids = next((ids for ids in self._known().values() if key_of(ids[0]) == key), [key])
        owner = Detached(self._own, ids, WatchedStore(self._own.vault, self._listings))
        exposure = self._exposures.setdefault(key, Exposure(key, self.registry))
        pages = FolderStore(self._own.state / "served" / key)
        return Projection(owner, exposure, pages, writer)

    def _lock(self, key: str) -> AbstractContextManager[object]:
        return exclusive(self._home.state / f"{key}.lock")

    def _projects(self) -> dict[str, str]:
        try:
            folders = os.listdir(self._own.vault / DEFAULT_ROOT / "Memories")
        except OSError:
            folders = []
        keys = {name: name for name in folders if key_of(name) == name}
        for ids in self._known().values():
            if [key for key in map(key_of, ids) if keys.pop(key, None)]:
                keys[key_of(ids[0])] = ids[0]
        return keys

    def _checkout(self, key: str) -> Checkout | None:
        for folder, ids in self._known().items():
            if key_of(ids[0]) == key and os.path.isdir(folder):
                return find_checkout(Path(folder))
        return None

    def _known(self) -> dict[str, list[str]]:
        return Projects(self._own.state / "projects.json").folders()
