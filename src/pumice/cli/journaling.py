"""Commands that write the journal."""

import click

from pumice.cli.invocation import Invocation, command
from pumice.cli.output import say, warn


@click.group()
def log() -> None:
    """Write to the journal in your own vault."""


@command(writes=True, group=log)
@click.option("--input", "file", metavar="FILE", required=True, help="JSON; - is stdin.")
def session(call: Invocation, file: str) -> None:
    """Write the note of an agent's session, or update it."""
    from pumice.cli.json_input import read_input
    from pumice.journal.session_input import log_sessions

    items, is_list = read_input(file, call.folder)
    results = log_sessions(call.memory.workspace(), items)

    def present(_: object) -> None:
        for written in results:
            say(f"{call.verb('Wrote', 'write')} {written.file}")
            if written.redactions:
                say(f"Replaced by [redacted]: {', '.join(written.redactions)}.")
            if written.preview:
                say(f"\n{written.preview.rstrip()}")
        if is_list:
            warn(dict.fromkeys(line for written in results for line in written.diagnostics))

    call.answer(results if is_list else results[0], present)
