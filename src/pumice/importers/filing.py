"""Putting a source's sessions, captures and pages into the user's own vault."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime

from pumice.errors import Conflict, InvalidInput
from pumice.importers.findings import Capture, Entry, Event, Focus, Page, Synthesis
from pumice.journal.editing import edit_note, pages_of
from pumice.journal.inbox import capture, id_in_name
from pumice.journal.own_vault import OwnVault, own_vault
from pumice.journal.payloads import filtered_object
from pumice.journal.phrasing import safe_line, safe_text
from pumice.journal.scope import read_scope, record_scope
from pumice.journal.synthesis import write_synthesis
from pumice.memory.pages.linking import comparable, file_name
from pumice.memory.pages.replaceable import Replaceable
from pumice.memory.records import FORMAT_VERSION, derived_id, digest_of
from pumice.memory.sharing.exporting import Skipped
from pumice.memory.workspace import Workspace
from pumice.notes.appending import appended
from pumice.notes.hidden import escape_hidden
from pumice.notes.pages import HUMAN_HEADING, inline_text
from pumice.notes.property_edits import Property, frontmatter

_RECEIPTS = "imported"
_PORTABLE = r"""(?i)(?!(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))[^][*"\\<>:|?#^]+(?<!\.)"""


def file_entries(
    space: Workspace, tool: str, entries: Sequence[Entry], redactions: list[str]
) -> Iterator[tuple[Entry, bool | Skipped]]:
    """Yield each entry with whether it changed the vault, or why it could not."""
    with own_vault(space) as vault:
        clerk = _Clerk(vault, tool, redactions)
        for entry in entries:
            try:
                yield entry, clerk.file(entry)
            except (InvalidInput, Conflict) as error:
                yield entry, Skipped(entry.source, error.message)
    for diagnostic in vault.diagnostics:
        space.notice(diagnostic)


class _Clerk:
    """Keeps a receipt for each entry, so that what a person deletes or edits stays that way."""

    def __init__(self, vault: OwnVault, tool: str, redactions: list[str]) -> None:
        self._vault, self._tool, self._redactions = vault, tool, redactions
        mount = pages_of(vault)
        paths = [path.removeprefix(f"{mount.root}/") for path in mount.store.list(mount.root)]
        self._ids = set(map(id_in_name, paths))
        self._pages = {_name_of(path): path for path in paths}

    def file(self, entry: Entry) -> bool:
        vault = self._vault
        # A line's place in its file says nothing, and a file's date may be that of a copy.
        said = entry.text if isinstance(entry, Page | Event | Capture | Focus) else ascii(entry)
        name = f"{entry.source}\n{said}" if isinstance(entry, Capture) else entry.source
        id, digest = derived_id(self._tool, name), digest_of(said)
        if (receipt := vault.seen.get(_RECEIPTS, id)) == digest:
            return False
        if isinstance(entry, Page):
            changed = self._page(entry, is_known=bool(receipt))
        elif isinstance(entry, Event):
            changed = self._event(entry, id, is_known=bool(receipt))
        elif isinstance(entry, Synthesis):
            fields = filtered_object(entry.fields, "It", self._redactions)
            changed = id_in_name(write_synthesis(vault, fields).path) not in self._ids
        elif isinstance(entry, Capture):
            captured = capture(vault, entry.text, datetime.fromisoformat(entry.created))
            self._redactions += captured.redactions
            changed = not captured.duplicate and captured.id not in self._ids
        else:
            changed = self._focus(entry)
        vault.seen.put(_RECEIPTS, id, digest)
        return changed

    def _event(self, event: Event, id: str, *, is_known: bool) -> bool:
        if is_known and id not in self._ids:
            raise _deleted()
        if id in self._ids and not is_known:
            # Another machine imported it, and only that one may replace it.
            return False
        text = f"# {self._title(event)}\n\n{self._markdown(event.text)}"
        properties = self._properties(event) | {"id": id}
        self._vault.replace(Replaceable(id, f"{event.path}--{id}.md", properties, text, []))
        return True

    def _page(self, page: Page, *, is_known: bool) -> bool:
        """Start the note, or add the paragraphs that it lacks."""
        names = page.path.removesuffix(".md").split("/")
        path = "/".join(map(self._name, names)) + ".md"
        path, text = self._pages.setdefault(_name_of(path), path), self._markdown(page.text)

        def change(old: str | None) -> str:
            if old is None and is_known:
                raise _deleted()
            if old is None:
                head = frontmatter(self._properties(page)).rstrip()
                return f"{head}\n# {self._title(page)}\n\n{HUMAN_HEADING}\n\n{text}".rstrip() + "\n"
            there = old.replace("\r\n", "\n")
            lacking = [part for part in _paragraphs(text) if part not in there]
            return appended(old, "\n\n".join(lacking), "") if lacking else old

        return edit_note(self._vault, f"{pages_of(self._vault).root}/{path}", change).changed

    def _focus(self, focus: Focus) -> bool:
        current = read_scope(pages_of(self._vault)).scope
        if current and current != safe_line(focus.text, []):
            raise Conflict("A scope is set here already", hint="Change it with `pumice scope`.")
        scope = record_scope(self._vault, focus.text, datetime.fromisoformat(focus.created))
        self._redactions += scope.redactions
        return scope.changed

    def _name(self, name: str) -> str:
        """Keep a name that every platform accepts, since the source's links go by it."""
        safe = safe_line(name, self._redactions)
        return safe if re.fullmatch(_PORTABLE, safe) else file_name(safe)

    def _title(self, note: Page | Event) -> str:
        return inline_text(safe_line(note.title, self._redactions))

    def _markdown(self, text: str) -> str:
        return escape_hidden(safe_text(text, self._redactions))

    def _properties(self, note: Page | Event) -> dict[str, Property]:
        own = filtered_object(note.properties, "Its frontmatter", self._redactions)
        return {"pumice": FORMAT_VERSION, **own, "agent_written": True, "source_notes": []}


def _name_of(path: str) -> tuple[str, str]:
    """Return what two paths of one page share. A project is the same in any lifecycle folder."""
    folder, _, name = path.removesuffix(".md").rpartition("/")
    return "projects" if path.startswith("Projects/") else folder.casefold(), comparable(name)


def _paragraphs(text: str) -> list[str]:
    # Half a code block would swallow all that follows it.
    return [text] if "```" in text or "~~~" in text else re.split(r"\n{2,}", text)


def _deleted() -> Conflict:
    return Conflict("Its note was moved or deleted here", hint="Copy the change by hand.")
