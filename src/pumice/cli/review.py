"""`pumice review`: the list of what needs a decision, and the walk through it."""

from collections.abc import Iterable
from itertools import groupby

import click

from pumice.cli.invocation import Invocation, command, offering
from pumice.cli.output import is_interactive, say, warn
from pumice.errors import InvalidInput, PumiceError
from pumice.memory.results import Review, ReviewItem, Saved, Side
from pumice.memory.review import LEARNED
from pumice.memory.review_text import confirmed_lines, group_lines, review_blocks, summary_lines
from pumice.memory.text import saved_lines
from pumice.records.reasons import STALE, Reason
lazy from pumice.memory.review_formats import as_github, as_markdown

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


@command(writes=True)
@click.argument("ids", nargs=-1, metavar="[ID...]", shell_complete=offering("memories"))
@click.option(
    "--check", is_flag=True, help="Ask nothing; exit 1 if anything needs review or cannot be read."
)
@click.option(
    "--base", metavar="REF", help="Only what was broken since the merge base; count the rest."
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "github", "markdown"]),
    default="text",
    help="github annotates lines in Actions, and markdown suits a job's summary.",
)
@click.option("--learned", is_flag=True, help="Keep or drop what agents saved unasked.")
def review(
    call: Invocation, ids: list[str], check: bool, base: str | None, form: str, learned: bool
) -> None:
    """Show what needs a decision, the most doubtful first. Ids show those alone, in full.

    On a terminal, it asks whether to confirm, revise or retire each memory. Of a fork, type the
    number of the text to keep.
    """
    # A check writes nothing, and so needs no home.
    memory = call._replace(dry_run=call.dry_run or check or form != "text").memory
    result = memory.review(ids, learned=learned, base=base)
    if form != "text" and not call.as_json:
        say(as_github(result) if form == "github" else as_markdown(result))
    elif result.items and is_interactive() and not (check or call.as_json):
        warn(result.diagnostics)
        _walk(call, result.items)
    else:
        call.answer(result, lambda _: _print_review(result, full=bool(ids)))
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


def _print_review(result: Review, *, full: bool) -> None:
    blocks, advice = review_blocks(result.items, full=full)
    _print("\n\n".join(filter(None, [*blocks, advice])).splitlines())
    if result.base or not (result.items and result.complete):
        say("\n" * bool(result.items) + "\n".join(summary_lines(result)))


def _print(lines: Iterable[str]) -> None:
    for line in lines:
        say(line, style="bold" if line.startswith("[") else _DIFF_STYLES.get(line[:1], ""))


def _walk(call: Invocation, items: list[ReviewItem]) -> None:
    for _, together in groupby(items, lambda item: item.group or item.id):
        group = list(together)
        choice = "each"
        if len(group) > 1:
            choice = _settle(call, group, items)
        for item in group if choice == "each" else ():
            if (choice := _settle(call, [item], items)) == "quit":
                break
        if choice == "quit":
            return


def _settle(call: Invocation, group: list[ReviewItem], items: list[ReviewItem]) -> str:
    """Show memories, and ask until a choice for all of them has been carried out."""
    item = group[0]
    # Settling one side of a conflict settles the other.
    if item.reason == Reason.CONFLICT and call.memory.show(item.id).state != Reason.CONFLICT:
        return "skip"
    say(f"\n{items.index(item) + 1} of {len(items)}", style="dim")
    _print(group_lines(group))
    sides = _numbered_sides(item)
    while True:
        choice = _choose([*sides, *_choices(group), "skip", "quit"])
        try:
            if choice in sides:
                _take_side(call, item, sides[choice])
            else:
                _carry_out(call, group, choice.removesuffix(" all"))
            return choice
        except PumiceError as error:
            say(str(error), style="red")


def _choices(group: list[ReviewItem]) -> list[str]:
    item = group[0]
    if item.reason == LEARNED:
        return ["keep", "drop", "revise"]
    can_confirm = all(i.reason in STALE and all(c.can_confirm for c in i.changes) for i in group)
    if len(group) > 1:
        return [*["confirm all"] * can_confirm, "retire all", "each"]
    is_quotable = can_confirm and all(change.lasting for change in item.changes)
    return [*["confirm"] * can_confirm, *["evidence"] * is_quotable, "revise", "retire"]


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


def _carry_out(call: Invocation, group: list[ReviewItem], choice: str) -> None:
    item, ids = group[0], [id for item in group for id in item.revisions or [item.id]]
    if choice in ("confirm", "evidence"):
        lasting = [c.lasting for c in item.changes if c.lasting and choice == "evidence"]
        root = call.memory.workspace().project.checkout.root
        quotes = [{"file": f"{root / e.file}::{e.place}", "quote": e.quote} for e in lasting]
        confirmed = call.memory.confirm(ids, evidence=quotes)
        _print(confirmed_lines(confirmed, call.verb("Confirmed", "confirm")))
    elif choice == "keep":
        call.memory.keep(ids)
        say(f"{call.verb('Kept', 'keep')} {item.id}.")
    elif choice == "drop":
        call.memory.retire(ids, "Dropped in review.")
        say(f"{call.verb('Dropped', 'drop')} {item.id}.")
    elif choice == "retire":
        call.memory.retire_many(ids, _ask("Why (optional)"))
        say(f"{call.verb('Retired', 'retire')} {', '.join(item.id for item in group)}.")
    elif choice == "revise":
        _revise(call, item, ids)


def _revise(call: Invocation, item: ReviewItem, ids: list[str]) -> None:
    gone = {c.anchor for c in item.changes if not (c.can_confirm or c.quote)}
    # A renamed symbol needs a new anchor, and most often no new text.
    text = _ask(f"New text (empty {'keeps it' if gone else 'opens an editor'})") or None
    if text is None and not gone:
        text = _edited(item)
    anchors = value = evidence = None
    if any(change.quote and not change.can_confirm for change in item.changes):
        file = _ask("File to quote (empty for no evidence)")
        evidence = [{"file": file, "quote": _ask("Quote")}] if file else []
    if gone:
        anchors = [anchor for anchor in call.memory.show(item.id).anchors if anchor not in gone]
        anchors += filter(None, [_ask("New anchor (empty for none)")])
    if item.reason == Reason.CONFLICT:
        value = click.prompt(item.sides[0].key, default=item.sides[0].value)
    if text is None and anchors is None and value is None and not evidence:
        # Going on would vouch for the old text, or pick a side of a fork, unasked.
        raise InvalidInput("The editor saved nothing", hint="Choose again.")
    _print_revised(
        call, call.memory.revise(ids, text, anchors=anchors, value=value, evidence=evidence)
    )


def _take_side(call: Invocation, item: ReviewItem, side: Side) -> None:
    # Two sides may have one text and differ only in these fields, so they are passed too.
    # Anchors are not: passing them would confirm code that the person has not looked at.
    names = ("title", "kind", "tags", "when", "applies_to", "key", "value", "expires")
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
