"""Which project a folder belongs to, and what it was called before."""

import os
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import NamedTuple

from pumice.code.checkout import Checkout, find_checkout, is_commit
from pumice.code.identity import folders
from pumice.code.identity.creation_time import birth_of
from pumice.code.identity.folders import LOCAL, Sighting
from pumice.errors import InvalidInput
from pumice.notes.names import slug
from pumice.system.files import explained, make_folders
lazy from pumice.code.identity.remotes import normalise_remote, origin_id, repository_id

_MAX_ID = 200
_MAX_CLONE_HOPS = 3


class Project(NamedTuple):
    """A project as seen from one folder."""

    id: str
    source: str
    folder: Path
    checkout: Checkout
    earlier: tuple[str, ...]
    """The same project's other ids. Its settings, connection and bank may stand under them."""
    adopted: tuple[str, ...] = ()
    """Other projects, of which it has the notes and nothing else."""
    others: tuple[list[str], ...] = ()
    """The ids of each other project that this folder or repository was. It has nothing of them."""
    since: float = 0
    """When the folder became this project."""
    alias: str = ""
    """The earlier id that is this clone's own way to spell its origin."""

    @property
    def key(self) -> str:
        return key_of(self.id)

    @property
    def subfolder(self) -> str:
        """Return its path in the checkout if it is one part of a monorepo, and else ""."""
        roots = (self.checkout.root, _main_root(self.checkout))
        inside = (self.folder.relative_to(r) for r in roots if self.folder.is_relative_to(r))
        return "/".join(next(inside, Path()).parts)

    @property
    def ids(self) -> tuple[str, ...]:
        return (self.id, *self.earlier)

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(key_of, (*self.ids, *self.adopted))))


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
        project_id = repository_id(project_id)
    if not project_id or len(project_id) > _MAX_ID or not project_id.isprintable():
        raise InvalidInput(
            f"A project id is one line of 1 to {_MAX_ID} characters",
            hint="Use a name such as github.com/acme/crm or billing.",
        )
    return project_id


