"""The one function that decides whether a text may leave this machine, and for whom. Pure."""

from collections.abc import Collection
from enum import Enum, auto

from pumice.records.history import History
from pumice.records.model import ACTIVE, REPOSITORY, Damage, Revision
from pumice.records.reasons import ENDED, TEXT_IS_LOST, Reason
from pumice.records.verdict import Verdict
lazy from pumice.privacy.addresses import private_places


class Refusal(Enum):
    """A ground on which a text stays here."""

    LOCAL = auto()
    """The revision was saved with --local."""
    LOCAL_MEMORY = auto()
    """Some revision of the memory was."""
    LEARNED = auto()
    """An agent learned the revision, whether or not a person has kept it since."""
    UNKEPT = auto()
    """An agent learned the revision, and nobody has kept it."""
    UNKEPT_MEMORY = auto()
    """That is so of some current revision of the memory."""
    PRIVATE = auto()
    """The text names a private address or a home folder."""
    PRIVATE_PAST = auto()
    """The revision is replaced, and was typed by hand or names such a place."""
    DAMAGED = auto()
    LOST = auto()
    """The memory's current text is damaged, deleted or out of reach."""
    ERASED = auto()
    FORKED = auto()
    ENDED = auto()
    """The memory is retired or has expired."""
    CODE_CHANGED = auto()
    IN_REPOSITORY = auto()
    """It travels with the code. A copy would outlast the branch, and the user did not write it."""


class Audience(Enum):
    """Who would get a text. Each value lists the refusals that count, in the order tried."""

    VAULT = (
        Refusal.LOCAL,
        Refusal.PRIVATE,
        Refusal.LEARNED,
        Refusal.ERASED,
        Refusal.FORKED,
        Refusal.CODE_CHANGED,
    )
    """Every entry of the outbox passes this, including those that the next two put there."""
    PUBLISH_ALL = (
        Refusal.IN_REPOSITORY,
        Refusal.LOCAL_MEMORY,
        Refusal.LOST,
        Refusal.ERASED,
        Refusal.UNKEPT_MEMORY,
    )
    PUBLISH_BY_ID = (Refusal.LOCAL_MEMORY, Refusal.DAMAGED)
    BANK = (
        Refusal.IN_REPOSITORY,
        Refusal.LOCAL_MEMORY,
        Refusal.UNKEPT_MEMORY,
        Refusal.ENDED,
        Refusal.LOST,
        Refusal.FORKED,
        Refusal.PRIVATE,
        Refusal.CODE_CHANGED,
    )
    """A bank holds bare texts and cannot judge them, so it gets only what holds today."""
    TOKEN = (
        Refusal.IN_REPOSITORY,
        Refusal.LOCAL_MEMORY,
        Refusal.UNKEPT_MEMORY,
        Refusal.DAMAGED,
        Refusal.ERASED,
        Refusal.PRIVATE,
    )
    EXPORT = (
        Refusal.IN_REPOSITORY,
        Refusal.LOCAL_MEMORY,
        Refusal.LOST,
        Refusal.PRIVATE_PAST,
        Refusal.ERASED,
        Refusal.UNKEPT,
    )
    """An export is the user's own copy, so a private place in a current text is only reported."""


def may_share(
    audience: Audience,
    verdict: Verdict | None = None,
    revision: Revision | None = None,
    text: str = "",
    waived: Collection[Refusal] = (),
) -> bool:
    return why_not_share(audience, verdict, revision, text, waived) is None


def why_not_share(
    audience: Audience,
    verdict: Verdict | None = None,
    revision: Revision | None = None,
    text: str = "",
    waived: Collection[Refusal] = (),
) -> Refusal | None:
    """Return the first refusal that applies to what is given, and is not waived.

    `verdict` is the memory's, which a brand-new revision lacks. `text` is what would be sent.
    """
    for refusal in audience.value:
        if refusal not in waived and (
            (refusal is Refusal.PRIVATE and _names_private_place(text))
            or (verdict and _applies_to_memory(refusal, verdict))
            or (revision and _applies_to_revision(refusal, revision, verdict and verdict.history))
        ):
            return Refusal(refusal)
    return None


def unjudged(history: History) -> Verdict:
    """Return a verdict that rests on the history alone, and not on dates, vaults or code."""
    return Verdict(history, history.heads, history.versions)


def _applies_to_memory(refusal: Refusal, verdict: Verdict) -> bool:
    history = verdict.history
    match refusal:
        case Refusal.IN_REPOSITORY:
            return history.project == REPOSITORY
        case Refusal.LOCAL_MEMORY:
            return history.knowledge.local
        case Refusal.UNKEPT_MEMORY:
            return history.awaits_keeping
        case Refusal.DAMAGED:
            records = (copy.record for copy in history.copies)
            is_broken = any(isinstance(r, Damage) and not r.hides_nothing for r in records)
            return is_broken or verdict.reason == Reason.DAMAGED
        case Refusal.LOST:
            return verdict.reason in TEXT_IS_LOST
        case Refusal.FORKED:
            return verdict.reason == Reason.FORKED
        case Refusal.ENDED:
            return verdict.reason in ENDED
        case Refusal.CODE_CHANGED:
            return bool(verdict.code.broken)
    return False


def _applies_to_revision(refusal: Refusal, revision: Revision, history: History | None) -> bool:
    match refusal:
        case Refusal.LOCAL | Refusal.LOCAL_MEMORY:
            return revision.local
        case Refusal.LEARNED:
            return revision.learned
        case Refusal.UNKEPT | Refusal.UNKEPT_MEMORY:
            keeps = history.marks("keep") if history else ()
            return revision.learned and not any(revision.id in mark.revisions for mark in keeps)
        case Refusal.ENDED:
            return revision.status != ACTIVE
        case Refusal.ERASED if history:
            return bool(history.erasers(revision.id, revision.replaces))
        case Refusal.PRIVATE_PAST if history and revision.id in history.knowledge.replaced:
            # It may have been replaced just to take a private address out.
            r = revision
            words = "\n".join([r.title, r.body, r.value, *r.evidence, *r.when, *r.applies_to])
            return revision.typed or _names_private_place(words)
    return False


def _names_private_place(text: str) -> bool:
    if not text:
        return False
    return bool(private_places(text))
