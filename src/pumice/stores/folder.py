"""A Store over a folder on this machine."""

import os
import stat
import sys
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from pumice.errors import InvalidInput, StorageError, Unavailable
from pumice.stores.platforms import evicted_name, placeholder_of, system_path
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
from pumice.system.files import (
    discard,
    explained,
    make_folders,
    rename_new,
    rename_over,
    stage,
    sync_folder,
)

# A second write within one tick of the file system's clock leaves the times as they were.
_FINE_TICK_NS = 20_000_000
_COARSE_TICK_NS = 2_000_000_000


class NotDownloaded(StorageError):
    """iCloud has the note, and has left a placeholder for it on this machine."""

    def __init__(self, path: str) -> None:
        super().__init__(
            f"iCloud has not downloaded {path}",
            hint="In Finder, choose Download Now for the vault's folder.",
        )


class FolderStore:
    """The notes beneath one folder. Links that lead out of it are not followed."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self._prefix = os.path.join(system_path(str(self.root)), "")
        self._inside: set[str] = set()

    def list(self, folder: str) -> dict[str, Stamp]:
        notes: dict[str, Stamp] = {}
        if not folder or self._leads_inside(self._joined(folder)):
            with explained("list", self.root / folder):
                self._scan(f"{folder}/" if folder else "", notes, time.time_ns())
        return notes

    def read(self, path: str, limit: int = MAX_NOTE_BYTES) -> bytes:
        location = self._locate(path)
        try:
            status = os.stat(location)
            if not stat.S_ISREG(status.st_mode):
                raise NoSuchNote(path)
            if status.st_size > limit:
                raise NoteTooLarge(path, limit)
            with open(location, "rb", buffering=0) as file:
                return file.readall()
        except FileNotFoundError, NotADirectoryError:
            raise self._absent(path) from None
        except OSError:
            with explained("read", Path(location)):
                raise

    def stamp(self, path: str) -> Stamp:
        """Return one note's stamp, as `list` would."""
        try:
            return _stamp(os.stat(self._locate(path)), time.time_ns())
        except OSError, InvalidInput:
            return UNSETTLED

    def read_ahead(self, paths: Collection[str]) -> None:
        pass

    def create(self, notes: Mapping[str, bytes]) -> None:
        targets = {path: Path(self._locate(path)) for path in notes}
        staged: dict[str, Path] = {}
        created: list[Path] = []
        try:
            # All are staged first, so a full disk fails before any of them is visible.
            for path, target in targets.items():
                if self._is_evicted(path):
                    raise NotDownloaded(path)
                with explained("write", target):
                    make_folders(target.parent)
                    staged[path] = stage(target, notes[path])
            for path, target in targets.items():
                with explained("write", target):
                    try:
                        rename_new(staged[path], target)
                        created.append(target)
                    except FileExistsError:
                        if not self._holds(path, notes[path]):
                            raise NoteExists(path) from None
                        discard(staged[path])
            for folder in {target.parent for target in created}:
                with explained("write", folder):
                    sync_folder(folder)
        except BaseException:
            for leftover in (*staged.values(), *created):
                discard(leftover)
            raise

    def replace(self, path: str, old: bytes, new: bytes) -> None:
        file = Path(self._locate(path)).resolve()
        if not os.path.isfile(file):
            raise self._absent(path)
        with explained("write", file):
            mode = stat.S_IMODE(file.stat().st_mode)
            temporary = stage(file, new, mode)
            try:
                # The umask may have narrowed the mode, and some file systems have none.
                with suppress(OSError):
                    temporary.chmod(mode)
                # Compared only after the slow staging, to catch an editor that saved meanwhile.
                if not self._holds(path, old):
                    raise NoteChanged(path)
                rename_over(temporary, file)
            finally:
                discard(temporary)
            sync_folder(file.parent)

    def move(self, source: str, target: str) -> None:
        old, new = Path(self._locate(source)), Path(self._locate(target))
        if not os.path.isfile(old):
            raise self._absent(source)
        if self._is_evicted(target):
            raise NotDownloaded(target)
        with explained("move", old):
            make_folders(new.parent)
            try:
                rename_new(old, new)
            except FileExistsError:
                raise NoteExists(target) from None
            for folder in {old.parent, new.parent}:
                sync_folder(folder)

    def delete(self, path: str) -> None:
        file = Path(self._locate(path))
        if self._is_evicted(path):
            file = Path(placeholder_of(str(file)))
        with explained("delete", file), suppress(FileNotFoundError, NotADirectoryError):
            file.unlink()
            sync_folder(file.parent)

    def file(self, path: str) -> Path:
        return self.root / path if path else self.root

    def _holds(self, path: str, data: bytes) -> bool:
        try:
            return self.read(path, len(data)) == data
        except NoSuchNote, NoteTooLarge:
            return False

    def _absent(self, path: str) -> NoSuchNote | NotDownloaded:
        return NotDownloaded(path) if self._is_evicted(path) else NoSuchNote(path)

    def _is_evicted(self, path: str) -> bool:
        location = self._joined(path)
        return os.path.lexists(placeholder_of(location)) and not os.path.lexists(location)

    def _joined(self, path: str) -> str:
        # On Windows a colon names a drive, or a hidden stream within another file.
        if os.name == "nt" and ":" in path:
            raise InvalidInput(f"{path!r} is no name on Windows", hint="Leave out the colon.")
        return self._prefix + checked_path(path).replace("/", os.sep)

    def _locate(self, path: str) -> str:
        location = self._joined(path)
        if self._passes_a_link(location) and not (
            self._leads_inside(os.path.dirname(location)) and self._leads_inside(location)
        ):
            raise InvalidInput(
                f"{path} leads out of the vault", hint="Put the note itself in place of the link."
            )
        return location

    def _passes_a_link(self, location: str) -> bool:
        """Tell whether a link lies on the path. Resolving every path would slow each read."""
        # Windows has junctions besides links.
        if sys.platform == "win32" or os.path.islink(location):
            return True
        folder = location.rpartition("/")[0]
        if len(folder) >= len(self._prefix) and folder not in self._inside:
            if self._passes_a_link(folder):
                return True
            self._inside.add(folder)
        return False

    def _leads_inside(self, location: str) -> bool:
        return os.path.join(os.path.realpath(location), "").startswith(self._prefix)

    def _scan(self, folder: str, notes: dict[str, Stamp], now: int) -> None:
        try:
            subfolders = self._scan_level(folder, notes, now)
        except FileNotFoundError, NotADirectoryError:
            return
        for subfolder in subfolders:
            # One folder that is closed to us must not hide the others.
            with suppress(PermissionError):
                self._scan(subfolder, notes, now)

    def _scan_level(self, folder: str, notes: dict[str, Stamp], now: int) -> tuple[str, ...]:
        subfolders = []
        # With a descriptor, the system does not walk the whole path again for every note.
        handle: str | int = self._prefix + folder.replace("/", os.sep)
        if sys.platform != "win32":
            handle = os.open(self._prefix + folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            with os.scandir(handle) as entries:
                for entry in entries:
                    name = entry.name
                    if name[0] == ".":
                        # A note that iCloud evicted is listed, as it may correct a memory.
                        if evicted := evicted_name(name):
                            notes.setdefault(folder + evicted, UNSETTLED)
                    elif entry.is_dir(follow_symlinks=False):
                        # A junction is a link that Windows passes off as a folder.
                        if not entry.is_junction():
                            subfolders.append(f"{folder}{name}/")
                    elif name.endswith((".md", ".MD")) and entry.is_file(follow_symlinks=False):
                        try:
                            notes[folder + name] = _stamp(entry.stat(), now)
                        except FileNotFoundError:
                            continue
        finally:
            if isinstance(handle, int):
                os.close(handle)
        return tuple(subfolders)


class ConnectedFolder(FolderStore):
    """Unavailable unless its root folder is there: an empty mount point is not an empty vault."""

    def __init__(self, vault: Path, root: str) -> None:
        super().__init__(vault)
        self._root_folder = self.root / root

    def list(self, folder: str) -> dict[str, Stamp]:
        notes = super().list(folder)
        self._require_present()
        return notes

    def read(self, path: str, limit: int = MAX_NOTE_BYTES) -> bytes:
        try:
            return super().read(path, limit)
        except NoSuchNote:
            self._require_present()
            raise

    def create(self, notes: Mapping[str, bytes]) -> None:
        self._require_present()
        super().create(notes)

    def delete(self, path: str) -> None:
        self._require_present()
        super().delete(path)

    def _require_present(self) -> None:
        if not os.path.isdir(self._root_folder):
            raise Unavailable(
                f"The vault is unavailable: there is no {self._root_folder}",
                hint="Mount its drive, or run `pumice connect` with its new path.",
            )


def _stamp(status: os.stat_result, now: int) -> Stamp:
    # The change time moves even when a sync client sets the modified time back.
    modified, changed = status.st_mtime_ns, status.st_ctime_ns
    if now - changed < _COARSE_TICK_NS or now - modified < _COARSE_TICK_NS:
        for moment in (modified, changed):
            tick = _FINE_TICK_NS if changed % 10_000_000 else _COARSE_TICK_NS
            if abs(now - moment) < tick:
                return UNSETTLED
    return hash((modified, changed, status.st_size)) or 1
