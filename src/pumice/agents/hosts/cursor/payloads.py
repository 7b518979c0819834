"""Cursor's hook payloads and the answers that it takes, from its documentation."""

import json
import os
lazy from typing import Any

from pumice.agents.events import PROMPT, SESSION_END, START, TOOL, TURN_END, Event, text
from pumice.agents.hosts.payloads import edit_of, native_path, ran, read

_KINDS = {
    "sessionStart": START,
    "preCompact": START,
    "beforeSubmitPrompt": PROMPT,
    "postToolUse": TOOL,
    "postToolUseFailure": TOOL,
    "stop": TURN_END,
    "sessionEnd": SESSION_END,
}


def event(payload: dict[str, Any]) -> Event:
    found = Event("cursor", payload)
    found.kind = _KINDS.get(found.name, "")
    found.session = text(payload, "conversation_id") or found.session
    found.takes_context = found.name in ("sessionStart", "postToolUse")
    # A user's hooks run in Cursor's own folder, which must not be taken for the project.
    roots = payload.get("workspace_roots")
    root = roots[0] if isinstance(roots, list) and roots and isinstance(roots[0], str) else ""
    found.cwd = native_path(root) or os.environ.get("CURSOR_PROJECT_DIR", "") or found.cwd
    if not found.cwd:
        found.kind = ""
    elif found.kind == PROMPT:
        found.prompt = text(payload, "prompt")
    elif found.kind == TOOL:
        _tool(found, payload)
    return found


def answer(event: Event, context: str, notice: str) -> dict[str, Any]:
    return {"additional_context": context} if context else {}


def _tool(found: Event, payload: dict[str, Any]) -> None:
    tool, arguments = text(payload, "tool_name"), payload.get("tool_input")
    file = native_path(text(arguments, "file_path") or text(arguments, "path"))
    command = text(arguments, "command")
    folder = native_path(text(arguments, "working_directory") or text(payload, "cwd"))
    if found.name == "postToolUseFailure":
        if tool == "Shell":
            ran(found, command, text(payload, "error_message"), False, folder)
    elif tool == "Shell":
        try:
            result = dict(json.loads(text(payload, "tool_output")))
        except ValueError, TypeError, RecursionError:
            result = {}
        output = "\n".join(text(result, key) for key in ("output", "stdout", "stderr"))
        passed = result["exitCode"] == 0 if "exitCode" in result else None
        ran(found, command, output, passed, folder)
    elif file and tool == "Read":
        read(found, file, arguments)
    elif file and tool in ("Write", "Edit", "StrReplace", "Delete"):
        found.edited = {file: edit_of(arguments, None)}
