"""A note's properties: finding the block, reading it as text, and writing it."""

import re
from collections.abc import Mapping, Sequence

from pumice.errors import InvalidInput, InvalidNote
from pumice.notes.dates import parse_day
lazy from pumice.notes.yaml_tree import Properties, Value, read_mapping

_OPENING_FENCE = r"---[ \t]*\r?\n"
_CLOSING_FENCE = r"\n---[ \t]*\r?(?:\n|\Z)"
# Whatever YAML 1.1 or 1.2 may read as a boolean, null, number or timestamp, and a little more.
_TYPED = (
    r"(?i)y|n|yes|no|on|off|true|false|null|\.inf|\.nan"
    r"|[\d_.][\d_.:e+-]*|e[+-]?\d+|0[box][\da-f_]*|\d{4}-\d\d?-\d\d?[t ].*"
)
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}


def split_note(text: str) -> tuple[str | None, str]:
    """Return the YAML between the fences (None if there are none) and the body, less any BOM."""
    text = text.removeprefix("\ufeff")
    opening = re.match(_OPENING_FENCE, text)
    # The search starts on the opening fence's own newline, so that an empty block is found.
    closing = opening and re.compile(_CLOSING_FENCE).search(text, opening.end() - 1)
    if not opening or not closing:
        return None, text
    return text[opening.end() : closing.start() + 1], text[closing.end() :]


def read_properties(block: str) -> Properties | None:
    """Return the properties with every scalar as text, or None if the block is not a mapping.

    Raises:
        InvalidNote: with the cause, and its line counted from the note's opening fence.
    """
    return read_mapping(block)


def text_of(properties: Mapping[str, Value], name: str) -> str:
    """Return a property that holds one value, or "" if it holds none."""
    # Obsidian turns text into a list when another note uses the same name for a list.
    items = list_of(properties, name)
    if len(items) > 1:
        raise InvalidNote(
            f"The property '{name}' holds {len(items)} values", hint="Keep one of them."
        )
    return items[0] if items else ""


def list_of(properties: Mapping[str, Value], name: str) -> list[str]:
    """Return the values of a property that holds any number of them, less the empty ones."""
    value = properties.get(name, "")
    items = value if isinstance(value, list) else [value]
    texts = [item for item in items if isinstance(item, str)]
    if len(texts) < len(items):
        raise InvalidNote(
            f"The property '{name}' holds nested values",
            hint="Use plain text, in quotes if it has brackets, braces or a colon.",
        )
    return [text for text in texts if text]


def write_properties(properties: Mapping[str, str | int | float | bool | Sequence[str]]) -> str:
    """Return the block with its fences, laid out as Obsidian does, less the empty properties."""
    lines = ["---"]
    for name, value in properties.items():
        if isinstance(value, int | float):
            lines.append(f"{_scalar(name)}: {_literal(value)}")
        elif value and isinstance(value, str):
            lines.append(f"{_scalar(name)}: {_scalar(value)}")
        elif value:
            lines.append(f"{_scalar(name)}:")
            lines.extend(f"  - {_scalar(item)}" for item in value)
    return "\n".join([*lines, "---\n"])


def _literal(value: int | float | bool) -> str:
    text = str(value).lower()
    if isinstance(value, float) and "." not in text:
        # YAML 1.1 knows a float by its dot.
        return text.replace("e", ".0e").replace("inf", ".inf").replace("nan", ".nan")
    return text


def _scalar(text: str) -> str:
    return text if _can_stay_bare(text) else f'"{"".join(map(_escaped, text))}"'


def _can_stay_bare(text: str) -> bool:
    if not (re.match(r"[\w./]", text) and text.isprintable()):
        return False
    if text.endswith((" ", ":")) or ": " in text or " #" in text or text.startswith("..."):
        return False
    return not re.fullmatch(_TYPED, text) or parse_day(text) is not None


def _escaped(character: str) -> str:
    if character in _ESCAPES:
        return _ESCAPES[character]
    if character.isprintable():
        return character
    code = ord(character)
    if 0xD800 <= code <= 0xDFFF:
        raise InvalidInput(
            f"A property holds U+{code:04X}, which is not a character",
            hint="Pass the text as valid UTF-8.",
        )
    return f"\\u{code:04X}" if code <= 0xFFFF else f"\\U{code:08X}"
