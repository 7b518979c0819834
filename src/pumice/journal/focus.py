"""What the user is working on, and what came before it."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from pumice.journal.note_types import unescaped
from pumice.journal.vault import OwnVault, admitted, edit_note, file_of, pages_of
from pumice.notes.hidden import visible_text
from pumice.notes.pages import block_of, inline_text, new_page, refreshed
from pumice.pages.project_pages import read_page
from pumice.privacy.credentials import redact
from pumice.records.layout import Mount
from pumice.records.model import FORMAT_VERSION

KEPT = 10
_MAX_LENGTH = 500
_ENTRY = r"(?m)^- (\d{4}-\d\d-\d\d \d\d:\d\d): (.+)"
_HEAD = f"""---
pumice: {FORMAT_VERSION}
type: context
agent_written: true
source_notes: []
---
# Context
"""


class Focus(NamedTuple):
    since: str
    text: str


class Scope(NamedTuple):
    scope: str
    history: list[Focus]
    """Newest first, starting with the current one."""
    path: str
    file: str
    changed: bool = False
    redactions: Sequence[str] = ()
    preview: str = ""
    publication: str = ""
    diagnostics: Sequence[str] = ()


def read_scope(mount: Mount) -> Scope:
    """Return the current scope, which is "" until one is set."""
    path = _path(mount)
    history = _history(read_page(mount, path) or "")
    return Scope(history[0].text if history else "", history, path, file_of(mount, path))


def set_scope(vault: OwnVault, text: str) -> Scope:
    """Make the text the current scope, and keep the last ten."""
    return record_scope(vault, text, datetime.now())


def record_scope(vault: OwnVault, text: str, since: datetime) -> Scope:
    """Like `set_scope`, from a given moment."""
    text, redactions = admitted(vault, "scope", text, _MAX_LENGTH, line=True)
    path = _path(pages_of(vault))
    history: list[Focus] = []

    def change(old: str | None) -> str:
        history[:] = _history(old or "")
        if old and history and history[0].text == text:
            return old
        history[:] = [Focus(f"{since:%Y-%m-%d %H:%M}", text), *history][:KEPT]
        current, *earlier = (f"- {focus.since}: {inline_text(focus.text)}" for focus in history)
        lines = ["## Scope", current, *(["", "## Scope history", *earlier] if earlier else [])]
        content = "\n".join(lines)
        return new_page(_HEAD, content) if old is None else refreshed(old, content, path)

    edited = edit_note(vault, path, change)
    return Scope(text, history, path, edited.file, edited.changed, redactions, edited.preview)


def _history(page: str) -> list[Focus]:
    entries = re.findall(_ENTRY, visible_text(block_of(page)))
    return [Focus(since, redact(unescaped(text.strip())).text) for since, text in entries]


def _path(mount: Mount) -> str:
    return f"{mount.root}/Context.md"
