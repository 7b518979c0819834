"""What a source holds, in our terms. Readers yield these, and write nothing."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from pumice.errors import InvalidInput, PumiceError
from pumice.journal.text import shortened
from pumice.memory.export import Skipped
from pumice.notes.markdown import one_line
from pumice.notes.property_edits import Property
from pumice.privacy.credentials import redact
from pumice.records.drafts import Draft
from pumice.records.model import MAX_TITLE


class ImportedMemory(NamedTuple):
    """The present text of something that the source changes in place."""

    source: str
    identity: str
    """What names it in the source, on every machine and after every edit."""
    draft: Draft
    created: str
    anchors: tuple[str, ...] = ()
    commit: str = ""
    by_heading: bool = False
    """Each top heading is a memory of its own, however short the text is."""
    doubt: str = ""
    """Why it is not known to be current. It stays out, and an earlier import of it is retired."""


class Family(NamedTuple):
    """A memory whose source keeps every revision."""

    identity: str
    members: list[tuple[ImportedMemory, frozenset[str]]]
    """Each revision with the identities of all that it replaces, which come before it."""
    rival: ImportedMemory | None = None
    """Another text that the source holds for it, which is no successor."""


class ImportedHandoff(NamedTuple):
    """`request` has the keys of `handoff --input`."""

    source: str
    identity: str
    request: dict[str, object]
    created: str
    anchors: tuple[str, ...]
    commit: str


class Page(NamedTuple):
    """Text for a note that is kept by name. `path` is relative to the root folder."""

    source: str
    path: str
    title: str
    text: str
    properties: dict[str, Property]


class DatedNote(NamedTuple):
    """A dated note. Its id is added to `path`, which is relative to the root folder."""

    source: str
    path: str
    title: str
    text: str
    properties: dict[str, Property]
    projects: Sequence[str] = ()
    """For a session, the names of the projects that it says it was about."""


class Synthesis(NamedTuple):
    source: str
    fields: dict[str, object]


class Capture(NamedTuple):
    source: str
    text: str
    created: str


class ImportedFocus(NamedTuple):
    """What the user was working on."""

    source: str
    text: str
    created: str


JournalItem = Page | DatedNote | Synthesis | Capture | ImportedFocus
ImportItem = ImportedMemory | Family | ImportedHandoff | JournalItem | Skipped


def attempt[T](source: str, read: Callable[..., Iterable[T]], *of: object) -> Iterator[T | Skipped]:
    """Yield all that one part of a source comes to, or why it cannot be read."""
    try:
        yield from list(read(*of))
    except PumiceError as error:
        yield Skipped(source, error.message)


def wrong_path(path: Path, expected: str, example: str) -> InvalidInput:
    problem = "is not" if path.exists() else "does not exist, and should be"
    return InvalidInput(f"{path} {problem} {expected}", hint=f"Name {example}.")


def short_title(text: str) -> str:
    """Fit a title to the limit. It is redacted first, as half a credential is not recognised."""
    title = one_line(text) if len(text) <= MAX_TITLE else one_line(redact(text).text)
    return shortened(title, MAX_TITLE)
