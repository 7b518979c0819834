"""The Store over HTTP: what `pumice connect https://...` talks to. Notes travel in base64."""

from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from functools import wraps
from hashlib import sha256
from typing import Any

import anyio.to_thread
import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from pumice.code.identity.project import key_of, valid_id
from pumice.errors import InvalidInput, LimitExceeded
from pumice.records.model import FORMAT_VERSION
from pumice.server.access import MAX_BATCH, token_of
from pumice.server.backends.backend import Backend
from pumice.stores.port import NoSuchNote, NoteChanged, NoteExists, Store
from pumice.stores.server_protocol import MAX_SERVED_BYTES, PROJECTS


class Following(msgspec.Struct):
    since: str = ""


class Introduction(msgspec.Struct):
    id: str


class Reading(msgspec.Struct):
    paths: list[str]


class Creation(msgspec.Struct):
    notes: dict[str, bytes]


class Replacement(msgspec.Struct):
    path: str
    sha256: str
    note: bytes


class Move(msgspec.Struct):
    source: str
    target: str


class Deletion(msgspec.Struct):
    path: str


def notes_routes(backend: Backend) -> Sequence[Route]:
    def writing(request: Request) -> AbstractContextManager[Store]:
        return backend.writing(token_of(request), _project(request))

    def projects(request: Request) -> Response:
        """List the projects that the token reaches, and say whether it is read-only."""
        token = token_of(request)
        return _json({"projects": backend.projects(token), "read_only": token.read_only})

    def changes(request: Request, query: Following) -> Response:
        """List the notes written after the cursor `since`, with their stamps.

        When `whole` is true, `stamps` is the full listing, and any other note is gone.
        """
        found = backend.changes(token_of(request), _project(request), query.since)
        return _json({**found._asdict(), "format": FORMAT_VERSION})

    def introduce(request: Request, body: Introduction) -> None:
        """Give the id that a project's key stands for."""
        token_of(request).require(_project(request), write=True)
        if key_of(valid_id(body.id)) != key_of(_project(request)):
            raise InvalidInput("That is not this project's id", hint="Run `pumice status`.")
        backend.store(token_of(request), body.id, write=True)

    def read(request: Request, body: Reading) -> object:
        """Read notes, with null for an absent one. Ask again for any that did not fit."""
        store = backend.store(token_of(request), _project(request))
        _require_batch(body.paths)
        store.read_ahead(body.paths)
        notes: dict[str, bytes | None] = {}
        size = 0
        for path in dict.fromkeys(body.paths):
            try:
                notes[path] = note = store.read(path)
            except NoSuchNote:
                notes[path], note = None, b""
            if (size := size + len(note)) > MAX_SERVED_BYTES:
                break
        return {"notes": notes}

    def create(request: Request, body: Creation) -> None:
        """Add all of the notes or none. The same bytes again succeed; others are a conflict."""
        with writing(request) as store:
            _require_batch(body.notes)
            store.create(body.notes)

    def replace(request: Request, body: Replacement) -> None:
        """Overwrite a page, if its bytes still have this SHA-256."""
        with writing(request) as store:
            if sha256(old := store.read(body.path)).hexdigest() != body.sha256:
                raise NoteChanged(body.path)
            store.replace(body.path, old, body.note)

    def move(request: Request, body: Move) -> None:
        """Rename a page, without overwriting another."""
        with writing(request) as store:
            store.move(body.source, body.target)

    def delete(request: Request, body: Deletion) -> None:
        """Remove a note, if it is there."""
        backend.delete(token_of(request), _project(request), body.path)

    project = f"{PROJECTS}/{{project}}"
    return [
        Route(PROJECTS, projects),
        Route(f"{project}/changes", _with_query(changes)),
        Route(project, _with_body(introduce), methods=["PUT"]),
        *(
            Route(f"{project}/notes/{action.__name__}", _with_body(action), methods=["POST"])
            for action in (read, create, replace, move, delete)
        ),
    ]


def _with_query(action: Callable[[Request, Any], Response]) -> Callable[[Request], Response]:
    @wraps(action)
    def endpoint(request: Request) -> Response:
        query = msgspec.convert(dict(request.query_params), action.__annotations__["query"])
        return action(request, query)

    return endpoint


def _with_body(action: Callable[[Request, Any], object]) -> Callable[[Request], Any]:
    """Decode the body as the action's annotation says, and run it off the event loop."""
    decoder = msgspec.json.Decoder(action.__annotations__["body"])

    def answer(request: Request, body: bytes) -> Response:
        token_of(request).require(_project(request))
        try:
            fields = decoder.decode(body)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            hint = "See /openapi.json."
            raise InvalidInput(f"The body cannot be used: {error}", hint=hint) from error
        try:
            return _json(action(request, fields) or {"done": True})
        except (NoSuchNote, NoteChanged, NoteExists) as error:
            facts = {"code": error.code, "error": type(error).__name__}
            status = 404 if isinstance(error, NoSuchNote) else 409
            return _json({"detail": str(error), **facts}, status)

    @wraps(action)
    async def endpoint(request: Request) -> Response:
        return await anyio.to_thread.run_sync(answer, request, await request.body())

    return endpoint


def _project(request: Request) -> str:
    return valid_id(request.path_params["project"])


def _require_batch(paths: Collection[str]) -> None:
    if len(paths) > MAX_BATCH:
        raise LimitExceeded(f"The limit is {MAX_BATCH:,} notes a request", hint="Send fewer.")


def _json(answer: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(answer), status, media_type="application/json")
