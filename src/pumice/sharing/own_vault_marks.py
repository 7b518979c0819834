"""Marks repeated in the user's own vault, for a project that has another connection.

Machines that still read the project's earlier notes there learn that they were replaced. And as
nobody else can write there, an `erase` that arrives that way is known to be the user's.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from pumice.errors import PumiceError
from pumice.notes.dates import timestamp
from pumice.records.format import render
from pumice.records.handoff_format import path_of, render_handoff
from pumice.records.history import History, Knowledge, settle
from pumice.records.layout import Mount, place_of
from pumice.records.model import PERSONAL, Copy, Mark, Revision, derived_id, reference
from pumice.sharing.refusals import withdrawal
from pumice.workspace.handoffs import filed_in, still_open
from pumice.workspace.outbox import MARK, OWN_MARK, Entry
from pumice.workspace.workspace import Workspace

# Outboxes hold ids with this prefix, so it cannot change.
_PREFIX = "echo of "


def own_vault_entries(
    space: Workspace, records: Sequence[Revision | Mark], shared: Collection[str]
) -> Iterator[Entry]:
    """Yield the entries that repeat new records. Those in `shared` go to the project's vault."""
    if (own := space.second_vault) is None:
        return
    for record in records:
        matters = record.mark == "erase" if isinstance(record, Mark) else record.corrects
        if record.project == PERSONAL or not matters:
            continue
        history = space.index.history(reference(record))
        if isinstance(record, Mark):
            copies = space.index.copies(reference(record))
            is_owed = record.id in shared or any(copy.vault == own.id for copy in copies)
            mark = record._replace(project=space.project.key)
        else:
            is_owed = history is not None and own.id in {v for _, v in history.knowledge.held}
            mark = withdrawal(record, space.project.key)
        if is_owed:
            id, path = _PREFIX + record.id, place_of(mark)
            yield Entry(id, OWN_MARK, mark.project, mark.memory, own.id, path, render(mark))


def origin_of(entry: Entry) -> Entry:
    """Return an entry that stands for the record that an OWN_MARK entry repeats."""
    return entry._replace(id=entry.id.removeprefix(_PREFIX), kind=MARK)


def relay(space: Workspace, own: Mount, queued: Collection[str]) -> None:
    """Write what the own vault is owed, except about memories that have a mark queued."""
    marks = (mark for mark in _withdrawals(space, own) if mark.memory not in queued)
    # A vault that cannot be written now is tried again at the next write.
    with suppress(PumiceError):
        notes = {own.path_for(mark): render(mark) for mark in marks} | _closings(space, own)
        if notes:
            own.store.create(notes)


def _withdrawals(space: Workspace, own: Mount) -> Iterator[Mark]:
    """Yield a mark for each memory that has ended elsewhere, but looks current in the own vault.

    A teammate's `erase` becomes a withdrawal too, since here it would count as the user's.
    """
    memories: dict[str, list[Copy]] = {}
    for copy in space.index.copies_in(own.id):
        if copy.record.memory and copy.record.project != PERSONAL:
            memories.setdefault(reference(copy.record), []).append(copy)
    for ref, copies in memories.items():
        history = space.index.history(ref)
        if history is None or not (history.knowledge.corrected or history.knowledge.erased):
            continue
        there = settle(History(history.memory, history.project, (), Knowledge()), copies)
        ended = tuple(
            r.id
            for r, _ in there.versions
            if r.id in history.knowledge.corrected or history.erasers(r.id, r.replaces)
            if not there.erasers(r.id, r.replaces)
        )
        if ended:
            id, key = derived_id("relay", *ended, now := timestamp()), space.project.key
            yield Mark(id, history.memory, key, "withdraw", now, revisions=ended)


def _closings(space: Workspace, own: Mount) -> dict[str, bytes]:
    """Return the records that close handoffs which still look open in the own vault."""
    if not (seem_open := {found.note.id for found in still_open(filed_in(space, own))}):
        return {}
    notes = (found.note for mount in space.mounts for found in filed_in(space, mount))
    closings = [n._replace(project=space.project.key) for n in notes if n.closes in seem_open]
    return {f"{own.root}/{path_of(note)}": render_handoff(note) for note in closings}
