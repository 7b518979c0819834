"""A file's bytes as a note that is fit to be indexed and shown. Pure."""

import json
import re
from typing import NamedTuple

from pumice.errors import InvalidNote
from pumice.notes.annotations import without_annotations
from pumice.notes.dates import day_in_path, parse_day
from pumice.notes.frontmatter import read_properties, split_note
from pumice.notes.hidden import comment_spans, visible_text
from pumice.notes.layout import Span, without_spans
from pumice.notes.markdown import first_heading, one_line
from pumice.notes.names import original_name
from pumice.notes.tags import inline_tags
from pumice.privacy.credentials import redact
from pumice.ranking.checksums import Damaged
from pumice.ranking.index import Document
from pumice.records.layout import ids_in_name
from pumice.records.model import ID_PATTERN, PERSONAL
lazy from pumice.notes.yaml_tree import Properties

PROJECT_KEY = r"[^/]+--[0-9a-f]{8}"
_MAX_TITLE = 200
_KNOWN_PROPERTIES = ("title", "alias", "aliases", "tags", "date", "created", "cssclasses")
# These read the text rather than its properties, so that damage does not lift a restriction.
_OURS = r"""(?m)^\W{0,4}pumice["']?: *["']?\d|<!-- pumice:start -->"""
_RECORD = rf"""(?im)^\W{{0,4}}(?:type\W{{1,9}}(?:memory|mark)|memory\W{{1,9}}{ID_PATTERN})\W*?$"""
_PROJECT_LINE = r"""(?m)^project:[\s"'\[-]*+([^\s"',\]]+)"""
_GATHERED = r"(?s)<!-- pumice:gathered -->.*?(?:<!-- pumice:generated end -->|\Z)"


class Card(NamedTuple):
    """What the index keeps of a note besides its terms."""

    title: str = ""
    projects: str = ""
    """The projects that it belongs to, one a line. A note without any is personal."""
    problem: str = ""
    unshown: str = "[]"
    """The spans that are no part of the body, in JSON. They spare a result all parsing."""
    has_secrets: bool = False


class Note(NamedTuple):
    card: Card
    document: Document


def read_note(path: str, data: bytes, *, in_root: bool) -> Note | None:
    """Return the note, or None for a memory's record, which only its verdict may release."""
    text = _decoded(data)
    block, body = split_note(text)
    if ids_in_name(path) or (_is_ours(text) and re.search(_RECORD, block or text)):
        return None
    properties, problem = _properties(block)
    if properties is None:
        properties, body = {}, text
    unshown = _unshown(text, len(text) - len(body))
    shown, secrets = redact(without_spans(text, unshown))
    name = original_name(path.rpartition("/")[2])[: -len(".md")].encode("utf-8", "replace").decode()
    title = " ".join(_texts(properties, "title")) or first_heading(shown)[0]
    title = _label(title)[:_MAX_TITLE] or _label(name)
    # The letters of an id would lend a short note a meaning at random, so it is only a keyword.
    name, *id = re.split(f"(?<=.)--(?=[a-z]*[0-9])(?={ID_PATTERN}$)", name)
    aliases = [*_texts(properties, "aliases"), *_texts(properties, "alias"), name]
    others = "" if in_root or _is_ours(text) else _other_values(properties)
    tags = re.findall(r"[^\s,#]+", _label(" ".join(_texts(properties, "tags"))))
    stated = (parse_day(day) for key in ("date", "created") for day in _texts(properties, key))
    day = next(filter(None, stated), None) or day_in_path(path)
    document = Document(
        key=path,
        title=title,
        body=shown,
        aliases=tuple(_label(alias) for alias in dict.fromkeys(aliases) if alias != title),
        tags=(*tags, *inline_tags(shown)),
        date=day.isoformat() if day else "",
        properties=" ".join([*id, others]),
    )
    claimed = _texts(properties, "project")
    if not properties and (in_root or _is_ours(text)):
        claimed = re.findall(_PROJECT_LINE, text)[:1]
    projects = _projects(path, claimed, in_root)
    return Note(Card(title, projects, problem, json.dumps(unshown), bool(secrets)), document)


def body_of(data: bytes, card: Card) -> str:
    """Return the body that `read_note` gave for these same bytes, at less cost."""
    try:
        shown = without_spans(_decoded(data), json.loads(card.unshown))
    except (TypeError, ValueError) as error:
        raise Damaged from error
    return redact(shown).text if card.has_secrets else shown


def _decoded(data: bytes) -> str:
    text = data.decode("utf-8-sig", "replace")
    return re.sub("\r\n?", "\n", text) if "\r" in text else text


def _is_ours(text: str) -> bool:
    return "pumice" in text and bool(re.search(_OURS, text))


def _unshown(text: str, start: int) -> list[Span]:
    """Return where the properties, comments, gathered lists and personal annotations lie."""
    end = start + len(without_annotations(text[start:]))
    comments = (Span(start + first, start + last) for first, last in comment_spans(text[start:end]))
    # What a page gathers from every project reaches an agent only through the records themselves.
    gathered = (Span(*found.span()) for found in re.finditer(_GATHERED, text))
    return [Span(0, start), *comments, *gathered, Span(end, len(text))]


def _properties(block: str | None) -> tuple[Properties | None, str]:
    try:
        return None if block is None else read_properties(block), ""
    except InvalidNote as error:
        return None, redact(error.message).text


def _texts(properties: Properties, name: str) -> list[str]:
    """Return a property's plain values. Nested ones, such as a template's, are passed over."""
    value = properties.get(name) or properties.get(name.capitalize(), "")
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, str) and item]


def _other_values(properties: Properties) -> str:
    names = (name for name in properties if name.lower() not in _KNOWN_PROPERTIES)
    pairs = ((name, text) for name in names for text in _texts(properties, name))
    # The filter tells a password by the name in front of it.
    lines = "\n".join(f"{name}: {text}" for name, text in pairs if text not in ("true", "false"))
    return lines and re.sub(r"(?m)^[^:\n]*+: ", "", redact(visible_text(lines)).text)


def _label(text: str) -> str:
    return text and one_line(redact(visible_text(text)).text)


def _projects(path: str, claimed: list[str], in_root: bool) -> str:
    if "Handoffs/" in path and (folder := re.search(f"(?:^|/)Handoffs/({PROJECT_KEY})/", path)):
        return folder[1]
    # Outside Pumice's folder, `project` is a person's own property unless it holds a key.
    keys = (key for key in claimed if in_root or re.fullmatch(PROJECT_KEY, key))
    return "\n".join(_label(key) for key in keys if key != PERSONAL)
