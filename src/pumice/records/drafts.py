"""What a caller asks to save, checked against the limits and cleared of credentials."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from pumice.code.quotes.quote import MAX_QUOTE
from pumice.errors import InvalidInput, LimitExceeded, PumiceError
from pumice.notes.dates import checked_day
from pumice.privacy.admit import admit_field, checked_text
from pumice.records.model import (
    KINDS,
    MAX_ANCHORS,
    MAX_BODY,
    MAX_CUE,
    MAX_CUES,
    MAX_GLOBS,
    MAX_QUOTES,
    MAX_TITLE,
    STATUSES,
    Origin,
)

_MAX_TAGS = 50
# The documented key, then those that models guess.
_FILE_KEYS = ("file", "path", "file_path", "filename")
_QUOTE_KEYS = ("quote", "text", "snippet", "code", "excerpt")


class Quoted(NamedTuple):
    """A quote as a caller gives it. `file` may be `path::Symbol`."""

    file: str
    quote: str


class Draft(NamedTuple):
    """None means not given: a new memory takes the default, and a revision inherits."""

    body: str | None = None
    title: str | None = None
    kind: str | None = None
    anchors: Sequence[str] | None = None
    tags: Sequence[str] | None = None
    key: str | None = None
    value: str | None = None
    expires: str | None = None
    """A date, or "never"."""
    supersedes: Sequence[str] = ()
    status: str = "active"
    personal: bool = False
    local: bool = False
    learned: bool = False
    origin: Origin | None = None
    """Stored as it is: the bank API has admitted it."""
    evidence: Sequence[Any] | None = None
    """Each is a `Quoted` once the draft is cleaned."""
    when: Sequence[str] | None = None
    applies_to: Sequence[str] | None = None
    everywhere: bool = False
    """Also replace the text on branches that still have the code that it is about."""


def admit_draft(draft: Draft) -> tuple[Draft, list[str]]:
    """Return the draft as it may be stored, and the kinds of credential that were removed."""
    removed: list[str] = []

    def optional(name: str, value: object, limit: int, *, line: bool = True) -> str | None:
        return None if value is None else admit_field(name, value, limit, removed, line=line)

    def lines(name: str, values: Sequence[str] | None, most: int) -> list[str] | None:
        given = checked_items(f"{name}s", [values] if isinstance(values, str) else values, most)
        admitted = (admit_field(name, value, MAX_CUE, removed) for value in given)
        return None if values is None else list(dict.fromkeys(filter(None, admitted)))

    body = optional("body", draft.body, MAX_BODY, line=False)
    if body == "":
        raise InvalidInput("The text is empty", hint="Say what should be remembered.")
    key, value = optional("key", draft.key, MAX_TITLE), optional("value", draft.value, MAX_TITLE)
    tags = [
        admit_field("tag", tag, MAX_TITLE, removed).lstrip("#")
        for tag in checked_items("tags", draft.tags, _MAX_TAGS)
    ]
    anchors = [
        checked_text("anchor", a, 1000, line=False)
        for a in checked_items("anchors", draft.anchors, MAX_ANCHORS)
    ]
    expires = draft.expires
    if expires is not None:
        expires = checked_text("expiry date", expires, MAX_TITLE)
        expires = "" if expires in ("", "never") else checked_day(expires)
    draft = draft._replace(
        body=body,
        title=optional("title", draft.title, MAX_TITLE) or None,
        kind=None if draft.kind is None else _choice("kind", draft.kind, KINDS),
        anchors=None if draft.anchors is None else anchors,
        tags=None if draft.tags is None else list(dict.fromkeys(filter(None, tags))),
        evidence=None if draft.evidence is None else checked_evidence(draft.evidence),
        when=lines("`when` cue", draft.when, MAX_CUES),
        applies_to=lines("`applies_to` glob", draft.applies_to, MAX_GLOBS),
        key=key,
        value=value,
        expires=expires,
        supersedes=[
            checked_text("id", id, 100) for id in checked_items("ids", draft.supersedes, 1000)
        ],
        status=STATUSES[_choice("status", draft.status, tuple(STATUSES))],
    )
    return draft, removed


def checked_evidence(given: Sequence[Any]) -> list[Quoted]:
    """Take each quote as an object with `file` and `quote`, a pair, or `path: quote`."""
    quotes = []
    for pair in map(_as_pair, checked_items("quotes", given, MAX_QUOTES)):
        if not (isinstance(pair, list | tuple) and len(pair) == 2):
            raise InvalidInput(
                "That is not evidence", hint='Give each as {"file": ..., "quote": ...}.'
            )
        file = os.fspath(pair[0]) if isinstance(pair[0], os.PathLike) else pair[0]
        file = checked_text("evidence's file", file, 1000, line=False)
        quote = checked_text("quote", pair[1], MAX_QUOTE, line=False)
        if not (file and quote):
            raise InvalidInput(
                "A quote or its file is empty", hint="Give a file, and text from it."
            )
        quotes.append(Quoted(file, quote))
    return quotes


def _as_pair(item: object) -> object:
    if isinstance(item, str):
        return item.split(": ", 1)
    if not isinstance(item, Mapping):
        return item
    files, quotes = ([item[k] for k in keys if k in item] for keys in (_FILE_KEYS, _QUOTE_KEYS))
    # Other keys, such as the `line` that results have, say nothing that the file does not.
    return (*files, *quotes) if len(files) == len(quotes) == 1 else None


def checked_items[T](name: str, values: Sequence[T] | None, limit: int) -> Sequence[T]:
    if values is not None and not isinstance(values, list | tuple):
        raise InvalidInput(f"The {name} are {type(values).__name__}", hint="Give them as a list.")
    if values and len(values) > limit:
        raise LimitExceeded(
            f"There are {len(values):,} {name}, and the limit is {limit}", hint="Give fewer."
        )
    return values or ()


def _choice(name: str, value: object, choices: Sequence[str]) -> str:
    if (choice := checked_text(name, value, MAX_TITLE).lower()) not in choices:
        raise InvalidInput(f"There is no {name} {value!r}", hint=f"Use {', '.join(choices)}.")
    return choice


def item_name(number: int, count: int) -> str:
    """Return what an error calls one of `count` items of input. Numbers start at 1."""
    return f"Item {number}" if count > 1 else "The input"


@contextmanager
def naming_item(number: int, count: int) -> Iterator[None]:
    """Say in any error which item caused it, if there are several."""
    try:
        yield
    except PumiceError as error:
        if count > 1:
            error.message = f"{item_name(number, count)}: {error.message}"
        raise
