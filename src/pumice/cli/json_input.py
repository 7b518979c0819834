"""`--input`: one JSON object, an array of them, or JSON Lines."""

import json
import re
import sys
from pathlib import Path
from typing import Any, NamedTuple

from pumice.errors import InvalidInput, LimitExceeded
from pumice.files import explained

_MAX_BYTES = 128 * 1024 * 1024
_SHAPES = "Give one JSON object, an array of them, or one object on each line."


class Input(NamedTuple):
    items: list[Any]
    is_list: bool


def read_text(name: str, folder: Path) -> str:
    """Read a file, or standard input for `-`."""
    if name == "-":
        data = sys.stdin.buffer.read(_MAX_BYTES + 1)
    else:
        with explained("read", folder / name), open(folder / name, "rb") as file:
            data = file.read(_MAX_BYTES + 1)
    if len(data) > _MAX_BYTES:
        raise LimitExceeded("The input is over the limit of 128 MiB", hint="Split it up.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InvalidInput("The input is not UTF-8", hint="Save it as UTF-8.") from error


def read_input(name: str, folder: Path) -> Input:
    text = read_text(name, folder)
    decoder, next_value = json.JSONDecoder(object_pairs_hook=_object), re.compile(r"\S")
    values, position = [], 0
    try:
        while start := next_value.search(text, position):
            value, position = decoder.raw_decode(text, start.start())
            values.append(value)
    except (ValueError, RecursionError) as error:
        cause = error if isinstance(error, ValueError) else "it is nested too deeply"
        raise InvalidInput(f"The input is not valid JSON: {cause}", hint=_SHAPES) from error
    if not values:
        raise InvalidInput("The input is empty", hint=_SHAPES)
    if len(values) == 1 and isinstance(values[0], list):
        return Input(values[0], is_list=True)
    return Input(values, is_list=len(values) > 1)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key in fields:
            raise ValueError(f"an object has the key {key[:40]!r} twice")
        fields[key] = value
    return fields
