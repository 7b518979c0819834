"""MCP over streamable HTTP. It keeps no session, so any node answers any request."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send
lazy from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from pumice.server.access import MAX_BODY_BYTES, token_of
from pumice.server.backends.backend import Backend
from pumice.server.hindsight.bank import ServedBank
from pumice.server.hindsight.calls import RawRoute
lazy from pumice.server.http.mcp_tools import build_hosted_server


def mcp_routes(backend: Backend) -> list[Route]:
    def mcp(request: Request) -> Response:
        """MCP, for the project in the path, in `X-Bank-Id`, or of a token that has only one."""
        return _Exchange(backend, request)

    return [RawRoute(path, mcp, methods=["POST"]) for path in ("/mcp", "/mcp/{bank_id:path}")]


class _Exchange(Response):
    """Hands one request to the SDK, whose import takes a second and so waits for the first."""

    def __init__(self, backend: Backend, request: Request) -> None:
        token = token_of(request)
        named = request.path_params.get("bank_id", "").rstrip("/") or request.headers.get(
            "x-bank-id", ""
        )
        if named:
            token.require(ServedBank(backend, token, named).project)
        elif len(token.projects) == 1:
            [named] = token.projects
        self._manager = StreamableHTTPSessionManager(
            build_hosted_server(backend, token, named),
            json_response=True,
            stateless=True,
            max_request_body_size=MAX_BODY_BYTES,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with self._manager.run():
            await self._manager.handle_request(scope, receive, send)
