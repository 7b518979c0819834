"""What every request passes before any route sees it: host, origin, token, rate and size."""

import logging
import time
from collections.abc import Collection
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import anyio.to_thread
from starlette.datastructures import Headers
from starlette.requests import Request, cookie_parser
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pumice.errors import Conflict, InvalidInput, InvalidNote, NotFound, PumiceError
from pumice.privacy.credentials import redact
from pumice.server.registry import Registry
from pumice.server.tokens import Forbidden, Token, token_for

MAX_BODY_BYTES = 8 * 1024 * 1024
MAX_BODY_SECONDS = 60
MAX_BODY_VALUES = 200_000
MAX_BATCH = 1000
LOOPBACK = ("localhost", "127.0.0.1", "::1")
OPEN_PATHS = ("/health", "/health/live", "/health/ready")
_NO_TOKEN = "A valid token is needed, as a Bearer header or in the URL as /t/<token>/"
_SIGN_IN = "Sign in by opening the address that `pumice ui` printed, or on a server /t/<token>/ui/"
_STATUSES = (
    (Forbidden, 403),
    (NotFound, 404),
    (Conflict, 409),
    (InvalidInput, 400),
    (InvalidNote, 400),
)

log = logging.getLogger("pumice.server")


class Rejection(Exception):
    """An answer that is given before, or in place of, a route's."""

    def __init__(self, status: int, detail: str, **headers: str) -> None:
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        self.response = JSONResponse({"detail": detail}, status, headers)


class Policy(NamedTuple):
    hosts: Collection[str] = LOOPBACK
    """The names by which the server may be called."""
    rate: int = 500
    """Requests a second for one token on one node, with bursts of twice that."""


def token_of(request: Request) -> Token:
    token: Token = request.scope["token"]
    return token


def status_of(error: Exception) -> int | None:
    """Return the status for an error that is the caller's to mend."""
    return next((status for kind, status in _STATUSES if isinstance(error, kind)), None)


def concealed(error: Exception) -> str:
    """Log a fault of the server, and return a message that is safe to give the caller."""
    # Its message may name files or hosts, which are the operator's business.
    log.error("%s: %s", type(error).__name__, redact(str(error)).text)
    if isinstance(error, PumiceError | OSError):
        return "The server cannot reach its data"
    return "The server has a bug; see its log"


def cookie_name(headers: Headers) -> str:
    """All the ports of a host share its cookies, so one name would sign the others out."""
    port = headers.get("host", "").rpartition(":")[2]
    return f"pumice_{port if port.isascii() and port.isdecimal() else 'token'}"


