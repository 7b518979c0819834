"""What setup asks of every host. Each one answers in `hosts/<host>/settings.py`."""

import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pumice.agents.setup.launcher import Launcher
from pumice.agents.setup.parts import Hooks, HookTable, Part, WholeFile
from pumice.agents.setup.settings_file import SettingsFile

Parts = Iterator[tuple[Path, Part]]


class Host:
    name: str
    program: str
    folder: Path
    approval = ""
    """What only the user can do."""
    hooks: HookTable | None = None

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

    def _hooks(self, file: str, launcher: Launcher) -> Parts:
        if self.hooks:
            yield self.folder / file, Hooks(self.hooks, launcher.hook_command(self.name))

    def _setting(self, file: str, *keys: str) -> Any:
        return SettingsFile(self.folder / file).get(keys)

    def _plugin_names(self, file: str, key: str) -> list[str]:
        plugins = self._setting(file, key)
        names = plugins if isinstance(plugins, dict) else ()
        return [name for name in names if name.startswith("pumice@")]


def folder_from(variable: str, usual: Path) -> Path:
    return Path(os.path.abspath(os.path.expanduser(os.environ.get(variable) or usual)))


def server_command(launcher: Launcher, *options: str) -> dict[str, Any]:
    return {"command": str(launcher.pumice), "args": [*options, "mcp"]}


def whole_files(folder: Path, texts: Mapping[str, str]) -> Parts:
    for path, text in texts.items():
        yield folder / path, WholeFile("skill" if path.startswith("skills") else "command", text)
