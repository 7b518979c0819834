"""Printing. Saved text may hold terminal escapes, so none of it is printed as it is."""

import json
import sys
from collections.abc import Iterable

import click

lazy from pumice.privacy.fence import printable


def print_json(value: object) -> None:
    sys.stdout.write(json.dumps(_plain(value), ensure_ascii=False) + "\n")
    sys.stdout.flush()


def print_fenced(text: str, budget: int | None) -> None:
    """Print text for a model, with a final newline unless that would break the budget."""
    click.echo(text, nl=budget is None or len(text.encode()) < budget)


def say(text: str = "", *, error: bool = False, style: str = "") -> None:
    """Print a line in `style`: bold, dim or a colour."""
    text = printable(text)
    if style in ("bold", "dim"):
        text = click.style(text, bold=style == "bold" or None, dim=style == "dim" or None)
    elif style:
        text = click.style(text, fg=style)
    click.echo(text, err=error)


def say_preview(preview: str) -> None:
    """Print the note that a dry run would write."""
    if preview:
        say(f"\n{preview.rstrip()}")


def warn(diagnostics: Iterable[str]) -> None:
    for line in diagnostics:
        say(f"warning: {line}", error=True, style="yellow")


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _plain(value: object) -> object:
    """Turn a result into dictionaries and lists."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
