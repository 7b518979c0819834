"""The one way in which records reach the disk."""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from pumice.errors import StorageError
from pumice.files import explained, make_folders
from pumice.memory.mounts import BUILT_IN
from pumice.memory.records import Copy, Mark, Revision, reference
from pumice.memory.workspace import Workspace
from pumice.memory.writing import render


class Receipt(NamedTuple):
    """Where a record went."""

    copy: Copy
    publication: str
    note: bytes = b""


def save(space: Workspace, records: Sequence[Revision | Mark]) -> dict[str, Receipt]:
    """Write all of the records or none, and return a receipt for each id."""
    mount = space.built_in
    notes = {
        Copy(BUILT_IN, mount.path_for(record), record): render(record, _replaced(space, record))
        for record in records
    }
    if notes and not space.dry_run:
        with explained("write", space.home.vault):
            make_folders(space.home.vault, 0o700)
        mount.store.create({copy.path: data for copy, data in notes.items()})
        note_changes(space, notes)
    return {copy.record.id: Receipt(copy, "local", data) for copy, data in notes.items()}


def receipt_for(copies: Sequence[Copy]) -> Receipt:
    """Return the receipt of a revision that was saved before."""
    return Receipt(copies[0], "local" if copies[0].vault == BUILT_IN else "published")


def note_changes(
    space: Workspace, written: Mapping[Copy, bytes], deleted: Iterable[Copy] = ()
) -> None:
    """Tell the catalog. The notes are already durable, so the next command can do it instead."""
    with suppress(sqlite3.Error, StorageError):
        space.survey.record(written, deleted)


def _replaced(space: Workspace, record: Revision | Mark) -> list[str]:
    """Return the notes of the revisions that this one directly replaces."""
    if isinstance(record, Mark) or not record.replaces:
        return []
    history = space.catalog.history(reference(record))
    return [version.copies[0].path for version in history.versions] if history else []
