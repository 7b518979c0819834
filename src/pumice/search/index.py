"""The keyword index: FTS5 finds candidates, and `ranking` scores them."""

import sqlite3
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate, islice
from typing import NamedTuple

from pumice.search.analysis import note_terms, query_terms
from pumice.search.candidates import candidates
from pumice.search.ranking import Fields, Scorer, overlap

VERSION = 3
# What callers name is stored as bytes, because a file name can hold lone surrogates.
SCHEMA: tuple[str, ...] = (
    """CREATE TABLE search_documents (
        id INTEGER PRIMARY KEY, key BLOB NOT NULL UNIQUE, date BLOB NOT NULL, kind BLOB NOT NULL
    )""",
    "CREATE INDEX search_documents_by_date ON search_documents (date)",
    """CREATE TABLE search_tags (
        document INTEGER, tag BLOB, PRIMARY KEY (document, tag)
    ) WITHOUT ROWID""",
    # The columns hold finished terms, so the tokenizer has only to split at spaces.
    """CREATE VIRTUAL TABLE search_text USING fts5 (
        title, headings, body, tokenize = "ascii tokenchars '.+#'"
    )""",
    "CREATE TABLE search_terms (term TEXT PRIMARY KEY, holders INTEGER NOT NULL) WITHOUT ROWID",
    "CREATE TABLE search_totals (documents INTEGER NOT NULL, terms INTEGER NOT NULL)",
    "INSERT INTO search_totals VALUES (0, 0)",
)

_BATCH = 5000
_QUERY_TERMS = 48
_NEAR = 0.55


class Document(NamedTuple):
    """A note as the index takes it: Markdown that is already fit to be shown."""

    key: str
    title: str
    body: str
    aliases: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    date: str = ""
    kind: str = ""
    paths: tuple[str, ...] = ()


class Filter(NamedTuple):
    """Which documents count. Days are inclusive, and a parent tag finds its children."""

    kind: str = ""
    tags: tuple[str, ...] = ()
    since: str = ""
    until: str = ""


class Match(NamedTuple):
    """A document that was found, with the signals that add up to its score."""

    key: str
    score: float
    signals: dict[str, float]


_EVERYTHING = Filter()


