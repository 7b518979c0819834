"""`pumice review`: the list of what needs a decision, and the walk through it."""

import click

from pumice.cli.invocation import Invocation, command, offering
from pumice.cli.output import is_interactive, say, warn
from pumice.errors import InvalidInput, PumiceError
from pumice.memory.results import Review, ReviewItem, Saved, Side
from pumice.memory.review import LEARNED
from pumice.memory.text import saved_lines
from pumice.records.reasons import Reason

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}
_CHOICES = {
    Reason.SOURCE_CHANGED: ("confirm", "revise", "retire"),
    LEARNED: ("keep", "drop", "revise"),
}


@command(writes=True)
@click.option(
    "--check", is_flag=True, help="Ask nothing; exit 1 if anything needs review or cannot be read."
)
@click.option("--learned", is_flag=True, help="Keep or drop what agents saved unasked.")
def review(call: Invocation, check: bool, learned: bool) -> None:
    """Show what needs a decision, with code diffs.

    On a terminal, it asks whether to confirm, revise or retire each memory. Of a fork, type the
    number of the text to keep.
    """
    result = call.memory.review(learned=learned)
    if result.items and is_interactive() and not (check or call.as_json):
        warn(result.diagnostics)
        _walk(call, result.items)
    else:
        call.answer(result, _print_review)
    if check and (result.items or not result.complete):
        click.get_current_context().exit(1)


@command(writes=True)
@click.argument(
    "ids", nargs=-1, required=True, metavar="ID...", shell_complete=offering("memories")
)
def keep(call: Invocation, ids: list[str]) -> None:
    """Accept what an agent learned. To drop it, retire it."""
    verb = call.verb("Kept", "keep")
    call.answer(call.memory.keep(ids), lambda result: say(f"{verb} {', '.join(result.kept)}."))


def _print_review(result: Review) -> None:
    for item in result.items:
        _print_item(item)
        say(f"{item.next_step}\n")
    if not result.complete:
        say("Some memories could not be read, so they were not checked.")
    elif not result.items:
        say("Nothing needs review.")


def _print_item(item: ReviewItem) -> None:
    say(f"{item.id}  {item.title}", style="bold")
    say(f"{item.reason}: {item.detail}", style="yellow")
    for number, side in enumerate(item.sides, 1):
        if len(item.sides) > 1:
            claim = f"{side.key} = {side.value}" if side.key else ""
            facts = (side.id, side.status, side.created, side.author, claim)
            say(f"{number}. {', '.join(filter(None, facts))}", style="dim")
        say("  " + side.body.replace("\n", "\n  "))
    for change in item.changes:
        for line in change.diff.splitlines():
            say(line, style=_DIFF_STYLES.get(line[:1], ""))
        if not change.diff:
            say(f"{change.anchor}: git does not have the old text.", style="dim")


def _walk(call: Invocation, items: list[ReviewItem]) -> None:
    for number, item in enumerate(items, 1):
        # Settling one side of a conflict settles the other.
        if item.reason == Reason.CONFLICT and call.memory.show(item.id).state != Reason.CONFLICT:
            continue
        say(f"\n{number} of {len(items)}", style="dim")
        _print_item(item)
        sides = _numbered_sides(item)
        while True:
            choice = _choose(
                [*sides, *_CHOICES.get(item.reason, ("revise", "retire")), "skip", "quit"]
            )
            if choice == "quit":
                return
            try:
                if choice in sides:
                    _take_side(call, item, sides[choice])
                else:
                    _carry_out(call, item, choice)
                break
            except PumiceError as error:
                say(str(error), style="red")


def _numbered_sides(item: ReviewItem) -> dict[str, Side]:
    """Return the sides of a fork that can be chosen without editing."""
    sides = enumerate(item.sides if item.reason == Reason.FORKED else (), 1)
    return {str(number): side for number, side in sides if side.status == "active"}


def _choose(choices: list[str]) -> str:
    while True:
        typed = click.prompt(" / ".join(choices), default="skip").strip().lower()
        fitting = [typed] if typed in choices else [c for c in choices if c.startswith(typed)]
        if len(fitting) == 1:
            return fitting[0]
        say(f"Type one of: {', '.join(fitting or choices)}.")


def _carry_out(call: Invocation, item: ReviewItem, choice: str) -> None:
    ids = item.revisions or [item.id]
    if choice == "confirm":
        call.memory.confirm(ids)
        say(f"{call.verb('Confirmed', 'confirm')} {item.id}.")
    elif choice == "keep":
        call.memory.keep(ids)
        say(f"{call.verb('Kept', 'keep')} {item.id}.")
    elif choice == "drop":
        call.memory.retire(ids, "Dropped in review.")
        say(f"{call.verb('Dropped', 'drop')} {item.id}.")
    elif choice == "retire":
        call.memory.retire(ids, _ask("Why (optional)"))
        say(f"{call.verb('Retired', 'retire')} {item.id}.")
    elif choice == "revise":
        _revise(call, item, ids)


def _revise(call: Invocation, item: ReviewItem, ids: list[str]) -> None:
    gone = {change.anchor for change in item.changes if change.state == "missing"}
    # A renamed symbol needs a new anchor, and most often no new text.
    text = _ask(f"New text (empty {'keeps it' if gone else 'opens an editor'})") or None
    if text is None and not gone:
        text = _edited(item)
    anchors = value = None
    if gone:
        anchors = [anchor for anchor in call.memory.show(item.id).anchors if anchor not in gone]
        anchors += filter(None, [_ask("New anchor (empty for none)")])
    if item.reason == Reason.CONFLICT:
        value = click.prompt(item.sides[0].key, default=item.sides[0].value)
    if text is None and anchors is None and value is None:
        # Going on would vouch for the old text, or pick a side of a fork, unasked.
        raise InvalidInput("The editor saved nothing", hint="Choose again.")
    _print_revised(call, call.memory.revise(ids, text, anchors=anchors, value=value))


def _take_side(call: Invocation, item: ReviewItem, side: Side) -> None:
    # Two sides may have one text and differ only in these fields, so they are passed too.
    # Anchors are not: passing them would confirm code that the person has not looked at.
    names = ("title", "kind", "tags", "key", "value", "expires")
    fields = {name: getattr(side, name) for name in names}
    _print_revised(call, call.memory.revise(item.revisions, side.body, **fields))


def _print_revised(call: Invocation, saved: Saved) -> None:
    say("\n".join(saved_lines(saved, f"{call.verb('Revised', 'revise')} as {saved.id}.")))


def _ask(question: str) -> str:
    return str(click.prompt(question, default="", show_default=False)).strip()


def _edited(item: ReviewItem) -> str | None:
    try:
        return click.edit(item.sides[0].body if item.sides else "", extension=".md")
    except click.ClickException as error:
        raise PumiceError(error.message, hint="Set EDITOR, or type the text here.") from error
