"""The indexes that this process keeps open, so that a second search is warm."""

import atexit
import os
import sys
import threading
from pathlib import Path

from pumice.records.model import digest_of
from pumice.search.index import FolderIndex
from pumice.search.index_rows import VERSION
from pumice.search.indexed_folders import IndexedFolders
from pumice.system.config import Home

_KEPT_OPEN = 8

IN_USE = threading.RLock()
"""Held for the whole of a search, as an index has one connection and one watcher."""
_open: dict[Path, FolderIndex] = {}


def index_for(folders: IndexedFolders, home: Home) -> FolderIndex:
    """Return the index of these folders, which every process keeps in the same file."""
    name = digest_of(folders.name, folders.root, *folders.paths, "/", *folders.skipped)
    file = home.search_indexes / f"{name}-v{VERSION}.sqlite"
    index = _open[file] = _open.pop(file) if file in _open else FolderIndex(folders, file)
    index.folders = folders
    return index


def close_idle(in_use: int) -> None:
    """Close all but the indexes that were asked for last."""
    _keep(max(in_use, _KEPT_OPEN))


def release_files() -> None:
    """Windows cannot delete an open file, and `forget` in another process must be able to."""
    if sys.platform == "win32":
        for index in _open.values():
            index.close()


def _keep(count: int) -> None:
    while len(_open) > count:
        _open.pop(next(iter(_open))).close()


atexit.register(_keep, 0)
if hasattr(os, "register_at_fork"):
    # Neither a connection nor a watcher survives a fork.
    os.register_at_fork(after_in_child=_open.clear)
