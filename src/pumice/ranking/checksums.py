"""Checks for damage that SQLite cannot see. They raise its error, so the index gets rebuilt."""

import sqlite3
from typing import Any
from zlib import crc32

_CHECKSUM_BYTES = 4


class Damaged(sqlite3.DatabaseError):
    def __init__(self) -> None:
        super().__init__("a stored value is damaged")


def sealed(data: bytes) -> bytes:
    """Append a checksum, which for empty data is zero."""
    return data + crc32(data).to_bytes(_CHECKSUM_BYTES, "little")


def unsealed(blob: object) -> bytes:
    if not isinstance(blob, bytes) or sealed(data := blob[:-_CHECKSUM_BYTES]) != blob:
        raise Damaged
    return data


def required_row(rows: sqlite3.Cursor, *types: type) -> tuple[Any, ...]:
    """Return a row that must exist, and have values of these types."""
    row: tuple[Any, ...] | None = rows.fetchone()
    if row is None or tuple(map(type, row)) != types:
        raise Damaged
    return row
