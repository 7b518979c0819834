"""The candidates for a query, and everything that is known of how well each one fits it."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from pumice.ranking import embeddings, vector_store
from pumice.ranking.analysis import IDENTIFIER, query_terms, title_terms
from pumice.ranking.index import Filter, SearchIndex, StoredDocument, unchanging
from pumice.ranking.keywords import Keywords, Scorer, emphasis, rarity
from pumice.ranking.snapshot import snapshot_of
from pumice.ranking.wordpieces import word_tokens

_QUERY_CHARACTERS = 20_000
_QUERY_TERMS = 48
_EMBEDDED_WORDS = 80
_COMPARED_RUNS = 9
_STOP_WORD_WEIGHT = 0.7
_FEW_HOLDERS = 2
# Rarity counts this many more documents than there are, as two notes cannot show what is rare.
_IMAGINED_DOCUMENTS = 10


class Signals(NamedTuple):
    source: int
    entry: StoredDocument
    keywords: Keywords
    has_cues: bool
    nearness: embeddings.Nearness = embeddings.Nearness()


class _Word(NamedTuple):
    """What stands between two spaces in a query. A stop word has no terms."""

    text: str
    terms: Sequence[str]


_Examined = tuple[Signals, embeddings.Encoded, int]


class Query:
    """A query, weighed against the indexes that it is put to."""

    def __init__(self, indexes: Sequence[SearchIndex], text: str) -> None:
        snapshots = enumerate(map(snapshot_of, indexes))
        self._snapshots = {source: each for source, each in snapshots if each.totals.documents}
        self._indexes = {source: indexes[source] for source in self._snapshots}
        self.documents = sum(snapshot.totals.documents for snapshot in self._snapshots.values())

        words = _words(text[:_QUERY_CHARACTERS])
        terms = [term for word in words for term in word.terms]
        self.term_count = len(set(terms))
        self._holders = {source: indexes[source].holders(set(terms)) for source in self._indexes}
        holders = sum(map(Counter, self._holders.values()), Counter[str]())
        self.known_terms = len(holders)
        """How many of its terms any document holds."""
        self._rarities = self._rarest(terms, holders)
        self.greatest_rarity = self._rarity(1)
        """Of a term that one document holds. In this unit, indexes of any size compare."""
        identifiers = _names([word for word in words if re.search(IDENTIFIER, word.text)])
        rare = self._rarity(_FEW_HOLDERS)
        self.rare_names = {name for name in identifiers if self._rarities.get(name, 0) >= rare}
        """The terms of those of its names from code that hardly any document holds."""
        self.scorer = Scorer(terms, self._rarities, _names(words), self._mean_length())

        weighted, embedded_terms = _weighted_tokens(words)
        self._probe = embeddings.probe(weighted, self._token_rarity) if embedded_terms else None
        self.embedded = embedded_terms / (len(terms) or 1)
        """The share of the terms that the embeddings cover: words, not versions or symbols."""
        self.foreign = sum(not term.isascii() for term in terms) / (len(terms) or 1)

    def gather(self, where: Filter, by_keyword: int, by_meaning: int) -> list[Signals]:
        """Return the signals of the best documents by either measure, from every index."""
        with unchanging(self._indexes.values()):
            found = [
                self._examine(source, id, run)
                for source in self._indexes
                for id, run in self._promising(source, where, by_keyword, by_meaning).items()
            ]
        return self._with_nearness(found)

    def shortlist(self, where: Filter, size: int) -> list[Signals]:
        """Return the signals of the best by keyword, if there are enough and one has all terms."""
        with unchanging(self._indexes.values()):
            found = [
                self._examine(source, id, 0)
                for source in self._indexes
                for id in self._promising(source, where, size, 0)
            ]
        if len(found) < size or not any(signals.keywords.is_complete for signals, _, _ in found):
            return []
        return self._with_nearness(found)

    def _rarest(self, terms: Sequence[str], holders: Counter[str]) -> dict[str, float]:
        """Map the terms that count to their rarity: the rarest first, and the unindexed last."""
        ordered = sorted(set(terms), key=lambda term: (not holders[term], holders[term], term))
        return {term: self._rarity(holders[term]) for term in ordered[:_QUERY_TERMS]}

    def _token_rarity(self, token: int) -> float:
        return self._rarity(sum(int(s.token_holders[token]) for s in self._snapshots.values()))

    def _rarity(self, holders: int) -> float:
        return rarity(holders, self.documents + _IMAGINED_DOCUMENTS)

    def _mean_length(self) -> float:
        terms = sum(snapshot.totals.terms for snapshot in self._snapshots.values())
        return terms / self.documents if terms else 1

    def _promising(
        self, source: int, where: Filter, by_keyword: int, by_meaning: int
    ) -> dict[int, int]:
        """Map the ids of one index's candidates to the run that seems nearest."""
        index, held = self._indexes[source], self._holders[source]
        holders = {term: held[term] for term in self._rarities if term in held}
        runs = dict.fromkeys(index.sharing_terms(holders, where, by_keyword), 0)
        self._snapshots[source] = snapshot = snapshot_of(index)
        if self._probe is not None and by_meaning:
            runs |= vector_store.nearest(
                snapshot.signatures, self._probe, by_meaning, index.allowed(where)
            )
        return runs

    def _examine(self, source: int, id: int, run: int) -> _Examined:
        entry, text, encoded = self._snapshots[source].candidate(id)
        has_cues = len(encoded.lengths) > 1 + entry.fields.body.count("\n")
        return Signals(source, entry, self.scorer.score(text), has_cues), encoded, run

    def _with_nearness(self, found: Sequence[_Examined]) -> list[Signals]:
        if (probe := self._probe) is None or not found:
            return [signals for signals, _, _ in found]
        parts = [embeddings.abridged(probe, whole, _COMPARED_RUNS, run) for _, whole, run in found]
        near = embeddings.nearness(probe, [document for document, _ in parts])
        return [
            signals._replace(nearness=values._replace(best_run=runs[values.best_run]))
            for (signals, _, _), values, (_, runs) in zip(found, near, parts, strict=True)
        ]


def _words(text: str) -> list[_Word]:
    words = [_Word(word, query_terms(word)) for word in text.split()]
    if any(word.terms for word in words):
        return words
    # A query of only stop words, such as "to do", can still find the note with that title.
    return [_Word("", title_terms(text).split())]


def _names(words: Sequence[_Word]) -> set[str]:
    """Return the terms that are paths, versions, codes or identifiers."""
    names = {t for word in words for t in word.terms if not t.isalpha() and not t.isdecimal()}
    # The last term of a word such as `parseReply` stands for the whole of it.
    wholes = (word.terms[-1] for word in words if len(word.terms) > 1)
    return names.union(filter(str.isascii, wholes))


def _weighted_tokens(words: Sequence[_Word]) -> tuple[list[tuple[bytes, float]], int]:
    """Return the first words' tokens with their emphasis, and how many terms have an embedding."""
    weighted, position, embedded = [], 0, 0
    for text, terms in words:
        if tokens := word_tokens(text):
            weighted.append((tokens, emphasis(position) * (1 if terms else _STOP_WORD_WEIGHT)))
            embedded += sum(term.isascii() and term.isalpha() and len(term) > 1 for term in terms)
        position += len(terms)
    return weighted[:_EMBEDDED_WORDS], embedded
