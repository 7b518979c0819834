"""Links that resolve in one vault, with a stub for each project or concept that it lacks."""

import re
import sqlite3
import unicodedata
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from pumice.memory import project_pages
from pumice.memory.catalog import Catalog
from pumice.memory.mounts import Mount
from pumice.memory.project_pages import read_page
from pumice.memory.records import FORMAT_VERSION, Revision, digest_of
from pumice.memory.whereabouts import Whereabouts
from pumice.notes.frontmatter import write_properties
from pumice.notes.links import note_name
from pumice.notes.names import slug
from pumice.notes.pages import HUMAN_HEADING, inline_text, link

PROJECT, CONCEPT, MEMORY = "project", "concept", "memory"
_FOLDERS = {PROJECT: ("Projects",), CONCEPT: ("Concepts", "Entities")}


class Target(NamedTuple):
    """What a note links to. Each vault has it at a path of its own, or not at all."""

    kind: str
    name: str
    """As a person would write it. For a memory, the id of its revision."""
    keys: tuple[str, ...] = ()
    """For a checkout's own project, its keys. For a memory, the file of its catalog."""


class Linker:
    """Makes the links of one note. `stubs` are the pages that must be created along with it."""

    def __init__(self, mount: Mount, seen: Whereabouts, source: str) -> None:
        self._mount, self._seen, self._source = mount, seen, source
        self._listings: dict[str, list[str]] = {}
        self.stubs: dict[str, bytes] = {}

    def link(self, target: Target) -> str:
        if target.kind == MEMORY:
            return self._memory(target)
        name = f"{target.kind} {target.keys[0] if target.keys else comparable(target.name)}"
        path = self._seen.get(self._mount.id, name)
        page = read_page(self._mount, path) if path else None
        if page is None or not _may_be(target, page):
            path = self._own_project(target) if target.keys else ""
            path = path or self._named(target) or self._stub(target)
            self._seen.put(self._mount.id, name, path)
        return link(path, target.name)

    def _memory(self, target: Target) -> str:
        """A vault that lacks the memory is told its id, and not its title."""
        file = Path(target.keys[0])
        with suppress(sqlite3.Error), closing(Catalog(file, scratch=not file.exists())) as catalog:
            for ref in catalog.find("id", target.name):
                for vault, path, record in catalog.copies(ref):
                    is_it = vault == self._mount.id and record.id == target.name
                    if is_it and isinstance(record, Revision) and read_page(self._mount, path):
                        return link(path, record.title)
        return f"`{target.name}`"

    def _own_project(self, target: Target) -> str:
        return next(iter(project_pages.among(self._mount, self._listed(PROJECT), target.keys)), "")

    def _named(self, target: Target) -> str:
        """Find a page by its name, in any letter case and with any separators."""
        names = {comparable(target.name), comparable(_file_name(target.name))}
        for path in (*self._listed(target.kind), *self.stubs):
            is_kind = path.removeprefix(f"{self._mount.root}/").startswith(_FOLDERS[target.kind])
            is_named = is_kind and comparable(note_name(path)) in names
            if is_named and _may_be(target, read_page(self._mount, path) or ""):
                return path
        return ""

    def _stub(self, target: Target) -> str:
        mount = self._mount
        own: Mapping[str, str | int] = {"pumice": FORMAT_VERSION, "type": CONCEPT}
        path = f"{mount.root}/Concepts/{_file_name(target.name)}.md"
        if target.keys:
            own = project_pages.properties(target.keys[0])
            path = project_pages.new_path(mount, self._listed(PROJECT), target.keys[0])
        elif target.kind == PROJECT:
            own = project_pages.properties("")
            path = f"{mount.root}/Projects/active/{_file_name(target.name)}.md"
        source = link(self._source, note_name(self._source))
        head = write_properties({**own, "agent_written": True, "source_notes": [source]})
        self.stubs[path] = f"{head}# {inline_text(target.name)}\n\n{HUMAN_HEADING}\n".encode()
        return path

    def _listed(self, kind: str) -> list[str]:
        if kind not in self._listings:
            folders = (f"{self._mount.root}/{folder}" for folder in _FOLDERS[kind])
            self._listings[kind] = [p for f in folders for p in sorted(self._mount.store.list(f))]
        return self._listings[kind]


def comparable(name: str) -> str:
    """Return what the spellings of one name have in common."""
    return re.sub(r"[\s_-]+", "-", unicodedata.normalize("NFC", name).casefold())


def _may_be(target: Target, page: str) -> bool:
    """Two checkouts may share a name, so a page that names a key is that project's alone."""
    keyed = re.search(r"(?m)^project:.{0,200}--[0-9a-f]{8}", page)
    return not (target.keys and keyed) or any(key in page for key in target.keys)


def _file_name(name: str) -> str:
    plain = slug(name)
    # C, C# and C++ have one slug.
    is_faithful = comparable(plain) == comparable(name)
    return plain if is_faithful else f"{plain}--{digest_of(comparable(name))[:6]}"
