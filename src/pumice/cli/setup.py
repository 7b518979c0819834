"""Commands that wire agents up, and check the wiring."""

from itertools import chain
from pathlib import Path
from typing import Any

import click

from pumice.agents.install import HOSTS, FileChange, Setup, set_up
from pumice.agents.setup.receipt import portable
from pumice.cli.invocation import Invocation, command
from pumice.cli.output import say
lazy from pumice.agents.doctor import Report, examine
lazy from pumice.journal.text import counted


@command(writes=True)
@click.option(
    "--host",
    "hosts",
    multiple=True,
    metavar="HOST",
    type=click.Choice(list(HOSTS)),
    help=f"Only this one: {', '.join(HOSTS)}.",
)
@click.option("--remove", is_flag=True, help="Undo what setup did. Your memories are kept.")
def setup(call: Invocation, hosts: list[str], remove: bool) -> None:
    """Give the coding agents on this machine their memory.

    It registers the MCP server, the hooks and the skill, and keeps your other settings. Run it
    again after moving Pumice or changing PUMICE_HOME.
    """
    result = set_up(hosts, remove=remove, dry_run=call.dry_run)
    call.answer(result, lambda _: _print_setup(call, result, remove))
    if any(host.error for host in result.hosts):
        raise click.exceptions.Exit(1)


@command()
def doctor(call: Invocation) -> None:
    """Check the agents' wiring, the connection and the index.

    It also shows what the hooks did lately, and exits with 1 if there is a problem.
    """
    report = examine(call.folder)
    call.answer(report, _print_report)
    if not report.ok:
        raise click.exceptions.Exit(1)


def _print_setup(call: Invocation, result: Setup, remove: bool) -> None:
    for host in result.hosts:
        if host.error:
            say(f"{host.host}: {host.error}", error=True, style="red")
            continue
        say(host.host, style="bold")
        for (action, place), parts in _by_place(host.changes).items():
            verb = call.verb(f"{action.capitalize()}d", action)
            line = f"  {verb} {portable(place)}"
            if place.name == "commands":
                say(f"{line}/{{{','.join(parts)}}}" if parts[1:] else f"{line}/{parts[0]}")
            else:
                say(f"{line}: {', '.join(parts)}" if parts else line)
        if not host.changes:
            say("  Nothing to remove." if remove else "  Already set up.")
        for note in host.notes:
            say(f"  {note}")
        if host.approve:
            say(f"  Left for you: {host.approve}", style="yellow")
    if not result.hosts:
        say("Nothing to remove.")
    elif not call.dry_run and any(host.changes for host in result.hosts):
        closing = "Your memories are kept." if remove else "`pumice doctor` checks the wiring."
        say(f"Restart any agent that is running. {closing}")
        if not remove:
            say("To start a repository's memory, ask your agent there to follow `pumice seed`.")


def _by_place(changes: list[FileChange]) -> dict[tuple[str, Path], list[str]]:
    """Give the slash commands one line between them."""
    places: dict[tuple[str, Path], list[str]] = {}
    for change in changes:
        file = Path(change.file)
        if file.parent.name == "commands":
            places.setdefault((change.action, file.parent), []).append(file.name)
        else:
            places[change.action, file] = change.parts
    return places


def _print_report(report: Report) -> None:
    for check in report.checks:
        mark, style = ("problem", "red") if check.fix else ("ok", "")
        say(f"{mark:8}{check.name:13}{check.detail}", style=style)
        if check.fix:
            say(f"{'':21}{check.fix}")
    timings = [
        f"{t.host} {t.event}: {t.median_ms} ms typically, {t.max_ms} ms at most,"
        f" in {counted(t.runs, 'run')}"
        for t in report.timings
    ]
    _print_section("Hook timings", timings or ["No hook has run yet."])
    _print_section("Recent failures", [f"{_when(run)}: {run['error']}" for run in report.failures])
    _print_section("Last given to an agent", [*chain(*map(_injections, report.injections))])


def _injections(run: dict[str, Any]) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for item in run["injected"]:
        by_reason.setdefault(item["why"], []).append(item["id"] or "a reminder to save decisions")
    return [f"{_when(run)}: {' '.join(ids)} ({why})" for why, ids in by_reason.items()]


def _print_section(title: str, lines: list[str]) -> None:
    if lines:
        say()
        say(title, style="bold")
    for line in lines:
        say(f"  {line}")


def _when(run: dict[str, Any]) -> str:
    return " ".join(filter(None, (run["time"], run["host"], run["event"])))