class Access:
    """ASGI middleware. It takes `/t/<token>` off the path, so that nothing later can log it."""

    def __init__(self, app: ASGIApp, registry: Registry, policy: Policy) -> None:
        self._app, self._registry, self._policy = app, registry, policy
        self._hosts = {*policy.hosts, *map(_name_in, policy.hosts)} - {""}
        self._allowances: dict[str, tuple[float, float]] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, status, scope = time.monotonic(), 500, dict(scope)

        async def answer(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            # To keep the connection, uvicorn would go on reading a body that may never end.
            if "status" in message and "body_is_read" not in scope and _has_body(scope):
                message["headers"] = [*message["headers"], (b"connection", b"close")]
            await send(message)

        try:
            scope["secret_in_path"] = _secret_in_path(scope)
            if scope["path"] not in OPEN_PATHS:
                await self._admit(scope)
                receive = await _buffered(scope, receive)
            await self._app(scope, receive, answer)
        except Rejection as refusal:
            await refusal.response(scope, receive, answer)
        finally:
            who = scope["token"].id if "token" in scope else "-"
            path = redact(scope["raw_path"].decode("ascii", "replace")[:200]).text
            elapsed = (time.monotonic() - started) * 1000
            log.info("%s %s %s %d %.0f ms", who, scope["method"], path, status, elapsed)

    async def _admit(self, scope: Scope) -> None:
        headers, secret = Headers(scope=scope), scope["secret_in_path"]
        self._check_names(headers)
        scheme, _, bearer = headers.get("authorization", "").partition(" ")
        secret = secret or (bearer.strip() if scheme.lower() == "bearer" else "")
        # A browser sends its cookie unasked, so only the pages, which check for that, accept one.
        is_page = f"{scope['path']}/".startswith("/ui/")
        if is_page and not secret:
            secret = cookie_parser(headers.get("cookie", "")).get(cookie_name(headers), "")
        try:
            token = await anyio.to_thread.run_sync(token_for, self._registry, secret)
        except PumiceError as error:
            raise Rejection(503, concealed(error), retry_after="1") from error
        if token is None:
            raise Rejection(401, _SIGN_IN if is_page else _NO_TOKEN, www_authenticate="Bearer")
        scope["token"], scope["secret"] = token, secret
        self._spend(token)

    def _check_names(self, headers: Headers) -> None:
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if "/" in host or _name_in(host) not in self._hosts:
            raise Rejection(
                403, "This server does not go by that name. Start it with --allow-host NAME"
            )
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            raise Rejection(403, "Requests from other sites are refused")

    def _spend(self, token: Token) -> None:
        rate, now = self._policy.rate, time.monotonic()
        left, then = self._allowances.get(token.id, (2.0 * rate, now))
        left = min(2.0 * rate, left + (now - then) * rate)
        self._allowances[token.id] = (left - (left >= 1), now)
        if left < 1:
            raise Rejection(429, f"The limit is {rate} requests a second", retry_after="1")


def _name_in(address: str) -> str:
    """Return the host's name from a Host header, or from a URL that an operator gave for one."""
    try:
        return urlsplit(address if "://" in address else f"//{address}").hostname or ""
    except ValueError:
        return ""


def _secret_in_path(scope: Scope) -> str:
    raw: bytes = scope.get("raw_path") or scope["path"].encode()
    scope["raw_path"] = raw
    if not raw.startswith(b"/t/"):
        return ""
    secret, _, rest = raw[len(b"/t/") :].partition(b"/")
    scope["raw_path"], scope["path"] = b"/" + rest, unquote(f"/{rest.decode('latin-1')}")
    return secret.decode("latin-1")


def _has_body(scope: Scope) -> bool:
    headers = Headers(scope=scope)
    return "transfer-encoding" in headers or headers.get("content-length", "0") != "0"


def _has_too_many_values(body: bytes) -> bool:
    """Count without parsing, as 8 MiB of tiny values would take 200 MiB as objects."""
    unescaped = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    if unescaped.count(b'"') > 4 * MAX_BODY_VALUES:
        return True
    outside_strings = b"".join(unescaped.split(b'"')[::2])
    return sum(map(outside_strings.count, (b",", b"[", b"{"))) > MAX_BODY_VALUES


async def _buffered(scope: Scope, receive: Receive) -> Receive:
    """Read the body within its limit, and return a way for the route to read it again."""
    too_large = Rejection(413, f"The limit for a body is {MAX_BODY_BYTES >> 20} MiB")
    declared = Headers(scope=scope).get("content-length", "0")
    if not declared.isdecimal() or len(declared) > 12 or int(declared) > MAX_BODY_BYTES:
        raise too_large
    body, more = bytearray(), True
    with anyio.move_on_after(MAX_BODY_SECONDS):
        while more:
            message = await receive()
            if message["type"] != "http.request":
                raise Rejection(400, "The request was cut short")
            body += message.get("body", b"")
            more = message.get("more_body", False)
            if len(body) > MAX_BODY_BYTES:
                raise too_large
    if more:
        raise Rejection(408, f"The limit for sending a body is {MAX_BODY_SECONDS} seconds")
    scope["body_is_read"] = True
    if len(body) > MAX_BODY_VALUES and _has_too_many_values(bytes(body)):
        raise Rejection(413, f"The limit for a body is {MAX_BODY_VALUES:,} JSON values")
    unread = [{"type": "http.request", "body": bytes(body)}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
