"""Which worktree a call comes from. A host may enter another, and leave its servers behind."""

from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.request import url2pathname

import anyio
from mcp import MCPError, types
from mcp.server import ServerRequestContext

from pumice.code.checkout import find_checkout

_ROOTS_SECONDS = 2


class Roots:
    """Follows a client among the worktrees of one repository, and never to another project."""

    def __init__(self, folder: Path) -> None:
        self._start = folder.resolve()
        self._checkout = find_checkout(folder)
        self._roots: list[types.Root] = []

    async def folder_of(
        self, context: ServerRequestContext[Any], call: types.CallToolRequestParams, noted: str
    ) -> Path | types.InputRequiredResult:
        """Return the caller's folder, or the answer that makes it call again with its roots.

        `noted` is the folder that a hook saw the call come from, if any.
        """
        if self._checkout.git_dir is None:
            return self._start
        if noted and (folder := self._among([noted])):
            return folder
        # Claude Code sends no notice when its roots change, so each call has to ask.
        session, question = context.session, types.ListRootsRequest()
        if session.client_capabilities and session.client_capabilities.roots is not None:
            if session.can_send_request:
                # If the client fails to answer, its last answer stands.
                with anyio.move_on_after(_ROOTS_SECONDS), suppress(MCPError, ValueError):
                    listed = await session.send_request(question, types.ListRootsResult)
                    self._roots = listed.roots
            elif call.input_responses is None:
                # Since MCP 2026-07-28 a server sends no requests, so it asks in the call's result.
                return types.InputRequiredResult(input_requests={"roots": question})
            elif isinstance(given := call.input_responses.get("roots"), types.ListRootsResult):
                self._roots = given.roots
        paths = [url2pathname(root.uri.path or "/") for root in self._roots]
        return self._among(paths) or self._start

    def _among(self, paths: list[str]) -> Path | None:
        for path in paths:
            with suppress(OSError, ValueError, RuntimeError):
                checkout = find_checkout(Path(path))
                if checkout.common_dir == self._checkout.common_dir:
                    return checkout.counterpart(self._start.relative_to(self._checkout.root))
        return None
