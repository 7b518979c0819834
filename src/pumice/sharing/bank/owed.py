"""What a bank should hold of one memory, set against what it does hold. Pure."""

from typing import NamedTuple

from pumice.records.audiences import Audience, Refusal, may_share, why_not_share
from pumice.records.history import History
from pumice.records.model import Revision
from pumice.records.verdict import Verdict
from pumice.sharing.bank.format import bank_text, text_stamp
from pumice.sharing.bank.outbox import EVERYTHING, Deposit
from pumice.sharing.refusals import names_private_places
from pumice.sharing.results import Publication
from pumice.workspace.outbox import BLOCKED, LOCAL, PUBLISHED, QUEUED


class Owed(NamedTuple):
    """What the bank is owed of one memory: `text`, if there is any, and if `stale`, a deletion."""

    deposit: Deposit
    id: str
    state: str
    reason: str = ""
    text: str = ""
    stamp: str = ""
    stale: bool = False
    lasting: bool = False
    """Only a change to the memory's history can alter this: no date, vault or edit to code can."""

    @property
    def publication(self) -> Publication:
        return Publication(self.id, self.deposit.memory, "", "", self.state, self.reason)


def owed_for_verdict(deposit: Deposit, verdict: Verdict) -> Owed:
    """Return what the bank is owed of a memory that has a verdict."""
    history, id = verdict.history, next(iter(verdict.heads), deposit.memory)
    match why_not_share(Audience.BANK, verdict):
        case None | Refusal.CODE_CHANGED:
            return _wanted(deposit, verdict.revision, verdict)
        case Refusal.LOST | Refusal.FORKED:
            # A revision of its tags or anchors leaves the bank's text as true as it was.
            is_repeated = {text_stamp(r) for r, _ in verdict.versions} == {deposit.sent}
            is_replaced = deposit.revision in history.knowledge.replaced and not is_repeated
            return _unwanted(deposit, id) if is_replaced else Owed(deposit, id, LOCAL)
    return _unwanted(deposit, id)._replace(lasting=not deposit.sent)


def owed_for_unsaved(deposit: Deposit, revision: Revision) -> Owed:
    """Return what the bank would be owed of a revision that a dry run does not save."""
    if may_share(Audience.BANK, revision=revision):
        return _wanted(deposit, revision, None)
    return _unwanted(deposit, revision.id)


def owed_for_deleted(deposit: Deposit, history: History | None) -> Owed:
    """Return what the bank is owed of a memory of which no note is left."""
    if history and history.knowledge.erased:
        return _unwanted(deposit, deposit.memory)._replace(lasting=not deposit.sent)
    # A note typed by hand has no other copy, so deleting it ends the memory. Any other memory
    # may still be in a vault that has been disconnected.
    if deposit.memory == EVERYTHING or (history and not history.knowledge.held):
        return _unwanted(deposit, deposit.memory)
    return Owed(deposit, deposit.memory, LOCAL)


def _wanted(deposit: Deposit, revision: Revision, verdict: Verdict | None) -> Owed:
    # Code that has changed in this checkout may not have in another. So it keeps a new text from
    # the bank, but does not delete one that is there.
    if (stamp := text_stamp(revision)) == deposit.sent:
        return Owed(deposit, revision.id, PUBLISHED, lasting=not revision.expires)
    id, text = revision.id, bank_text(revision)
    waived = [Refusal.PRIVATE] if stamp == deposit.allowed else []
    match why_not_share(Audience.BANK, verdict, revision, text, waived):
        case None:
            return Owed(deposit, id, QUEUED, text=text, stamp=stamp)
        case Refusal.PRIVATE:
            reason = names_private_places(id, text)
        case _:
            id = verdict.heads[0] if verdict else id
            reason = (
                f"The code that it describes changed before it was sent. Confirm or revise {id}."
            )
    return Owed(deposit, id, BLOCKED, reason, stale=bool(deposit.sent))


def _unwanted(deposit: Deposit, id: str) -> Owed:
    return Owed(deposit, id, QUEUED if deposit.sent else LOCAL, stale=bool(deposit.sent))
