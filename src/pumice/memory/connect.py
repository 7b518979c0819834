"""Making and dropping connections. Neither exports, changes or removes a memory."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pumice.code.identity.project import key_of, valid_id
from pumice.errors import Conflict, InvalidConfig, InvalidInput, NotFound
from pumice.memory.results import Connected, Disconnected
from pumice.records.layout import DEFAULT_ROOT, Mount, check_format, write_marker
from pumice.records.model import REPOSITORY, new_id
from pumice.stores.folder import FolderStore
from pumice.stores.port import Store, checked_path
from pumice.stores.server import NotPermitted
from pumice.system.config import Config
from pumice.system.files import discard, write_file
from pumice.workspace.connections import (
    DEFAULT_TABLE,
    FOLDER,
    SERVER,
    Connection,
    project_table,
    read_connection,
    without_token,
)
from pumice.workspace.workspace import Workspace


class ConnectRequest(NamedTuple):
    """Without `project_id` or `root`, the present ones are kept."""

    kind: str
    target: str
    default: bool = False
    project_id: str | None = None
    publish_learnings: bool = False
    root: str | None = None
    certificate: str = ""
    key: str = ""


def connect(space: Workspace, request: ConnectRequest) -> Connected:
    """Connect this project, or with `default` the user, to a vault."""
    if request.kind == SERVER:
        request = _server_request(request)
    if request.kind == REPOSITORY:
        request = _repository_request(space, request)
    config = Config.load(space.home.config)
    project_id = _project_id(space, config, request)
    table = DEFAULT_TABLE if request.default else project_table(config, project_id)
    earlier = _stored_connection(config, table)
    connection = _connection(space, request, earlier)
    is_new = earlier is None or earlier.id != connection.id
    may_use_alias = earlier is None and not request.default and request.project_id is None
    ids = [project_id, space.project.alias] if may_use_alias else [project_id]
    if connection.kind == SERVER:
        projects, warnings = _join_server(space, connection, request.key, ids)
    elif connection.kind == REPOSITORY:
        projects, warnings = [], _repository_warnings(space, earlier)
    else:
        projects, warnings = _join_vault(space, connection, request.key, is_new=is_new)
    if not request.default:
        project_id = _known_id(ids, projects)
        table = project_table(config, project_id)
    if not space.dry_run:
        if connection.kind not in (FOLDER, REPOSITORY):
            write_file(connection.key_file(space.home), request.key.encode())
        if request.project_id is not None and project_id != space.project.id:
            name_folder(space, config, space.project.folder, project_id)
        config.store(table, {name: value for name, value in connection._asdict().items() if value})
        space.claim_folder()
        if earlier is not None and is_new:
            _discard_files(space, earlier)
    return Connected(
        target=connection.target,
        root=connection.root,
        default=request.default,
        publish_learnings=connection.publish_learnings,
        project=project_id,
        key=key_of(project_id),
        projects=projects,
        diagnostics=warnings,
    )


def is_url(target: object) -> bool:
    """Tell a server's address from a folder."""
    return isinstance(target, str) and target.strip().lower().startswith(("http://", "https://"))


def disconnect(space: Workspace, *, default: bool) -> Disconnected:
    """Drop the project's connection, or the user's. Every note stays where it is."""
    config = Config.load(space.home.config)
    table = DEFAULT_TABLE if default else project_table(config, space.project.id)
    if config.lookup(*table) is None:
        has_default = config.lookup(*DEFAULT_TABLE) is not None
        raise NotFound(
            "There is no default connection" if default else "This project has no connection",
            hint="It uses your default one; add --default to drop that."
            if has_default
            else "Run `pumice status` to see where its memories are.",
        )
    connection = _stored_connection(config, table)
    if not space.dry_run:
        config.store(table, None)
        if connection is not None:
            _discard_files(space, connection)
    return Disconnected(connection.target if connection else "", default)


