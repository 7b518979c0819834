"""The one way in which records reach the disk: the outbox, the built-in vault, the connection."""

import sqlite3
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pumice.code.anchors import parse_anchor
from pumice.errors import StorageError
from pumice.records.audiences import Audience, Refusal, may_share
from pumice.records.format import render
from pumice.records.handoff_format import HandoffNote, path_of, render_handoff
from pumice.records.layout import BUILT_IN, Mount, check_format, place_of
from pumice.records.model import ACTIVE, REPOSITORY, Copy, Mark, Revision, reference
from pumice.sharing.deliver import Delivery, is_due, present_key
from pumice.sharing.own_vault_marks import own_vault_entries
from pumice.sharing.refusals import bare_retirement, tells_more
from pumice.sharing.results import Publication
from pumice.system.files import UNWRITABLE_HINT, explained, make_folders
from pumice.workspace.connections import bank_table
from pumice.workspace.outbox import (
    LOCAL,
    MARK,
    NOTE,
    PUBLISHED,
    REVISION,
    WITHDRAWAL,
    Entry,
)
from pumice.workspace.workspace import Workspace
lazy from pumice.pages.purge import drop_replaced
lazy from pumice.sharing import repository
lazy from pumice.sharing.bank.deliver import BankDelivery
lazy from pumice.sharing.bank.owed import Owed
lazy from pumice.workspace.bank_connection import connected_bank


class Receipt(NamedTuple):
    """Where a record went, and if it is blocked, why."""

    copy: Copy
    publication: str
    reason: str = ""
    note: bytes = b""


def save(space: Workspace, records: Sequence[Revision | Mark]) -> dict[str, Receipt]:
    """Write all of the records or none, and return a receipt for each id."""
    changes = {r.id: repository.planned(space, r) for r in records if r.project == REPOSITORY}
    if not changes:
        return _save_in_vaults(space, records)
    repository.apply(space, list(changes.values()))
    receipts = {id: Receipt(c.copy, PUBLISHED, note=c.new or b"") for id, c in changes.items()}
    others = [record for record in records if record.id not in changes]
    return receipts | (_save_in_vaults(space, others) if others else {})


def _save_in_vaults(space: Workspace, records: Sequence[Revision | Mark]) -> dict[str, Receipt]:
    waiting = space.waiting()
    pending = {entry.id: entry for entry in waiting if entry.kind == REVISION}
    planned = [_plan(space, record, pending) for record in records]
    records = [record for record, _ in planned]
    notes = {
        Copy(BUILT_IN, space.built_in.path_for(r), r): render(r, _replaced_paths(space, r))
        for r in records
    }
    entries = [entry for _, entry in planned if entry]
    entries += own_vault_entries(space, records, {entry.id for entry in entries})
    replaced = [old for record in records for old in _replaced_revisions(space, record)]
    if bank := bank_delivery(space):
        bank.follow(records)
    store_locally(space, {copy.path: note for copy, note in notes.items()}, entries)
    _keep_anchored_code(space, records)
    outcomes = _deliver(space, notes, entries, waiting)
    if replaced:
        drop_replaced(space, replaced)
    owed = bank.run() if bank else {}
    return {
        copy.record.id: _receipt(
            space, copy, outcomes.get(copy.record.id), owed.get(copy.record.memory)
        )._replace(note=note)
        for copy, note in notes.items()
    }


def _keep_anchored_code(space: Workspace, records: Sequence[Revision | Mark]) -> None:
    """A note holds only an anchor's hash, from which no review could show the old text."""
    anchors = [(r.memory, parse_anchor(a)) for r in records if not r.evidence for a in r.anchors]
    if anchors and not (space.dry_run or space.is_served):
        space.changed_code.keep_uncommitted(anchors)


def _deliver(
    space: Workspace, notes: Mapping[Copy, bytes], new: Sequence[Entry], waiting: Sequence[Entry]
) -> dict[str, Entry]:
    """Deliver the entries of notes that were just saved, and the waiting ones that are due."""
    # A confirm or a revision may unblock an earlier entry of the same memory.
    touched = {reference(copy.record) for copy in notes}
    again = [e for e in waiting if is_due(space, e) or reference(e) in touched]
    delivery = Delivery(space, notes)
    if again and any(isinstance(copy.record, Mark) for copy in notes):
        delivery.index()
    delivery.run([*again, *new])
    return {entry.id: delivery.outcome(entry) for entry in (*again, *new)}


