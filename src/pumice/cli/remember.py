"""Commands that change memory."""

from typing import Any

import click

from pumice.api import Memory
from pumice.cli.invocation import Invocation, command, input_option, offering, options
from pumice.cli.output import is_interactive, say, warn
from pumice.errors import InvalidInput, PumiceError
from pumice.memory.results import Confirmed, Forgotten, Hit, Pinned, Saved, Withheld
from pumice.memory.review_text import confirmed_lines
from pumice.memory.text import saved_lines
from pumice.records.model import KINDS
lazy from pumice.cli.json_input import read_input, read_piped_text

_MAX_TITLES = 10
_ids = click.argument(
    "ids", nargs=-1, required=True, metavar="ID...", shell_complete=offering("memories")
)
_evidence = click.option(
    "--evidence",
    nargs=2,
    multiple=True,
    metavar="PATH QUOTE",
    help="A short exact quote of the code that makes it true. Up to 5.",
    shell_complete=offering("files"),
)
_everywhere = click.option(
    "--everywhere",
    is_flag=True,
    help="Also on branches that still have the old code.",
)
_describing = options(
    click.option("--title", help="A short name. By default, the start of the text."),
    click.option(
        "--kind",
        metavar="KIND",
        help=f"{', '.join(KINDS)}. A new memory is a {KINDS[0]}.",
        shell_complete=offering("kinds"),
    ),
    _evidence,
    click.option(
        "--when",
        multiple=True,
        metavar="TEXT",
        help="A task or symptom that calls for it. A `command` in backticks is literal. Up to 5.",
    ),
    click.option(
        "--applies-to",
        multiple=True,
        metavar="GLOB",
        help="Files that bring it up, such as 'migrations/*.sql'. Repeatable.",
    ),
    click.option(
        "--anchor",
        "anchors",
        multiple=True,
        metavar="ANCHOR",
        help="The code that it describes: PATH::Symbol, PATH:10-24 or PATH. Repeatable.",
        shell_complete=offering("anchors"),
    ),
    click.option(
        "--tag",
        "tags",
        multiple=True,
        metavar="TAG",
        help="A label to narrow recall by. Repeatable.",
    ),
    click.option("--key", help="What it settles. Memories that differ in a key's value conflict."),
    click.option("--value", help="The value that it gives the key."),
    click.option("--expires", metavar="DATE", help="The last day on which it holds, or `never`."),
    click.option("--personal", is_flag=True, help="True of you, in every project."),
    click.option("--local", is_flag=True, help="Never leaves this machine."),
)


@command(writes=True)
@click.argument("text", required=False)
@_describing
@click.option("--learned", is_flag=True, help="For agents: nobody asked for it to be saved.")
@click.option("--verified", "feature", metavar="FEATURE_ID", help="Record that a feature works.")
@input_option()
def remember(
    call: Invocation, text: str | None, file: str | None, feature: str | None, **fields: Any
) -> None:
    """Save a decision, a pitfall or a convention.

    Quote the code that makes it true, and it is withheld once that is gone. With - as TEXT, the
    text is read from standard input.

    For example: `pumice remember "Prices are integer cents." --evidence money.py "amount * 100"`
    """
    if (text is None) == (file is None):
        raise click.UsageError("Give either TEXT or --input")
    if feature is not None:
        if file is not None:
            raise click.UsageError("Give --verified with TEXT, not with --input")
        saved = call.memory.verified(feature, _text(text) or "", **_given(fields))
        call.answer(saved, print_saved)
        return
    if file is None:
        call.answer(call.memory.remember(_text(text) or "", **_given(fields)), print_saved)
        return
    items, is_list = read_input(file, call)
    _answer_saved(call, call.memory.remember_many(items, **_given(fields)), is_list=is_list)


@command(writes=True)
@_ids
@click.option("--text", help="The corrected text; - is stdin.")
@_describing
@click.option("--no-evidence", is_flag=True, help="Drop the evidence.")
@click.option("--no-anchors", is_flag=True, help="Drop the anchors.")
@_everywhere
def revise(call: Invocation, ids: list[str], text: str | None, **fields: Any) -> None:
    """Correct a memory, naming its current revisions.

    What is not given is inherited. New text vouches for today's code.
    """
    _require_ids(ids, "--text")
    for name, flag in (("evidence", "--evidence"), ("anchors", "--anchor")):
        if fields.pop(f"no_{name}"):
            if fields[name]:
                raise click.UsageError(f"Give either {flag} or --no-{name}")
            fields[name] = []
    call.answer(call.memory.revise(ids, _text(text), **_given(fields)), print_saved)


@command(writes=True)
@_ids
@click.option("--reason", help="Why it is no longer true.")
@_everywhere
def retire(call: Invocation, ids: list[str], reason: str | None, everywhere: bool) -> None:
    """Say that a memory is no longer true. Its history stays."""
    _require_ids(ids, "--reason")
    saved = call.memory.retire_many(ids, reason, everywhere=everywhere)
    if call.as_json:
        _answer_saved(call, saved, is_list=len(saved) > 1)
        return
    for item in saved:
        print_saved(item, f"{call.verb('Retired', 'retire')} as {item.id}: {item.title}")


