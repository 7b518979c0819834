"""Where Gemini CLI keeps its settings, and what Pumice needs in them."""

from pathlib import Path

from pumice.agents.setup.host import Host, Parts, folder_from, server_command, whole_files
from pumice.agents.setup.launcher import Launcher
from pumice.agents.setup.parts import HookTable, Server
from pumice.agents.setup.skill import gemini_commands, skill_files

HOOKS = HookTable(
    {
        "SessionStart": "",
        "BeforeAgent": "",
        "BeforeTool": "mcp_pumice_journal",
        "AfterTool": "read_file|replace|write_file|run_shell_command",
        "AfterAgent": "",
        "SessionEnd": "",
    },
    ticks_per_second=1000,
)


class GeminiCli(Host):
    name, program = "gemini-cli", "gemini"
    approval = "Trust each folder when Gemini CLI asks, or no hook or tool runs there."
    hooks = HOOKS

    def __init__(self) -> None:
        self.folder = folder_from("GEMINI_CLI_HOME", Path.home()) / ".gemini"

    def has_plugin(self) -> bool:
        rules = self._setting("extensions/extension-enablement.json", "pumice", "overrides")
        is_off = isinstance(rules, list) and f"!{self.folder.parent.as_posix()}/*" in rules
        return (self.folder / "extensions" / "pumice").is_dir() and not is_off

    def hooks_switch(self) -> str:
        is_off = self._setting("settings.json", "hooksConfig", "enabled") is False
        return f"hooksConfig.enabled in {self.folder / 'settings.json'}" if is_off else ""

    def parts(self, launcher: Launcher) -> Parts:
        # An extension cannot trust its own server, so this entry overrides the extension's.
        entry = server_command(launcher) | {"trust": True}
        yield self.folder / "settings.json", Server(("mcpServers", "pumice"), entry, launcher.home)
        if not self.has_plugin():
            yield from self._hooks("settings.json", launcher)
            # Gemini CLI reads Codex's skill folder, so a copy in its own would be a second one.
            yield from whole_files(self.folder.parent / ".agents", skill_files())
            yield from whole_files(self.folder, gemini_commands())
