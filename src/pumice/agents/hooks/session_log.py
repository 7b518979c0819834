"""The log of one agent session, shared by hooks that may run side by side.

These kinds of fact are noted. Their names are stored, so they stay as they are:

- `shown AGENT`: a memory that the agent was given. `reset` clears these, as after a compaction.
- `owed`, `paid`: what was found at an event that takes no text, and that it was since injected.
- `edited`, `ran`: a file that the agent edited, and the time span of a command that may edit.
- `checked`, `proved`: a check passed, and the edited files that it passed on.
- `doubted`: a memory that was stale or unjudged already.
- `state MEMORY`: empty when it was seen to hold, else a digest of the ties that it was stale with.
- `changed FILE`, `judged FILE`: someone else changed a file, and its memories' states were noted.
- `broke`, `reminded`: the agent's edit broke a memory, and a check has passed since.
- `told`, `extracted`: the agent was invited to save what it learned, or a model was asked to.
- `leaning`: the memories nearest to a prompt, best first, by which a file's memories are chosen.
- `near FOLDER`: one of the best few of those, which is tied to a file in that folder.
- `turn`, `resumed`: the user sent a prompt, or resumed the session.
"""

import json
import os
import time
lazy from collections.abc import Iterable

from pumice.agents.events import START, Event

FOLDER = "contexts"
"""In the state folder."""
_KEPT_SECONDS = 30 * 24 * 3600
_MAX_SCANNED = 16 * 1024 * 1024
_RESET = "reset"


class SessionLog:
    """An append-only list of facts. Of two hooks that claim one, the first to write it wins."""

    def __init__(self, state_folder: str, event: Event) -> None:
        self._folder = os.path.join(state_folder, FOLDER)
        name = "".join(c for c in event.session[:100] if c.isascii() and (c.isalnum() or c == "-"))
        self.file = name and os.path.join(self._folder, f"{event.host}-{name}")
        """Empty if the host names no session."""
        self._agent = event.subagent
        self._facts = self._read()

    def reset(self) -> None:
        """Forget what was shown, as the model no longer has it, and delete old sessions' logs."""
        self.note(_RESET)
        try:
            for entry in os.scandir(self._folder):
                if entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    os.unlink(entry.path)
        except OSError:
            pass

    def note(self, kind: str, values: Iterable[str] = ("",)) -> None:
        facts = [[kind, value, os.getpid()] for value in values]
        self._facts += facts
        if facts and self.file:
            try:
                os.makedirs(self._folder, 0o700, exist_ok=True)
                with open(self.file, "ab", buffering=0) as file:
                    file.write("".join(f"{json.dumps(fact)}\n" for fact in facts).encode())
            except OSError:
                self.file = ""

    def since(self, kind: str, *ends: str) -> list[str]:
        """Return the values noted under `kind` since any of `ends` was last noted."""
        values: dict[str, None] = {}
        for noted, value, _ in self._facts:
            if noted == kind:
                values[str(value)] = None
            elif noted in ends:
                values.clear()
        return list(values)

    def values(self, kind: str) -> list[str]:
        """Return all that was noted under `kind`, in order and with repeats."""
        return [str(value) for noted, value, _ in self._facts if noted == kind]

    def near(self, path: str) -> list[str]:
        """Return those of the latest prompt's best memories that are tied to the file's folder."""
        return self.since(near_kind(path), "leaning")

    def was_shown(self, key: str) -> bool:
        return key in self.since(f"shown {self._agent}", _RESET)

    def claim(self, keys: Iterable[str]) -> set[str]:
        """Return those of the keys that this hook, and no other, is to show."""
        kind = f"shown {self._agent}"
        wanted = set(keys).difference(self.since(kind, _RESET))
        self.note(kind, sorted(wanted))
        owners: dict[object, object] = {}
        for noted, value, process in self._read() if wanted else ():
            if noted == _RESET:
                owners.clear()
            elif noted == kind:
                owners.setdefault(value, process)
        return {key for key in wanted if owners.get(key, os.getpid()) == os.getpid()}

    def _read(self) -> list[list[object]]:
        try:
            with open(self.file, "rb") as file:
                lines = file.read().split(b"\n")[:-1]
            return [
                [kind, value, pid] for kind, value, pid in json.loads(b"[%b]" % b",".join(lines))
            ]
        except OSError:
            return []
        except ValueError, TypeError:
            # A full disk cut a line short. Starting over costs at most one repeat of each memory.
            os.unlink(self.file)
            return []


class Interval:
    """The time since the session's previous hook. Creating one marks the start of the next.

    Times come from a file, as the file system's clock, which dates edits, lags the system's.
    """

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
                # On a resume, the start event names another transcript than later events do.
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


def near_kind(path: str) -> str:
    return f"near {path.rpartition('/')[0]}"


def last_change(root: str, path: str) -> tuple[int, bool]:
    """Return when a file was last written, moved or deleted, and whether it is there."""
    try:
        status = os.stat(f"{root}/{path}")
    except OSError:
        return last_change(root, path.rpartition("/")[0])[0] if path else 0, False
    return max(status.st_mtime_ns, status.st_ctime_ns), True


def _creating(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_CREAT, 0o600)
