"""A quote as text: what a note stores, and what a person may type there."""

import re
from typing import NamedTuple

from pumice.code.anchors import require_anchorable
from pumice.errors import InvalidAnchor

CODE, STRING, COMMENT = "", "string", "comment"
MAX_QUOTE = 500
_REMARK = r"in a (string|comment)|after `([^`]+)`|before `([^`]+)`|([0-9]{1,6}) of ([0-9]{1,6})"


class Quote(NamedTuple):
    """A fragment of a file, and what its text alone cannot say of where it stood."""

    path: str
    text: str
    place: str = ""
    """The enclosing symbols, keys or sections, between dots."""
    inside: str = CODE
    after: str = ""
    """The operator that already came before it, which is therefore no growth."""
    before: str = ""
    copies: int = 1
    """How often the file held it, so that a twin cannot stand in for it later."""
    meant: int = 1
    """How many of those copies have to stay, as nothing tells them apart."""

    @property
    def target(self) -> str:
        return f"{self.path}::{self.place}" if self.place else self.path

    @property
    def identity(self) -> str:
        """Two quotes with the same identity are one, whatever surrounded each."""
        return f"{self.target}: {' '.join(self.text.split())}"

    def __str__(self) -> str:
        remarks = ", ".join(
            [f"in a {self.inside}"] * bool(self.inside)
            + [f"after `{self.after}`"] * bool(self.after)
            + [f"before `{self.before}`"] * bool(self.before)
            + [f"{self.meant} of {self.copies}"] * (self.copies > 1)
        )
        return (
            f"{self.target} ({remarks}): {self.text}" if remarks else f"{self.target}: {self.text}"
        )


def parse_quote(stored: str) -> Quote:
    """Read a quote from a note, trusting it no more than one that was typed."""
    where, _, text = stored.strip().partition(": ")
    remarks = re.search(rf" \((?:(?:{_REMARK})(?:, )?)+\)$", where)
    path, _, place = where[: remarks.start() if remarks else None].partition("::")
    if not text.strip() or len(text) > MAX_QUOTE:
        raise InvalidAnchor(
            f"The evidence {stored[:200]!r} is not a file and a quote",
            hint=f"Write it as `path: quote`, with at most {MAX_QUOTE} characters of the file.",
        )
    require_anchorable(path)
    inside, after, before, meant, copies = remarks.groups("") if remarks else ("",) * 5
    counts = max(int(copies or 1), 1), max(int(meant or 1), 1)
    return Quote(path, text.strip(), place, inside, after, before, *counts)


class QuoteFinding(NamedTuple):
    """It holds when `problem` is empty."""

    line: int
    """From 1. It is 0 when the tokens are nowhere."""
    problem: str = ""
    may_have_moved: bool = False
    """Its place went with it, so it may be in another file."""
