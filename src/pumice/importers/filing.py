"""Putting a source's sessions, captures and pages into the user's own vault."""

import re
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime

from pumice.errors import Conflict, InvalidInput
from pumice.importers.findings import Capture, Entry, Event, Focus, Page, Synthesis
from pumice.importers.owners import Owners
from pumice.importers.rewiring import Rewiring
from pumice.journal.editing import edit_note, pages_of
from pumice.journal.entries import SESSION
from pumice.journal.inbox import capture, id_in_name
from pumice.journal.own_vault import OwnVault, own_vault
from pumice.journal.payloads import filtered_object
from pumice.journal.phrasing import safe_line, safe_text
from pumice.journal.projects import is_project_page
from pumice.journal.scope import read_scope, record_scope
from pumice.journal.sessions import project_target
from pumice.journal.synthesis import write_synthesis
from pumice.memory.pages.linking import CONCEPT, Target, comparable, file_name
from pumice.memory.pages.replaceable import Replaceable, slot
from pumice.memory.records import FORMAT_VERSION, MAX_TITLE, derived_id, digest_of
from pumice.memory.sharing.exporting import Skipped
from pumice.memory.workspace import Workspace
from pumice.notes.appending import appended
from pumice.notes.hidden import escape_hidden
from pumice.notes.links import note_name
from pumice.notes.pages import HUMAN_HEADING, inline_text
from pumice.notes.property_edits import Property, frontmatter

_RECEIPTS = "imported"
_PORTABLE = r"""(?i)(?!(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))[^][*"\\<>:|?#^]+(?<!\.)"""


def file_entries(
    space: Workspace,
    tool: str,
    entries: Sequence[Entry],
    memories: Collection[str],
    redactions: list[str],
) -> Iterator[tuple[Entry, bool | Skipped]]:
    """Yield each entry with whether it changed the vault, or why it could not.

    `memories` are the source's notes that became memories.
    """
    with own_vault(space) as vault:
        clerk = _Clerk(vault, tool, entries, memories, redactions)
        # A session that came before its project's page would start another.
        for entry in sorted(entries, key=lambda entry: not isinstance(entry, Page)):
            try:
                yield entry, clerk.file(entry)
            except (InvalidInput, Conflict) as error:
                yield entry, Skipped(entry.source, error.message)
    for diagnostic in (*vault.diagnostics, *clerk.owners.diagnostics()):
        space.notice(diagnostic)


class _Clerk:
    """Keeps a receipt for each entry, so that what a person deletes or edits stays that way."""

    def __init__(
        self,
        vault: OwnVault,
        tool: str,
        entries: Sequence[Entry],
        memories: Collection[str],
        redactions: list[str],
    ) -> None:
        self._vault, self._tool, self._redactions = vault, tool, redactions
        self._mount = mount = pages_of(vault)
        paths = [path.removeprefix(f"{mount.root}/") for path in mount.store.list(mount.root)]
        self._ids = set(map(id_in_name, paths))
        self._pages = {_name_of(path): path for path in paths}
        self._places = dict.fromkeys(memories, "") | {
            entry.source: f"{mount.root}/{self._path(entry)}"
            for entry in entries
            if isinstance(entry, Page | Event)
        }
        self._links = Rewiring(self._places)
        self.owners = Owners(vault.space)

    def file(self, entry: Entry) -> bool:
        vault = self._vault
        # A line's place in its file says nothing, and a file's date may be that of a copy.
        said = entry.text if isinstance(entry, Page | Event | Capture | Focus) else ascii(entry)
        name = f"{entry.source}\n{said}" if isinstance(entry, Capture) else entry.source
        project = self._project(entry) if isinstance(entry, Event) else ""
        id, digest = derived_id(self._tool, name), digest_of(said, project)
        if (receipt := vault.seen.get(_RECEIPTS, id)) == digest:
            return False
        if isinstance(entry, Page):
            changed = self._page(entry, is_known=bool(receipt))
        elif isinstance(entry, Event):
            changed = self._event(entry, id, project, is_known=bool(receipt))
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

    def _event(self, event: Event, id: str, project: str, *, is_known: bool) -> bool:
        if is_known and id not in self._ids:
            raise _deleted()
        if id in self._ids and not is_known:
            # Another machine imported it, and only that one may replace it.
            return False
        links: list[tuple[str, str, Target]] = []

        def started(lead: str, name: str) -> str:
            """A project or topic that the source only names gets a page, as in a note of ours."""
            if not lead.startswith(("- Project: ", "- Related: ")) or len(name) > MAX_TITLE:
                return ""
            is_topic, space = lead.startswith("- Related"), self._vault.space
            links.append(
                ("", "", Target(CONCEPT, name) if is_topic else project_target(space, name))
            )
            return slot(len(links) - 1)

        body = self._links.rewired(event.source, self._markdown(event.text), started)
        text = f"# {self._title(event)}\n\n{body}"
        properties = self._properties(event) | {"id": id, "project": project}
        self._vault.replace(Replaceable(id, self._path(event), properties, text, links))
        return True

    def _project(self, event: Event) -> str:
        """Return the key of a session's project: one that it names, else one that it links to."""
        if event.properties["type"] != SESSION:
            return ""
        linked = self._links.linked(event.source, event.text)
        pages = (note_name(path) for path in linked if is_project_page(self._mount, path))
        return self.owners.key([safe_line(name, []) for name in event.projects or pages])

    def _path(self, note: Page | Event) -> str:
        """Return where a note goes, relative to the root folder."""
        if isinstance(note, Event):
            return f"{note.path}--{derived_id(self._tool, note.source)}.md"
        path = "/".join(map(self._name, note.path[: -len(".md")].split("/"))) + ".md"
        return self._pages.setdefault(_name_of(path), path)

    def _page(self, page: Page, *, is_known: bool) -> bool:
        """Start the note, or add the paragraphs that it lacks."""
        text = self._links.rewired(page.source, self._markdown(page.text))

        def change(old: str | None) -> str:
            if old is None and is_known:
                raise _deleted()
            if old is None:
                head = frontmatter(self._properties(page)).rstrip()
                return f"{head}\n# {self._title(page)}\n\n{HUMAN_HEADING}\n\n{text}".rstrip() + "\n"
            there = old.replace("\r\n", "\n")
            lacking = [part for part in _paragraphs(text) if part not in there]
            return appended(old, "\n\n".join(lacking), "") if lacking else old

        return edit_note(self._vault, self._places[page.source], change).changed

    def _focus(self, focus: Focus) -> bool:
        current = read_scope(self._mount).scope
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
