"""Write docs/reference.md from the commands and the settings: `python docs/generate.py`."""

import inspect
import json
import textwrap
from pathlib import Path

import click

from pumice.cli.main import pumice
from pumice.system.config import SETTINGS

PAGE = Path(__file__).with_name("reference.md")
OPENING = """# Commands and settings

<!-- Written by docs/generate.py. Change the code, then run it. -->

Every command takes `-C DIR`, to run as if started in DIR, and `--json`, to print one JSON value.
Both may stand anywhere in the line. Any unique prefix of an id will do.

`--input` takes one JSON object, an array of them, or JSON Lines, as UTF-8 of up to 128 MiB. A batch
is checked whole before anything is written.

| Exit status | Meaning |
|---|---|
| 0 | Done, even if nothing was found |
| 1 | Refused or failed. With `--json`: `{"error": {"code", "message", "hint"}}` |
| 2 | Wrong usage |

## Commands
"""
SETTINGS_OPENING = """## Settings

Settings live in your own `config.toml`, never in a repository. A project's own value, set with
`--project`, wins over the general one. `PUMICE_HOME` puts that file, the built-in vault, state
and caches under one folder. `pumice config list` names the file, and warns of names in it that are
no setting.

| Setting | Default | Meaning |
|---|---|---|"""


def command_lines(group, parent):
    for name in group.list_commands(parent):
        command = group.get_command(parent, name)
        context = click.Context(command, parent, name)
        if isinstance(command, click.Group):
            yield from command_lines(command, context)
            continue
        arguments = command.collect_usage_pieces(context)[1:]
        yield f"### `{' '.join([context.command_path, *arguments])}`\n"
        yield from map(paragraph, inspect.cleandoc(command.help).split("\n\n"))
        options = [p for p in command.params if isinstance(p, click.Option) and not p.hidden]
        rows = [(o.get_help_record(context)[0], o.help) for o in options if o.name != "as_json"]
        if rows:
            yield "| Option | Meaning |\n|---|---|"
            yield from (row(f"`{flags}`", meaning or "") for flags, meaning in rows)
            yield ""


def paragraph(text):
    # Click marks a paragraph whose lines must stay as they are with a backspace.
    if text.startswith("\b\n"):
        return f"```text\n{textwrap.dedent(text[2:])}\n```\n"
    return f"{text}\n"


def row(*cells):
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def reference():
    commands = command_lines(pumice, click.Context(pumice, info_name="pumice"))
    settings = (
        row(f"`{name}`", f"`{json.dumps(setting.default)}`", setting.meaning)
        for name, setting in SETTINGS.items()
    )
    return "\n".join([OPENING, *commands, SETTINGS_OPENING, *settings, ""])


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8", newline="\n")
