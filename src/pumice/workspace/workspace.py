"""One command's view of a project: its settings, vaults, index and code, wired together."""

import os
import sqlite3
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, suppress
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any, Self

from pumice.code.checkout import Checkout
from pumice.code.identity.project import Project, Projects
from pumice.code.sources import Sources
from pumice.code.ties import Check, Tie, unchecked
from pumice.errors import InvalidConfig, InvalidInput, PumiceError, StorageError
from pumice.records.history import History
from pumice.records.layout import BUILT_IN, DEFAULT_ROOT, Mount
from pumice.records.model import PERSONAL, REPOSITORY, Copy, Damage, Revision, digest_of
from pumice.records.verdict import Verdict, World, as_seen_here, judge, rivals_among
from pumice.stores.folder import FolderStore
from pumice.stores.port import Store
from pumice.stores.repository import FOLDER, RepositoryStore, may_have_memories, misplaced_folders
from pumice.system.config import SETTINGS, Config, Home, find_home
from pumice.system.database import discard_database, exclusive, with_recovery
from pumice.system.files import UNWRITABLE_HINT
from pumice.workspace.connections import (
    Connection,
    as_connected,
    connected_mounts,
    repository_connection,
)
from pumice.workspace.index.memories import VERSION, MemoryIndex
from pumice.workspace.index.scan import Scan
from pumice.workspace.ledger import Ledger
from pumice.workspace.outbox import Entry, Outbox
lazy from pumice.code.changed_code import ChangedCode

Lock = Callable[[], AbstractContextManager[object]]
_MAX_NAMED_FILES = 20
_UNUSED_SECONDS = 14 * 24 * 3600


