"""The events that each host tells `pumice-hook` about."""

from typing import Any

from pumice.agents.setup.jsonc import Keys

# Each event has the tools that it is limited to.
EVENTS = {
    "claude-code": {
        "SessionStart": "",
        "UserPromptSubmit": "",
        "PreToolUse": "mcp__(plugin_pumice_)?pumice__.*",
        "PostToolUse": "Read|Edit|Write|MultiEdit|NotebookEdit|Bash|PowerShell",
        "PostToolUseFailure": "Bash|PowerShell",
        "Stop": "",
        "SessionEnd": "",
    },
    "codex": {
        "SessionStart": "",
        "UserPromptSubmit": "",
        "PostToolUse": "Bash|apply_patch",
        "Stop": "",
        "SessionEnd": "",
    },
    "gemini-cli": {
        "SessionStart": "",
        "BeforeAgent": "",
        "AfterTool": "read_file|replace|write_file|run_shell_command",
        "AfterAgent": "",
        "SessionEnd": "",
    },
    "cursor": {
        "sessionStart": "",
        "beforeSubmitPrompt": "",
        "postToolUse": "",
        "postToolUseFailure": "",
        "preCompact": "",
        "stop": "",
        "sessionEnd": "",
    },
}
# The hook keeps a shorter deadline of its own. Codex allows a session's end 3 s at most.
_SECONDS = {"sessionstart": 10, "sessionend": 3}
_USUAL_SECONDS = 5


def hook_entry(host: str, event: str, matcher: str, command: str) -> dict[str, Any]:
    """Return one item of an event's list, in the host's own shape."""
    seconds = _SECONDS.get(event.lower(), _USUAL_SECONDS)
    if host == "cursor":
        return {"command": command, "timeout": seconds}
    timeout = seconds * 1000 if host == "gemini-cli" else seconds
    handlers = {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}
    return {"matcher": matcher, **handlers} if matcher else handlers


def commands_in(entries: list[Any]) -> list[tuple[Keys, Any]]:
    """Return the command of each handler in an event's list, with the handler's place."""
    found: list[tuple[Keys, Any]] = []
    for index, entry in enumerate(entries):
        if isinstance(entry, dict) and isinstance(entry.get("hooks"), list):
            found += [((index, "hooks", *at), line) for at, line in commands_in(entry["hooks"])]
        elif isinstance(entry, dict):
            found.append(((index,), entry.get("command")))
    return found
