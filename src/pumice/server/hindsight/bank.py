"""One project, as one token reaches it by a bank id."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from pumice.bank_api.recall import project_of
from pumice.code.identity.project import key_of
from pumice.server.backends.backend import Backend
from pumice.server.tokens import Token
from pumice.stores.folder import FolderStore
from pumice.system.config import Home, find_home
from pumice.workspace.workspace import Workspace


class ServedBank:
    """An unknown bank reads as an empty one, and only `write` brings it into being."""

    def __init__(self, backend: Backend, token: Token, id: str, agent: str = "hindsight") -> None:
        self._backend, self._token, self._agent = backend, token, agent
        self.id = id
        self.project = project_of(id, lambda: backend.projects(token))
        token.require(self.project)

    @cached_property
    def exists(self) -> bool:
        return self._backend.has(self._token, self.project)

    def read[T](self, operation: Callable[[Workspace], T]) -> T:
        if self.exists:
            return self._backend.read(self._token, self.project, operation)
        return self.nothing().read(operation)

    def write[T](self, operation: Callable[[Workspace], T]) -> T:
        return self._backend.write(self._token, self.project, operation, self._agent)

    def change[T](self, operation: Callable[[Workspace], T]) -> T:
        """Like `write`, but an unknown bank is not created."""
        self._token.require(self.project, write=True)
        return self.write(operation) if self.exists else self.read(operation)

    def noted(self, name: str) -> Any:
        """Return what the server keeps about the bank apart from its memories, or None."""
        return self._backend.registry.get(f"bank {key_of(self.project)}", name)

    def note(self, name: str, value: Any) -> None:
        self._token.require(self.project, write=True)
        self._backend.registry.put(f"bank {key_of(self.project)}", {name: value})

    def nothing(self) -> Workspace:
        """Return an empty workspace with default settings, which never touches the disk."""
        nowhere = find_home().cache / "hosted" / "nowhere"
        home = Home(nowhere, nowhere, nowhere, nowhere)
        return Workspace.for_store(home, [self.project], FolderStore(nowhere), dry_run=True)
