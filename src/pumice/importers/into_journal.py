"""Putting a source's sessions, captures and pages into the user's own vault."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import datetime

from pumice.code.identity.project import Projects, key_of
from pumice.errors import Conflict, InvalidInput
from pumice.importers.items import Capture, DatedNote, ImportedFocus, JournalItem, Page, Synthesis
from pumice.journal.derived.entries import SESSION
from pumice.journal.focus import read_scope, record_scope
from pumice.journal.inbox import capture, id_in_name
from pumice.journal.input import admit_object
from pumice.journal.open_vault import own_vault
from pumice.journal.projects import is_project_page
from pumice.journal.sessions import project_target
from pumice.journal.synthesis import write_synthesis
from pumice.journal.text import safe_line, safe_text
from pumice.journal.vault import OwnVault, edit_note, pages_of
from pumice.memory.export import Skipped
from pumice.notes.appending import appended
from pumice.notes.hidden import escape_hidden
from pumice.notes.layout import outside_code
from pumice.notes.links import link_targets, note_name, resolve_link, retargeted
from pumice.notes.pages import HUMAN_HEADING, inline_text
from pumice.notes.property_edits import Property, frontmatter
from pumice.pages.links import CONCEPT, Target, comparable, file_name
from pumice.pages.project_pages import name_of
from pumice.pages.replaceable_records import Replaceable, slot
from pumice.records.model import FORMAT_VERSION, MAX_TITLE, derived_id, digest_of
from pumice.workspace.workspace import Workspace

_PORTABLE = r"""(?i)(?!(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))[^][*"\\<>:|?#^]+(?<!\.)"""


def import_journal(
    space: Workspace,
    tool: str,
    entries: Sequence[JournalItem],
    memories: Collection[str],
    redactions: list[str],
) -> Iterator[tuple[JournalItem, bool | Skipped]]:
    """Yield each entry with whether it changed the vault, or why it could not.

    `memories` are the source's notes that became memories.
    """
    with own_vault(space) as vault:
        run = _JournalImport(vault, tool, entries, memories, redactions)
        # A session that came before its project's page would start another.
        for entry in sorted(entries, key=lambda entry: not isinstance(entry, Page)):
            try:
                yield entry, run.save(entry)
            except (InvalidInput, Conflict) as error:
                yield entry, Skipped(entry.source, error.message)
    for diagnostic in (*vault.diagnostics, *run.projects.diagnostics()):
        space.notice(diagnostic)


class _JournalImport:
    """Keeps a receipt for each entry, so that what a person deletes or edits stays that way."""

    def __init__(
        self,
        vault: OwnVault,
        tool: str,
        entries: Sequence[JournalItem],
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
            if isinstance(entry, Page | DatedNote)
        }
        self._links = LinkRewriter(self._places)
        self.projects = KnownProjects(vault.space)

    def save(self, entry: JournalItem) -> bool:
        vault = self._vault
        # Only the text is compared: a line may move in its file, and copying changes a file's date.
        said = (
            entry.text
            if isinstance(entry, Page | DatedNote | Capture | ImportedFocus)
            else ascii(entry)
        )
        name = f"{entry.source}\n{said}" if isinstance(entry, Capture) else entry.source
        project = self._project(entry) if isinstance(entry, DatedNote) else ""
        id, digest = derived_id(self._tool, name), digest_of(said, project)
        if (receipt := vault.state.imported.get(id)) == digest:
            return False
        if isinstance(entry, Page):
            changed = self._page(entry, is_known=bool(receipt))
        elif isinstance(entry, DatedNote):
            changed = self._dated_note(entry, id, project, is_known=bool(receipt))
        elif isinstance(entry, Synthesis):
            fields = admit_object(entry.fields, "It", self._redactions)
            changed = id_in_name(write_synthesis(vault, fields).path) not in self._ids
        elif isinstance(entry, Capture):
            captured = capture(vault, entry.text, datetime.fromisoformat(entry.created))
            self._redactions += captured.redactions
            changed = not captured.duplicate and captured.id not in self._ids
        else:
            changed = self._focus(entry)
        vault.state.imported.put(digest, id)
        return changed

    def _dated_note(self, note: DatedNote, id: str, project: str, *, is_known: bool) -> bool:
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

        body = self._links.rewritten(note.source, self._markdown(note.text), started)
        text = f"# {self._title(note)}\n\n{body}"
        properties = self._properties(note) | {"id": id, "project": project}
        self._vault.replace(Replaceable(id, self._path(note), properties, text, links))
        return True

    def _project(self, note: DatedNote) -> str:
        """Return the key of a session's project: one that it names, else one that it links to."""
        if note.properties["type"] != SESSION:
            return ""
        linked = self._links.linked(note.source, note.text)
        pages = (note_name(path) for path in linked if is_project_page(self._mount, path))
        return self.projects.key([safe_line(name, []) for name in note.projects or pages])

    def _path(self, note: Page | DatedNote) -> str:
        """Return where a note goes, relative to the root folder."""
        if isinstance(note, DatedNote):
            return f"{note.path}--{derived_id(self._tool, note.source)}.md"
        path = "/".join(map(self._name, note.path[: -len(".md")].split("/"))) + ".md"
        return self._pages.setdefault(_name_of(path), path)

    def _page(self, page: Page, *, is_known: bool) -> bool:
        """Start the note, or add the paragraphs that it lacks."""
        text = self._links.rewritten(page.source, self._markdown(page.text))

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

    def _focus(self, focus: ImportedFocus) -> bool:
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

    def _title(self, note: Page | DatedNote) -> str:
        return inline_text(safe_line(note.title, self._redactions))

    def _markdown(self, text: str) -> str:
        return escape_hidden(safe_text(text, self._redactions))

    def _properties(self, note: Page | DatedNote) -> dict[str, Property]:
        own = admit_object(note.properties, "Its frontmatter", self._redactions)
        return {"pumice": FORMAT_VERSION, **own, "agent_written": True, "source_notes": []}


def _name_of(path: str) -> tuple[str, str]:
    """Return what two paths of one page share. A project is the same in any lifecycle folder."""
    folder, _, name = path.removesuffix(".md").rpartition("/")
    return "projects" if path.startswith("Projects/") else folder.casefold(), comparable(name)


def _paragraphs(text: str) -> list[str]:
    # Text with code is added whole, as half a code block would swallow all that follows it.
    return [text] if "```" in text or "~~~" in text else re.split(r"\n{2,}", text)


def _deleted() -> Conflict:
    return Conflict("Its note was moved or deleted here", hint="Copy the change by hand.")


_WIKILINK = r"(?<!!)\[\[([^][|#\\\n]++)(#[^][|\\\n]*+)?(?:\\?\|([^][\n]*+))?\]\]"
Dangling = Callable[[str, str], str]
"""From a line's start and the name in a link that leads nowhere, to what replaces it, or ""."""


class LinkRewriter:
    """`places` has each source note's path in our vault, or "" for one that became a memory."""

    def __init__(self, places: Mapping[str, str]) -> None:
        self._places = places
        self._named: dict[str, list[str]] = {}
        for source in places:
            self._named.setdefault(comparable(note_name(source)), []).append(source)

    def linked(self, source: str, text: str) -> Iterator[str]:
        """Yield our path of each note that a text of the source links to."""
        found = (self._resolved(target, source) for target in link_targets(text))
        return filter(None, (self._places[path] for path in found if path))

    def rewritten(self, source: str, text: str, dangling: Dangling = lambda lead, name: "") -> str:
        """Return the text with links that still resolve, and show the same words."""
        pieces, position, line = [], 0, 0
        for link in outside_code(text, re.finditer(_WIKILINK, text)):
            line = text.rfind("\n", position, link.start()) + 1 or line
            lead = text[line : line + 20]
            pieces += [text[position : link.start()], self._link(source, link, lead, dangling)]
            position = link.end()
        text = "".join([*pieces, text[position:]])
        return retargeted(text, lambda target: self._target(target, source))

    def _link(self, source: str, link: re.Match[str], lead: str, dangling: Dangling) -> str:
        target, heading, label = link[1].strip(), link[2] or "", link[3]
        if not (found := self._resolved(target, source)):
            is_plain = not (heading or label or "/" in target)
            return (is_plain and dangling(lead, target)) or link[0]
        if not self._places[found]:
            # A memory's file is one revision, which is wrong once it is revised or forgotten.
            return label or target
        if (new := self._target(target, source)) == target:
            return link[0]
        bar = "\\|" if lead.startswith("|") else "|"
        return f"[[{new}{heading}{bar}{label or target}]]"

    def _target(self, target: str, source: str) -> str:
        place = self._places.get(self._resolved(target, source), "")
        if not place or ("/" not in target and note_name(target) == note_name(place)):
            return target
        return place if target.lower().endswith(".md") else place[: -len(".md")]

    def _resolved(self, target: str, source: str) -> str:
        """A tool may link `[[Big Plan]]` to a file that it has named `big-plan.md`."""
        namesakes = self._named.get(comparable(note_name(target)), [])
        spelt_otherwise = namesakes[0] if namesakes and "/" not in target else ""
        return resolve_link(target, source, namesakes) or spelt_otherwise


_MAX_NAMED = 10
_NO_PROJECT = "no-project--00000000"


class KnownProjects:
    """The projects that this machine knows, by name. The caller's own wins over a namesake."""

    def __init__(self, space: Workspace) -> None:
        self._keys: dict[str, set[str]] = {}
        for ids in Projects(space.home.state).folders().values():
            self._keys.setdefault(name_of(key_of(ids[0])), set()).add(key_of(ids[0]))
        self._keys |= {name_of(key): {space.project.key} for key in space.project.keys}
        self._unknown: set[str] = set()
        self._has_nameless = False

    def key(self, names: Sequence[str]) -> str:
        """Return the key of the first name that is known here.

        Any other session gets a key that no checkout has, which keeps it from every agent.
        """
        keys = [key_of(name) for name in names if name]
        for key in keys:
            if len(known := self._keys.get(name_of(key), ())) == 1:
                return min(known)
        self._unknown.update(map(name_of, keys[:1]))
        self._has_nameless |= not keys
        return next(iter(keys), _NO_PROJECT)

    def diagnostics(self) -> list[str]:
        nameless = [
            "Sessions that name no project are found only by `pumice search --all-projects`."
        ] * self._has_nameless
        if not self._unknown:
            return nameless
        names, more = sorted(self._unknown)[:_MAX_NAMED], len(self._unknown) > _MAX_NAMED
        return [
            f"No checkout here goes by {', '.join(names)}{' and others' * more}, so no agent sees"
            " those sessions yet. Import again from the project's checkout.",
            *nameless,
        ]
