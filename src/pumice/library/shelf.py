"""One extent's index, kept equal to its files."""

import marshal
import os
import sqlite3
from collections.abc import Callable, Iterable, Mapping
from hashlib import sha256
from pathlib import Path

from pumice.database import discard_database, is_corruption
from pumice.errors import PumiceError, StorageError, Unavailable
from pumice.library.extent import Extent
from pumice.library.note import Card, body_of, read_note
from pumice.library.register import Entry, Register
from pumice.library.watcher import Watcher
from pumice.notes.links import linked_names
from pumice.notes.names import original_name
from pumice.stores.port import UNSETTLED, NoSuchNote, NoteTooLarge, Stamp

Progress = Callable[[int, int], None]
"""Is told how many notes are indexed, and how many there are to index."""

_BATCH_NOTES = 2000
_BATCH_CHARACTERS = 8_000_000
# Listing fewer notes than this costs no more than asking a watcher.
_WORTH_WATCHING = 200


class Shelf:
    """The first `refresh` lists every file. Later ones ask a watcher, where that pays."""

    register: Register

    def __init__(self, extent: Extent, file: Path) -> None:
        self.extent = extent
        self.file = file
        self.notice = ""
        self.outdated: set[str] = set()
        """Notes that turned out to differ from the index."""
        self._is_open = False
        self._size = 0
        self._watcher: Watcher | None = None

    def refresh(self, progress: Progress | None) -> None:
        """Take in every change. Rebuild a damaged index, and keep an unwritable one in memory."""
        rebuilt = False
        while True:
            try:
                return self._refresh(progress)
            except sqlite3.Error as error:
                if is_corruption(error) and not rebuilt:
                    rebuilt = True
                    self.discard()
                elif self.notice:
                    raise StorageError(
                        f"Cannot use the index {self.file}: {error}", hint="Delete it, then retry."
                    ) from error
                else:
                    self.close()
                    self.notice = f"The index cannot be saved in {self.file.parent}: {error}."

    def current(self, path: str, card: Card) -> tuple[Card, str] | None:
        """Return a note's card and body as its file now has them, or None if it is gone."""
        try:
            data = self.extent.store.read(path)
        except PumiceError:
            self.outdated.add(path)
            return None
        if _digest(data) == self.register.version(path)[1]:
            return card, body_of(data, card)
        self.outdated.add(path)
        note = read_note(path, data, in_root=self.extent.in_root(path))
        return note and (note.card, note.document.body)

    def close(self) -> None:
        self._stop_watching()
        if self._is_open:
            self._is_open = False
            self.register.db.close()

    def discard(self) -> None:
        self.close()
        discard_database(self.file)

    def _refresh(self, progress: Progress | None) -> None:
        if not self._is_open:
            self.register = Register(self.file, scratch=bool(self.notice))
            self._is_open = True
        outdated, self.outdated = self.outdated, set()
        try:
            if self._watcher and (touched := self._watcher.changes()) is not None:
                self._take_in(self._changes_at(touched | outdated), progress)
            else:
                # Watching starts before the listing, so that nothing falls between the two.
                self._start_watching()
                self._take_listing(outdated, progress)
        except BaseException:
            # The events are spent, so only a listing can find what was not taken in.
            self._stop_watching()
            raise

    def _start_watching(self) -> None:
        self._stop_watching()
        if self._size >= _WORTH_WATCHING and (folder := self.extent.store.file("")):
            self._watcher = Watcher(folder)
            if self._watcher.changes() is None:
                self._stop_watching()

    def _stop_watching(self) -> None:
        if self._watcher:
            self._watcher.close()
        self._watcher = None

    def _take_listing(self, outdated: set[str], progress: Progress | None) -> None:
        listing = self.extent.list()
        self._size = len(listing)
        # Later versions of the format depend on which objects happen to be shared.
        digest = _digest(marshal.dumps(listing, 2))
        if outdated or not self.register.matches_listing(digest):
            changes = dict.fromkeys(outdated & listing.keys(), UNSETTLED)
            changes_found = _differences(listing, self.register.stamps())
            if self._take_in({**changes_found, **changes}, progress):
                self.register.set_listing(digest)

    def _changes_at(self, touched: Iterable[str]) -> dict[str, Stamp | None]:
        changes: dict[str, Stamp | None] = {}
        for path in touched:
            file = self.extent.store.file(path) or ""
            is_link = os.path.islink(file)
            listing = self.extent.list(path) if os.path.isdir(file) and not is_link else {}
            changes |= _differences(listing, self.register.stamps(path))
            if path.endswith((".md", ".MD")) and self.extent.covers(path):
                changes[path] = None if is_link else UNSETTLED
        return changes

    def _take_in(self, changes: Mapping[str, Stamp | None], progress: Progress | None) -> bool:
        """Commit in batches, so that an interruption loses one. Tell whether all has settled."""
        entries: dict[str, Entry | None] = {}
        restamped: dict[str, Stamp] = {}
        characters, settled = 0, True
        for done, (path, stamp) in enumerate(changes.items(), 1):
            known_stamp, known_digest = self.register.version(path)
            # Another process may have got to this note first.
            if stamp != known_stamp or stamp == UNSETTLED:
                entry = None if stamp is None else self._read(path, stamp, known_digest)
                settled &= entry.stamp != UNSETTLED if entry else stamp is None
                if not (entry and entry.digest and entry.digest == known_digest):
                    entries[path] = entry
                    characters += len(entry.document.body) if entry and entry.document else 0
                elif entry.stamp != known_stamp:
                    restamped[path] = entry.stamp
            full = len(entries) >= _BATCH_NOTES or characters >= _BATCH_CHARACTERS
            if (entries or restamped) and (full or done == len(changes)):
                self.register.store(entries, restamped)
                entries, restamped, characters = {}, {}, 0
            if progress:
                progress(done, len(changes))
        return settled

    def _read(self, path: str, stamp: Stamp, known_digest: bytes) -> Entry | None:
        if self.extent.holds_memories(path):
            return Entry(stamp)
        try:
            data = self.extent.store.read(path)
        except NoSuchNote:
            return None
        except Unavailable:
            raise
        except NoteTooLarge:
            return Entry(stamp, card=Card(problem="It is over the limit of 10 MiB"))
        except PumiceError as error:
            cause = error.message.rpartition(": ")[2].encode("utf-8", "replace").decode()
            return Entry(UNSETTLED, card=Card(problem=f"It cannot be read ({cause})"))
        if (digest := _digest(data)) == known_digest:
            return Entry(stamp, digest)
        if (note := read_note(path, data, in_root=self.extent.in_root(path))) is None:
            return Entry(stamp, digest)
        card, document = note
        if original_name(path) != path:
            card = card._replace(problem="It is a conflict copy: merge it into the original")
        return Entry(stamp, digest, card, document, frozenset(linked_names(document.body)))


def _differences(
    listing: Mapping[str, Stamp], known: Mapping[str, Stamp]
) -> dict[str, Stamp | None]:
    """Map gone notes to None, and those that must be read again to their stamps."""
    changes: dict[str, Stamp | None] = dict.fromkeys(known.keys() - listing.keys())
    for path, stamp in sorted(listing.items()):
        if stamp == UNSETTLED or known.get(path) != stamp:
            changes[path] = stamp
    return changes


def _digest(data: bytes) -> bytes:
    return sha256(data).digest()[:16]
