"""Scanning the vaults for memories: comparing each listing with the memory index."""

import os
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from pumice.errors import PumiceError, StorageError, Unavailable
from pumice.records.layout import BUILT_IN, Mount, check_format, check_present
from pumice.records.model import MAX_FILE_BYTES, REPOSITORY, Copy
from pumice.stores.changes import Changes, changes
from pumice.stores.deferred import DeferredStore
from pumice.stores.port import UNSETTLED, Stamp, Store
from pumice.workspace.index.memories import MemoryIndex
from pumice.workspace.ledger import Ledger
lazy from pumice.workspace.index.moved_notes import moved_notes
lazy from pumice.workspace.index.update import Update

# With more, a clone could use up the time that a hook has for the user's own memories.
_NEW_FILES_IN_A_HOOK, _NEW_BYTES_IN_A_HOOK = 1000, 800_000


class Scan:
    """Brings one index up to date. With nothing changed, it costs one listing of each vault."""

    def __init__(
        self,
        index: MemoryIndex,
        ledger: Ledger,
        mounts: Sequence[Mount],
        trust_seconds: float = 0,
        has_deadline: bool = False,
    ) -> None:
        self._index = index
        self._ledger = ledger
        self._mounts = mounts
        self._trust_seconds = trust_seconds
        self._has_deadline = has_deadline
        self._asked: set[str] = set()
        self.unreachable: dict[str, PumiceError] = {}

    def refresh(self, *, thorough: bool = False) -> None:
        """Index every change. `thorough` also looks for revisions filed outside their folder."""
        missing = self._index.handles("missing from")
        self._compare(thorough)
        if not thorough and set(self._index.handles("missing from")) - set(missing):
            # The ledger expects a note that this index never saw, and it may only have moved.
            self._compare(thorough=True)

    def _compare(self, thorough: bool) -> None:
        index = self._index
        asked = [m for m in self._mounts if m.id not in self.unreachable and not self._trusts(m)]
        self._asked.update(mount.id for mount in asked)
        found = {}
        for mount in asked:
            try:
                known = index.stamps(mount.id)
                listing = self._list(mount, known, thorough)
            except StorageError as error:
                self.unreachable[mount.id] = error
                continue
            if listing != known or UNSETTLED in listing.values():
                found[mount.id] = changes(listing, known or {})
        # Checked after the listings: another process may have stored a changed file meanwhile, so
        # that it looks unchanged here, and not yet have settled its memory.
        current = (self._ledger.serial(), [mount.id for mount in self._mounts])
        if found or index.bookmark("position", None) != current or index.unsettled(1):
            self._update(found, {})
        for mount in asked:
            if isinstance(mount.store, DeferredStore):
                failure = self.unreachable.get(mount.id)
                answer = (time.time(), failure and (failure.message, failure.hint))
                index.set_bookmark(f"answer {mount.id}", answer)

    def _trusts(self, mount: Mount) -> bool:
        """Tell whether a remote vault answered or failed so recently that it is not asked again."""
        if not self._trust_seconds:
            return False
        when, failure = self._index.bookmark(f"answer {mount.id}", (0.0, None))
        if not 0 <= time.time() - when < self._trust_seconds:
            return False
        if failure:
            self.unreachable[mount.id] = Unavailable(failure[0], hint=failure[1])
        return True

    def record(self, written: Mapping[Copy, bytes | None], deleted: Iterable[Copy] = ()) -> None:
        """Index this process's own changes, without listing or parsing anything."""
        self._update({}, {**written, **dict.fromkeys(deleted)})

    def _update(self, found: Mapping[str, Changes], own: Mapping[Copy, bytes | None]) -> None:
        update = Update(self._index, self._ledger, self._mounts)
        for mount in self._mounts:
            if written := {copy: data for copy, data in own.items() if copy.vault == mount.id}:
                update.put_own(mount, written)
            try:
                if mount.id in found:
                    update.read_changed(mount, found[mount.id])
            except Unavailable as error:
                self.unreachable[mount.id] = error
        update.settle({mount.id for mount in self._mounts} - self._asked | self.unreachable.keys())

    def _list(
        self, mount: Mount, known: Mapping[str, Stamp] | None, thorough: bool
    ) -> dict[str, Stamp]:
        if mount.id == REPOSITORY:
            files = mount.store.list(mount.root)
            # A known file never waits, or its old text would be served.
            new = sorted(files.keys() - (known or ())) if self._has_deadline else []
            for path in _too_much_for_a_hook(mount.store, new):
                del files[path]
            return files
        (check_format if mount.id == BUILT_IN else check_present)(mount)
        listing: dict[str, Stamp] = {}
        for folder in mount.folders:
            listing |= mount.store.list(folder)
        searching = thorough or bool(self._index.find("missing from", mount.id))
        if known is not None and not searching and known.keys() <= listing.keys():
            return listing
        return listing | moved_notes(mount, listing, known or {}, self._index, searching=searching)


def _too_much_for_a_hook(store: Store, paths: Sequence[str]) -> Sequence[str]:
    """Return the new files that wait for the next hook."""
    size = 0
    for count, path in enumerate(paths):
        if count == _NEW_FILES_IN_A_HOOK or size > _NEW_BYTES_IN_A_HOOK:
            return paths[count:]
        with suppress(OSError):
            size += min(os.path.getsize(store.file(path) or ""), MAX_FILE_BYTES)
    return ()
