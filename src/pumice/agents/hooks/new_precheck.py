"""Working out from the memory what lets later hooks stay silent without opening it."""

import time
from typing import Any

from pumice.agents.hooks.precheck import Precheck, path_checksum, stamps_of
from pumice.code.identity.folders import ADOPTED_FILE
from pumice.memory.names import places_of_names
from pumice.ranking.index import Filter
from pumice.records.layout import MARKS_FOLDER
from pumice.records.model import REPOSITORY, digest_of
from pumice.records.reasons import Reason
from pumice.stores.repository import folder_of
from pumice.workspace.time_limit import in_time
from pumice.workspace.workspace import Workspace
lazy from pumice.workspace.verdict_cache import moved_memories

TRUSTED_SECONDS = 30
"""How long a remote vault's last answer is trusted."""
_PRECHECK_SECONDS = 3600
_HOOK_SETTINGS = ("enabled", "learning", "check_commands", "session_notes")


def settings_in(space: Workspace) -> dict[str, Any]:
    return {name: space.setting(name) for name in _HOOK_SETTINGS}


def edition_of(space: Workspace) -> str:
    return digest_of(space.index.edition().hex(), *sorted(moved_memories(space)))


def watched(space: Workspace) -> list[str]:
    """Return the files and folders that change whenever a memory or a setting is added."""
    checkout = space.project.checkout
    paths = [space.home.config, (checkout.common_dir or checkout.root / ".git") / "config"]
    paths.append(space.home.state / ADOPTED_FILE)
    paths += {checkout.root / folder_of(part) for part in ("", space.project.subfolder)}
    for mount in space.mounts:
        for folder in mount.folders:
            paths += filter(None, map(mount.store.file, (folder, f"{folder}/{MARKS_FOLDER}")))
    return [str(path) for path in paths]


def new_precheck(space: Workspace, stamps: dict[str, int]) -> Precheck:
    index, root = space.index, space.project.checkout.root
    anchors = index.handles("anchor")
    present = {path for path in {path for path, _ in anchors} if (root / path).exists()}
    absent = [*moved_memories(space), *(ref for path, ref in anchors if path not in present)]
    moved = [space.verdict(ref) for ref in in_time(absent)]
    found = {c.tie.path for verdict in moved if verdict for c in verdict.code.checks}
    present |= {path for path in found if (root / path).exists()}
    present |= {path for path, _ in places_of_names(space) if (root / path).is_file()}
    names = {*present, *(path for path, _ in (*anchors, *index.handles("mention")))}
    # It expires sooner if no stamp would show a change: a file not found, or a remote vault.
    lost = any(verdict and verdict.reason == Reason.SOURCE_MISSING for verdict in moved)
    unwatched = (
        lost or len(moved) < len(absent) or any(not mount.is_local for mount in space.mounts)
    )
    # Git changes the time of only the folder in which it replaces a file.
    folders = {path.rpartition("/")[0] for path in index.stamps(REPOSITORY) or ()}
    stamps = stamps_of(f"{root}/{folder}" for folder in folders) | stamps
    facts = {
        "root": str(root),
        "edition": edition_of(space),
        "settings": settings_in(space),
        "is_empty": not index.search.totals()[0],
        "has_pitfalls": any(True for _ in index.search.newest(Filter("pitfall"))),
        "names": sorted(map(path_checksum, names)),
        "anchored": sorted(present),
        "literals": sorted({literal for literal, _ in index.handles("literal")}),
        "globs": sorted({glob for glob, _ in index.handles("glob")}),
        "stamps": stamps,
        "until": time.time() + (TRUSTED_SECONDS if unwatched else _PRECHECK_SECONDS),
    }
    return Precheck(facts)
