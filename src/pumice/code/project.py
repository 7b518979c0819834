"""Which project a folder belongs to, and what it was called before."""

import json
import os
import re
from collections.abc import Mapping
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from pumice.code.checkout import Checkout, find_checkout, is_commit
from pumice.errors import InvalidInput
from pumice.files import write_file
from pumice.notes.names import slug

_LOCAL = "local:"
_MAX_ID = 200
_MAX_CLONE_HOPS = 3
_SSH_HOSTS = {
    "ssh.github.com": "github.com",
    "altssh.gitlab.com": "gitlab.com",
    "altssh.bitbucket.org": "bitbucket.org",
    "ssh.dev.azure.com": "dev.azure.com",
}


class Project(NamedTuple):
    """A project as seen from one folder."""

    id: str
    source: str
    folder: Path
    checkout: Checkout
    earlier: tuple[str, ...]

    @property
    def key(self) -> str:
        return key_of(self.id)

    @property
    def ids(self) -> tuple[str, ...]:
        return (self.id, *self.earlier)

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(key_of, self.ids)))


class _Sighting(NamedTuple):
    """What a folder was when it was last seen."""

    ids: list[str]
    source: str
    commit: str
    origin: str
    git_config_stamp: str


@lru_cache(1024)
def key_of(project_id: str) -> str:
    """Return the folder name that stands for a project in a vault. A key is its own key."""
    name, _, suffix = project_id.rpartition("--")
    if name and name == slug(name) and re.fullmatch("[0-9a-f]{8}", suffix):
        return project_id
    # Hosts ignore the case of a repository's name, so clones may differ in it.
    digest = sha256(os.fsencode(project_id.lower())).hexdigest()[:8]
    return f"{slug(project_id.rstrip('/').rpartition('/')[2], 32)}--{digest}"


def valid_id(text: str) -> str:
    """Return an id that a user typed; a repository's URL becomes the id that it implies."""
    project_id = text.strip()
    if "://" in project_id or re.match(r"[\w.-]+@[\w.-]+:", project_id):
        project_id = normalise_remote(project_id)
    if not project_id or len(project_id) > _MAX_ID or not project_id.isprintable():
        raise InvalidInput(
            f"A project id is one line of 1 to {_MAX_ID} characters",
            hint="Use a name such as github.com/acme/crm or billing.",
        )
    return project_id


def normalise_remote(url: str) -> str:
    """Reduce a remote's URL to host and path, or to "" when it is a path on this machine."""
    scheme, separator, rest = url.strip().partition("://")
    if separator and scheme != "file":
        # A password may hold any character. Without one, a later @ is part of the path.
        rest = re.sub(r"^(?:[^/@:\[]*:(?!\d+/).*|[^/]*)@", "", rest)
        authority, _, path = re.split("[?#]", rest)[0].partition("/")
        host = re.sub(r":\d*$", "", authority)
    elif not separator and (scp := re.fullmatch(r"(?:[^/]*@)?([^/\\:]{2,}):(.*)", scheme)):
        host, path = scp.groups()
    else:
        return ""
    host, path = _SSH_HOSTS.get(host.lower(), host.lower()), path.strip("/")
    if host == "dev.azure.com":
        path = path.removeprefix("v3/").replace("/_git/", "/")
    return f"{host}/{re.sub(r'(?i)[.]git$', '', path)}"


