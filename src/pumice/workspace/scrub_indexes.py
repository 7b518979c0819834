"""Taking erased text out of every index on this machine."""

import sqlite3
from collections.abc import Collection
from contextlib import closing
from pathlib import Path
lazy import shutil

from pumice.errors import PumiceError
from pumice.records.model import PERSONAL
from pumice.system.database import discard_database
from pumice.system.folders import PRECHECKS
from pumice.workspace.index.memories import MemoryIndex
from pumice.workspace.workspace import Workspace
lazy from pumice.workspace.index.notes import NoteIndex
lazy from pumice.workspace.journal_state import empty_former_index


def scrub_memory_indexes(space: Workspace, refs: Collection[str], *, discard_own: bool) -> None:
    """Discard the other indexes that may hold these memories, and this project's if asked."""
    # The hooks' prechecks hold literal cues and globs.
    shutil.rmtree(space.home.cache / PRECHECKS, ignore_errors=True)
    if discard_own:
        _discard(space, space.index_file)
    # Every project's index holds the personal memories, and an older one may hold any.
    for file in space.index_file.parent.glob("*.sqlite"):
        if file != space.index_file and _may_hold(space, file, refs):
            _discard(space, file)


def scrub_note_indexes(space: Workspace) -> None:
    """Drop erased memories from the journal's index, and discard search's. Pages go first."""
    # Any folder that search has read may hold a vault, or a part of one, whose pages named them.
    for file in space.home.search_indexes.glob("*.sqlite"):
        _discard(space, file)
    try:
        empty_former_index(space.home.state)
        if space.home.journal_index.exists():
            with closing(NoteIndex(space.home, scratch=False)) as index:
                for mount in space.mounts:
                    if PERSONAL in mount.projects and space.is_reachable(mount.id):
                        index.scrub(mount, "Memories")
    except (PumiceError, sqlite3.Error) as error:
        _discard(space, space.home.journal_index)
        space.notice(f"An index may still hold the title: {error}")


def _may_hold(space: Workspace, file: Path, refs: Collection[str]) -> bool:
    try:
        with closing(MemoryIndex(file, scratch=False)) as other:
            return file.name.startswith(space.project.keys) or any(map(other.history, refs))
    except sqlite3.Error, PumiceError:
        return True


def _discard(space: Workspace, file: Path) -> None:
    discard_database(file)
    # Windows does not delete a file that is open.
    if file.exists():
        space.notice(f"The index {file} may still hold the text. Delete it when no Pumice runs.")
