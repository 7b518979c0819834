"""A Store over one project on a Pumice server."""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pumice.errors import Conflict, InvalidInput, PumiceError, StorageError, Unavailable
from pumice.stores.feed import NOTHING, Changes, FeedStore
from pumice.stores.port import (
    MAX_NOTE_BYTES,
    NoSuchNote,
    NoteChanged,
    NoteExists,
    NoteTooLarge,
    Stamp,
    checked_path,
)
from pumice.stores.server_protocol import MAX_SERVED_BYTES, PROJECTS
from pumice.system.files import discard, write_file
from pumice.system.http import Remote

_MARKER = "Pumice/Vault.md"
_READ_AT_A_TIME, _CREATED_AT_A_TIME = 500, 200
_NOTE_ERRORS = {kind.__name__: kind for kind in (NoSuchNote, NoteChanged, NoteExists)}
_NEW_TOKEN = "Ask whoever runs it for a token, then run `pumice connect` again."


class NotPermitted(Unavailable):
    """The token is read-only, or is for other projects."""


class ServerStore(FeedStore):
    """`cache` is a file that keeps the listing and its cursor between commands."""

    def __init__(
        self, url: str, token: str, project: str, certificate: str = "", cache: Path | None = None
    ) -> None:
        super().__init__()
        hint = "Check that the server is running and its address is right."
        self._remote = Remote(url, certificate=certificate, hint=hint)
        self._url, self._token, self._cache = url, token, cache
        self._base = f"{PROJECTS}/{quote(project, safe='')}"
        self._known = self._cached()
        self._just_followed = False

    def reach(self) -> tuple[list[str], bool]:
        """Return the ids of the token's projects, and whether it may only read."""
        with self._answer("GET", PROJECTS) as answer:
            return [*map(str, answer["projects"])], bool(answer["read_only"])

    def introduce(self, project_id: str) -> None:
        """Tell the server the id that the project's key stands for."""
        self._send("PUT", "", id=project_id)

    def read(self, path: str, limit: int = MAX_NOTE_BYTES) -> bytes:
        if path != _MARKER:
            return super().read(path, limit)
        # The format is checked just before a listing, so one request answers both.
        version = self._follow()
        self._just_followed = True
        return f"pumice: {version}\n".encode()

    def create(self, notes: Mapping[str, bytes]) -> None:
        """More than one request can hold goes in parts, each of them all or none."""
        for batch in [*_batches(notes)]:
            self._send("POST", "/notes/create", notes=batch)

    def replace(self, path: str, old: bytes, new: bytes) -> None:
        note = _encoded(path, new)
        self._send("POST", "/notes/replace", path=path, sha256=sha256(old).hexdigest(), note=note)

    def move(self, source: str, target: str) -> None:
        self._send("POST", "/notes/move", source=checked_path(source), target=checked_path(target))

    def delete(self, path: str) -> None:
        self._send("POST", "/notes/delete", path=checked_path(path))
        # The cached listing goes too, as it holds the deleted note's title in its file name.
        self._known = NOTHING
        if self._cache:
            discard(self._cache)

    def _listing(self) -> Mapping[str, Stamp]:
        if not self._just_followed:
            self._follow()
        self._just_followed = False
        return self._known.stamps

    def _follow(self) -> int:
        """Catch up with the feed, and return the server's format."""
        before = self._known
        with self._answer("GET", f"{self._base}/changes?since={quote(before.cursor)}") as answer:
            version, self._known = int(answer["format"]), before.then(_changes_in(answer))
        if self._cache and self._known.cursor != before.cursor:
            with suppress(StorageError):
                write_file(self._cache, json.dumps(self._known._asdict()).encode())
        return version

    def _cached(self) -> Changes:
        with suppress(OSError, *_MALFORMED):
            if self._cache:
                return _changes_in(json.loads(self._cache.read_bytes()))
        return NOTHING

    def _fetch(self, paths: Sequence[str]) -> dict[str, bytes | None]:
        notes: dict[str, bytes | None] = {}
        while wanted := [path for path in paths if path not in notes][:_READ_AT_A_TIME]:
            with self._answer("POST", f"{self._base}/notes/read", {"paths": wanted}) as answer:
                found = answer["notes"]
                for path in (wanted[0], *(path for path in wanted[1:] if path in found)):
                    notes[path] = None if found[path] is None else b64decode(found[path])
        return notes

    def _send(self, method: str, route: str, **fields: Any) -> None:
        self._ahead, self._just_followed = {}, False
        with self._answer(method, self._base + route, fields) as answer:
            # A proxy's or a sign-in page's 200 is no acknowledgement.
            if answer["done"] is not True:
                raise ValueError

    @contextmanager
    def _answer(
        self, method: str, target: str, fields: dict[str, Any] | None = None
    ) -> Iterator[Any]:
        """Yield the reply's JSON. What the block cannot make sense of is the server's fault."""
        body = None if fields is None else json.dumps(fields).encode()
        headers = {"Content-Type": "application/json"} if body else {}
        reply = self._remote.request(method, target, token=self._token, headers=headers, body=body)
        refusal = None
        try:
            answer = json.loads(reply.body)
            if reply.status == 200:
                yield answer
            else:
                refusal = self._refusal(reply.status, answer, _subject(fields or {}, reply.status))
        except _MALFORMED:
            refusal = Unavailable(
                f"{self._url} did not answer as a Pumice server does (HTTP {reply.status})",
                hint="Check its address, and that it is running.",
            )
        if refusal:
            raise refusal

    def _refusal(self, status: int, answer: Any, path: str) -> PumiceError:
        detail = " ".join(answer["detail"].replace(self._token, "[redacted]").split())[:300]
        message = f"{self._url} refused: {''.join(filter(str.isprintable, detail)).rstrip('.')}"
        if answer.get("error") in _NOTE_ERRORS:
            return _NOTE_ERRORS[answer["error"]](path)
        if status == 401:
            return Unavailable(
                f"{self._url} does not know this token, or has revoked it", hint=_NEW_TOKEN
            )
        if status == 403 and answer.get("code") == "forbidden":
            return NotPermitted(message, hint="Then run `pumice connect` again.")
        if status in (400, 409, 413):
            return (Conflict if status == 409 else InvalidInput)(message, hint="Nothing was saved.")
        if status == 404:
            raise ValueError
        return Unavailable(message, hint="Try again, or tell whoever runs it.")


_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)


def _changes_in(answer: Any) -> Changes:
    stamps = answer["stamps"]
    cursor = answer["cursor"]
    if not cursor.isascii() or not all(type(stamp) is int for stamp in stamps.values()):
        raise ValueError
    return Changes(cursor, bool(answer["whole"]), stamps)


def _subject(fields: Mapping[str, Any], status: int) -> str:
    """Return the path that a refusal of this request is about."""
    moved = fields.get("source" if status == 404 else "target")
    return str(fields.get("path") or moved or " or ".join([*fields.get("notes", ())][:3]))


def _batches(notes: Mapping[str, bytes]) -> Iterator[dict[str, str]]:
    batch: dict[str, str] = {}
    size = 0
    for path, note in notes.items():
        if batch and (len(batch) == _CREATED_AT_A_TIME or size + len(note) > MAX_SERVED_BYTES):
            yield batch
            batch, size = {}, 0
        batch[path], size = _encoded(path, note), size + len(note)
    if batch:
        yield batch


def _encoded(path: str, note: bytes) -> str:
    checked_path(path)
    if len(note) > MAX_SERVED_BYTES:
        raise NoteTooLarge(path, MAX_SERVED_BYTES)
    return b64encode(note).decode()
