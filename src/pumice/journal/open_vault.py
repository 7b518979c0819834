"""Opening the user's own vault for a write, and the upkeep that follows each one."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from pumice.errors import InvalidInput, PumiceError, StorageError
from pumice.journal.delayed_sessions import delayed, write_delayed
from pumice.journal.scaffold import is_scaffolded, scaffold
from pumice.journal.vault import OwnVault
from pumice.records.layout import DEFAULT_ROOT, Mount
from pumice.records.model import PERSONAL
from pumice.stores.folder import FolderStore
from pumice.system.files import UNWRITABLE_HINT
from pumice.workspace.index.notes import NoteIndex
from pumice.workspace.workspace import Workspace
lazy from pumice.journal.derived.refresh import DerivedPages
lazy from pumice.journal.project_links import finish_moves
lazy from pumice.journal.queued_edits import make_queued

# How many pages one write may bring up to date. A longer backlog is left to later ones.
_PAGES = 200


@contextmanager
def own_vault(
    space: Workspace, folder: Path | None = None, *, unattended: bool = False
) -> Iterator[OwnVault]:
    """Hold the write lock on the user's own vault, or on the vault in `folder`.

    If the block ends without an error, the vaults are scaffolded and their pages catch up.
    """
    local, connection = space.built_in, space.destination(PERSONAL)
    if folder is not None:
        local, connection = _in_folder(space, folder), None
    state = space.home.state
    try:
        with space.locked(), NoteIndex(space.home, scratch=space.dry_run) as index:
            vault = OwnVault(space, local, connection, index, unattended=unattended)
            yield vault
            _catch_up(vault, is_own=folder is None)
    except sqlite3.Error as error:
        raise StorageError(f"Cannot use {state}: {error}", hint=UNWRITABLE_HINT) from error


def write_delayed_sessions(space: Workspace) -> None:
    """Write the session notes that a held lock has delayed, if there are any."""
    if delayed(space):
        with own_vault(space, unattended=True):
            pass


def _catch_up(vault: OwnVault, *, is_own: bool) -> None:
    """Bring each vault's pages up to date, then make the edits that waited for it."""
    if vault.space.dry_run:
        return
    refresh = partial(_refresh_pages, vault)
    is_remote = vault.connection is not None and not vault.connection.is_local
    try:
        if is_own:
            write_delayed(vault)
        # A hook has no time for a server's pages.
        if vault.unattended and is_remote:
            refresh(vault.local)
        elif len(vault.in_each(refresh)) == len(vault.mounts) and not vault.unattended:
            if vault.queued():
                make_queued(vault)
            finish_moves(vault)
    except PumiceError as error:
        # The write itself is already durable, and the next one tries the upkeep again.
        vault.diagnostics.append(str(error))


def _refresh_pages(vault: OwnVault, mount: Mount) -> None:
    if not is_scaffolded(mount):
        if vault.unattended:
            return
        vault.diagnostics += scaffold(mount).diagnostics
    limit = _PAGES * (1 + vault.records_written)
    vault.diagnostics += DerivedPages(mount, vault.index).catch_up(limit)


def _in_folder(space: Workspace, folder: Path) -> Mount:
    if folder.exists() and not folder.is_dir():
        raise InvalidInput(f"{folder} is not a folder", hint="Name the vault's folder.")
    store = FolderStore(folder)
    known = (mount for mount in space.mounts if mount.store.file("") == store.root)
    return next(known, Mount(store.root.as_uri(), store, DEFAULT_ROOT, (PERSONAL,), str(folder)))
