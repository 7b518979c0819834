"""What every change to memories passes through: the lock, and then any erasure that is owed."""

import sqlite3
from collections.abc import Callable
from contextlib import suppress

from pumice.errors import StorageError
from pumice.workspace.workspace import Workspace
lazy from pumice.memory.forget import finish_erasing


def write[T](space: Workspace, operation: Callable[[Workspace], T], *, thorough: bool = False) -> T:
    """Like `Workspace.read`, while no other Pumice process on this machine writes."""

    def then_erase(space: Workspace) -> T:
        result = operation(space)
        # The operation's notes are durable, so nothing here may fail it or have it run again.
        with suppress(sqlite3.Error, StorageError):
            erased = space.index.find("state", "erased")
            is_due = erased or space.index.unscrubbed() or space.index.handles("erased")
            if is_due and not space.dry_run:
                finish_erasing(space, erased)
        return result

    with space.locked():
        result = space.read(then_erase, thorough=thorough)
        space.claim_folder()
        return result
