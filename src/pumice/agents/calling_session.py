"""Which agent session a command or a tool call comes from. In doubt, none."""

import os

from pumice.agents.hooks import log
from pumice.system.folders import user_places

# What each host sets for its agent's commands. Gemini CLI's holds no id, so it matches no session.
_VARIABLES = {
    "claude-code": "CLAUDE_CODE_SESSION_ID",
    "codex": "CODEX_SESSION_ID",
    "gemini-cli": "GEMINI_CLI",
}
_RECENT_HOOKS = 2000


def session_of_shell() -> tuple[str, str] | None:
    """Return the host and the id of the session that runs this command, if its hooks run too."""
    found = [(host, id) for host, name in _VARIABLES.items() if (id := os.environ.get(name))]
    # When one agent has started another, the variables of both are set.
    return found[0] if len(found) == 1 and _last_event(*found[0]) else None


def session_at_launch(host: str) -> str:
    """Return the session that started this MCP server, unless `/clear` has ended it since."""
    id = os.environ.get(_VARIABLES.get(host, ""), "")
    return id if id and _last_event(host, id) not in ("", "SessionEnd") else ""


def _last_event(host: str, session: str) -> str:
    runs = reversed(log.recent(user_places()[2], _RECENT_HOOKS))
    return next(
        (run["event"] for run in runs if (run["host"], run["session"]) == (host, session)), ""
    )
