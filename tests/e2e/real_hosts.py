"""The makers' own programs, and a scratch machine on which they can reach only a scripted model."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from itertools import pairwise
from pathlib import Path
from typing import ClassVar, NamedTuple

import pytest
from e2e.scripted_model import ANSWER, URL

CHECKOUT = Path(__file__).resolve().parents[2]
PACKAGES = CHECKOUT / ".hosts" / "node_modules"
FAKE_KEY = "not-a-key"
PROGRAMS = ("pumice", "pumice-hook")


class Host:
    def program(self):
        found = sorted(PACKAGES.glob(self.entry_point))
        if not found:
            pytest.fail(f"{self.name} is not in {PACKAGES}. Run `make test-e2e`.", pytrace=False)
        return found[0]

    def __repr__(self):
        return self.name


class ClaudeCode(Host):
    name, entry_point = "claude-code", "@anthropic-ai/claude-code-linux-*/claude"
    settings = ".claude/settings.json", "{}\n"
    environment: ClassVar = {
        "ANTHROPIC_BASE_URL": URL,
        "ANTHROPIC_API_KEY": FAKE_KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_TELEMETRY": "1",
        "DISABLE_ERROR_REPORTING": "1",
        "DISABLE_AUTOUPDATER": "1",
    }

    def arguments(self, prompt, resume):
        allowed = ["--permission-mode", "acceptEdits", "--allowedTools", "Bash(python3 *)"]
        return [*["-c"] * resume, "-p", prompt, *allowed]

    def remember(self, server="pumice", **arguments):
        return {"name": f"mcp__{server}__remember", "input": arguments}

    def read(self, file):
        return {"name": "Read", "input": {"file_path": str(file)}}

    def edit(self, file, old, new):
        change = {"file_path": str(file), "old_string": old, "new_string": new}
        return {"name": "Edit", "input": change}

    def shell(self, command):
        return {"name": "Bash", "input": {"command": command}}


class Codex(Host):
    name, entry_point = "codex", "@openai/codex/bin/codex.js"
    settings = (
        ".codex/config.toml",
        f"""model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false

[analytics]
enabled = false

[feedback]
enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "{URL}/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"
""",
    )
    environment: ClassVar = {"SCRIPTED_KEY": FAKE_KEY}

    def arguments(self, prompt, resume):
        # The flag stands in for a person approving this test's hooks in /hooks.
        options = ["-s", "workspace-write", "--dangerously-bypass-hook-trust"]
        return ["exec", *options, *["resume", "--last"] * resume, prompt]

    def remember(self, **arguments):
        return self._function("remember", arguments) | {"namespace": "mcp__pumice"}

    def read(self, file):
        return self.shell(f"cat {file.name}")

    def edit(self, file, old, new):
        patch = f"*** Begin Patch\n*** Update File: {file.name}\n@@\n-{old}\n+{new}\n*** End Patch"
        return {"type": "custom_tool_call", "name": "apply_patch", "input": patch}

    def shell(self, command):
        return self._function("exec_command", {"cmd": command})

    def _function(self, name, arguments):
        return {"type": "function_call", "name": name, "arguments": json.dumps(arguments)}


class GeminiCli(Host):
    name, entry_point = "gemini-cli", "@google/gemini-cli/bundle/gemini.js"
    settings = (
        ".gemini/settings.json",
        """{
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "privacy": {"usageStatisticsEnabled": false},
  "telemetry": {"enabled": false}
}
""",
    )
    environment: ClassVar = {
        "GOOGLE_GEMINI_BASE_URL": URL,
        "GEMINI_API_KEY": FAKE_KEY,
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
    }

    def arguments(self, prompt, resume):
        options = ["-m", "gemini-2.5-pro", "--approval-mode", "yolo"]
        return [*options, *["-r", "latest"] * resume, "-p", prompt]

    def remember(self, **arguments):
        return {"name": "mcp_pumice_remember", "args": arguments}

    def read(self, file):
        return {"name": "read_file", "args": {"file_path": file.name}}

    def edit(self, file, old, new):
        change = {"file_path": file.name, "old_string": old, "new_string": new}
        return {"name": "replace", "args": change | {"instruction": "Change one line."}}

    def shell(self, command):
        return {"name": "run_shell_command", "args": {"command": command}}


HOSTS = CLAUDE_CODE, CODEX, GEMINI_CLI = ClaudeCode(), Codex(), GeminiCli()


class Run(NamedTuple):
    output: str
    requests: list
    """All the text in each request that the model got."""

    def arrivals(self, text):
        """Return, for each time that the text was added, how many steps had been played."""
        counts = pairwise([0, *(request.count(text) for request in self.requests)])
        return [step for step, (old, new) in enumerate(counts) for _ in range(new - old)]

    def __repr__(self):
        return self.output


class Machine:
    """A user's home, an installation of Pumice and a repository, all with a space in their path."""

    def __init__(self, folder):
        self.folder = folder.resolve()
        names = ("a user", "pumice home", "my programs", "the shop")
        self.home, self.pumice_home, self._bin, self.shop = (self.folder / name for name in names)
        self._bin.mkdir()
        self.shop.mkdir()
        for program in PROGRAMS:
            (self._bin / program).symlink_to(Path(sysconfig.get_path("scripts"), program))
        (self._bin / "python3").symlink_to(Path(sys.executable).resolve())
        for program in ("node", "git"):
            (self._bin / program).symlink_to(shutil.which(program))
        for name, text in (host.settings for host in HOSTS):
            (self.home / name).parent.mkdir(parents=True)
            (self.home / name).write_text(text, encoding="utf-8")
        self.run("git", "init", "-q")

    def pumice(self, *arguments):
        return json.loads(self.run(self._bin / "pumice", *arguments, "--json").output)

    def uninstall_pumice(self):
        for program in PROGRAMS:
            (self._bin / program).unlink()

    def put_on_path(self, host):
        (self._bin / host.name.partition("-")[0]).symlink_to(host.program())

    def host(self, host, *arguments, **options):
        return self.run(host.program(), *arguments, variables=host.environment, **options)

    def session(self, host, prompt, steps=(), resume=False, **options):
        run = self.host(host, *host.arguments(prompt, resume), steps=steps, **options)
        assert ANSWER in run.output, run.output
        return run

    def run(self, *command, variables=None, steps=(), lingering=5):
        """Run a command in the sandbox. It must succeed, and all end within `lingering`."""
        environment = {"HOME": str(self.home), "PUMICE_HOME": str(self.pumice_home)}
        environment |= {"PATH": f"{self._bin}:/usr/bin:/bin", "LANG": "C.UTF-8"}
        node = (self._bin / "node").resolve().parent
        folders = (self.folder, CHECKOUT, sys.prefix, sys.base_prefix, node)
        job = {"command": command, "cwd": self.shop, "steps": steps, "folders": folders}
        job |= {"environment": environment | (variables or {}), "lingering": lingering}
        as_root = ["--map-root-user"] if os.geteuid() else []
        namespaces = ["--net", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child"]
        sandbox = [sys.executable, Path(__file__).with_name("sandbox.py")]
        done = subprocess.run(
            ["unshare", *as_root, *namespaces, *sandbox],
            input=json.dumps(job, default=str),
            env={"PATH": "/usr/bin:/bin"},
            capture_output=True,
            encoding="utf-8",
            timeout=180,
        )
        assert done.returncode == 0, done.stderr
        status, output, requests, remaining = json.loads(done.stdout)
        assert (status, remaining) == (0, []), output
        return Run(output, requests)
