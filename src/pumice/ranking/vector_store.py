"""The stored side of search by meaning: each document's tokens, and the signs of its vectors."""

import sqlite3
from collections.abc import Collection, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pumice.ranking.checksums import required_row, sealed, unsealed
from pumice.ranking.embeddings import TOKEN, TOKEN_COUNT, Encoded, Probe, encode
from pumice.ranking.wordpieces import tokens_of

# Signatures lie in blocks, so that a query reads a few large rows and a write changes one.
_DOCUMENTS_IN_BLOCK = 128
_SIGNATURE = np.dtype([("document", "<u4"), ("run", "<u4"), ("bits", "<u8", 4)])
# It stands for a run with no tokens, such as a Chinese title.
_UNKNOWN = bytes(TOKEN.itemsize)
_RUNS_FOR_EACH_DOCUMENT = 6


class Signatures(NamedTuple):
    """Every signature of an index."""

    documents: NDArray[np.uint32]
    runs: NDArray[np.uint32]
    bits: NDArray[np.uint64]
    """A row for each 64 bits, so that a query reads memory in order."""


def store(db: sqlite3.Connection, documents: Mapping[int, Sequence[str]]) -> None:
    """Add documents, each as its title followed by its passages, under ascending ids."""
    runs = [[tokens_of(text) or _UNKNOWN for text in texts] for texts in documents.values()]
    encoded = dict(zip(documents, encode(runs), strict=True))
    db.executemany(
        "INSERT INTO search_tokens VALUES (?, ?)",
        ((id, _packed(document)) for id, (document, _) in encoded.items()),
    )
    _count_holders(db, [document for document, _ in encoded.values()], +1)
    for block, members in groupby(encoded, _block_of):
        ids = list(members)
        # A title has a signature of its own only when there is no passage to carry it.
        vectors = [encoded[id][1][len(encoded[id][1]) > 1 :] for id in ids]
        counts = [len(runs) for runs in vectors]
        added = np.empty(sum(counts), _SIGNATURE)
        added["document"] = np.repeat(ids, counts)
        added["run"] = [run for id in ids for run in range(len(encoded[id][1]))[1:] or [0]]
        added["bits"] = np.packbits(np.concatenate(vectors) > 0, axis=1).view("<u8")
        _write_block(db, block, _read_block(db, block) + added.tobytes())


def remove(db: sqlite3.Connection, ids: Sequence[int]) -> None:
    _count_holders(db, [load(db, id) for id in ids], -1)
    db.executemany("DELETE FROM search_tokens WHERE id = ?", zip(ids))
    for block, members in groupby(sorted(ids), _block_of):
        signatures = np.frombuffer(_read_block(db, block), _SIGNATURE)
        _write_block(
            db, block, signatures[~np.isin(signatures["document"], list(members))].tobytes()
        )


def load(db: sqlite3.Connection, id: int) -> Encoded:
    data = _blob(db.execute("SELECT runs FROM search_tokens WHERE id = ?", [id]))
    runs = int.from_bytes(data[:4], "little")
    return Encoded(
        np.frombuffer(data, TOKEN, -1, 4 + 8 * runs),
        np.frombuffer(data, np.uint32, runs, 4),
        np.frombuffer(data, np.float32, runs, 4 + 4 * runs),
    )


def token_holders(db: sqlite3.Connection) -> NDArray[np.int32]:
    """Return, for each token, the number of documents that hold it."""
    counts = _blob(db.execute("SELECT * FROM search_token_holders"))
    return np.frombuffer(counts or bytes(4 * TOKEN_COUNT), np.int32)


def signatures(db: sqlite3.Connection) -> Signatures:
    blocks = db.execute("SELECT signatures FROM search_signatures")
    rows = np.frombuffer(b"".join([unsealed(block) for (block,) in blocks]), _SIGNATURE)
    return Signatures(rows["document"].copy(), rows["run"].copy(), rows["bits"].T.copy())


def nearest(
    known: Signatures, query: Probe, limit: int, allowed: Collection[int] | None
) -> dict[int, int]:
    """Map the documents that seem nearest to the query to their nearest run."""
    documents, runs, words = known
    if allowed is not None:
        kept = np.isin(documents, list(allowed))
        documents, runs, words = documents[kept], runs[kept], words[:, kept]
    distances = np.zeros(len(documents), np.uint16)
    for word, bits in zip(words, np.packbits(query.direction > 0).view("<u8"), strict=True):
        distances += np.bitwise_count(word ^ bits)
    wanted = limit * _RUNS_FOR_EACH_DOCUMENT
    radius = np.searchsorted(np.cumsum(np.bincount(distances)), wanted)
    close = np.flatnonzero(distances <= radius)
    best = close[np.argsort(distances[close], kind="stable")][:wanted]
    found: dict[int, int] = {}
    for document, run in zip(documents[best].tolist(), runs[best].tolist(), strict=True):
        if len(found) < limit:
            found.setdefault(document, run)
    return found


def _count_holders(db: sqlite3.Connection, documents: Sequence[Encoded], sign: int) -> None:
    counts = token_holders(db).copy()
    for document in documents:
        # A repeated index is counted once.
        counts[document.tokens] += sign
    db.execute("UPDATE search_token_holders SET counts = ?", [sealed(counts.tobytes())])


def _packed(document: Encoded) -> bytes:
    parts = (part.tobytes() for part in (document.lengths, document.norms, document.tokens))
    return sealed(len(document.lengths).to_bytes(4, "little") + b"".join(parts))


def _blob(rows: sqlite3.Cursor) -> bytes:
    return unsealed(*required_row(rows, bytes))


def _block_of(id: int) -> int:
    return id // _DOCUMENTS_IN_BLOCK


def _read_block(db: sqlite3.Connection, block: int) -> bytes:
    row = db.execute("SELECT signatures FROM search_signatures WHERE block = ?", [block]).fetchone()
    return unsealed(row[0]) if row else b""


def _write_block(db: sqlite3.Connection, block: int, signatures: bytes) -> None:
    db.execute("REPLACE INTO search_signatures VALUES (?, ?)", (block, sealed(signatures)))
