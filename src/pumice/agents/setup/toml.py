"""TOML, edited a statement at a time.

tomlkit edits only inline tables here: deleting a table, it also drops the comment above the next.
"""

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import tomlkit

from pumice.agents.setup.jsonc import Keys

load = tomllib.loads
_TOKEN = (
    r'"""(?:[^\\"]|\\.|"(?!""))*+"{3,5}|"(?:[^\\"]|\\.)*+"|'
    r"'''.*?'{3,5}|'[^']*'|#[^\n]*|[][{}\n]"
)


class _Statement(NamedTuple):
    text: str
    table: tuple[str, ...]
    keys: tuple[str, ...]
    """From the top of the file. Empty for a comment or a blank line."""


def put(text: str, keys: Keys, value: Any) -> str:
    """Set a value, with the tables that lead to it."""
    statements = list(_statements(text))
    texts = [statement.text for statement in statements]
    places = {statement.keys: index for index, statement in enumerate(statements)}
    if (index := places.get(tuple(map(str, keys)))) is not None:
        texts[index] = _assignment(keys[len(statements[index].table) :], value)
    elif (index := places.get(tuple(map(str, keys[:-1])))) is not None and len(keys) > 1:
        texts.insert(index + 1, _assignment(keys[-1:], value))
    elif isinstance(value, dict):
        gap = "\n" * (2 - text.endswith("\n")) if text else ""
        texts += [gap, _table(keys, value)]
    else:
        # Opening comments, such as `#:schema`, stay first if a blank line sets them apart.
        first = next((i for i, statement in enumerate(statements) if statement.keys), len(texts))
        blanks = [i for i in range(first) if not texts[i].strip()]
        texts.insert(blanks[0] if blanks else 0, _assignment(keys, value))
    return _checked("".join(texts), text, keys, value)


def delete(text: str, keys: Keys) -> str:
    """Remove a value or a table, and keep the comments around it."""
    kept: list[str] = []
    for statement in _statements(text):
        if statement.keys[: len(keys)] != tuple(keys):
            kept.append(statement.text)
        elif statement.keys == statement.table and kept and not kept[-1].strip():
            kept.pop()
    return _checked("".join(kept), text, keys, None)


def _checked(spliced: str, text: str, keys: Keys, value: Any) -> str:
    """Return the splice if it has the intended meaning, else tomlkit's edit."""
    document = tomlkit.parse(text)
    table: Any = document
    for key in keys[:-1]:
        table = table.setdefault(key, {})
    if value is None:
        del table[keys[-1]]
    else:
        table[keys[-1]] = _inline(value)
    with suppress(ValueError):
        if _filled(load(spliced)) == _filled(document.unwrap()):
            return spliced
    return tomlkit.dumps(document)


def _filled(value: Any) -> Any:
    """Leave out empty tables: one that was only implied goes with its last member."""
    if not isinstance(value, dict):
        return value
    return {key: rest for key, item in value.items() if (rest := _filled(item)) != {}}


def _statements(text: str) -> Iterator[_Statement]:
    table: tuple[str, ...] = ()
    for source in _sources(text):
        value = load(source)
        keys: tuple[str, ...] = ()
        while isinstance(value, dict) and len(value) == 1:
            [(key, value)] = value.items()
            keys += (key,)
        if source.lstrip().startswith("["):
            table = keys
        elif keys:
            keys = table + keys
        yield _Statement(source, table, keys)


def _sources(text: str) -> Iterator[str]:
    """Cut valid TOML at each line end that is outside strings and brackets."""
    start = depth = 0
    for token in re.finditer(_TOKEN, text, re.DOTALL):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if token[0] == "\n" and not depth:
            yield text[start : token.end()]
            start = token.end()
    if start < len(text):
        yield text[start:]


def _table(keys: Keys, table: dict[str, Any]) -> str:
    lines = (_assignment([key], value) for key, value in table.items())
    return f"[{_dotted(keys)}]\n{''.join(lines)}"


def _assignment(keys: Keys, value: Any) -> str:
    return f"{_dotted(keys)} = {_inline(value).as_string()}\n"


def _dotted(keys: Keys) -> str:
    return ".".join(tomlkit.key(str(key)).as_string() for key in keys)


def _inline(value: Any) -> Any:
    if not isinstance(value, dict):
        return tomlkit.item(value)
    table = tomlkit.inline_table()
    table.update({key: _inline(item) for key, item in value.items()})
    return table