@command(writes=True)
@click.argument("ids", nargs=-1, metavar="[ID...]", shell_complete=offering("changed_memories"))
@click.option(
    "--file",
    metavar="PATH",
    help="Every memory withheld for a change to this file.",
    shell_complete=offering("files"),
)
@_evidence
def confirm(
    call: Invocation, ids: list[str], file: str | None, evidence: list[tuple[str, str]]
) -> None:
    """Say that a memory is still true of today's code."""
    if bool(ids) == (file is not None):
        raise click.UsageError("Give either ids or --file")

    def present(result: Confirmed) -> None:
        say("\n".join(confirmed_lines(result, call.verb("Confirmed", "confirm"))))

    call.answer(call.memory.confirm(ids, file=file, evidence=evidence), present)


@command(writes=True)
@click.argument("id", shell_complete=offering("memories"))
def pin(call: Invocation, id: str) -> None:
    """Keep a memory in the brief."""
    _answer_pinned(call, call.memory.pin(id))


@command(writes=True)
@click.argument("id", shell_complete=offering("pinned_memories"))
def unpin(call: Invocation, id: str) -> None:
    """Stop keeping a memory in the brief."""
    _answer_pinned(call, call.memory.unpin(id))


@command(writes=True)
@click.argument("ids", nargs=-1, metavar="[ID...]", shell_complete=offering("memories"))
@click.option("--all", "everything", is_flag=True, help="This project's memories and handoffs.")
@click.option("--yes", is_flag=True, help="Do not ask.")
def forget(call: Invocation, ids: list[str], everything: bool, yes: bool) -> None:
    """Erase a memory with its history, or a handoff, for good.

    It asks first, and names the shared vaults that this affects. To keep the history, retire it.
    """
    if bool(ids) == everything:
        raise click.UsageError("Give either ids or --all")
    asks = not (yes or call.dry_run)
    result = Memory(call.folder, dry_run=asks or call.dry_run).forget(ids, all=everything)
    if asks and (result.forgotten or result.shared):
        question = f"This erases {_what_is_erased(result)}"
        if not is_interactive():
            raise InvalidInput(question, hint="Add --yes to go ahead, or retire it instead.")
        _name_memories(call, result.forgotten)
        if not click.confirm(f"{question}. Go ahead?", err=True):
            raise PumiceError("Nothing was erased", hint="To keep the history, retire it instead.")
        # An agent may have saved more while the question was open.
        result = call.memory.forget(result.forgotten, clear_bank=everything)
    call.answer(result, lambda _: say(f"{call.verb('Erased', 'erase')} {_what_is_erased(result)}."))


def print_saved(saved: Saved, done: str = "") -> None:
    say("\n".join(saved_lines(saved, done)))
    if saved.preview:
        say(f"\n{saved.file}\n{saved.preview}", style="dim")


def _answer_saved(call: Invocation, saved: list[Saved], *, is_list: bool) -> None:
    def present(items: list[Saved]) -> None:
        for item in items:
            print_saved(item)
        warn(items[0].diagnostics if items else ())

    if is_list:
        call.answer(saved, present)
    else:
        call.answer(saved[0], print_saved)


def _answer_pinned(call: Invocation, result: Pinned) -> None:
    verb = call.verb("Pinned", "pin") if result.pinned else call.verb("Unpinned", "unpin")
    call.answer(result, lambda _: say(f"{verb} {result.id}: {result.title}"))


def _name_memories(call: Invocation, memories: list[str]) -> None:
    listed, asked = call.memory.list(all=True), set(memories)
    named: list[Hit | Withheld] = [*listed.results, *listed.withheld]
    lines = [f"{each.id}  {each.title}" for each in named if each.memory in asked]
    lines += [f"{h.id}  {h.title}" for h in call.memory.handoffs().results if h.id in asked]
    for line in lines[:_MAX_TITLES]:
        say(line, error=True)
    if len(lines) > _MAX_TITLES:
        say(f"and {len(lines) - _MAX_TITLES:,} more", error=True)


def _what_is_erased(result: Forgotten) -> str:
    handoffs, files = len(result.handoffs), len(result.files)
    count = len(result.forgotten) - handoffs
    shared = f", also for everyone who uses {' and '.join(result.shared)}" if result.shared else ""
    erased = [f"{count} {'memory' if count == 1 else 'memories'}"] if count or not handoffs else []
    erased += [f"{handoffs} handoff{'s' * (handoffs != 1)}"] if handoffs else []
    return f"{' and '.join(erased)} in {files} file{'s' * (files != 1)}{shared}"


def _require_ids(ids: list[str], option: str) -> None:
    if any(" " in id.strip() for id in ids[1:]):
        raise click.UsageError(f"Only ids go here. Put {option} before the text")


def _text(text: str | None) -> str | None:
    if text != "-":
        return text
    return read_piped_text()


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value not in (None, (), False)}
