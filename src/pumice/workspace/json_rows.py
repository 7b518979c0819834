"""Records, knowledge and histories as JSON, for the index and the ledger."""

import json
import sqlite3
from collections.abc import Callable
from typing import Any

from pumice.records.history import History, Knowledge
from pumice.records.model import Copy, Damage, Mark, Record, Revision

_TYPES: dict[str, Any] = {kind.__name__: kind for kind in (Revision, Mark, Damage)}


def pack_record(record: Record) -> str:
    return _dump(_flat_record(record))


def unpack_record(text: str) -> Record:
    record: Record = _load(text, _record)
    return record


def pack_knowledge(knowledge: Knowledge) -> str:
    """Name each field, as the ledger outlives releases."""
    return _dump({name: value for name, value in knowledge._asdict().items() if value})


def unpack_knowledge(text: str) -> Knowledge:
    return _load(text, _knowledge)


def pack_history(history: History) -> str:
    copies, earlier = (
        [(vault, path, _flat_record(record)) for vault, path, record in files]
        for files in (history.copies, history.earlier)
    )
    known = {name: value for name, value in history.knowledge._asdict().items() if value}
    last = history.last and _flat_record(history.last)
    return _dump([history.memory, history.project, copies, known, history.overtaken, last, earlier])


def unpack_history(text: str) -> History:
    return _load(text, _history)


def _flat_record(record: Record) -> list[Any]:
    return [type(record).__name__, *record]


def _record(flat: list[Any]) -> Any:
    return _TYPES[flat[0]]._make([tuple(v) if type(v) is list else v for v in flat[1:]])


def _knowledge(fields: dict[str, Any]) -> Knowledge:
    for name, value in fields.items():
        if type(value) is list:
            fields[name] = frozenset(tuple(v) if type(v) is list else v for v in value)
    return Knowledge(**fields)


def _history(flat: list[Any]) -> History:
    memory, project, copies, known, overtaken, last, earlier = flat
    known, last = _knowledge(known), last and _record(last)
    return History(memory, project, _copies(copies), known, overtaken, last, _copies(earlier))


def _copies(flat: list[Any]) -> tuple[Copy, ...]:
    return tuple([Copy(vault, path, _record(record)) for vault, path, record in flat])


def _dump(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), default=sorted)


def _load[T](text: str, build: Callable[[Any], T]) -> T:
    try:
        return build(json.loads(text))
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        raise sqlite3.DatabaseError("a row is malformed") from error
