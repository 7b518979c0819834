"""What is kept of the notes in each folder. A note is read once, for all that ask about it."""

from collections.abc import Iterable, Sequence
from typing import Any

from pumice.journal.derived.entries import describe
from pumice.journal.derived.memories import VaultMemories
from pumice.notes.names import original_name
from pumice.pages.links import comparable, file_name, names_of
from pumice.pages.project_pages import read_page
from pumice.records.layout import Mount
from pumice.workspace.index.notes import NoteIndex

RECORD_FOLDERS = ("Sessions", "Inbox", "Daily", "Archive")
NAMED_FOLDERS = ("Projects", "People", "Areas", "Resources", "Entities", "Concepts", "Archive")


def scan(mount: Mount, index: NoteIndex, folders: Iterable[str], *, thorough: bool = False) -> None:
    """Take in what has changed in these folders, which lie directly beneath the root."""

    def facts(path: str, note: str) -> dict[str, Any]:
        folder = top_folder(mount, path)
        names = names_of(path, note) if folder in NAMED_FOLDERS else {}
        return names | (describe(path, note) if folder in RECORD_FOLDERS else {})

    for folder in folders:
        if folder == "Memories":
            VaultMemories(mount, index).scan(thorough=thorough)
        else:
            index.scan(mount, folder, facts, thorough=thorough)


def top_folder(mount: Mount, path: str) -> str:
    """Return the folder directly beneath the root in which a note lies, or "" if it is in none."""
    folder, _, rest = path.removeprefix(f"{mount.root}/").partition("/")
    return folder if rest else ""


def pages_named(mount: Mount, index: NoteIndex, name: str, folders: Sequence[str]) -> list[str]:
    """Return the pages in these folders that have this file name, else those with this alias."""
    scan(mount, index, {folder.partition("/")[0] for folder in folders})
    inside = tuple(f"{mount.root}/{folder}/" for folder in folders)
    found = {
        path: is_alias
        for spelling in (file_name(name), name)
        for path, is_alias in index.facts(mount.id, f"name {comparable(spelling)}").items()
        if path.startswith(inside)
        and original_name(path) == path
        and read_page(mount, path) is not None
    }
    return sorted(path for path in found if not found[path]) or sorted(found)
