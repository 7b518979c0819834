"""A disposable index of one project's memories and the personal ones."""

import marshal
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pumice.ranking import index
from pumice.ranking.index import Document, SearchIndex
from pumice.records.history import History, Knowledge
from pumice.records.model import ACTIVE, Copy, Damage, Owned, Record, Revision, reference
from pumice.stores.port import Stamp
from pumice.system.database import open_database
from pumice.workspace.json_rows import pack_history, pack_record, unpack_history, unpack_record
lazy from pumice.workspace.index.terms import document_of, handles_of

VERSION = f"12.{index.VERSION}"
_RECENT_STAMPS = 200
_SCHEMA = (
    "CREATE TABLE bookmarks (name TEXT PRIMARY KEY, value BLOB NOT NULL)",
    """CREATE TABLE files (
        vault TEXT NOT NULL, path BLOB NOT NULL, content TEXT NOT NULL,
        ref TEXT NOT NULL, damaged INTEGER NOT NULL, record TEXT NOT NULL,
        UNIQUE (vault, path)
    )""",
    "CREATE INDEX files_by_ref ON files (ref)",
    "CREATE INDEX damaged_files ON files (ref) WHERE damaged",
    """CREATE TABLE memories (
        ref TEXT PRIMARY KEY, created TEXT NOT NULL, edition INTEGER NOT NULL, history TEXT NOT NULL
    )""",
    "CREATE TABLE unsettled (ref TEXT UNIQUE, memory TEXT NOT NULL, project TEXT NOT NULL)",
    # Ways to find a memory other than by search: by id, key, wording or source file.
    """CREATE TABLE handles (
        kind TEXT NOT NULL, handle TEXT NOT NULL, ref TEXT NOT NULL,
        PRIMARY KEY (kind, handle, ref)
    ) WITHOUT ROWID""",
    "CREATE INDEX handles_by_ref ON handles (ref)",
    *index.SCHEMA,
)


