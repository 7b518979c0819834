"""A host's file, edited in memory, with the splices that would take each edit back."""

import hashlib
import os
import stat
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from pumice.agents.setup import jsonc, toml
from pumice.agents.setup.jsonc import Keys
from pumice.errors import InvalidConfig, StorageError
from pumice.system.files import explained, write_file

Splice = tuple[int, int, str]
_BOM = "\ufeff"
_MAX_BYTES = 64 * 1024 * 1024


class SettingsFile:
    """`text` is None while there is no file."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.text = self.original = self._read()
        self.undo: list[Splice] = []
        self.containers: list[list[str | int]] = []
        """The tables and lists that were made to hold a value."""
        self._format = toml if file.suffix == ".toml" else jsonc
        self._load = lru_cache(maxsize=1)(self._format.load)

    @property
    def digest(self) -> str:
        return "" if self.text is None else hashlib.sha256(self.text.encode()).hexdigest()

    def get(self, keys: Keys) -> Any:
        """Return what stands under these keys, or None."""
        try:
            value = self._load((self.text or "").removeprefix(_BOM))
        except (ValueError, RecursionError) as error:
            raise self._unusable(f"does not parse: {error}") from error
        for key in keys:
            if value is None:
                break
            if not isinstance(value, list if isinstance(key, int) else dict):
                raise self._unusable(f"has an unexpected value where `{key}` belongs")
            members: Any = dict(enumerate(value)) if isinstance(key, int) else value
            value = members.get(key)
        return value

    def items(self, keys: Keys) -> list[Any]:
        value = self.get(keys)
        if not isinstance(value, list | None):
            raise self._unusable(f"does not give `{keys[-1]}` as a list")
        return value or []

    def put(self, keys: Keys, value: Any) -> None:
        if self.get(keys) == value:
            return
        if self.get(()) is None:
            raise self._unusable("holds null where the settings belong")
        missing = [list(keys[:n]) for n in range(1, len(keys)) if self.get(keys[:n]) is None]
        self.containers += missing
        if missing and self._format is jsonc:
            for key in reversed(keys[len(missing[0]) :]):
                value = [value] if isinstance(key, int) else {key: value}
            keys = missing[0]
        self._edit(self._format.put, keys, value)

    def delete(self, keys: Keys) -> None:
        if self.get(keys) is not None:
            self._edit(self._format.delete, keys)

    def revert(self, splices: Sequence[Splice]) -> None:
        for start, end, old in reversed(splices):
            text = self.text or ""
            self.text = text[:start] + old + text[end:]

    def check_writable(self) -> None:
        if self.original is not None and not os.access(self.file, os.W_OK):
            raise StorageError(
                f"{self.file} is read-only", hint="Make it writable, then run this again."
            )

    def save(self) -> None:
        """Write through a symlink, and keep the file's mode."""
        if self._read() != self.original:
            raise StorageError(f"{self.file} has just changed", hint="Run this again.")
        with explained("write", self.file):
            if self.text is None:
                self.file.resolve().unlink()
                return
            mode = 0o600 if self.original is None else stat.S_IMODE(self.file.stat().st_mode)
            write_file(self.file, self.text.encode(), mode)
            self.file.chmod(mode)

    def _edit(self, change: Any, *arguments: Any) -> None:
        old = self.text or ""
        body = old.removeprefix(_BOM)
        newline = "\r\n" if 0 < body.count("\r\n") == body.count("\n") else "\n"
        edited = change(body.replace(newline, "\n"), *arguments).replace("\n", newline)
        self.text = new = old[: len(old) - len(body)] + edited
        # No edit may leave settings that the host cannot read.
        self.get(())
        start = _shared_length(old, new)
        tail = _shared_length(old[start:][::-1], new[start:][::-1])
        self.undo.append((start, len(new) - tail, old[start : len(old) - tail]))

    def _read(self) -> str | None:
        with explained("read", self.file):
            try:
                with self.file.open("rb") as file:
                    content = file.read(_MAX_BYTES + 1)
                if len(content) > _MAX_BYTES:
                    raise self._unusable(f"is larger than {_MAX_BYTES >> 20} MiB")
                return content.decode("utf-8")
            except FileNotFoundError:
                return None
            except UnicodeDecodeError as error:
                raise self._unusable("is not saved as UTF-8") from error

    def _unusable(self, cause: str) -> InvalidConfig:
        return InvalidConfig(
            f"{self.file} {cause}", hint="It was left alone. Mend it, then run this again."
        )


def _shared_length(one: str, other: str) -> int:
    lengths = range(1, min(len(one), len(other)) + 1)
    return bisect_left(lengths, True, key=lambda length: not other.startswith(one[:length]))