def name_folder(space: Workspace, config: Config, folder: Path, id: str) -> None:
    """Give a folder's project an id by hand, which holds for what is at that path now."""
    explicit = {**config.folder_ids(), str(folder): id}
    if not space.dry_run:
        config.store(["folders", str(folder)], id)
    space.projects.accept_name(folder)
    space.identify(explicit)


def require_unconnected(space: Workspace, config: Config, new_id: str) -> None:
    """Refuse to rename a connected project, whose other machines would go on under the old name."""
    connected = config.lookup(*project_table(config, space.project.id)) is not None
    if connected and key_of(new_id) != space.project.key:
        raise Conflict(
            f"This project is connected as {space.project.id}",
            hint="Run `pumice disconnect` before you give it another id.",
        )


def _server_request(request: ConnectRequest) -> ConnectRequest:
    if request.default:
        raise InvalidInput(
            "A server holds no personal memories, so it cannot be your default vault",
            hint="Connect each project to it, without --default.",
        )
    if request.root not in (None, DEFAULT_ROOT):
        raise InvalidInput("A server chooses its own folder", hint="Leave out --root.")
    address, token = without_token(request.target)
    if not (token or request.key):
        raise InvalidInput("A token for the server is needed", hint="Put it in PUMICE_TOKEN.")
    if (token or request.key) in address or "/pumice_" in address.partition("://")[2]:
        raise InvalidInput(
            "The address holds a token in the wrong place", hint="Give it as https://HOST/t/TOKEN."
        )
    return request._replace(target=address, key=token or request.key, root=DEFAULT_ROOT)


def _repository_request(space: Workspace, request: ConnectRequest) -> ConnectRequest:
    if request.default or request.root:
        raise InvalidInput(
            "A repository holds only its own memories, in .pumice/",
            hint="Leave out --default and --root.",
        )
    if space.project.checkout.git_dir is None:
        raise InvalidInput(
            f"{space.start} is not in a git repository", hint="Run `git init` first."
        )
    return request._replace(target=".pumice", root=DEFAULT_ROOT)


def _repository_warnings(space: Workspace, earlier: Connection | None) -> list[str]:
    warnings = []
    if space.project.checkout.git("check-ignore", "-q", ".pumice/memory.md") is not None:
        warnings.append("Git ignores .pumice/, so no clone gets it. Take it out of .gitignore.")
    if earlier and earlier.kind != REPOSITORY:
        warnings.append(
            f"It replaces {earlier.target}, whose notes are no longer read. Teammates' memories"
            " come back once each has run `pumice connect --repo` and `pumice publish --all`."
        )
    return warnings


def _join_server(
    space: Workspace, connection: Connection, token: str, ids: list[str]
) -> tuple[list[str], list[str]]:
    """Check the token, and return the projects in its reach and any warnings."""
    projects, read_only = connection.server_store(token, key_of(ids[0])).reach()
    project_id = _known_id(ids, projects)
    store = connection.server_store(token, key_of(project_id))
    try:
        check_format(Mount(connection.id, store, connection.root, (), connection.target))
    except NotPermitted as error:
        others = f" It reaches {', '.join(projects)}: see --project-id." if projects else ""
        raise NotPermitted(
            f"This token is not for {project_id}",
            hint=f"Ask whoever runs the server for another.{others}",
        ) from error
    if read_only:
        return projects, ["This token is read-only, so what you save will wait in the outbox."]
    if not space.dry_run:
        store.introduce(project_id)
    return projects, []


def _join_vault(
    space: Workspace, connection: Connection, key: str, *, is_new: bool
) -> tuple[list[str], list[str]]:
    """Mark the vault as Pumice's, and return the projects that it holds and any warnings."""
    store, warnings = _open_store(connection, key)
    mount = Mount(connection.id, store, connection.root, (), connection.target)
    marked = check_format(mount)
    notes = store.list(connection.root)
    if not (is_new or marked or notes):
        raise Conflict(
            f"{connection.target} no longer has its {connection.root} folder",
            hint="Mount its drive. To start afresh there, run `pumice disconnect` first.",
        )
    if not (marked or space.dry_run):
        write_marker(mount)
    return _projects_among(list(notes), connection.root), warnings


