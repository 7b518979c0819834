"""A vault that quicksilver, or its predecessor echo-memory, has kept."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from pumice.importers.items import Capture, ImportedFocus, ImportedMemory, ImportItem, wrong_path
from pumice.importers.sources import journal_notes
from pumice.importers.sources.adr import decision
from pumice.importers.sources.documents import (
    SourceNote,
    each_document,
    markdown_files,
    moment,
    unusable,
)
from pumice.notes.decision_status import status_of
from pumice.records.drafts import Draft
from pumice.records.layout import STATES
from pumice.records.model import KINDS
from pumice.workspace.workspace import Workspace

_MARKERS = ("_agent/quicksilver-vault.md", "_agent/echo-vault.md", "echo-vault.md")
_PREFERENCES = "_agent/memory/semantic/operator-preferences.md"
# The first folder that fits decides where a page goes, and its type.
_PAGES = {
    "areas/": ("Areas/", "area"),
    "resources/people/": ("People/", "person"),
    "resources/concepts/": ("Concepts/", "concept"),
    "resources/meetings/": ("Resources/Meetings/", "meeting"),
    "resources/references/": ("Resources/References/", "reference"),
    "resources/": ("Resources/", "reference"),
    "journal/daily/": ("Daily/", "daily"),
    "journal/": ("Reviews/", "review"),
    "reviews/": ("Reviews/", "review"),
    "archive/": ("Archive/", "reference"),
    "inbox/": ("Resources/Inbox/", "reference"),
    "_agent/outputs/": ("Resources/Outputs/", "reference"),
    "_agent/memory/episodic/": ("Resources/Events/", "reference"),
}
_CAPTURE = (
    r"(?m)^(?![#>]|[-*+] \[[^ ]\])(?:(?:[-*+]|\d+[.)]) +(?:\[ \] +)?)?(\S.*(?:\n[ \t]+\S.*)*)"
)
_DATED = r"(?s)[\[*]{0,2}(\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d)?)[\]*\s:–—-]+(.+)"


def read(space: Workspace, path: Path) -> Iterator[ImportItem]:
    """Read a vault. It spans all of its owner's work, so its memories become personal ones."""
    if not any((path / marker).is_file() for marker in _MARKERS):
        raise wrong_path(
            path, "a quicksilver vault", f"the folder that holds {' or '.join(_MARKERS[:2])}"
        )
    # The root folder may be ours, when the same vault is connected.
    paths = [p for p in markdown_files(path) if not p.startswith(f"{space.built_in.root}/")]
    return each_document(path, paths, _converted)


def _converted(note: SourceNote) -> Sequence[ImportItem]:
    path = f"{note.path[: -len('.md')]}.md"
    if path in (*_MARKERS, "README.md") or "/templates/" in path or path.endswith("-template.md"):
        raise unusable("It is part of quicksilver's scaffold")
    if path.startswith("_agent/memory/working/"):
        raise unusable("It is working memory, which is not meant to last")
    if path.startswith("_agent/sessions/"):
        return [journal_notes.session(note)]
    if path.startswith("decisions/"):
        found = decision(note, status_of(note), path)
        if isinstance(found, ImportedMemory):
            return [found._replace(draft=found.draft._replace(personal=True))]
        return [found]
    if path.startswith("_agent/memory/semantic/"):
        return _memories(note)
    if path == "_agent/context/current-context.md":
        since = moment(note.text("updated")) or note.created
        return [ImportedFocus(path, note.section("scope"), since)]
    if path == "inbox/captures/inbox.md":
        return [_capture(note, text) for text in re.findall(_CAPTURE, note.body)]
    top, state, *rest = *path.split("/", 2), ""
    if top == "projects" and state in STATES:
        return [
            journal_notes.page(note, f"Projects/{state}/{rest[0]}", type="project", status=state)
        ]
    for folder, (ours, type) in _PAGES.items():
        if path.startswith(folder):
            return [journal_notes.page(note, ours + path.removeprefix(folder), type=type)]
    raise unusable("It lies outside quicksilver's folders")


def _memories(note: SourceNote) -> list[ImportedMemory]:
    is_list = note.path == _PREFERENCES
    kind = note.text("type") if note.text("type") in KINDS else "fact"
    draft = Draft(note.body, note.title, kind, tags=note.tags, personal=True)
    draft = draft._replace(title="", kind="preference") if is_list else draft
    return [ImportedMemory(note.path, note.path, draft, note.created, by_heading=is_list)]


def _capture(note: SourceNote, text: str) -> Capture:
    dated = re.fullmatch(_DATED, text)
    if dated and (created := moment(dated[1])):
        return Capture(f"{note.path} {created}", dated[2], created)
    return Capture(note.path, text, note.created)
