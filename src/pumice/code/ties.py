"""What ties a memory to code, and the result of checking one such tie."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from pumice.code.anchors import Anchor, parse_anchor
from pumice.code.names import Name
from pumice.code.quotes.quote import Quote, parse_quote

PlacedTie = Anchor | Quote
"""A tie to one piece of code. A name holds wherever it is."""
Tie = PlacedTie | Name
State = Literal["match", "changed", "missing"]


class Check(NamedTuple):
    """Whether a tie still holds, and where its code is now."""

    state: State
    tie: Tie
    line: int = 0
    """Where a quote's tokens start, if they are in the file."""
    problem: str = ""
    """What became of a quote, worded to follow "the quote in money.py"."""

    @property
    def holds(self) -> bool:
        return self.state == "match"


def unchecked(tie: Tie, commit: str) -> Check:
    """Stand in for a check where there is no checkout."""
    return Check("match", tie)


def parse_ties(evidence: Iterable[str], anchors: Iterable[str]) -> list[Tie]:
    """Return a record's stored quotes and then its anchors."""
    return [*map(parse_quote, evidence), *map(parse_anchor, anchors)]
