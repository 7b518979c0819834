"""From source text to a syntax tree."""

from functools import cache
from typing import NamedTuple

import tree_sitter

from pumice.code.budget import Budget, TooIntricate
from pumice.code.syntax.language import Language

# Text that is handed over in pieces can be cut short, but is slower to read back.
_MAX_WHOLE_BYTES = 64 * 1024
_PIECE_BYTES = 1024
# One fault can hide the next from a repair.
_MAX_REPAIRS = 5


class Parsed(NamedTuple):
    """A syntax tree, and the text that its nodes point into."""

    source: bytes
    root: tree_sitter.Node


class _Feed:
    """Hands a text to the parser, and ends it early when the time is up."""

    def __init__(self, source: bytes, budget: Budget) -> None:
        self._source = source
        self._budget = budget
        self._end = 0

    def read(self, offset: int, _: object) -> bytes:
        # What was given once must stay: the parser crashes otherwise, and nodes read it later.
        wanted = offset + _PIECE_BYTES
        if self._end < min(wanted, len(self._source)) and not self._budget.is_spent:
            self._end = wanted
        return self._source[offset : min(wanted, self._end)]


def parse(language: Language, source: bytes, budget: Budget) -> Parsed:
    """Parse the text, or a repaired form of it if only that is free of errors."""
    # Go's grammar needs the last line ended.
    as_written = latest = _parse(language, source.removesuffix(b"\n") + b"\n", budget)
    for _ in range(_MAX_REPAIRS):
        if not latest.root.has_error or (repaired := language.repaired(*latest)) == latest.source:
            break
        latest = _parse(language, repaired, budget)
    return as_written if latest.root.has_error else latest


def _parse(language: Language, source: bytes, budget: Budget) -> Parsed:
    if language.is_too_deep(source):
        raise TooIntricate
    parser, feed = tree_sitter.Parser(_grammar(language)), _Feed(source, budget)
    tree = parser.parse(source) if len(source) <= _MAX_WHOLE_BYTES else parser.parse(feed.read)
    if budget.is_spent:
        raise TooIntricate
    return Parsed(source, tree.root_node)


@cache
def _grammar(language: Language) -> tree_sitter.Language:
    return tree_sitter.Language(language.grammar())
