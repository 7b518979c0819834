"""The two kinds of viewer: the user at their own checkout, and the holder of a server's token."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from pumice.errors import NotFound
from pumice.memory.write import write
from pumice.server.backends.backend import Backend
from pumice.server.tokens import Token
from pumice.workspace.workspace import Workspace

type Operation[T] = Callable[[Workspace], T]


class Viewer(Protocol):
    """All that the pages can reach."""

    is_owner: bool
    """The files, source code and sessions are the viewer's own, so they may be shown."""
    project: str
    """The project that the URL names. The owner's URLs name none."""

    def projects(self) -> list[str]:
        """Return the projects that the viewer can choose from."""

    def read[T](self, operation: Operation[T]) -> T: ...

    def write[T](self, operation: Operation[T]) -> T: ...


class Owner:
    is_owner, project = True, ""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def projects(self) -> list[str]:
        return []

    def read[T](self, operation: Operation[T]) -> T:
        return Workspace.for_folder(self._folder).read(operation)

    def write[T](self, operation: Operation[T]) -> T:
        return write(Workspace.for_folder(self._folder), operation)


class TokenHolder:
    is_owner = False

    def __init__(self, backend: Backend, token: Token, project: str) -> None:
        self._backend, self._token, self.project = backend, token, project

    def projects(self) -> list[str]:
        return self._backend.projects(self._token)

    def read[T](self, operation: Operation[T]) -> T:
        return self._backend.read(self._token, self._existing(), operation)

    def write[T](self, operation: Operation[T]) -> T:
        return self._backend.write(self._token, self._existing(), operation)

    def _existing(self) -> str:
        if not (self.project and self._backend.has(self._token, self.project)):
            raise NotFound("This server has no such project", hint="Choose one from the list.")
        return self.project
