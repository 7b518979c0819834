"""The files of a checkout, read without ever leaving it."""

import gc
import os
import stat
import sys
import unicodedata
from collections import deque
from pathlib import Path

from pumice.code.anchors import FORMS, path_fault, require_anchorable
from pumice.code.cache import Cache
from pumice.code.source_file import SourceFile
from pumice.errors import InvalidAnchor

MAX_FILE_BYTES = 10 * 1024 * 1024
_MAX_WALKED = 5000
_KEPT_BYTES = 48 * 1024 * 1024
# A file's syntax tree or tokens take about a hundred times its size.
_PARSED_BYTES = 1024 * 1024
# One memory may quote several large files, and each is wanted more than once.
_MIN_PARSED_FILES = 5
_WHERE_PATHS_START = "Give a path from the working directory or from the checkout's root."
_NOT_SOURCE = ("node_modules", "__pycache__", "venv", "site-packages", "target")


class Worktree:
    """Keeps the contents of many files, and what was parsed of only the latest."""

    def __init__(self, root: Path, cache: Cache) -> None:
        self._root = os.path.realpath(root)
        self._cache = cache
        self._unreadable: set[str] = set()
        self._contents: dict[str, bytes] = {}
        self._files: dict[str, SourceFile] = {}
        self._kept_bytes = self._parsed_bytes = 0

    def relative(self, path: str, base: Path) -> str | None:
        """Resolve a typed path against `base`, or else the root; None if it lies outside."""
        if "\0" in path:
            return None
        path = path.replace("\\", "/")
        near, far = (os.path.join(folder, path) for folder in (base, self._root))
        if os.path.lexists(near):
            return self._inside(near)
        if os.path.lexists(far) or (self._has_folder(far) and not self._has_folder(near)):
            return self._inside(far)
        return self._inside(near) or self._inside(far)

    def respelled(self, path: str) -> str:
        """Return the path with the case and the Unicode form that its file's name has here."""
        # Only macOS both opens a file by another spelling and leaves that in a resolved path.
        if path_fault(path) or (sys.platform != "darwin" and self.exists(path)):
            return path
        parts: list[str] = []
        for part in path.split("/"):
            try:
                names = os.listdir(os.path.join(self._root, *parts))
            except OSError:
                return path
            alike = (name for name in names if _folded(name) == _folded(part))
            parts.append(part if part in names else min(alike, default=part))
        return "/".join(parts) if self.exists("/".join(parts)) else path

    def exists(self, path: str) -> bool:
        """Tell whether something other than a folder is at the path, readable or not."""
        full = os.path.join(self._root, path)
        return os.path.lexists(full) and not os.path.isdir(full)

    def get(self, path: str) -> SourceFile | None:
        """Return the file, or None if it cannot carry an anchor."""
        if path not in self._unreadable:
            try:
                return self.read(path)
            except InvalidAnchor:
                self._unreadable.add(path)
        return None

    def read(self, path: str) -> SourceFile:
        """Return the file, or say why it cannot carry an anchor."""
        if path not in self._files:
            self._make_room()
            if path not in self._contents:
                self._contents[path] = self._content(path)
                self._kept_bytes += len(self._contents[path])
            self._files[path] = SourceFile(path, self._contents[path], self._cache)
            self._parsed_bytes += len(self._contents[path])
        return self._files[path]

    def walk(self, limit: int = _MAX_WALKED) -> list[str]:
        """List a bounded number of files, shallowest first."""
        paths: list[str] = []
        folders, budget = deque([""]), limit
        while folders and budget > 0:
            folder = folders.popleft()
            try:
                with os.scandir(os.path.join(self._root, folder)) as entries:
                    for entry, _ in zip(entries, range(budget), strict=False):
                        budget -= 1
                        if entry.is_file(follow_symlinks=False):
                            paths.append(folder + entry.name)
                        elif entry.is_dir(follow_symlinks=False) and _may_hold_source(entry.name):
                            folders.append(f"{folder}{entry.name}/")
            except OSError:
                continue
        return sorted(paths)

    def _make_room(self) -> None:
        if self._kept_bytes > _KEPT_BYTES:
            self._contents, self._kept_bytes = {}, 0
        if self._parsed_bytes > _PARSED_BYTES and len(self._files) > _MIN_PARSED_FILES:
            self._files, self._parsed_bytes = {}, 0
            # A file's text and its tokens refer to each other, and short commands seldom collect.
            gc.collect(1)

    def _content(self, path: str) -> bytes:
        require_anchorable(path)
        real = self._inside(os.path.join(self._root, path))
        if real is None or (real != path and path_fault(real)):
            raise InvalidAnchor(
                f"{path} is a link to a file that cannot be anchored",
                hint="Anchor a source file in the checkout.",
            )
        file = Path(self._root, real)
        try:
            status = file.stat()
            if not stat.S_ISREG(status.st_mode):
                kind = "a folder" if stat.S_ISDIR(status.st_mode) else "not a regular file"
                raise InvalidAnchor(f"{path} is {kind}", hint="Anchor a file, or a symbol in one.")
            if status.st_size > MAX_FILE_BYTES:
                raise InvalidAnchor(
                    f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB",
                    hint="Anchor the code that makes or reads it.",
                )
            return file.read_bytes()
        except OSError as error:
            hint = FORMS if {":", "#"} & {*path} else _WHERE_PATHS_START
            raise InvalidAnchor(f"Cannot read {path}: {error.strerror}", hint=hint) from error

    def _inside(self, path: str) -> str | None:
        try:
            return Path(os.path.realpath(path)).relative_to(self._root).as_posix()
        except ValueError, OSError:
            return None

    @staticmethod
    def _has_folder(path: str) -> bool:
        return os.path.isdir(os.path.dirname(path))


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _may_hold_source(folder: str) -> bool:
    return not folder.startswith(".") and folder not in _NOT_SOURCE
