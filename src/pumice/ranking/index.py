"""The index as it is stored. `engine` ranks with it."""

import re
import sqlite3
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import accumulate, islice
from typing import NamedTuple

from pumice.ranking.analysis import note_terms, title_terms
from pumice.ranking.candidates import candidates
from pumice.ranking.checksums import Damaged, required_row
from pumice.ranking.keywords import Fields
from pumice.ranking.passages import headings, passages
lazy from pumice.ranking import vector_store

VERSION = 13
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
    "CREATE TABLE search_totals (documents INTEGER, terms INTEGER, edition INTEGER)",
    "INSERT INTO search_totals VALUES (0, 0, 0)",
    "CREATE TABLE search_tokens (id INTEGER PRIMARY KEY, runs BLOB NOT NULL)",
    "CREATE TABLE search_token_holders (counts BLOB NOT NULL)",
    "INSERT INTO search_token_holders VALUES (zeroblob(4))",
    "CREATE TABLE search_signatures (block INTEGER PRIMARY KEY, signatures BLOB NOT NULL)",
)

_BATCH = 2000
_ANCHOR_WORDS = 6
# Nearly every path of a project has these, so they would make all its memories look alike.
_LAYOUT_WORDS = frozenset(
    "apps cmd com index internal java lib main org packages pkg src".split()  # noqa: SIM905
)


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
    properties: str = ""
    """The values of its other properties, or a memory's quotes. They are found by keyword only."""
    cues: tuple[str, ...] = ()
    """Situations in which it is needed. Each weighs as a heading, and is a passage by meaning."""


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
    source: int = 0
    """Which of the indexes that were searched holds it."""
    passage: int = 0


class StoredDocument(NamedTuple):
    """A document as it is stored."""

    key: str
    date: str
    fields: Fields


class Totals(NamedTuple):
    documents: int
    terms: int
    edition: int
    """A random number, replaced at every write."""


_EVERYTHING = Filter()


