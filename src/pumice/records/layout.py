"""A vault as one project sees it, and where in it each record belongs."""

import re
from typing import NamedTuple

from pumice.errors import InvalidInput, Unavailable
from pumice.notes.names import slug
from pumice.records.model import FORMAT_VERSION, ID_PATTERN, PERSONAL, REPOSITORY, Mark, Revision
from pumice.stores.port import NoSuchNote, Store

BUILT_IN = "built-in"
DEFAULT_ROOT = "Pumice"
MARKS_FOLDER = "Marks"
STATES = ("incubating", "active", "on-hold", "archived")
"""The stages of a project's life. Each has a folder in `Projects/`."""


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
    def is_local(self) -> bool:
        """Tell whether its notes are files on this machine."""
        return self.store.file("") is not None

    @property
    def folders(self) -> dict[str, str]:
        """Map each folder of memories to the project that it belongs to."""
        return {self.folder(project): project for project in self.projects}

    def folder(self, project: str) -> str:
        return self.root if project == REPOSITORY else f"{self.root}/{_folder(project)}"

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


# It is the same on every machine, so two that write it at once leave nothing to merge.
MARKER = f"""---
pumice: {FORMAT_VERSION}
type: vault
agent_written: true
source_notes: []
---
# Pumice

This folder holds memory for coding agents. This note records its format, so keep it.
"""


def check_format(mount: Mount) -> bool:
    """Refuse a vault that a newer Pumice has written, and tell whether it has a marker."""
    try:
        data = mount.store.read(marker_path(mount))
    except NoSuchNote:
        return False
    except InvalidInput as error:
        raise Unavailable(
            f"The format of the vault at {mount.label} cannot be read: {error.message}",
            hint=error.hint,
        ) from error
    if (version := version_in(data)) > FORMAT_VERSION:
        raise Unavailable(
            f"The vault at {mount.label} is in format {version},"
            f" which is newer than this Pumice's {FORMAT_VERSION}",
            hint="Upgrade Pumice on this machine.",
        )
    return True


def check_present(mount: Mount) -> None:
    """Refuse a connection that is empty: a drive's mount point is still there without the drive."""
    if not check_format(mount) and not mount.store.list(mount.root):
        raise Unavailable(
            f"The vault is unavailable: {mount.label} has nothing in {mount.root}",
            hint="Mount its drive or open the right vault, or run `pumice connect` again.",
        )


def version_in(marker: bytes) -> int:
    found = re.search(rb"(?m)^pumice: *[\"']?(\d{1,9})", marker)
    return int(found[1]) if found else FORMAT_VERSION


def write_marker(mount: Mount) -> None:
    mount.store.create({marker_path(mount): MARKER.encode()})


def marker_path(mount: Mount) -> str:
    return f"{mount.root}/Vault.md"
