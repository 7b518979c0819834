"""Revisions that a person moved elsewhere within the root, which is no deletion."""

import re
from collections.abc import Mapping

from pumice.errors import PumiceError, Unavailable
from pumice.records.layout import Mount, ids_in_name
from pumice.records.model import MAX_FILE_BYTES
from pumice.stores.port import UNSETTLED, Stamp
from pumice.workspace.index.memories import MemoryIndex
lazy from pumice.records.format import read_record


def moved_notes(
    mount: Mount,
    in_folders: Mapping[str, Stamp],
    known: Mapping[str, Stamp],
    index: MemoryIndex,
    *,
    searching: bool,
) -> dict[str, Stamp]:
    """Return the notes outside the mount's folders that are records of its projects."""
    elsewhere = {
        p: stamp for p, stamp in mount.store.list(mount.root).items() if p not in in_folders
    }
    lost = searching or bool(known.keys() - in_folders.keys() - elsewhere.keys())
    known_not_ours = index.bookmark(f"passed {mount.id}", {})
    found, not_ours, unread = {}, {}, {}
    for path, stamp in elsewhere.items():
        if path in known:
            found[path] = stamp
        elif stamp != UNSETTLED and known_not_ours.get(path) == stamp:
            not_ours[path] = stamp
        elif _is_worth_reading(mount, path, lost, index):
            unread[path] = stamp
    mount.store.read_ahead(unread)
    for path, stamp in unread.items():
        (found if _is_ours(mount, path) else not_ours)[path] = stamp
    if not_ours != known_not_ours:
        index.set_bookmark(f"passed {mount.id}", not_ours)
    return found


def _is_worth_reading(mount: Mount, path: str, lost: bool, index: MemoryIndex) -> bool:
    """Read a note only if its name holds ids, or one is `lost`. Spare other projects' notes."""
    ids = ids_in_name(path)
    parts = path.removeprefix(f"{mount.root}/").split("/")
    if len(parts) > 2 and parts[0] in ("Memories", "Handoffs") and "--" in parts[1]:
        return lost and ids is not None and bool(index.find("id", ids[0]))
    return lost or ids is not None


def _is_ours(mount: Mount, path: str) -> bool:
    try:
        data = mount.store.read(path, MAX_FILE_BYTES)
    except Unavailable:
        raise
    except PumiceError:
        return False
    # Parsing every note of a large journal would take seconds.
    may_be_a_record = ids_in_name(path) or re.search(rb"(?i)\b(?:memory|mark)\b", data)
    if not (may_be_a_record and b"pumice" in data):
        return False
    record = read_record(path, data, project="")
    return record is not None and record.project in mount.projects
