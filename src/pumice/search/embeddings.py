"""Static token embeddings, and how near in meaning they put passages to a query."""

import json
import mmap
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pumice.search.tokens import model_file

TOKEN = np.dtype("<u2")
Floats = NDArray[np.float32]
Tokens = NDArray[np.uint16]

_STRIDE = 20
_TINY = np.float32(1e-6)


class Encoded(NamedTuple):
    """A document as runs of tokens: the title, then each passage."""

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
    best_run: int = 0


class Probe(NamedTuple):
    """A query, ready to be compared."""

    direction: Floats
    tokens: Floats
    """A unit vector for each distinct token."""
    ids: Tokens
    weights: Floats


def encode(documents: Sequence[Sequence[bytes]]) -> list[tuple[Encoded, Floats]]:
    """Return each document, given as runs of tokens, with the vectors of its runs."""
    tokens = np.frombuffer(b"".join(run for runs in documents for run in runs), TOKEN)
    vectors, rows = _distinct_vectors(tokens)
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
    vectors, rows = _distinct_vectors(tokens)
    ids = np.empty(len(vectors), TOKEN)
    ids[rows] = tokens
    norms = _norms(vectors)
    totals = np.bincount(rows, emphases) * [rarity_of(id) for id in ids.tolist()]
    direction = totals.astype(np.float32) @ vectors
    # A vector's length says how much its token tells.
    weights = totals / np.sqrt(np.bincount(rows)) * np.sqrt(norms)
    return Probe(
        direction / _norms(direction),
        vectors / norms[:, None],
        ids,
        (weights / weights.sum()).astype(np.float32),
    )


def nearness(query: Probe, documents: Sequence[Encoded]) -> list[Nearness]:
    """Compare the query with every passage of the documents, all at once."""
    tokens = np.concatenate([document.tokens for document in documents])
    lengths = np.concatenate([document.lengths for document in documents]).astype(np.intp)
    norms = np.concatenate([document.norms for document in documents])
    run_counts = [len(document.lengths) for document in documents]
    run_starts, titles = _starts(lengths), _starts(np.array(run_counts))
    title_of = np.repeat(titles, run_counts)
    vectors, rows = _distinct_vectors(tokens)

    # A passage's vector is the sum of its tokens', so its cosine needs no stored vector.
    pull = np.add.reduceat((vectors @ query.direction)[rows], run_starts)
    cosines = np.where(title_of == np.arange(len(pull)), pull, pull + pull[title_of]) / norms

    likeness = (query.tokens @ vectors.T / _norms(vectors)).take(rows, axis=1)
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

    merit = cosines + passages
    bounds = pairwise([*titles.tolist(), len(merit)])
    columns = (
        np.maximum.reduceat(cosines, titles).tolist(),
        cosines[titles + (np.array(run_counts) > 1)].tolist(),
        np.maximum.reduceat(passages, titles).tolist(),
        np.maximum.reduceat(windows, first_stride[titles]).tolist(),
        passages[titles].tolist(),
        [int(merit[start:end].argmax()) for start, end in bounds],
    )
    return [Nearness(*row) for row in zip(*columns, strict=True)]


def abridged(
    query: Probe, document: Encoded, keep: int, favourite: int
) -> tuple[Encoded, list[int]]:
    """Cut a long document to its title and most promising runs, and say which those are."""
    if len(document.lengths) <= keep:
        return document, list(range(len(document.lengths)))
    worth = np.zeros(len(_table()), np.float32)
    worth[query.ids] = query.weights
    starts = _starts(document.lengths.astype(np.intp))
    promise = np.add.reduceat(worth.take(document.tokens), starts)
    promise[[0, 1, favourite]] = np.inf
    runs = sorted(np.argpartition(promise, -keep)[-keep:].tolist())
    pieces = [document.tokens[starts[run] :][: document.lengths[run]] for run in runs]
    return Encoded(np.concatenate(pieces), document.lengths[runs], document.norms[runs]), runs


def _distinct_vectors(tokens: Tokens) -> tuple[Floats, NDArray[np.intp]]:
    """Return the vectors of the distinct tokens, and each token's row among them."""
    present = np.zeros(len(_table()), np.bool_)
    present[tokens] = True
    ids = np.flatnonzero(present)
    rows = np.empty(len(present), np.intp)
    rows[ids] = np.arange(len(ids))
    return _widened(_table().take(ids, axis=0)), rows.take(tokens)


def _widened(halves: NDArray[np.float16]) -> Floats:
    """Convert to single precision, exactly, and several times faster than `astype` does."""
    bits = np.left_shift(halves.view(np.int16), 13, dtype=np.int32)
    # Keep the sign where the shift has copied it to, and then correct the exponent's bias.
    bits &= np.int32(-0x70000001)
    floats: Floats = bits.view(np.float32)
    floats *= np.float32(2.0**112)
    return floats


def _starts(lengths: NDArray[np.intp]) -> NDArray[np.intp]:
    return np.cumsum(lengths) - lengths


def _norms(vectors: Floats) -> Floats:
    norms: Floats = np.sqrt(np.einsum("...i,...i->...", vectors, vectors)) + _TINY
    return norms


@cache
def _table() -> NDArray[np.float16]:
    """Map the weights, so that only the rows in use are ever read."""
    with model_file("weights/l2_supercat_256.safetensors").open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    start = 8 + int.from_bytes(data[:8], "little")
    shape = json.loads(data[8:start])["embedding.weight"]["shape"]
    return np.frombuffer(data, "<f2", offset=start).reshape(shape)
