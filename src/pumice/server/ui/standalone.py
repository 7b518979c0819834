"""The pages alone, over the user's own checkout, behind a token that is never stored."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.types import ASGIApp

from pumice.server import tokens
from pumice.server.access import Access, Policy
from pumice.server.ui.pages import page_routes
from pumice.server.ui.viewers import Owner


class _InMemoryRegistry:
    """A registry that ends with the process."""

    def __init__(self) -> None:
        self._kinds: dict[str, dict[str, Any]] = {}

    def get(self, kind: str, name: str) -> Any:
        return self.all(kind).get(name)

    def all(self, kind: str) -> dict[str, Any]:
        return self._kinds.get(kind, {})

    def put(self, kind: str, values: Mapping[str, Any]) -> None:
        merged = {**self.all(kind), **values}
        self._kinds[kind] = {name: value for name, value in merged.items() if value is not None}


def build_ui(folder: Path) -> tuple[ASGIApp, str]:
    """Return the application, and the one secret that it accepts."""
    registry = _InMemoryRegistry()
    secret, token = tokens.new_token("", (), read_only=False)
    tokens.grant(registry, secret, token)
    app = Starlette(routes=page_routes(lambda _: Owner(folder)))
    return Access(app, registry, Policy()), secret
