"""Where each host keeps its settings, and what Pumice needs in them."""

import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pumice.agents.setup.document import SettingsFile
from pumice.agents.setup.launcher import Launcher
from pumice.agents.setup.parts import Default, Hooks, Part, Rule, Server, WholeFile
from pumice.agents.setup.skill import gemini_commands, markdown_commands, skill_files
from pumice.system.folders import VARIABLES

Parts = Iterator[tuple[Path, Part]]


class Host:
    name: str
    program: str
    folder: Path
    approval = ""
    """What only the user can do."""

    def is_installed(self) -> bool:
        return self.folder.is_dir() or shutil.which(self.program) is not None

    def has_plugin(self) -> bool:
        """Tell whether our plugin is on, which brings its own hooks and skill."""
        return False

    def hooks_switch(self) -> str:
        """Name the setting that turns every hook off, if the user has made it."""
        return ""

    def parts(self, launcher: Launcher) -> Parts:
        raise NotImplementedError

    def _hooks(self, file: str, launcher: Launcher) -> tuple[Path, Part]:
        return self.folder / file, Hooks(self.name, launcher.hook_command(self.name))

    def _setting(self, file: str, *keys: str) -> Any:
        return SettingsFile(self.folder / file).get(keys)

    def _plugin_names(self, file: str, key: str) -> list[str]:
        plugins = self._setting(file, key)
        names = plugins if isinstance(plugins, dict) else ()
        return [name for name in names if name.startswith("pumice@")]


class ClaudeCode(Host):
    name, program = "claude-code", "claude"
    approval = "Accept Claude Code's trust dialog in each folder, or no hook runs there."

    def __init__(self) -> None:
        self.folder = _folder("CLAUDE_CONFIG_DIR", Path.home() / ".claude")
        self._servers = _folder("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json"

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
            entry = {"type": "stdio", **_start(launcher), "alwaysLoad": True}
            yield self._servers, Server(("mcpServers", "pumice"), entry, launcher.home)
            yield self._hooks("settings.json", launcher)
            yield from _texts(self.folder, skill_files() | markdown_commands())
        yield self.folder / "settings.json", Rule("tools allowed", ("permissions", "allow"), rule)


class Codex(Host):
    name = program = "codex"
    approval = "Type /hooks in Codex and approve Pumice's, or it skips them in silence."

    def __init__(self) -> None:
        self.folder = _folder("CODEX_HOME", Path.home() / ".codex")

    def has_plugin(self) -> bool:
        table = ("config.toml", "plugins")
        names = self._plugin_names(*table)
        return any(self._setting(*table, name, "enabled") is not False for name in names)

    def hooks_switch(self) -> str:
        is_off = self._setting("config.toml", "features", "hooks") is False
        return f"features.hooks in {self.folder / 'config.toml'}" if is_off else ""

    def parts(self, launcher: Launcher) -> Parts:
        config = self.folder / "config.toml"
        entry = _start(launcher) | {
            "default_tools_approval_mode": "approve",
            # Codex scrubs the server's environment, but not the hooks', and they must agree.
            "env_vars": VARIABLES,
        }
        yield config, Server(("mcp_servers", "pumice"), entry, launcher.home)
        # `required = true` also waits, but would stop Codex once Pumice is uninstalled.
        yield config, Default("5 s for servers to start", ("mcp_optional_startup_grace_ms",), 5000)
        if not self.has_plugin():
            yield self._hooks("hooks.json", launcher)
            yield from _texts(Path.home() / ".agents", skill_files())


class GeminiCli(Host):
    name, program = "gemini-cli", "gemini"
    approval = "Trust each folder when Gemini CLI asks, or no hook or tool runs there."

    def __init__(self) -> None:
        self.folder = _folder("GEMINI_CLI_HOME", Path.home()) / ".gemini"

    def has_plugin(self) -> bool:
        rules = self._setting("extensions/extension-enablement.json", "pumice", "overrides")
        is_off = isinstance(rules, list) and f"!{self.folder.parent.as_posix()}/*" in rules
        return (self.folder / "extensions" / "pumice").is_dir() and not is_off

    def hooks_switch(self) -> str:
        is_off = self._setting("settings.json", "hooksConfig", "enabled") is False
        return f"hooksConfig.enabled in {self.folder / 'settings.json'}" if is_off else ""

    def parts(self, launcher: Launcher) -> Parts:
        # An extension cannot trust its own server, so this entry overrides the extension's.
        entry = _start(launcher) | {"trust": True}
        yield self.folder / "settings.json", Server(("mcpServers", "pumice"), entry, launcher.home)
        if not self.has_plugin():
            yield self._hooks("settings.json", launcher)
            # Gemini CLI reads Codex's skill folder, so a copy in its own would be a second one.
            yield from _texts(self.folder.parent / ".agents", skill_files())
            yield from _texts(self.folder, gemini_commands())


class Cursor(Host):
    name = program = "cursor"
    approval = "Allow the pumice server's tools when Cursor asks."

    def __init__(self) -> None:
        self.folder = Path.home() / ".cursor"

    def parts(self, launcher: Launcher) -> Parts:
        entry = {"type": "stdio", **_start(launcher, "-C", "${workspaceFolder}")}
        yield self.folder / "mcp.json", Server(("mcpServers", "pumice"), entry, launcher.home)
        yield self._hooks("hooks.json", launcher)


class OpenCode(Host):
    name = program = "opencode"

    def __init__(self) -> None:
        self.folder = _folder("XDG_CONFIG_HOME", Path.home() / ".config") / "opencode"

    def parts(self, launcher: Launcher) -> Parts:
        file = "opencode.jsonc" if (self.folder / "opencode.jsonc").exists() else "opencode.json"
        servers = self._setting(file, "mcp", "servers")
        table = ("mcp",) if servers is None else ("mcp", "servers")
        entry = {"type": "local", "command": [str(launcher.pumice), "mcp"]}
        yield self.folder / file, Server((*table, "pumice"), entry, launcher.home, "environment")
        yield from _texts(self.folder, skill_files() | markdown_commands())


HOSTS = {host.name: host for host in (ClaudeCode, Codex, GeminiCli, Cursor, OpenCode)}


def _folder(variable: str, usual: Path) -> Path:
    return Path(os.path.abspath(os.path.expanduser(os.environ.get(variable) or usual)))


def _start(launcher: Launcher, *options: str) -> dict[str, Any]:
    return {"command": str(launcher.pumice), "args": [*options, "mcp"]}


def _texts(folder: Path, texts: Mapping[str, str]) -> Parts:
    for path, text in texts.items():
        yield folder / path, WholeFile("skill" if path.startswith("skills") else "command", text)
