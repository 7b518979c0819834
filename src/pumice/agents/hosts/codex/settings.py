"""Where Codex keeps its settings, and what Pumice needs in them."""

from pathlib import Path

from pumice.agents.setup.host import Host, Parts, folder_from, server_command, whole_files
from pumice.agents.setup.launcher import Launcher
from pumice.agents.setup.parts import Default, HookTable, Server
from pumice.agents.setup.skill import skill_files
from pumice.system.folders import VARIABLES

HOOKS = HookTable(
    {
        "SessionStart": "",
        "UserPromptSubmit": "",
        "PostToolUse": "Bash|apply_patch",
        "Stop": "",
        "SessionEnd": "",
    }
)


class Codex(Host):
    name = program = "codex"
    approval = "Type /hooks in Codex and approve Pumice's, or it skips them in silence."
    hooks = HOOKS

    def __init__(self) -> None:
        self.folder = folder_from("CODEX_HOME", Path.home() / ".codex")

    def has_plugin(self) -> bool:
        table = ("config.toml", "plugins")
        names = self._plugin_names(*table)
        return any(self._setting(*table, name, "enabled") is not False for name in names)

    def hooks_switch(self) -> str:
        is_off = self._setting("config.toml", "features", "hooks") is False
        return f"features.hooks in {self.folder / 'config.toml'}" if is_off else ""

    def parts(self, launcher: Launcher) -> Parts:
        config = self.folder / "config.toml"
        entry = server_command(launcher) | {
            "default_tools_approval_mode": "approve",
            # Codex scrubs the server's environment, but not the hooks', and they must agree.
            "env_vars": VARIABLES,
        }
        yield config, Server(("mcp_servers", "pumice"), entry, launcher.home)
        # `required = true` also waits, but would stop Codex once Pumice is uninstalled.
        yield config, Default("5 s for servers to start", ("mcp_optional_startup_grace_ms",), 5000)
        if not self.has_plugin():
            yield from self._hooks("hooks.json", launcher)
            yield from whole_files(Path.home() / ".agents", skill_files())
