"""Keeping the catalog equal to the vaults: a diff of each listing against the last one."""

import time
from collections.abc import Iterable, Mapping, Sequence

from pumice.errors import PumiceError, StorageError, Unavailable
from pumice.records.layout import BUILT_IN, Mount, check_format, check_present
from pumice.records.model import Copy
from pumice.stores.changes import Changes, changes
from pumice.stores.deferred import DeferredStore
from pumice.stores.port import UNSETTLED, Stamp
from pumice.workspace.index.memories import MemoryIndex
from pumice.workspace.ledger import Ledger


class Scan:
    """Brings one catalog up to date. With nothing changed, it costs one listing of each vault."""

    def __init__(
        self,
        catalog: MemoryIndex,
        ledger: Ledger,
        mounts: Sequence[Mount],
        trust_seconds: float = 0,
    ) -> None:
        self._catalog = catalog
        self._ledger = ledger
        self._mounts = mounts
        self._trust_seconds = trust_seconds
        self._asked: set[str] = set()
        self.unreachable: dict[str, PumiceError] = {}

    def refresh(self, *, thorough: bool = False) -> None:
        """Take in every change. `thorough` also looks for revisions filed outside their folder."""
        missing = self._catalog.handles("missing from")
        self._compare(thorough)
        if not thorough and set(self._catalog.handles("missing from")) - set(missing):
            # The ledger expects a note that this catalog never saw, and it may only have moved.
            self._compare(thorough=True)

    def _compare(self, thorough: bool) -> None:
        catalog = self._catalog
        asked = [m for m in self._mounts if m.id not in self.unreachable and not self._trusts(m)]
        self._asked.update(mount.id for mount in asked)
        found = {}
        for mount in asked:
            try:
                known = catalog.stamps(mount.id)
                listing = self._list(mount, known, thorough)
            except StorageError as error:
                self.unreachable[mount.id] = error
                continue
            if listing != known or UNSETTLED in listing.values():
                found[mount.id] = changes(known or {}, listing)
        # Asked last, as another process may meanwhile have read a file and not yet settled it.
        current = (self._ledger.serial(), [mount.id for mount in self._mounts])
        if found or catalog.bookmark("position", None) != current or catalog.unsettled(1):
            self._take_in(found, {})
        for mount in asked:
            if isinstance(mount.store, DeferredStore):
                failure = self.unreachable.get(mount.id)
                answer = (time.time(), failure and (failure.message, failure.hint))
                catalog.set_bookmark(f"answer {mount.id}", answer)

    def _trusts(self, mount: Mount) -> bool:
        """Tell whether a remote vault's last answer, good or bad, may stand."""
        if not self._trust_seconds:
            return False
        when, failure = self._catalog.bookmark(f"answer {mount.id}", (0.0, None))
        if not 0 <= time.time() - when < self._trust_seconds:
            return False
        if failure:
            self.unreachable[mount.id] = Unavailable(failure[0], hint=failure[1])
        return True

    def record(self, written: Mapping[Copy, bytes], deleted: Iterable[Copy] = ()) -> None:
        """Take in this process's own changes, without listing or parsing anything."""
        self._take_in({}, {**written, **dict.fromkeys(deleted)})

    def _take_in(self, found: Mapping[str, Changes], own: Mapping[Copy, bytes | None]) -> None:
        from pumice.workspace.index.update import Update

        intake = Update(self._catalog, self._ledger, self._mounts)
        for mount in self._mounts:
            if written := {copy: data for copy, data in own.items() if copy.vault == mount.id}:
                intake.take_own(mount, written)
            try:
                if mount.id in found:
                    intake.take_changes(mount, found[mount.id])
            except Unavailable as error:
                self.unreachable[mount.id] = error
        intake.settle({mount.id for mount in self._mounts} - self._asked | self.unreachable.keys())

    def _list(
        self, mount: Mount, known: Mapping[str, Stamp] | None, thorough: bool
    ) -> dict[str, Stamp]:
        (check_format if mount.id == BUILT_IN else check_present)(mount)
        listing: dict[str, Stamp] = {}
        for folder in mount.folders:
            listing |= mount.store.list(folder)
        searching = thorough or bool(self._catalog.find("missing from", mount.id))
        if known is not None and not searching and known.keys() <= listing.keys():
            return listing
        from pumice.workspace.index.moved_notes import moved_notes

        return listing | moved_notes(
            mount, listing, known or {}, self._catalog, searching=searching
        )
