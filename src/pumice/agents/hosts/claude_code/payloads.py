"""Claude Code's hook payloads, and the answers that it takes."""

import os
lazy from typing import Any

from pumice.agents.events import CALL, PROMPT, SESSION_END, START, TOOL, TURN_END, Event, text
from pumice.agents.hosts.payloads import answer, edit_of, ran, read

__all__ = ["answer", "event"]

_SHELLS = ("Bash", "PowerShell")
_DEEPEST_CD = 20
_KINDS = {
    "SessionStart": START,
    "UserPromptSubmit": PROMPT,
    "PreToolUse": CALL,
    "PostToolUse": TOOL,
    "PostToolUseFailure": TOOL,
    "Stop": TURN_END,
    "SessionEnd": SESSION_END,
}


def event(payload: dict[str, Any]) -> Event:
    found = Event("claude-code", payload)
    # Cursor runs Claude Code's hooks as well as its own.
    found.kind = "" if "cursor_version" in payload else _KINDS.get(found.name, "")
    if found.kind == PROMPT:
        found.prompt = text(payload, "prompt")
    elif found.kind == CALL:
        found.call = text(payload, "tool_use_id")
    elif found.kind == TOOL:
        _tool(found, payload)
    return found


def _tool(found: Event, payload: dict[str, Any]) -> None:
    tool, arguments = text(payload, "tool_name"), payload.get("tool_input")
    response = payload.get("tool_response")
    response = response if isinstance(response, dict) else {}
    file = text(arguments, "file_path") or text(arguments, "notebook_path")
    if found.name == "PostToolUseFailure":
        if tool in _SHELLS and not payload.get("is_interrupt"):
            ran(found, text(arguments, "command"), text(payload, "error"), passed=False)
    elif tool in _SHELLS:
        unfinished = response.get("interrupted") or response.get("backgroundTaskId")
        in_background = isinstance(arguments, dict) and arguments.get("run_in_background")
        if unfinished or in_background:
            ran(found, text(arguments, "command"), "", passed=None)
        else:
            output = f"{text(response, 'stdout')}\n{text(response, 'stderr')}"
            ran(found, text(arguments, "command"), output, passed=True)
    elif file and tool == "Read":
        read(found, file, arguments)
    elif file and tool in ("Edit", "MultiEdit", "Write", "NotebookEdit"):
        original = "" if response.get("type") == "create" else response.get("originalFile")
        found.edited = {file: edit_of(arguments, original)}
    if "cd " in found.command:
        found.read = tuple(_after_cd(found.cwd, file) for file in found.read)


def _after_cd(cwd: str, file: str) -> str:
    """The payload's `cwd` is where the command ended, so it may hold the start of the path."""
    parts = [file] if os.path.isabs(file) else file.replace(os.sep, "/").split("/", _DEEPEST_CD)
    tails = ("/".join(parts[start:]) for start in range(len(parts)))
    return next((tail for tail in tails if os.path.isfile(os.path.join(cwd, tail))), file)
