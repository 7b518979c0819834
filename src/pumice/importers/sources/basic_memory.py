"""A Basic Memory project: Markdown notes with observations and relations."""

import re
from collections.abc import Iterator
from pathlib import Path

from pumice.importers.items import ImportedMemory, ImportItem, wrong_path
from pumice.importers.sources.adr import doubt_about
from pumice.importers.sources.documents import (
    SourceNote,
    bullets,
    each_document,
    markdown_files,
    unusable,
)
from pumice.notes.decision_status import ENDED, state_of
from pumice.records.drafts import Draft
from pumice.records.model import ACTIVE, KINDS, RETIRED
from pumice.workspace.workspace import Workspace

# A checkbox and a link also start with a bracket.
_OBSERVATION = r"\[(?![ xX-]\])([^][()]+)\] "


def read(space: Workspace, path: Path) -> Iterator[ImportItem]:
    """Read each note as one memory. An observation has no id, so it could not be revised alone."""
    paths = markdown_files(path)
    # Basic Memory gives a permalink to the notes that it indexes, which tells its folder apart.
    verdicts = each_document(path, paths, lambda note: [_is_basic_memory(note)])
    if True not in verdicts:
        raise wrong_path(
            path,
            "a Basic Memory project",
            "the folder, such as ~/basic-memory, whose notes have a permalink or observations",
        )
    return each_document(path, paths, _memory)


def _is_basic_memory(note: SourceNote) -> bool:
    return bool(note.text("permalink") or _observations(note))


def _observations(note: SourceNote) -> list[re.Match[str]]:
    return [found for item in bullets(note.body) if (found := re.match(_OBSERVATION, item))]


def _memory(note: SourceNote) -> list[ImportedMemory]:
    type, observations = note.text("type").lower(), _observations(note)
    if type == "schema":
        raise unusable("It is a schema, which says nothing about the project")
    categories = [type, *(found[1].lower() for found in observations)]
    kind = next((category for category in categories if category in KINDS), "fact")
    state = state_of(status := note.text("status"))
    draft = Draft(note.body, note.title, kind, tags=note.tags)
    draft = draft._replace(status=RETIRED if state == ENDED else ACTIVE)
    # The status of any other note tells how far a task or a text has come, not whether it holds.
    doubt = doubt_about(status, state) if status and type in ("decision", "adr") else ""
    return [
        ImportedMemory(
            note.path, note.text("permalink") or note.path, draft, note.created, doubt=doubt
        )
    ]
