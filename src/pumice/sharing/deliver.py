"""Draining the outbox. It never refreshes a fingerprint, picks a winner or overwrites a note."""

import sqlite3
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import groupby

from pumice.errors import Conflict, InvalidInput, PumiceError, StorageError
from pumice.records.audiences import Audience, Refusal, why_not_share
from pumice.records.format import render
from pumice.records.layout import BUILT_IN, Mount, check_present, place_of
from pumice.records.model import PERSONAL, Copy, Mark, Record, Revision, reference
from pumice.records.verdict import as_seen_here
from pumice.sharing.own_vault_marks import origin_of, relay
from pumice.sharing.refusals import (
    block_reason,
    edited_while_waiting,
    mark_block_reason,
    withdrawal,
)
from pumice.stores.port import NoteChanged, NoteExists
from pumice.workspace.outbox import (
    BLOCKED,
    LOCAL,
    MARK,
    NOTE,
    OWN_MARK,
    PUBLISHED,
    QUEUED,
    REPLACEABLE,
    REVISION,
    WITHDRAWAL,
    Entry,
    Outbox,
)
from pumice.workspace.workspace import Workspace
lazy from pumice.pages.replaceable_records import Replaceable, write_owned_note
lazy from pumice.privacy.addresses import mask_places
lazy from pumice.records.format import read_record
lazy from pumice.records.handoff_format import HandoffNote, read_handoff
lazy from pumice.workspace.handoffs import ever_closed, filed_in, precedence
lazy from pumice.workspace.index.notes import NoteIndex

_NOTES_TAKEN_ALONG = 20


