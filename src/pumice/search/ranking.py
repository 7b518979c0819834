"""Keyword scores, as pure functions of analysed text."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import filterfalse, islice, pairwise
from math import log, sqrt
from typing import NamedTuple

_SATURATION = 1.4
_LENGTH_PENALTY = 0.8
_TITLE_WEIGHT = 4.0
_HEADING_WEIGHT = 2.0  # on top of the 1 that it has as part of the body
_TOPIC_WEIGHT = 0.3
_PASSAGE_WEIGHT = 0.3
_PHRASE_WEIGHT = 0.3
# Each term costs one pass over the text, so a huge note is searched for only the rarest few.
_SCANNED_CHARACTERS = 300_000
_FEWEST_TERMS = 6


class Fields(NamedTuple):
    """A document's terms, each between spaces.

    The body has one line for each passage, and then one for the tags and paths.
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


class Scorer:
    """Scores documents against one query, given its terms' counts of holders, rarest first.

    Terms are found as substrings, which is several times quicker than splitting each document.
    """

    def __init__(
        self, terms: Sequence[str], holders: Mapping[str, int], documents: int, length: int
    ) -> None:
        repeats = Counter(terms)
        rarities = {f" {term} ": _rarity(count, documents) for term, count in holders.items()}
        self._weights = {
            term: rarity * sqrt(repeats[term.strip()]) for term, rarity in rarities.items()
        }
        self._phrases = {
            (first, second): (rarities[first] + rarities[second]) / 2
            for first, second in pairwise(f" {term} " for term in terms)
            if first in rarities and second in rarities
        }
        self._mean_length = length / documents

    def signals(self, fields: Fields) -> dict[str, float]:
        """Return the parts of a document's score, already weighted, so that they add up to it."""
        text = f"{fields.title}\n{fields.body}"
        sought = islice(self._weights, max(_FEWEST_TERMS, _SCANNED_CHARACTERS // len(text)))
        counts = {term: count for term in sought if (count := text.count(term))}
        phrases = sum(
            rarity
            for (first, second), rarity in self._phrases.items()
            if first in counts and second in counts and first + second[1:] in text
        )
        # BM25 saturates, so by itself it lets a few passing mentions equal a title.
        labels = fields.title + fields.headings
        topic = sum(self._weights[term] for term in counts if term in labels)
        return {
            "keywords": self._bm25(fields, counts, text.count(" ") - text.count("\n") - 1),
            "topic": _TOPIC_WEIGHT * topic,
            "passage": _PASSAGE_WEIGHT * self._best_passage(fields, list(counts)),
            "phrases": _PHRASE_WEIGHT * phrases,
        }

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

    def _best_passage(self, fields: Fields, present: list[str]) -> float:
        """Weigh the terms that the title and one passage hold together, however long the note."""
        weight = self._weights.__getitem__
        untitled = [term for term in present if term not in fields.title]
        least_missed = sum(map(weight, untitled))
        for passage in fields.body.split("\n"):
            missed = sum(map(weight, filterfalse(passage.__contains__, untitled)))
            least_missed = min(least_missed, missed)
            if not missed:
                break
        return sum(map(weight, present)) - least_missed


def overlap(first: Fields, second: Fields) -> float:
    """Return the share of terms that two documents have in common, from 0 to 1."""
    ours, theirs = first.statement(), second.statement()
    return 2 * len(ours & theirs) / (len(ours) + len(theirs))


def _rarity(holders: int, documents: int) -> float:
    # Unlike FTS5's IDF, this stays positive when most documents hold the term.
    return log(1 + (documents - holders + 0.5) / (holders + 0.5))
