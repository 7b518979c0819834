"""Telling of the memories that a rename or a move left under another id, never of their text."""

import time
from collections.abc import Sequence
from contextlib import suppress
lazy from shlex import quote

from pumice.code.identity.project import key_of
from pumice.errors import InvalidConfig
from pumice.records.model import PERSONAL
from pumice.workspace.connections import project_table
lazy from pumice.workspace.workspace import Workspace

_REMINDER_SECONDS = 14 * 24 * 3600


def adoptable(space: Workspace) -> list[str]:
    """Return the other projects that this folder or repository was, if they left anything."""
    others = space.project.others
    return [ids[0] for ids in others if has_notes(space, ids) or connected_id(space, ids)]


def reminders(space: Workspace) -> list[str]:
    """Return the advice for everyday output, which stops once the user has had time to see it."""
    is_recent = time.time() - space.project.since < _REMINDER_SECONDS
    return [advice(id) for id in adoptable(space)] if is_recent else []


def advice(id: str) -> str:
    return (
        f"Earlier memories are under {id}, which this folder was before."
        f" If that is the same project, run `pumice project adopt {quote(id)}`."
    )


def has_notes(space: Workspace, ids: Sequence[str]) -> bool:
    """Tell whether the user's own folders hold a memory or a handoff under one of the ids."""
    folders = (
        mount.store.file(f"{mount.root}/{kind}/{key_of(id)}")
        for mount in space.mounts
        if PERSONAL in mount.projects
        for kind in ("Memories", "Handoffs")
        for id in ids
    )
    return any(folder and any(folder.glob("*.md")) for folder in folders)


def connected_id(space: Workspace, ids: Sequence[str]) -> str:
    """Return the one of a project's ids that has a connection, or ""."""
    with suppress(InvalidConfig):
        return next((id for id in ids if space.config.lookup(*project_table(space.config, id))), "")
    return ""