class Delivery:
    """One pass over some entries, with a `_deliver_` method for each kind."""

    def __init__(self, space: Workspace, unindexed: Mapping[Copy, bytes] | None = None) -> None:
        """`unindexed` are records that were just saved, which the index does not have yet."""
        self._space = space
        self._new = {copy.record.id: copy.record for copy in unindexed or ()}
        self._newly_replaced = {
            id for r in self._new.values() if isinstance(r, Revision) for id in r.replaces
        }
        self._published: dict[str, list[Record]] = {}
        self._written: dict[Copy, bytes] = dict(unindexed or {})
        self._outcomes: dict[str, Entry] = {}

    def run(self, entries: Sequence[Entry]) -> None:
        """Deliver what can go. The records are safe in the built-in vault, whatever happens."""
        with suppress(sqlite3.Error, StorageError):
            # Revisions go first, so that no mark arrives before what it is about.
            self._deliver_records([e for e in reversed(entries) if e.kind in (REVISION, NOTE)])
            # A revision that was blocked while its vault was away still owes it a withdrawal.
            for entry in self._space.waiting():
                self._deliver_withdrawal(entry)
            self._deliver_records([e for e in entries if e.kind == MARK])
            self._deliver_own_marks([e for e in entries if e.kind == OWN_MARK])
            self._deliver_owned_notes([e for e in entries if e.kind == REPLACEABLE])
            if changed := [self.outcome(e) for e in entries if self.outcome(e) != e]:
                _store_outcomes(self._space.outbox, changed)
            self._relay(entries)
        self.index()

    def run_without_scan(
        self, entry: Entry, outbox: Outbox, notes: NoteIndex, *, with_backlog: bool
    ) -> Entry:
        """Deliver one session note or capture, for a caller that has no time to scan the memories.

        If it arrives, `with_backlog` takes along some such notes that were queued.
        """
        outcome = self._replace_note(entry, notes)
        _store_outcomes(outbox, [outcome])
        if with_backlog and outcome.state == PUBLISHED:
            waiting = outbox.entries([PERSONAL])
            due = [e for e in waiting if e.kind == REPLACEABLE and e.state == QUEUED]
            for other in due[:_NOTES_TAKEN_ALONG]:
                _store_outcomes(outbox, [self._replace_note(other, notes)])
        return outcome

    def outcome(self, entry: Entry) -> Entry:
        """Return the entry in the state in which this pass has left it."""
        return self._outcomes.get(entry.id, entry)

    def index(self) -> None:
        """Tell the index of what has been written so far."""
        if self._written and not self._space.dry_run:
            self._space.note_changes(self._written)
        self._written = {}

    def _deliver_records(self, entries: Sequence[Entry]) -> None:
        ready: list[tuple[Mount, Entry]] = []
        for entry in entries:
            mount = self._space.destination(entry.project)
            state, reason = self._held_back(entry, mount)
            self._outcomes[entry.id] = entry._replace(state=state or QUEUED, reason=reason)
            if mount is not None and not state:
                ready.append((mount, entry))
        for _, pairs in groupby(ready, lambda pair: pair[0].id):
            mounts, batch = zip(*pairs, strict=True)
            self._publish(mounts[0], batch)

    def _deliver_own_marks(self, entries: Sequence[Entry]) -> None:
        """Repeat marks in the user's own vault, unless what gave rise to them was never saved."""
        space, mount = self._space, self._space.destination(PERSONAL)
        if not space.connections_known or not space.is_reachable(BUILT_IN):
            return
        ready = []
        for entry in entries:
            if mount and mount.id == entry.connection and self._record(origin_of(entry)):
                ready.append(entry)
            else:
                self._outcomes[entry.id] = entry._replace(state=LOCAL)
        if mount and ready:
            self._publish(mount, ready)

    def _relay(self, entries: Sequence[Entry]) -> None:
        """Tell the user's own vault of corrections that others made in the project's."""
        space, own = self._space, self._space.second_vault
        # A pass over session notes alone should stay quick, and this reads the whole vault.
        is_journal_only = entries and all(entry.kind == REPLACEABLE for entry in entries)
        if own and space.is_reachable(own.id) and not (space.dry_run or is_journal_only):
            relay(space, own, {entry.memory for entry in entries if entry.kind == OWN_MARK})

    def _deliver_owned_notes(self, entries: Sequence[Entry]) -> None:
        space, mount = self._space, self._space.destination(PERSONAL)
        is_away = mount is not None and not space.is_reachable(mount.id)
        if not entries or is_away or not space.connections_known:
            return
        # A session note links only to memories that the index shows to be in its vault.
        self.index()
        with NoteIndex(space.home, scratch=space.dry_run) as notes:
            self._outcomes.update({entry.id: self._replace_note(entry, notes) for entry in entries})

    def _replace_note(self, entry: Entry, notes: NoteIndex) -> Entry:
        """Return the entry in its new state. It goes to the vault it was meant for, or nowhere."""
        mount = self._space.destination(PERSONAL)
        if mount is None or mount.id != entry.connection:
            return entry._replace(state=LOCAL, reason="")
        record = Replaceable.unpacked(entry.note)
        if record.properties.get("type") == "capture":
            record = record._replace(text=mask_places(record.text))
        try:
            check_present(mount)
            path, _ = write_owned_note(mount, notes, record, dry_run=self._space.dry_run)
        except PumiceError as error:
            lasts = isinstance(error, Conflict) and not isinstance(error, NoteChanged | NoteExists)
            return entry._replace(state=BLOCKED if lasts else QUEUED, reason=str(error))
        return entry._replace(state=PUBLISHED, reason="", path=path.removeprefix(f"{mount.root}/"))

    def _held_back(self, entry: Entry, mount: Mount | None) -> tuple[str, str]:
        """Return the state that the entry is left in and why, or ("", "") if it may go now."""
        space, record = self._space, self._record(entry)
        if not space.is_reachable(BUILT_IN) and entry.id not in self._new:
            return entry.state, entry.reason
        is_handoff = entry.kind == NOTE and (entry.id in self._handoffs or space.dry_run)
        if record is None and not is_handoff:
            # Its write crashed before it was saved, or it has been deleted or closed since.
            return LOCAL, ""
        if mount is None and not space.connections_known:
            return entry.state, entry.reason
        there = self._in_vault(entry, mount)
        if any(held.id == entry.id for held in there):
            return PUBLISHED, ""
        match record:
            case None:
                return self._handoff_state(entry, mount)
            case Revision():
                return self._revision_state(entry, record, mount)
            case Mark():
                state = self._mark_state(entry, record, mount, there)
                reason = "" if state == LOCAL else mark_block_reason(entry, record)
                return BLOCKED if reason else state, reason
        return BLOCKED, f"Its note is damaged. Mend it, or revise {entry.id}."

    def _handoff_state(self, entry: Entry, mount: Mount | None) -> tuple[str, str]:
        reason, handoff = block_reason(entry, mount, None, None), self._handoffs.get(entry.id)
        if not reason and handoff is not None and _differs(entry, handoff):
            reason = edited_while_waiting(entry.id)
        return (BLOCKED if reason else "" if self._is_reachable(mount) else QUEUED), reason

    def _revision_state(
        self, entry: Entry, revision: Revision, mount: Mount | None
    ) -> tuple[str, str]:
        if why_not_share(Audience.VAULT, revision=revision) is Refusal.LOCAL:
            return LOCAL, ""
        verdict = None if entry.id in self._new else self._space.verdict(reference(entry))
        reason, is_reachable = (
            block_reason(entry, mount, revision, verdict),
            self._is_reachable(mount),
        )
        if self._is_replaced(entry):
            # A replaced text is never published. Its entry stays while the vault is away, as
            # that is how a later retirement can tell that the vault never had the memory.
            return (LOCAL if reason or is_reachable else QUEUED), ""
        return (BLOCKED if reason else "" if is_reachable else QUEUED), reason

    def _is_reachable(self, mount: Mount | None) -> bool:
        return mount is not None and self._space.is_reachable(mount.id)

    def _mark_state(
        self, entry: Entry, mark: Mark, mount: Mount | None, there: Sequence[Record]
    ) -> str:
        """Like `_held_back`. A mark has no text, so it goes to any vault that has its memory."""
        if mount is None:
            return QUEUED if mark.mark == "erase" else LOCAL
        if not self._space.is_reachable(mount.id):
            return QUEUED
        if entry.project not in mount.projects:
            return LOCAL
        present = {record.id for record in there if not isinstance(record, Mark)}
        history = self._space.index.history(reference(entry))
        # A sync service may have taken the note off the disk for a while, so the ledger counts.
        present.update(
            id for id, at in (history.knowledge.held if history else ()) if at == mount.id
        )
        if present.intersection(mark.revisions) if mark.mark == "confirm" else present:
            return ""
        if mark.mark != "erase" and history and any(map(self._is_waiting, history.heads)):
            return QUEUED
        # An erase goes even to a vault without the text: another machine may still have a copy.
        return "" if mark.mark == "erase" and entry.connection == mount.id else LOCAL

    def _is_waiting(self, id: str) -> bool:
        entry = self._outcomes.get(id) or self._space.waiting_entry(id)
        return entry is not None and entry.kind == REVISION and entry.state in (QUEUED, BLOCKED)

    def _deliver_withdrawal(self, entry: Entry) -> None:
        """Tell the vault what a revision replaces, when the revision itself cannot go."""
        space, outcome = self._space, self.outcome(entry)
        if entry.kind != WITHDRAWAL and (entry.kind != REVISION or outcome.state != BLOCKED):
            return
        mount = space.destination(entry.project)
        if mount is None or not (space.is_reachable(mount.id) and space.is_reachable(BUILT_IN)):
            return
        there, revision = self._in_vault(entry, mount), self._record(entry)
        live = {r.id for r in there if not isinstance(r, Mark)} - _corrected_by(there)
        if isinstance(revision, Revision) and live.intersection(revision.corrects):
            mark = withdrawal(revision, present_key(space, entry.project))
            id, path = mark.id, place_of(mark)
            self._new[id] = mark
            self._publish(mount, [entry._replace(id=id, kind=MARK, path=path, note=render(mark))])
            if self._outcomes.pop(id, entry).state != PUBLISHED:
                return
        if entry.kind == WITHDRAWAL:
            self._outcomes[entry.id] = entry._replace(state=LOCAL)

    def _publish(self, mount: Mount, entries: Sequence[Entry]) -> None:
        try:
            if not self._space.dry_run and self._space.is_reachable(mount.id):
                mount.store.create({f"{mount.root}/{e.path}": e.note for e in entries})
        except (Conflict, InvalidInput) as error:
            for entry in entries:
                if len(entries) == 1:
                    self._outcomes[entry.id] = entry._replace(state=BLOCKED, reason=str(error))
                else:
                    # A batch fails as a whole, so try each alone to find the one at fault.
                    self._publish(mount, [entry])
            return
        except PumiceError as error:
            self._space.give_up_on(mount.id, error)
        if not self._space.is_reachable(mount.id):
            return
        for entry in entries:
            self._outcomes[entry.id] = entry._replace(state=PUBLISHED, reason="")
            if (record := self._record(entry)) is not None:
                self._published.setdefault(reference(entry), []).append(record)
                path = f"{mount.root}/{entry.path}"
                # The ledger must know at once what the vault has, or a correction made offline
                # would be taken for one of a memory that was never shared.
                if sent := record if entry.id in self._new else _as_queued(entry, path):
                    self._written[Copy(mount.id, path, sent)] = entry.note

    def _record(self, entry: Entry) -> Record | None:
        if entry.kind in (NOTE, OWN_MARK) or entry.id in self._new:
            return self._new.get(entry.id)
        copies = self._space.index.copies(reference(entry))
        return next((r for vault, _, r in copies if vault == BUILT_IN and r.id == entry.id), None)

    def _in_vault(self, entry: Entry, mount: Mount | None) -> list[Record]:
        """Return the records of the entry's memory that the vault has."""
        if mount is None or entry.kind == NOTE:
            return []
        copies = self._space.index.copies(reference(entry))
        records = [record for vault, _, record in copies if vault == mount.id]
        return records + self._published.get(reference(entry), [])

    def _is_replaced(self, entry: Entry) -> bool:
        if entry.kind != REVISION or entry.id in self._new:
            return False
        history = self._space.index.history(reference(entry))
        if history is not None and entry.id in history.knowledge.replaced:
            # A text that was only succeeded may go from a branch on which it is still current.
            return entry.id not in as_seen_here(history, self._space.world).heads
        return entry.id in self._newly_replaced

    @cached_property
    def _handoffs(self) -> dict[str, HandoffNote]:
        """Return this machine's open handoffs and closing records as they now stand, by id."""
        filed = sorted(filed_in(self._space, self._space.built_in), key=precedence, reverse=True)
        closed = ever_closed(self._space, filed)
        return {found.note.id: found.note for found in filed if found.note.id not in closed}