class MemoryIndex:
    """Rows only. `Update` decides what goes in, inside transactions on `db`."""

    def __init__(self, file: Path, *, scratch: bool, searchable: bool = True) -> None:
        self.db = open_database(file, _SCHEMA, scratch=scratch)
        self.scratch = scratch
        self._searchable = searchable or not scratch
        self.search = SearchIndex(self.db)
        self._last_asked: tuple[object, tuple[Copy, ...]] = None, ()

    def close(self) -> None:
        self.db.close()

    def bookmark(self, name: str, default: Any) -> Any:
        """Return a value that says how far the index has got."""
        row = self.db.execute("SELECT value FROM bookmarks WHERE name = ?", (name,)).fetchone()
        try:
            return marshal.loads(row[0]) if row else default
        except (ValueError, EOFError, TypeError) as error:
            raise sqlite3.DatabaseError("a bookmark is malformed") from error

    def bookmarks(self, prefix: str) -> list[str]:
        """Return the names of the bookmarks that start with the prefix."""
        rows = self.db.execute("SELECT name FROM bookmarks WHERE instr(name, ?) = 1", [prefix])
        return [name for (name,) in rows]

    def set_bookmark(self, name: str, value: Any) -> None:
        self.db.execute("REPLACE INTO bookmarks VALUES (?, ?)", (name, marshal.dumps(value)))

    def unscrubbed(self) -> list[str]:
        """Return the memories that were erased, but whose words the indexes may still hold."""
        return list(self.bookmark("unscrubbed", []))

    def set_unscrubbed(self, refs: list[str]) -> None:
        self.set_bookmark("unscrubbed", refs)

    def stamps(self, vault: str) -> dict[str, Stamp] | None:
        """Return the stamp that each file had when it was last read; None before any listing."""
        if (recent := self.bookmark(f"recent {vault}", None)) is None:
            return None
        stamps: dict[str, Stamp] = self.bookmark(f"listing {vault}", {})
        stamps.update(recent)
        return stamps

    def restamp(self, vault: str, changes: Mapping[str, Stamp | None]) -> None:
        """Record new stamps, with None for a file that is gone."""
        # A few changes wait beside the listing, which is a megabyte for ten thousand notes.
        # A deletion does not, as the name of a forgotten note must go at once.
        recent = {**self.bookmark(f"recent {vault}", {}), **changes}
        if len(recent) > _RECENT_STAMPS or None in recent.values():
            stamps = self.bookmark(f"listing {vault}", {}) | recent
            kept = {path: stamp for path, stamp in stamps.items() if stamp is not None}
            self.set_bookmark(f"listing {vault}", kept)
            recent = {}
        self.set_bookmark(f"recent {vault}", recent)

    def file(self, vault: str, path: str) -> tuple[str, Record | None]:
        """Return the digest of a file's bytes and its record, as they were last read."""
        row = self.db.execute(
            "SELECT content, record FROM files WHERE vault = ? AND path = ?",
            (vault, os.fsencode(path)),
        ).fetchone()
        return (row[0], unpack_record(row[1])) if row else ("", None)

    def put_file(self, copy: Copy, content: str) -> None:
        vault, path, record = copy
        self.db.execute(
            "REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)",
            (
                *(vault, os.fsencode(path), content, reference(record)),
                *(isinstance(record, Damage), pack_record(record)),
            ),
        )

    def remove_file(self, vault: str, path: str) -> None:
        self.db.execute(
            "DELETE FROM files WHERE vault = ? AND path = ?", (vault, os.fsencode(path))
        )

    def copies(self, ref: str) -> list[Copy]:
        """Return every file of a memory, replaced revisions included."""
        # The last answer is kept: one write asks many times, and a long history takes megabytes.
        asked = ref, self.db.total_changes, self.db.execute("PRAGMA data_version").fetchone()
        if asked != self._last_asked[0]:
            self._last_asked = asked, tuple(self._copies("ref = ?", ref))
        return list(self._last_asked[1])

    def copies_in(self, vault: str) -> list[Copy]:
        return self._copies("vault = ?", vault)

    def damaged(self) -> list[Copy]:
        return self._copies("damaged")

    def history(self, ref: str) -> History | None:
        row = self.db.execute("SELECT history FROM memories WHERE ref = ?", (ref,)).fetchone()
        return unpack_history(row[0]) if row else None

    def histories(self) -> Iterator[History]:
        """Yield every memory, newest first."""
        rows = self.db.execute("SELECT history FROM memories ORDER BY created DESC, rowid DESC")
        return (unpack_history(text) for (text,) in rows.fetchall())

    def editions(self) -> list[tuple[str, int]]:
        """Return every memory, newest first, with a number that changes when its files do."""
        query = "SELECT ref, edition FROM memories ORDER BY created DESC, rowid DESC"
        return self.db.execute(query).fetchall()

    def edition(self) -> bytes:
        """Return a value that differs whenever any history does."""
        return bytes(self.bookmark("edition", b""))

    def unsettle(self, memories: Iterable[Owned]) -> None:
        """Note that these memories' files have changed since their histories were stored."""
        rows = ((reference(owned), owned.memory, owned.project) for owned in memories)
        self.db.executemany("INSERT OR IGNORE INTO unsettled VALUES (?, ?, ?)", rows)

    def unsettled(self, limit: int) -> list[History]:
        """Return a blank history for each of the first such memories."""
        query = "SELECT memory, project FROM unsettled ORDER BY rowid LIMIT ?"
        return [
            History(memory, project, (), Knowledge())
            for memory, project in self.db.execute(query, [limit])
        ]

    def put_histories(self, histories: Mapping[str, History]) -> None:
        """Store settled histories, with their handles and their searchable text."""
        documents: list[Document] = []
        unsearchable = []
        for ref, history in histories.items():
            revisions: list[Revision] = [version.revision for version in history.versions]
            if history.last is not None:
                revisions.append(history.last)
            created = max((revision.created for revision in revisions), default="")
            revisions += [version.revision for version in history.earlier_versions]
            self.db.execute(
                "INSERT INTO memories VALUES (?, ?, random(), ?) ON CONFLICT (ref) DO UPDATE"
                " SET (created, edition, history)"
                " = (excluded.created, excluded.edition, excluded.history)",
                (ref, created, pack_history(history)),
            )
            self.db.execute("DELETE FROM unsettled WHERE ref = ?", (ref,))
            self.db.execute("DELETE FROM handles WHERE ref = ?", (ref,))
            self.db.executemany(
                "INSERT OR IGNORE INTO handles VALUES (?, ?, ?)",
                [(kind, handle, ref) for kind, handle in handles_of(history)],
            )
            if not self._searchable:
                continue
            if active := [revision for revision in revisions if revision.status == ACTIVE]:
                documents.append(document_of(ref, active, history))
            else:
                unsearchable.append(ref)
        self.set_bookmark("edition", os.urandom(8))
        self.search.remove(unsearchable)
        self.search.put(documents)

    def find(self, kind: str, handle: str) -> list[str]:
        """Return the memories that have this handle."""
        rows = self.db.execute(
            "SELECT ref FROM handles WHERE kind = ? AND handle = ?", (kind, handle)
        )
        return [ref for (ref,) in rows]

    def handles(self, kind: str, prefix: str = "") -> list[tuple[str, str]]:
        """Return (handle, memory) for the handles of one kind that start with the prefix."""
        return self.db.execute(
            "SELECT handle, ref FROM handles WHERE kind = ? AND handle >= ? AND handle < ?",
            (kind, prefix, f"{prefix}\U0010ffff"),
        ).fetchall()

    def anchored_files(self, ref: str) -> list[str]:
        query = "SELECT handle FROM handles WHERE ref = ? AND kind = 'anchor'"
        return [path for (path,) in self.db.execute(query, (ref,))]

    def _copies(self, condition: str, *values: str) -> list[Copy]:
        rows = self.db.execute(f"SELECT vault, path, record FROM files WHERE {condition}", values)
        return [Copy(vault, os.fsdecode(path), unpack_record(text)) for vault, path, text in rows]
