"""Static token embeddings, and how near in meaning they put passages to a query."""

import json
import mmap
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pumice.ranking.wordpieces import model_file

TOKEN = np.dtype("<u2")
TOKEN_COUNT = 32_000
Floats = NDArray[np.float32]
Tokens = NDArray[np.uint16]

_STRIDE = 20
# This many vectors fit in the processor's cache.
_VECTORS_AT_ONCE = 192
_TINY = np.float32(1e-6)


class Encoded(NamedTuple):
    """A document as runs of tokens: the title, then each passage, then each cue."""

    tokens: Tokens
    lengths: NDArray[np.uint32]
    norms: Floats
    """Of each run's vector. A passage's vector includes the title."""


class Nearness(NamedTuple):
    """How near one document is to a query."""

    cosine: float = 0.0
    """Of the nearest passage."""
    lead_cosine: float = 0.0
    """Of the first passage."""
    passage_match: float = 0.0
    """How well one passage, with the title, has a token for each of the query's."""
    window_match: float = 0.0
    """The same within forty tokens."""
    title_match: float = 0.0
    echo: float = 0.0
    """The reverse: how well the query has a token for each of one run's, such as a cue's."""
    best_run: int = 0


class Probe(NamedTuple):
    """A query, ready to be compared."""

    direction: Floats
    tokens: Floats
    """A unit vector for each distinct token."""
    weights: Floats
    worth: Floats
    """The same weights, by token id."""


