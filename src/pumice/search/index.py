"""One extent's index, kept equal to its files."""

import marshal
import os
import sqlite3
import time
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path

from pumice.errors import PumiceError, StorageError
from pumice.search.folder_rules import Extent
from pumice.search.index_rows import IndexRows
from pumice.search.index_update import batches, digest
from pumice.search.note import Card, body_of, read_note
from pumice.search.watcher import Watcher
from pumice.stores.changes import Changes, changes
from pumice.stores.port import UNSETTLED
from pumice.system.database import discard_database, with_recovery

Progress = Callable[[int, int], None]
"""Is told how many notes are indexed, and how many there are to index."""

# Listing fewer notes than this costs no more than asking a watcher.
_WORTH_WATCHING = 200
# A network drive reports no change that another machine made, so only a listing finds those.
_RELISTING_SECONDS = 30


class FolderIndex:
    """The first `refresh` lists every file. Later ones ask a watcher, where that pays."""

    register: IndexRows

    def __init__(self, extent: Extent, file: Path) -> None:
        self.extent = extent
        self.file = file
        self.notice = ""
        self.outdated: set[str] = set()
        """Notes that turned out to differ from the index."""
        self.lists_memories = False
        self._is_open = False
        self._size = 0
        self._asked = self._listed = 0.0
        self._watcher: Watcher | None = None

    def refresh(self, progress: Progress | None) -> None:
        """Take in every change. Rebuild a damaged index, and keep an unwritable one in memory."""
        with_recovery(
            lambda: self._refresh(progress), discard=self.discard, fall_back=self._keep_in_memory
        )

    def is_within(self, seconds: float) -> bool:
        """Tell whether the watcher was asked this recently, and nothing is known to differ."""
        # Pumice writes to its own folder, and whoever asked for that expects to find it at once.
        watched = self._watcher is not None and not self.outdated and not self.extent.root
        return watched and time.monotonic() - self._asked < seconds

    def current(self, path: str, card: Card, indexed: bytes) -> tuple[Card, str] | None:
        """Return a note's card and body as its file now has them, or None if it is gone."""
        try:
            data = self.extent.store.read(path)
        except PumiceError:
            self.outdated.add(path)
            return None
        if digest(data) == indexed:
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

    def _keep_in_memory(self, error: sqlite3.Error) -> None:
        if self.notice:
            raise StorageError(
                f"Cannot use the index {self.file}: {error}", hint="Delete it, then retry."
            ) from error
        self.close()
        self.notice = f"The index cannot be saved in {self.file.parent}: {error}."

    def _refresh(self, progress: Progress | None) -> None:
        if not self._is_open:
            self.register = IndexRows(self.file, scratch=bool(self.notice))
            self._is_open = True
        outdated, self.outdated, self._asked = self.outdated, set(), time.monotonic()
        try:
            if self._watcher and (touched := self._watcher.changes()) is not None:
                self._take_in(self._changes_at(touched | outdated), progress)
                if self._asked - self._listed > _RELISTING_SECONDS:
                    self._take_listing(set(), progress)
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
        listing, self._listed = self.extent.list(), self._asked
        self._size = len(listing)
        self.lists_memories = any(map(self.extent.holds_memories, listing))
        # Later versions of the format depend on which objects happen to be shared.
        fingerprint = digest(marshal.dumps(listing, 2))
        if outdated or not self.register.matches_listing(fingerprint):
            changed = changes(listing, self.register.stamps())
            if self._take_in(
                changed | dict.fromkeys(outdated & listing.keys(), UNSETTLED), progress
            ):
                self.register.set_listing(fingerprint)

    def _changes_at(self, touched: Iterable[str]) -> Changes:
        changed: Changes = {}
        for path in touched:
            file = self.extent.store.file(path) or ""
            is_link = os.path.islink(file)
            listing = self.extent.list(path) if os.path.isdir(file) and not is_link else {}
            changed |= changes(listing, self.register.stamps(path))
            if path.endswith((".md", ".MD")) and self.extent.covers(path):
                changed[path] = None if is_link else UNSETTLED
        return changed

    def _take_in(self, changed: Changes, progress: Progress | None) -> bool:
        """Commit in batches, so that an interruption loses one. Tell whether all has settled."""
        # A memory's file name quotes its title, which must not outlast `forget` here.
        work = {path: at for path, at in changed.items() if not self.extent.holds_memories(path)}
        indexed = {path: self.register.digest(path) for path in work}
        done, settled = 0, True
        with closing(batches(self.extent, work, indexed)) as reading:
            for batch in reading:
                self.register.store(batch)
                settled &= all(
                    entry.stamp != UNSETTLED if entry else changed[path] is None
                    for path, entry in batch.items()
                )
                done += len(batch)
                if progress:
                    progress(done, len(work))
        return settled