class SearchIndex:
    """The index in a connection that the caller owns; writes belong inside a transaction."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def put(self, documents: Iterable[Document]) -> None:
        """Add the documents, replacing any that have the same key."""
        remaining = iter(documents)
        while batch := list(islice(remaining, _BATCH)):
            latest: dict[str, Document] = {}
            for document in batch:
                latest.pop(document.key, None)
                latest[document.key] = document
            self.remove(latest)
            self._insert(list(latest.values()))

    def remove(self, keys: Iterable[str]) -> None:
        """Drop the documents; an unknown key is ignored."""
        lookup = "SELECT id FROM search_documents WHERE key = ?"
        rows = sorted({row for key in keys for (row,) in self._db.execute(lookup, [_encode(key)])})
        if not rows:
            return
        terms = self._count(map(self._fields, rows), -1)
        self._db.executemany("DELETE FROM search_terms WHERE term = ? AND holders = 0", zip(terms))
        self._db.executemany("DELETE FROM search_documents WHERE id = ?", zip(rows))
        self._db.executemany("DELETE FROM search_tags WHERE document = ?", zip(rows))
        self._db.executemany("DELETE FROM search_text WHERE rowid = ?", zip(rows))

    def scrub(self) -> None:
        """Leave no trace of removed documents, which FTS5 otherwise only marks as deleted."""
        self._db.execute("INSERT INTO search_text (search_text) VALUES ('rebuild')")

    def rank(self, query: str, where: Filter = _EVERYTHING, limit: int = 50) -> list[Match]:
        """Return the documents that share a term with the query, best first."""
        terms = query_terms(query)
        holders = self._rarest(terms)
        documents, length = self._db.execute("SELECT * FROM search_totals").fetchone()
        if not holders or not length:
            return []
        scorer = Scorer(terms, holders, documents, length)
        matches = []
        for key, fields in self._candidates(holders, where, limit):
            signals = scorer.signals(fields)
            matches.append(Match(key, sum(signals.values()), signals))
        return _best(matches, limit)

    def similar(self, document: Document, limit: int = 5) -> list[Match]:
        """Return other documents that say nearly the same, or its opposite, nearest first."""
        ours = _analyse(document)
        holders = self._rarest(ours.statement())
        shares = (
            (key, overlap(ours, theirs))
            for key, theirs in self._candidates(holders, _EVERYTHING, limit + 1)
            if key != document.key
        )
        near = [Match(key, share, {"overlap": share}) for key, share in shares if share >= _NEAR]
        return _best(near, limit)

    def newest(self, where: Filter = _EVERYTHING) -> Iterator[str]:
        """Yield keys by date, newest first, and within a day the last put first."""
        condition, values = _condition(where)
        rows = self._db.execute(
            f"SELECT key FROM search_documents WHERE {condition} ORDER BY date DESC, id DESC",
            values,
        )
        return (_decode(key) for (key,) in rows.fetchall())

    def _insert(self, documents: list[Document]) -> None:
        (last,) = self._db.execute("SELECT ifnull(max(id), 0) FROM search_documents").fetchone()
        rows = list(enumerate(documents, last + 1))
        analysed = list(map(_analyse, documents))
        self._db.executemany(
            "INSERT INTO search_documents VALUES (?, ?, ?, ?)",
            ((row, *map(_encode, (new.key, new.date, new.kind))) for row, new in rows),
        )
        self._db.executemany(
            "INSERT OR IGNORE INTO search_tags VALUES (?, ?)",
            ((row, name) for row, new in rows for tag in new.tags for name in _lineage(tag)),
        )
        self._db.executemany(
            "INSERT INTO search_text (rowid, title, headings, body) VALUES (?, ?, ?, ?)",
            ((row, *fields) for row, fields in enumerate(analysed, last + 1)),
        )
        self._count(analysed, +1)

    def _count(self, documents: Iterable[Fields], sign: int) -> Iterable[str]:
        """Add documents to the statistics, or take them out; return the terms they hold."""
        holders: Counter[str] = Counter()
        lengths = []
        for fields in documents:
            terms = fields.terms()
            lengths.append(len(terms))
            holders.update(set(terms))
        self._db.executemany(
            "INSERT INTO search_terms VALUES (?, ?)"
            " ON CONFLICT (term) DO UPDATE SET holders = holders + excluded.holders",
            ((term, sign * holders[term]) for term in sorted(holders)),
        )
        self._db.execute(
            "UPDATE search_totals SET documents = documents + ?, terms = terms + ?",
            (sign * len(lengths), sign * sum(lengths)),
        )
        return holders

    def _fields(self, row: int) -> Fields:
        return Fields(
            *self._db.execute("SELECT * FROM search_text WHERE rowid = ?", [row]).fetchone()
        )

    def _rarest(self, terms: Iterable[str]) -> dict[str, int]:
        """Map the rarest indexed terms to how many documents hold them, rarest first."""
        lookup = "SELECT holders, term FROM search_terms WHERE term = ?"
        known = sorted(row for term in set(terms) for row in self._db.execute(lookup, [term]))
        return {term: holders for holders, term in known[:_QUERY_TERMS]}

    def _candidates(
        self, holders: Mapping[str, int], where: Filter, limit: int
    ) -> list[tuple[str, Fields]]:
        lookup = (
            "SELECT key, title, headings, body FROM search_documents"
            " JOIN search_text ON search_text.rowid = id WHERE id = ?"
        )
        return [
            (_decode(key), Fields(*fields))
            for row in candidates(self._db, holders, *_condition(where), limit)
            for key, *fields in self._db.execute(lookup, [row])
        ]


def _analyse(document: Document) -> Fields:
    from pumice.search.passages import headings, passages

    labels = " ".join((*document.tags, *document.paths))
    return Fields(
        f" {note_terms(' '.join((document.title, *document.aliases)))}",
        f" {note_terms(' '.join(headings(document.body)))}",
        "\n".join(f" {note_terms(text)}" for text in (*passages(document.body), labels)),
    )


def _best(matches: list[Match], limit: int) -> list[Match]:
    return sorted(matches, key=lambda match: (-match.score, match.key))[:limit]


def _condition(where: Filter) -> tuple[str, list[bytes]]:
    """Return the filter as SQL about `search_documents`, with its parameters."""
    tests = [
        (test, _encode(value))
        for test, value in (
            ("kind = ?", where.kind),
            ("date >= ?", where.since),
            ("date <= ? AND length(date)", where.until),
        )
        if value
    ]
    tagged = "EXISTS (SELECT 1 FROM search_tags WHERE document = id AND tag = ?)"
    tests += [(tagged, _lineage(tag)[-1]) for tag in where.tags]
    return " AND ".join(test for test, _ in tests) or "1", [value for _, value in tests]


def _lineage(tag: str) -> list[bytes]:
    """Return a nested tag's ancestors and then the tag, spelt as they are compared."""
    name = unicodedata.normalize("NFC", tag.strip().lstrip("#").strip("/").casefold())
    return list(accumulate(_encode(name).split(b"/"), lambda parent, child: parent + b"/" + child))


def _encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def _decode(stored: bytes) -> str:
    return stored.decode("utf-8", "surrogatepass")
