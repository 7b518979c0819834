"""Commands that keep running."""

from pumice.cli.invocation import Invocation, command


@command()
def mcp(call: Invocation) -> None:
    """Serve memory to an agent over MCP, on standard input and output."""
    from pumice.mcp.server import serve_stdio

    serve_stdio(call.memory.workspace().start)
