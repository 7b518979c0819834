"""Writes that leave the old state or the new one, whenever the process dies."""

import errno
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pumice.errors import StorageError

_STAGED = ".pumice-{}.tmp"
_WINDOWS_RETRY_SECONDS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5)
# The hint never suggests another folder, as other processes would not find what is saved there.
UNWRITABLE_HINT = (
    "In an agent's sandbox, save with Pumice's MCP tools, such as `remember`, which run outside it."
    " Otherwise check the folder's permissions, and that its disk is writable and has space."
)
_REFUSALS = (errno.EROFS, errno.EPERM, errno.EACCES)
_HINTS = {
    errno.ENOSPC: "Free some space, then try again.",
    errno.EDQUOT: "Free some space, then try again.",
    errno.EFBIG: "Raise the file size limit, then try again.",
}


@contextmanager
def explained(action: str, path: Path) -> Iterator[None]:
    """Turn the system's error into one that names the file and the next step."""
    try:
        yield
    except OSError as error:
        hint = _HINTS.get(error.errno or 0, "Check the path and its permissions, then try again.")
        if error.errno in _REFUSALS and action not in ("read", "list"):
            hint = UNWRITABLE_HINT
        cause = error.strerror or str(error)
        raise StorageError(f"Cannot {action} {path}: {cause}", hint=hint) from error


def stage(target: Path, data: bytes, mode: int = 0o666) -> Path:
    """Put the bytes on disk beside `target`, under a name that scans and Obsidian skip."""
    temporary = target.with_name(_STAGED.format(os.urandom(8).hex()))
    try:
        with open(temporary, "xb", opener=lambda path, flags: os.open(path, flags, mode)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
    except BaseException:
        discard(temporary)
        raise
    return temporary


def rename_new(source: Path, target: Path) -> None:
    """Rename, raising FileExistsError instead of overwriting."""
    try:
        os.link(source, target)
    except FileExistsError:
        raise
    except OSError:
        # FAT, Android and many network drives have no hard links.
        if os.path.lexists(target):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), target) from None
        source.rename(target)
    else:
        source.unlink()


def rename_over(source: Path, target: Path) -> None:
    """Rename onto a file. Windows refuses while a reader or a virus scanner has that open."""
    for seconds in _WINDOWS_RETRY_SECONDS if sys.platform == "win32" else ():
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(seconds)
    source.replace(target)


def write_file(path: Path, data: bytes, mode: int = 0o600) -> None:
    """Create or replace a file durably, through a symlink if it is one."""
    with explained("write", path):
        path = Path(os.path.realpath(path))
        make_folders(path.parent, 0o700)
        temporary = stage(path, data, mode)
        try:
            rename_over(temporary, path)
        finally:
            discard(temporary)
        sync_folder(path.parent)


def make_folders(folder: Path, mode: int = 0o777) -> None:
    """Create the folder and its parents, so that they too survive a power cut."""
    if not folder.is_dir():
        # A drive letter that is not there is its own parent.
        if folder.parent != folder:
            make_folders(folder.parent, mode)
        folder.mkdir(mode, exist_ok=True)
        sync_folder(folder.parent)


def sync_folder(folder: Path) -> None:
    """Make the folder's list of names durable, where the system can."""
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):
                raise
        finally:
            os.close(descriptor)


def discard_staged(folder: Path) -> None:
    """Remove what killed writers staged beneath the folder. No writer may be at work there."""
    for leftover in folder.rglob(_STAGED.format("*")):
        with explained("delete", leftover):
            leftover.unlink(missing_ok=True)


def discard(path: Path) -> None:
    """Remove a leftover, if that is possible."""
    with suppress(OSError):
        path.unlink()
