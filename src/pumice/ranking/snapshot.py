"""An index between two writes, with what queries have read of it so far."""

from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary, proxy

import numpy as np
from numpy.typing import NDArray

from pumice.ranking import vector_store
from pumice.ranking.embeddings import Encoded
from pumice.ranking.index import SearchIndex, StoredDocument, Totals
from pumice.ranking.keywords import Text

_KEPT_CHARACTERS = 8_000_000


class Candidate(NamedTuple):
    """A document, ready to be compared with any query."""

    entry: StoredDocument
    text: Text
    encoded: Encoded


class Snapshot:
    """Caches documents in a long-running process, as long notes come up for many queries."""

    def __init__(self, index: SearchIndex, totals: Totals) -> None:
        self.totals = totals
        self._index: SearchIndex = proxy(index)
        self._candidates: dict[int, Candidate] = {}
        self._characters = 0

    @cached_property
    def token_holders(self) -> NDArray[np.int32]:
        return vector_store.token_holders(self._index.db)

    @cached_property
    def signatures(self) -> vector_store.Signatures:
        return vector_store.signatures(self._index.db)

    def candidate(self, id: int) -> Candidate:
        """Return the document, and let go of those that were asked for longest ago."""
        if (found := self._candidates.pop(id, None)) is None:
            entry = self._index.entry(id)
            found = Candidate(entry, Text(entry.fields), vector_store.load(self._index.db, id))
            self._characters += len(found.text.whole)
            while self._characters > _KEPT_CHARACTERS and self._candidates:
                oldest = self._candidates.pop(next(iter(self._candidates)))
                self._characters -= len(oldest.text.whole)
        self._candidates[id] = found
        return found


_snapshots: WeakKeyDictionary[SearchIndex, Snapshot] = WeakKeyDictionary()


def snapshot_of(index: SearchIndex) -> Snapshot:
    """Return the index as its connection now sees it, whichever process wrote last."""
    totals, known = index.totals(), _snapshots.get(index)
    if known is None or known.totals != totals:
        known = _snapshots[index] = Snapshot(index, totals)
    return known
