"""Emptying the outbox. It never refreshes a fingerprint, picks a winner or overwrites a note."""

import sqlite3
from collections.abc import Collection, Mapping, Sequence
from contextlib import closing, suppress
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING

from pumice.errors import Conflict, InvalidInput, PumiceError, StorageError
from pumice.records.audiences import Audience, Refusal, why_not_share
from pumice.records.format import render
from pumice.records.layout import BUILT_IN, Mount, place_of
from pumice.records.model import PERSONAL, Copy, Mark, Record, Revision, reference
from pumice.sharing.own_vault_marks import origin_of, withdrawal
from pumice.sharing.policy import edited_while_waiting, obstacle
from pumice.workspace.outbox import (
    BLOCKED,
    ECHO,
    LOCAL,
    MARK,
    NOTE,
    PUBLISHED,
    QUEUED,
    REPLACEABLE,
    REVISION,
    WITHDRAWAL,
    Entry,
)
from pumice.workspace.workspace import Workspace

if TYPE_CHECKING:
    from pumice.records.handoff_format import HandoffNote


class Delivery:
    """One pass over some entries. `outcomes` has each one's new state, by id."""

    def __init__(self, space: Workspace, unindexed: Mapping[Copy, bytes] | None = None) -> None:
        """`unindexed` are records that were just saved, which the catalog does not have yet."""
        self._space = space
        self._new = {copy.record.id: copy.record for copy in unindexed or ()}
        self._newly_replaced = _replaced_by(self._new.values())
        self._sent: dict[str, list[Record]] = {}
        self._written: dict[Copy, bytes] = dict(unindexed or {})
        self.outcomes: dict[str, Entry] = {}

    def run(self, entries: Sequence[Entry]) -> None:
        """Send what can be sent. The records are safe in the built-in vault, whatever happens."""
        with suppress(sqlite3.Error, StorageError):
            # A mark goes after its revision.
            self._send([entry for entry in reversed(entries) if entry.kind in (REVISION, NOTE)])
            # What was blocked while its vault was away still owes that vault a withdrawal.
            for entry in self._space.waiting():
                self._withdraw(entry)
            self._send([entry for entry in entries if entry.kind == MARK])
            self._echo([entry for entry in entries if entry.kind == ECHO])
            self._upsert([entry for entry in entries if entry.kind == REPLACEABLE])
            changed = [self.outcomes[e.id] for e in entries if self.outcomes.get(e.id, e) != e]
            if changed:
                self._space.outbox.update(
                    put=[entry for entry in changed if entry.state in (QUEUED, BLOCKED)],
                    remove=[entry for entry in changed if entry.state in (LOCAL, PUBLISHED)],
                )
            self._relay(entries)
        self.index()

    def index(self) -> None:
        """Tell the catalog of what has been written so far."""
        if self._written and not self._space.dry_run:
            self._space.note_changes(self._written)
        self._written = {}

    def _send(self, entries: Sequence[Entry]) -> None:
        ready: list[tuple[Mount, Entry]] = []
        for entry in entries:
            mount = self._space.destination(entry.project)
            state, reason = self._clearance(entry, mount)
            self.outcomes[entry.id] = entry._replace(state=state or QUEUED, reason=reason)
            if mount is not None and not state:
                ready.append((mount, entry))
        for _, pairs in groupby(ready, lambda pair: pair[0].id):
            mounts, batch = zip(*pairs, strict=True)
            self._publish(mounts[0], batch)

    def _echo(self, entries: Sequence[Entry]) -> None:
        space, mount = self._space, self._space.destination(PERSONAL)
        if not space.connections_known or not space.is_reachable(BUILT_IN):
            return
        ready = []
        for entry in entries:
            if mount and mount.id == entry.connection and self._record(origin_of(entry)):
                ready.append(entry)
            else:
                self.outcomes[entry.id] = entry._replace(state=LOCAL)
        if mount and ready:
            self._publish(mount, ready)

    def _relay(self, entries: Sequence[Entry]) -> None:
        space, own = self._space, self._space.second_vault
        # A hook that only updates its session's note has no time to spare.
        is_upkeep = entries and all(entry.kind == REPLACEABLE for entry in entries)
        if own and space.is_reachable(own.id) and not (space.dry_run or is_upkeep):
            from pumice.sharing.own_vault_marks import relay

            relay(space, own, {entry.memory for entry in entries if entry.kind == ECHO})

    def _upsert(self, entries: Sequence[Entry]) -> None:
        space, mount = self._space, self._space.destination(PERSONAL)
        is_away = mount is not None and not space.is_reachable(mount.id)
        if not entries or is_away or not space.connections_known:
            return
        from pumice.pages.owned_notes import deliver
        from pumice.workspace.index.notes import NoteIndex

        # They link to the memories that the catalog says have arrived.
        self.index()
        with closing(NoteIndex(space.home.state, scratch=space.dry_run)) as seen:
            for entry in entries:
                self.outcomes[entry.id] = deliver(entry, mount, seen, dry_run=space.dry_run)

    def _clearance(self, entry: Entry, mount: Mount | None) -> tuple[str, str]:
        """Return the state in which the entry rests and why, or no state if it may go now."""
        space, record = self._space, self._record(entry)
        if not space.is_reachable(BUILT_IN) and entry.id not in self._new:
            return entry.state, entry.reason
        handoff = self._handoffs.get(entry.id) if entry.kind == NOTE else None
        if record is None and handoff is None and not (entry.kind == NOTE and space.dry_run):
            # It was never acknowledged, or it has been deleted or closed since.
            return LOCAL, ""
        if mount is None and not space.connections_known:
            return entry.state, entry.reason
        there = self._held(entry, mount)
        if any(held.id == entry.id for held in there):
            return PUBLISHED, ""
        reachable = mount is not None and space.is_reachable(mount.id)
        if isinstance(record, Mark):
            return self._mark_state(entry, record, mount, there), ""
        revision = record if isinstance(record, Revision) else None
        if record is not None and revision is None:
            return BLOCKED, f"Its note is damaged. Mend it, or revise {entry.id}."
        if why_not_share(Audience.VAULT, revision=revision) is Refusal.LOCAL:
            return LOCAL, ""
        verdict = (
            space.verdict(reference(entry)) if revision and entry.id not in self._new else None
        )
        reason = obstacle(entry, mount, revision, verdict)
        if self._is_replaced(entry):
            # It is never sent. While the vault is away, its entry shows that it has not left.
            return (LOCAL if reason or reachable else QUEUED), ""
        if handoff is not None and _differs(entry, handoff):
            reason = reason or edited_while_waiting(entry.id)
        if reason:
            return BLOCKED, reason
        return ("" if reachable else QUEUED), ""

    def _mark_state(
        self, entry: Entry, mark: Mark, mount: Mount | None, there: Sequence[Record]
    ) -> str:
        """A mark holds no guidance, so it goes to whichever vault has what it is about."""
        if mount is None:
            return QUEUED if mark.mark == "erase" else LOCAL
        if not self._space.is_reachable(mount.id):
            return QUEUED
        if entry.project not in mount.projects:
            return LOCAL
        present = {record.id for record in there if not isinstance(record, Mark)}
        history = self._space.index.history(reference(entry))
        # A sync service may take a note off the disk for a while.
        present.update(
            id for id, at in (history.knowledge.held if history else ()) if at == mount.id
        )
        if present.intersection(mark.revisions) if mark.mark == "confirm" else present:
            return ""
        if mark.mark != "erase" and history and any(map(self._is_waiting, history.heads)):
            return QUEUED
        # An erase must also reach machines that are sent the text later, or hold it already.
        return "" if mark.mark == "erase" and entry.connection == mount.id else LOCAL

    def _is_waiting(self, id: str) -> bool:
        entry = self.outcomes.get(id) or self._space.waiting_entry(id)
        return entry is not None and entry.kind == REVISION and entry.state in (QUEUED, BLOCKED)

    def _withdraw(self, entry: Entry) -> None:
        """Tell the vault what a revision replaces, when the revision itself cannot go."""
        space, outcome = self._space, self.outcomes.get(entry.id, entry)
        if entry.kind != WITHDRAWAL and (entry.kind != REVISION or outcome.state != BLOCKED):
            return
        mount = space.destination(entry.project)
        if mount is None or space.scan.unreachable.keys() & {mount.id, BUILT_IN}:
            return
        there, revision = self._held(entry, mount), self._record(entry)
        live = {r.id for r in there if not isinstance(r, Mark)} - _replaced_by(there)
        if isinstance(revision, Revision) and live.intersection(revision.replaces):
            mark = withdrawal(revision, present_key(space, entry.project))
            id, path = mark.id, place_of(mark)
            self._new[id] = mark
            self._publish(mount, [entry._replace(id=id, kind=MARK, path=path, note=render(mark))])
            if self.outcomes.pop(id, entry).state != PUBLISHED:
                return
        if entry.kind == WITHDRAWAL:
            self.outcomes[entry.id] = entry._replace(state=LOCAL)

    def _publish(self, mount: Mount, entries: Sequence[Entry]) -> None:
        try:
            if not self._space.dry_run and self._space.is_reachable(mount.id):
                mount.store.create({f"{mount.root}/{e.path}": e.note for e in entries})
        except (Conflict, InvalidInput) as error:
            if len(entries) == 1:
                self.outcomes[entries[0].id] = entries[0]._replace(state=BLOCKED, reason=str(error))
            for entry in entries if len(entries) > 1 else ():
                self._publish(mount, [entry])
            return
        except PumiceError as error:
            self._space.give_up_on(mount.id, error)
        if not self._space.is_reachable(mount.id):
            return
        for entry in entries:
            self.outcomes[entry.id] = entry._replace(state=PUBLISHED, reason="")
            if (record := self._record(entry)) is not None:
                self._sent.setdefault(reference(entry), []).append(record)
                path = f"{mount.root}/{entry.path}"
                # The ledger must know at once what the vault has, or a correction made offline
                # would be taken for one of a memory that was never shared.
                if sent := record if entry.id in self._new else _as_queued(entry, path):
                    self._written[Copy(mount.id, path, sent)] = entry.note

    def _record(self, entry: Entry) -> Record | None:
        if entry.kind in (NOTE, ECHO) or entry.id in self._new:
            return self._new.get(entry.id)
        copies = self._space.index.copies(reference(entry))
        return next((r for vault, _, r in copies if vault == BUILT_IN and r.id == entry.id), None)

    def _held(self, entry: Entry, mount: Mount | None) -> list[Record]:
        """Return the records of the entry's memory that the vault has."""
        if mount is None or entry.kind == NOTE:
            return []
        copies = self._space.index.copies(reference(entry))
        records = [record for vault, _, record in copies if vault == mount.id]
        return records + self._sent.get(reference(entry), [])

    def _is_replaced(self, entry: Entry) -> bool:
        if entry.kind != REVISION or entry.id in self._new:
            return False
        history = self._space.index.history(reference(entry))
        if history is not None and entry.id in history.knowledge.replaced:
            return True
        return entry.id in self._newly_replaced

    @cached_property
    def _handoffs(self) -> dict[str, "HandoffNote"]:
        """Return this machine's open handoffs and closing records as they now stand, by id."""
        from pumice.workspace.handoffs import ever_closed, filed_in, precedence

        filed = sorted(filed_in(self._space, self._space.built_in), key=precedence, reverse=True)
        closed = ever_closed(self._space, filed)
        return {found.note.id: found.note for found in filed if found.note.id not in closed}


def is_due(space: Workspace, entry: Entry) -> bool:
    """Tell whether a write about something else should take this entry along."""
    return entry.state == QUEUED and space.is_reachable(entry.connection)


def present_key(space: Workspace, project: str) -> str:
    """Return the key under which a record is shared, as a vault is not told of earlier ones."""
    return PERSONAL if project == PERSONAL else space.project.key


def _as_queued(entry: Entry, path: str) -> Record | None:
    """Read an entry's own bytes, since its note in the built-in vault may have been edited."""
    from pumice.records.format import read_record

    return read_record(path, entry.note, entry.project)


def _differs(entry: Entry, handoff: "HandoffNote") -> bool:
    """Tell whether a person has edited a handoff since it was queued."""
    from pumice.records.handoff_format import read_handoff

    queued = read_handoff(entry.path, entry.note) if handoff.edited else None
    return queued is not None and (queued.title, queued.text) != (handoff.title, handoff.text)


def _replaced_by(records: Collection[Record]) -> set[str]:
    replaced: set[str] = set()
    for record in records:
        if isinstance(record, Revision):
            replaced.update(record.replaces)
        elif isinstance(record, Mark) and record.mark == "withdraw":
            replaced.update(record.revisions)
    return replaced
