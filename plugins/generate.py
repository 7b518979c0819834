"""Write the plugin, its marketplace and the Gemini extension: `python plugins/generate.py`."""

import argparse
import json
import zipfile
from pathlib import Path

from pumice import __version__
from pumice.agents.install import HOSTS
from pumice.agents.setup.skill import gemini_commands, markdown_commands, skill_files

ROOT = Path(__file__).parent.parent
PLUGIN, EXTENSION = "plugins/pumice", "plugins/gemini"
DESCRIPTION = "Memory for coding agents that knows when it has gone out of date"
ABOUT = {"name": "pumice", "version": __version__, "description": DESCRIPTION}
AUTHOR = {"name": "Pumice"}
SERVERS = {"mcpServers": {"pumice": {"command": "pumice", "args": ["mcp"]}}}
# A plugin can be installed before Pumice is, and can outlive it.
GUARD = "command -v pumice-hook >/dev/null || exit 0"


def plugin():
    """Claude Code and Codex install the same plugin, and only Codex sets PLUGIN_ROOT."""
    run = 'test -z "${PLUGIN_ROOT:-}" || exec pumice-hook codex; exec pumice-hook claude-code'
    return {
        ".claude-plugin/plugin.json": as_json(ABOUT | {"author": AUTHOR, "license": "MIT"}),
        ".mcp.json": as_json(SERVERS),
        "hooks/hooks.json": hooks(run, "claude-code", "codex"),
        **skill_files(),
        **markdown_commands(),
    }


def extension():
    return {
        "gemini-extension.json": as_json(ABOUT | SERVERS),
        "hooks/hooks.json": hooks("exec pumice-hook gemini-cli", "gemini-cli"),
        **skill_files(),
        **gemini_commands(),
    }


def hooks(run, *hosts):
    tables, events = [HOSTS[host].hooks for host in hosts], {}
    for event in tables[0].events:
        tools = (
            tool for table in tables for tool in table.events.get(event, "").split("|") if tool
        )
        matcher = "|".join(dict.fromkeys(tools))
        events[event] = [tables[0].entry(event, matcher, f"{GUARD}; {run}")]
    return as_json({"hooks": events})


def repository_files():
    listed = {"name": "pumice", "source": f"./{PLUGIN}", "description": DESCRIPTION}
    market = {"name": "pumice", "owner": AUTHOR, "description": DESCRIPTION, "plugins": [listed]}
    return {
        ".claude-plugin/marketplace.json": as_json(market),
        **{f"{PLUGIN}/{path}": text for path, text in plugin().items()},
        **{f"{EXTENSION}/{path}": text for path, text in extension().items()},
    }


def as_json(value):
    return json.dumps(value, indent=2) + "\n"


def write_zip(file):
    file.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, text in plugin().items():
            archive.writestr(path, text)


def write_files():
    for path, text in repository_files().items():
        (ROOT / path).parent.mkdir(parents=True, exist_ok=True)
        (ROOT / path).write_text(text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--zip", type=Path, help="pack the plugin into this file instead")
    if target := parser.parse_args().zip:
        write_zip(target)
    else:
        write_files()
