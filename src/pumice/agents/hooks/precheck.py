"""Whether a hook has any work, answered without opening the memory.

Most hooks have nothing to say, and must cost little more than starting Python. A precheck only
saves work: whatever is injected has been through the same recall as everything else.
"""

import json
import os
import time
import zlib
lazy from collections.abc import Iterable
lazy from typing import Any
lazy from unicodedata import normalize

from pumice import __version__
from pumice.agents.hooks.session_log import last_change
from pumice.system.folders import PRECHECKS
lazy from pumice.records.cues import covers


class Precheck:
    """A summary of one folder's project, valid until a setting or a memory folder changes."""

    def __init__(self, facts: dict[str, Any]) -> None:
        self.facts = facts
        self.edition: str = facts["edition"]
        self.root: str = facts["root"]
        self.settings: dict[str, Any] = facts["settings"]
        self.is_empty: bool = facts["is_empty"]
        self.has_pitfalls: bool = facts["has_pitfalls"]
        self.literals: list[str] = facts["literals"]
        self.globs: list[str] = facts["globs"]
        self._changes: dict[str, tuple[int, bool]] = {}

    @classmethod
    def load(cls, cache_folder: str, cwd: str) -> Precheck | None:
        """Return the saved precheck, unless it is out of date."""
        try:
            with open(_file(cache_folder, cwd), "rb") as file:
                facts = json.loads(file.read())
            is_current = (
                facts["for"] == [__version__, cwd]
                and facts["stamps"] == stamps_of(facts["stamps"])
                and time.time() < facts["until"]
            )
            return cls(facts) if is_current else None
        except OSError, ValueError, LookupError, TypeError:
            return None

    def save(self, cache_folder: str, cwd: str) -> None:
        path = _file(cache_folder, cwd)
        try:
            os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
            with open(temporary := f"{path}.{os.getpid()}", "wb") as file:
                file.write(json.dumps(self.facts | {"for": [__version__, cwd]}).encode())
            os.replace(temporary, path)
            # A `forget` that ran meanwhile has cleared this folder already, and left these cues.
            if self.facts["stamps"] != stamps_of(self.facts["stamps"]):
                os.unlink(path)
        except OSError:
            pass

    def relative(self, cwd: str, file: str) -> str:
        """Return the file's path in the checkout, or "" if it lies elsewhere."""
        path, prefix = os.path.realpath(os.path.join(cwd, file)), os.path.join(self.root, "")
        return path[len(prefix) :].replace(os.sep, "/") if path.startswith(prefix) else ""

    def may_concern(self, path: str) -> bool:
        """Tell whether a memory names the file, or its anchor may just have moved there."""
        parts, names = path.split("/"), set(self.facts["names"])
        if any(path_checksum("/".join(parts[start:])) in names for start in range(len(parts))):
            return True
        return self.is_covered(path) or not all(there for _, there in self._last_changes().values())

    def is_covered(self, path: str) -> bool:
        return bool(path) and any(covers(glob, path) for glob in self.globs)

    def changed_after(self, moment: int) -> list[str]:
        """Return the files that hold an anchor, and have changed since."""
        return [path for path, (at, _) in self._last_changes().items() if at > moment]

    def _last_changes(self) -> dict[str, tuple[int, bool]]:
        if not self._changes:
            self._changes = {path: last_change(self.root, path) for path in self.facts["anchored"]}
        return self._changes


def path_checksum(path: str) -> int:
    """Hash a path, so that `forget` finds no file name here. Ignore case, as macOS does."""
    if not path.isascii():
        path = normalize("NFC", path)
    return _checksum(path.lower())


def _checksum(name: str) -> int:
    return zlib.crc32(name.encode("utf-8", "surrogatepass"))


def stamps_of(paths: Iterable[str]) -> dict[str, int]:
    stamps = {}
    for path in paths:
        try:
            status = os.stat(path)
            stamps[path] = status.st_mtime_ns + status.st_ctime_ns + status.st_size
        except OSError:
            stamps[path] = 0
    return stamps


def _file(cache_folder: str, cwd: str) -> str:
    return os.path.join(cache_folder, PRECHECKS, f"{_checksum(cwd):08x}.json")
