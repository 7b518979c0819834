"""The outcome of a write: the fields that every result has, and the words for them."""

from collections.abc import Sequence
from typing import Protocol

_REDACTED = "Replaced by [redacted]"


class Outcome(Protocol):
    """What the result of every write says, be it of a memory, a handoff or a journal note."""

    @property
    def path(self) -> str:
        """The note's path in its vault. It is empty while an edit is queued."""

    @property
    def file(self) -> str:
        """Where a person finds the note."""

    @property
    def publication(self) -> str:
        """Whether the write has reached the connected vault."""

    @property
    def redactions(self) -> Sequence[str]:
        """The kind of each thing that the privacy filter removed."""

    @property
    def preview(self) -> str:
        """In a dry run, the note."""

    @property
    def diagnostics(self) -> Sequence[str]:
        """What went wrong on the way, without stopping the write."""


def outcome_lines(outcome: Outcome, done: str, *, queued: str = "") -> list[str]:
    """Say what a write did, then what the privacy filter removed.

    An edit of the journal also gives `queued`, which replaces `done` if its vault is out of reach.
    """
    is_queued = queued and outcome.publication == "queued" and not outcome.path
    # An edit also reports the private addresses that it masked, and those are not `[redacted]`.
    removed = redaction_lines(outcome.redactions, "Left out" if queued else _REDACTED)
    return [queued if is_queued else done, *removed]


def redaction_lines(kinds: Sequence[str], lead: str = _REDACTED) -> list[str]:
    return [f"{lead}: {', '.join(kinds)}."] if kinds else []
