"""The search index of some folders, kept equal to their files."""

import marshal
import os
import sqlite3
import time
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path

from pumice.errors import PumiceError, StorageError
from pumice.search.index_rows import IndexRows
from pumice.search.index_update import batches, digest
from pumice.search.indexed_folders import IndexedFolders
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

    rows: IndexRows

    def __init__(self, folders: IndexedFolders, file: Path) -> None:
        self.folders = folders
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
        """Index every change. Rebuild a damaged index, and keep an unwritable one in memory."""
        with_recovery(
            lambda: self._refresh(progress), discard=self.discard, fall_back=self._keep_in_memory
        )

    def is_within(self, seconds: float) -> bool:
        """Tell whether the watcher was asked this recently, and nothing is known to differ."""
        # Pumice writes to its own folder, and whoever asked for that expects to find it at once.
        watched = self._watcher is not None and not self.outdated and not self.folders.root
        return watched and time.monotonic() - self._asked < seconds

    def current(self, path: str, card: Card, indexed: bytes) -> tuple[Card, str] | None:
        """Return a note's card and body as its file now has them, or None if it is gone."""
        try:
            data = self.folders.store.read(path)
        except PumiceError:
            self.outdated.add(path)
            return None
        if digest(data) == indexed:
            return card, body_of(data, card)
        self.outdated.add(path)
        note = read_note(path, data, in_root=self.folders.in_root(path))
        return note and (note.card, note.document.body)

    def close(self) -> None:
        self._stop_watching()
        if self._is_open:
            self._is_open = False
            self.rows.db.close()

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
            self.rows = IndexRows(self.file, scratch=bool(self.notice))
            self._is_open = True
        outdated, self.outdated, self._asked = self.outdated, set(), time.monotonic()
        try:
            if self._watcher and (touched := self._watcher.changes()) is not None:
                self._update(self._changes_at(touched | outdated), progress)
                if self._asked - self._listed > _RELISTING_SECONDS:
                    self._compare_listing(set(), progress)
            else:
                # Watching starts before the listing, so that nothing falls between the two.
                self._start_watching()
                self._compare_listing(outdated, progress)
        except BaseException:
            # The watcher reports each change once, so only a listing can find what was not indexed.
            self._stop_watching()
            raise

    def _start_watching(self) -> None:
        self._stop_watching()
        if self._size >= _WORTH_WATCHING and (folder := self.folders.store.file("")):
            self._watcher = Watcher(folder)
            if self._watcher.changes() is None:
                self._stop_watching()

    def _stop_watching(self) -> None:
        if self._watcher:
            self._watcher.close()
        self._watcher = None

    def _compare_listing(self, outdated: set[str], progress: Progress | None) -> None:
        listing, self._listed = self.folders.list(), self._asked
        self._size = len(listing)
        self.lists_memories = any(map(self.folders.holds_memories, listing))
        # From version 3 on, marshal can give different bytes for two equal listings.
        fingerprint = digest(marshal.dumps(listing, 2))
        if outdated or not self.rows.matches_listing(fingerprint):
            changed = changes(listing, self.rows.stamps())
            if self._update(
                changed | dict.fromkeys(outdated & listing.keys(), UNSETTLED), progress
            ):
                self.rows.set_listing(fingerprint)

    def _changes_at(self, touched: Iterable[str]) -> Changes:
        changed: Changes = {}
        for path in touched:
            file = self.folders.store.file(path) or ""
            is_link = os.path.islink(file)
            listing = self.folders.list(path) if os.path.isdir(file) and not is_link else {}
            changed |= changes(listing, self.rows.stamps(path))
            if path.endswith((".md", ".MD")) and self.folders.covers(path):
                changed[path] = None if is_link else UNSETTLED
        return changed

    def _update(self, changed: Changes, progress: Progress | None) -> bool:
        """Commit in batches, so that an interruption loses one. Tell whether all has settled."""
        # A memory's file name quotes its title, which must not outlast `forget` here.
        work = {path: at for path, at in changed.items() if not self.folders.holds_memories(path)}
        indexed = {path: self.rows.digest(path) for path in work}
        done, settled = 0, True
        with closing(batches(self.folders, work, indexed)) as reading:
            for batch in reading:
                self.rows.store(batch)
                settled &= all(
                    entry.stamp != UNSETTLED if entry else changed[path] is None
                    for path, entry in batch.items()
                )
                done += len(batch)
                if progress:
                    progress(done, len(work))
        return settled
