"""The tools of a server: a project's memory through the backend, and nothing of its user's."""

from collections.abc import Mapping
from typing import Any

from mcp import types
from mcp.server import Server

from pumice.api import Memory, Operation
from pumice.errors import InvalidInput, Unavailable
from pumice.mcp.hindsight_tools import BANK_TOOLS, BankRetainTool
from pumice.mcp.memory_tools import RecallTool, RememberTool, ReviewTool, ReviseTool
from pumice.mcp.server import Caller, named, outcome, server_of
from pumice.mcp.tool import Tool, by_name
from pumice.server.access import concealed, status_of
from pumice.server.backends.backend import Backend
from pumice.server.hindsight.bank import ServedBank
from pumice.server.tokens import Token
from pumice.workspace.workspace import Workspace

_TOOLS = BANK_TOOLS | by_name(RecallTool, RememberTool, ReviseTool, ReviewTool)
_HINDSIGHT_NAMES = {"sync_retain": "retain", "list_memories": "list", "clear_memories": "forget"}
_HINDSIGHT_ARGUMENTS = {"bank_id", "max_tokens", "tags_match"}


def build_hosted_server(backend: Backend, token: Token, default: str) -> Server[Any]:
    """Return a server whose calls go to the bank that they name, else to `default`."""

    def answer(caller: Caller, name: str, arguments: Mapping[str, Any]) -> types.CallToolResult:
        def run() -> str:
            given = dict(arguments)
            if not isinstance(id := given.pop("bank_id", None) or default, str) or not id:
                raise InvalidInput(
                    "No project is named",
                    hint="Connect to /mcp/<project>, send X-Bank-Id, or give `bank_id`.",
                )
            tool = _tool(name, arguments).parse(given)
            try:
                return tool.run(_Hosted(ServedBank(backend, token, id, caller.agent), tool))
            except Exception as error:
                if status_of(error):
                    raise
                raise Unavailable(concealed(error), hint="Try again.") from error

        return outcome(run, raising="bank_id" in arguments)

    offered = {name: tool for name, tool in _TOOLS.items() if not (tool.writes and token.read_only)}
    return server_of(offered, answer)


def _tool(name: str, arguments: Mapping[str, Any]) -> type[Tool]:
    """Both sets have a `recall`, and the arguments tell which is meant."""
    is_for_a_bank = _HINDSIGHT_ARGUMENTS & arguments.keys() or (
        arguments.get("budget") in ("low", "mid", "high")
    )
    if name == "recall" and is_for_a_bank:
        return BANK_TOOLS[name]
    return named(_TOOLS, _HINDSIGHT_NAMES.get(name, name))


class _Hosted(Memory):
    """Every operation goes through the server's backend, which checks the token."""

    def __init__(self, bank: ServedBank, tool: Tool) -> None:
        super().__init__()
        self._bank = bank
        self._creates = isinstance(tool, RememberTool | BankRetainTool)

    def workspace(self) -> Workspace:
        return self._bank.nothing()

    def read[T](self, operation: Operation[T], **_: Any) -> T:
        return self._bank.read(operation)

    def write[T](self, operation: Operation[T], **_: Any) -> T:
        return self._bank.write(operation) if self._creates else self._bank.change(operation)
