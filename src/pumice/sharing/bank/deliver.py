"""Keeping a bank up to date. What it is owed is worked out afresh from each memory's history.

So a correction reaches it whoever made it: this machine, a teammate, or a person in an editor.
"""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress

from pumice import __version__
from pumice.banks.port import Bank, BankDocument, Refused
from pumice.errors import StorageError
from pumice.records.history import History
from pumice.records.layout import BUILT_IN
from pumice.records.model import PERSONAL, Copy, Mark, Revision, reference
from pumice.records.verdict import Verdict
from pumice.sharing.bank.client import using_bank, warning
from pumice.sharing.bank.format import DOCUMENT_PREFIX, RETRACTION, bank_text, text_stamp, traces_of
from pumice.sharing.bank.outbox import DOUBTFUL, EVERYTHING, BankOutbox, Deposit
from pumice.sharing.bank.owed import Owed, owed_for_deleted, owed_for_unsaved, owed_for_verdict
from pumice.sharing.results import OutboxState, Publication
from pumice.system import http
from pumice.system.files import UNWRITABLE_HINT
from pumice.workspace.bank_connection import BankConnection
from pumice.workspace.outbox import BLOCKED, LOCAL, PUBLISHED, QUEUED
from pumice.workspace.workspace import Workspace

_BATCH = 25
_REPEATS_PER_WRITE = 5
_STORING_SECONDS = 300
"""A bank stores in the background, so a deletion this soon after a retain is repeated."""


