"""One transaction's worth of changed files, from bytes to settled histories."""

from collections.abc import Mapping, Sequence
from hashlib import sha256

from pumice.errors import PumiceError, Unavailable
from pumice.memory.catalog import Catalog
from pumice.memory.history import History, Knowledge
from pumice.memory.ledger import Ledger
from pumice.memory.mounts import Mount
from pumice.memory.records import MAX_FILE_BYTES, Copy, Damage, Owned, Record, Revision, reference
from pumice.stores.port import UNSETTLED, NoSuchNote, Stamp


class Intake:
    """Collects the memories that changes touch, then settles each of them once."""

    def __init__(self, catalog: Catalog, ledger: Ledger, mounts: Sequence[Mount]) -> None:
        self._catalog = catalog
        self._ledger = ledger
        self._mounts = mounts
        self._touched: dict[str, Owned] = {}

    def take_listing(self, mount: Mount, listing: Mapping[str, Stamp]) -> None:
        """Read each path whose stamp differs, as the listing may be older than the catalog."""
        known = self._catalog.bookmark(f"listing {mount.id}", {})
        # Any difference counts: a sync client can deliver new text with an older time.
        changed = [p for p, stamp in listing.items() if not stamp or known.get(p) != stamp]
        try:
            mount.store.read_ahead(changed)
            for path in [*(known.keys() - listing.keys()), *sorted(changed)]:
                stamp = self._take_file(mount, path, listing.get(path, UNSETTLED))
                if stamp is None:
                    known.pop(path, None)
                else:
                    known[path] = stamp
        finally:
            self._catalog.set_bookmark(f"listing {mount.id}", known)

    def take_own(self, mount: Mount, changes: Mapping[Copy, bytes | None]) -> None:
        known = self._catalog.bookmark(f"listing {mount.id}", {})
        for copy, data in changes.items():
            self._put(mount, copy.path, None if data is None else copy.record, data or b"")
            if data is None:
                known.pop(copy.path, None)
            else:
                known[copy.path] = UNSETTLED
        self._catalog.set_bookmark(f"listing {mount.id}", known)

    def settle(self) -> None:
        """Recompute the touched memories. The ledger commits first, as it must not miss one."""
        catalog, mounted = self._catalog, [mount.id for mount in self._mounts]
        serial, vaults = catalog.bookmark("position", (0, []))
        for vault in set(vaults) - set(mounted):
            for copy in catalog.copies_in(vault):
                catalog.remove_file(vault, copy.path)
                self._touch(copy.record)
            catalog.set_bookmark(f"listing {vault}", {})
        with self._ledger.writing():
            if serial > self._ledger.serial():
                # The ledger was deleted, so it relearns what the catalog knows.
                for history in catalog.histories():
                    self._touch(history)
            for project, memory in self._ledger.changed_since(serial):
                self._touch(History(memory, project, (), Knowledge()))
            self._retie_typed_notes(self._settle_touched())
            self._settle_touched()
            catalog.set_bookmark("position", (self._ledger.serial(), mounted))

    def _settle_touched(self) -> list[History]:
        histories = {}
        for ref, owned in self._touched.items():
            blank = History(owned.memory, owned.project, (), Knowledge())
            before = self._catalog.history(ref) or blank
            histories[ref] = self._ledger.witness(before, self._catalog.copies(ref))
        self._touched = {}
        self._catalog.put_histories(histories)
        return list(histories.values())

    def _take_file(self, mount: Mount, path: str, stamp: Stamp) -> Stamp | None:
        """Return the stamp to remember, or None when the file is gone."""
        content, last = self._catalog.file(mount.id, path)
        project = mount.project_at(path)
        try:
            data = mount.store.read(path, MAX_FILE_BYTES)
        except NoSuchNote:
            self._put(mount, path, None, b"")
            return None
        except Unavailable:
            raise
        except PumiceError as error:
            from pumice.memory.reading import damage

            self._put(mount, path, damage(path, error.message, project, last), b"?")
            return UNSETTLED
        if _digest(data) != content:
            from pumice.memory.reading import read_record

            record = read_record(path, data, project, last)
            if record is not None and record.project not in mount.projects:
                problem = "It belongs to another project, so it is ignored here"
                record = Damage(record.id, "", project, problem, hides_nothing=True)
            self._put(mount, path, record, data)
        return stamp

    def _put(self, mount: Mount, path: str, record: Record | None, data: bytes) -> None:
        _, last = self._catalog.file(mount.id, path)
        if last is not None:
            self._touch(last)
        if record is None:
            self._catalog.remove_file(mount.id, path)
        else:
            self._touch(record)
            self._catalog.put_file(Copy(mount.id, path, record), _digest(data))

    def _touch(self, record: Owned) -> None:
        if record.memory:
            self._touched.setdefault(reference(record), record)

    def _retie_typed_notes(self, histories: Sequence[History]) -> None:
        """Put a typed note with the memory that replaced its text, wherever it now lies."""
        catalog = self._catalog
        for history in histories:
            typed = [v.revision.id for v in history.versions if v.revision.typed]
            for id in (*typed, *history.knowledge.replaced):
                sharing = catalog.find("id", id)
                if len(sharing) > 1:
                    self._retie(id, [h for ref in sharing if (h := catalog.history(ref))])

    def _retie(self, id: str, histories: Sequence[History]) -> None:
        for owner in (history for history in histories if id in history.knowledge.replaced):
            for vault, path, note in (copy for history in histories for copy in history.copies):
                if isinstance(note, Revision) and note.typed and note.id == id:
                    moved = note._replace(memory=owner.memory)
                    if reference(moved) == reference(owner):
                        content, _ = self._catalog.file(vault, path)
                        self._catalog.put_file(Copy(vault, path, moved), content)
                        self._touch(note)
                        self._touch(moved)


def _digest(data: bytes) -> str:
    return sha256(data).hexdigest()[:32]
