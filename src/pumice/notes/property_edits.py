"""Setting some of a note's properties, and keeping every other byte."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from pumice.errors import InvalidNote
from pumice.notes.frontmatter import list_of, read_properties, split_note, write_properties

Property: TypeAlias = str | int | float | bool | Sequence[str]

# A name, then its indented or listed lines, which blank lines and comments may interrupt.
_ENTRY = r"""(?m)^["']?{}["']?[ \t]*:.*\n(?:(?:(?:\#.*|\r)?\n)*+[ \t-].*\n)*"""


def property_lines(name: str, value: Property) -> str:
    """Return one property as YAML. An empty list is written, and an empty text is not."""
    lines = write_properties({name: value}).removeprefix("---\n").removesuffix("---\n")
    return f"{name}: []\n" if value == [] else lines


def frontmatter(properties: Mapping[str, Property]) -> str:
    """Return the properties between their fences, empty lists included."""
    return f"---\n{''.join(property_lines(*item) for item in properties.items())}---\n"


def with_properties(note: str, wanted: Mapping[str, Property], dropped: Iterable[str]) -> str:
    """Return the note with these values. Lists only grow, as a person may have added to them.

    Properties that cannot be read, or be edited without harm to others, are left as they are.
    """
    block, _ = split_note(note)
    try:
        present = read_properties(block) if block else None
        if not block or present is None:
            return note
        edited, changes = block, {**dict.fromkeys(dropped, ""), **wanted}
        for name, value in changes.items():
            if isinstance(value, list):
                held = list_of(present, name)
                if name in present and set(value) <= set(held):
                    continue
                value = list(dict.fromkeys([*held, *value]))
                # Two machines learn of the same sources in different orders.
                value = sorted(value) if name == "source_notes" else value
            lines = property_lines(name, value)
            if (read_properties(lines) or {}).get(name) != present.get(name):
                edited = _spliced(edited, name, lines)
        after = read_properties(edited) or {}
    except InvalidNote:
        return note
    if any(after.get(name) != present[name] for name in present.keys() - changes.keys()):
        return note
    return note.replace(block, edited, 1)


def _spliced(block: str, name: str, lines: str) -> str:
    lines = lines.replace("\n", "\r\n") if block.endswith("\r\n") else lines
    entry = re.search(_ENTRY.format(re.escape(name)), block)
    return block[: entry.start()] + lines + block[entry.end() :] if entry else block + lines
