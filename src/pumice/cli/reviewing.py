"""`pumice review`: the list of what needs a decision, and the walk through it."""

import click

from pumice.api import Memory
from pumice.cli.invocation import Invocation, command
from pumice.cli.output import is_interactive, say, warn
from pumice.errors import PumiceError
from pumice.memory.results import Review, ReviewItem

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


@command(writes=True)
@click.option("--check", is_flag=True, help="Ask nothing, and exit 1 if anything needs review.")
def review(call: Invocation, check: bool) -> None:
    """Show what needs a decision, with code diffs.

    On a terminal, it asks whether to confirm, revise or retire each memory.
    """
    result = call.memory.review()
    if result.items and is_interactive() and not (check or call.as_json):
        warn(result.diagnostics)
        _walk(call.memory, result.items)
    else:
        call.answer(result, _print_review)
    if check and result.items:
        click.get_current_context().exit(1)


def _print_review(result: Review) -> None:
    for item in result.items:
        _print_item(item)
        say(f"{item.next_step}\n")
    if not result.items:
        say("Nothing needs review.")


def _print_item(item: ReviewItem) -> None:
    say(f"{item.id}  {item.title}", style="bold")
    say(f"{item.reason}: {item.detail}", style="yellow")
    for side in item.sides:
        if len(item.sides) > 1:
            claim = f"{side.key} = {side.value}" if side.key else ""
            facts = (side.id, side.status, side.created, side.author, claim)
            say(", ".join(filter(None, facts)), style="dim")
        say("  " + side.body.replace("\n", "\n  "))
    for change in item.changes:
        for line in change.diff.splitlines():
            say(line, style=_DIFF_STYLES.get(line[:1], ""))
        if not change.diff:
            say(f"{change.anchor}: git does not have the old text.", style="dim")


def _walk(memory: Memory, items: list[ReviewItem]) -> None:
    for number, item in enumerate(items, 1):
        # Settling one side of a conflict settles the other.
        if item.reason == "conflict" and memory.show(item.id).state != "conflict":
            continue
        say(f"\n{number} of {len(items)}", style="dim")
        _print_item(item)
        while True:
            choices = ["confirm"] * (item.reason == "source-changed")
            choice = _choose([*choices, "revise", "retire", "skip", "quit"])
            if choice == "quit":
                return
            try:
                _carry_out(memory, item, choice)
                break
            except PumiceError as error:
                say(str(error), style="red")


def _choose(choices: list[str]) -> str:
    while True:
        typed = click.prompt(" / ".join(choices), default="skip").strip().lower()
        if len(fitting := [choice for choice in choices if choice.startswith(typed)]) == 1:
            return fitting[0]
        say(f"Type {' or '.join(fitting or choices)}.")


def _carry_out(memory: Memory, item: ReviewItem, choice: str) -> None:
    ids = item.revisions or [item.id]
    if choice == "confirm":
        memory.confirm(ids)
        say("Confirmed.")
    elif choice == "retire":
        memory.retire(ids, click.prompt("Why (optional)", default="", show_default=False))
        say("Retired.")
    elif choice == "revise":
        typed = click.prompt("New text (empty opens an editor)", default="", show_default=False)
        text = typed or click.edit(item.sides[0].body if item.sides else "", extension=".md")
        anchors = value = None
        if any(change.state == "missing" for change in item.changes):
            gone = {change.anchor for change in item.changes if change.state == "missing"}
            anchors = [anchor for anchor in memory.show(item.id).anchors if anchor not in gone]
            new = click.prompt("New anchor (empty for none)", default="", show_default=False)
            anchors += [new] if new else []
        if item.reason == "conflict":
            value = click.prompt(item.sides[0].key, default=item.sides[0].value)
        say(f"Revised as {memory.revise(ids, text, anchors=anchors, value=value).id}.")
