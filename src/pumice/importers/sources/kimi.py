"""`kimi_memory.db`: syntheses, learned facts and connections. Its messages are never copied."""

import json
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pumice.importers.items import ImportItem, Synthesis, wrong_path
from pumice.importers.sources.documents import modified, moment
from pumice.importers.sources.journal_notes import lesson
from pumice.journal.derived.entries import ROLES
from pumice.journal.input import as_list, as_text
from pumice.memory.export import Skipped
from pumice.records.model import KINDS
from pumice.system.files import explained
from pumice.workspace.workspace import Workspace

_NAME = "kimi_memory.db"
_SIGNATURE = b"SQLite format 3\0"
_TABLES = ("synthesis_results", "context_memory", "knowledge_graph")
_TEXTS = ("enriched_prompt", "intent", "confidence", "route", "route_reason")
_STRUCTURES = ("dream_seeds", "skill_chain", "project_refs")
# Any other key of the model's reply might quote the message. Learnings have a table of their own.
_FROM_REPLY = (*_TEXTS, *_STRUCTURES, "knowledge_connections", "parallel_paths")
Row = dict[str, Any]


def read(space: Workspace, path: Path) -> Iterator[ImportItem]:
    """Read the database, which may be named by its folder."""
    file = path / _NAME if path.is_dir() else path
    refusal = wrong_path(path, "a Kimi memory database", f"{_NAME}, or the folder that holds it")
    if not (file.is_file() and _is_database(file)):
        raise refusal
    try:
        with _opened(file) as db:
            tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
            if tables.isdisjoint(_TABLES):
                raise refusal
            yield from _findings(db, tables, modified(file))
    except sqlite3.Error as error:
        refusal.message += f" that can be read: {error}"
        raise refusal from error


def _is_database(file: Path) -> bool:
    with explained("read", file), file.open("rb") as opened:
        return opened.read(len(_SIGNATURE)) == _SIGNATURE


@contextmanager
def _opened(file: Path) -> Iterator[sqlite3.Connection]:
    """Open a copy, since even a reader leaves -wal and -shm files beside a database."""
    with TemporaryDirectory() as folder:
        copy, file = Path(folder, _NAME), file.resolve()
        for suffix in ("", "-wal", "-journal"):
            if (part := Path(f"{file}{suffix}")).exists():
                with explained("read", part):
                    shutil.copyfile(part, f"{copy}{suffix}")
        with closing(sqlite3.connect(copy)) as db:
            db.row_factory = sqlite3.Row
            db.text_factory = lambda data: data.decode("utf-8", "replace")
            yield db


def _findings(db: sqlite3.Connection, tables: set[str], fallback_date: str) -> Iterator[ImportItem]:
    def rows(table: str) -> Iterator[tuple[str, Row, str]]:
        for found in db.execute(f"SELECT * FROM {table} ORDER BY id") if table in tables else ():
            row = dict(found)
            dates = (as_text(row.get(name)) for name in ("timestamp", "last_updated", "created_at"))
            yield f"{table} {row['id']}", row, next(filter(None, map(moment, dates)), fallback_date)

    linked: set[tuple[str, ...]] = set()
    for source, row, date in rows("synthesis_results"):
        query = "SELECT channel, content FROM messages WHERE id = ?"
        message = "messages" in tables and db.execute(query, [row.get("message_id")]).fetchone()
        fields = _synthesis(row, *(message or ("", "")))
        connections = as_list(fields.get("knowledge_connections"))
        linked.update(_triple(found) for found in connections if isinstance(found, dict))
        if any(map(fields.get, ("enriched_prompt", "dream_seeds", "knowledge_connections"))):
            yield Synthesis(source, fields | {"timestamp": date})
        else:
            yield Skipped(source, "It says nothing beyond the raw message")
    for source, row, date in rows("context_memory"):
        kind = row["category"] if row.get("category") in KINDS else "fact"
        if value := as_text(_decoded(row.get("value"))):
            yield lesson(source, kind, as_text(row.get("key")), value, date)
        else:
            yield Skipped(source, "It has no value")
    for source, row, date in rows("knowledge_graph"):
        if (triple := _triple(row)) in linked:
            yield Skipped(source, "It comes in with the synthesis that states it")
        else:
            connection = {name: row.get(name) for name in (*ROLES, "confidence")}
            fields = {"title": " ".join(triple), "knowledge_connections": [connection]}
            yield Synthesis(source, fields | {"timestamp": date})


def _synthesis(row: Row, channel: object, message: object) -> Row:
    reply = _decoded(row.get("raw_result"))
    fields = {name: reply.get(name) for name in _FROM_REPLY} if isinstance(reply, dict) else {}
    columns = {name: row.get(name) for name in _TEXTS}
    columns |= {name: _decoded(row.get(name)) for name in _STRUCTURES}
    fields |= {name: value for name, value in columns.items() if value not in (None, "")}
    if as_text(fields.get("enriched_prompt")).strip() == as_text(message).strip():
        fields["enriched_prompt"] = None
    return fields | {"channel": channel}


def _triple(connection: Row) -> tuple[str, ...]:
    return tuple(as_text(connection.get(role)) for role in ROLES)


def _decoded(value: Any) -> Any:
    """Return a JSON column's value. SQLite has already turned a bare number into one."""
    try:
        return json.loads(value) if isinstance(value, str | bytes) else value
    except ValueError, RecursionError:
        return value
