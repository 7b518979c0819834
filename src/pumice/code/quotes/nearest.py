"""What a file has that is most like a quote which it does not hold."""

import heapq
from collections import Counter
from difflib import SequenceMatcher
from typing import NamedTuple

from pumice.code.quotes.document import FileText
from pumice.code.quotes.places import is_within, names_in
from pumice.code.quotes.quote import COMMENT, MAX_QUOTE, Quote
from pumice.code.quotes.tokens import Tokens

_ROWS_COMPARED = 12
_MAX_TOKENS_COMPARED = 400
_PLACE_BONUS = 0.15
_MAX_SHOWN = 200


class Nearby(NamedTuple):
    line: int
    """From 1."""
    lines: list[str]
    """The whole lines, cut if they are very long."""
    fragment: str
    """The part of them that corresponds to the quote."""
    likeness: float
    """From 0 to 1."""
    is_in_place: bool


def nearest(quote: Quote, document: FileText, limit: int = 3) -> list[Nearby]:
    """Return the passages most like the quote, best first. Those in its place are preferred."""
    wanted = Tokens(quote.text).words
    compared = filter(
        None, (_compare(quote, wanted, document, row) for row in _likely_rows(wanted, document))
    )
    ranked = sorted(compared, key=lambda near: -near.likeness - _PLACE_BONUS * near.is_in_place)
    by_line: dict[int, Nearby] = {}
    for near in ranked:
        by_line.setdefault(near.line, near)
    return list(by_line.values())[:limit]


def _likely_rows(wanted: list[str], document: FileText) -> list[int]:
    """Return the rows that have most of the quote's rarer words."""
    words, tokens = (
        {word for word in wanted if word[0].isalnum() or word[0] == "_"},
        document.tokens,
    )
    places = {
        (word, document.row_of(start))
        for word, start in zip(tokens.words, tokens.starts, strict=True)
        if word in words
    }
    spread, scores = Counter(word for word, _ in places), dict[int, float]()
    for word, row in sorted(places):
        scores[row] = scores.get(row, 0) + 1 / spread[word]
    return heapq.nlargest(_ROWS_COMPARED, scores, key=lambda row: (scores[row], -row))


def _compare(quote: Quote, wanted: list[str], document: FileText, row: int) -> Nearby | None:
    tokens = document.tokens
    line = document.tokens_on(row)
    # The quote may go on over the lines around, as a formatter may have wrapped it.
    low, high = max(0, line.start - len(wanted)), min(len(tokens), line.stop + len(wanted))
    if len(line) >= len(wanted) or high - low > _MAX_TOKENS_COMPARED:
        low, high = line.start, min(line.stop, line.start + _MAX_TOKENS_COMPARED)
    matcher = SequenceMatcher(None, wanted, tokens.words[low:high], autojunk=False)
    blocks = [
        b for b in matcher.get_matching_blocks() if b.size > 1 or (low + b.b in line and b.size)
    ]
    if not blocks:
        return None
    first, last = low + blocks[0].b, low + blocks[-1].b + blocks[-1].size - 1
    top, bottom = (document.row_of(tokens.starts[index]) for index in (first, last))
    # Other tokens may have taken the place of the quote's first or last ones.
    first = max(first - blocks[0].a, document.tokens_on(top).start)
    end = _last_of_code(document, last, bottom, quote)
    last = min(last + len(wanted) - blocks[-1].a - blocks[-1].size, end)
    if document.has_grown_at(last):
        last = end
    likeness = 2 * sum(block.size for block in blocks) / (len(wanted) + last - first + 1)
    fragment = document.text[tokens.starts[first] : tokens.ends[last]]
    lines = [text[:_MAX_SHOWN].rstrip() for text in document.lines[top : bottom + 1]]
    in_place = is_within(document.places.including(top), names_in(quote.place))
    return Nearby(top + 1, lines, fragment * (len(fragment) <= MAX_QUOTE), likeness, in_place)


def _last_of_code(document: FileText, last: int, row: int, quote: Quote) -> int:
    """Return the last token of a row, less a comment beside it and a closing comma."""
    tokens, end = document.tokens, document.tokens_on(row).stop - 1
    while end > last and (
        tokens.words[end] in ",;"
        or (quote.inside != COMMENT and document.region(tokens.starts[end]).kind == COMMENT)
    ):
        end -= 1
    return end
