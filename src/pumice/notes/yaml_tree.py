"""YAML read as a tree of text. Importing this loads PyYAML, so go through `frontmatter`."""

import json
import re
from collections.abc import Iterator

import yaml

from pumice.errors import InvalidNote

type Value = "str | list[Value] | dict[str, Value]"
type Properties = dict[str, Value]

_MAX_DEPTH = 20
_LOADER = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader
_NULLS = frozenset({"~", "null", "Null", "NULL"})
_PROPERTY_LINE = r"(?m)^[\w-]+:(?:\s|$)"
_FORBIDDEN = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]"
_SURROGATE_PAIR = r"(\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2})|\\."
_QUOTE_IT = "Put the value in quotes if it is meant as text."


def read_mapping(block: str) -> Properties | None:
    """Return the block's mapping, or None if it holds something else."""
    events = _events(block)
    root = None
    try:
        root = next(events, None)
        tree = {} if root is None else _value(root, events, depth=0)
        if extra := next(events, None):
            raise _refusal("a second YAML document", _line(extra), "Keep a single block.")
    except InvalidNote:
        # A note may open with a horizontal rule and prose, which is no error. Report the failure
        # only if the block looks like properties.
        if isinstance(root, yaml.MappingStartEvent) or re.search(_PROPERTY_LINE, block):
            raise
        return None
    return tree if isinstance(tree, dict) else None


def comments_after_scalars(lines: str) -> list[tuple[str, str]]:
    """Return each name or value, with the comments that follow it, as they are laid out."""
    scalars = [event for event in _events(lines) if isinstance(event, yaml.ScalarEvent)]
    marks = [mark.index for s in scalars for mark in (s.start_mark, s.end_mark) if mark]
    gaps = (lines[start:end] for start, end in zip(marks[1::2], [*marks[2::2], None], strict=True))
    comments = ("".join(re.findall(r"(?<![ \t])(?:\r?\n)?[ \t]*+#[^\r\n]*", gap)) for gap in gaps)
    return [(scalar.value, after) for scalar, after in zip(scalars, comments, strict=True)]


def _events(block: str) -> Iterator[yaml.Event]:
    """Yield the events that open and close values."""
    if block.lstrip().startswith("{"):
        # JSON spells an emoji as two escapes, which libyaml refuses.
        block = re.sub(_SURROGATE_PAIR, lambda m: json.loads(f'"{m[1]}"') if m[1] else m[0], block)
    try:
        for event in yaml.parse(block, Loader=_LOADER):
            if isinstance(event, yaml.NodeEvent | yaml.CollectionEndEvent):
                yield event
    except yaml.MarkedYAMLError as error:
        # An unclosed quote or bracket is noticed only at the end, far from where it opened.
        mark = error.problem_mark
        if error.context_mark and (not mark or mark.index >= len(block)):
            mark = error.context_mark
        cause = f"invalid YAML ({error.problem})"
        raise _refusal(cause, mark.line if mark else 0, f"Mend that line. {_QUOTE_IT}") from error
    except (yaml.YAMLError, UnicodeError) as error:
        line = re.split(_FORBIDDEN, block, maxsplit=1)[0].count("\n")
        raise _refusal("a character that YAML forbids", line, "Delete it.") from error


def _value(event: yaml.Event, events: Iterator[yaml.Event], depth: int) -> Value:
    _require_literal(event)
    if isinstance(event, yaml.ScalarEvent):
        return "" if event.value in _NULLS and not event.style else event.value
    if depth >= _MAX_DEPTH:
        raise _refusal(f"values nested more than {_MAX_DEPTH} deep", _line(event), "Flatten them.")
    if isinstance(event, yaml.MappingStartEvent):
        return _mapping(events, depth + 1)
    items = []
    while not isinstance(item := next(events), yaml.SequenceEndEvent):
        items.append(_value(item, events, depth + 1))
    return items


def _mapping(events: Iterator[yaml.Event], depth: int) -> Properties:
    mapping: Properties = {}
    while not isinstance(key := next(events), yaml.MappingEndEvent):
        _require_literal(key)
        if not isinstance(key, yaml.ScalarEvent):
            raise _refusal("a key that is not text", _line(key), _QUOTE_IT)
        if key.value in mapping:
            raise _refusal(f"the duplicate key {key.value[:60]!r}", _line(key), "Keep one of them.")
        mapping[key.value] = _value(next(events), events, depth)
    return mapping


def _require_literal(event: yaml.Event) -> None:
    if getattr(event, "anchor", None):
        raise _refusal("a YAML anchor or alias", _line(event), _QUOTE_IT)
    if getattr(event, "tag", None):
        raise _refusal("a YAML tag", _line(event), _QUOTE_IT)


def _line(event: yaml.Event) -> int:
    return event.start_mark.line if event.start_mark else 0


def _refusal(cause: str, block_line: int, hint: str) -> InvalidNote:
    # The parser counts from 0, and the opening fence is the note's line 1.
    return InvalidNote(f"The properties have {cause} on line {block_line + 2}", hint=hint)
