"""The rows of one search index: a card for each file, beside the engine's own tables."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from pumice.notes.links import note_name
from pumice.ranking import index
from pumice.ranking.index import Document, SearchIndex
from pumice.search.note import Card
from pumice.stores.port import Stamp
from pumice.system.database import open_database, transaction

VERSION = f"5.{index.VERSION}"
_CACHE_KIB = 32 * 1024
_CARD = ", ".join(Card._fields)
# Paths are bytes, because a file name can hold lone surrogates.
_SCHEMA = (
    f"""CREATE TABLE notes (
        path BLOB NOT NULL UNIQUE, name BLOB NOT NULL, stamp INTEGER NOT NULL,
        digest BLOB NOT NULL, searchable INTEGER NOT NULL, links TEXT NOT NULL, {_CARD}
    )""",
    "CREATE INDEX notes_by_name ON notes (name)",
    "CREATE INDEX troubled_notes ON notes (path) WHERE problem != ''",
    "CREATE INDEX memory_files ON notes (stamp) WHERE NOT searchable AND problem = ''",
    "CREATE TABLE listing (digest BLOB NOT NULL)",
    *index.SCHEMA,
)


class IndexedFile(NamedTuple):
    """A file as it was just read. With no document, it is known but cannot be found."""

    stamp: Stamp
    digest: bytes = b""
    card: Card = Card()
    document: Document | None = None
    links: frozenset[str] = frozenset()
    only_touched: bool = False
    """Its bytes are the indexed ones, so they were not parsed."""


class IndexRows:
    """Rows only. `FolderIndex` decides what goes in."""

    def __init__(self, file: Path, *, scratch: bool) -> None:
        self.db = open_database(file, _SCHEMA, scratch=scratch)
        self.db.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
        self.search = SearchIndex(self.db)

    def matches_listing(self, digest: bytes) -> bool:
        return bool(self.db.execute("SELECT 1 FROM listing WHERE digest = ?", [digest]).fetchall())

    def set_listing(self, digest: bytes) -> None:
        self.db.execute("REPLACE INTO listing (rowid, digest) VALUES (1, ?)", [digest])

    def stamps(self, beneath: str = "") -> dict[str, Stamp]:
        prefix = os.fsencode(beneath and f"{beneath}/")
        # "0" follows "/".
        bounds = (prefix, prefix[:-1] + b"0" if prefix else b"\xff" * 256)
        rows = self.db.execute("SELECT path, stamp FROM notes WHERE path > ? AND path < ?", bounds)
        return {os.fsdecode(path): stamp for path, stamp in rows}

    def digest(self, path: str) -> bytes:
        """Return the digest that a file had when it was last read."""
        rows = self.db.execute("SELECT digest FROM notes WHERE path = ?", [os.fsencode(path)])
        return next((digest for (digest,) in rows.fetchall()), b"")

    def card(self, path: str) -> tuple[Card, bytes] | None:
        """Return the card of a note that can be found, with the digest of its bytes."""
        query = f"SELECT digest, {_CARD} FROM notes WHERE path = ? AND searchable"
        row = self.db.execute(query, [os.fsencode(path)]).fetchone()
        return (Card(*row[1:]), row[0]) if row else None

    def named(self, name: str) -> Iterator[tuple[str, Card]]:
        return self._cards("searchable AND name = ?", name)

    def linking_to(self, name: str) -> Iterator[tuple[str, Card]]:
        """Yield the notes that may hold a link to a note of this name."""
        return self._cards("instr(links, CAST(? AS TEXT)) ORDER BY path", f"\n{name}\n")

    def troubled(self) -> Iterator[tuple[str, Card]]:
        return self._cards("problem != '' ORDER BY path")

    def has_memories(self) -> bool:
        lookup = "SELECT 1 FROM notes WHERE NOT searchable AND problem = '' LIMIT 1"
        return bool(self.db.execute(lookup).fetchall())

    def store(self, entries: Mapping[str, IndexedFile | None]) -> None:
        """Store files as they were read, and gone ones (None), all or nothing."""
        gone = [path for path, entry in entries.items() if entry is None]
        with transaction(self.db):
            found, restamped = {}, []
            for path, entry in entries.items():
                # Another process may have indexed the same bytes in the meantime.
                if entry and entry.digest and entry.digest == self.digest(path):
                    restamped.append((entry.stamp, os.fsencode(path)))
                elif entry and not entry.only_touched:
                    found[path] = entry
            documents = {path: entry.document for path, entry in found.items() if entry.document}
            self.db.execute("DELETE FROM listing")
            self.db.executemany("DELETE FROM notes WHERE path = ?", zip(map(os.fsencode, gone)))
            self.db.executemany("UPDATE notes SET stamp = ? WHERE path = ?", restamped)
            self.db.executemany(
                f"REPLACE INTO notes VALUES (?, ?, ?, ?, ?, ?{', ?' * len(Card._fields)})",
                (_row(path, entry) for path, entry in found.items()),
            )
            if unsearchable := [*gone, *(found.keys() - documents)]:
                self.search.remove(unsearchable)
            if documents:
                self.search.put(documents.values())

    def _cards(self, condition: str, *values: str) -> Iterator[tuple[str, Card]]:
        rows = self.db.execute(
            f"SELECT path, {_CARD} FROM notes WHERE {condition}", list(map(os.fsencode, values))
        )
        return ((os.fsdecode(path), Card(*card)) for path, *card in rows.fetchall())


def _row(path: str, entry: IndexedFile) -> tuple[object, ...]:
    names = os.fsencode(path), os.fsencode(note_name(path))
    links = "\n".join(["", *entry.links, ""])
    return (*names, entry.stamp, entry.digest, entry.document is not None, links, *entry.card)
