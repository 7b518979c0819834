"""Connections as the settings hold them, and the mounts that they become."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pumice.code.identity.project import Project, key_of
from pumice.errors import InvalidConfig, InvalidInput, Unavailable
from pumice.records.layout import BUILT_IN, DEFAULT_ROOT, Mount
from pumice.records.model import PERSONAL, REPOSITORY, digest_of
from pumice.stores.deferred import DeferredStore
from pumice.stores.folder import ConnectedFolder
from pumice.stores.port import Store, checked_path
from pumice.system.config import Config, Home
lazy from pumice.stores.obsidian import ObsidianStore
lazy from pumice.stores.server import ServerStore

FOLDER, OBSIDIAN, SERVER = "folder", "obsidian", "server"
DEFAULT_TABLE = ("connection",)


class Connection(NamedTuple):
    """`id` is new for every connection made, so that a queued note goes only where it was meant."""

    id: str
    kind: str
    target: str
    root: str = DEFAULT_ROOT
    publish_learnings: bool = False
    certificate: str = ""

    @property
    def place(self) -> tuple[str, str, str]:
        return self.kind, self.target, self.root

    def mount(self, home: Home, projects: Sequence[str]) -> Mount:
        store: Store
        if self.kind == FOLDER:
            store = ConnectedFolder(Path(os.path.expanduser(self.target)), self.root)
        elif self.kind == SERVER:
            cache = self.feed_file(home)
            store = DeferredStore(
                lambda: self.server_store(self.stored_key(home), projects[0], cache)
            )
        else:
            store = DeferredStore(lambda: self.remote_store(self.stored_key(home)))
        return Mount(
            self.id, store, self.root, tuple(projects), self.target, self.publish_learnings
        )

    def remote_store(self, key: str) -> ObsidianStore:
        return ObsidianStore(self.target, key, self.root, self.certificate)

    def server_store(self, token: str, project: str, cache: Path | None = None) -> ServerStore:
        return ServerStore(self.target, token, project, self.certificate, cache)

    def feed_file(self, home: Home) -> Path:
        return home.cache / "feeds" / f"{digest_of(self.id)}.json"

    def key_file(self, home: Home) -> Path:
        return home.state / "keys" / digest_of(self.id)

    def stored_key(self, home: Home) -> str:
        try:
            return self.key_file(home).read_text(encoding="utf-8").strip()
        except (OSError, ValueError) as error:
            raise Unavailable(
                f"The key for {self.target} is not on this machine",
                hint="Run `pumice connect` again.",
            ) from error


def connected_mounts(config: Config, home: Home, project: Project) -> list[Mount]:
    """Return the project's connection, which may be a team's, and then the user's own."""
    shared = read_connection(config, project_table(config, project.id))
    own = read_connection(config, DEFAULT_TABLE)
    # The repository is read with or without a connection, and is no vault: it takes only memories.
    shared = None if shared and shared.kind == REPOSITORY else shared
    mounts = [shared.mount(home, [project.key])] if shared else []
    if own is not None:
        # It keeps the notes from before the project had a connection, unless the two are one.
        is_same = shared is not None and shared.place == own.place
        mounts.append(own.mount(home, [PERSONAL] if is_same else [*project.keys, PERSONAL]))
    return mounts


def repository_connection(config: Config, project: Project) -> Connection | None:
    """Return the connection that `connect --repo` made: the user's leave to write in `.pumice/`."""
    connection = read_connection(config, project_table(config, project.id))
    return connection if connection and connection.kind == REPOSITORY else None


def be_patient(mounts: Sequence[Mount]) -> None:
    """Wait for slow servers, in a command whose whole purpose is to reach them."""
    for mount in mounts:
        if isinstance(mount.store, DeferredStore):
            mount.store.be_patient()


def as_connected(project: Project, config: Config) -> Project:
    """Keep the id that a project was connected under, as its other machines still use that."""
    with suppress(InvalidConfig):
        # Clones that spell one origin in two ways may each have been given a connection.
        ids = sorted(project.ids, key=lambda id: id != project.alias)
        for id in ids if project.source != "explicit" else ():
            if config.lookup(*project_table(config, id)) is not None:
                others = tuple(other for other in project.ids if other != id)
                source = project.source if id == project.id else "connection"
                return project._replace(id=id, source=source, earlier=others)
    return project


def project_table(config: Config, project_id: str) -> tuple[str, ...]:
    """Return where a project's connection stands. Ids that share a key are one project."""
    tables = config.lookup("projects")
    listed = tables.items() if isinstance(tables, dict) else ()
    connected = [id for id, table in listed if isinstance(table, dict) and "connection" in table]
    if connected and project_id not in connected:
        key = key_of(project_id)
        project_id = next((id for id in connected if key_of(id) == key), project_id)
    return "projects", project_id, "connection"


def bank_table(config: Config, project_ids: Sequence[str]) -> tuple[str, ...] | None:
    """Return where the settings hold a project's bank, without importing any bank module."""
    with suppress(InvalidConfig):
        for id in project_ids:
            if config.lookup("projects", id, "bank") is not None:
                return "projects", id, "bank"
    return None


def read_connection(config: Config, table: Sequence[str]) -> Connection | None:
    """Return the connection in this table of the settings, if there is one."""
    fields = config.lookup(*table)
    if fields is None:
        return None
    try:
        connection = Connection(**{"id": digest_of(fields["target"]), "kind": FOLDER, **fields})
        is_for_a_project = connection.kind in (SERVER, REPOSITORY)
        if _is_usable(connection) and not (is_for_a_project and tuple(table) == DEFAULT_TABLE):
            return connection
    except TypeError, LookupError, InvalidInput:
        pass
    raise InvalidConfig(
        f"The connection in {config.file} cannot be used", hint="Run `pumice connect` again."
    )


def _is_usable(connection: Connection) -> bool:
    example = Connection("", "", "")
    if any(type(a) is not type(b) for a, b in zip(connection, example, strict=True)):
        return False
    if connection.id in ("", BUILT_IN, REPOSITORY) or "\0" in connection.target:
        return False
    checked_path(connection.root)
    if connection.kind in (SERVER, REPOSITORY):
        return connection.root == DEFAULT_ROOT
    # A relative path would start in whichever repository a command is run from.
    is_absolute = os.path.isabs(os.path.expanduser(connection.target))
    return connection.kind == OBSIDIAN or (connection.kind == FOLDER and is_absolute)


def without_token(url: str) -> tuple[str, str]:
    """Split `https://host/t/<token>` into the address and the token, which may be absent."""
    found = re.match(r"(\w+://[^/]*(?:/[^/]*)*?)/t/([^/?#]+)", url.strip())
    return (found[1], found[2]) if found else (url.strip(), "")
