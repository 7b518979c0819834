"""Setting some of a note's properties, and keeping every other byte."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress

from pumice.errors import InvalidNote
from pumice.notes.frontmatter import (
    list_of,
    read_properties,
    split_note,
    write_properties,
)
lazy from pumice.notes.yaml_tree import Properties, comments_after_scalars

type Property = str | int | float | bool | Sequence[str]

# A name, then its indented or listed lines, which blank lines and comments may interrupt.
_ENTRY = (
    r"""(?m)^["']?{}["']?[ \t]*:.*\n"""
    r"(?:(?:[ \t]*+(?:#.*|\r)?\n)*+(?:[ \t]++[^\s#]|-(?=\s)).*\n)*"
)


def property_lines(name: str, value: Property) -> str:
    """Return one property as YAML. An empty list is written, and an empty text is not."""
    lines = write_properties({name: value}).removeprefix("---\n").removesuffix("---\n")
    return f"{name}: []\n" if value == [] else lines


def frontmatter(properties: Mapping[str, Property]) -> str:
    """Return the properties between their fences, empty lists included."""
    return f"---\n{''.join(property_lines(*item) for item in properties.items())}---\n"


def with_properties(
    note: str, wanted: Mapping[str, Property], dropped: Iterable[str], gone: Collection[str] = ()
) -> str:
    """Return the note with these values. People add to lists, so those lose only what is `gone`.

    Properties that cannot be read, or be edited without harm to others, are left as they are.
    """
    block, _ = split_note(note)
    start = note.find("\n") + 1
    newline = "\r\n" if note[:start].endswith("\r\n") else "\n"
    with suppress(InvalidNote):
        if block is None or (present := read_properties(block)) is None:
            return note
        edited, expected = block, dict(present)
        for name, value in {**dict.fromkeys(dropped, ""), **wanted}.items():
            lines = _new_lines(name, value, present, gone)
            if lines is not None:
                edited = _spliced(edited, name, lines, newline)
                expected.pop(name, None)
                expected |= read_properties(lines) or {}
        if read_properties(edited) == expected:
            return note[:start] + edited + note[start + len(block) :]
    return note


def _new_lines(
    name: str, value: Property, present: Properties, gone: Collection[str]
) -> str | None:
    """Return a property's lines as they should be, or None if it is right as it is."""
    if isinstance(value, list):
        held = list_of(present, name)
        if name in present and set(value) <= set(held) and set(held).isdisjoint(gone):
            return None
        value = list(dict.fromkeys([*(item for item in held if item not in gone), *value]))
        # Sorted, so that two machines write the same bytes whichever source each saw first.
        value = sorted(value) if name == "source_notes" else value
    lines = property_lines(name, value)
    return None if (read_properties(lines) or {}).get(name) == present.get(name) else lines


def _spliced(block: str, name: str, lines: str, newline: str) -> str:
    entry = re.search(_ENTRY.format(re.escape(name)), block)
    start, end = entry.span() if entry else (len(block), len(block))
    rows = lines.split("\n")[:-1]
    if rows and "#" in block[start:end]:
        rows = _with_comments(rows, block[start:end])
    return block[:start] + "".join(row + newline for row in rows) + block[end:]


def _with_comments(rows: list[str], old: str) -> list[str]:
    """Put each comment of the old lines after its item, or else after the property's first row."""
    items = [value for value, _ in comments_after_scalars("\n".join(rows))[1:]]
    places = {item: row for row, item in enumerate(items, 1)} if rows[1:] else {}
    commented = list(rows)
    for index, (value, comments) in enumerate(comments_after_scalars(old)):
        commented[places.get(value, 0) if index else 0] += comments
    return commented
