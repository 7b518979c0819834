"""Commands that read memory."""

import sys
from typing import Any

import click

from pumice.cli.invocation import Count, Invocation, command, narrowing, offering
from pumice.cli.output import print_fenced, say
from pumice.memory.results import Recalled, Shown, Side
from pumice.memory.text import file_and_line, hit_text, recalled_text, withheld_text
from pumice.records.model import LEARNED_LABEL, REPOSITORY_LABEL
from pumice.records.reasons import NEEDS_REVIEW, Reason

_budget = click.option(
    "--budget", type=Count(), metavar="BYTES", help="Abridge or drop items to fit this size."
)


@command()
@click.argument("query", nargs=-1, metavar="[QUERY]")
@click.option(
    "--file",
    metavar="PATH",
    help="Only memories tied to this file or naming it.",
    shell_complete=offering("files"),
)
@click.option("--kind", metavar="KIND", help="Only this kind.", shell_complete=offering("kinds"))
@narrowing
@_budget
def recall(call: Invocation, query: list[str], **question: Any) -> None:
    """Find the memories that answer a question and still hold.

    With no QUERY, the newest come first.
    """
    recalled = call.memory.recall(" ".join(query), **question)
    call.answer(recalled, lambda result: _print_recalled(result, question["budget"]))


@command()
@_budget
def brief(call: Invocation, budget: int | None) -> None:
    """Print what an agent is told when it starts."""
    call.answer(call.memory.brief(budget), lambda result: print_fenced(result.text, budget))


@command("list")
@click.option("--all", "everything", is_flag=True, help="Add the retired ones.")
def list_memories(call: Invocation, everything: bool) -> None:
    """List this project's memories and the personal ones."""
    call.answer(call.memory.list(all=everything), _print_list)


@command()
@click.argument("id", shell_complete=offering("memories"))
def show(call: Invocation, id: str) -> None:
    """Show a memory's text, evidence, anchors and history."""
    call.answer(call.memory.show(id), _print_shown)


def _print_recalled(recalled: Recalled, budget: int | None) -> None:
    if not sys.stdout.isatty():
        # Piped output may go to a model, so it gets the fence.
        print_fenced(recalled_text(recalled._replace(diagnostics=[]), budget).text, budget)
        return
    for hit in recalled.results:
        heading, _, rest = hit_text(hit).partition("\n")
        say(heading, style="dim")
        say(f"{rest}\n")
    for item in recalled.withheld:
        say(withheld_text(item), style="yellow")
    if any(item.reason in NEEDS_REVIEW for item in recalled.withheld):
        say("Run `pumice review` to settle what is withheld.")
    if recalled.omitted:
        say(f"{recalled.omitted} more left out to fit the budget.")
    elif not (recalled.results or recalled.withheld):
        say("No memory matches.")


def _print_list(listed: Recalled) -> None:
    lines = []
    for hit in listed.results:
        notes = " (personal)" * hit.personal + " (pinned)" * hit.pinned + " (learned)" * hit.learned
        notes += " (repository)" * hit.repository
        lines.append(f"{hit.id}  {hit.freshness:<14}  {hit.kind:<10}  {hit.title}{notes}")
    if lines:
        say("\n".join(lines))
    for item in listed.withheld:
        notes = " (repository)" * item.repository
        say(f"{item.id}  {item.reason:<26}  {item.title}{notes}", style="yellow")
    if not (listed.results or listed.withheld):
        say('No memories yet. Save one with `pumice remember "..."`.')
    for line in listed.reminders:
        say(line, style="yellow")


def _origin(side: Side) -> str:
    return ", ".join(filter(None, (side.created, side.author, side.agent)))


def _print_shown(shown: Shown) -> None:
    current = [side for side in shown.history if side.current]
    say(shown.title, style="bold")
    # A forked memory has several texts. None is shown here, as the history below has them all.
    says_more = shown.state != Reason.FORKED and shown.body.removesuffix(".") != shown.title
    say(f"\n{shown.body}\n" if says_more else "")
    state = f"{shown.state}: {shown.detail}" if shown.detail else shown.state
    facts = {
        "id": shown.id,
        "kind": shown.kind + ", pinned" * shown.pinned + f", {LEARNED_LABEL}" * shown.learned,
        "state": state,
        "evidence": "\n".join(f"{file_and_line(e)}  {e.quote}" for e in shown.evidence),
        "anchors": ", ".join(shown.anchors),
        "when": "\n".join(shown.when),
        "applies": ", ".join(shown.applies_to),
        "tags": ", ".join(shown.tags),
        "key": ", ".join(f"{side.key} = {side.value}" for side in current if side.key),
        "saved": "; ".join(map(_origin, current)),
        "file": shown.file + f" ({REPOSITORY_LABEL})" * shown.repository,
    }
    for name, value in facts.items():
        if value:
            say(f"{name:<8} {value}".replace("\n", "\n" + " " * 9))
    if len(shown.history) + len(shown.absent) > 1:
        say("\nHistory", style="bold")
        for side in shown.history:
            past = f"{side.status}, for other code" if side.elsewhere else "replaced"
            status = f"{side.status}, current" if side.current else past
            say(f"{side.id}  {status}  {_origin(side)}", style="dim")
            say("  " + side.body.replace("\n", "\n  "))
        if shown.absent:
            say(f"Not on this machine: {', '.join(shown.absent)}")
