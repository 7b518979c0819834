"""The handoff notes that the vaults hold, each read again only when its file changes."""

import json
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from pumice.errors import PumiceError, StorageError
from pumice.privacy.credentials import redact
from pumice.records.handoff_format import (
    MAX_HANDOFF_BYTES,
    HandoffNote,
    folder_of,
    id_in_name,
    read_handoff,
)
from pumice.records.layout import BUILT_IN, Mount
from pumice.stores.changes import ChangedFile, changes, read_changes
from pumice.stores.port import Stamp
from pumice.system.files import write_file
from pumice.workspace.workspace import Workspace

_MAX_NAMED_FILES = 20
_BOOKMARK = "handoffs "
# What a file says is the fields of its note, a problem, or None. The index stores plain values.
_IndexedFiles = dict[str, tuple[Stamp, Any]]


class Filed(NamedTuple):
    """A note as one file of one vault holds it."""

    mount: Mount
    path: str
    note: HandoffNote
    in_reach: bool = True
    """False for what was last read from a vault that cannot be reached now."""

    @property
    def file(self) -> str:
        return str(self.mount.store.file(self.path) or self.path)


def all_filed(space: Workspace, *, with_erased: bool = False) -> list[Filed]:
    """Return this project's notes in every vault, the copy that counts first."""
    mounts = [mount for mount in space.mounts if space.project.key in mount.projects]
    filed = (f for mount in mounts for f in filed_in(space, mount, with_erased=with_erased))
    return sorted(filed, key=precedence)


def filed_in(space: Workspace, mount: Mount, *, with_erased: bool = False) -> list[Filed]:
    """Return this project's notes in one vault. A damaged one is reported in a notice."""
    bookmark = _BOOKMARK + mount.id
    indexed: _IndexedFiles = space.index.bookmark(bookmark, {})
    in_reach = mount.id in space.world.reachable
    if in_reach:
        try:
            known, indexed = indexed, _read_changes(space, mount, indexed)
        except StorageError as error:
            in_reach = False
            space.notice(str(error))
        else:
            if indexed != known:
                space.index.set_bookmark(bookmark, indexed)
    filed, problems = [], []
    for path, (_, parsed) in indexed.items():
        if isinstance(parsed, tuple):
            filed.append(Filed(mount, path, HandoffNote(*parsed), in_reach))
        elif parsed and in_reach:
            problems.append(f"{mount.store.file(path) or path}: {parsed}.")
    for problem in problems[:_MAX_NAMED_FILES]:
        space.notice(problem)
    if len(problems) > _MAX_NAMED_FILES:
        space.notice(f"{len(problems) - _MAX_NAMED_FILES} more handoffs cannot be read.")
    hidden = () if with_erased or not filed else erased_ids(space)
    return [found for found in filed if found.note.id not in hidden]


def erased_ids(space: Workspace) -> set[str]:
    """Return the ids of the project's handoffs and memories that anyone has erased."""
    return {id for id, _ in space.index.handles("erased")}


def scrub_handoffs(space: Workspace, ids: Collection[str]) -> set[str]:
    """Take handoffs out of the index. Return the vaults that had one, connected or not."""
    vaults = set()
    for bookmark in space.index.bookmarks(_BOOKMARK):
        indexed: _IndexedFiles = space.index.bookmark(bookmark, {})
        kept = {
            path: (stamp, parsed)
            for path, (stamp, parsed) in indexed.items()
            if (HandoffNote(*parsed).id if isinstance(parsed, tuple) else id_in_name(path))
            not in ids
        }
        if kept != indexed:
            space.index.set_bookmark(bookmark, kept)
            vaults.add(bookmark.removeprefix(_BOOKMARK))
    return vaults


def still_open(filed: Iterable[Filed], closed: Iterable[str] = ()) -> list[Filed]:
    """Return one file for each handoff that nothing closes, newest first."""
    ordered = sorted(filed, key=precedence)
    closed = {*closed, *(found.note.closes for found in ordered)}
    handoffs: dict[tuple[str, str], Filed] = {}
    for found in ordered:
        if found.in_reach and not found.note.closes and found.note.id not in closed:
            handoffs.setdefault((found.note.id, found.note.request), found)
    return sorted(handoffs.values(), key=lambda f: (f.note.order, f.note.created), reverse=True)


def precedence(found: Filed) -> tuple[bool, bool, bool, int, int, str]:
    """Order the copies of a handoff: a person's edit, then the shared, first and shortest named."""
    mount, path, note, in_reach = found
    return not in_reach, not note.edited, mount.id == BUILT_IN, note.order, len(path), path


def ever_closed(space: Workspace, filed: Sequence[Filed]) -> set[str]:
    """Return the handoffs ever closed or erased, so that losing a vault reopens none."""
    files = [space.home.state / "closed-handoffs" / f"{key}.json" for key in space.project.keys]
    known: set[str] = set()
    for file in files:
        with suppress(OSError, ValueError, TypeError):
            known.update(map(str, json.loads(file.read_bytes())))
    closed = known | {found.note.closes for found in filed if found.note.closes}
    if closed != known and not space.dry_run:
        # The records themselves still say it, and the next command tries again.
        with suppress(StorageError):
            write_file(files[0], json.dumps(sorted(closed)).encode())
    return closed | erased_ids(space)


def _read_changes(space: Workspace, mount: Mount, known: _IndexedFiles) -> _IndexedFiles:
    keys = [key for key in space.project.keys if key in mount.projects]
    listing: dict[str, Stamp] = {}
    for key in keys:
        listing |= mount.store.list(f"{mount.root}/{folder_of(key)}")
    changed = changes(listing, {path: stamp for path, (stamp, _) in known.items()})
    indexed = {path: known[path] for path in known if path not in changed}
    for file in read_changes(mount.store, changed, MAX_HANDOFF_BYTES):
        if file.stamp is not None:
            indexed[file.path] = file.stamp, _parsed(file, keys)
    return dict(sorted(indexed.items()))


def _parsed(file: ChangedFile, keys: Collection[str]) -> Any:
    if file.error:
        return redact(file.error.message).text
    try:
        note = read_handoff(file.path, file.data)
    except PumiceError as error:
        return redact(error.message).text
    if note and note.project not in keys:
        return "It belongs to another project, so it is ignored here"
    return note and tuple(note)
