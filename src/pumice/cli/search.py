"""Commands that find and read notes of every kind."""

import sys
from typing import Any

import click

from pumice.cli.invocation import Count, Invocation, command, narrowing, offering, options
from pumice.cli.output import say
from pumice.search.results import Found, NoteText
from pumice.search.text import abridged, found_text, reading_text, result_text, surroundings
from pumice.vault import READ_BUDGET, Vault

_reach = options(
    click.option(
        "--vault",
        metavar="DIR",
        help="Any folder of Markdown, which is only read.",
        shell_complete=offering("folders"),
    ),
    click.option("--all-projects", is_flag=True, help="Other projects' notes too."),
)


@command()
@click.argument("query", nargs=-1, required=True, metavar="QUERY")
@_reach
@narrowing
def search(call: Invocation, query: list[str], vault: str | None, **question: Any) -> None:
    """Find notes of every kind.

    It covers this project's notes, your own, and the folders in the setting search.include.
    Put -- before a QUERY that starts with a dash.
    """
    found = _vault(call, vault).search(" ".join(query), **question)
    call.answer(found if call.as_json else abridged(found), _print_found)


@command()
@click.argument("path")
@click.option("--section", metavar="HEADING", help="Only the text under this heading.")
@click.option("--offset", type=Count(0), default=0, help="Where the last answer said to go on.")
@click.option("--budget", type=Count(), default=READ_BUDGET, metavar="BYTES", help="The most text.")
@_reach
def read(call: Invocation, path: str, vault: str | None, **part: Any) -> None:
    """Show a note or one section, with its links and backlinks."""
    call.answer(_vault(call, vault).read(path, **part), _print_reading)


def _vault(call: Invocation, folder: str | None) -> Vault:
    path = None if folder is None else call.located(folder)
    return Vault(path, project=call.folder, progress=_progress if sys.stderr.isatty() else None)


def _progress(done: int, total: int) -> None:
    line = f"Indexing {done:,} of {total:,} notes"
    click.echo(f"\r{line}" if done < total else f"\r{' ' * len(line)}\r", nl=False, err=True)


def _print_found(found: Found) -> None:
    if not sys.stdout.isatty():
        # Piped output may go to a model, so it gets the fence.
        click.echo(found_text(found._replace(diagnostics=[])))
        return
    for result in found.results:
        path, title, *rest = result_text(result).split("\n")
        say(title, style="bold")
        say(path, style="dim")
        say("\n".join([*rest, ""]))
    if not found.results:
        say("No note matches.")


def _print_reading(reading: NoteText) -> None:
    if not sys.stdout.isatty():
        click.echo(reading_text(reading._replace(diagnostics=[])))
        return
    say(reading.text)
    for block in surroundings(reading):
        say(f"\n{block}", style="dim")
