"""Commands that keep the journal in order."""

from typing import Any

import click

from pumice.cli.invocation import Invocation, command, command_group, offering
from pumice.cli.output import say


class _TakingText(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # A list item starts with a dash and is no option. Texts are stripped later.
        return super().parse_args(ctx, [f" {a}" if a.startswith("- ") else a for a in args])


def answer_edit(call: Invocation, result: Any, line: str) -> None:
    """Answer with one line, what the filter removed, and in a dry run the note."""

    def present(_: object) -> None:
        waits = getattr(result, "publication", "") == "queued" and not result.path
        say(f"{call.verb('Queued', 'queue')} the edit." if waits else line)
        if result.redactions:
            say(f"Left out: {', '.join(result.redactions)}.")
        if result.preview:
            say(f"\n{result.preview.rstrip()}")

    call.answer(result, present)


@command_group(_TakingText)
def inbox() -> None:
    """Capture now, and sort later."""


@command(writes=True, group=inbox)
@click.argument("text")
def add(call: Invocation, text: str) -> None:
    """Put a thought in the inbox."""
    from pumice.journal.inbox import capture
    from pumice.journal.own_vault import own_vault

    with own_vault(call.memory.workspace()) as vault:
        item = capture(vault, text)
    verb = "Already in the inbox as" if item.duplicate else call.verb("Captured", "capture")
    answer_edit(call, item, f"{verb} {item.id}: {item.file}")


@command("list", group=inbox)
def list_items(call: Invocation) -> None:
    """List captures and the lines of Inbox.md, oldest first."""
    from pumice.journal.inbox import Inbox, list_inbox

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
    from pumice.journal import routing
    from pumice.journal.own_vault import own_vault

    with own_vault(call.memory.workspace()) as vault:
        routed = routing.route(vault, id, destination)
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
    from pumice.journal.notebook import new_note
    from pumice.journal.own_vault import own_vault

    with own_vault(call.memory.workspace()) as vault:
        edited = new_note(vault, kind, title, text)
    verb = call.verb("Wrote", "write") if edited.changed else "Already there:"
    answer_edit(call, edited, f"{verb} {edited.file}")


@command(writes=True, group=note)
@click.argument("path")
@click.argument("text")
@click.option("--heading", default="", help="Add it under this heading, or Parent#Heading.")
def append(call: Invocation, path: str, text: str, heading: str) -> None:
    """Add text to a note, given by its path or its name. A repeat adds nothing."""
    from pumice.journal.notebook import append_note
    from pumice.journal.own_vault import own_vault

    with own_vault(call.memory.workspace()) as vault:
        edited = append_note(vault, path, text, heading)
    verb = call.verb("Added to", "add to") if edited.changed else "Already in"
    answer_edit(call, edited, f"{verb} {edited.file}")


@command(writes=True)
@click.argument("text", required=False)
def scope(call: Invocation, text: str | None) -> None:
    """Show what you are working on, or set it. The last ten are kept."""
    from pumice.journal.editing import own_mounts
    from pumice.journal.own_vault import own_vault
    from pumice.journal.scope import read_scope, set_scope

    space = call.memory.workspace()
    if text is None:
        found = read_scope(own_mounts(space)[-1])
        lines = "\n".join(f"{focus.since}  {focus.text}" for focus in found.history)
        answer_edit(call, found, lines or "No scope is set. Set one with `pumice scope TEXT`.")
        return
    with own_vault(space) as vault:
        found = set_scope(vault, text)
    answer_edit(call, found, f"{call.verb('Set', 'set')} the scope: {found.scope}")


@command(writes=True)
def health(call: Invocation) -> None:
    """Check the vault, and write the month's report to Reviews."""
    from pumice.journal.health import TOPICS, Health, check_health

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
