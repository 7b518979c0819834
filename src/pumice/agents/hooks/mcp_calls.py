"""Where and in which session an agent called a tool, passed from its hook to the MCP server.

Claude Code tells only hooks of a subagent's worktree, and of the new session after `/clear`.
"""

import json
import os

from pumice.agents.hooks import session_log
from pumice.system.folders import user_places


def note_call(call: str, folder: str, session: str) -> None:
    if path := _file(call):
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
        with open(path, "wb") as file:
            file.write(json.dumps([folder, session]).encode())


def take_call(call: str) -> tuple[str, str]:
    """Return the folder and the session that the hook noted, both empty if none ran."""
    try:
        with open(path := _file(call), "rb") as file:
            folder, session = json.loads(file.read())
        os.unlink(path)
    except OSError, ValueError:
        return "", ""
    return folder, session


def _file(call: str) -> str:
    # A call that the user refuses leaves its file behind. Among the session logs, it gets pruned.
    name = "".join(c for c in call[:100] if c.isascii() and c.isalnum())
    return name and os.path.join(user_places()[2], session_log.FOLDER, f"call-{name}")
