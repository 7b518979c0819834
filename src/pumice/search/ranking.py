"""Keyword scores, as pure functions of analysed text."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import log
from typing import NamedTuple

SATURATION = 1.2
LENGTH_PENALTY = 0.75
TITLE_WEIGHT = 2.0
HEADING_WEIGHT = 1.0
PASSAGE_WEIGHT = 0.3
PHRASE_WEIGHT = 0.2
NEAR = 0.5


class Fields(NamedTuple):
    """A document's terms; the body has one line for each passage."""

    title: str
    headings: str
    body: str

    def terms(self) -> list[str]:
        """Return every term, repeats included; those of headings are in the body too."""
        return f"{self.title} {self.body}".split()


def rarity(holders: int, documents: int) -> float:
    """Return the IDF in a form that stays positive when every document holds the term."""
    return log(1 + (documents - holders + 0.5) / (holders + 0.5))


class Scorer:
    """Scores documents against one query."""

    def __init__(
        self, terms: Sequence[str], rarities: Mapping[str, float], mean_length: float
    ) -> None:
        self._rarities = rarities
        self._mean_length = mean_length
        self._phrases = {
            (first, second): (rarities[first] + rarities[second]) / 2
            for first, second in pairwise(terms)
            if first in rarities and second in rarities
        }

    def signals(self, fields: Fields) -> dict[str, float]:
        """Return the parts of a document's score, already weighted, so that they add up to it."""
        wanted = self._rarities.__contains__
        title = fields.title.split()
        title_hits = list(filter(wanted, title))
        counts: dict[str, float] = {}
        for term in title_hits:
            counts[term] = counts.get(term, 0) + TITLE_WEIGHT
        for term in filter(wanted, fields.headings.split()):
            counts[term] = counts.get(term, 0) + HEADING_WEIGHT
        phrases = self._phrases.keys() & pairwise(title)
        length = len(title)
        best = 0.0
        for line in fields.body.split("\n"):
            passage = line.split()
            length += len(passage)
            hits = list(filter(wanted, passage))
            for term in hits:
                counts[term] = counts.get(term, 0) + 1
            best = max(best, sum(map(self._rarities.__getitem__, dict.fromkeys(title_hits + hits))))
            if len(hits) > 1:
                phrases.update(self._phrases.keys() & pairwise(passage))
        damping = SATURATION * (1 - LENGTH_PENALTY + LENGTH_PENALTY * length / self._mean_length)
        return {
            "keywords": sum(
                self._rarities[term] * count * (SATURATION + 1) / (count + damping)
                for term, count in counts.items()
            ),
            "passage": PASSAGE_WEIGHT * best,
            "phrases": PHRASE_WEIGHT * sum(self._phrases[pair] for pair in sorted(phrases)),
        }


def overlap(first: Fields, second: Fields) -> float:
    """Return the share of terms that two documents have in common, from 0 to 1."""
    ours, theirs = set(first.terms()), set(second.terms())
    return 2 * len(ours & theirs) / (len(ours) + len(theirs))
