"""JSON with comments and trailing commas, edited by splicing."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

Keys = Sequence[str | int]
_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_GAP = r"(?:[ \t\r\n]+|//[^\r\n]*|/\*.*?\*/)*+"
_TO_BRACKET = rf'(?:[^][{{}}"/]++|{_STRING}|//[^\r\n]*|/\*.*?\*/)*+'


class _Node(NamedTuple):
    lead: int
    """Where the key starts, or in a list the value."""
    start: int
    end: int
    members: list[tuple[str | int, _Node]]


def load(text: str) -> Any:
    """Return the value, or raise ValueError."""
    # Claude Code keeps megabytes of plain JSON beside its servers.
    with suppress(ValueError):
        return json.loads(text)

    def blank(match: re.Match[str]) -> str:
        return match[0] if match[0].startswith('"') else re.sub(r"[^\n]", " ", match[0])

    # What is left unclosed is matched whole and kept, so that it is scanned only once.
    bare = re.sub(
        rf'{_STRING}|//[^\r\n]*|/\*.*?\*/|((?:/\*|").*)',
        lambda match: match[1] or blank(match),
        text,
        flags=re.DOTALL,
    )
    bare = re.sub(rf'{_STRING}|".*|,(?=\s*+[\]}}])', blank, bare)
    return json.loads(bare) if bare.strip() else {}


def put(text: str, keys: Keys, value: Any) -> str:
    """Set a value in a container that exists. The index after a list's last appends."""
    if _skip(text, 0) == len(text):
        text += "{}\n" if text[-1:] in ("", "\n") else "\n{}\n"
    root = _parse(text, _skip(text, 0), keys)
    parent = _find(root, keys[:-1])
    unit = _indent(text, root.members[0][1].lead) if root.members else "  "
    if old := dict(parent.members).get(keys[-1]):
        shown = _shown(value, _indent(text, old.lead), unit)
        return text[: old.start] + shown + text[old.end :]
    label = "" if isinstance(keys[-1], int) else f"{json.dumps(keys[-1])}: "
    if parent.members:
        return _after(text, parent.members[-1][1], label, value, unit)
    outer, close = _indent(text, parent.lead), parent.end - 1
    if outer is None or unit is None:
        return text[:close] + label + _shown(value, None, None) + text[close:]
    member = label + _shown(value, outer + unit, unit)
    return f"{text[:close].rstrip()}\n{outer}{unit}{member}\n{outer}{text[close:]}"


def delete(text: str, keys: Keys) -> str:
    """Remove a member and its comma, and keep the comments around it."""
    parent = _find(_parse(text, _skip(text, 0), keys), keys[:-1])
    node = _find(parent, keys[-1:])
    before, after = text[: node.lead], text[node.end :]
    earlier = [other for _, other in parent.members if other.end <= node.lead]
    if text[comma := _skip(text, node.end)] == ",":
        after = text[node.end : comma] + text[comma + 1 :]
    elif earlier:
        comma = _skip(text, earlier[-1].end)
        before = before[:comma] + before[comma + 1 :]
    if len(parent.members) == 1 and not before[parent.start + 1 :].strip():
        rest = after.lstrip()
        if rest[0] in "]}":
            return before.rstrip() + rest
    if _indent(text, node.lead) is None:
        return before.rstrip(" ") + after
    if after.lstrip(" \t")[0] in "\r\n":
        return before.rstrip(" \t") + after.lstrip(" \t").removeprefix("\r")[1:]
    return before + after.lstrip(" \t")


def _after(text: str, last: _Node, label: str, value: Any, unit: str | None) -> str:
    indent = _indent(text, last.lead)
    member = label + _shown(value, indent, unit)
    if indent is None:
        return f"{text[: last.end]}, {member}{text[last.end :]}"
    comma = _skip(text, last.end)
    trailing = text[comma] == ","
    end = comma + 1 if trailing else last.end
    # A comment at the end of the line stays with the member that it is about.
    remark = _matched(r"(?:[ \t]*/\*.*?\*/)*+(?:[ \t]*//[^\r\n]*)?", text, end)
    own, ours = ("", ",") if trailing else (",", "")
    return f"{text[:end]}{own}{text[end:remark]}\n{indent}{member}{ours}{text[remark:]}"


def _shown(value: Any, indent: str | None, unit: str | None) -> str:
    if indent is None:
        return json.dumps(value, ensure_ascii=False)
    return json.dumps(value, ensure_ascii=False, indent=unit).replace("\n", f"\n{indent}")


def _indent(text: str, position: int) -> str | None:
    """Return the space before this position, or None if it is not the first on its line."""
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return None if line.strip() else line


def _find(node: _Node, keys: Keys) -> _Node:
    for key in keys:
        node = dict(node.members)[key]
    return node


def _parse(text: str, start: int, keys: Keys) -> _Node:
    """Locate a value that `load` accepts, and the members of each container that holds `keys`."""
    if not keys or text[start] not in "[{":
        return _Node(start, start, _end(text, start), [])
    members: list[tuple[str | int, _Node]] = []
    position = _skip(text, start + 1)
    while text[position] not in "]}":
        if text[position] == ",":
            position = _skip(text, position + 1)
            continue
        lead = position
        key: str | int = len(members)
        if text[start] == "{":
            end = _matched(_STRING, text, position)
            key, position = json.loads(text[lead:end]), _skip(text, _skip(text, end) + 1)
        node = _parse(text, position, keys[1:] if key == keys[0] else ())
        members.append((key, node._replace(lead=lead)))
        position = _skip(text, node.end)
    return _Node(start, start, position + 1, members)


def _end(text: str, start: int) -> int:
    if text[start] not in "[{":
        return _matched(rf"{_STRING}|[\w.+-]+", text, start)
    depth, position = 0, start
    while depth or position == start:
        depth += 1 if text[position] in "[{" else -1
        position = _matched(_TO_BRACKET, text, position + 1) if depth else position + 1
    return position


def _skip(text: str, position: int) -> int:
    return _matched(_GAP, text, position)


def _matched(pattern: str, text: str, position: int) -> int:
    match = re.compile(pattern, re.DOTALL).match(text, position)
    return match.end() if match else position
