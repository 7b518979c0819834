"""The `pumice` command. It alone turns errors into messages and exit codes."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

import click

from pumice import __version__
from pumice.cli.output import print_json, say
from pumice.errors import PumiceError

# Only the module of the command that runs is imported.
_MODULES = {
    "saving": ("remember", "revise", "retire", "confirm", "pin", "unpin", "forget"),
    "recalling": ("recall", "brief", "list", "show"),
    "reviewing": ("review",),
    "settings": ("status", "project", "config"),
    "serving": ("mcp",),
    "demo": ("demo",),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in _MODULES.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module, names in _MODULES.items():
            if cmd_name in names:
                members = vars(import_module(f"pumice.cli.{module}")).values()
                commands = (member for member in members if isinstance(member, click.Command))
                return next(command for command in commands if command.name == cmd_name)
        return None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option("-C", "folder", metavar="DIR", default=".", help="Run as if started in DIR.")
@click.option("--json", "as_json", is_flag=True, hidden=True)
@click.version_option(__version__, message="%(prog)s %(version)s")
@click.pass_context
def pumice(context: click.Context, folder: str, as_json: bool) -> None:
    """Memory for coding agents that knows when it has gone out of date.

    Start with `pumice demo`, or save something with `pumice remember`.
    """
    context.meta.update(folder=Path(folder), as_json=as_json)


def run(arguments: Sequence[str]) -> int:
    """Run one command line and return its exit status."""
    try:
        status = pumice.main(list(arguments), "pumice", standalone_mode=False)
        sys.stdout.flush()
        return status if isinstance(status, int) else 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "pumice"
        message = error.format_message().removesuffix(".")
        return _fail(arguments, "usage", message, f"See `{command} --help`.", status=2)
    except click.Abort:
        return _fail(arguments, "interrupted", "Stopped", "Run it again to go on.")
    except PumiceError as error:
        return _fail(arguments, error.code, error.message, error.hint)
    except OSError as error:
        return _fail(arguments, "storage", str(error), "Check the path and the disk.")
    except Exception as error:
        if "PUMICE_DEBUG" in os.environ:
            raise
        hint = "This is a bug in Pumice. Set PUMICE_DEBUG=1 to see where, and report it."
        return _fail(arguments, "internal", f"{type(error).__name__}: {error}", hint)


def main() -> None:
    # Start-up allocates much and frees little, so looking for cycles then is wasted time.
    gc.set_threshold(200_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)


def _fail(arguments: Sequence[str], code: str, message: str, hint: str, status: int = 1) -> int:
    from pumice.privacy.credentials import redact

    # An error may quote its input.
    message, hint = (" ".join(redact(text).text.split()) for text in (message, hint))
    if "--json" in arguments:
        print_json({"error": {"code": code, "message": message, "hint": hint}})
    else:
        say(f"pumice: {message}{'' if message.endswith(('?', ')')) else '.'} {hint}", error=True)
    return status
