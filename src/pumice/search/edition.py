"""An index between two writes, with what queries have read of it so far."""

from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary, proxy

import numpy as np
from numpy.typing import NDArray

from pumice.search import meaning
from pumice.search.embeddings import Encoded
from pumice.search.index import Entry, SearchIndex, Totals
from pumice.search.keywords import Text

_KEPT_CHARACTERS = 8_000_000


class Candidate(NamedTuple):
    """A document, ready to be compared with any query."""

    entry: Entry
    text: Text
    encoded: Encoded


class Edition:
    """Long notes are candidates for many queries, so a resident process reads them once."""

    def __init__(self, index: SearchIndex, totals: Totals) -> None:
        self.totals = totals
        self._index: SearchIndex = proxy(index)
        self._candidates: dict[int, Candidate] = {}
        self._characters = 0

    @cached_property
    def token_holders(self) -> NDArray[np.int32]:
        return meaning.token_holders(self._index.db)

    @cached_property
    def signatures(self) -> meaning.Signatures:
        return meaning.signatures(self._index.db)

    def candidate(self, id: int) -> Candidate:
        """Return the document, and let go of those that were asked for longest ago."""
        if (found := self._candidates.pop(id, None)) is None:
            entry = self._index.entry(id)
            found = Candidate(entry, Text(entry.fields), meaning.load(self._index.db, id))
            self._characters += len(found.text.whole)
            while self._characters > _KEPT_CHARACTERS and self._candidates:
                oldest = self._candidates.pop(next(iter(self._candidates)))
                self._characters -= len(oldest.text.whole)
        self._candidates[id] = found
        return found


_editions: WeakKeyDictionary[SearchIndex, Edition] = WeakKeyDictionary()


def edition_of(index: SearchIndex) -> Edition:
    """Return the index as its connection now sees it, whichever process wrote last."""
    totals, known = index.totals(), _editions.get(index)
    if known is None or known.totals != totals:
        known = _editions[index] = Edition(index, totals)
    return known