class Projects:
    """Identifies projects, and keeps each folder's past ids so that no memory is stranded."""

    def __init__(self, state: Path) -> None:
        self._state = state
        self._stays = folders.load(state)
        self._present = {seen.folder: seen for seen in self._stays}
        self._adopted = folders.load_adopted(state)
        self._found: dict[str, Sighting] = {}
        self._just_named: Path | None = None

    def identify(self, start: Path, explicit: Mapping[str, str] | None) -> Project:
        """Return the project of `start`. Without `explicit`, the ids last seen stand in for it."""
        if explicit is None:
            explicit = {f: s.ids[0] for f, s in self._present.items() if s.source == "explicit"}
        start = start.resolve()
        checkout = find_checkout(start)
        if checkout.git_dir is None:
            checkout = Checkout(self._plain_root(start, explicit))
        folder = _explicit_folder(start, checkout, explicit) or _main_root(checkout)
        named = explicit.get(str(folder), "")
        seen = self._sighting(folder, checkout, named)
        if named and seen.source != "explicit" and folder != _main_root(checkout):
            rest = self.identify(start, {f: id for f, id in explicit.items() if f != str(folder)})
            is_taken = key_of(named) in rest.keys
            return rest if is_taken else rest._replace(others=(self.ids_of(named), *rest.others))
        self._found[seen.folder] = seen
        current, *earlier = self._same_project(seen.ids)
        adopted = self._adopted_by([current, *earlier])
        taken = {key_of(id) for ids in (seen.ids, earlier, *self._adopted.values()) for id in ids}
        others = tuple(self.ids_of(id) for id in seen.others if key_of(id) not in taken)
        project = Project(current, seen.source, folder, checkout, tuple(earlier), tuple(adopted))
        alias = seen.alias if seen.source == "origin" else ""
        return project._replace(others=others, since=seen.since, alias=alias)

    def save(self, project: Project, commit: str | None = None) -> None:
        """Record what `identify` found, and a commit by which to know a copy of the repository."""
        seen = self._found[str(project.folder)]
        if commit is not None:
            seen = seen._replace(commit=commit)
        if seen != self._present.get(seen.folder):
            if not seen.state_birth:
                with explained("write", self._state):
                    make_folders(self._state, 0o700)
                seen = seen._replace(state_birth=birth_of(self._state))
            folders.store(self._state, seen)
            self._found[seen.folder] = self._present[seen.folder] = seen

    def has_seen(self, project: Project) -> bool:
        return str(project.folder) in self._present

    def accept_name(self, folder: Path) -> None:
        """Let the id that the user is giving to the folder count, whatever was there before."""
        self._just_named = folder

    def adopt(self, project: Project, ids: Sequence[str], *, dry_run: bool) -> None:
        """Give the project the notes that are under these ids. The caller holds the write lock."""
        self._adopted = folders.load_adopted(self._state)
        ids = [*self._adopted.get(project.key, ()), *ids]
        self._adopted[project.key] = list(dict.fromkeys(ids))
        if not dry_run:
            folders.store_adopted(self._state, self._adopted)

    def folders(self) -> dict[str, list[str]]:
        """Map each folder that has been a project to the ids of its notes, the present first."""
        return {folder: self._with_adopted(seen.ids) for folder, seen in self._present.items()}

    def known_ids(self) -> set[str]:
        """Return every id that a folder on this machine has had."""
        return {id for seen in self._stays for id in seen.ids}

    def ids_of(self, id: str) -> list[str]:
        """Return the ids of a project's notes, given its id or its key."""
        stays = (seen.ids for seen in reversed(self._stays) if key_of(seen.ids[0]) == key_of(id))
        return self._with_adopted(next(stays, [id]))

    def _with_adopted(self, ids: Sequence[str]) -> list[str]:
        ids = self._same_project(ids)
        return [*ids, *self._adopted_by(ids)]

    def _same_project(self, ids: Sequence[str]) -> list[str]:
        """Add what other clones were called before they had a remote, or spell it as."""
        clones = [seen for seen in self._stays if seen.ids[0].lower() == ids[0].lower()]
        more = [
            id
            for seen in clones
            for id in seen.ids[1:]
            if id.startswith(LOCAL) or (id == seen.alias and seen.source == "origin")
        ]
        return list(dict.fromkeys([*ids, *more]))

    def _adopted_by(self, ids: Sequence[str]) -> list[str]:
        adopted = (other for id in ids for other in self._adopted.get(key_of(id), ()))
        return [id for id in dict.fromkeys(adopted) if id not in ids]

    def _sighting(self, folder: Path, checkout: Checkout, named: str) -> Sighting:
        """Return what the folder is now. `named` is the id that the settings give its path."""
        last = self._found.get(str(folder)) or self._present.get(str(folder))
        last = last or Sighting(str(folder))
        seen, is_same = self._looked_at(checkout, last)
        origins = {seen.origin, seen.alias} - {""}
        same_origin = not origins.isdisjoint({last.origin, last.alias})
        same_origin |= is_same and bool(seen.address) and seen.address == last.address
        is_repointed = bool(last.origin and seen.origin) and not same_origin
        # The times when the folder went by the id that the settings give it.
        stays = [s for s in self._stays if s.folder == seen.folder and s.ids[0] == named]
        if folder == self._just_named:
            seen = seen._replace(void_id="")
        elif is_same and not same_origin and origins & {stay.origin for stay in stays}:
            # The origin is back at what it was then.
            seen, is_same = seen._replace(void_id=""), last.source == "explicit"
        elif is_repointed or (last.ids and not (is_same or same_origin)):
            seen = seen._replace(void_id=named)

        before: Sequence[str] = ()
        if named and named != seen.void_id:
            current, source, follows = named, "explicit", is_same or same_origin
            before = [id for stay in stays for id in stay.ids]
            if is_same and not seen.origin and last.source == "explicit":
                # Removing one origin and adding another is a change of origin too.
                seen = seen._replace(origin=last.origin, alias=last.alias)
        elif seen.origin:
            # Only a repository can be shown to be the one that has just got its first remote.
            is_first = is_same and last.is_repository and last.source == "path"
            current, source = seen.origin, "origin"
            follows = is_first or (same_origin and last.source == "origin")
        else:
            follows = is_same and last.source == "path"
            current, source = last.ids[0] if follows else self._unused_path_id(folder), "path"
        ids = [current, *(last.ids if follows else ()), *before]
        ids += [seen.alias] * (source == "origin")
        seen = seen._replace(ids=list(filter(None, dict.fromkeys(ids))), source=source)
        if follows:
            return seen
        others = [*self._moved_here(seen, checkout), *last.ids[:1], *last.others]
        return seen._replace(others=list(dict.fromkeys(others)), since=time.time())

    def _looked_at(self, checkout: Checkout, last: Sighting) -> tuple[Sighting, bool]:
        """Return the last sighting with today's facts, and whether it is of the very same thing.

        Git is asked only when its settings have changed.
        """
        stamp = _settings_stamp(checkout)
        if stamp and stamp == last.settings_stamp:
            return last, True
        seen = Sighting(last.folder, since=last.since, others=last.others, void_id=last.void_id)
        seen = seen._replace(
            is_repository=checkout.git_dir is not None,
            birth=_birth(checkout),
            state_birth=birth_of(self._state),
        )
        origin, address, alias = self._origin(checkout)
        is_refused = not origin and checkout.is_refused()
        # A plain folder stays what it is through `git init`.
        birth = seen.birth if last.is_repository else birth_of(Path(last.folder))
        if not last.ids or (last.is_repository and not seen.is_repository):
            is_same = False
        elif birth and last.birth and (birth == last.birth or seen.state_birth == last.state_birth):
            is_same = birth == last.birth
        else:
            is_same = is_refused or not last.commit or bool(_held(checkout, [last.commit]))
        if is_refused and is_same:
            # That says nothing about the remote.
            return last, True
        return seen._replace(
            origin=origin,
            address=address,
            alias=alias,
            commit=checkout.head(),
            settings_stamp="" if is_refused else stamp,
        ), is_same

    def _origin(self, checkout: Checkout, hops: int = _MAX_CLONE_HOPS) -> tuple[str, str, str]:
        """Return the origin's id, and the `address` and `alias` of a sighting."""
        url = checkout.answer("remote", "get-url", "origin") if checkout.git_dir else ""
        if not url:
            return "", "", ""
        written = checkout.answer("config", "--get-all", "remote.origin.url").partition("\n")[0]
        origin, contacted = origin_id(written, url), normalise_remote(url)
        if not contacted:
            # A clone of a folder is that folder's project.
            path = (_main_root(checkout) / url.removeprefix("file://")).resolve()
            path = path.parent if path.name == ".git" else path
            source = find_checkout(path)
            is_clone = hops and source.root == path
            upstream, _, contacted = self._origin(source, hops - 1) if is_clone else ("", "", "")
            contacted = contacted or upstream or self._present_path_id(path)
            origin = origin or upstream or contacted
        return origin, normalise_remote(written), contacted * (contacted != origin)

    def _moved_here(self, seen: Sighting, checkout: Checkout) -> Iterator[str]:
        """Yield the projects that this repository or folder was in other places."""
        elsewhere = [old for old in reversed(self._stays) if old.folder != seen.folder]
        gone = {old.folder for old in elsewhere if not os.path.exists(old.folder)}
        # A move to another disk makes a copy, which only its commits give away.
        held = _held(checkout, [old.commit for old in elsewhere if old.folder in gone])
        for old in elsewhere:
            is_same = bool(old.birth) and old.birth == seen.birth
            if old.folder in gone:
                has_moved = is_same or old.commit in held
            else:
                # A subfolder that is a project of its own has its repository's birth, and stays.
                has_moved = is_same and _birth(find_checkout(Path(old.folder))) != old.birth
            if has_moved:
                yield from (old.ids[0], *old.others)

    def _present_path_id(self, folder: Path) -> str:
        seen = self._present.get(str(folder))
        return seen.ids[0] if seen and seen.source == "path" else _path_id(folder, 0)

    def _unused_path_id(self, folder: Path) -> str:
        used = {id for seen in self._stays if seen.folder == str(folder) for id in seen.ids}
        return next(id for n in count() if (id := _path_id(folder, n)) not in used)

    def _plain_root(self, start: Path, explicit: Mapping[str, str]) -> Path:
        """Return the nearest folder that is already a project, as its subfolders belong to it."""
        too_wide = {Path.home().resolve(), Path(start.anchor)}
        for folder in (start, *start.parents):
            if str(folder) in explicit or (str(folder) in self._present and folder not in too_wide):
                return folder
        return start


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


def _path_id(folder: Path, predecessors: int) -> str:
    digest = sha256(os.fsencode(folder) + b"\0" * predecessors).hexdigest()[:12]
    return f"{LOCAL}{digest}/{slug(folder.name, 32)}"


def _settings_stamp(checkout: Checkout) -> str:
    """Change with the repository's settings, with the repository itself, and with SSH's aliases."""
    if checkout.common_dir is None:
        return ""
    digest = sha256()
    for file in (checkout.common_dir / "config", Path(os.path.expanduser("~/.ssh/config"))):
        with suppress(OSError):
            digest.update(b"%d " % file.stat().st_ctime_ns + file.read_bytes())
    return digest.hexdigest()[:16]


def _birth(checkout: Checkout) -> int:
    return birth_of(checkout.common_dir or checkout.root)


def _held(checkout: Checkout, commits: Sequence[str]) -> list[str]:
    """Return those of the commits that the repository has."""
    asked = "\n".join(filter(is_commit, commits)).encode() if checkout.git_dir else b""
    answer = asked and checkout.git("cat-file", "--batch-check", stdin=asked)
    return re.findall(r"(?m)^(\w+) commit ", (answer or b"").decode())
