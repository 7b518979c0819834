"""Links that resolve in one vault, with a stub for each page that it lacks."""

import glob
import re
import sqlite3
import unicodedata
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from pumice.errors import InvalidNote
from pumice.notes.frontmatter import list_of, read_properties, split_note
from pumice.notes.links import note_name
from pumice.notes.names import slug
from pumice.notes.pages import HUMAN_HEADING, inline_text, link
from pumice.notes.property_edits import frontmatter
from pumice.pages import project_pages
from pumice.pages.project_pages import read_page
from pumice.records.layout import Mount
from pumice.records.model import FORMAT_VERSION, Revision, digest_of
from pumice.system.config import find_home
from pumice.workspace.index.memories import VERSION, MemoryIndex
from pumice.workspace.index.notes import NoteIndex

PROJECT, CONCEPT, ENTITY, MEMORY = "project", "concept", "entity", "memory"
# Where a page of each kind is looked for. A new one goes in the first.
_FOLDERS = {
    PROJECT: ("Projects",),
    CONCEPT: ("Concepts", "Entities", "People"),
    ENTITY: ("Entities", "People", "Concepts", "Projects"),
}


class Target(NamedTuple):
    """What a note links to. Each vault has it at a path of its own, or not at all."""

    kind: str
    name: str
    """As a person would write it. For a memory, the id of its revision."""
    keys: tuple[str, ...] = ()
    """For a checkout's own project, its keys. For a memory, the key of its project."""
    label: str = ""
    """For a memory that no project's index has, what to call it."""


class Linker:
    """Makes the links of one note. `stubs` are the pages that must be created along with it."""

    def __init__(self, mount: Mount, index: NoteIndex, source: str) -> None:
        self._mount, self._index, self._source = mount, index, source
        self._scanned: set[str] = set()
        self._stubs_named: dict[str, list[str]] = {}
        self.stubs: dict[str, bytes] = {}

    def link(self, target: Target) -> str:
        if target.kind == MEMORY:
            return self._memory(target)
        return link(self.page(target), target.name)

    def page(self, target: Target) -> str:
        """Return the path of the target's page, which is among `stubs` if there was none."""
        return self.find(target) or self._stub(target)

    def find(self, target: Target) -> str:
        """Return the page that has this name or alias, in any case or lifecycle folder, or ""."""
        if not target.keys:
            return self._named(target)
        mount, paths = self._mount, self._index.state.pages(self._mount.id, target.kind)
        path = paths.get(target.keys[0]) or ""
        page = read_page(mount, path) if path else None
        if page is None or not _may_be(target, page):
            own = project_pages.among(mount, project_pages.listed(mount), target.keys)
            path = next(iter(own), "") or self._named(target)
            paths.put(path, target.keys[0])
        return path

    def create(self, notes: Mapping[str, bytes]) -> None:
        """Write the stubs along with these notes: all of them, or none."""
        if new := {**self.stubs, **notes}:
            with self._index.writing(self._mount, new):
                self._mount.store.create(new)

    def by_file_name(self, name: str) -> list[str]:
        """Return the pages that a link with this `note_name` may lead to."""
        self._scan(ENTITY)
        found = self._index.facts(self._mount.id, f"name {comparable(name)}")
        return [path for path in found if note_name(path) == name]

    def _memory(self, target: Target) -> str:
        """A vault that lacks the memory is told its id, and not its title."""
        if not target.keys:
            paths = self._index.facts(self._mount.id, f"revision {target.name}")
            return next((link(path, target.label) for path in paths), f"`{target.name}`")
        for file in _memory_indexes(target.keys[0]):
            with suppress(sqlite3.Error), closing(MemoryIndex(file, scratch=False)) as index:
                copies = (c for ref in index.find("id", target.name) for c in index.copies(ref))
                for vault, path, record in copies:
                    is_it = vault == self._mount.id and record.id == target.name
                    if is_it and isinstance(record, Revision) and read_page(self._mount, path):
                        return link(path, record.title)
        return f"`{target.name}`"

    def _named(self, target: Target) -> str:
        self._scan(target.kind)
        mount = self._mount
        names = dict.fromkeys((comparable(file_name(target.name)), comparable(target.name)))
        found = {path: False for name in names for path in self._stubs_named.get(name, ())}
        for name in names:
            found |= self._index.facts(mount.id, f"name {name}")
        for folder in _FOLDERS[target.kind]:
            inside = (path for path in found if path.startswith(f"{mount.root}/{folder}/"))
            for path in sorted(inside, key=lambda path: (found[path], path)):
                page = "" if path in self.stubs else read_page(mount, path)
                if page is not None and _may_be(target, page):
                    return path
        return ""

    def _stub(self, target: Target) -> str:
        mount = self._mount
        own: Mapping[str, str | int] = {"pumice": FORMAT_VERSION, "type": target.kind}
        path = f"{mount.root}/{_FOLDERS[target.kind][0]}/{file_name(target.name)}.md"
        if target.keys:
            own = project_pages.properties(target.keys[0])
            path = project_pages.new_path(mount, project_pages.listed(mount), target.keys[0])
        elif target.kind == PROJECT:
            own = project_pages.properties("")
            path = f"{mount.root}/Projects/{project_pages.ACTIVE}/{file_name(target.name)}.md"
        sources = [self._source] if self._source else []
        head = frontmatter({**own, "agent_written": True, "source_notes": sources})
        self.stubs[path] = f"{head}# {inline_text(target.name)}\n\n{HUMAN_HEADING}\n".encode()
        self._stubs_named.setdefault(comparable(note_name(path)), []).append(path)
        return path

    def _scan(self, kind: str) -> None:
        for folder in set(_FOLDERS[kind]) - self._scanned:
            self._index.scan(self._mount, folder, names_of)
            self._scanned.add(folder)


def _memory_indexes(key: str) -> list[Path]:
    """Return the project's indexes of memories. It has one for each set of vaults that it read."""
    # A session note that an earlier version queued holds the index's path in place of the key.
    if Path(key).is_absolute():
        return [Path(key)] if Path(key).exists() else []
    return sorted(find_home().cache.glob(f"memories/{glob.escape(key)}-*-v{VERSION}.sqlite"))


def comparable(name: str) -> str:
    """Return what the spellings of one name have in common."""
    return re.sub(r"[\s_-]+", "-", unicodedata.normalize("NFC", name).casefold())


def names_of(path: str, page: str) -> dict[str, bool]:
    """Return the names that a page goes by, and whether each is only an alias."""
    aliases: list[str] = []
    if "alias" in (block := split_note(page)[0] or ""):
        with suppress(InvalidNote):
            found = read_properties(block) or {}
            aliases = list_of(found, "aliases") + list_of(found, "alias")
    names = {**dict.fromkeys(aliases, True), note_name(path): False}
    return {f"name {comparable(name)}": is_alias for name, is_alias in names.items()}


def _may_be(target: Target, page: str) -> bool:
    """Two checkouts may share a name, so a page that names a key is that project's alone."""
    return not (target.keys and project_pages.has_key(page)) or any(
        key in page for key in target.keys
    )


def file_name(name: str) -> str:
    plain = slug(name)
    # C, C# and C++ have one slug.
    is_faithful = comparable(plain) == comparable(name)
    return plain if is_faithful else f"{plain}--{digest_of(comparable(name))[:6]}"
