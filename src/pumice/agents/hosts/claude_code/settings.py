"""Where Claude Code keeps its settings, and what Pumice needs in them."""

from pathlib import Path

from pumice.agents.setup.host import Host, Parts, folder_from, server_command, whole_files
from pumice.agents.setup.launcher import Launcher
from pumice.agents.setup.parts import HookTable, Rule, Server
from pumice.agents.setup.skill import markdown_commands, skill_files

HOOKS = HookTable(
    {
        "SessionStart": "",
        "UserPromptSubmit": "",
        "PreToolUse": "mcp__(plugin_pumice_)?pumice__.*",
        "PostToolUse": "Read|Edit|Write|MultiEdit|NotebookEdit|Bash|PowerShell",
        "PostToolUseFailure": "Bash|PowerShell",
        "Stop": "",
        "SessionEnd": "",
    }
)


class ClaudeCode(Host):
    name, program = "claude-code", "claude"
    approval = "Accept Claude Code's trust dialog in each folder, or no hook runs there."
    hooks = HOOKS

    def __init__(self) -> None:
        self.folder = folder_from("CLAUDE_CONFIG_DIR", Path.home() / ".claude")
        self._servers = folder_from("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json"

    def is_installed(self) -> bool:
        return self._servers.exists() or super().is_installed()

    def has_plugin(self) -> bool:
        table = ("settings.json", "enabledPlugins")
        return any(self._setting(*table, name) for name in self._plugin_names(*table))

    def hooks_switch(self) -> str:
        is_off = self._setting("settings.json", "disableAllHooks")
        return f"disableAllHooks in {self.folder / 'settings.json'}" if is_off else ""

    def parts(self, launcher: Launcher) -> Parts:
        rule = "mcp__plugin_pumice_pumice"
        if not self.has_plugin():
            rule = "mcp__pumice"
            entry = {"type": "stdio", **server_command(launcher), "alwaysLoad": True}
            yield self._servers, Server(("mcpServers", "pumice"), entry, launcher.home)
            yield from self._hooks("settings.json", launcher)
            yield from whole_files(self.folder, skill_files() | markdown_commands())
        yield self.folder / "settings.json", Rule("tools allowed", ("permissions", "allow"), rule)
