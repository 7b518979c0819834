"""Updating the memory index: reading changed files, and settling their memories' histories."""

import time
import unicodedata
from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from hashlib import sha256

from pumice.records.history import History, Knowledge, settle
from pumice.records.layout import Mount
from pumice.records.model import (
    MAX_FILE_BYTES,
    REPOSITORY,
    Copy,
    Damage,
    Owned,
    Record,
    Revision,
    reference,
)
from pumice.stores.changes import ChangedFile, Changes, in_batches, read_changes
from pumice.stores.port import UNSETTLED
from pumice.system.database import transaction
from pumice.workspace.index.memories import MemoryIndex
from pumice.workspace.ledger import Ledger
lazy from pumice.records.format import damage, read_record
lazy from pumice.records.repository_format import damaged_file, read_file

# A hook may be killed at any moment, and keeps what it has committed.
_SLICE_SECONDS = 0.25
_FILES_AT_A_TIME, _MEMORIES_AT_A_TIME = 500, 100


class Update:
    """Reads every changed file, and only then settles each memory that they touch, once.

    Long work is committed in slices. What is left to settle stays in the index, so that any
    process that comes next finishes it before it serves anything.
    """

    def __init__(self, index: MemoryIndex, ledger: Ledger, mounts: Sequence[Mount]) -> None:
        self._index = index
        self._ledger = ledger
        self._mounts = mounts
        self._touched: dict[str, Owned] = {}

    def read_changed(self, mount: Mount, changes: Changes) -> None:
        """Read every path, even one listed as gone: another process may just have written it."""
        # Where names ignore case or accents' form, a renamed file still opens by its old name.
        present = {_folded(path) for path, stamp in changes.items() if stamp is not None}
        gone = (path for path, stamp in changes.items() if stamp is None)
        doubtful = {path: UNSETTLED for path in gone if _folded(path) not in present}
        batches = deque(in_batches(changes | doubtful, _FILES_AT_A_TIME))
        while True:
            with self._slice(mount) as (stamps, is_over):
                while batches and not is_over():
                    for file in read_changes(mount.store, batches.popleft(), MAX_FILE_BYTES):
                        self._put_file(mount, file)
                        stamps[file.path] = file.stamp
            if not batches:
                return

    def put_own(self, mount: Mount, changes: Mapping[Copy, bytes | None]) -> None:
        with self._slice(mount) as (stamps, _):
            for copy, data in changes.items():
                self._put(mount, copy.path, None if data is None else copy.record, data or b"")
                stamps[copy.path] = None if data is None else UNSETTLED

    def settle(self, unasked: Collection[str]) -> None:
        """Recompute the touched memories. The ledger commits first, as it must not miss one."""
        index, mounted = self._index, [mount.id for mount in self._mounts]
        while True:
            with transaction(index.db), self._ledger.writing():
                self._catch_up(mounted)
                end = time.monotonic() + _SLICE_SECONDS
                while (batch := self._next_unsettled()) and time.monotonic() < end:
                    self._retie_typed_notes(self._settled(batch, unasked))
                index.set_bookmark("position", (self._ledger.serial(), mounted))
            if not batch:
                return

    @contextmanager
    def _slice(self, mount: Mount) -> Iterator[tuple[Changes, Callable[[], bool]]]:
        """Yield a place for new stamps, and a test of whether it is time to commit."""
        with transaction(self._index.db):
            stamps: Changes = {}
            end = time.monotonic() + _SLICE_SECONDS
            try:
                yield stamps, lambda: time.monotonic() > end
                self._index.unsettle(self._touched.values())
            finally:
                self._touched = {}
            self._index.restamp(mount.id, stamps)

    def _catch_up(self, mounted: Sequence[str]) -> None:
        """Touch what a vault's removal, or another project's index, has changed."""
        index = self._index
        serial, vaults = index.bookmark("position", (0, []))
        for vault in set(vaults) - set(mounted):
            for copy in index.copies_in(vault):
                index.remove_file(vault, copy.path)
                self._touch(copy.record)
            index.restamp(vault, dict.fromkeys(index.stamps(vault) or ()))
        if serial > self._ledger.serial():
            # The ledger was deleted, so it relearns what the index knows.
            for history in index.histories():
                self._touch(history)
        for project, memory in self._ledger.changed_since(serial):
            self._touch(History(memory, project, (), Knowledge()))

    def _next_unsettled(self) -> list[History]:
        self._index.unsettle(self._touched.values())
        self._touched = {}
        return self._index.unsettled(_MEMORIES_AT_A_TIME)

    def _settled(self, batch: Sequence[History], unasked: Collection[str]) -> list[History]:
        histories, emptied = {}, []
        for blank in batch:
            ref = reference(blank)
            copies = self._index.copies(ref)
            if blank.project == REPOSITORY:
                # Nothing is remembered of it, so that going back in git brings back what was there.
                histories[ref] = settle(blank, copies)
                continue
            before = self._index.history(ref) or blank
            after = histories[ref] = self._ledger.settle(before, copies, unasked)
            if after.knowledge.erased and _has_text(before) and not _has_text(after):
                emptied.append(ref)
        self._index.put_histories(histories)
        if emptied:
            self._index.set_unscrubbed([*self._index.unscrubbed(), *emptied])
        return list(histories.values())

    def _put_file(self, mount: Mount, file: ChangedFile) -> None:
        path, stamp, data, error = file
        content, last = self._index.file(mount.id, path)
        project = mount.project_at(path)
        if stamp is None:
            self._put(mount, path, None, b"")
        elif project == REPOSITORY and error:
            self._put(mount, path, damaged_file(path, error.message), b"?")
        elif error:
            self._put(mount, path, damage(path, error.message, project, last), b"?")
        elif content_digest(data) == content:
            return
        elif project == REPOSITORY:
            self._put(mount, path, read_file(path, data), data)
        else:
            record = read_record(path, data, project, last)
            if record is not None and record.project not in mount.projects:
                problem = "It belongs to another project, so it is ignored here"
                record = Damage(record.id, "", project, problem, hides_nothing=True)
            self._put(mount, path, record, data)

    def _put(self, mount: Mount, path: str, record: Record | None, data: bytes) -> None:
        _, last = self._index.file(mount.id, path)
        if last is not None:
            self._touch(last)
        if record is None:
            self._index.remove_file(mount.id, path)
        else:
            self._touch(record)
            self._index.put_file(Copy(mount.id, path, record), content_digest(data))

    def _touch(self, record: Owned) -> None:
        if record.memory:
            self._touched.setdefault(reference(record), record)

    def _retie_typed_notes(self, histories: Sequence[History]) -> None:
        """Put a typed note with the memory that replaced its text, wherever it now lies."""
        index = self._index
        for history in histories:
            typed = [v.revision.id for v in history.versions if v.revision.typed]
            for id in (*typed, *history.knowledge.replaced):
                sharing = index.find("id", id)
                if len(sharing) > 1:
                    self._retie(id, [h for ref in sharing if (h := index.history(ref))])

    def _retie(self, id: str, histories: Sequence[History]) -> None:
        for owner in (history for history in histories if id in history.knowledge.replaced):
            for vault, path, note in (copy for history in histories for copy in history.copies):
                if isinstance(note, Revision) and note.typed and note.id == id:
                    moved = note._replace(memory=owner.memory)
                    if reference(moved) == reference(owner):
                        content, _ = self._index.file(vault, path)
                        self._index.put_file(Copy(vault, path, moved), content)
                        self._touch(note)
                        self._touch(moved)


def _has_text(history: History) -> bool:
    return bool(history.versions or history.last)


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()


def content_digest(data: bytes) -> str:
    return sha256(data).hexdigest()[:32]
