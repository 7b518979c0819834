"""What changed beneath a folder, as the operating system reports it."""

import os
from pathlib import Path

lazy import watchfiles

# The system drops events without a word once some thousands are waiting.
_MAX_TRUSTED = 1000


class Watcher:
    """Events gather in native code until they are asked for, so no Python thread runs."""

    def __init__(self, folder: Path) -> None:
        self._prefix = os.path.join(folder, "")
        self._identity = self._identify()
        self._batches = watchfiles.watch(
            folder,
            watch_filter=None,
            debounce=1,
            step=0,
            rust_timeout=1,
            yield_on_timeout=True,
            force_polling=False,
            ignore_permission_denied=True,
        )

    def changes(self) -> set[str] | None:
        """Return the visible paths touched since the last call, or None if some may be missed.

        Watching begins with the first call.
        """
        try:
            events = next(self._batches)
        except OSError, RuntimeError, StopIteration:
            return None
        if len(events) > _MAX_TRUSTED or self._identify() != self._identity:
            return None
        paths = set()
        for _, reported in events:
            # A folder that a link also leads to is reported under either name.
            folder, name = os.path.split(reported)
            location = os.path.join(os.path.realpath(folder), name)
            path = location.removeprefix(self._prefix).replace(os.sep, "/")
            if location.startswith(self._prefix) and "/." not in f"/{path}":
                paths.add(path)
        return paths

    def close(self) -> None:
        self._batches.close()

    def _identify(self) -> tuple[int, int] | None:
        try:
            status = os.stat(self._prefix)
        except OSError:
            return None
        return status.st_dev, status.st_ino
