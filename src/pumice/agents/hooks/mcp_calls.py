"""Where an agent was when it called a tool, passed from its hook to the MCP server.

Claude Code tells a subagent's worktree to hooks only. The server's roots stay those of the session.
"""

import os

from pumice.agents.hooks import session_log
from pumice.system.folders import user_places


def note_folder(call: str, folder: str) -> None:
    if path := _file(call):
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
        with open(path, "wb") as file:
            file.write(os.fsencode(folder))


def take_folder(call: str) -> str:
    """Return what the hook noted for this call, or "" if none ran."""
    try:
        with open(path := _file(call), "rb") as file:
            folder = os.fsdecode(file.read())
        os.unlink(path)
    except OSError:
        return ""
    return folder


def _file(call: str) -> str:
    # A call that the user refuses leaves its file behind. Among the session logs, it gets pruned.
    name = "".join(c for c in call[:100] if c.isascii() and c.isalnum())
    return name and os.path.join(user_places()[2], session_log.FOLDER, f"call-{name}")
