"""What to tell someone whose command line is wrong."""

from collections.abc import Sequence
from difflib import get_close_matches

import click

# What other tools call these commands.
_SYNONYMS = {
    **dict.fromkeys(("add", "new", "save", "store", "retain"), "remember"),
    **dict.fromkeys(("edit", "update"), "revise"),
    **dict.fromkeys(("delete", "remove", "rm"), "forget"),
    **dict.fromkeys(("find", "query"), "recall"),
    **dict.fromkeys(("check", "diff"), "review"),
    **dict.fromkeys(("push", "sync"), "publish"),
    "get": "show",
    "install": "setup",
    "uninstall": "setup --remove",
    "version": "--version",
}


def unknown_command(typed: str, names: Sequence[str]) -> str:
    near = _SYNONYMS.get(typed) or next(iter(get_close_matches(typed, names, n=1)), "")
    return f"No such command {typed!r}." + f" Did you mean `{near}`?" * bool(near)


def usage_hint(error: click.UsageError, arguments: Sequence[str]) -> str:
    command = error.ctx.command if error.ctx else None
    takes_text = command and any(isinstance(each, click.Argument) for each in command.params)
    if "extra argument" in error.message and takes_text:
        return "Put quotes around a text of several words."
    if isinstance(error, click.NoSuchOption):
        name = error.option_name
        if any(each.startswith(name) and " " in each.partition("=")[0] for each in arguments):
            return "Put `--` before a text that starts with a dash."
        if name == "--dry-run" and isinstance(command, click.Group):
            return "Put it after the command."
    return f"See `{error.ctx.command_path if error.ctx else 'pumice'} --help`."
