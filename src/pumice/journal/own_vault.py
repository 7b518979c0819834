"""The user's own vault, open for writing the journal without a survey of its memories."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from pumice.errors import Conflict, InvalidInput, StorageError
from pumice.files import explained, make_folders
from pumice.memory.mounts import DEFAULT_ROOT, Mount
from pumice.memory.outbox import BLOCKED, LOCAL, PUBLISHED, QUEUED, REPLACEABLE, Entry, Outbox
from pumice.memory.project_pages import page_bytes
from pumice.memory.records import PERSONAL
from pumice.memory.replaceable import Replaceable, deliver, upsert
from pumice.memory.whereabouts import Whereabouts
from pumice.memory.workspace import Workspace
from pumice.stores.folder import FolderStore

_TAKEN_ALONG = 20
_UNSHARED = "The settings cannot be used, so no connected vault has this note. Run `pumice status`."


class Written(NamedTuple):
    """Where a journal note is. `file` is the connected vault's copy once that exists."""

    path: str
    file: str
    publication: str
    redactions: list[str]
    diagnostics: list[str]
    preview: str = ""
    """In a dry run, the note."""


class OwnVault(NamedTuple):
    """`local` is written first, and `connection`, which is never a team's, through the outbox."""

    space: Workspace
    local: Mount
    connection: Mount | None
    seen: Whereabouts

    def replace(self, record: Replaceable) -> Written:
        """Save the record, in place of any earlier state of it, here and in the outbox."""
        if self.connection is None:
            return self._save_locally(record)
        file = self.space.home.state / "outbox.sqlite"
        entry = Entry(
            record.id, REPLACEABLE, PERSONAL, "", self.connection.id, record.path, record.packed()
        )
        with closing(Outbox(file, scratch=self.space.dry_run)) as outbox:
            # The intent to share goes first, lest a crash lose it.
            outbox.update(put=[entry])
            try:
                written = self._save_locally(record)
            except Conflict as error:
                # A person's edit to one copy does not hold back the other.
                entry = self._send(outbox, entry)
                if entry.state != PUBLISHED:
                    raise
                written = Written("", "", LOCAL, [], [f"In the built-in vault: {error}"])
            else:
                entry = self._send(outbox, entry)
        if entry.state != PUBLISHED:
            diagnostics = [*written.diagnostics, entry.reason]
            return written._replace(publication=entry.state, diagnostics=diagnostics)
        path = f"{self.connection.root}/{entry.path}"
        there = str(self.connection.store.file(path) or written.file)
        return written._replace(path=path, file=there, publication=PUBLISHED)

    def _save_locally(self, record: Replaceable) -> Written:
        space = self.space
        if not space.dry_run and self.local is space.built_in:
            with explained("write", space.home.vault):
                make_folders(space.home.vault, 0o700)
        path, note = upsert(self.local, self.seen, record, dry_run=space.dry_run)
        preview = page_bytes(note).decode("utf-8-sig", "replace") if space.dry_run else ""
        file = str(self.local.store.file(path))
        return Written(
            path, file, LOCAL, [], [] if space.connections_known else [_UNSHARED], preview
        )

    def _send(self, outbox: Outbox, entry: Entry) -> Entry:
        """Deliver the entry and, if the vault is in reach, some that were waiting for it."""
        entry = self._delivered(outbox, entry)
        if entry.state == PUBLISHED:
            waiting = outbox.entries([PERSONAL])
            due = [e for e in waiting if e.kind == REPLACEABLE and e.state == QUEUED]
            for other in due[:_TAKEN_ALONG]:
                self._delivered(outbox, other)
        return entry

    def _delivered(self, outbox: Outbox, entry: Entry) -> Entry:
        entry = deliver(entry, self.connection, self.seen, dry_run=self.space.dry_run)
        if entry.state in (QUEUED, BLOCKED):
            outbox.update(put=[entry])
        else:
            outbox.update(remove=[entry])
        return entry


@contextmanager
def own_vault(space: Workspace, folder: Path | None = None) -> Iterator[OwnVault]:
    """Hold the write lock on the user's own vault, or on the vault in `folder`."""
    local, connection = space.built_in, space.destination(PERSONAL)
    if folder is not None:
        local, connection = _in_folder(space, folder), None
    state = space.home.state
    try:
        with space.locked(), closing(Whereabouts(state, scratch=space.dry_run)) as seen:
            yield OwnVault(space, local, connection, seen)
    except sqlite3.Error as error:
        hint = "Make sure that its disk is writable and has space, then try again."
        raise StorageError(f"Cannot use {state}: {error}", hint=hint) from error


def _in_folder(space: Workspace, folder: Path) -> Mount:
    if folder.exists() and not folder.is_dir():
        raise InvalidInput(f"{folder} is not a folder", hint="Name the vault's folder.")
    store = FolderStore(folder)
    known = (mount for mount in space.mounts if mount.store.file("") == store.root)
    return next(known, Mount(store.root.as_uri(), store, DEFAULT_ROOT, (PERSONAL,), str(folder)))
