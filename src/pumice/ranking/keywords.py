"""Keyword scores, as pure functions of analysed text."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import islice, pairwise
from math import log, sqrt
from typing import NamedTuple

_SATURATION = 1.4
_LENGTH_PENALTY = 0.8
_TITLE_WEIGHT = 4.0
_HEADING_WEIGHT = 2.0  # on top of the 1 that it has as part of the body
_OPENING_CHARACTERS = 170
# Each term costs one pass over the text, so a huge note is searched for only the rarest few.
_SCANNED_CHARACTERS = 300_000
_FEWEST_TERMS = 6


class Fields(NamedTuple):
    """A document's terms, each between spaces.

    The body has one line for each passage, and then one for tags, paths, properties and cues.
    """

    title: str
    headings: str
    body: str

    def terms(self) -> list[str]:
        """Return every term, repeats included; those of headings are in the body too."""
        return f"{self.title}{self.body}".split()

    def statement(self) -> set[str]:
        """Return the terms of what the document says, apart from where it is filed."""
        return {*self.title.split(), *self.body.rpartition("\n")[0].split()}


class Text:
    """A document's terms, prepared for scoring."""

    def __init__(self, fields: Fields) -> None:
        self.fields = fields
        self.whole = f"{fields.title}\n{fields.body}"
        self.length = self.whole.count(" ") - self.whole.count("\n") - 1
        self.title = [f" {term} " for term in fields.title.split()]
        self.opening = fields.title + fields.headings + fields.body[:_OPENING_CHARACTERS]


class Keywords(NamedTuple):
    """How one document answers to the query's terms."""

    bm25: float = 0.0
    phrases: float = 0.0
    """The weight of the query's adjacent words that are adjacent here too."""
    title: float = 0.0
    """The share of the title that the query names."""
    opening: float = 0.0
    """The weight of the terms in the title, the headings and the first lines."""
    coverage: float = 0.0
    """The share of the query's weight that occurs at all."""
    matched: int = 0
    names: float = 0.0
    """The share of the query's paths, versions, codes and identifiers that occur."""

    @property
    def is_complete(self) -> bool:
        return self.coverage > 0.999


class Scorer:
    """Scores documents against one query.

    Terms are found as substrings, which is several times quicker than splitting each document.
    """

    def __init__(
        self,
        terms: Sequence[str],
        rarities: Mapping[str, float],
        names: Collection[str],
        mean_length: float,
    ) -> None:
        """`rarities` has the terms that count, indexed or not, the most telling first."""
        emphases = dict.fromkeys(rarities, 0.0)
        for position, term in enumerate(terms):
            if term in emphases:
                emphases[term] += emphasis(position) ** 2
        self._weights = {f" {term} ": rarities[term] * sqrt(e) for term, e in emphases.items()}
        self._total = sum(self._weights.values())
        self._phrases = {
            (first, second): (self._weights[first] + self._weights[second]) / 2
            for first, second in pairwise(f" {term} " for term in terms)
            if first in self._weights and second in self._weights
        }
        self._names = [f" {name} " for name in names]
        self._mean_length = mean_length

    def score(self, text: Text) -> Keywords:
        sought = islice(self._weights, max(_FEWEST_TERMS, _SCANNED_CHARACTERS // len(text.whole)))
        counts = {term: count for term in sought if (count := text.whole.count(term))}
        if not counts:
            return Keywords()
        phrases = sum(
            weight
            for (first, second), weight in self._phrases.items()
            if first in counts and second in counts and first + second[1:] in text.whole
        )
        # BM25 saturates, so by itself it lets a few passing mentions equal a title.
        opening = sum(self._weights[term] for term in counts if term in text.opening)
        return Keywords(
            bm25=self._bm25(text.fields, counts, text.length),
            phrases=phrases,
            title=sum(map(counts.__contains__, text.title)) / (len(text.title) or 1),
            opening=opening,
            coverage=sum(self._weights[term] for term in counts) / self._total,
            matched=len(counts),
            names=sum(name in counts for name in self._names) / (len(self._names) or 1),
        )

    def best_passage(self, fields: Fields) -> int | None:
        """Return the first passage that holds the most of the query, if any holds some."""
        body, held = fields.body, defaultdict[int, float](float)
        prose_end = max(body.rfind("\n"), 0)
        for term, weight in self._weights.items():
            end = 0
            # A passage is keyed by the offset of its end, so only those with a term are visited.
            while (at := body.find(term, end, prose_end)) >= 0:
                end = body.index("\n", at)
                held[end] += weight
        return body.count("\n", 0, max(sorted(held), key=held.__getitem__)) if held else None

    def _bm25(self, fields: Fields, counts: Mapping[str, int], length: int) -> float:
        damping = _SATURATION * (1 + _LENGTH_PENALTY * (length / self._mean_length - 1))
        score = 0.0
        for term, count in counts.items():
            weighted = (
                count
                + (_TITLE_WEIGHT - 1) * fields.title.count(term)
                + _HEADING_WEIGHT * fields.headings.count(term)
            )
            score += self._weights[term] * weighted * (_SATURATION + 1) / (weighted + damping)
        return score


def emphasis(position: int) -> float:
    """Weigh a term by its place: a long query names its subject first, and details later."""
    return 1.0 if position < 6 else 0.25 + 4.5 / position


def overlap(first: Fields, second: Fields) -> float:
    """Return the share of terms that two documents have in common, from 0 to 1."""
    ours, theirs = first.statement(), second.statement()
    return 2 * len(ours & theirs) / (len(ours) + len(theirs) or 1)


def rarity(holders: int, documents: int) -> float:
    # Unlike FTS5's IDF, this stays positive when most documents hold the term.
    return log(1 + (documents - holders + 0.5) / (holders + 0.5))
