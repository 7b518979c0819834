"""A Store over Obsidian's Local REST API. docs/obsidian-api.md has the races that remain."""

import re
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from hashlib import sha256

from pumice.errors import InvalidInput, PumiceError, Unavailable
from pumice.stores.obsidian_plugin import Plugin, among, beneath
from pumice.stores.port import (
    MAX_NOTE_BYTES,
    UNSETTLED,
    NoSuchNote,
    NoteChanged,
    NoteExists,
    NoteTooLarge,
    Stamp,
    checked_path,
)
from pumice.system.http import CALL_SECONDS, deadline

_FIRST_WITH_MOVE = (4, 1, 0)
_FIRST_WITHOUT_TRAVERSAL = (4, 1, 3)
_RESERVED_SEGMENTS = {"heading", "block", "frontmatter"}
# A search for text reads every note of the vault, so a few notes are cheaper to fetch one by one.
_SMALLEST_BATCH = 32
_LARGEST_BATCH = 500
_MAX_BATCHED_BYTES = 64 * 1024
_INDEX_PATIENCE_SECONDS = 0.3
_FAILING_CLEANUP_SECONDS = 0.3
_STAGED = "pumice-staged-"


class ObsidianStore:
    """The vault that is open in Obsidian, for one command: each tree is listed only once."""

    def __init__(self, url: str, key: str, root: str, certificate: str = "") -> None:
        self._plugin = Plugin(url, key, certificate)
        self._root = root
        self._marker = f"{root}/Vault.md"
        self._trees: dict[str, dict[str, Stamp]] = {}
        self._fetched: dict[str, bytes] = {}
        # Whether each path that this instance touched exists. The index may not know yet.
        self._own: dict[str, bool] = {}
        self._leftovers: set[str] = set()

    def verify(self) -> list[str]:
        """Refuse a server, key or root that cannot work, and return warnings about the rest."""
        _check_creatable(self._marker)
        warnings = []
        if self._plugin.version < _FIRST_WITHOUT_TRAVERSAL:
            warnings.append(
                "Before 4.1.3, the Local REST API lets its key reach files outside the vault. "
                "Update the plugin."
            )
        if self._plugin.certificate_is_due():
            warnings.append(
                "The Local REST API asks for a new certificate. "
                "Regenerate it in the plugin's settings, then run `pumice connect` again."
            )
        return warnings

    def list(self, folder: str) -> dict[str, Stamp]:
        tree = self._tree(folder and checked_path(folder))
        prefix = f"{folder}/" if folder else ""
        return {
            path: stamp
            for path, stamp in (tree | dict.fromkeys(self._own, UNSETTLED)).items()
            if path.startswith(prefix) and self._own.get(path, True)
        }

    def read(self, path: str, limit: int = MAX_NOTE_BYTES) -> bytes:
        data = self._fetched.get(path)
        if data is None:
            # Obsidian's index can lag, so a note that it lacks is asked for directly.
            return self._current(path, limit)
        if len(data) > limit:
            raise NoteTooLarge(path, limit)
        return data

    def read_ahead(self, paths: Collection[str]) -> None:
        wanted = [path for path in paths if path not in self._fetched and path not in self._own]
        for start in range(0, len(wanted) - _SMALLEST_BATCH + 1, _LARGEST_BATCH):
            batch = among(wanted[start : start + _LARGEST_BATCH], _MAX_BATCHED_BYTES)
            for path, note in (self._plugin.search(batch, with_text=True) or {}).items():
                if note.data is not None:
                    self._fetched[path] = note.data

    def create(self, notes: Mapping[str, bytes]) -> None:
        missing = {path: data for path, data in notes.items() if not self._has_already(path, data)}
        for path in missing:
            _check_creatable(path)
        ours: set[str] = set()
        try:
            for path, data in missing.items():
                self._add(path, data, ours)
        except PumiceError as error:
            failing = isinstance(error, Unavailable)
            seconds = _FAILING_CLEANUP_SECONDS if failing else CALL_SECONDS
            with suppress(Unavailable), deadline(seconds):
                for path in ours:
                    self._remove(path)
            raise
        self._sweep()

    def replace(self, path: str, old: bytes, new: bytes) -> None:
        if not self._holds(path, old) or not self._write(path, new):
            raise NoteChanged(path)
        self._sweep()

    def move(self, source: str, target: str) -> None:
        _check_creatable(target)
        data = self._current(source)
        if self._renamed(source, target):
            return
        with suppress(NoSuchNote):
            self._holds(target, data)
            raise NoteExists(target)
        if not self._write(target, data):
            raise NoteExists(target)
        if not self._holds(source, data):
            self._remove(target)
            raise NoteChanged(source)
        self.delete(source)

    def delete(self, path: str) -> None:
        self._remove(path)
        self._sweep()

    def file(self, path: str) -> None:
        return None

    def _tree(self, folder: str) -> dict[str, Stamp]:
        for top, tree in self._trees.items():
            if _within(folder, top):
                return tree
        top = self._root if _within(folder, self._root) else folder
        if (notes := self._plugin.search(beneath(top))) is not None:
            stamps = {path: note.stamp for path, note in notes.items()}
        else:
            top, stamps = folder, dict.fromkeys(self._plugin.names(folder), UNSETTLED)
        # Staged copies are hidden, or an interrupted write would look done and not be retried.
        self._leftovers.update(filter(_is_staged, stamps))
        self._trees[top] = {p: stamp for p, stamp in stamps.items() if p not in self._leftovers}
        return self._trees[top]

    def _sweep(self) -> None:
        """Delete the staged copies that a listing showed. A writer that loses one falls back."""
        with suppress(Unavailable):
            while self._leftovers:
                self._remove(self._leftovers.pop())

    def _remove(self, path: str) -> None:
        self._plugin.delete(path)
        self._note(path, exists=False)

    def _note(self, path: str, *, exists: bool) -> None:
        self._fetched.pop(path, None)
        self._own[path] = exists and path.endswith((".md", ".MD")) and not _is_staged(path)

    def _current(self, path: str, limit: int = MAX_NOTE_BYTES) -> bytes:
        """Return what is on disk now, whatever was fetched before."""
        self._fetched.pop(path, None)
        data = self._plugin.get(path, limit)
        if data is None:
            raise NoSuchNote(path)
        return data

    def _holds(self, path: str, data: bytes) -> bool:
        """Compare a note with the bytes. Raises NoSuchNote."""
        try:
            return self._current(path, len(data)) == data
        except NoteTooLarge:
            return False

    def _has_already(self, path: str, data: bytes) -> bool:
        """Tell a path that holds the bytes from a free one. Raises NoteExists for any other."""
        try:
            if not self._holds(path, data):
                raise NoteExists(path)
        except NoSuchNote:
            return False
        self._note(path, exists=True)
        return True

    def _put(self, path: str, data: bytes) -> None:
        # A request that times out may still take effect.
        self._note(path, exists=True)
        self._plugin.put(path, data)

    def _write(self, path: str, data: bytes) -> bool:
        """Overwrite a path, and tell whether it then holds the bytes."""
        self._put(path, data)
        return self._holds(path, data)

    def _add(self, path: str, data: bytes, ours: set[str]) -> None:
        """Create one note, keeping in `ours` the paths that a failure must take back."""
        moved = False
        if self._plugin.version >= _FIRST_WITH_MOVE:
            staged = _staging_path(path, data)
            ours.add(staged)
            self._put(staged, data)
            with suppress(NoteExists):
                moved = self._renamed(staged, path)
            if not moved:
                self._remove(staged)
            ours.remove(staged)
        if not moved:
            if self._has_already(path, data):
                return
            self._put(path, data)
        if not self._has_already(path, data):
            raise Unavailable(
                f"Obsidian accepted {path} but does not have it",
                hint="Check that nothing moves new notes out of that folder, then retry.",
            )
        ours.add(path)

    def _renamed(self, source: str, target: str) -> bool:
        """Try MOVE, the only verb that refuses to overwrite. Raises NoteExists."""
        if self._plugin.version < _FIRST_WITH_MOVE:
            return False
        patience = time.monotonic() + _INDEX_PATIENCE_SECONDS
        while not self._plugin.rename(source, target):
            if time.monotonic() > patience:
                return False
            time.sleep(0.03)
        self._note(source, exists=False)
        self._note(target, exists=True)
        return True


def _within(folder: str, top: str) -> bool:
    return not top or f"{folder}/".startswith(f"{top}/")


def _staging_path(path: str, data: bytes) -> str:
    # The name is fixed, so a retry reuses a leftover that Obsidian has not indexed yet.
    folder, slash, _ = path.rpartition("/")
    digest = sha256(path.encode(errors="surrogatepass") + b"\0" + data).hexdigest()
    return f"{folder}{slash}{_STAGED}{digest[:16]}.md"


def _is_staged(path: str) -> bool:
    return _STAGED in path and bool(re.search(rf"(?:^|/){_STAGED}[0-9a-f]{{16}}\.md$", path))


def _check_creatable(path: str) -> None:
    if reserved := _RESERVED_SEGMENTS.intersection(checked_path(path).split("/")):
        raise InvalidInput(
            f"Obsidian's Local REST API cannot create notes in a folder named {min(reserved)}",
            hint="Choose another folder name, or connect to the vault's folder.",
        )
