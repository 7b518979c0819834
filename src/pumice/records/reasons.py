"""Why a memory is withheld, and the groups of reasons that callers treat alike."""

from enum import StrEnum


class Reason(StrEnum):
    """In the order in which they are tried. Users see only the values."""

    NONE = ""
    DAMAGED = "damaged"
    UNAVAILABLE = "unavailable"
    DELETED = "deleted"
    FORKED = "forked"
    RETIRED = "retired"
    EXPIRED = "expired"
    CONFLICT = "conflict"
    SOURCE_CHANGED = "source-changed"
    SOURCE_MISSING = "source-missing"

    __repr__ = str.__repr__


STALE = (Reason.SOURCE_CHANGED, Reason.SOURCE_MISSING)
"""The code that it rests on is no longer as it was."""
TEXT_IS_LOST = (Reason.DAMAGED, Reason.UNAVAILABLE, Reason.DELETED)
"""Its current text cannot be read here."""
ENDED = (Reason.RETIRED, Reason.EXPIRED)
CONFIRMABLE = (Reason.NONE, Reason.CONFLICT, *STALE)
"""It has one active text, of which it can be said that it holds for today's code."""
AGENT_CAN_SETTLE = (Reason.FORKED, Reason.CONFLICT, *STALE)
NEEDS_REVIEW = (Reason.DAMAGED, Reason.DELETED, *AGENT_CAN_SETTLE)
