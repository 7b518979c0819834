"""The one port through which notes are listed, read and written."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Protocol

from pumice.errors import Conflict, InvalidInput, LimitExceeded, NotFound

MAX_NOTE_BYTES = 10 * 1024 * 1024

# A stamp differs whenever the note does. UNSETTLED promises nothing: read the note again.
Stamp = int
UNSETTLED: Stamp = 0


class Store(Protocol):
    """A tree of notes. Paths are relative to the vault and use forward slashes.

    Every method raises Unavailable when the store cannot be reached.
    """

    def list(self, folder: str) -> dict[str, Stamp]:
        """Return the Markdown notes beneath the folder, less hidden ones; "" is the whole vault."""

    def read(self, path: str, limit: int = MAX_NOTE_BYTES) -> bytes:
        """Return a note's bytes. Raises NoSuchNote, or NoteTooLarge past the limit."""

    def read_ahead(self, paths: Collection[str]) -> None:
        """Announce that these notes will be read, so a remote store can fetch them together."""

    def create(self, notes: Mapping[str, bytes]) -> None:
        """Add all of the notes or none. Raises NoteExists when a path holds other bytes."""

    def replace(self, path: str, old: bytes, new: bytes) -> None:
        """Overwrite a note. Raises NoteChanged unless it still holds `old`."""

    def move(self, source: str, target: str) -> None:
        """Rename a note. Raises NoSuchNote or NoteExists."""

    def delete(self, path: str) -> None:
        """Remove a note, if it is there."""

    def file(self, path: str) -> Path | None:
        """Return where the note lies on this machine, if it does."""


class NoSuchNote(NotFound):
    """The store is reachable and has no note at that path."""

    def __init__(self, path: str) -> None:
        super().__init__(f"There is no note {path}", hint="Check the path, relative to the vault.")


class NoteExists(Conflict):
    """The path is taken, and its bytes are left alone."""

    def __init__(self, path: str) -> None:
        super().__init__(f"{path} already holds other text", hint="Move that note, then retry.")


class NoteChanged(Conflict):
    """The note is no longer the one that the caller read."""

    def __init__(self, path: str) -> None:
        super().__init__(f"{path} changed since it was read", hint="Read it again, then retry.")


class NoteTooLarge(LimitExceeded):
    """The note is larger than the caller will read."""

    def __init__(self, path: str, limit: int) -> None:
        super().__init__(f"{path} is over the limit of {limit // 1024} KiB", hint="Shorten it.")


def checked_path(path: str) -> str:
    """Refuse a path that is not a plain way down to a visible note."""
    parts = path.replace("\\", "/").split("/")
    if "\0" in path or any(not part or part.startswith(".") for part in parts):
        raise InvalidInput(
            f"{path!r} is not a path inside the vault",
            hint="Give it from the top of the vault, with forward slashes.",
        )
    return path
