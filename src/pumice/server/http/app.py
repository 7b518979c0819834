"""The routes put together, and the process that serves them."""

import logging
import signal
import socket
import sys
from collections.abc import Sequence
from contextlib import closing
lazy import resource

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route
from starlette.types import ASGIApp

from pumice.errors import InvalidInput, PumiceError
from pumice.privacy.credentials import redact
from pumice.server.access import Access, Policy, concealed, log, status_of
from pumice.server.backends.backend import Backend
from pumice.server.backends.selection import open_backend
from pumice.server.hindsight.routes import hindsight_routes
from pumice.server.http.mcp_routes import mcp_routes
from pumice.server.http.notes_routes import notes_routes
from pumice.server.http.openapi import openapi_route
from pumice.server.http.stalled_clients import ACCEPTED_AT_ONCE, Listener, impatient_protocol
from pumice.server.http.upkeep import kept_up
from pumice.server.ui.pages import server_routes
from pumice.system.database import keep_open
from pumice.system.startup import tune_collector

_GRACE_SECONDS = 10
_KEPT_OPEN = 400
_FILES_A_CONNECTION = 3
_UNROUTED = {
    404: "No such route. /openapi.json lists them, and the review page is /t/<token>/ui/",
    405: "This route takes another method. See /openapi.json",
}


def serve_backend(database: str | None, policy: Policy, listener: socket.socket) -> None:
    with closing(open_backend(database)) as backend, kept_up(backend):
        run(build_app(backend, policy), listener)


def build_app(backend: Backend, policy: Policy) -> ASGIApp:
    routes = [
        *_health_routes(backend),
        *hindsight_routes(backend),
        *mcp_routes(backend),
        *server_routes(backend),
        *notes_routes(backend),
    ]
    routes.append(openapi_route(routes))
    handlers = {PumiceError: _explain, HTTPException: _explain, Exception: _explain}
    app = Starlette(routes=routes, exception_handlers=handlers)
    # A redirect would lose a token that was given in the path.
    app.router.redirect_slashes = False
    return Access(app, backend.registry, policy)


def listen(host: str, port: int) -> socket.socket:
    """Bind before anything is announced, so that a busy port is a plain error."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError, TypeError, ValueError) as error:
        cause = getattr(error, "strerror", None) or "there is no such address"
        raise InvalidInput(
            f"Cannot listen on {host} port {port}: {cause.partition(' (while')[0]}",
            hint="Choose another with --host or --port.",
        ) from error
    listener = Listener(fileno=listener.detach())
    listener.listen()
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run(app: ASGIApp, listener: socket.socket) -> None:
    """Serve until interrupted, then finish the requests in flight."""
    logging.basicConfig(format="%(asctime)s %(message)s")
    log.setLevel(logging.INFO)
    keep_open(min(_KEPT_OPEN, _most_open_files() // _FILES_A_CONNECTION // 2))
    # uvicorn's own access log would show a token that is in the path.
    config = uvicorn.Config(
        app,
        access_log=False,
        log_level="warning",
        server_header=False,
        ws="none",
        # The databases may take half of the open files, and requests need some as well.
        http=impatient_protocol(room=_most_open_files() // 3),
        backlog=ACCEPTED_AT_ONCE,
        # uvloop would not call the `accept` of a worker's socket.
        loop="asyncio",
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    # uvicorn raises the signal again once it has stopped, which must not skip the cleaning up.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    tune_collector()
    uvicorn.Server(config).run([listener])


def _most_open_files() -> int:
    if sys.platform == "win32":
        return sys.maxsize
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return sys.maxsize if limit == resource.RLIM_INFINITY else limit


def _health_routes(backend: Backend) -> Sequence[Route]:
    def live(request: Request) -> JSONResponse:
        """Whether the process answers."""
        return JSONResponse({"status": "healthy"})

    def ready(request: Request) -> JSONResponse:
        """Whether the server can reach its data."""
        try:
            backend.ping()
        except PumiceError:
            return JSONResponse({"status": "unhealthy", "database": "error"}, 503)
        return JSONResponse({"status": "healthy", "database": "connected"})

    return [Route("/health", ready), Route("/health/ready", ready), Route("/health/live", live)]


def _explain(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        detail = _UNROUTED.get(error.status_code, error.detail)
        return JSONResponse({"detail": detail}, error.status_code, error.headers)
    status = status_of(error)
    if status and isinstance(error, PumiceError):
        return JSONResponse({"detail": redact(str(error)).text, "code": error.code}, status)
    if isinstance(error, PumiceError):
        refusal = {"detail": concealed(error), "code": "unavailable"}
        return JSONResponse(refusal, 503, {"Retry-After": "1"})
    return JSONResponse({"detail": concealed(error), "code": "internal"}, 500)
