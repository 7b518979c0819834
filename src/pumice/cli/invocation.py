"""The options that every command takes, and the one way in which it answers."""

import os
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple

import click

from pumice.cli.output import print_json, warn
lazy from pumice.api import Memory
lazy from pumice.cli import completion_values

Decorator = Callable[[Callable[..., Any]], Any]
_MAX_DIGITS = 15


class Invocation(NamedTuple):
    folder: Path
    as_json: bool
    dry_run: bool

    @property
    def memory(self) -> Memory:
        return Memory(self.folder, dry_run=self.dry_run)

    def located(self, path: str) -> Path:
        """Return where a path that the user typed leads."""
        return self.folder / os.path.expanduser(path)

    def verb(self, done: str, planned: str) -> str:
        """Say what was done, or in a dry run what would be."""
        return f"Would {planned}" if self.dry_run else done

    def answer[T](self, result: T, present: Callable[[T], None]) -> None:
        """Print the result as JSON, or for a person."""
        if self.as_json:
            print_json(result)
        else:
            present(result)
            warn(getattr(result, "diagnostics", ()))


def command(
    name: str | None = None, *, writes: bool = False, group: click.Group | None = None
) -> Callable[[Callable[..., None]], click.Command]:
    """Declare a command whose function takes an Invocation, then its own parameters."""

    def declare(function: Callable[..., None]) -> click.Command:
        @wraps(function)
        def invoke(dry_run: bool = False, **own: Any) -> None:
            context = click.get_current_context()
            function(Invocation(start_folder(context), "as_json" in context.meta, dry_run), **own)

        declared = (group.command if group else click.command)(name or function.__name__)(invoke)
        if writes:
            text = "Show the result, and write nothing."
            declared.params.append(click.Option(["--dry-run"], is_flag=True, help=text))
        declared.params += common_options()
        return declared

    return declare


def command_group(cls: type[click.Group] = click.Group) -> Callable[..., click.Group]:
    """Declare a command that has commands of its own."""
    return click.group(cls=cls, params=common_options())


def common_options(*, top: bool = False) -> list[click.Parameter]:
    """Return -C and --json, which mean the same at any place in a command line."""
    return [
        click.Option(
            ["-C", "folders"],
            metavar="DIR",
            multiple=True,
            help="Run as if started in DIR.",
            hidden=not top,
            expose_value=False,
            callback=_move,
            shell_complete=offering("folders"),
        ),
        click.Option(
            ["--json", "as_json"],
            is_flag=True,
            help="Answer in JSON.",
            expose_value=False,
            callback=_ask_for_json,
        ),
    ]


def start_folder(context: click.Context) -> Path:
    folder: Path = context.meta.get("folder", Path())
    return folder


def offering(name: str) -> Callable[[click.Context, click.Parameter, str], Any]:
    """Complete a value with this function of `completion_values`, which only Tab imports."""
    return lambda context, _, typed: getattr(completion_values, name)(start_folder(context), typed)


def _move(context: click.Context, _: click.Parameter, folders: Sequence[str]) -> None:
    for folder in folders:
        # An agent's settings may hold a `~` that no shell has expanded.
        context.meta["folder"] = start_folder(context) / os.path.expanduser(folder)


def _ask_for_json(context: click.Context, _: click.Parameter, given: bool) -> None:
    if given:
        context.meta["as_json"] = True


class Count(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    """Like click's IntRange, without the algebra in help and errors."""

    name = "n"

    def __init__(self, least: int = 1) -> None:
        self._least = least

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        text = str(value)
        if not (text.isdecimal() and len(text) <= _MAX_DIGITS and int(text) >= self._least):
            self.fail(f"{text!r} is not a whole number from {self._least} up", param, ctx)
        return int(text)


def options(*decorators: Decorator) -> Decorator:
    """Bundle options that several commands share."""

    def apply(function: Callable[..., Any]) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def input_option(help: str = "Read JSON or JSON Lines; - is stdin.", **more: Any) -> Decorator:
    return click.option(
        "--input", "file", metavar="FILE", help=help, shell_complete=offering("files"), **more
    )


narrowing = options(
    click.option("--tag", "tags", multiple=True, metavar="TAG", help="Only with this tag."),
    click.option("--since", metavar="DATE", help="Only from this day on."),
    click.option("--until", metavar="DATE", help="Only up to this day."),
    click.option("--limit", type=Count(), metavar="N", help="The most results."),
    click.option("--explain", is_flag=True, help="Show the parts of each score."),
)