class SearchIndex:
    """The index in a connection that the caller owns; writes belong inside a transaction."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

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
        rows = sorted({row for key in keys for (row,) in self.db.execute(lookup, [_encode(key)])})
        if not rows:
            return
        terms = self._count((self.entry(row).fields for row in rows), -1)
        self.db.executemany("DELETE FROM search_terms WHERE term = ? AND holders = 0", zip(terms))
        self.db.executemany("DELETE FROM search_documents WHERE id = ?", zip(rows))
        self.db.executemany("DELETE FROM search_tags WHERE document = ?", zip(rows))
        self.db.executemany("DELETE FROM search_text WHERE rowid = ?", zip(rows))
        vector_store.remove(self.db, rows)

    def scrub(self) -> None:
        """Leave no trace of removed documents, which FTS5 otherwise only marks as deleted."""
        self.db.execute("INSERT INTO search_text (search_text) VALUES ('rebuild')")

    def totals(self) -> Totals:
        return Totals(*required_row(self.db.execute("SELECT * FROM search_totals"), int, int, int))

    def holders(self, terms: Iterable[str]) -> dict[str, int]:
        """Map those of the terms that are indexed to the number of documents that hold them."""
        lookup = "SELECT term, holders FROM search_terms WHERE term = ?"
        found = dict(row for term in terms for row in self.db.execute(lookup, [term]))
        if not all(isinstance(count, int) and count > 0 for count in found.values()):
            raise Damaged
        return found

    def sharing_terms(self, holders: Mapping[str, int], where: Filter, limit: int) -> list[int]:
        """Return the ids of the most promising documents, given the terms rarest first."""
        return candidates(self.db, holders, *_condition(where), limit, self.totals().documents)

    def allowed(self, where: Filter) -> list[int] | None:
        """Return the ids that pass the filter, or None when it lets everything through."""
        condition, values = _condition(where)
        statement = f"SELECT id FROM search_documents WHERE {condition}"
        return [id for (id,) in self.db.execute(statement, values)] if values else None

    def entry(self, id: int) -> StoredDocument:
        rows = self.db.execute(
            "SELECT key, date, title, headings, body FROM search_documents"
            " JOIN search_text ON search_text.rowid = id WHERE id = ?",
            [id],
        )
        key, date, *fields = required_row(rows, bytes, bytes, str, str, str)
        return StoredDocument(_decode(key), _decode(date), Fields(*fields))

    def newest(self, where: Filter = _EVERYTHING) -> Iterator[str]:
        """Yield keys by date, newest first, and within a day the last put first."""
        condition, values = _condition(where)
        rows = self.db.execute(
            f"SELECT key FROM search_documents WHERE {condition} ORDER BY date DESC, id DESC",
            values,
        )
        return (_decode(key) for (key,) in rows.fetchall())

    def _insert(self, documents: list[Document]) -> None:
        (last,) = self.db.execute("SELECT ifnull(max(id), 0) FROM search_documents").fetchone()
        rows = list(enumerate(documents, last + 1))
        analysed = list(map(analyse, documents))
        self.db.executemany(
            "INSERT INTO search_documents VALUES (?, ?, ?, ?)",
            ((row, *map(_encode, (new.key, new.date, new.kind))) for row, new in rows),
        )
        self.db.executemany(
            "INSERT OR IGNORE INTO search_tags VALUES (?, ?)",
            ((row, name) for row, new in rows for tag in new.tags for name in _lineage(tag)),
        )
        self.db.executemany(
            "INSERT INTO search_text (rowid, title, headings, body) VALUES (?, ?, ?, ?)",
            ((row, *fields) for row, fields in enumerate(analysed, last + 1)),
        )
        self._count(analysed, +1)
        vector_store.store(self.db, {row: _runs(new) for row, new in rows})

    def _count(self, documents: Iterable[Fields], sign: int) -> Iterable[str]:
        """Add documents to the statistics, or take them out; return the terms they hold."""
        holders: Counter[str] = Counter()
        lengths = []
        for fields in documents:
            terms = fields.terms()
            lengths.append(len(terms))
            holders.update(set(terms))
        self.db.executemany(
            "INSERT INTO search_terms VALUES (?, ?)"
            " ON CONFLICT (term) DO UPDATE SET holders = holders + excluded.holders",
            ((term, sign * holders[term]) for term in sorted(holders)),
        )
        self.db.execute(
            "UPDATE search_totals"
            " SET documents = documents + ?, terms = terms + ?, edition = random()",
            (sign * len(lengths), sign * sum(lengths)),
        )
        return holders


@contextmanager
def unchanging(indexes: Iterable[SearchIndex]) -> Iterator[None]:
    """Read each index as of one moment, whatever other processes write meanwhile."""
    with ExitStack() as stack:
        for index in indexes:
            if not index.db.in_transaction:
                index.db.execute("BEGIN")
                stack.callback(index.db.rollback)
        yield


def analyse(document: Document) -> Fields:
    filed_under = " ".join((*document.tags, *document.paths, document.properties, *document.cues))
    return Fields(
        f" {''.join(map(title_terms, (document.title, *document.aliases)))}",
        f" {note_terms(' '.join((*headings(document.body), *document.cues)))}",
        "\n".join(f" {note_terms(text)}" for text in (*passages(document.body), filed_under)),
    )


def _runs(document: Document) -> list[str]:
    # The names in an anchor say what a memory is about, as its title does.
    words = dict.fromkeys(re.findall(r"[A-Z]?[a-z]{3,}", " ".join(document.paths)))
    names = [word for word in words if word not in _LAYOUT_WORDS]
    label = " ".join((document.title, *document.aliases, *names[-_ANCHOR_WORDS:]))
    return [label, *passages(document.body), *document.cues]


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
    try:
        return str(stored, "utf-8", "surrogatepass")
    except (TypeError, UnicodeError) as error:
        raise Damaged from error
