"""The OpenAPI document, made from the routes themselves so that it cannot drift."""

import inspect
from collections.abc import Sequence
from typing import Any

import msgspec
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from pumice import __version__
from pumice.server.access import OPEN_PATHS

Json = dict[str, Any]
_REFERENCE = "#/components/schemas/{name}"
_ERRORS = {
    "400": "The request is malformed, or its content is refused",
    "401": "The token is missing, unknown or revoked",
    "403": "The token does not reach this far, or the Host or Origin is foreign",
    "404": "There is no such memory, document or note",
    "408": "The body came too slowly",
    "409": "The note is not in the state that the request expects",
    "413": "The body is too large",
    "422": "The request does not have the shape that Hindsight's route takes",
    "429": "The token is over its rate",
    "503": "The server cannot reach its data",
}


def openapi_route(routes: Sequence[Route]) -> Route:
    """`routes` is read at each request, so it may come to hold this route too."""

    def openapi(request: Request) -> JSONResponse:
        """Describe every route."""
        paths: dict[str, Json] = {}
        schemas: Json = {}
        for route in (route for route in routes if route.include_in_schema):
            for method in sorted((route.methods or set()) - {"HEAD"}):
                paths.setdefault(route.path_format, {})[method.lower()] = _operation(route, schemas)
        bearer = {"type": "http", "scheme": "bearer", "description": "Or prefix /t/<token>."}
        return JSONResponse(
            {
                "openapi": "3.1.0",
                "info": {"title": "Pumice", "version": __version__},
                "paths": paths,
                "components": {"securitySchemes": {"token": bearer}, "schemas": schemas},
                "security": [{"token": []}],
            }
        )

    return Route("/openapi.json", openapi)


def _operation(route: Route, schemas: Json) -> Json:
    """Describe a route by its docstring, and the annotations of its `body` and `query`."""
    summary, _, rest = (inspect.getdoc(route.endpoint) or route.name).partition("\n\n")
    is_open, shapes = route.path in OPEN_PATHS, route.endpoint.__annotations__
    statuses = {"200": "Done", **({"503": _ERRORS["503"]} if is_open else _ERRORS)}
    text = {"type": "string", "minLength": 1}
    operation: Json = {
        "summary": " ".join(summary.split()),
        "description": rest,
        "parameters": [
            {"name": name, "in": "path", "required": True, "schema": text}
            for name in route.param_convertors
        ],
        "responses": {status: {"description": text} for status, text in statuses.items()},
    }
    if is_open:
        operation["security"] = []
    if query := shapes.get("query"):
        fields = msgspec.json.schema(query)["$defs"][query.__name__]["properties"].items()
        operation["parameters"] += [{"name": n, "in": "query", "schema": s} for n, s in fields]
    if body := shapes.get("body"):
        [schema], named = msgspec.json.schema_components([body], ref_template=_REFERENCE)
        schemas.update(named)
        operation["requestBody"] = {"content": {"application/json": {"schema": schema}}}
    return operation
