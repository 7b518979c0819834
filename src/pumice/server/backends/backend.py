"""Where a server keeps its projects, and the one check that a token may reach a project."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache

from pumice.code.checkout import Checkout
from pumice.code.identity.project import key_of, valid_id
from pumice.memory.write import write
from pumice.records.model import new_id
from pumice.server.backends.guard import Guard
from pumice.server.registry import Registry
from pumice.server.tokens import Token
from pumice.stores.feed import Changes, stamp_of
from pumice.stores.port import Store
from pumice.system.config import Home, find_home
from pumice.system.database import discard_database
from pumice.system.files import write_file
from pumice.workspace.workspace import Workspace
lazy from pumice.bank_api.recall import storable_id


class Backend(ABC):
    """Each project is a vault of its own, which holds only what its tokens may see."""

    registry: Registry

    def __init__(self, name: str) -> None:
        """`name` tells this backend's disposable files on this node from any other's."""
        home = find_home()
        self._home = Home(home.config, home.vault, home.cache / "hosted" / name, home.cache)

    def store(self, token: Token, project_id: str, *, write: bool = False) -> Store:
        """Return the project's vault, if the token reaches it. Writes are recorded as its own."""
        project_id = valid_id(project_id)
        token.require(project_id, write=write)
        key = key_of(project_id)
        # A vault's folder names give only the key, so the first write records the project's id.
        if (
            write
            and (known := self.registry.get("project", key)) in (None, key)
            and known != project_id
        ):
            self.registry.put("project", {key: storable_id(project_id)})
        return Guard(self._store(key, token.id), key, writable=write)

    @contextmanager
    def writing(self, token: Token, project_id: str) -> Iterator[Store]:
        """Yield the project's vault, holding its write lock."""
        store = self.store(token, project_id, write=True)
        with self._lock(key_of(valid_id(project_id))):
            yield store

    def delete(self, token: Token, project_id: str, path: str) -> None:
        """Remove a note, and have every node `scrub` what it holds of it."""
        with self.writing(token, project_id) as store:
            # Recorded first, so a crash cannot skip the scrub, which waits for this lock.
            self.registry.put("deletion", {key_of(valid_id(project_id)): new_id()})
            store.delete(path)

    def deletions(self) -> dict[str, str]:
        """Name the latest deletion in each project that has had one, by the project's key."""
        return self.registry.all("deletion")

    def scrub(self, key: str, deletion: str) -> bool:
        """Drop this node's indexes of a project, once for each deletion. Tell if they are gone."""
        receipt = self._home.state / f"{key}.scrubbed"
        with self._lock(key):
            with suppress(OSError):
                if receipt.read_bytes() == deletion.encode():
                    return True
            folder = Workspace.for_store(self._home, [key], self._store(key, "")).index_file.parent
            for file in [*folder.glob(f"{key}-*.sqlite")]:
                discard_database(file)
                # Windows keeps a file that a request has open.
                if file.exists():
                    return False
            write_file(receipt, deletion.encode())
        return True

    def changes(self, token: Token, project_id: str, cursor: str) -> Changes:
        """Return what was written to the project after the cursor."""
        token.require(valid_id(project_id))
        return self._changes(key_of(valid_id(project_id)), cursor)

    def read[T](self, token: Token, project_id: str, operation: Callable[[Workspace], T]) -> T:
        """Run one of the functions in `pumice.memory` on a project."""
        return self._workspace(token, project_id, self.store(token, project_id)).read(operation)

    def write[T](
        self, token: Token, project_id: str, operation: Callable[[Workspace], T], agent: str = ""
    ) -> T:
        store = self.store(token, project_id, write=True)
        return write(self._workspace(token, project_id, store, agent), operation)

    def projects(self, token: Token) -> list[str]:
        """Return the ids of the projects in reach; a key stands in where the id is not known."""
        known = {**self._projects(), **self.registry.all("project")}
        return sorted(id for id in known.values() if token.reaches(id))

    def has(self, token: Token, project_id: str) -> bool:
        """Tell whether anything was ever saved for the project, without creating its index."""
        token.require(valid_id(project_id))
        key = key_of(valid_id(project_id))
        return self.registry.get("project", key) is not None or key in self._projects()

    def ping(self) -> None:
        """Raise a PumiceError unless the backend answers."""
        self.registry.get("server", "ping")

    def close(self) -> None:  # noqa: B027
        """Let go of connections."""

    @abstractmethod
    def _store(self, key: str, writer: str) -> Store: ...

    @abstractmethod
    def _lock(self, key: str) -> AbstractContextManager[object]:
        """Keep every other writer of the project out, on every node."""

    def _changes(self, key: str, cursor: str) -> Changes:
        """Without a feed, a cursor is a digest of the listing, and any change sends all of it."""
        stamps = self._store(key, "").list("")
        now = str(stamp_of(repr(sorted(stamps.items())).encode()))
        return Changes(now, False, {}) if cursor == now else Changes(now, True, stamps)

    def _projects(self) -> dict[str, str]:
        """Map to their ids the keys of projects that were not written through the server."""
        return {}

    def _checkout(self, key: str) -> Checkout | None:
        return None

    def _owners_ties(self, key: str) -> Collection[str]:
        """Return the quotes, anchors and names that may be checked against `_checkout`."""
        return ()

    def _workspace(self, token: Token, project_id: str, store: Store, agent: str = "") -> Workspace:
        key = key_of(valid_id(project_id))
        space = Workspace.for_store(
            self._home,
            [key],
            store,
            checkout=self._checkout(key),
            lock=lambda: self._lock(key),
            author=token.name or f"token {token.id}",
            agent=agent,
        )
        space.owners_ties = cache(lambda: self._owners_ties(key))
        return space
