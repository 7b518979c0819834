"""Commands that write the journal."""

import click


@click.group()
def log() -> None:
    """Write to the journal in your own vault."""
