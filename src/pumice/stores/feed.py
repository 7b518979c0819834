"""A change feed, and what the stores that follow one have in common."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from hashlib import sha256
from typing import NamedTuple

from pumice.stores.port import MAX_NOTE_BYTES, NoSuchNote, NoteTooLarge, Stamp, checked_path


class Changes(NamedTuple):
    """The notes that were written after some cursor.

    A feed keeps no name of a deleted note, as a name quotes a title. After a deletion, and for a
    cursor that it does not know, it gives the `whole` listing instead.
    """

    cursor: str
    whole: bool
    stamps: dict[str, Stamp]

    def then(self, later: Changes) -> Changes:
        """Return this whole listing, brought up to date."""
        if later.whole:
            return later
        stamps = self.stamps | later.stamps if later.stamps else self.stamps
        return Changes(later.cursor, True, stamps)


NOTHING = Changes("", True, {})


def stamp_of(note: bytes) -> Stamp:
    # Cut to 52 bits, as some JSON readers hold every number as a double.
    return int(sha256(note).hexdigest()[:13], 16) or 1


class FeedStore(ABC):
    """The reading half of a Store that lists by following a feed, and reads in batches."""

    def __init__(self) -> None:
        self._ahead: dict[str, bytes | None] = {}

    def list(self, folder: str) -> dict[str, Stamp]:
        prefix = f"{checked_path(folder)}/" if folder else ""
        self._ahead = {}
        return {path: stamp for path, stamp in self._listing().items() if path.startswith(prefix)}

    def read(self, path: str, limit: int = MAX_NOTE_BYTES) -> bytes:
        if path not in self._ahead:
            self._ahead |= self._fetch([checked_path(path)])
        if (note := self._ahead.pop(path, None)) is None:
            raise NoSuchNote(path)
        if len(note) > limit:
            raise NoteTooLarge(path, limit)
        return note

    def read_ahead(self, paths: Collection[str]) -> None:
        self._ahead = dict(self._fetch([*map(checked_path, paths)])) if paths else {}

    def file(self, path: str) -> None:
        return None

    @abstractmethod
    def _listing(self) -> Mapping[str, Stamp]:
        """Return the stamp of every note, as of now."""

    @abstractmethod
    def _fetch(self, paths: Sequence[str]) -> Mapping[str, bytes | None]:
        """Return the first note and as many more as suits, with None for one that is absent."""
