"""Records that the machine which made them may replace, such as the note of a running session."""

import json
import re
from collections.abc import Mapping
from typing import NamedTuple

from pumice.notes.pages import PageEdited, new_page, refreshed
from pumice.notes.property_edits import Property, frontmatter, with_properties
from pumice.pages.edit import edit_page
from pumice.pages.links import MEMORY, Linker, Target
from pumice.pages.project_pages import read_page
from pumice.records.layout import Mount, check_format
from pumice.records.model import ID_PATTERN
from pumice.workspace.index.notes import NoteIndex
from pumice.workspace.journal_state import NoteState

# Nothing under this heading is indexed or shown to an agent.
_ANNOTATIONS = "## Personal annotations"


class Replaceable(NamedTuple):
    """Our part of a note. Its links are made on arrival, as each vault has its own pages."""

    id: str
    path: str
    """Where it first goes, relative to the root folder. The name ends with `--` and the id."""
    properties: Mapping[str, Property]
    text: str
    links: list[tuple[str, str, Target]]
    """The heading that each stands under, the words before it, and its target.

    One with no heading stands in the text, in place of `slot` of its position in this list.
    """

    def packed(self) -> bytes:
        return json.dumps(self, ensure_ascii=False).encode()

    @classmethod
    def unpacked(cls, data: bytes) -> Replaceable:
        id, path, properties, text, links = json.loads(data)
        targets = [(heading, lead, Target(*target)) for heading, lead, target in links]
        return cls(id, path, properties, text, targets)


def slot(position: int) -> str:
    """Return what stands for a link in a record's text. Admitted text cannot hold it."""
    return f"\0{position}\0"


def write_owned_note(
    mount: Mount, index: NoteIndex, record: Replaceable, *, dry_run: bool
) -> tuple[str, str]:
    """Create the note, or replace our part of it. Return its path and its text."""
    check_format(mount)
    records = index.state.records(mount.id)
    last_path, last_names = records.get(record.id) or ("", [])
    path = last_path or f"{mount.root}/{record.path}"
    path, old = locate(mount, record.id, path) if last_path else (path, read_page(mount, path))
    linker = Linker(mount, index, path)
    content = _content(record, linker)

    def change(old: str | None) -> str:
        if old is not None:
            return with_properties(_refreshed(old, content, path), record.properties, last_names)
        return new_page(frontmatter(record.properties).rstrip(), content, _ANNOTATIONS)

    note = change(old)
    if not dry_run:
        # A new note and the stubs that it links to are created together, or not at all.
        linker.create({path: note.encode()} if old is None else {})
        if old is not None and note != old:
            note = edit_page(mount, path, old, change, index).text
        names = [name for name, value in record.properties.items() if not isinstance(value, list)]
        records.put((path, names), record.id)
        for memory in (target.name for _, _, target in record.links if target.kind == MEMORY):
            note_mention(mount, index.state, memory, record.id)
    return path, note


def note_mention(mount: Mount, state: NoteState, revision: str, record: str) -> None:
    """Remember that a record has held words of a revision, for when that is forgotten."""
    mentions = state.mentions(mount.id)
    mentions.put(sorted({*(mentions.get(revision) or ()), record}), revision)


def _content(record: Replaceable, linker: Linker) -> str:
    sections: dict[str, dict[str, None]] = {}
    links = [linker.link(target) for _, _, target in record.links]
    for (heading, lead, _), link in zip(record.links, links, strict=True):
        if heading:
            sections.setdefault(heading, {})[f"- {lead}{link}"] = None
    text = re.sub(r"\0(\d+)\0", lambda found: links[int(found[1])], record.text)
    lists = ("\n".join([f"## {heading}", *lines]) for heading, lines in sections.items())
    return "\n\n".join([text, *lists])


def _refreshed(old: str, content: str, path: str) -> str:
    try:
        return refreshed(old, content, path)
    except PageEdited:
        raise PageEdited(path, _ANNOTATIONS) from None


def locate(mount: Mount, id: str, last_path: str) -> tuple[str, str | None]:
    """Find a note where it was, else by the id in its name, else by the id in its properties."""
    if (page := read_page(mount, last_path)) is not None:
        return last_path, page
    paths = sorted(mount.store.list(mount.root), key=len)
    named = [path for path in paths if f"--{id}" in path]
    records = rf"--{ID_PATTERN}(?:-{ID_PATTERN})?\.md\Z"
    for path in named or [path for path in paths if not re.search(records, path)]:
        page = read_page(mount, path)
        if page is not None and (named or re.search(rf"(?m)^id: *[\"']?{id}\b", page)):
            return path, page
    return last_path, None
