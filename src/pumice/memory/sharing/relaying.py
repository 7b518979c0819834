"""Telling the user's own vault what has ended in the project's, whoever ended it.

A machine that has only the own vault would otherwise go on serving the project's earlier notes.
What is owed is worked out afresh each time, so nothing needs to be queued.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress

from pumice.errors import PumiceError
from pumice.memory.handover.files import filed_in, still_open
from pumice.memory.handover.notes import path_of, render_handoff
from pumice.memory.history import History, Knowledge, settle
from pumice.memory.mounts import Mount
from pumice.memory.records import PERSONAL, Copy, Mark, derived_id, reference
from pumice.memory.workspace import Workspace
from pumice.memory.writing import render
from pumice.notes.dates import timestamp


def relay(space: Workspace, own: Mount, echoed: Collection[str]) -> None:
    """Write what the own vault is owed, except about memories whose echo is on its way."""
    marks = (mark for mark in _withdrawals(space, own) if mark.memory not in echoed)
    # A vault that cannot be written now is tried again at the next write.
    with suppress(PumiceError):
        notes = {own.path_for(mark): render(mark) for mark in marks} | _closings(space, own)
        if notes:
            own.store.create(notes)


def _withdrawals(space: Workspace, own: Mount) -> Iterator[Mark]:
    """Another's `erase` is passed on as a withdrawal, since here it would count as the user's."""
    memories: dict[str, list[Copy]] = {}
    for copy in space.catalog.copies_in(own.id):
        if copy.record.memory and copy.record.project != PERSONAL:
            memories.setdefault(reference(copy.record), []).append(copy)
    for ref, copies in memories.items():
        history = space.catalog.history(ref)
        if history is None or not (history.knowledge.replaced or history.knowledge.erased):
            continue
        there = settle(History(history.memory, history.project, (), Knowledge()), copies)
        ended = tuple(
            r.id
            for r, _ in there.versions
            if r.id in history.knowledge.replaced or history.erasers(r.id, r.replaces)
            if not there.erasers(r.id, r.replaces)
        )
        if ended:
            id, key = derived_id("relay", *ended, now := timestamp()), space.project.key
            yield Mark(id, history.memory, key, "withdraw", now, revisions=ended)


def _closings(space: Workspace, own: Mount) -> dict[str, bytes]:
    if not (seem_open := {found.note.id for found in still_open(filed_in(space, own))}):
        return {}
    notes = (found.note for mount in space.mounts for found in filed_in(space, mount))
    closings = [n._replace(project=space.project.key) for n in notes if n.closes in seem_open]
    return {f"{own.root}/{path_of(note)}": render_handoff(note) for note in closings}