class Projects:
    """Identifies projects, and keeps each folder's past ids so that no memory is stranded."""

    def __init__(self, state: Path) -> None:
        self._file = file = state / "projects.json"
        try:
            stored = json.loads(file.read_bytes())
            self._seen = {folder: _Sighting(**fields) for folder, fields in stored.items()}
        except (OSError, ValueError, TypeError, AttributeError):
            self._seen = {}
        self._saved = dict(self._seen)

    def identify(self, start: Path, explicit: Mapping[str, str] | None) -> Project:
        """Return the project of `start`. Without `explicit`, the ids last seen stand in for it."""
        if explicit is None:
            explicit = {f: s.ids[0] for f, s in self._seen.items() if s.source == "explicit"}
        start = start.resolve()
        checkout = find_checkout(start)
        if checkout.git_dir is None:
            checkout = Checkout(self._plain_root(start, explicit))
        folder = _explicit_folder(start, checkout, explicit) or _main_root(checkout)
        last = self._seen.get(str(folder), _Sighting([], "", "", "", ""))
        seen = _looked_at(checkout, last)
        origin = seen.origin

        if str(folder) in explicit:
            current, source = explicit[str(folder)], "explicit"
        else:
            current, source = (origin, "origin") if origin else (_path_id(folder), "path")
        earlier = [id for id in last.ids if id != current]
        if earlier and current != last.ids[0] and not _holds(checkout, last.commit):
            # Another repository has taken the folder's place.
            earlier = []
        self._seen[str(folder)] = seen._replace(ids=[current, *earlier], source=source)
        earlier += [id for id in self._ids_before_a_remote(current) if id not in earlier]
        return Project(current, source, folder, checkout, tuple(earlier))

    def save(self, project: Project, commit: str | None = None) -> None:
        """Record what `identify` found, and the commit that proves the repository is the same."""
        folder = str(project.folder)
        if commit is not None:
            self._seen[folder] = self._seen[folder]._replace(commit=commit)
        if self._seen[folder] != self._saved.get(folder):
            self._saved = Projects(self._file.parent)._saved | {folder: self._seen[folder]}
            stored = {folder: sighting._asdict() for folder, sighting in self._saved.items()}
            write_file(self._file, json.dumps(stored, indent=1).encode())

    def folders(self) -> dict[str, list[str]]:
        """Map each folder that has been a project to its ids, the present one first."""
        return {folder: seen.ids for folder, seen in self._saved.items()}

    def _ids_before_a_remote(self, current: str) -> list[str]:
        clones = (seen.ids for seen in self._seen.values() if seen.ids[0] == current)
        return [id for ids in clones for id in ids[1:] if id.startswith(_LOCAL)]

    def _plain_root(self, start: Path, explicit: Mapping[str, str]) -> Path:
        """Return the nearest folder that is already a project, as its subfolders belong to it."""
        too_wide = {Path.home().resolve(), Path(start.anchor)}
        for folder in (start, *start.parents):
            if str(folder) in explicit or (str(folder) in self._saved and folder not in too_wide):
                return folder
        return start


def _looked_at(checkout: Checkout, last: _Sighting) -> _Sighting:
    """Return the last sighting with today's origin. Git is asked only when its config changed."""
    stamp = _git_config_stamp(checkout)
    if stamp == last.git_config_stamp:
        return last
    origin = _origin(checkout)
    if not origin and checkout.is_refused():
        # That says nothing about the remote.
        return last
    return last._replace(origin=origin, commit=checkout.head(), git_config_stamp=stamp)


def _explicit_folder(start: Path, checkout: Checkout, explicit: Mapping[str, str]) -> Path | None:
    inside = start.relative_to(checkout.root)
    for part in (inside, *inside.parents):
        for root in (checkout.root, _main_root(checkout)):
            if str(root / part) in explicit:
                return root / part
    return None


def _main_root(checkout: Checkout) -> Path:
    """Return the folder that all worktrees of a repository have in common."""
    common = checkout.common_dir
    if common is None or common == checkout.git_dir:
        return checkout.root
    return common.parent if common.name == ".git" else common


def _origin(checkout: Checkout, hops: int = _MAX_CLONE_HOPS) -> str:
    url = checkout.answer("remote", "get-url", "origin") if checkout.git_dir else ""
    if not url or (remote := normalise_remote(url)):
        return url and remote
    path = (_main_root(checkout) / url.removeprefix("file://")).resolve()
    path = path.parent if path.name == ".git" else path
    source = find_checkout(path)
    return (hops and source.root == path and _origin(source, hops - 1)) or _path_id(path)


def _path_id(folder: Path) -> str:
    return f"{_LOCAL}{sha256(os.fsencode(folder)).hexdigest()[:12]}/{slug(folder.name, 32)}"


def _git_config_stamp(checkout: Checkout) -> str:
    if checkout.common_dir is None:
        return ""
    try:
        return sha256((checkout.common_dir / "config").read_bytes()).hexdigest()[:16]
    except OSError:
        return ""


def _holds(checkout: Checkout, commit: str) -> bool:
    return not is_commit(commit) or checkout.git("cat-file", "-e", commit) is not None
