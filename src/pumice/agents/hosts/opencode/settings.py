"""Where OpenCode keeps its settings, and what Pumice needs in them."""

from pathlib import Path

from pumice.agents.setup.host import Host, Parts, folder_from, whole_files
from pumice.agents.setup.launcher import Launcher
from pumice.agents.setup.parts import Server
from pumice.agents.setup.skill import markdown_commands, skill_files


class OpenCode(Host):
    name = program = "opencode"

    def __init__(self) -> None:
        self.folder = folder_from("XDG_CONFIG_HOME", Path.home() / ".config") / "opencode"

    def parts(self, launcher: Launcher) -> Parts:
        file = "opencode.jsonc" if (self.folder / "opencode.jsonc").exists() else "opencode.json"
        servers = self._setting(file, "mcp", "servers")
        table = ("mcp",) if servers is None else ("mcp", "servers")
        entry = {"type": "local", "command": [str(launcher.pumice), "mcp"]}
        yield self.folder / file, Server((*table, "pumice"), entry, launcher.home, "environment")
        yield from whole_files(self.folder, skill_files() | markdown_commands())
