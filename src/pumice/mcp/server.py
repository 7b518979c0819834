"""The tools, served through the official SDK."""

import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import anyio
import anyio.to_thread
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from pumice import __version__
from pumice.agents.calling_session import session_at_launch
from pumice.agents.hooks.mcp_calls import take_call
from pumice.agents.hosts.gemini_cli.payloads import call_with
from pumice.api import Memory
from pumice.errors import InvalidInput, PumiceError
from pumice.journal.open_vault import write_delayed_sessions
from pumice.mcp.drain import answering_all
from pumice.mcp.handoff_tool import HandoffTool
from pumice.mcp.journal_tool import JournalTool
from pumice.mcp.memory_tools import RecallTool, RememberTool, ReviewTool, ReviseTool
from pumice.mcp.note_tools import ReadTool, SearchTool
from pumice.mcp.roots import Roots
from pumice.mcp.tool import Tool, by_name, with_argument_names
from pumice.privacy.credentials import redact
from pumice.privacy.fence import fence, unfenced
from pumice.system.database import keep_open
from pumice.system.startup import tune_collector
lazy from pumice.journal.health import check_monthly

TOOLS = by_name(
    RecallTool,
    RememberTool,
    ReviseTool,
    ReviewTool,
    HandoffTool,
    SearchTool,
    ReadTool,
    JournalTool,
)
_INSTRUCTIONS = (
    "Pumice keeps this project's decisions, pitfalls and conventions. Each quotes the code that"
    " makes it true, and is withheld once a quote is gone. Call `recall` before you design or"
    " change something. Call `remember`, with `evidence`, when a lasting decision is made or the"
    " user says to remember something. Call `revise` when a memory is wrong, or withheld yet true."
)
_HANDSHAKE_SECONDS = 0.5
_AGENT_NAMES = {"codex-mcp-client": "codex", "gemini-cli-mcp-client": "gemini-cli"}


class Caller(NamedTuple):
    agent: str
    folder: Path
    """Where it works. Only a server that has `Roots` knows."""
    session: str
    """The id that its hooks know it by, or ""."""


Answer = Callable[[Caller, str, Mapping[str, Any]], types.CallToolResult]
"""From the caller, a tool's name and its arguments."""


def build_server(folder: Path) -> Server[Any]:
    """Return a server for the project that `folder` belongs to."""

    def answer(caller: Caller, name: str, arguments: Mapping[str, Any]) -> types.CallToolResult:
        memory = Memory(caller.folder, agent=caller.agent)

        def run() -> str:
            tool = named(TOOLS, name).parse(arguments)
            if isinstance(tool, JournalTool):
                return tool.run(memory, caller.session or session_at_launch(caller.agent))
            return tool.run(memory)

        return outcome(run)

    return server_of(TOOLS, answer, roots=Roots(folder))


def server_of(
    tools: Mapping[str, type[Tool]],
    answer: Answer,
    instructions: str | None = _INSTRUCTIONS,
    *,
    roots: Roots | None = None,
) -> Server[Any]:
    """Return a server that lists the tools, and has each call answered in a thread."""

    async def list_tools(context: ServerRequestContext[Any], _: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(name, tool) for name, tool in tools.items()])

    async def call_tool(
        context: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        noted, session = _origin(call) if roots else ("", "")
        folder = await roots.folder_of(context, call, noted) if roots else Path()
        if not isinstance(folder, Path):
            return folder
        client = context.session.client_params
        name = client.client_info.name[:40] if client else "mcp"
        caller = Caller(_AGENT_NAMES.get(name, name), folder, session)
        return await anyio.to_thread.run_sync(answer, caller, call.name, call.arguments or {})

    return Server(
        "pumice",
        version=__version__,
        instructions=instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _origin(call: types.CallToolRequestParams) -> tuple[str, str]:
    """Return the folder and the session of a call, as far as its host or a hook tells them."""
    meta: Mapping[str, Any] = call.meta or {}
    text = str((call.arguments or {}).get("text", "")) if call.name == "journal" else ""
    folder, session = take_call(str(meta.get("claudecode/toolUseId") or call_with(text)))
    # Codex names the session in each call.
    return folder, str(meta.get("sessionId") or session)


def serve_stdio(folder: Path, server: Server[Any]) -> None:
    """Serve until standard input closes and what was asked has been answered."""

    async def serve() -> None:
        threading.Thread(target=_finish_index, args=[folder], daemon=True).start()
        async with stdio_server() as streams, answering_all(*streams) as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    # Windows cannot delete an open file, and `forget` in another process must be able to.
    keep_open(0 if sys.platform == "win32" else 8)
    tune_collector()
    anyio.run(serve)


def _finish_index(folder: Path) -> None:
    """Do the work that is too slow for a hook, after a pause so as not to slow the handshake."""
    time.sleep(_HANDSHAKE_SECONDS)
    with suppress(PumiceError, OSError):
        Memory(folder).workspace().read(lambda _: None)
        write_delayed_sessions(Memory(folder).workspace())
        check_monthly(Memory(folder).workspace())


def _described(name: str, tool: type[Tool]) -> types.Tool:
    annotations = types.ToolAnnotations(
        read_only_hint=not tool.writes, destructive_hint=tool.sweeps, open_world_hint=False
    )
    description = " ".join((tool.__doc__ or "").split())
    return types.Tool(
        name=name, description=description, input_schema=tool.schema(), annotations=annotations
    )


def named(tools: Mapping[str, type[Tool]], name: str) -> type[Tool]:
    if name not in tools:
        raise InvalidInput(f"There is no tool {name}", hint=f"Use {', '.join(tools)}.")
    return tools[name]


def outcome(run: Callable[[], str], *, raising: bool = False) -> types.CallToolResult:
    """Run a tool. With `raising`, a failure is a JSON-RPC error instead of a marked result."""
    try:
        text, failed = run(), False
    except Exception as error:
        if isinstance(error, PumiceError):
            error.hint = with_argument_names(error.hint)
        expected = isinstance(error, PumiceError | OSError)
        cause = str(error) if expected else f"This is a bug in Pumice: {error!r}"
        # An error may quote a note or an argument, and with it a credential.
        cause = redact(cause).text[:1000]
        if raising:
            code = types.INVALID_PARAMS if isinstance(error, InvalidInput) else types.INTERNAL_ERROR
            raise MCPError(code, cause) from error
        is_own = isinstance(error, PumiceError) and not error.may_quote
        text, failed = unfenced([cause]) if is_own else fence([cause]).text, True
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)
