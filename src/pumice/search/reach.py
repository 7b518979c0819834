"""What is in reach of a search or a read. Nothing else is indexed, found or opened."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from pumice.errors import InvalidInput, NotFound, PumiceError, StorageError
from pumice.ranking.index import unchanging
from pumice.records.layout import BUILT_IN, Mount
from pumice.records.model import PERSONAL
from pumice.search.index import FolderIndex, Progress
from pumice.search.indexed_folders import IndexedFolders, outermost
from pumice.search.memories import Memories, VisibleNote, other_projects, with_open
from pumice.search.note import Card
from pumice.search.open_indexes import IN_USE, close_idle, index_for, release_files
from pumice.stores.folder import FolderStore
from pumice.stores.port import checked_path
from pumice.system.config import find_home
from pumice.system.database import is_corruption
lazy from pumice.workspace.workspace import Workspace

_MAX_NAMED_FILES = 50


class Place(NamedTuple):
    """An index as one request sees it."""

    notes: FolderIndex
    mount: Mount | None = None
    prefix: str = ""
    """Makes the paths of a folder outside every vault absolute, so that they name one file."""


class Reach:
    """Current indexes and open workspaces, with the rule for what they may give out."""

    def __init__(self, places: list[Place], memories: Memories, keys: Iterable[str] | None) -> None:
        self.places = places
        self.memories = memories
        self._keys = None if keys is None else frozenset(keys)

    def admits(self, place: Place, card: Card) -> bool:
        """Tell whether a note is this project's, or personal and in the user's own vault."""
        if card.projects:
            return self._keys is None or not self._keys.isdisjoint(card.projects.split("\n"))
        return place.mount is None or PERSONAL in place.mount.projects

    def note(self, place: Place, path: str) -> VisibleNote | None:
        """Return a note as its file now has it, if it is in reach."""
        index, folders = place.notes, place.notes.folders
        known = index.rows.card(path)
        current = known and self.admits(place, known[0]) and index.current(path, *known)
        if not current or not self.admits(place, current[0]):
            return None
        in_root = folders.in_root(path)
        if place.mount and in_root and self.memories.is_replaced_note(place.mount, path):
            return None
        top = folders.store.file("")
        file = os.path.join(top, path.replace("/", os.sep)) if top else path
        return VisibleNote(place.prefix + path, file, current[0].title, current[1])

    def diagnostics(self) -> list[str]:
        lines = [line for space in self.memories.spaces[:1] for line in space.diagnostics()]
        lines += dict.fromkeys(place.notes.notice for place in self.places if place.notes.notice)
        troubles = list(self._troubles())
        lines += troubles[:_MAX_NAMED_FILES]
        if len(troubles) > _MAX_NAMED_FILES:
            lines.append(f"{len(troubles) - _MAX_NAMED_FILES} more notes have such faults.")
        indexes = () if self.memories.spaces else (place.notes for place in self.places)
        if any(index.lists_memories or index.rows.has_memories() for index in indexes):
            lines.append("Memories in this folder are left out. Search from their project.")
        return lines

    def _troubles(self) -> Iterator[str]:
        for place in self.places:
            for path, card in place.notes.rows.troubled():
                if self.admits(place, card):
                    yield f"{place.prefix}{path}: {card.problem}."


def in_folder[T](folder: Path, operation: Callable[[Reach], T], progress: Progress | None) -> T:
    """Run the operation on any folder of Markdown."""
    if not folder.is_dir():
        raise NotFound(f"There is no folder {folder}", hint="Name a folder of Markdown notes.")
    with IN_USE:
        place = Place(index_for(_whole(folder), find_home()))
        return _run(Reach([place], Memories([]), None), operation, progress)


def in_project[T](
    start: Path,
    operation: Callable[[Reach], T],
    progress: Progress | None,
    *,
    all_projects: bool,
    lag: float,
) -> T:
    """Run the operation on a project's notes, the personal ones and the included folders.

    A watched folder is not asked for new notes again within `lag` seconds.
    """
    space = Workspace.for_folder(start)
    spaces = [space, *(other_projects(space) if all_projects else ())]
    with IN_USE:
        places = list(_places(space))
        for other in spaces[1:]:
            shared = (mount for mount in other.mounts if PERSONAL not in mount.projects)
            places += [_place(other, mount, []) for mount in shared]
        keys = None if all_projects else (*space.project.keys, *space.project.ids)
        reach = Reach(places, Memories(spaces), keys)
        # A first index takes a while, and memories must be as they are when it is done.
        _refresh(reach, progress, lag)
        try:
            return with_open(spaces, lambda: _answer(reach, operation, progress))
        finally:
            release_files()


def _run[T](reach: Reach, operation: Callable[[Reach], T], progress: Progress | None) -> T:
    _refresh(reach, progress)
    try:
        return _answer(reach, operation, progress)
    except sqlite3.Error as error:
        raise StorageError(f"Cannot use the index: {error}", hint="Try again.") from error


def _answer[T](reach: Reach, operation: Callable[[Reach], T], progress: Progress | None) -> T:
    """Run the operation, and once more if it found an index damaged or behind its files."""
    try:
        result = _on_one_state(reach, operation)
        if not any(place.notes.outdated for place in reach.places):
            return result
    except sqlite3.Error as error:
        if not is_corruption(error):
            raise
        for place in reach.places:
            place.notes.discard()
    _refresh(reach, progress)
    return _on_one_state(reach, operation)


def _on_one_state[T](reach: Reach, operation: Callable[[Reach], T]) -> T:
    with unchanging(place.notes.rows.search for place in reach.places):
        return operation(reach)


def _refresh(reach: Reach, progress: Progress | None, lag: float = 0.0) -> None:
    close_idle(len(reach.places))
    for place in list(reach.places):
        try:
            if not place.notes.is_within(lag):
                place.notes.refresh(progress)
        except StorageError as error:
            if not reach.memories.spaces:
                raise
            reach.places.remove(place)
            reach.memories.spaces[0].notice(str(error))


def _places(space: Workspace) -> Iterator[Place]:
    own = [mount for mount in space.mounts if PERSONAL in mount.projects]
    vault = next((mount for mount in own if mount.id != BUILT_IN), own[0])
    inside, outside = _included(space, vault)
    for mount in space.mounts:
        yield _place(space, mount, inside if mount is vault else [])
    for folder in outside:
        # A folder that contains a vault leaves that vault's own folder to the rules above.
        roots = (mount.store.file(mount.root) for mount in space.mounts)
        inner = (root for root in roots if root and root.is_relative_to(folder))
        skipped = tuple(root.relative_to(folder).as_posix() for root in inner)
        folders = _whole(folder)._replace(skipped=skipped)
        yield Place(index_for(folders, space.home), None, f"{folder.as_posix().rstrip('/')}/")


def _place(space: Workspace, mount: Mount, included: list[str]) -> Place:
    root = mount.root
    if PERSONAL in mount.projects:
        paths = [root, *included]
    else:
        paths = [f"{root}/Projects", *(f"{root}/Handoffs/{key}" for key in mount.projects)]
    name = str(mount.store.file("") or mount.id)
    folders = IndexedFolders(mount.store, name, outermost(paths), root)
    return Place(index_for(folders, space.home), mount)


def _included(space: Workspace, vault: Mount) -> tuple[list[str], list[Path]]:
    """Return the folders of `search.include`: those in the user's vault, and those outside."""
    inside, outside = [], set()
    top = vault.store.file("")
    for entry in space.setting("search.include"):
        try:
            folder = Path(entry).expanduser()
            folder = folder.resolve() if folder.is_absolute() else folder
            if top and folder.is_relative_to(top):
                folder = folder.relative_to(top)
            if folder.is_absolute():
                outside.add(_existing(folder))
                continue
            path = checked_path(folder.as_posix()) if folder.parts else ""
            if path and top:
                _existing(top / path)
            inside.append(path)
        except (PumiceError, RuntimeError, ValueError, OSError) as error:
            space.notice(f"search.include cannot use {entry!r}: {error}")
    return inside, sorted(folder for folder in outside if outside.isdisjoint(folder.parents))


def _existing(folder: Path) -> Path:
    if not folder.is_dir():
        raise InvalidInput(f"There is no folder {folder}", hint="Create it, or change the setting.")
    return folder


def _whole(folder: Path) -> IndexedFolders:
    store = FolderStore(folder)
    return IndexedFolders(store, str(store.root))
