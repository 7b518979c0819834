"""The backend that needs no set-up: this user's project memories."""

import os
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from pathlib import Path

from pumice.code.checkout import Checkout, find_checkout
from pumice.code.identity.project import Projects, key_of, valid_id
from pumice.records.layout import DEFAULT_ROOT
from pumice.server.backends.backend import Backend
from pumice.server.backends.guard import Guard
from pumice.server.backends.local.exposure import Exposure
from pumice.server.backends.local.listings import Listings, WatchedStore
from pumice.server.backends.local.projection import Projection
from pumice.server.registry import FileRegistry
from pumice.server.tokens import Token
from pumice.stores.folder import FolderStore
from pumice.stores.port import Store
from pumice.system.config import find_home
from pumice.system.database import exclusive
from pumice.workspace.workspace import Workspace


class LocalBackend(Backend):
    """What tokens write lands in the built-in vault, so the user's own agents recall it too."""

    def __init__(self) -> None:
        super().__init__("local")
        self._own = find_home()
        self.registry = FileRegistry(self._own.state / "server.sqlite")
        self._listings = Listings()

    def read[T](self, token: Token, project_id: str, operation: Callable[[Workspace], T]) -> T:
        """Answer from a kept listing, unless a memory that was looked at has been edited since."""
        token.require(valid_id(project_id))
        key, vault = key_of(valid_id(project_id)), WatchedStore(self._own.vault, self._listings)
        store = Guard(self._projection(key, token.id, vault), key, writable=False)
        answer = (space := self._workspace(token, project_id, store)).read(operation)
        if vault.has_changed(space.judged):
            return super().read(token, project_id, operation)
        return answer

    def close(self) -> None:
        self._listings.close()

    def _store(self, key: str, writer: str) -> Store:
        return self._projection(key, writer, FolderStore(self._own.vault))

    def _projection(self, key: str, writer: str, vault: FolderStore) -> Projection:
        ids = next((ids for ids in self._known().values() if key_of(ids[0]) == key), [key])
        owner = Workspace.for_store(self._own, ids, vault)
        pages = FolderStore(self._own.state / "served" / key)
        return Projection(owner, Exposure(key, self.registry), pages, writer)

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

    def _owners_ties(self, key: str) -> Collection[str]:
        vault = WatchedStore(self._own.vault, self._listings)
        return self._projection(key, "", vault).owners_ties()

    def _known(self) -> dict[str, list[str]]:
        return Projects(self._own.state).folders()
