"""A vault that the Obsidian Vault Writer has filled."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from pumice.importers.items import ImportedMemory, ImportItem, wrong_path
from pumice.importers.sources import journal_notes
from pumice.importers.sources.documents import (
    SourceNote,
    bullets,
    each_document,
    markdown_files,
    unusable,
)
from pumice.pages.project_pages import ACTIVE
from pumice.records.layout import STATES
from pumice.workspace.workspace import Workspace

_PAGES = {"Entities": "entity", "Concepts": "concept", "Daily": "daily"}
_FOLDERS = ("Inbox", "Sessions", "Projects", "Knowledge", *_PAGES)
_LISTS = {"Facts": "fact", "Preferences": "preference", "Patterns": "pattern"}
_KEYED = r"(?s)(?:\*\*|`)?([\w.-]{1,80}|(?<=\*\*)[^*:]{1,80})(?:\*\*|`)?:(?:\*\*)? +(.+)"


def read(space: Workspace, path: Path) -> Iterator[ImportItem]:
    """Read the folders that the writer keeps."""
    paths = markdown_files(path)
    if (path / "Vault.md").exists() or not any(p.partition("/")[0] in _FOLDERS for p in paths):
        raise wrong_path(
            path,
            "a vault of the Obsidian Vault Writer",
            "the folder that holds its Inbox, Sessions and Knowledge",
        )
    return each_document(path, paths, _converted)


def _converted(note: SourceNote) -> Sequence[ImportItem]:
    folder, _, rest = note.path.partition("/")
    if folder == "Sessions":
        return [journal_notes.session(note)]
    if folder == "Inbox":
        return [journal_notes.synthesis(note)]
    if folder == "Projects":
        state = note.text("status") if note.text("status") in STATES else ACTIVE
        return [journal_notes.page(note, f"{folder}/{state}/{rest}", type="project", status=state)]
    if folder in _PAGES:
        return [journal_notes.page(note, note.path, type=_PAGES[folder])]
    if folder == "Knowledge":
        if note.stem in _LISTS and (lessons := _lessons(note)):
            return lessons
        return [journal_notes.page(note, f"Resources/{note.path}", type="reference")]
    raise unusable("It is a template" if folder == "Templates" else "The writer does not keep it")


def _lessons(note: SourceNote) -> list[ImportedMemory]:
    """Return the items of a list. Of those with one key, the last is the present value."""
    lessons = {}
    for text in bullets(note.body):
        key, value = keyed.groups() if (keyed := re.fullmatch(_KEYED, text)) else ("", text)
        source = f"{note.path}#{key or text}"
        lessons[source] = journal_notes.lesson(source, _LISTS[note.stem], key, value, note.created)
    return list(lessons.values())