class Workspace:
    """Open for one operation, so that a long-running server sees what a new process would."""

    index: MemoryIndex
    scan: Scan
    sources: Sources
    world: World
    project: Project
    built_in: Mount
    mounts: list[Mount]
    """The built-in vault, then the project's connection, then the user's own."""
    _outbox: Outbox | None

    def __init__(self, home: Home, start: Path, *, agent: str, dry_run: bool) -> None:
        """Callers use `for_folder` or `for_store`, which add the project and its vaults."""
        self.home, self.start, self.agent, self.dry_run = home, start, agent, dry_run
        self.config = Config(home.config, {})
        self.projects = Projects(home.state)
        self.connections_known = True
        self.repository_connection: Connection | None = None
        """Set if new memories go to the checkout's `.pumice/`."""
        self._repositories: dict[Checkout, RepositoryStore | None] = {}
        self.is_served = False
        """The caller holds a token, and may not learn what is in the checkout or where it is."""
        self.has_code = True
        """There is a checkout. A server may have none."""
        self.owners_ties: Callable[[], Collection[str]] = tuple
        """On a server, the quotes, anchors and names that the checkout's owner wrote."""
        self.searches = True
        """False spares a dry run the embeddings, as its index is thrown away."""
        self.has_deadline = False
        """True in a hook, which takes in a large `.pumice/` a part at a time."""
        self.author = ""
        """Who writes, when that is not the user of this machine."""
        self.judged: set[str] = set()
        """The ids of the memories that an answer may rest on."""
        self._notices: list[str] = []
        self._trust_remote = 0.0
        self._lock: Lock | None = None

    @classmethod
    def for_folder(
        cls, start: Path, *, agent: str = "", dry_run: bool = False, trust_remote: float = 0
    ) -> Self:
        """`trust_remote` is for how many seconds a remote vault's last answer may stand."""
        if not start.is_dir():
            raise InvalidInput(f"{start} is not a folder", hint="Name the project's folder.")
        space = cls(find_home(), start.resolve(), agent=agent, dry_run=dry_run)
        space._trust_remote, explicit = trust_remote, None
        try:
            config = Config.load(space.home.config)
            space.config, explicit = config, config.folder_ids()
        except (InvalidConfig, StorageError) as error:
            space.notice(f"Running on default settings: {error}")
        space.identify(explicit)
        return space

    @classmethod
    def for_store(
        cls,
        home: Home,
        ids: Sequence[str],
        store: Store,
        *,
        checkout: Checkout | None = None,
        lock: Lock | None = None,
        author: str = "",
        agent: str = "",
        dry_run: bool = False,
    ) -> Self:
        """Serve one project, with no settings, personal memories or connections to give away.

        `ids` are the project's, the present one first. `lock` keeps other writers out.
        """
        tree = checkout or no_checkout(home)
        space = cls(home, tree.root, agent=agent, dry_run=dry_run)
        space.is_served, space.has_code = True, checkout is not None
        space.author, space._lock = author, lock
        space.project = Project(ids[0], "explicit", tree.root, tree, tuple(ids[1:]))
        space.built_in = Mount(BUILT_IN, store, DEFAULT_ROOT, space.project.keys, "the server")
        space.mounts = [space.built_in]
        return space

    def identify(self, explicit: Mapping[str, str] | None) -> None:
        """Settle which project this is, given the folders that were named by hand."""
        self.project = project = as_connected(
            self.projects.identify(self.start, explicit), self.config
        )
        store, projects = FolderStore(self.home.vault), (*project.keys, PERSONAL)
        self.built_in = Mount(BUILT_IN, store, DEFAULT_ROOT, projects, str(self.home.vault))
        self.connections_known = explicit is not None
        try:
            self.mounts = [self.built_in, *connected_mounts(self.config, self.home, project)]
            self.repository_connection = repository_connection(self.config, project)
        except InvalidConfig as error:
            self.mounts, self.connections_known = [self.built_in], False
            self.notice(str(error))
        # A plain folder claims its subfolders, so it becomes a project only by being written to.
        is_known = project.source == "explicit" or project.others or self.projects.has_seen(project)
        if project.checkout.git_dir is not None or is_known:
            self._save_project()

    @property
    def scanned(self) -> list[Mount]:
        """Return all that the index holds: the vaults, and the checkout's `.pumice/`."""
        if (store := self.repository) is None:
            return self.mounts
        return [*self.mounts, Mount(REPOSITORY, store, FOLDER, (REPOSITORY,), "the repository")]

    @property
    def repository(self) -> RepositoryStore | None:
        """Return the checkout's `.pumice/`, unless there is none to read or to write."""
        checkout, store = self.project.checkout, None
        if checkout not in self._repositories:
            if not self.is_served and (self.repository_connection or may_have_memories(checkout)):
                store = RepositoryStore(
                    checkout, self.project.subfolder, lambda id: self.sources.history.content(id)
                )
            self._repositories[checkout] = store
        return self._repositories[checkout]

    @property
    def index_file(self) -> Path:
        # A vault's rows depend on which projects are read from it.
        narrowed = [m.id for m in self.mounts if self.project.key not in m.projects]
        # Each worktree and clone has a `.pumice/` of its own.
        narrowed += [str(self.repository.root)] if self.repository else []
        view = digest_of(*self.project.keys, *narrowed)[:6]
        if self.is_served:
            # Its store may hold less than the user's vault, although its index lies beside theirs.
            view = digest_of(str(self.home.state), *self.project.keys)[:8]
        return self.home.cache / "memories" / f"{self.project.key}-{view}-v{VERSION}.sqlite"

    @property
    def old_code(self) -> Path:
        return self.home.state / "old-code"

    @property
    def changed_code(self) -> ChangedCode:
        return ChangedCode(self.sources, self.old_code)

    def setting(self, name: str) -> Any:
        """Return a setting. A bad value costs a diagnostic, never the command."""
        try:
            return self.config.get(name, self.project.ids)
        except InvalidConfig as error:
            self.notice(str(error))
            return SETTINGS[name].default

    def notice(self, text: str) -> None:
        if text not in self._notices:
            self._notices.append(text)

    def read[T](self, operation: Callable[[Workspace], T], *, thorough: bool = False) -> T:
        """Run the operation on an index that holds every change made before now."""
        in_memory = {"index", "ledger"} if self.dry_run else set()
        index_file = self.index_file
        if self.repository and not (self.dry_run or os.path.exists(index_file)):
            _discard_unused(index_file.parent.glob(f"{self.project.key}-*.sqlite"))

        def attempt() -> T:
            with ExitStack() as stack:
                self._open(stack, index_file, in_memory)
                self.refresh(thorough=thorough)
                return operation(self)

        def discard() -> None:
            nonlocal index_file
            if "index" in in_memory:
                # The copy in memory starts blank, and the file is left for a command that writes.
                index_file = index_file.with_suffix(".absent")
            else:
                discard_database(index_file)

        def fall_back(error: sqlite3.Error) -> None:
            if "ledger" in in_memory:
                raise self._unusable(error) from error
            # A full or read-only disk makes reading slower, not impossible.
            in_memory.add("ledger" if in_memory else "index")
            self.notice(f"The index cannot be saved in {self.home.cache}: {error}.")

        return with_recovery(attempt, discard=discard, fall_back=fall_back)

    def claim_folder(self) -> None:
        """Record that this folder is the project's, at this commit."""
        self._save_project(self.project.checkout.head())

    def locked(self) -> AbstractContextManager[object]:
        """Take the write lock, until the result is exited."""
        if self._lock is not None:
            return self._lock()
        stack = ExitStack()
        try:
            if not self.dry_run:
                stack.enter_context(exclusive(self.home.state / "write.lock"))
        except sqlite3.Error as error:
            raise self._unusable(error) from error
        return stack

    def refresh(self, *, thorough: bool = False) -> None:
        self.scan.refresh(thorough=thorough and not self.is_served)
        unreachable = set(self.scan.unreachable)
        if unreachable and self.is_served:
            # With its one store away, a server has nothing to fall back on.
            raise self.scan.unreachable[BUILT_IN]
        self._damaged = self.index.damaged()
        obscured = {(c.vault, c.record.project) for c in self._damaged if _obscures(c)}

        # Asking starts git, and many verdicts or revisions of one operation may ask.
        branch = cache(self.project.checkout.branch)

        def world_of(project: str) -> World:
            vaults = {m.id for m in self.scanned if project in m.projects or m.id == REPOSITORY}
            reachable, today = vaults - unreachable, date.today().isoformat()
            world = World(today, reachable, vaults - reachable, obscured, self._rivals, self._check)
            world = world._replace(
                can_check=self.can_check,
                branch=branch,
                last_held=self.sources.last_held,
            )
            second = self.second_vault if project != PERSONAL else None
            return world._replace(former=second.id) if second else world

        self.world, self._personal_world = world_of(self.project.key), world_of(PERSONAL)

    def can_check(self, tie: Tie) -> bool:
        """A verdict on a token's own tie would tell it whether it had guessed the code."""
        return self.has_code and (not self.is_served or str(tie) in self.owners_ties())

    def verdict(self, ref: str) -> Verdict | None:
        history = self.index.history(ref)
        return history and self._judge(history)

    def verdicts(self) -> Iterator[Verdict]:
        """Judge every memory, newest first."""
        return filter(None, map(self._judge, self.index.histories()))

    def mount(self, id: str) -> Mount:
        return next(mount for mount in self.scanned if mount.id == id)

    def is_reachable(self, vault: str) -> bool:
        return vault not in self.scan.unreachable

    def give_up_on(self, vault: str, error: PumiceError) -> None:
        """Leave a vault that has failed alone for the rest of this operation, and say why."""
        self.scan.unreachable[vault] = error

    def destination(self, project: str) -> Mount | None:
        """Return the connection that a project's records go to, or with PERSONAL the user's."""
        key = PERSONAL if project == PERSONAL else self.project.key
        return next((mount for mount in self.mounts[1:] if key in mount.projects), None)

    @property
    def second_vault(self) -> Mount | None:
        """Return the user's own connection, if the project has a different one."""
        return next((m for m in self.mounts[2:] if self.project.key in m.projects), None)

    @property
    def outbox(self) -> Outbox:
        if self._outbox is None:
            opened = Outbox(self.home.state / "outbox.sqlite", scratch=self._state_in_memory)
            self._outbox = self._stack.enter_context(closing(opened))
        return self._outbox

    def waiting(self) -> list[Entry]:
        """Return this project's outbox entries, and the personal ones."""
        if self._outbox is None and not (self.home.state / "outbox.sqlite").exists():
            return []
        return self.outbox.entries(self.built_in.projects)

    def waiting_entry(self, id: str) -> Entry | None:
        if self._outbox is None and not self.waiting():
            return None
        return self.outbox.entry(self.built_in.projects, id)

    def note_changes(self, written: Mapping[Copy, bytes | None]) -> None:
        """Tell the index. The notes are durable, so the next command can do it instead."""
        with suppress(sqlite3.Error, StorageError):
            self.scan.record(written)

    def file_of(self, copy: Copy) -> str:
        """Return a file on this machine for a record that was written here."""
        file = self.mount(copy.vault).store.file(copy.path)
        own = isinstance(copy.record, Revision) and self.built_in.path_for(copy.record)
        return str(file or (own and self.built_in.store.file(own)) or copy.path)

    def location(self, copy: Copy) -> str:
        """Return the file's absolute path, or its path in a vault that is not on this machine."""
        return str(self.mount(copy.vault).store.file(copy.path) or copy.path)

    @property
    def has_read_everything(self) -> bool:
        """Tell whether every vault answered, and holds no note that might be a lost memory."""
        damage = (copy.record for copy in self._damaged if isinstance(copy.record, Damage))
        is_whole = all(record.memory or record.hides_nothing for record in damage)
        return is_whole and self.connections_known and not self.scan.unreachable

    def diagnostics(self) -> list[str]:
        lines = [*self._notices, *dict.fromkeys(map(str, self.scan.unreachable.values()))]
        for copy in self._damaged[:_MAX_NAMED_FILES]:
            if isinstance(copy.record, Damage):
                lines.append(f"{self.location(copy)}: {copy.record.problem}.")
        if len(self._damaged) > _MAX_NAMED_FILES:
            lines.append(f"{len(self._damaged) - _MAX_NAMED_FILES} more files cannot be read.")
        return [*lines, *misplaced_folders(self.project.checkout, self.start)]

    def _check(self, tie: Tie, commit: str) -> Check:
        return self.sources.check(tie, commit) if self.can_check(tie) else unchecked(tie, commit)

    def _judge(self, history: History) -> Verdict | None:
        self.judged.add(history.memory)
        return judge(history, self._personal_world if history.project == PERSONAL else self.world)

    def _open(self, stack: ExitStack, index_file: Path, in_memory: set[str]) -> None:
        home, scratch = self.home, "index" in in_memory
        ledger = Ledger(
            home.state / "ledger.sqlite", self.project.keys, scratch="ledger" in in_memory
        )
        stack.enter_context(closing(ledger))
        index = MemoryIndex(index_file, scratch=scratch, searchable=self.searches)
        self.index = stack.enter_context(closing(index))
        sources = Sources(self.project.checkout, home.cache / "sources.sqlite", scratch=scratch)
        self.sources = stack.enter_context(closing(sources))
        sources.names.stored = lambda: (name for name, _ in self.index.handles("name"))
        self.scan = Scan(self.index, ledger, self.scanned, self._trust_remote, self.has_deadline)
        self._stack, self._state_in_memory = stack, "ledger" in in_memory
        self._outbox = None
        self._claims: dict[str, list[History]] = {}

    def _rivals(self, revision: Revision) -> list[str]:
        if revision.key not in self._claims:
            histories = map(self.index.history, self.index.find("key", revision.key))
            self._claims[revision.key] = [as_seen_here(h, self.world) for h in histories if h]
        claims = self._claims[revision.key]
        if revision.project == REPOSITORY and (store := self.repository):
            # Each part of a monorepo may give `port` a value of its own.
            paths = {h.memory: copy.path for h in claims for copy in h.copies}
            own = paths.get(revision.memory, revision.adopts)
            claims = [h for h in claims if not store.are_apart(own, paths.get(h.memory, ""))]
        return rivals_among(revision, claims, self.world.today)

    def _save_project(self, commit: str | None = None) -> None:
        if not (self.dry_run or self.is_served):
            # This only keeps past ids, and the next command tries again.
            with suppress(StorageError):
                self.projects.save(self.project, commit)

    def _unusable(self, error: sqlite3.Error) -> StorageError:
        return StorageError(
            f"Cannot use {self.home.state}: {error}",
            hint=UNWRITABLE_HINT,
        )


def _discard_unused(indexes: Iterator[Path]) -> None:
    """Each worktree with a `.pumice/` has an index, which stays behind when it is deleted."""
    for file in indexes:
        with suppress(OSError):
            if time.time() - file.stat().st_mtime > _UNUSED_SECONDS:
                discard_database(file)


def no_checkout(home: Home) -> Checkout:
    """Stand in for a checkout that is not on this machine. Its folder is never made."""
    return Checkout(home.state / "no-checkout")


def _obscures(copy: Copy) -> bool:
    """Retirements written on this machine are in the ledger, so only others' can be hidden."""
    record = copy.record
    untied = isinstance(record, Damage) and not record.memory and not record.hides_nothing
    return untied and copy.vault != BUILT_IN
