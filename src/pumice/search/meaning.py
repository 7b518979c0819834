"""The stored side of search by meaning: each document's tokens, and the signs of its vectors."""

import sqlite3
from collections.abc import Collection, Mapping, Sequence
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from pumice.search.embeddings import TOKEN, Encoded, Probe, encode
from pumice.search.tokens import tokens_of

# Signatures lie in blocks, so that a query reads a few large rows and a write changes one.
_DOCUMENTS_IN_BLOCK = 128
_SIGNATURE = np.dtype([("document", "<u4"), ("run", "<u4"), ("bits", "<u8", 4)])
# It stands for a run with no tokens, such as a Chinese title.
_UNKNOWN = bytes(TOKEN.itemsize)
_RUNS_FOR_EACH_DOCUMENT = 6


def store(db: sqlite3.Connection, documents: Mapping[int, Sequence[str]]) -> None:
    """Add documents, each as its title followed by its passages, under ascending ids."""
    runs = [[tokens_of(text) or _UNKNOWN for text in texts] for texts in documents.values()]
    encoded = dict(zip(documents, encode(runs), strict=True))
    db.executemany(
        "INSERT INTO search_tokens VALUES (?, ?, ?, ?)",
        ((id, *(part.tobytes() for part in document)) for id, (document, _) in encoded.items()),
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
    row = db.execute("SELECT tokens, lengths, norms FROM search_tokens WHERE id = ?", [id])
    tokens, lengths, norms = row.fetchone()
    return Encoded(
        np.frombuffer(tokens, TOKEN),
        np.frombuffer(lengths, np.uint32),
        np.frombuffer(norms, np.float32),
    )


def token_holders(db: sqlite3.Connection) -> NDArray[np.int32]:
    """Return, for each token, the number of documents that hold it."""
    return np.frombuffer(db.execute("SELECT * FROM search_token_holders").fetchone()[0], np.int32)


def nearest(
    db: sqlite3.Connection, query: Probe, limit: int, allowed: Collection[int] | None
) -> dict[int, int]:
    """Map the documents that seem nearest to the query to their nearest run."""
    blocks = db.execute("SELECT signatures FROM search_signatures")
    signatures = np.frombuffer(b"".join([block for (block,) in blocks]), _SIGNATURE)
    if allowed is not None:
        signatures = signatures[np.isin(signatures["document"], list(allowed))]
    distances = np.zeros(len(signatures), np.uint16)
    for word, bits in enumerate(np.packbits(query.direction > 0).view("<u8")):
        distances += np.bitwise_count(signatures["bits"][:, word] ^ bits)
    wanted = limit * _RUNS_FOR_EACH_DOCUMENT
    radius = np.searchsorted(np.cumsum(np.bincount(distances)), wanted)
    close = np.flatnonzero(distances <= radius)
    best = signatures[close[np.argsort(distances[close], kind="stable")][:wanted]]
    found: dict[int, int] = {}
    for document, run in zip(best["document"].tolist(), best["run"].tolist(), strict=True):
        if len(found) < limit:
            found.setdefault(document, run)
    return found


def _count_holders(db: sqlite3.Connection, documents: Sequence[Encoded], sign: int) -> None:
    counts = token_holders(db).copy()
    for document in documents:
        # A repeated index is counted once.
        counts[document.tokens] += sign
    db.execute("UPDATE search_token_holders SET counts = ?", [counts.tobytes()])


def _block_of(id: int) -> int:
    return id // _DOCUMENTS_IN_BLOCK


def _read_block(db: sqlite3.Connection, block: int) -> bytes:
    row = db.execute("SELECT signatures FROM search_signatures WHERE block = ?", [block]).fetchone()
    return bytes(row[0]) if row else b""


def _write_block(db: sqlite3.Connection, block: int, signatures: bytes) -> None:
    db.execute("REPLACE INTO search_signatures VALUES (?, ?)", (block, signatures))
