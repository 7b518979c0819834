"""Where Cursor keeps its settings, and what Pumice needs in them."""

from pathlib import Path

from pumice.agents.setup.host import Host, Parts, server_command
from pumice.agents.setup.launcher import Launcher
from pumice.agents.setup.parts import HookTable, Server

HOOKS = HookTable(
    {
        "sessionStart": "",
        "beforeSubmitPrompt": "",
        "postToolUse": "",
        "postToolUseFailure": "",
        "preCompact": "",
        "stop": "",
        "sessionEnd": "",
    },
    is_flat=True,
    version=1,
)


class Cursor(Host):
    name = program = "cursor"
    approval = "Allow the pumice server's tools when Cursor asks."
    hooks = HOOKS

    def __init__(self) -> None:
        self.folder = Path.home() / ".cursor"

    def parts(self, launcher: Launcher) -> Parts:
        entry = {"type": "stdio", **server_command(launcher, "-C", "${workspaceFolder}")}
        yield self.folder / "mcp.json", Server(("mcpServers", "pumice"), entry, launcher.home)
        yield from self._hooks("hooks.json", launcher)
