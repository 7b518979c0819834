"""The candidates for a query, and everything that is known of how well each one fits it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from pumice.search import embeddings, meaning
from pumice.search.analysis import query_terms
from pumice.search.index import Entry, Filter, SearchIndex
from pumice.search.keywords import Keywords, Scorer, emphasis, rarity
from pumice.search.tokens import word_tokens

_QUERY_CHARACTERS = 20_000
_QUERY_TERMS = 48
_EMBEDDED_WORDS = 80
_COMPARED_RUNS = 9
_STOP_WORD_WEIGHT = 0.7
# As if the index had this many more documents: among two, no word is rare or common.
_IMAGINED_DOCUMENTS = 10


class Evidence(NamedTuple):
    source: int
    entry: Entry
    keywords: Keywords
    nearness: embeddings.Nearness = embeddings.Nearness()


class Query:
    """A query, weighed against the indexes that it is put to."""

    def __init__(self, indexes: Sequence[SearchIndex], text: str) -> None:
        self._indexes = indexes
        words = [(word, query_terms(word)) for word in text[:_QUERY_CHARACTERS].split()]
        terms = [term for _, own in words for term in own]
        totals = [index.totals() for index in indexes]
        self.documents = sum(documents for documents, _ in totals)
        self.term_count = len(set(terms))
        self._holders = [index.holders(set(terms)) for index in indexes]
        holders = sum(map(Counter, self._holders), Counter[str]())
        population = self.documents + _IMAGINED_DOCUMENTS
        rarities = {term: rarity(holders[term], population) for term in terms}
        telling = sorted(rarities, key=lambda term: (not holders[term], holders[term], term))
        self._telling = telling[:_QUERY_TERMS]
        mean_length = sum(length for _, length in totals) / (self.documents or 1)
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
        counts = [meaning.token_holders(index.db) for index in indexes]

        def token_rarity(token: int) -> float:
            return rarity(sum(int(count[token]) for count in counts), population)

        self._probe = (
            embeddings.probe(weighted[:_EMBEDDED_WORDS], token_rarity) if covered else None
        )

    def gather(self, where: Filter, by_keyword: int, by_meaning: int) -> list[Evidence]:
        """Return evidence on the best documents by either measure, from every index."""
        found, encoded, probe = [], [], self._probe
        with _unchanging(self._indexes):
            for source, index in enumerate(self._indexes):
                held = self._holders[source]
                holders = {term: held[term] for term in self._telling if term in held}
                runs = dict.fromkeys(index.sharing_terms(holders, where, by_keyword), 0)
                if probe is not None:
                    runs |= meaning.nearest(index.db, probe, by_meaning, index.allowed(where))
                for id, run in runs.items():
                    entry = index.entry(id)
                    found.append(Evidence(source, entry, self.scorer.score(entry.fields)))
                    if probe is not None:
                        whole = meaning.load(index.db, id)
                        encoded.append(embeddings.abridged(probe, whole, _COMPARED_RUNS, run))
        if probe is None or not found:
            return found
        near = embeddings.nearness(probe, [document for document, _ in encoded])
        return [
            evidence._replace(nearness=values._replace(best_run=runs[values.best_run]))
            for evidence, values, (_, runs) in zip(found, near, encoded, strict=True)
        ]


@contextmanager
def _unchanging(indexes: Sequence[SearchIndex]) -> Iterator[None]:
    """Read each index as of one moment, whatever other processes write meanwhile."""
    with ExitStack() as stack:
        for index in indexes:
            if not index.db.in_transaction:
                index.db.execute("BEGIN")
                stack.callback(index.db.rollback)
        yield
