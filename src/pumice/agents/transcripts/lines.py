"""JSON Lines of any length, read in bounded memory while a host appends to them."""

import json
import time
from collections.abc import Iterator
from typing import BinaryIO

from pumice.agents.transcripts.facts import Record

_CHUNK = 1024 * 1024
_MAX_STRING = 32 * 1024
# This much of a line is read even past the deadline, or prompts with images would be lost.
_ALWAYS_READ = 16 * _CHUNK


def records(file: BinaryIO, deadline: float = float("inf")) -> Iterator[tuple[Record, int]]:
    """Yield each record from here on, and where it ends. What is not a record is yielded empty."""
    while line := file.readline(_CHUNK):
        finished = line.endswith(b"\n")
        if not finished and len(line) == _CHUNK:
            line, finished = _abridged(line, file, deadline)
        record = _parsed(line)
        if not record and not finished:
            return
        yield record, file.tell()


def _parsed(line: bytes) -> Record:
    try:
        value = json.loads(line.decode("utf-8", "replace").removeprefix("\ufeff"))
    except ValueError, RecursionError:
        return {}
    return value if isinstance(value, dict) else {}


def _abridged(chunk: bytes, file: BinaryIO, deadline: float) -> tuple[bytes, bool]:
    """Return a long line with its strings cut short, and whether to move on past it.

    If reading stops within a line, its rest does not parse, and the next read skips it.
    """
    kept, string, inside, size = bytearray(), b"", False, 0
    while chunk:
        size += len(chunk)
        if len(kept) > _CHUNK or (size > _ALWAYS_READ and time.monotonic() > deadline):
            return b"", True
        masked = chunk.replace(b"\\\\", b"..").replace(b'\\"', b"..")
        if masked.endswith(b"\\"):
            chunk += file.read(1)
        start = 0
        while True:
            quote = masked.find(b'"', start)
            piece = chunk[start:] if quote < 0 else chunk[start:quote]
            if inside:
                string += piece[: _MAX_STRING - len(string)]
            else:
                kept += piece
            if quote < 0:
                break
            if inside:
                kept += b'"%b"' % _whole_escapes(string)
            string, inside, start = b"", not inside, quote + 1
        if chunk.endswith(b"\n"):
            return bytes(kept), True
        chunk = file.readline(_CHUNK)
    return bytes(kept), False


def _whole_escapes(string: bytes) -> bytes:
    last = string.rfind(b"\\", -len(r"\u0000"))
    return string[:last].rstrip(b"\\") if len(string) == _MAX_STRING and last >= 0 else string
