"""The handoffs that `forget` erases. Each gets the `erase` mark of a memory with the same id."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from pumice.errors import StorageError
from pumice.memory.handoffs import may_be_shared
from pumice.records.handoff_format import folder_of, id_in_name
from pumice.records.history import History, Knowledge
from pumice.records.model import Mark
from pumice.sharing.own_vault_marks import own_vault_entries
from pumice.sharing.save import record_entry, store_locally
from pumice.workspace.handoffs import all_filed
from pumice.workspace.workspace import Workspace


class HandoffFile(NamedTuple):
    """A file that holds a handoff's text, whether or not it can be read."""

    vault: str
    path: str
    id: str


def handoff_files(space: Workspace) -> set[HandoffFile]:
    """Return the files in the project's folders of handoffs, open, closed or erased."""
    filed = all_filed(space, with_erased=True)
    return {HandoffFile(f.mount.id, f.path, f.note.id) for f in filed if not f.note.closes}


def by_name(space: Workspace, known: Collection[HandoffFile]) -> Iterator[HandoffFile]:
    """Yield the files that only their names give away: damaged ones, and copies filed elsewhere."""
    ids, paths = {file.id for file in known}, {(file.vault, file.path) for file in known}
    for mount in (mount for mount in space.mounts if mount.id in space.world.reachable):
        folders = tuple(f"{mount.root}/{folder_of(key)}/" for key in space.project.keys)
        try:
            listing = mount.store.list(mount.root)
        except StorageError as error:
            space.give_up_on(mount.id, error)
            continue
        for path in listing:
            id = id_in_name(path)
            if id and (id in ids or path.startswith(folders)) and (mount.id, path) not in paths:
                yield HandoffFile(mount.id, path, id)


def as_history(space: Workspace, id: str) -> History:
    """Return a handoff as a memory of one revision, which is all that a mark needs to know."""
    return History(id, space.project.key, (), Knowledge(replaced=frozenset([id])))


def queue_marks(space: Workspace, marks: Sequence[Mark], ids: Collection[str]) -> None:
    """Put the marks of these handoffs in the outbox, in the place of any text that waits there."""
    mount, entries = space.destination(space.project.key), []
    filed = all_filed(space, with_erased=True)
    for mark in (mark for mark in marks if mark.memory in ids):
        copies = [found for found in filed if found.note.id == mark.memory]
        if mount and (not copies or may_be_shared(space, copies)):
            entries.append(record_entry(space, mark, mount.id))
    shared = {entry.id for entry in entries}
    entries += own_vault_entries(space, [mark for mark in marks if mark.id in shared], shared)
    store_locally(space, {}, entries)
    if unsent := [entry for entry in space.waiting() if entry.id in ids]:
        space.outbox.update(remove=unsent)
        space.outbox.scrub()
