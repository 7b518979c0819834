"""What each folder was when it was last seen, and before that, as `state/` keeps it."""

import json
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pumice.system.files import write_file
lazy from pumice.code.identity.remotes import repository_id

LOCAL = "local:"
ADOPTED_FILE = "adopted.json"
_UNREADABLE = (OSError, ValueError, TypeError, LookupError, AttributeError)


class Sighting(NamedTuple):
    """One project's stay in one folder."""

    folder: str
    ids: Sequence[str] = ()
    """The present id, then the same project's earlier ones."""
    source: str = ""
    commit: str = ""
    origin: str = ""
    address: str = ""
    """The origin as git's settings spell it, less credentials."""
    alias: str = ""
    """The address that git contacts, if that is not the origin's id. It was once taken for it."""
    is_repository: bool = False
    birth: int = 0
    """Of the repository's `.git`, or of a plain folder."""
    state_birth: int = 0
    """Of `state/`. When that differs the disk was copied, and everything has a new birth."""
    settings_stamp: str = ""
    since: float = 0
    others: Sequence[str] = ()
    """Other projects, which this folder or this repository was before."""
    void_id: str = ""
    """An id that the user gave to what was at this path before."""


def load(state: Path) -> list[Sighting]:
    """Return the sightings. A folder's last is its present one."""
    try:
        if (file := state / "folders.json").exists():
            return [Sighting(**fields) for fields in json.loads(file.read_bytes())]
        first = json.loads((state / "projects.json").read_bytes())
        return [seen for folder, fields in first.items() for seen in _upgraded(folder, fields)]
    except _UNREADABLE:
        return []


def store(state: Path, seen: Sighting) -> None:
    """Keep the sighting. The stay that it ends is kept too, as it links that project's ids."""
    kept = [
        other
        for other in load(state)
        if other.folder != seen.folder or not set(other.ids) <= set(seen.ids)
    ]
    rows = [sighting._asdict() for sighting in (*kept, seen)]
    write_file(state / "folders.json", json.dumps(rows, indent=1).encode())


def load_adopted(state: Path) -> dict[str, list[str]]:
    """Map project keys to the ids that they adopted."""
    try:
        stored = json.loads((state / ADOPTED_FILE).read_bytes())
        return {key: list(map(str, ids)) for key, ids in stored.items()}
    except _UNREADABLE:
        return {}


def store_adopted(state: Path, adopted: dict[str, list[str]]) -> None:
    write_file(state / ADOPTED_FILE, json.dumps(adopted, indent=1).encode())


def _upgraded(folder: str, fields: dict[str, Any]) -> Iterator[Sighting]:
    """Split the first release's list of every id that a folder had into projects, oldest first."""

    def shared_id(id: str) -> str:
        is_address = "/" in id and not id.startswith(LOCAL)
        return repository_id(f"https://{repository_id(f'ssh://{id}')}") if is_address else id

    ids, source, origin = fields["ids"], fields["source"], fields["origin"]
    # An id that was set by hand took along what the folder was, back to its origin.
    named = (ids.index(origin) if origin in ids else len(ids)) if source == "explicit" else 0
    stays = [ids[: named + 1]]
    for id in ids[named + 1 :]:
        # A path's id comes just before the first remote. Any other change was a change of origin.
        if id.startswith(LOCAL) or shared_id(id) == shared_id(stays[-1][0]):
            stays[-1].append(id)
        else:
            stays.append([id])
    yield from (Sighting(folder, stay) for stay in reversed(stays[1:]))
    alias = origin if source == "origin" and shared_id(origin) != origin else ""
    yield Sighting(
        folder,
        list(dict.fromkeys([shared_id(origin), *stays[0]])) if alias else stays[0],
        source,
        fields["commit"],
        origin,
        alias=alias,
        is_repository=bool(fields["git_config_stamp"]),
        since=time.time(),
        others=[stay[0] for stay in stays[1:]],
    )
