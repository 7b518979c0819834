"""The time since a session's last hook, and what happened in it that no event tells of."""

from __future__ import annotations

import os

from pumice.agents.events import START, Event

_MAX_SCANNED = 16 * 1024 * 1024


class Interval:
    """Making one starts the next. Times are the file system's, whose clock lags the system's."""

    def __init__(self, session_file: str, event: Event) -> None:
        self.start = self.end = 0
        """Both 0 at a session's first hook."""
        self.was_compacted = False
        if not session_file:
            return
        try:
            os.makedirs(os.path.dirname(session_file), 0o700, exist_ok=True)
            with open(f"{session_file}.last", "r+b", 0, opener=_creating) as file:
                start, offset = os.fstat(file.fileno()).st_mtime_ns, file.read(20)
                read_to = int(offset) if offset.isdigit() else 0
                # The transcript that is named at a resume is not the one that is kept.
                if event.sign_of_compaction and event.kind != START:
                    read_to = self._scan(event, read_to)
                file.seek(0)
                file.write(b"%020d" % read_to)
                if offset:
                    self.start, self.end = start, os.fstat(file.fileno()).st_mtime_ns
        except OSError:
            pass

    def _scan(self, event: Event, offset: int) -> int:
        if not os.path.isfile(event.transcript):
            return offset
        with open(event.transcript, "rb") as transcript:
            size = transcript.seek(0, os.SEEK_END)
            if 0 < offset < size:
                transcript.seek(offset)
                added = transcript.read(min(size - offset, _MAX_SCANNED))
                self.was_compacted = event.sign_of_compaction in added
        return size


def last_change(root: str, path: str) -> tuple[int, bool]:
    """Return when a file was last written, moved or deleted, and whether it is there."""
    try:
        status = os.stat(f"{root}/{path}")
    except OSError:
        return last_change(root, path.rpartition("/")[0])[0] if path else 0, False
    return max(status.st_mtime_ns, status.st_ctime_ns), True


def _creating(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_CREAT, 0o600)
