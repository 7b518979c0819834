"""Process 1 of new network, mount and PID namespaces: it runs one command beside the model.

The job comes as JSON on stdin, and the outcome goes as JSON to stdout. When this process ends,
the kernel ends whatever else is in the namespace.
"""

import fcntl
import json
import os
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

from scripted_model import ScriptedModel

COMMAND_SECONDS = 120
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def raise_loopback():
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def hide_tmp(but):
    """Claude Code uses fixed folders under /tmp, whatever TMPDIR says."""
    kept = {path: os.open(path, os.O_PATH) for path in sorted(but) if path.startswith("/tmp/")}
    subprocess.run(["mount", "-t", "tmpfs", "tmpfs", "/tmp"], check=True)
    for path, descriptor in kept.items():
        os.makedirs(path, exist_ok=True)
        bind = ["mount", "--no-canonicalize", "--bind", f"/proc/self/fd/{descriptor}", path]
        subprocess.run(bind, check=True, pass_fds=[descriptor])


def remaining_processes(seconds):
    """Every orphan here is our child, so having no child means that nothing is left."""
    deadline = time.monotonic() + seconds
    with suppress(ChildProcessError):
        while time.monotonic() < deadline:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                time.sleep(0.02)
    others = (process for process in Path("/proc").glob("[0-9]*") if process.name != "1")
    return [repr((process / "cmdline").read_bytes()) for process in others]


def run(command, cwd, environment, steps, folders, lingering):
    if os.getpid() != 1:
        sys.exit("This runs only in namespaces of its own.")
    raise_loopback()
    hide_tmp(but=folders)
    model = ScriptedModel(steps)
    threading.Thread(target=model.serve_forever, daemon=True).start()
    # Waiting for a pipe to close would hide a process that outlives the command.
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as output:
        status = subprocess.call(
            command,
            cwd=cwd,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            timeout=COMMAND_SECONDS,
        )
        remaining = remaining_processes(lingering)
        output.seek(0)
        return [status, output.read(), model.requests, remaining]


if __name__ == "__main__":
    json.dump(run(**json.load(sys.stdin)), sys.stdout)
