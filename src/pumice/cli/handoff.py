"""Commands that pass work on to the next session."""

from typing import Any

import click

from pumice.cli.invocation import Invocation, command, input_option, offering
from pumice.cli.output import print_json, say, say_preview, warn
lazy from pumice.cli.json_input import read_input
lazy from pumice.memory.handoff_text import handoff_lines, open_text
lazy from pumice.memory.handoffs import HandedOver, OpenHandoffs
lazy from pumice.pages.home import HomePage


@command(writes=True)
@click.option("--title", help="What the work is.")
@click.option("--summary", help="Where it stands.")
@click.option(
    "--next-step",
    "--next-steps",
    "next_steps",
    multiple=True,
    metavar="TEXT",
    help="What to do next. Repeatable.",
)
@click.option(
    "--blocker", "--blockers", "blockers", multiple=True, help="What is in the way. Repeatable."
)
@click.option(
    "--source",
    "--sources",
    "sources",
    multiple=True,
    metavar="ANCHOR",
    help="Code that it refers to: PATH::Symbol, PATH:10-24 or PATH. Repeatable.",
    shell_complete=offering("anchors"),
)
@click.option("--request-id", metavar="ID", help="Makes a repeat safe, on any machine.")
@input_option()
@click.option(
    "--done", metavar="ID", help="Close this handoff.", shell_complete=offering("handoffs")
)
def handoff(call: Invocation, file: str | None, done: str | None, **fields: Any) -> None:
    """Pass unfinished work on to the next session.

    A handoff needs --title, --summary and at least one --next-step. The newest open one leads
    the brief until --done closes it. With no options, the open ones are listed.
    """
    has_fields = any(value not in (None, ()) for value in fields.values())
    if has_fields + (file is not None) + (done is not None) > 1:
        raise click.UsageError("Give only one of --input, --done, and the handoff as options")
    if done is not None:
        call.answer(call.memory.finish_handoff(done), lambda r: _print_outcome(r, closing=True))
    elif file is not None:
        _leave_input(call, file)
    elif has_fields:
        call.answer(call.memory.handoff(**fields), _print_outcome)
    else:
        call.answer(call.memory.handoffs(), _print_open)


@command(writes=True)
def home(call: Invocation) -> None:
    """Refresh the project's page in its vault. What you wrote around the generated part stays."""

    def present(page: HomePage) -> None:
        verb = call.verb("Refreshed", "refresh") if page.changed else "Up to date:"
        say(f"{verb} {page.file}")
        say_preview(page.preview)

    call.answer(call.memory.home(), present)


def _leave_input(call: Invocation, file: str) -> None:
    items, is_list = read_input(file, call)
    results = call.memory.handoff_many(items)
    if call.as_json:
        print_json(results if is_list else results[0])
        return
    for result in results:
        _print_outcome(result)
    warn(results[-1].diagnostics if results else ())


def _print_outcome(result: HandedOver, *, closing: bool = False) -> None:
    say("\n".join(handoff_lines(result, closing=closing)))
    say(result.file, style="dim")
    say_preview(result.preview)


def _print_open(handoffs: OpenHandoffs) -> None:
    say("\n\n".join(map(open_text, handoffs.results)) or "No handoff is open.")
