"""What a bank should hold of one memory, set against what it does hold. Pure."""

from typing import NamedTuple

from pumice.records.eligibility import Verdict
from pumice.records.history import History
from pumice.records.layout import Mount
from pumice.records.model import Revision
from pumice.records.reasons import ENDED, TEXT_IS_LOST, Reason
from pumice.sharing.bank.format import bank_text, text_stamp
from pumice.sharing.bank.outbox import EVERYTHING, Deposit
from pumice.sharing.policy import obstacle
from pumice.sharing.results import Publication
from pumice.workspace.outbox import BLOCKED, LOCAL, PUBLISHED, QUEUED, REVISION, Entry


class Owed(NamedTuple):
    """Where a memory stands with the bank. With `text` it is owed that; if `stale`, a deletion."""

    deposit: Deposit
    id: str
    state: str
    reason: str = ""
    text: str = ""
    stamp: str = ""
    stale: bool = False
    lasting: bool = False
    """It holds until the memory's history changes, whatever becomes of dates, vaults and code."""

    @property
    def publication(self) -> Publication:
        return Publication(self.id, self.deposit.memory, "", "", self.state, self.reason)


def judged(deposit: Deposit, verdict: Verdict, here: Mount) -> Owed:
    """Return where a memory stands. `here` is the built-in vault."""
    history, id = verdict.history, next(iter(verdict.heads), deposit.memory)
    stays = history.knowledge.local or history.awaits_keeping
    if stays or verdict.reason in ENDED:
        return unwanted(deposit, id)._replace(lasting=not deposit.sent)
    if verdict.reason in (*TEXT_IS_LOST, Reason.FORKED):
        # A revision of its tags or anchors leaves the bank's text as true as it was.
        is_repeated = {text_stamp(revision) for revision, _ in verdict.versions} == {deposit.sent}
        is_replaced = deposit.revision in history.knowledge.replaced and not is_repeated
        return unwanted(deposit, id) if is_replaced else Owed(deposit, id, LOCAL)
    standing = wanted(deposit, verdict.revision, here)
    # Anchors are judged in one checkout, so they hold a text back but never take one back.
    if standing.text and verdict.code.broken:
        reason = f"The code that it describes changed before it was sent. Confirm or revise {id}."
        return Owed(deposit, id, BLOCKED, reason, stale=bool(deposit.sent))
    return standing


def vanished(deposit: Deposit, history: History | None) -> Owed:
    """Return where a memory stands of which no note is left."""
    if history and history.knowledge.erased:
        return unwanted(deposit, deposit.memory)._replace(lasting=not deposit.sent)
    # Deleting a typed note is the end of it. Any other may live on in a disconnected vault.
    if deposit.memory == EVERYTHING or (history and not history.knowledge.held):
        return unwanted(deposit, deposit.memory)
    return Owed(deposit, deposit.memory, LOCAL)


def wanted(deposit: Deposit, revision: Revision, here: Mount) -> Owed:
    if (stamp := text_stamp(revision)) == deposit.sent:
        return Owed(deposit, revision.id, PUBLISHED, lasting=not revision.expires)
    text = bank_text(revision)
    entry = Entry(
        revision.id, REVISION, deposit.project, deposit.memory, here.id, "", text.encode()
    )
    if stamp != deposit.allowed and (reason := obstacle(entry, here, None, None)):
        return Owed(deposit, revision.id, BLOCKED, reason, stale=bool(deposit.sent))
    return Owed(deposit, revision.id, QUEUED, text=text, stamp=stamp)


def unwanted(deposit: Deposit, id: str) -> Owed:
    return Owed(deposit, id, QUEUED if deposit.sent else LOCAL, stale=bool(deposit.sent))
