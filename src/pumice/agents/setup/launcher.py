"""The command lines through which a host starts Pumice."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path
from typing import NamedTuple

from pumice.errors import NotFound
from pumice.system.config import find_home

REINSTALL = "Install Pumice again, then run `pumice setup`."


class Launcher(NamedTuple):
    pumice: Path
    hook: Path
    python: Path
    home: str
    """PUMICE_HOME, if it is set. A host may be started without it, or may scrub it."""
    windows: bool

    def hook_command(self, host: str) -> str:
        """Return a line that runs the hook, and succeeds in silence once Pumice is gone."""
        if self.windows and not (host == "claude-code" and _has_git_bash()):
            return self._for_powershell(host)
        hook, python = (shlex.quote(path.as_posix()) for path in (self.hook, self.python))
        home = f"PUMICE_HOME={shlex.quote(self.home)} " if self.home else ""
        # `test` is built in and `exec` replaces the shell, so the guard starts no process.
        return f"if test -x {hook} && test -x {python}; then {home}exec {hook} {host}; fi"

    def _for_powershell(self, host: str) -> str:
        hook, python = (_powershell_quoted(str(path)) for path in (self.hook, self.python))
        is_installed = " -and ".join(f"(Test-Path -LiteralPath {file})" for file in (hook, python))
        home = f"$env:PUMICE_HOME = {_powershell_quoted(self.home)}; " if self.home else ""
        if host == "cursor":
            # Cursor pipes its payload into the line, and an `if` cannot stand in a pipeline.
            return f"ForEach-Object {{ if ({is_installed}) {{ {home}$_ | & {hook} {host} }} }}"
        return f"if ({is_installed}) {{ {home}& {hook} {host} }}"


def find_launcher() -> Launcher:
    """Return the programs of the installation that is running."""
    folders = [sysconfig.get_path("scripts"), os.environ.get("PATH", "")]
    if Path(sys.argv[0]).stem == "pumice":
        folders.insert(0, str(Path(sys.argv[0]).absolute().parent))
    pumice, hook = (_program(name, os.pathsep.join(folders)) for name in ("pumice", "pumice-hook"))
    home = str(find_home().config.parent) if os.environ.get("PUMICE_HOME") else ""
    # One name for the interpreter, however it was started: Codex asks again if a hook changes.
    python = Path(sys.executable).with_name("python3")
    python = python if python.exists() else Path(sys.executable)
    return Launcher(pumice, hook, python, home, sys.platform == "win32")


def runs_hook(command: object) -> bool:
    return isinstance(command, str) and bool(re.search(r"pumice-hook(\.exe)?['\"]? +\w", command))


def is_generated(command: object) -> bool:
    """Tell a line of `hook_command` from one that the user wrote."""
    openings = ("if test -x ", "if ((Test-Path ", "ForEach-Object { if ((Test-Path ")
    return runs_hook(command) and str(command).startswith(openings)


def _has_git_bash() -> bool:
    """Claude Code on Windows runs hooks in Git Bash, and in PowerShell only for want of it."""
    return bool(os.environ.get("CLAUDE_CODE_GIT_BASH_PATH") or shutil.which("git"))


def _program(name: str, path: str) -> Path:
    if found := shutil.which(name, path=path):
        return Path(os.path.abspath(found))
    raise NotFound(f"The program `{name}` is not installed", hint=REINSTALL)


def _powershell_quoted(text: str) -> str:
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", text) + "'"
