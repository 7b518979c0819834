"""Commands that write the journal."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from pumice.cli.invocation import Invocation, command, command_group, input_option, offering
from pumice.cli.output import is_interactive, say, say_preview, warn
from pumice.memory.outcome import Outcome, outcome_lines
lazy from pumice.agents.calling_session import session_of_shell
lazy from pumice.cli.json_input import Input, read_input
lazy from pumice.journal import reports, routing
lazy from pumice.journal.focus import read_scope, set_scope
lazy from pumice.journal.health import TOPICS, Health, check_health
lazy from pumice.journal.inbox import Inbox, capture, list_inbox
lazy from pumice.journal.init import Initialised, initialise
lazy from pumice.journal.notes import append_note, new_note
lazy from pumice.journal.open_vault import own_vault
lazy from pumice.journal.queued_edits import make_or_queue
lazy from pumice.journal.reports import log_days
lazy from pumice.journal.scaffold import operator
lazy from pumice.journal.session_input import log_sessions
lazy from pumice.journal.synthesis import log_syntheses
lazy from pumice.journal.tasks import log_tasks
lazy from pumice.journal.vault import Written, own_mounts
lazy from pumice.workspace.workspace import Workspace

_input = input_option(required=True)


@command(writes=True)
@click.option("--name", default="", help="What agents should call you.")
@click.option("--role", default="", help="What you do.")
def init(call: Invocation, name: str, role: str) -> None:
    """Create, repair or migrate your own vault."""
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
    # With -C it is about another folder than the one that the agent works in.
    caller = session_of_shell() if call.memory.path == Path.cwd() else None
    _log(call, file, partial(log_sessions, caller=caller))


@command(writes=True, group=log)
@_input
def synthesis(call: Invocation, file: str) -> None:
    """File a message's ideas, connections and learnings."""
    _log(call, file, log_syntheses)


@command(writes=True, group=log)
@_input
def task(call: Invocation, file: str) -> None:
    """Write a finished row of a task queue as a session's note."""
    _log(call, file, log_tasks)


@command(writes=True, group=log)
@input_option("JSON: a date, and anything to add.")
def daily(call: Invocation, file: str | None) -> None:
    """Refresh a day's page, and add to it."""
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
    _answer(call, [reports.report(call.memory.workspace(), period, day)], is_list=False)


def _log(
    call: Invocation, file: str | None, write: Callable[[Workspace, Sequence[Any]], list[Written]]
) -> None:
    items, is_list = Input([{}], False) if file is None else read_input(file, call)
    _answer(call, write(call.memory.workspace(), items), is_list=is_list)


def _answer(call: Invocation, results: list[Written], *, is_list: bool) -> None:
    def present(_: object) -> None:
        for written in results:
            done = f"{call.verb('Wrote', 'write')} {written.file}"
            say("\n".join(outcome_lines(written, done)))
            say_preview(written.preview)
        if is_list:
            warn(dict.fromkeys(line for written in results for line in written.diagnostics))

    call.answer(results if is_list else results[0], present)


