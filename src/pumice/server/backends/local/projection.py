"""One project of the user's own vault, as a Store that holds only what a token may see."""

from collections.abc import Collection, Mapping
from functools import cached_property

from pumice.records.handoff_format import folder_of
from pumice.records.layout import DEFAULT_ROOT
from pumice.server.backends.local.exposure import Exposure
from pumice.server.backends.local.pages import ServedPages
from pumice.stores.feed import stamp_of
from pumice.stores.folder import FolderStore
from pumice.stores.port import (
    MAX_NOTE_BYTES,
    NoSuchNote,
    NoteExists,
    NoteTooLarge,
    Stamp,
    checked_path,
)
from pumice.system.files import explained, make_folders
from pumice.workspace.workspace import Workspace


class Projection:
    """Records go to the user's vault. Any other note goes to `pages`, apart from the user's own."""

    def __init__(
        self, owner: Workspace, exposure: Exposure, pages: FolderStore, writer: str
    ) -> None:
        self._owner, self._exposure, self._writer = owner, exposure, writer
        self._pages = ServedPages(
            pages, lambda: {**self._notes(self._stamps), **self._handoff_view}
        )
        self._fetched: dict[str, bytes] = {}
        self._key = owner.project.key
        self._memories = f"{owner.built_in.folder(self._key)}/"
        self._handoffs = f"{DEFAULT_ROOT}/{folder_of(self._key)}/"

    def list(self, folder: str) -> dict[str, Stamp]:
        self._forget_views()
        prefix = f"{checked_path(folder)}/" if folder else ""
        if prefix == self._memories:
            return dict(self._stamps)
        stamps = self._pages.list(folder)
        if _overlap(prefix, self._memories):
            stamps |= self._stamps
        if _overlap(prefix, self._handoffs):
            stamps |= {path: stamp_of(note) for path, note in self._handoff_view.items()}
        return {path: stamp for path, stamp in stamps.items() if path.startswith(prefix)}

    def read(self, path: str, limit: int = MAX_NOTE_BYTES) -> bytes:
        if not self._is_record(path):
            return self._pages.read(path, limit)
        if (note := self._visible(path)) is None:
            raise NoSuchNote(path)
        if len(note) > limit:
            raise NoteTooLarge(path, limit)
        return note

    def read_ahead(self, paths: Collection[str]) -> None:
        self._notes(paths)

    def create(self, notes: Mapping[str, bytes]) -> None:
        records = {path: note for path, note in notes.items() if self._is_record(path)}
        self.read_ahead(records)
        for path, note in records.items():
            if self._visible(path) not in (None, note):
                raise NoteExists(path)
        records = {path: note for path, note in records.items() if self._visible(path) is None}
        self._pages.create({p: note for p, note in notes.items() if not self._is_record(p)})
        if records:
            with self._owner.locked():
                vault = self._owner.home.vault
                with explained("write", vault):
                    make_folders(vault, 0o700)
                # The writer is recorded first, or after a crash its note could stay hidden.
                self._exposure.receive(records, self._writer)
                self._owner.built_in.store.create(records)
            self._forget_views()

    def replace(self, path: str, old: bytes, new: bytes) -> None:
        self._pages.replace(path, old, new)

    def move(self, source: str, target: str) -> None:
        self._pages.move(source, target)

    def delete(self, path: str) -> None:
        """What the user wrote stays theirs: an `erase` mark only hides it."""
        if not self._is_record(path):
            self._pages.delete(path)
        elif self._exposure.as_received(self._owner, path) is not None:
            with self._owner.locked():
                self._owner.built_in.store.delete(path)
                self._exposure.receive({path: None}, self._writer)
            self._forget_views()

    def file(self, path: str) -> None:
        return None

    def owners_ties(self) -> Collection[str]:
        return self._owner.read(self._exposure.owners_ties)

    @cached_property
    def _stamps(self) -> Mapping[str, Stamp]:
        return self._owner.read(self._exposure.stamps)

    @cached_property
    def _handoff_view(self) -> Mapping[str, bytes]:
        return self._owner.read(self._exposure.handoffs)

    def _forget_views(self) -> None:
        self._fetched = {}
        vars(self).pop("_stamps", None)
        vars(self).pop("_handoff_view", None)

    def _is_record(self, path: str) -> bool:
        return checked_path(path).startswith((self._memories, self._handoffs))

    def _visible(self, path: str) -> bytes | None:
        view = self._notes([path]) if path.startswith(self._memories) else self._handoff_view
        return view.get(path)

    def _notes(self, paths: Collection[str]) -> Mapping[str, bytes]:
        """Return the visible revisions and marks that were asked for so far, these included."""
        unread = [p for p in paths if p.startswith(self._memories) and p not in self._fetched]
        if unread := [path for path in unread if path in self._stamps]:
            self._fetched |= self._owner.read(lambda owner: self._exposure.notes(owner, unread))
        return self._fetched


def _overlap(first: str, second: str) -> bool:
    return first.startswith(second) or second.startswith(first)