def _known_id(ids: list[str], projects: list[str]) -> str:
    """Return the first id that the vault knows: a team may have the project under its alias."""
    keys = set(map(key_of, projects))
    return next((id for id in ids if id and key_of(id) in keys), ids[0])


def _discard_files(space: Workspace, connection: Connection) -> None:
    discard(connection.key_file(space.home))
    discard(connection.feed_file(space.home))


def _project_id(space: Workspace, config: Config, request: ConnectRequest) -> str:
    if request.project_id is None:
        return space.project.id
    wanted = valid_id(request.project_id)
    require_unconnected(space, config, wanted)
    return space.project.id if key_of(wanted) == space.project.key else wanted


def _stored_connection(config: Config, table: tuple[str, ...]) -> Connection | None:
    """Return the connection unless it is broken, which replacing or dropping it will mend."""
    with suppress(InvalidConfig):
        return read_connection(config, table)
    return None


def _connection(
    space: Workspace, request: ConnectRequest, earlier: Connection | None
) -> Connection:
    root = request.root or (earlier.root if earlier else DEFAULT_ROOT)
    root = checked_path(root.replace("\\", "/").rstrip("/"))
    target, certificate = request.target.rstrip("/"), request.certificate
    if request.kind == FOLDER:
        target = str(_vault_folder(space, request.target, root))
    if certificate:
        certificate = str((space.start / os.path.expanduser(certificate)).resolve())
    id = earlier.id if earlier and earlier.place == (request.kind, target, root) else new_id()
    return Connection(id, request.kind, target, root, request.publish_learnings, certificate)


def _vault_folder(space: Workspace, target: str, root: str) -> Path:
    if "://" in target:
        raise InvalidInput(
            "A vault is a folder on this machine, or a server at https://",
            hint="For Obsidian's Local REST API, use --obsidian URL.",
        )
    folder = (space.start / os.path.expanduser(target)).resolve()
    if not os.path.isdir(folder):
        hint = "Create it, or mount its drive. A server's address starts with https:// or http://."
        raise InvalidInput(f"{folder} is not a folder", hint=hint)
    checkout, place = space.project.checkout, (folder / root).resolve()
    if checkout.git_dir is not None and place.is_relative_to(checkout.root):
        vaults = (above for above in (folder, checkout.root) if above.is_relative_to(checkout.root))
        if not any(os.path.isdir(vault / ".obsidian") for vault in vaults):
            raise InvalidInput(
                f"{place} is inside the repository, where Pumice writes nothing",
                hint="Choose a folder outside it, or another --root.",
            )
    if place.is_relative_to(space.home.vault.resolve()):
        raise InvalidInput("That is the built-in vault", hint="Choose another folder.")
    if os.path.isfile(folder / "Vault.md") and folder.name == root and not os.path.isdir(place):
        raise InvalidInput(
            f"{folder} is Pumice's folder within a vault", hint=f"Connect {folder.parent}."
        )
    return folder


def _open_store(connection: Connection, key: str) -> tuple[Store, list[str]]:
    if connection.kind == FOLDER:
        return FolderStore(Path(connection.target)), []
    if not key:
        raise InvalidInput("The plugin's API key is needed", hint="Put it in PUMICE_TOKEN.")
    store = connection.remote_store(key)
    return store, store.verify()


def _projects_among(paths: list[str], root: str) -> list[str]:
    places = (path.removeprefix(f"{root}/").split("/") for path in paths)
    folders = {p[1] for p in places if len(p) > 2 and p[0] in ("Memories", "Handoffs")}
    return sorted(folder for folder in folders if key_of(folder) == folder)
