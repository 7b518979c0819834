"""A program that exchanges lines with us, keeps to a deadline, and never outlives us."""

import errno
import os
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue

from pumice.banks.port import MAX_REPLY_BYTES

_GRACE_SECONDS = 0.2
# Its input ends when this process does, however abruptly. It then kills its own process group.
_GUARD = ("/bin/sh", "-c", "read _; kill -s KILL 0")


def windows_program(name: str, folder: str, environment: Mapping[str, str]) -> str:
    """Find `npx.cmd` under the name `npx`. Windows itself would look in the checkout first."""
    places = [folder] if os.path.dirname(name) else os.get_exec_path(environment)
    endings = environment.get("PATHEXT", ".EXE;.CMD;.BAT").lower().replace(";", " ").split()
    names = [name] if name.lower().endswith(tuple(endings)) else [name + end for end in endings]
    for file in (os.path.join(folder, place, each) for place in places for each in names):
        if os.path.isfile(file):
            return file
    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))


class Child:
    """Raises OSError when it cannot start, EOFError once it has gone, and TimeoutError."""

    def __init__(self, command: Sequence[str], folder: str, environment: Mapping[str, str]) -> None:
        pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
        self._guard: subprocess.Popen[bytes] | None = None
        if sys.platform == "win32":
            command = [windows_program(command[0], folder, environment), *command[1:]]
        else:
            self._guard = subprocess.Popen(
                _GUARD, stdin=pipe, stdout=nowhere, stderr=nowhere, process_group=0
            )
        try:
            self._process = subprocess.Popen(
                command,
                cwd=folder,
                env=environment,
                stdin=pipe,
                stdout=pipe,
                stderr=nowhere,
                process_group=self._guard.pid if self._guard else None,
            )
        except OSError:
            self._release_guard()
            raise
        self._outgoing: SimpleQueue[bytes] = SimpleQueue()
        self._incoming: SimpleQueue[bytes] = SimpleQueue()
        # A line is read only on demand, so a program that floods us fills its pipe, not our memory.
        self._demands: SimpleQueue[bool] = SimpleQueue()
        # Pipes take no timeout, and on Windows no select either.
        for pump in (self._write, self._read):
            threading.Thread(target=pump, daemon=True).start()

    def send(self, line: bytes) -> None:
        self._outgoing.put(line + b"\n")

    def receive(self, end: float) -> bytes:
        """Return the next line by the monotonic time `end`."""
        if (seconds := end - time.monotonic()) <= 0:
            raise TimeoutError
        self._demands.put(True)
        try:
            line = self._incoming.get(timeout=seconds)
        except Empty:
            raise TimeoutError from None
        if not line.endswith(b"\n"):
            raise EOFError
        return line

    def stop(self, end: float) -> None:
        """Close its input, give it a moment before `end` to finish, then kill all of it."""
        self._outgoing.put(b"")
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(max(0, min(_GRACE_SECONDS, end - time.monotonic())))
        if sys.platform == "win32" and self._process.poll() is None:
            tree = ["taskkill", "/F", "/T", "/PID", str(self._process.pid)]
            subprocess.run(tree, capture_output=True, check=False)
        self._release_guard()
        self._process.kill()
        self._process.wait()
        self._demands.put(False)

    def _release_guard(self) -> None:
        if self._guard is not None:
            self._guard.communicate()

    def _write(self) -> None:
        assert self._process.stdin is not None
        with suppress(OSError), self._process.stdin as stream:
            while line := self._outgoing.get():
                stream.write(line)
                stream.flush()

    def _read(self) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as stream:
            while self._demands.get():
                self._incoming.put(stream.readline(MAX_REPLY_BYTES))