def encode(documents: Sequence[Sequence[bytes]]) -> list[tuple[Encoded, Floats]]:
    """Return each document, given as runs of tokens, with the vectors of its runs."""
    tokens = np.frombuffer(b"".join(run for runs in documents for run in runs), TOKEN)
    ids, rows = _distinct(tokens)
    vectors = _vectors(ids)
    encoded, start = [], 0
    for runs in documents:
        lengths = [len(run) // TOKEN.itemsize for run in runs]
        sums, first = np.empty((len(runs), vectors.shape[1]), np.float32), start
        for total, length in zip(sums, lengths, strict=True):
            np.add.reduce(vectors.take(rows[start : start + length], axis=0), out=total)
            start += length
        sums[1:] += sums[0]
        norms = _norms(sums)
        encoded.append((Encoded(tokens[first:start], np.array(lengths, np.uint32), norms), sums))
    return encoded


def probe(words: Sequence[tuple[bytes, float]], rarity_of: Callable[[int], float]) -> Probe:
    """Prepare a query from each word's tokens and emphasis."""
    tokens = np.frombuffer(b"".join(word for word, _ in words), TOKEN)
    emphases = np.repeat([weight for _, weight in words], [len(word) // 2 for word, _ in words])
    ids, rows = _distinct(tokens)
    vectors = _vectors(ids)
    norms = _norms(vectors)
    totals = np.bincount(rows, emphases) * [rarity_of(id) for id in ids.tolist()]
    direction = totals.astype(np.float32) @ vectors
    # The model gives longer vectors to tokens that carry more meaning.
    weights = totals / np.sqrt(np.bincount(rows)) * np.sqrt(norms)
    shares, worth = (weights / weights.sum()).astype(np.float32), np.zeros(TOKEN_COUNT, np.float32)
    worth[ids] = shares
    return Probe(direction / _norms(direction), vectors / norms[:, None], shares, worth)


def nearness(query: Probe, documents: Sequence[Encoded]) -> list[Nearness]:
    """Compare the query with every passage of the documents, all at once."""
    tokens = np.concatenate([document.tokens for document in documents])
    lengths = np.concatenate([document.lengths for document in documents]).astype(np.intp)
    norms = np.concatenate([document.norms for document in documents])
    run_counts = [len(document.lengths) for document in documents]
    run_starts, titles = _starts(lengths), _starts(np.array(run_counts))
    title_of = np.repeat(titles, run_counts)
    ids, rows = _distinct(tokens)
    pulls, likenesses, sizes = _unit_vectors().compared(query, ids)

    # A passage's vector is the sum of its tokens', so its cosine needs no stored vector.
    pull = np.add.reduceat(pulls.take(rows), run_starts)
    cosines = np.where(title_of == np.arange(len(pull)), pull, pull + pull[title_of]) / norms

    likeness = likenesses.take(rows, axis=1)
    strides_in_run = -(-lengths // _STRIDE)
    first_stride = _starts(strides_in_run)
    offsets = np.repeat(run_starts - first_stride * _STRIDE, strides_in_run)
    strides = np.maximum.reduceat(likeness, offsets + np.arange(len(offsets)) * _STRIDE, axis=1)
    runs = np.maximum.reduceat(strides, first_stride, axis=1)
    passages = query.weights @ np.maximum(runs, runs[:, title_of])

    following = np.arange(1, len(offsets) + 1)
    last_strides = np.append(first_stride[titles][1:], len(offsets)) - 1
    following[last_strides] = last_strides
    windows = query.weights @ np.maximum(strides, strides[:, following])

    echoed = np.add.reduceat((sizes * likenesses.max(axis=0)).take(rows), run_starts)
    echoes = echoed / np.add.reduceat(sizes.take(rows), run_starts)

    merit = cosines + passages
    bounds = pairwise([*titles.tolist(), len(merit)])
    columns = (
        np.maximum.reduceat(cosines, titles).tolist(),
        cosines[titles + (np.array(run_counts) > 1)].tolist(),
        np.maximum.reduceat(passages, titles).tolist(),
        np.maximum.reduceat(windows, first_stride[titles]).tolist(),
        passages[titles].tolist(),
        np.maximum.reduceat(echoes, titles).tolist(),
        [int(merit[start:end].argmax()) for start, end in bounds],
    )
    return [Nearness(*row) for row in zip(*columns, strict=True)]


def abridged(
    query: Probe, document: Encoded, keep: int, favourite: int
) -> tuple[Encoded, list[int]]:
    """Cut a long document to its title and most promising runs, and say which those are."""
    if len(document.lengths) <= keep:
        return document, list(range(len(document.lengths)))
    ends = document.lengths.cumsum(dtype=np.intp)
    starts = ends - document.lengths
    promise = np.add.reduceat(query.worth.take(document.tokens), starts)
    promise[0] = promise[1] = promise[favourite] = np.inf
    runs = promise.argpartition(-keep)[-keep:]
    runs.sort()
    bounds = zip(starts[runs].tolist(), ends[runs].tolist(), strict=True)
    tokens = np.concatenate([document.tokens[start:end] for start, end in bounds])
    return Encoded(tokens, document.lengths[runs], document.norms[runs]), runs.tolist()


class _UnitVectors:
    """The vectors that this process has compared so far, widened once and packed together.

    Widening them again for each query makes a warm search 2 to 4% slower.
    """

    def __init__(self) -> None:
        self._units = np.empty(_table().shape, np.float32)
        self._norms = np.empty(TOKEN_COUNT, np.float32)
        self._slots = np.full(TOKEN_COUNT, -1, np.intp)
        self._filled = 0
        self._lock = threading.Lock()

    def compared(self, query: Probe, ids: NDArray[np.intp]) -> tuple[Floats, Floats, Floats]:
        """Return each token's pull towards the query, cosines with its tokens, and length."""
        slots = self._slots_of(ids)
        targets = np.vstack([query.direction, query.tokens]).T.copy()
        products = np.concatenate(
            [self._units.take(part, axis=0) @ targets for part in _cache_sized(slots)]
        ).T.copy()
        norms = self._norms.take(slots)
        return products[0] * norms, products[1:], norms

    def _slots_of(self, ids: NDArray[np.intp]) -> NDArray[np.intp]:
        with self._lock:
            for new in _cache_sized(ids[self._slots.take(ids) < 0]):
                vectors, free = _vectors(new), slice(self._filled, self._filled + len(new))
                self._norms[free] = _norms(vectors)
                np.divide(vectors, self._norms[free, None], out=self._units[free])
                self._slots[new], self._filled = np.arange(free.start, free.stop), free.stop
        return self._slots.take(ids)


_unit_vectors = cache(_UnitVectors)


def _cache_sized(rows: NDArray[np.intp]) -> Iterator[NDArray[np.intp]]:
    return (rows[at : at + _VECTORS_AT_ONCE] for at in range(0, len(rows), _VECTORS_AT_ONCE))


def _distinct(tokens: Tokens) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the distinct tokens, and each token's place among them."""
    positions = tokens.astype(np.intp)
    present = np.zeros(TOKEN_COUNT, np.bool_)
    present[positions] = True
    ids = np.flatnonzero(present)
    rows = np.empty(TOKEN_COUNT, np.intp)
    rows[ids] = np.arange(len(ids))
    return ids, rows.take(positions)


def _vectors(ids: NDArray[np.intp]) -> Floats:
    """Widen the tokens' vectors to single precision: exactly, and faster than `astype` does."""
    bits = _table().take(ids, axis=0).view(np.int16).astype(np.int32)
    bits <<= 13
    # Keep the sign where the shift has copied it to, and then correct the exponent's bias.
    bits &= np.int32(-0x70000001)
    floats: Floats = bits.view(np.float32)
    floats *= np.float32(2.0**112)
    return floats


def _starts(lengths: NDArray[np.intp]) -> NDArray[np.intp]:
    return np.cumsum(lengths) - lengths


def _norms(vectors: Floats) -> Floats:
    norms: Floats = np.sqrt(np.vecdot(vectors, vectors)) + _TINY
    return norms


@cache
def _table() -> NDArray[np.float16]:
    """Map the weights, so that only the rows in use are ever read."""
    with model_file("weights/l2_supercat_256.safetensors").open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    start = 8 + int.from_bytes(data[:8], "little")
    shape = json.loads(data[8:start])["embedding.weight"]["shape"]
    return np.frombuffer(data, "<f2", offset=start).reshape(shape)