class BankDelivery:
    """Compares what the bank should hold with what it was sent, and sends the difference."""

    def __init__(self, space: Workspace, connection: BankConnection) -> None:
        self._space = space
        self.connection = connection
        self._saving: dict[str, Revision] = {}
        with self._outbox() as outbox:
            self._deposits = outbox.deposits()

    def follow(self, records: Sequence[Revision | Mark]) -> None:
        """Note the records that are about to be saved, so that a crash cannot leave them unsent."""
        revisions = [r for r in records if isinstance(r, Revision) and r.project != PERSONAL]
        deposits = []
        for revision in revisions:
            deposit = self._deposit(revision.memory)
            history = self._space.index.history(reference(revision))
            if revision.memory not in self._deposits and history and _was_shared(history):
                deposit = deposit._replace(sent=DOUBTFUL)
            deposits.append(deposit)
        self._saving = {revision.memory: revision for revision in revisions}
        self._put(deposits)

    def include(self, verdicts: Sequence[Verdict], *, allow_private: bool, again: bool) -> None:
        """Add earlier memories. `again` sends even what the bank is thought to have."""
        deposits = []
        for verdict in verdicts:
            deposit = self._deposit(verdict.history.memory)
            if allow_private and verdict.versions and not verdict.history.awaits_keeping:
                deposit = deposit._replace(allowed=text_stamp(verdict.revision))
            deposits.append(deposit._replace(sent=DOUBTFUL) if again and deposit.sent else deposit)
        self._put(deposits)

    def expect_erasure(
        self, histories: Sequence[History], copies: Sequence[Copy], *, clear: bool
    ) -> None:
        """Note what `forget` is about to erase, while its text can still be traced."""
        shared = [h.memory for h in histories if self.may_hold(h)] + [EVERYTHING] * clear
        texts = [bank_text(r) for _, _, r in copies if isinstance(r, Revision)]
        self._put([self._deposit(memory)._replace(sent=DOUBTFUL) for memory in shared], texts)

    def may_hold(self, history: History) -> bool:
        is_sent = bool(self._deposit(history.memory).sent)
        return history.project != PERSONAL and (is_sent or _was_shared(history))

    def all_owed(self) -> dict[str, Owed]:
        """Return what is owed of the memories being saved, and of all that are not settled.

        A deposit that needs nothing stays settled while it and its memory's history are as they
        were. Without this cache every write would judge every memory.
        """
        index = self._space.index
        # Another release may have other rules for what a bank is owed.
        bookmark = f"settled with {self.connection.id} by {__version__}"
        before, editions = index.bookmark(bookmark, {}), dict(index.editions())
        now = {
            memory: (editions.get(reference(deposit)), deposit.sent, deposit.retained_at)
            for memory, deposit in self._deposits.items()
        }
        changed = [memory for memory, state in now.items() if before.get(memory) != state]
        found = {memory: self.owed(memory) for memory in (*changed, *self._saving)}
        unsettled = {m for m, s in found.items() if not s.lasting or _must_delete_again(s)}
        settled = {memory: state for memory, state in now.items() if memory not in unsettled}
        if settled != before:
            # This follows a write that is already durable, so it may not fail.
            with suppress(sqlite3.Error):
                index.set_bookmark(bookmark, settled)
        return found

    def owed(self, memory: str) -> Owed:
        deposit = self._deposit(memory)
        if memory not in self._deposits:
            return Owed(deposit, memory, LOCAL)
        if self._space.dry_run and (unsaved := self._saving.get(memory)):
            return owed_for_unsaved(deposit, unsaved)
        verdict = self._space.verdict(reference(deposit))
        if verdict is not None:
            return owed_for_verdict(deposit, verdict)
        return owed_for_deleted(deposit, self._space.index.history(reference(deposit)))

    def outbox_state(self, beside: OutboxState) -> OutboxState:
        """Add what the bank is owed to what the vaults are."""
        states = self.all_owed().values()
        named = {item.id for item in beside.items}
        blocked = [s.publication for s in states if s.state == BLOCKED and s.id not in named]
        queued = beside.queued + sum(s.state == QUEUED for s in states)
        return OutboxState(queued, beside.blocked + len(blocked), [*beside.items, *blocked])

    def publish(self) -> list[Publication]:
        """Send all that waits, however long that takes, and say what became of it."""
        before = self.all_owed().items()
        waiting = [m for m, s in before if s.state in (QUEUED, BLOCKED) and m != EVERYTHING]
        states = self.run(patient=True)
        return [(states.get(m) or self.owed(m)).publication for m in waiting]

    def run(self, *, patient: bool = False) -> dict[str, Owed]:
        """Send what is owed, within one deadline unless `patient`. Return what is left."""
        states = self.all_owed()
        owed = [s for s in states.values() if s.text or s.stale]
        to_delete_again = [s.deposit for s in states.values() if _must_delete_again(s)]
        if self._space.dry_run:
            sent = (s._replace(state=PUBLISHED) for s in owed if s.state == QUEUED)
            return states | {item.deposit.memory: item for item in sent}
        if owed or to_delete_again:
            limit = nullcontext() if patient else http.deadline(http.CALL_SECONDS)
            with limit, using_bank(self._space, self.connection) as bank:
                self._send(bank, owed)
                for deposit in to_delete_again[: None if patient else _REPEATS_PER_WRITE]:
                    self._withdraw(bank, deposit)
        for before in owed:
            memory = before.deposit.memory
            states[memory] = _delivered(before, self.owed(memory))
        return states

    def _send(self, bank: Bank, owed: Sequence[Owed]) -> None:
        if self._deposit(EVERYTHING).sent:
            with self._tolerating_refusal():
                bank.clear()
                self._put([*map(_emptied, self._deposits.values())])
                owed = [s for s in self.all_owed().values() if s.text]
        # Deletions go first, so that a deadline does not leave a corrected text in the bank.
        for item in owed:
            if not item.text and item.deposit.memory != EVERYTHING:
                with self._tolerating_refusal():
                    self._withdraw(bank, item.deposit)
        new = [item for item in owed if item.text]
        # Without ids, a batch that is cut short and sent again would leave duplicates.
        size = _BATCH if new and bank.keeps_documents() else 1
        for start in range(0, len(new), size):
            self._retain(bank, new[start : start + size])

    def _retain(self, bank: Bank, batch: Sequence[Owed]) -> None:
        documents = []
        for item in batch:
            text = item.text
            if not bank.keeps_documents() and item.deposit.revision != item.id:
                text = "\n".join(filter(None, [self._retraction(item.deposit), text]))
            documents.append(BankDocument(DOCUMENT_PREFIX + item.deposit.memory, text))
        now = time.time() if bank.keeps_documents() else 0
        # A call that times out may still have arrived, so first record that the bank may have it.
        pending = [s.deposit._replace(sent=DOUBTFUL, retained_at=now) for s in batch]
        self._put(pending, [item.text for item in batch])
        try:
            bank.retain(documents)
        except Refused as error:
            if len(batch) == 1:
                self._space.notice(warning(error))
            for item in batch if len(batch) > 1 else ():
                self._retain(bank, [item])
        else:
            pairs = zip(pending, batch, strict=True)
            self._put([d._replace(sent=s.stamp, revision=s.id) for d, s in pairs])

    def _withdraw(self, bank: Bank, deposit: Deposit) -> None:
        if bank.keeps_documents():
            bank.delete(DOCUMENT_PREFIX + deposit.memory)
        elif retraction := self._retraction(deposit):
            bank.retain([BankDocument("", retraction)])
        elif deposit.revision:
            self._space.notice(
                f"The {self.connection.label} cannot delete one text,"
                f" so it still has {deposit.revision}."
                " Briefs here leave that out. Only `pumice forget --all` clears the bank."
            )
        self._put([_emptied(deposit)])

    def _retraction(self, deposit: Deposit) -> str:
        """Name the text that was sent, for a bank that can only add. An erased one is not named."""
        history = self._space.index.history(reference(deposit))
        if not deposit.sent or history is None or history.erasers(deposit.revision):
            return ""
        for _, _, sent in self._space.index.copies(reference(deposit)):
            # A title that a person has edited since may hold words that must not be shared.
            if isinstance(sent, Revision) and (sent.id, sent.digest) == (
                deposit.revision,
                sent.written_digest,
            ):
                return f'{RETRACTION} "{sent.title}"'
        return ""

    def _deposit(self, memory: str) -> Deposit:
        return self._deposits.get(memory) or Deposit(self._space.project.key, memory)

    def _put(self, deposits: Sequence[Deposit], texts: Sequence[str] = ()) -> None:
        if (deposits or texts) and not self._space.dry_run:
            with self._outbox() as outbox:
                outbox.put(deposits, {trace for text in texts for trace in traces_of(text)})
        self._deposits.update({deposit.memory: deposit for deposit in deposits})

    @contextmanager
    def _outbox(self) -> Iterator[BankOutbox]:
        try:
            with closing(BankOutbox(self._space, self.connection.id)) as outbox:
                yield outbox
        except sqlite3.Error as error:
            raise StorageError(
                f"Cannot use the bank's outbox in {self._space.home.state}: {error}",
                hint=UNWRITABLE_HINT,
            ) from error

    @contextmanager
    def _tolerating_refusal(self) -> Iterator[None]:
        """One request that the bank will not take must not hold up the others."""
        try:
            yield
        except Refused as error:
            self._space.notice(warning(error))


def _delivered(before: Owed, after: Owed) -> Owed:
    """A deletion that has arrived counts as published, as a retirement in a vault does."""
    return after._replace(state=PUBLISHED) if before.stale and after.state == LOCAL else after


def _emptied(deposit: Deposit) -> Deposit:
    is_recent = time.time() < deposit.retained_at + _STORING_SECONDS
    return deposit._replace(sent="", revision="", retained_at=deposit.retained_at * is_recent)


def _must_delete_again(item: Owed) -> bool:
    """Tell whether its deletion may have overtaken a retain that the bank was still storing."""
    return not (item.text or item.deposit.sent) and bool(item.deposit.retained_at)


def _was_shared(history: History) -> bool:
    """Tell whether another machine has the memory, and so may have sent it to the bank."""
    return any(vault != BUILT_IN for _, vault in history.knowledge.held)
