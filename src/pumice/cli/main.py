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

import click

from pumice import __version__
from pumice.cli.invocation import common_options
from pumice.cli.output import print_json, say
from pumice.errors import PumiceError
from pumice.system.startup import prepare_process
lazy from pumice.cli.usage import unknown_command, usage_hint
lazy from pumice.privacy.credentials import redact

# Each section of the help, with its modules and their commands. A run imports only one module.
_SECTIONS: dict[str, dict[str, tuple[str, ...]]] = {
    "Memory": {
        "remember": ("remember", "revise", "retire", "confirm", "pin", "unpin", "forget"),
        "recall": ("recall", "brief", "list", "show"),
        "review": ("review", "keep"),
        "seed": ("seed",),
        "serve": ("ui",),
        "search": ("search", "read"),
    },
    "Sharing": {
        "connect": ("connect", "disconnect", "publish", "retry"),
        "handoff": ("handoff", "home"),
        "import_export": ("import", "export"),
    },
    "Journal": {
        "journal": ("init", "log", "report", "inbox", "note", "scope", "health"),
        "project": ("project",),
    },
    "Agents and servers": {
        "setup": ("setup", "doctor"),
        "serve": ("mcp", "serve", "token"),
    },
    "Pumice itself": {
        "demo": ("demo",),
        "status": ("status",),
        "config": ("config",),
        "completion": ("completion",),
    },
}
_MODULES = {
    name: module
    for section in _SECTIONS.values()
    for module, names in section.items()
    for name in names
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _load(cmd_name) if cmd_name in _MODULES else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _MODULES and not ctx.resilient_parsing:
            ctx.fail(unknown_command(args[0], self.list_commands(ctx)))
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _MODULES))
        for title, section in _SECTIONS.items():
            names = [name for commands in section.values() for name in commands]
            rows = [(name.ljust(width), _load(name).get_short_help_str(80)) for name in names]
            with formatter.section(title):
                formatter.write_dl(rows)


def _load(name: str) -> click.Command:
    members = vars(import_module(f"pumice.cli.{_MODULES[name]}")).values()
    return next(each for each in members if isinstance(each, click.Command) and each.name == name)


@click.group(
    cls=_Commands,
    params=common_options(top=True),
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="`pumice COMMAND --help` says more. A command that writes takes --dry-run.",
)
@click.version_option(__version__, message="%(prog)s %(version)s")
def pumice() -> None:
    """Memory for coding agents that knows when it has gone out of date.

    Start with `pumice demo`. Then `pumice setup` wires it into your agents, and `pumice remember`
    saves something.
    """


def run(arguments: Sequence[str]) -> int:
    """Run one command line and return its exit status."""
    if arguments and arguments[0] == "help":
        arguments = [*(each for each in arguments if each != "help"), "--help"]
    try:
        status = pumice.main(list(arguments), "pumice", standalone_mode=False)
        sys.stdout.flush()
        return status if isinstance(status, int) else 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2
    except click.UsageError as error:
        message = error.format_message().removesuffix(".")
        return _fail(arguments, "usage", message, usage_hint(error, arguments), status=2)
    except click.Abort:
        return _fail(arguments, "interrupted", "Stopped", "Run it again to go on.")
    except PumiceError as error:
        return _fail(arguments, error.code, error.message, error.hint)
    except BrokenPipeError:
        return 1
    except OSError as error:
        cause = ": ".join(str(part) for part in (error.filename, error.strerror or error) if part)
        return _fail(arguments, "storage", cause, "Check the path and the disk.")
    except MemoryError:
        return _fail(arguments, "limit-exceeded", "Out of memory", "Give less at a time.")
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
            # Windows would add bytes to each line, past the budget that a caller gave.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    status = 1
    # This runs after every other exit handler, and skips Python's slow unloading of modules.
    atexit.register(lambda: os._exit(status))
    status = run(sys.argv[1:])
    try:
        sys.stdout.flush()
    except OSError:
        # Python would flush the broken stream again as it exits, and print an error.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status)


def _fail(arguments: Sequence[str], code: str, message: str, hint: str, status: int = 1) -> int:
    # An error may quote its input, which may hold a credential.
    message, hint = (" ".join(redact(text).text.split()) for text in (message, hint))
    if "--json" in takewhile(lambda argument: argument != "--", arguments):
        # The error may be that standard output cannot be written.
        with suppress(OSError):
            print_json({"error": {"code": code, "message": message, "hint": hint}})
            return status
    say(f"pumice: {message}{'' if message.endswith(('?', '?)')) else '.'} {hint}", error=True)
    return status