class _TakingText(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # A list item starts with a dash and is no option. Texts are stripped later.
        return super().parse_args(ctx, [f" {a}" if a.startswith("- ") else a for a in args])


def answer_edit(call: Invocation, result: Outcome, line: str) -> None:
    """Answer with one line, what the filter removed, and in a dry run the note."""

    def present(_: object) -> None:
        queued = f"{call.verb('Queued', 'queue')} the edit."
        say("\n".join(outcome_lines(result, line, queued=queued)))
        say_preview(result.preview)

    call.answer(result, present)


@command_group(_TakingText)
def inbox() -> None:
    """Capture now, and sort later."""


@command(writes=True, group=inbox)
@click.argument("text")
def add(call: Invocation, text: str) -> None:
    """Put a thought in the inbox."""
    with own_vault(call.memory.workspace()) as vault:
        item = capture(vault, text)
    verb = "Already in the inbox as" if item.duplicate else call.verb("Captured", "capture")
    answer_edit(call, item, f"{verb} {item.id}: {item.file}")


@command("list", group=inbox)
def list_items(call: Invocation) -> None:
    """List captures and the lines of Inbox.md, oldest first."""

    def present(waiting: Inbox) -> None:
        for item in waiting.items:
            say(f"{item.id}  {item.day}  {item.title}")
        if not waiting.items:
            say("The inbox is empty.")

    call.answer(list_inbox(call.memory.workspace()), present)


@command(writes=True, group=inbox)
@click.argument("id")
@click.argument("destination")
def route(call: Invocation, id: str, destination: str) -> None:
    """Move an item out of the inbox, and log the move.

    \b
    DESTINATION is one of:
      memory[:KIND]        a memory of this project
      personal[:KIND]      a memory that holds in every project
      project[:NAME]       a dated entry on a project's page
      note:PATH[#HEADING]  an existing note
      KIND[:TITLE]         a person, area, meeting, reference, entity or concept
      archive
    """
    with own_vault(call.memory.workspace()) as vault:
        routed = make_or_queue(vault, routing.route, id, destination)
    verb = call.verb("Routed", "route") if routed.changed else "Already routed"
    answer_edit(call, routed, f"{verb} {routed.id} to {routed.destination}: {routed.file}")


@command_group(_TakingText)
def note() -> None:
    """Create notes and add to them, without making duplicates."""


@command(writes=True, group=note)
@click.argument("kind", shell_complete=offering("note_kinds"))
@click.argument("title")
@click.option("--text", default="", help="Add this to the note.")
def new(call: Invocation, kind: str, title: str, text: str) -> None:
    """Create a note, unless it exists.

    KIND is person, area, meeting, reference, entity or concept.
    """
    with own_vault(call.memory.workspace()) as vault:
        edited = make_or_queue(vault, new_note, kind, title, text)
    verb = call.verb("Wrote", "write") if edited.changed else "Already there:"
    answer_edit(call, edited, f"{verb} {edited.file}")


@command(writes=True, group=note)
@click.argument("path")
@click.argument("text")
@click.option("--heading", default="", help="Add it under this heading, or Parent#Heading.")
def append(call: Invocation, path: str, text: str, heading: str) -> None:
    """Add text to a note, given by its path or its name. A repeat adds nothing."""
    with own_vault(call.memory.workspace()) as vault:
        edited = make_or_queue(vault, append_note, path, text, heading)
    verb = call.verb("Added to", "add to") if edited.changed else "Already in"
    answer_edit(call, edited, f"{verb} {edited.file}")


@command(writes=True)
@click.argument("text", required=False)
def scope(call: Invocation, text: str | None) -> None:
    """Show what you are working on, or set it. The last ten are kept."""
    space = call.memory.workspace()
    if text is None:
        found = read_scope(own_mounts(space)[-1])
        lines = "\n".join(f"{focus.since}  {focus.text}" for focus in found.history)
        answer_edit(call, found, lines or "No scope is set. Set one with `pumice scope TEXT`.")
        return
    with own_vault(space) as vault:
        found = make_or_queue(vault, set_scope, text)
    answer_edit(call, found, f"{call.verb('Set', 'set')} the scope: {found.scope}")


@command(writes=True)
def health(call: Invocation) -> None:
    """Check the vault, and write the month's report to Reviews."""

    def present(report: Health) -> None:
        for check, (heading, advice) in TOPICS.items():
            if found := [finding for finding in report.findings if finding.check == check]:
                say(f"{heading} ({len(found):,}). {advice}", style="bold")
            for finding in found[:10]:
                say(f"  {': '.join(filter(None, (finding.path, finding.detail)))}")
        if not report.findings:
            say("Nothing needs attention.")
        say(f"{call.verb('Wrote', 'write')} {report.file}")

    call.answer(check_health(call.memory.workspace()), present)
