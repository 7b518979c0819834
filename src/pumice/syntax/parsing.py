"""From source text to a syntax tree."""

from functools import cache
from typing import NamedTuple

import tree_sitter

from pumice.syntax.budget import Budget, TooIntricate
from pumice.syntax.language import Language

# Text that is handed over in pieces can be cut short, but is slower to read back.
_MAX_WHOLE_BYTES = 64 * 1024
_PIECE_BYTES = 1024
_STEPS_PER_PIECE = 4
_STEPS_PER_ROUND = 8
_STEPS_PER_RECOVERY = 250
# One fault can hide the next from a repair.
_MAX_REPAIRS = 5


class Parsed(NamedTuple):
    """A syntax tree, and the text that its nodes point into."""

    source: bytes
    root: tree_sitter.Node


class _Feed:
    """Hands a text to the parser, and counts the parser's work."""

    def __init__(self, source: bytes, budget: Budget) -> None:
        self._source = source
        self._budget = budget
        self._recoveries = 0

    def parsed_by(self, parser: tree_sitter.Parser) -> tree_sitter.Tree:
        try:
            return parser.parse(self._read, progress_callback=self._must_stop)
        except ValueError:
            raise TooIntricate from None
        finally:
            # Nodes go on reading their text from here, for other questions.
            self._budget = Budget()

    def _read(self, offset: int, _: object) -> bytes:
        # A lexer may read to the end of the file again for each token, as for `/*` left open.
        self._budget.spent += _STEPS_PER_PIECE
        return self._source[offset : offset + _PIECE_BYTES]

    def _must_stop(self, _: int, is_recovering: bool) -> bool:
        """The parser asks after every hundred of its operations."""
        self._recoveries += is_recovering
        # In prose it seldom says that it is recovering, but every round grows several times dearer.
        steps = _STEPS_PER_RECOVERY if is_recovering else _STEPS_PER_ROUND + self._recoveries
        self._budget.spent += steps
        return self._budget.is_spent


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
    parser = tree_sitter.Parser(_grammar(language))
    if len(source) > _MAX_WHOLE_BYTES:
        return Parsed(source, _Feed(source, budget).parsed_by(parser).root_node)
    tree = parser.parse(source)
    budget.step(tree.root_node.descendant_count)
    return Parsed(source, tree.root_node)


@cache
def _grammar(language: Language) -> tree_sitter.Language:
    return tree_sitter.Language(language.grammar())
