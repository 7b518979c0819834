"""The candidates for a query, and everything that is known of how well each one fits it."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from pumice.ranking import embeddings, vector_store
from pumice.ranking.analysis import label_terms, query_terms
from pumice.ranking.index import Filter, SearchIndex, StoredDocument, unchanging
from pumice.ranking.keywords import Keywords, Scorer, emphasis, rarity
from pumice.ranking.snapshot import edition_of
from pumice.ranking.wordpieces import word_tokens

_QUERY_CHARACTERS = 20_000
_QUERY_TERMS = 48
_EMBEDDED_WORDS = 80
_COMPARED_RUNS = 9
_STOP_WORD_WEIGHT = 0.7
# As if the index had this many more documents: among two, no word is rare or common.
_IMAGINED_DOCUMENTS = 10


class Signals(NamedTuple):
    source: int
    entry: StoredDocument
    keywords: Keywords
    nearness: embeddings.Nearness = embeddings.Nearness()


_Examined = tuple[Signals, embeddings.Encoded, int]


class Query:
    """A query, weighed against the indexes that it is put to."""

    def __init__(self, indexes: Sequence[SearchIndex], text: str) -> None:
        editions = {source: edition_of(index) for source, index in enumerate(indexes)}
        editions = {source: e for source, e in editions.items() if e.totals.documents}
        self._editions = editions
        self._indexes = {source: indexes[source] for source in editions}
        words = [(word, query_terms(word)) for word in text[:_QUERY_CHARACTERS].split()]
        if not any(own for _, own in words):
            words = [("", label_terms(text[:_QUERY_CHARACTERS]).split())]
        terms = [term for _, own in words for term in own]
        totals = [edition.totals for edition in editions.values()]
        self.documents = sum(total.documents for total in totals)
        self.term_count = len(set(terms))
        self._holders = {source: indexes[source].holders(set(terms)) for source in editions}
        holders = sum(map(Counter, self._holders.values()), Counter[str]())
        population = self.documents + _IMAGINED_DOCUMENTS
        rarities = {term: rarity(holders[term], population) for term in terms}
        telling = sorted(rarities, key=lambda term: (not holders[term], holders[term], term))
        self._telling = telling[:_QUERY_TERMS]
        mean_length = sum(total.terms for total in totals) / (self.documents or 1)
        # A word with several terms ends with the one for all of it.
        names = {term for term in terms if not term.isalpha() and not term.isdecimal()}
        names.update(own[-1] for _, own in words if len(own) > 1 and own[-1].isascii())
        telling_rarities = {term: rarities[term] for term in self._telling}
        self.scorer = Scorer(terms, telling_rarities, names, mean_length or 1)

        weighted, position, covered = [], 0, 0
        for word, own in words:
            if tokens := word_tokens(word):
                weighted.append((tokens, emphasis(position) * (1 if own else _STOP_WORD_WEIGHT)))
                covered += sum(term.isascii() and term.isalpha() and len(term) > 1 for term in own)
            position += len(own)
        self.embedded = covered / len(terms) if terms else 0.0
        """The share of the terms that the embeddings cover: words, not versions or symbols."""
        self.foreign = sum(not term.isascii() for term in terms) / (len(terms) or 1)
        counts = [edition.token_holders for edition in editions.values()]

        def token_rarity(token: int) -> float:
            return rarity(sum(int(count[token]) for count in counts), population)

        self._probe = (
            embeddings.probe(weighted[:_EMBEDDED_WORDS], token_rarity) if covered else None
        )

    def gather(self, where: Filter, by_keyword: int, by_meaning: int) -> list[Signals]:
        """Return evidence on the best documents by either measure, from every index."""
        with unchanging(self._indexes.values()):
            found = [
                self._examine(source, id, run)
                for source in self._indexes
                for id, run in self._promising(source, where, by_keyword, by_meaning).items()
            ]
        return self._with_nearness(found)

    def shortlist(self, where: Filter, size: int) -> list[Signals]:
        """Return evidence on the best by keyword, if there are enough and one has every term."""
        with unchanging(self._indexes.values()):
            found = [
                self._examine(source, id, 0)
                for source in self._indexes
                for id in self._promising(source, where, size, 0)
            ]
        if len(found) < size or not any(evidence.keywords.is_complete for evidence, _, _ in found):
            return []
        return self._with_nearness(found)

    def _promising(
        self, source: int, where: Filter, by_keyword: int, by_meaning: int
    ) -> dict[int, int]:
        """Map the ids of one index's candidates to the run that seems nearest."""
        index, held = self._indexes[source], self._holders[source]
        holders = {term: held[term] for term in self._telling if term in held}
        runs = dict.fromkeys(index.sharing_terms(holders, where, by_keyword), 0)
        self._editions[source] = edition = edition_of(index)
        if self._probe is not None and by_meaning:
            runs |= vector_store.nearest(
                edition.signatures, self._probe, by_meaning, index.allowed(where)
            )
        return runs

    def _examine(self, source: int, id: int, run: int) -> _Examined:
        entry, text, encoded = self._editions[source].candidate(id)
        return Signals(source, entry, self.scorer.score(text)), encoded, run

    def _with_nearness(self, found: Sequence[_Examined]) -> list[Signals]:
        if (probe := self._probe) is None or not found:
            return [evidence for evidence, _, _ in found]
        parts = [embeddings.abridged(probe, whole, _COMPARED_RUNS, run) for _, whole, run in found]
        near = embeddings.nearness(probe, [document for document, _ in parts])
        return [
            evidence._replace(nearness=values._replace(best_run=runs[values.best_run]))
            for (evidence, _, _), values, (_, runs) in zip(found, near, parts, strict=True)
        ]