def _store_outcomes(outbox: Outbox, entries: Sequence[Entry]) -> None:
    outbox.update(
        put=[entry for entry in entries if entry.state in (QUEUED, BLOCKED)],
        remove=[entry for entry in entries if entry.state in (LOCAL, PUBLISHED)],
    )


def is_due(space: Workspace, entry: Entry) -> bool:
    """Tell whether a write about something else should take this entry along."""
    return entry.state == QUEUED and space.is_reachable(entry.connection)


def present_key(space: Workspace, project: str) -> str:
    """Return the key under which a record is shared, as a vault is not told of earlier ones."""
    return PERSONAL if project == PERSONAL else space.project.key


def _as_queued(entry: Entry, path: str) -> Record | None:
    """Read an entry's own bytes, since its note in the built-in vault may have been edited."""
    return read_record(path, entry.note, entry.project)


def _differs(entry: Entry, handoff: HandoffNote) -> bool:
    """Tell whether a person has edited a handoff since it was queued."""
    queued = read_handoff(entry.path, entry.note) if handoff.edited else None
    return queued is not None and (queued.title, queued.text) != (handoff.title, handoff.text)


def _corrected_by(records: Collection[Record]) -> set[str]:
    corrected: set[str] = set()
    for record in records:
        if isinstance(record, Revision):
            corrected.update(record.corrects)
        elif isinstance(record, Mark) and record.mark == "withdraw":
            corrected.update(record.revisions)
    return corrected
