"""How a request reaches one of Hindsight's routes: matched raw, checked, and run in its turn."""

import asyncio
import time
from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple
from urllib.parse import unquote

import anyio.to_thread
import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Match, Route
from starlette.types import Scope

from pumice.server.access import token_of
from pumice.server.backends.backend import Backend
from pumice.server.backends.local.listings import ARRIVED
from pumice.server.hindsight import requests as shapes
from pumice.server.hindsight.bank import ServedBank

Json = dict[str, Any]
Answer = Callable[..., Json]
# A request that takes longer, or waits for a lock or a database, lets the next one start.
_TURN_SECONDS = 0.05


class RawRoute(Route):
    """Matches before decoding, so that `%2F` in an id does not end its segment."""

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        if scope["type"] != "http":
            return Match.NONE, {}
        match, child = super().matches({**scope, "path": scope["raw_path"].decode("latin-1")})
        if match is not Match.NONE:
            child["path_params"] = {k: unquote(v) for k, v in child["path_params"].items()}
        return match, child


class Call(NamedTuple):
    backend: Backend
    request: Request

    def bank(self, id: str = "") -> ServedBank:
        return ServedBank(self.backend, token_of(self.request), id or self.named("bank_id"))

    def named(self, parameter: str) -> str:
        return str(self.request.path_params[parameter])


def router(backend: Backend) -> Callable[[str, str, Answer], Route]:
    """Return what makes a route of a method, a path and the function that answers it."""
    turn = asyncio.Lock()

    async def in_turn(answer: Answer, call: Call, body: bytes) -> Json:
        """Run requests one at a time, as parallel threads would mostly contend for the GIL."""
        ARRIVED.set(time.monotonic())
        async with turn:
            work = asyncio.ensure_future(anyio.to_thread.run_sync(_answered, answer, call, body))
            await asyncio.wait([work], timeout=_TURN_SECONDS)
        return await work

    def route(method: str, path: str, answer: Answer) -> Route:
        @wraps(answer)
        async def endpoint(request: Any) -> Response:
            call, body = Call(backend, request), await request.body()
            try:
                reply, status = await in_turn(answer, call, body), 200
            except shapes.Malformed as error:
                reply, status = {"detail": [error.detail]}, 422
            return Response(msgspec.json.encode(reply), status, media_type="application/json")

        return RawRoute(path, endpoint, methods=[method])

    return route


def _answered(answer: Answer, call: Call, body: bytes) -> Json:
    """Call a route with the `body` or `query` that its annotations ask for."""
    if shape := answer.__annotations__.get("body"):
        return answer(call, shapes.from_body(body, shape))
    if "query" in answer.__annotations__:
        return answer(call, shapes.from_query(call.request.query_params))
    return answer(call)
