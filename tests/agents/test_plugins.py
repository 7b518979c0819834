import json
import os
import runpy
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from agent_machine import install

ROOT = Path(__file__).parents[2]
SCRIPT = ROOT / "plugins/generate.py"


def texts(folder, base):
    files = (file for file in (ROOT / folder).rglob("*") if file.is_file())
    return {file.relative_to(base).as_posix(): file.read_text(encoding="utf-8") for file in files}


def test_the_committed_plugins_are_current():
    folders = (".claude-plugin", "plugins/pumice", "plugins/gemini")
    committed = {path: text for folder in folders for path, text in texts(folder, ROOT).items()}

    assert committed == runpy.run_path(SCRIPT)["repository_files"](), "Run plugins/generate.py"


def test_the_zip_holds_the_plugin_at_its_root_with_forward_slashes(tmp_path):
    subprocess.run([sys.executable, SCRIPT, "--zip", tmp_path / "pumice.plugin"], check=True)

    with zipfile.ZipFile(tmp_path / "pumice.plugin") as archive:
        packed = {name: archive.read(name).decode() for name in archive.namelist()}
    assert packed == texts("plugins/pumice", ROOT / "plugins/pumice")


def test_geminis_commands_parse_and_take_arguments():
    commands = texts("plugins/gemini/commands", ROOT).values()

    assert ["{{args}}" in tomllib.loads(text)["prompt"] for text in commands] == [True] * 4


@pytest.mark.skipif(os.name == "nt", reason="POSIX shells")
@pytest.mark.parametrize(
    ("folder", "variables", "host"),
    [
        ("pumice", {"CLAUDE_PLUGIN_ROOT": "x"}, "claude-code"),
        ("pumice", {"CLAUDE_PLUGIN_ROOT": "x", "PLUGIN_ROOT": "x"}, "codex"),
        ("gemini", {}, "gemini-cli"),
    ],
)
def test_a_plugins_hook_names_its_host_and_is_silent_without_pumice(
    tmp_path, monkeypatch, folder, variables, host
):
    events = json.loads((ROOT / "plugins" / folder / "hooks/hooks.json").read_bytes())["hooks"]
    command = ["/bin/sh", "-c", events["SessionStart"][0]["hooks"][0]["command"]]
    programs = install(tmp_path / "bin", monkeypatch)
    variables = variables | {"PATH": str(programs)}

    assert subprocess.check_output(command, env=variables).split() == [host.encode()]
    shutil.rmtree(programs)
    assert subprocess.check_output(command, env=variables, stderr=subprocess.STDOUT) == b""
