"""A vault as one project sees it, and where in it each record belongs."""

import re
from typing import NamedTuple

from pumice.memory.records import ID_PATTERN, PERSONAL, Mark, Revision
from pumice.notes.names import slug
from pumice.stores.port import Store

BUILT_IN = "built-in"
DEFAULT_ROOT = "Pumice"
MARKS_FOLDER = "Marks"


class Mount(NamedTuple):
    """A store, and the projects whose memories may be read from it."""

    id: str
    store: Store
    root: str
    projects: tuple[str, ...]
    """Project keys, and PERSONAL if this is the user's own vault."""
    label: str = ""
    mirrors_learnings: bool = False

    @property
    def folders(self) -> dict[str, str]:
        """Map each folder of memories to the project that it belongs to."""
        return {self.folder(project): project for project in self.projects}

    def folder(self, project: str) -> str:
        return f"{self.root}/{_folder(project)}"

    def project_at(self, path: str) -> str:
        """Return the project in whose folder the path lies, or "" for a path elsewhere."""
        return next((p for folder, p in self.folders.items() if path.startswith(f"{folder}/")), "")

    def path_for(self, record: Revision | Mark) -> str:
        return f"{self.root}/{place_of(record)}"


def place_of(record: Revision | Mark) -> str:
    """Return where a record belongs, relative to the root folder."""
    name = f"{MARKS_FOLDER}/{record.mark}" if isinstance(record, Mark) else slug(record.title)
    return f"{_folder(record.project)}/{name}--{record.memory}-{record.id}.md"


def _folder(project: str) -> str:
    return f"Memories/{'Personal' if project == PERSONAL else project}"


def ids_in_name(path: str) -> tuple[str, str] | None:
    """Return the memory id and the record id that a file's name carries."""
    found = re.search(f"--({ID_PATTERN})-({ID_PATTERN})(?![a-z0-9])", path.rpartition("/")[2])
    return (found[1], found[2]) if found else None
