"""The OpenAPI document, made from the routes themselves so that it cannot drift."""

import inspect
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import BaseRoute, Mount, Route

from pumice import __version__

_ERRORS = {
    "400": "The request is malformed",
    "401": "The token is missing, unknown or revoked",
    "403": "The token does not reach this far, or the Host or Origin is foreign",
    "413": "The body is too large",
    "429": "The token is over its rate",
    "503": "The server cannot reach its data",
}


def openapi_route(routes: Sequence[BaseRoute]) -> Route:
    """`routes` is read at each request, so it may come to hold this route too."""

    def openapi(request: Request) -> JSONResponse:
        """Describe every route."""
        paths: dict[str, dict[str, Any]] = {}
        for path, route in _flattened(routes):
            for method in sorted((route.methods or {"GET", "POST", "DELETE"}) - {"HEAD"}):
                paths.setdefault(path, {}).setdefault(method.lower(), _operation(path, route))
        bearer = {"type": "http", "scheme": "bearer", "description": "Or prefix /t/<token>."}
        return JSONResponse(
            {
                "openapi": "3.1.0",
                "info": {"title": "Pumice", "version": __version__},
                "paths": paths,
                "components": {"securitySchemes": {"token": bearer}},
                "security": [{"token": []}],
            }
        )

    return Route("/openapi.json", openapi)


def _flattened(routes: Sequence[BaseRoute], prefix: str = "") -> Iterator[tuple[str, Route]]:
    for route in routes:
        if isinstance(route, Route):
            yield prefix + route.path_format, route
        elif isinstance(route, Mount):
            base = prefix + route.path_format.removesuffix("/{path}")
            yield from _flattened(route.routes or [Route("/", route.app)], base)


def _operation(path: str, route: Route) -> dict[str, Any]:
    summary, _, rest = (inspect.getdoc(route.endpoint) or route.name).partition("\n\n")
    names = [part.partition("}")[0] for part in path.split("{")[1:]]
    is_open = path.startswith("/health")
    statuses = {"200": "Done", **({"503": _ERRORS["503"]} if is_open else _ERRORS)}
    operation: dict[str, Any] = {
        "summary": " ".join(summary.split()),
        "description": rest,
        "parameters": [
            {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
            for name in names
        ],
        "responses": {status: {"description": text} for status, text in statuses.items()},
    }
    if is_open:
        operation["security"] = []
    body = getattr(route.endpoint, "__annotations__", {}).get("body")
    if isinstance(body, type) and issubclass(body, msgspec.Struct):
        schemas = msgspec.json.schema(body)["$defs"]
        # A nested type would refer to definitions that are not in the document.
        schema = schemas[body.__name__] if len(schemas) == 1 else {"type": "object"}
        operation["requestBody"] = {"content": {"application/json": {"schema": schema}}}
    return operation
