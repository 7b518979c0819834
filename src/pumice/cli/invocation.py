"""The options that every command takes, and the one way in which it answers."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import click

from pumice.cli.output import print_json, warn

if TYPE_CHECKING:
    from pumice.api import Memory

T = TypeVar("T")
Decorator = Callable[[Callable[..., Any]], Any]


class Invocation(NamedTuple):
    folder: Path
    as_json: bool
    dry_run: bool

    @property
    def memory(self) -> Memory:
        from pumice.api import Memory

        return Memory(self.folder, dry_run=self.dry_run)

    def verb(self, done: str, planned: str) -> str:
        """Say what was done, or in a dry run what would be."""
        return f"Would {planned}" if self.dry_run else done

    def answer(self, result: T, present: Callable[[T], None]) -> None:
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
        def invoke(folder: str, as_json: bool, dry_run: bool = False, **own: Any) -> None:
            shared = click.get_current_context().meta
            start = shared["folder"] / folder
            function(Invocation(start, as_json or shared["as_json"], dry_run), **own)

        declared = (group.command if group else click.command)(name or function.__name__)(invoke)
        if writes:
            text = "Show the result, and write nothing."
            declared.params.append(click.Option(["--dry-run"], is_flag=True, help=text))
        declared.params += [
            click.Option(["--json", "as_json"], is_flag=True, help="Answer in JSON."),
            click.Option(["-C", "folder"], default=".", hidden=True),
        ]
        return declared

    return declare


def options(*decorators: Decorator) -> Decorator:
    """Bundle options that several commands share."""

    def apply(function: Callable[..., Any]) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


narrowing = options(
    click.option("--tag", "tags", multiple=True, metavar="TAG", help="Only with this tag."),
    click.option("--since", metavar="DATE", help="Only from this day on."),
    click.option("--until", metavar="DATE", help="Only up to this day."),
    click.option("--limit", type=click.IntRange(1), metavar="N", help="The most results."),
    click.option("--explain", is_flag=True, help="Show the parts of each score."),
)
