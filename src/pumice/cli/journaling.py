"""Commands that write the journal."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

from pumice.cli.invocation import Invocation, command, command_group, input_option
from pumice.cli.output import is_interactive, say, warn

if TYPE_CHECKING:
    from pumice.journal.initialising import Initialised
    from pumice.journal.own_vault import Written
    from pumice.memory.workspace import Workspace

_input = input_option(required=True)


@command(writes=True)
@click.option("--name", default="", help="What agents should call you.")
@click.option("--role", default="", help="What you do.")
def init(call: Invocation, name: str, role: str) -> None:
    """Create, repair or migrate your own vault."""
    from pumice.journal.initialising import initialise
    from pumice.journal.scaffold import operator

    space = call.memory.workspace()
    if is_interactive() and not call.as_json:
        known = operator(space)
        name = name or known.name or click.prompt("Your name", "", show_default=False)
        role = role or known.role or click.prompt("Your role", "", show_default=False)

    def present(done: Initialised) -> None:
        for path in done.created:
            say(f"{call.verb('Created', 'create')} {path}")
        if not call.dry_run:
            say(f"Your vault is ready in {done.file}")

    call.answer(initialise(space, name, role), present)


@command_group()
def log() -> None:
    """Write to the journal in your own vault."""


@command(writes=True, group=log)
@_input
def session(call: Invocation, file: str) -> None:
    """Write the note of an agent's session, or update it."""
    from pumice.journal.session_input import log_sessions

    _log(call, file, log_sessions)


@command(writes=True, group=log)
@_input
def synthesis(call: Invocation, file: str) -> None:
    """File a message's ideas, connections and learnings."""
    from pumice.journal.synthesis import log_syntheses

    _log(call, file, log_syntheses)


@command(writes=True, group=log)
@_input
def task(call: Invocation, file: str) -> None:
    """Write a finished row of a task queue as a session's note."""
    from pumice.journal.tasks import log_tasks

    _log(call, file, log_tasks)


@command(writes=True, group=log)
@input_option("JSON: a date, and anything to add.")
def daily(call: Invocation, file: str | None) -> None:
    """Refresh a day's page, and add to it."""
    from pumice.journal.reports import log_days

    _log(call, file, log_days)


@command(writes=True)
@click.argument(
    "period",
    type=click.Choice(["daily", "weekly", "monthly", "quarterly", "annual"]),
    metavar="PERIOD",
)
@click.option("--date", "day", metavar="DATE", help="A day in the period. The default is today.")
def report(call: Invocation, period: str, day: str | None) -> None:
    """Sum up the sessions, memories and projects of a period.

    PERIOD is daily, weekly, monthly, quarterly or annual.
    """
    from pumice.journal import reports

    _answer(call, [reports.report(call.memory.workspace(), period, day)], is_list=False)


def _log(
    call: Invocation, file: str | None, write: Callable[[Workspace, Sequence[Any]], list[Written]]
) -> None:
    from pumice.cli.json_input import Input, read_input

    items, is_list = Input([{}], False) if file is None else read_input(file, call)
    _answer(call, write(call.memory.workspace(), items), is_list=is_list)


def _answer(call: Invocation, results: list[Written], *, is_list: bool) -> None:
    def present(_: object) -> None:
        for written in results:
            say(f"{call.verb('Wrote', 'write')} {written.file}")
            if written.redactions:
                say(f"Replaced by [redacted]: {', '.join(written.redactions)}.")
            if written.preview:
                say(f"\n{written.preview.rstrip()}")
        if is_list:
            warn(dict.fromkeys(line for written in results for line in written.diagnostics))

    call.answer(results if is_list else results[0], present)
