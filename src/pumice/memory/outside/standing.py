"""What a bank should hold of one memory, set against what it does hold. Pure."""

from typing import NamedTuple

from pumice.memory.eligibility import Verdict
from pumice.memory.history import History
from pumice.memory.mounts import Mount
from pumice.memory.outside.outbox import EVERYTHING, Deposit
from pumice.memory.outside.texts import bank_text, text_stamp
from pumice.memory.records import Revision
from pumice.memory.results import Publication
from pumice.memory.sharing.obstacles import obstacle
from pumice.memory.sharing.outbox import BLOCKED, LOCAL, PUBLISHED, QUEUED, REVISION, Entry


class Standing(NamedTuple):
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


def judged(deposit: Deposit, verdict: Verdict, here: Mount) -> Standing:
    """Return where a memory stands. `here` is the built-in vault."""
    history, id = verdict.history, next(iter(verdict.heads), deposit.memory)
    stays = history.knowledge.local or history.awaits_keeping
    if stays or verdict.reason in ("retired", "expired"):
        return unwanted(deposit, id)._replace(lasting=not deposit.sent)
    if verdict.reason in ("damaged", "unavailable", "deleted", "forked"):
        # A revision of its tags or anchors leaves the bank's text as true as it was.
        is_repeated = {text_stamp(revision) for revision, _ in verdict.versions} == {deposit.sent}
        is_replaced = deposit.revision in history.knowledge.replaced and not is_repeated
        return unwanted(deposit, id) if is_replaced else Standing(deposit, id, LOCAL)
    standing = wanted(deposit, verdict.revision, here)
    # Anchors are judged in one checkout, so they hold a text back but never take one back.
    if standing.text and verdict.evidence.broken:
        reason = f"The code that it describes changed before it was sent. Confirm or revise {id}."
        return Standing(deposit, id, BLOCKED, reason, stale=bool(deposit.sent))
    return standing


def vanished(deposit: Deposit, history: History | None) -> Standing:
    """Return where a memory stands of which no note is left."""
    if history and history.knowledge.erased:
        return unwanted(deposit, deposit.memory)._replace(lasting=not deposit.sent)
    # Deleting a typed note is the end of it. Any other may live on in a disconnected vault.
    if deposit.memory == EVERYTHING or (history and not history.knowledge.held):
        return unwanted(deposit, deposit.memory)
    return Standing(deposit, deposit.memory, LOCAL)


def wanted(deposit: Deposit, revision: Revision, here: Mount) -> Standing:
    if (stamp := text_stamp(revision)) == deposit.sent:
        return Standing(deposit, revision.id, PUBLISHED, lasting=not revision.expires)
    text = bank_text(revision)
    entry = Entry(
        revision.id, REVISION, deposit.project, deposit.memory, here.id, "", text.encode()
    )
    if stamp != deposit.allowed and (reason := obstacle(entry, here, None, None)):
        return Standing(deposit, revision.id, BLOCKED, reason, stale=bool(deposit.sent))
    return Standing(deposit, revision.id, QUEUED, text=text, stamp=stamp)


def unwanted(deposit: Deposit, id: str) -> Standing:
    return Standing(deposit, id, QUEUED if deposit.sent else LOCAL, stale=bool(deposit.sent))
