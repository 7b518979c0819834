"""The changed lines of a passage of code that bear on a memory's text. Pure."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from pumice.code.anchors import Anchor
from pumice.code.diffs import replaced_runs
from pumice.code.quotes.document import FileText
from pumice.code.quotes.quote import COMMENT, STRING
from pumice.code.source_file import SourceFile
from pumice.privacy.credentials import redact
from pumice.syntax.budget import TooIntricate

Weights = Mapping[str, float]
"""How much each word of a memory's text says about code."""

WORD = re.compile(r"[^\W\d]\w*|\d+(?:\.\d+)*")
# A word that left the passage counts for far more than one that only left a line.
_LOST, _EDITED = 10, 3
_IN_A_COMMENT = 0.1
_MAX_PAIRED = 40_000


class Line(NamedTuple):
    number: int
    """From 1."""
    text: str
    """Without credentials."""
    words: frozenset[str]
    is_comment: bool


class LineEdit(NamedTuple):
    """A line and the one that took its place. One of the two may be absent."""

    old: Line | None
    new: Line | None
    bearing: float


def lowercase_words(text: str) -> frozenset[str]:
    return frozenset(WORD.findall(text.lower()))


def weight_of(words: Iterable[str], weights: Weights) -> float:
    return sum(weights.get(word, 0) for word in words)


def lines_of(file: SourceFile, rows: Iterable[int]) -> list[Line]:
    """Return the lines that are not blank."""
    texts, document, lines = _redacted_lines(file), file.document, []
    for row in rows:
        if row < len(texts) and (text := texts[row].rstrip()):
            tokens = document.tokens_on(row)
            is_comment = bool(tokens) and _is_prose_at(document, document.tokens.starts[tokens[0]])
            lines.append(Line(row + 1, text, lowercase_words(text), is_comment))
    return lines


def lines_at(file: SourceFile, anchor: Anchor) -> list[Line]:
    if anchor.symbol:
        with suppress(TooIntricate):
            return lines_of(file, file.outline.covered_rows(anchor.symbol) if file.language else [])
        return []
    first, last = anchor.lines or (1, len(file.document.lines))
    return lines_of(file, range(first - 1, last))


def lost_words(before: Sequence[Line], after: Sequence[Line], weights: Weights) -> set[str]:
    """Return the words of the text that the code had, and has no more."""
    return (_code_words(before) - _code_words(after)) & weights.keys()


def edits(before: Sequence[Line], after: Sequence[Line], weights: Weights) -> list[LineEdit]:
    """Return every edit, those that bear most on the text first. Indentation is no edit."""
    lost, found = lost_words(before, after, weights), []
    gained = lost_words(after, before, weights)
    for old, new in _pairs(before, after):
        had, has = (line.words if line else frozenset() for line in (old, new))
        bearing = (
            _LOST * weight_of(had & lost, weights)
            + _EDITED * weight_of(has & gained, weights)
            + _EDITED * weight_of(had ^ has if old else (), weights)
            + weight_of(has, weights) * (1 + bool(old))
        )
        is_comment = all(line.is_comment for line in (old, new) if line)
        found.append(LineEdit(old, new, bearing * (_IN_A_COMMENT if is_comment else 1)))
    return sorted(found, key=lambda edit: (-edit.bearing, _is_slight(edit)))


def likeness(old: Line, new: Line) -> float:
    return 2 * len(old.words & new.words) / (len(old.words) + len(new.words) or 1)


def _is_slight(edit: LineEdit) -> bool:
    return all(line.is_comment or not line.words for line in (edit.old, edit.new) if line)


def _pairs(
    before: Sequence[Line], after: Sequence[Line]
) -> Iterator[tuple[Line | None, Line | None]]:
    old_keys, new_keys = ([line.text.strip().encode() for line in side] for side in (before, after))
    for old_run, new_run in replaced_runs(old_keys, new_keys):
        olds, news = [before[i] for i in old_run], [after[i] for i in new_run]
        scored = []
        if len(olds) * len(news) <= _MAX_PAIRED:
            scored = [(-likeness(old, new), old, new) for old in olds for new in news]
        partners: dict[Line, Line] = {}
        taken = set()
        for score, old, new in sorted(scored):
            if (score <= -1 / 3 or len(scored) == 1) and old not in partners and new not in taken:
                partners[old] = new
                taken.add(new)
        yield from ((old, partners.get(old)) for old in olds)
        yield from ((None, new) for new in news if new not in taken)


def _is_prose_at(document: FileText, offset: int) -> bool:
    kind, start, _ = document.region(offset)
    line = document.lines[document.row_of(start)]
    is_docstring = kind == STRING and line.lstrip().startswith(('"""', "'''"))
    return kind == COMMENT or is_docstring


def _code_words(lines: Sequence[Line]) -> set[str]:
    return {word for line in lines if not line.is_comment for word in line.words}


@lru_cache(4)
def _redacted_lines(file: SourceFile) -> list[str]:
    # The whole file is filtered, since one line of a private key looks harmless by itself.
    return redact(file.document.text, keep_lines=True).text.split("\n")
