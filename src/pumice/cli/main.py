"""The `pumice` command. It alone turns errors into messages and exit codes."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from itertools import takewhile
from pathlib import Path

import click

from pumice import __version__
from pumice.cli.output import print_json, say
from pumice.errors import PumiceError
from pumice.startup import prepare_process

# Only the module of the command that runs is imported.
_MODULES = {
    "saving": ("remember", "revise", "retire", "confirm", "pin", "unpin", "forget"),
    "recalling": ("recall", "brief", "list", "show"),
    "searching": ("search", "read"),
    "reviewing": ("review", "keep"),
    "browsing": ("ui",),
    "sharing": ("connect", "disconnect", "publish", "retry"),
    "handing_over": ("handoff", "home"),
    "journaling": ("init", "log", "report"),
    "organising": ("inbox", "note", "scope", "health"),
    "importing": ("import", "export"),
    "settings": ("status", "project", "config"),
    "wiring": ("setup", "doctor"),
    "serving": ("mcp",),
    "hosting": ("serve", "token"),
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

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        names = self.list_commands(ctx)
        if args[0] not in names and not ctx.resilient_parsing:
            from difflib import get_close_matches

            if near := get_close_matches(args[0], names, n=1):
                ctx.fail(f"No such command {args[0]!r}. Did you mean `{near[0]}`?")
        return super().resolve_command(ctx, args)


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
        message = error.format_message().removesuffix(".")
        return _fail(arguments, "usage", message, _usage_hint(error, arguments), status=2)
    except click.Abort:
        return _fail(arguments, "interrupted", "Stopped", "Run it again to go on.")
    except PumiceError as error:
        return _fail(arguments, error.code, error.message, error.hint)
    except BrokenPipeError:
        return 1
    except OSError as error:
        cause = ": ".join(str(part) for part in (error.filename, error.strerror or error) if part)
        return _fail(arguments, "storage", cause, "Check the path and the disk.")
    except Exception as error:
        if "PUMICE_DEBUG" in os.environ:
            raise
        hint = "This is a bug in Pumice. Set PUMICE_DEBUG=1 to see where, and report it."
        return _fail(arguments, "internal", f"{type(error).__name__}: {error}", hint)


def main() -> None:
    # Start-up allocates much and frees little, so looking for cycles then is wasted time.
    gc.set_threshold(200_000)
    prepare_process()
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        stream = getattr(sys, name)
        if stream is None:
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: SIM115
        elif mode == "w" and isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    status = 1
    # This runs after every other exit handler. Taking the modules apart would only cost time.
    atexit.register(lambda: os._exit(status))
    status = run(sys.argv[1:])
    try:
        sys.stdout.flush()
    except OSError:
        # Python would try once more on its way out, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status)


def _usage_hint(error: click.UsageError, arguments: Sequence[str]) -> str:
    if "extra argument" in error.message:
        return "Put quotes around a text of several words."
    if isinstance(error, click.NoSuchOption) and any(
        argument.startswith(error.option_name) and " " in argument.partition("=")[0]
        for argument in arguments
    ):
        return "Put `--` before a text that starts with a dash."
    return f"See `{error.ctx.command_path if error.ctx else 'pumice'} --help`."


def _fail(arguments: Sequence[str], code: str, message: str, hint: str, status: int = 1) -> int:
    from pumice.privacy.credentials import redact

    # An error may quote its input.
    message, hint = (" ".join(redact(text).text.split()) for text in (message, hint))
    if "--json" in takewhile(lambda argument: argument != "--", arguments):
        # The error may be that standard output cannot be written.
        with suppress(OSError):
            print_json({"error": {"code": code, "message": message, "hint": hint}})
            return status
    say(f"pumice: {message}{'' if message.endswith(('?', '?)')) else '.'} {hint}", error=True)
    return status
