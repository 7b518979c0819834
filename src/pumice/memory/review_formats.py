"""A review as GitHub's workflow commands, and as Markdown for a job's summary."""

import re
from collections.abc import Iterator

from pumice.memory.results import Review, ReviewItem
from pumice.memory.review_text import group_lines, summary_lines
from pumice.notes.pages import inline_text
from pumice.privacy.fence import printable

# GitHub drops a step's whole summary if it is over 1 MiB.
_MAX_SUMMARY_BYTES = 900_000
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def as_github(review: Review) -> str:
    """Every line is a command, as the runner would obey a `##[` anywhere in a plain line."""
    lines = [
        _command("error", _explained(item), title=f"Memory: {item.title}", file=file, line=line)
        for item in review.items
        for file, line in dict.fromkeys(_places(item))
    ]
    lines += (_command("warning", text) for text in review.diagnostics)
    level = "notice" if review.complete else "error"
    return "\n".join([*lines, _command(level, " ".join(summary_lines(review)), title="Pumice")])


def as_markdown(review: Review) -> str:
    """Users' text is escaped in a heading, and is otherwise inside a code block."""
    blocks, room = ["## Pumice", " ".join(summary_lines(review))], _MAX_SUMMARY_BYTES
    if review.diagnostics:
        blocks.append(_code_block("\n".join(review.diagnostics), "text"))
    for shown, item in enumerate(review.items):
        title = inline_text(printable(item.title))
        block = f"### {title}\n\n{_code_block(_explained(item), 'diff')}"
        if (room := room - len(block.encode(errors="backslashreplace"))) < 0:
            blocks.append(f"{len(review.items) - shown} more do not fit here.")
            break
        blocks.append(block)
    return "\n\n".join(blocks)


def _explained(item: ReviewItem) -> str:
    return "\n".join([*group_lines([item]), item.next_step])


def _places(item: ReviewItem) -> Iterator[tuple[str, int | None]]:
    """Yield the lines of code that broke a memory. Its own note stands in for code that is gone."""
    places = [(change.file, change.line) for change in item.changes if change.line]
    yield from places
    if item.note and (item.edited or not places):
        yield item.note, item.note_line
    elif not places:
        yield next((change.file for change in item.changes), ""), None


def _command(name: str, message: str, **properties: str | int | None) -> str:
    given = ((key, printable(str(value))) for key, value in properties.items() if value)
    listed = ",".join(f"{key}={value.translate(_IN_PROPERTY)}" for key, value in given)
    return f"::{f'{name} {listed}'.rstrip(' ')}::{printable(message).translate(_IN_MESSAGE)}"


def _code_block(text: str, language: str) -> str:
    text = printable(text)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"
