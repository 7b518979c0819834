"""What hooks injected and why, and what went wrong. It holds ids, never a prompt or a memory."""

import json
import os
import time
lazy from typing import Any

_NAME = "hooks.log"
_MAX_BYTES = 512 * 1024
_BLANK = {"time": "", "host": "", "event": "", "session": "", "ms": 0, "injected": [], "error": ""}


def append(state_folder: str, entry: dict[str, Any]) -> None:
    """Add a line, if the disk allows. One full file is kept beside the current one."""
    path = os.path.join(state_folder, _NAME)
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    line = json.dumps({**_BLANK, "time": now, **entry})
    try:
        os.makedirs(state_folder, 0o700, exist_ok=True)
        with open(path, "ab", buffering=0) as file:
            file.write(f"{line}\n".encode())
            is_full = file.tell() > _MAX_BYTES
        if is_full:
            os.replace(path, f"{path}.1")
    except OSError:
        pass


def recent(state_folder: str, limit: int) -> list[dict[str, Any]]:
    """Return the last entries, oldest first."""
    lines: list[bytes] = []
    for name in (f"{_NAME}.1", _NAME):
        try:
            with open(os.path.join(state_folder, name), "rb") as file:
                lines += file.readlines()
        except OSError:
            continue
    entries = []
    for line in lines[-limit:]:
        try:
            entries.append({**_BLANK, **json.loads(line)})
        except ValueError, TypeError:
            continue
    return entries
