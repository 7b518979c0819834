"""Commands that bring memories in from other tools, and take them out as a vault."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from pumice.cli.invocation import Invocation, command, offering
from pumice.cli.output import say
from pumice.memory.outcome import redaction_lines
lazy from pumice.importers.run import Imported, Progress, import_from
lazy from pumice.memory.export import Exported
lazy from pumice.memory.export import export as export_to

_TOOLS = (
    "forgeflow",
    "quicksilver",
    "vault-writer",
    "kimi",
    "claude-memory",
    "basic-memory",
    "adr",
)
_PROGRESS_STEP = 50


@command("import", writes=True)
@click.argument("tool", type=click.Choice(_TOOLS), metavar="TOOL")
@click.argument("path", shell_complete=offering("files"))
def import_(call: Invocation, tool: str, path: str) -> None:
    """Bring in what another tool keeps at PATH, which is only read.

    TOOL is forgeflow, quicksilver, vault-writer, kimi, claude-memory, basic-memory, or adr for a
    repository's decision records. Importing again adds only what is new.
    """
    with _progress() as progress:
        result = import_from(call.memory.workspace(), tool, call.located(path), progress)

    def present(result: Imported) -> None:
        for title in result.titles if call.dry_run else ():
            say(f"+ {title}")
        _print_counts(f"{call.verb('Imported', 'import')} {result.imported:,}", result)
        for line in redaction_lines(result.redactions):
            say(line)

    call.answer(result, present)


@command(writes=True)
@click.argument("vault", metavar="DIR", shell_complete=offering("folders"))
def export(call: Invocation, vault: str) -> None:
    """Write the project's memories and handoffs to DIR, as a vault."""

    def present(result: Exported) -> None:
        _print_counts(f"{call.verb('Exported', 'export')} {result.exported:,}", result)
        connect = shlex.join(["pumice", "connect", result.vault, "--project-id", result.project])
        say(f"To use it elsewhere: {connect}", style="dim")

    call.answer(export_to(call.memory.workspace(), call.located(vault)), present)


def _print_counts(done: str, result: Imported | Exported) -> None:
    for source, reason in result.skipped:
        say(f"Skipped {source}: {reason}.", style="yellow")
    say(f"{done}, {result.unchanged:,} unchanged, {len(result.skipped):,} skipped.")


@contextmanager
def _progress() -> Iterator[Progress]:
    """Keep one line of progress on a terminal, and clear it at the end."""
    shown = ""

    def show(line: str) -> None:
        nonlocal shown
        if sys.stderr.isatty():
            click.echo(f"\r{line.ljust(len(shown))}\r", err=True, nl=False)
        shown = line

    def report(done: int, total: int) -> None:
        if done % _PROGRESS_STEP == 0:
            show(f"Importing {done:,} of {total:,}" if total else f"Reading {done:,}")

    try:
        yield report
    finally:
        show("")