def save_handoff(space: Workspace, note: HandoffNote, *, share: bool = True) -> Publication:
    """Write a handoff or its closing record, and deliver it with whatever else is queued."""
    mount, built_in = space.destination(note.project) if share else None, space.built_in
    new = handoff_entry(space, note, mount.id if mount else "")
    others = [e for e in space.waiting() if is_due(space, e) and e.id != note.id]
    # Saving it a second time must not redirect its waiting entry to another connection.
    entry = space.waiting_entry(note.id) or (new if mount else None)
    entries, own_path = [entry] if entry else [], f"{built_in.root}/{new.path}"
    store_locally(space, {own_path: new.note}, entries)
    delivery = Delivery(space)
    delivery.run([*others, *entries])
    entry = delivery.outcome(entry) if entry else new._replace(state=LOCAL)
    holder = mount if mount and entry.state == PUBLISHED else built_in
    path = f"{holder.root}/{new.path}"
    file = holder.store.file(path) or built_in.store.file(own_path)
    return Publication(note.id, "", path, str(file), entry.state, entry.reason)


def handoff_entry(space: Workspace, note: HandoffNote, connection: str) -> Entry:
    """Return the entry that takes a handoff to a connection, under the project's present key."""
    note = note._replace(project=space.project.key)
    return Entry(note.id, NOTE, note.project, "", connection, path_of(note), render_handoff(note))


def bank_delivery(space: Workspace) -> BankDelivery | None:
    """Return what keeps the project's bank up to date, if it has a bank."""
    if bank_table(space.config, space.project.ids) is None:
        return None
    connection = connected_bank(space)
    return BankDelivery(space, connection) if connection else None


def store_locally(space: Workspace, notes: Mapping[str, bytes], entries: Sequence[Entry]) -> None:
    """Put notes in the built-in vault. Entries go first, or a crash would leave them unshared."""
    if entries:
        try:
            space.outbox.update(put=entries)
        except sqlite3.Error as error:
            raise StorageError(
                f"Cannot write to the outbox in {space.home.state}: {error}",
                hint=UNWRITABLE_HINT,
            ) from error
    if notes and not space.dry_run:
        check_format(space.built_in)
        with explained("write", space.home.vault):
            make_folders(space.home.vault, 0o700)
        space.built_in.store.create(notes)


def receipt_for(space: Workspace, copies: Sequence[Copy]) -> Receipt:
    """Return the receipt of a revision that was saved before."""
    if copies[0].vault != BUILT_IN:
        return Receipt(copies[0], PUBLISHED)
    record, bank = copies[0].record, bank_delivery(space)
    owed = bank.owed(record.memory) if bank else None
    return _receipt(space, copies[0], space.waiting_entry(record.id), owed)


def record_entry(
    space: Workspace, record: Revision | Mark, connection: str, links: Sequence[str] = ()
) -> Entry:
    """Return the entry that takes a record to a connection, under the project's present key."""
    record = record._replace(project=present_key(space, record.project))
    if isinstance(record, Revision) and record.adopts:
        copies = space.index.copies(reference(record))
        # The name of a typed note is its title, which a vault that lacks the note must not learn.
        if (connection, record.adopts) not in {(copy.vault, copy.path) for copy in copies}:
            record = record._replace(adopts="")
    kind = MARK if isinstance(record, Mark) else REVISION
    path, note = place_of(record), render(record, links)
    return Entry(record.id, kind, record.project, record.memory, connection, path, note)


class _Route(NamedTuple):
    """The connection that a memory's next record is for, and what it has had of the memory."""

    connection: str
    mount: Mount | None
    heads: list[str]
    held: set[str]
    """The current revisions that the vault has, or once had."""
    copies: list[Copy]
    """The memory's notes that are in the vault now."""
    unsent: list[Entry]
    """The entries of current revisions that are still in the outbox."""

    @property
    def is_shared(self) -> bool:
        return bool(self.copies or self.held or self.unsent)


