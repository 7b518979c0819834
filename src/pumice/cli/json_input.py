"""`--input`: one JSON object, an array of them, or JSON Lines."""

import json
import re
import sys
from typing import Any, BinaryIO, NamedTuple

from pumice.cli.invocation import Invocation
from pumice.errors import InvalidInput, LimitExceeded
from pumice.system.files import explained

_MIB = 1024 * 1024
_MAX_INPUT_MIB = 128
_MAX_TEXT_MIB = 1
# A parsed value can take thirty times the room of its text, so bytes alone bound too little.
_MAX_VALUES = 3_000_000
_SHAPES = "Give one JSON object, an array of them, or one object on each line."


class Input(NamedTuple):
    items: list[Any]
    is_list: bool


def read_piped_text() -> str:
    """Read one memory's text from standard input."""
    return _read(sys.stdin.buffer, _MAX_TEXT_MIB)


def read_input(name: str, call: Invocation) -> Input:
    """Read a file, or standard input for `-`."""
    if name == "-":
        return _parse(_read(sys.stdin.buffer, _MAX_INPUT_MIB))
    with explained("read", path := call.located(name)), open(path, "rb") as file:
        return _parse(_read(file, _MAX_INPUT_MIB))


def _read(stream: BinaryIO, limit_mib: int) -> str:
    data = bytearray()
    # One large read would claim the whole limit, even for a small input.
    while chunk := stream.read(_MIB):
        data += chunk
        if len(data) > limit_mib * _MIB:
            raise LimitExceeded(
                f"The input is over the limit of {limit_mib} MiB", hint="Split it up."
            )
        # A terminal would wait for a second Ctrl+D.
        if len(chunk) < _MIB:
            break
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InvalidInput("The input is not UTF-8", hint="Save it as UTF-8.") from error


def _parse(text: str) -> Input:
    if sum(map(text.count, ",[{\n")) > _MAX_VALUES:
        raise LimitExceeded(
            f"The input is over the limit of {_MAX_VALUES:,} commas, brackets and lines",
            hint="Split it up.",
        )
    decoder, next_value = json.JSONDecoder(object_pairs_hook=_object), re.compile(r"\S")
    values, position = [], 0
    try:
        while start := next_value.search(text, position):
            value, position = decoder.raw_decode(text, start.start())
            values.append(value)
            if not isinstance(value, dict | list):
                raise InvalidInput(f"Item {len(values)} is not an object", hint=_SHAPES)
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
