"""Commands that keep running."""

import click

from pumice.cli.invocation import Invocation, command


@command()
@click.option(
    "--hindsight-tools", is_flag=True, help="Serve retain, recall, forget and list, for tsforge."
)
def mcp(call: Invocation, hindsight_tools: bool) -> None:
    """Serve memory to an agent over MCP.

    It speaks on standard input and output. `pumice setup` registers it with your agents.
    """
    from pumice.mcp.hindsight_tools import build_bank_server
    from pumice.mcp.server import build_server, serve_stdio

    folder = call.memory.workspace().start
    serve_stdio(folder, (build_bank_server if hindsight_tools else build_server)(folder))
