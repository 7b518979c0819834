"""The folders, templates and views that a vault starts with."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pumice.errors import InvalidInput, InvalidNote, PumiceError
from pumice.notes.frontmatter import read_properties, split_note, text_of
from pumice.notes.property_edits import with_properties
from pumice.pages.edit import edit_page
from pumice.pages.project_pages import page_bytes, read_page
from pumice.records.layout import MARKER, STATES, Mount, check_format, marker_path, version_in
from pumice.records.model import FORMAT_VERSION, PERSONAL
from pumice.stores.port import NoteExists
from pumice.system.files import explained, make_folders
from pumice.workspace.workspace import Workspace

STARTERS = Path(__file__).with_name("starters")
_FOLDERS = (
    *("Archive", "Areas", "Concepts", "Daily", "Entities", "Inbox/Log", "Knowledge"),
    *("Memories/Personal", "People", "Resources", "Reviews", "Sessions"),
    *(f"Projects/{state}" for state in STATES),
)


class Operator(NamedTuple):
    name: str = ""
    role: str = ""


class Scaffolded(NamedTuple):
    created: list[str]
    diagnostics: list[str]


def operator(space: Workspace) -> Operator:
    """Return the name and role that `init` recorded, on this machine or another."""
    for mount in filter(None, (space.destination(PERSONAL), space.built_in)):
        with suppress(PumiceError):
            block, _ = split_note(read_page(mount, marker_path(mount)) or "")
            if "operator" in (block or ""):
                found = read_properties(block or "") or {}
                return Operator(text_of(found, "operator"), text_of(found, "operator_role"))
    return Operator()


def is_scaffolded(mount: Mount) -> bool:
    """Tell a finished scaffold from none, and from the bare marker that `connect` leaves."""
    marker = read_page(mount, marker_path(mount)) or ""
    is_current = version_in(page_bytes(marker)) >= FORMAT_VERSION
    return is_current and re.search(r"(?m)^journal:", marker) is not None


def scaffold(mount: Mount, who: Operator | None = None, *, dry_run: bool = False) -> Scaffolded:
    """Add what the vault lacks, and say so in the marker last of all."""
    check_format(mount)
    marker = read_page(mount, marker_path(mount))
    files = (file for file in sorted(STARTERS.rglob("*")) if file.suffix in (".md", ".base"))
    starters = {f"{mount.root}/{file.relative_to(STARTERS).as_posix()}": file for file in files}
    missing = [path for path in starters if read_page(mount, path) is None]
    result = Scaffolded([*missing, *([] if marker else [marker_path(mount)])], [])
    if dry_run:
        return result
    for folder in filter(None, (mount.store.file(f"{mount.root}/{name}") for name in _FOLDERS)):
        with explained("create", folder):
            make_folders(folder)
    for path in missing:
        try:
            mount.store.create({path: starters[path].read_bytes()})
        except NoteExists:
            result.created.remove(path)
        except InvalidInput as error:
            result.created.remove(path)
            result.diagnostics.append(str(error))
    named = {"operator": who.name, "operator_role": who.role} if who else {}
    given = {name: value for name, value in named.items() if value}
    _mark(mount, {"pumice": FORMAT_VERSION, "journal": True, **given})
    return result


def _mark(mount: Mount, properties: dict[str, str | int]) -> None:
    path = marker_path(mount)

    def change(old: str | None) -> str:
        return with_properties(MARKER if old is None else old, properties, ())

    edit = edit_page(mount, path, read_page(mount, path), change)
    if not (edit.changed or is_scaffolded(mount)):
        raise InvalidNote(
            f"The properties of {path} cannot be read", hint="Delete it, then run `pumice init`."
        )