def _route(
    space: Workspace, record: Revision | Mark, pending: Mapping[str, Entry]
) -> _Route | None:
    mount = space.destination(record.project)
    is_first = isinstance(record, Revision) and not record.replaces
    history = None if is_first else space.index.history(reference(record))
    heads, held = (history.heads, history.knowledge.held) if history else ([], frozenset())
    unsent = [pending[id] for id in heads if id in pending]
    vaults = [*(e.connection for e in unsent), *sorted({v for _, v in held} - {BUILT_IN})]
    # With no connection at hand, a correction still waits for the vault that has the old text.
    connection = mount.id if mount else next(iter(vaults), "")
    if not connection:
        return None
    copies = space.index.copies(reference(record)) if history else []
    there = [copy for copy in copies if copy.vault == connection]
    ids = {id for id, vault in held if vault == connection}
    return _Route(connection, mount, heads, ids, there, unsent)


def _plan(
    space: Workspace, record: Revision | Mark, pending: Mapping[str, Entry]
) -> tuple[Revision | Mark, Entry | None]:
    """Return a new record as it is saved, and its outbox entry if any of it is to be shared."""
    if (route := _route(space, record, pending)) is None:
        return record, None
    if isinstance(record, Mark):
        return record, record_entry(space, record, route.connection) if route.is_shared else None
    waived = [Refusal.LEARNED] if route.mount and route.mount.mirrors_learnings else []
    is_disconnected = route.mount is None and space.connections_known
    stays = is_disconnected or not may_share(Audience.VAULT, revision=record, waived=waived)
    if record.status != ACTIVE and not record.local:
        if _never_left(record, route, pending):
            stays = True
        elif _repeats_unshared_words(record, route):
            record = bare_retirement(record)
    if stays:
        entry = record_entry(space, record, route.connection)
        entry = entry._replace(kind=WITHDRAWAL, path="", note=b"")
        return record, entry if route.is_shared else None
    # A link gives away a title, so it leads only to a revision that the vault has.
    paths = {copy.record.id: copy.path for copy in route.copies}
    links = [paths[id] for id in route.heads if id in paths]
    return record, record_entry(space, record, route.connection, links)


def _never_left(retirement: Revision, route: _Route, pending: Mapping[str, Entry]) -> bool:
    """Tell whether it is certain that the vault has nothing of the memory that is retired."""
    # If the vault is away and the index was lost, it may hold an earlier revision that we do not
    # know of. So a queued correction proves nothing, unless all before it are queued too.
    is_all_queued = pending.keys() >= set(retirement.replaces)
    return not (route.copies or route.held) and (not route.unsent or is_all_queued)


def _repeats_unshared_words(retirement: Revision, route: _Route) -> bool:
    """A retirement inherits a title and tags, which may come from a text that never left."""
    if not route.copies and route.held.issuperset(route.heads):
        return False
    return tells_more(retirement, (copy.record for copy in route.copies))


def _replaced_revisions(space: Workspace, record: Revision | Mark) -> list[Revision]:
    """Return every revision at hand that this one replaces."""
    if isinstance(record, Mark) or not (ids := set(record.replaces)):
        return []
    records = (copy.record for copy in space.index.copies(reference(record)))
    return [old for old in records if isinstance(old, Revision) and old.id in ids]


def _receipt(space: Workspace, copy: Copy, entry: Entry | None, owed: Owed | None) -> Receipt:
    """Report the vault's state, or the bank's for a revision that goes to no vault."""
    record, receipt = copy.record, Receipt(copy, LOCAL)
    if entry is not None and entry.kind != WITHDRAWAL:
        if entry.state == PUBLISHED and (mount := space.destination(entry.project)):
            copy = Copy(mount.id, f"{mount.root}/{entry.path}", record)
        receipt = Receipt(copy, entry.state, entry.reason)
    may_leave = isinstance(record, Revision) and may_share(Audience.VAULT, revision=record)
    if owed is not None and may_leave and receipt.publication == LOCAL:
        return Receipt(copy, owed.state, owed.reason)
    return receipt


def _replaced_paths(space: Workspace, record: Revision | Mark) -> list[str]:
    """Return the notes of the revisions that this one directly replaces."""
    if isinstance(record, Mark) or not record.replaces:
        return []
    history = space.index.history(reference(record))
    versions = history.versions if history else []
    return [c.path for version in versions for c in version.copies[-1:] if c.vault == BUILT_IN]
