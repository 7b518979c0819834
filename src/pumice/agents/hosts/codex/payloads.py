"""Codex's hook payloads, and the answers that it takes."""

import json
import os
import re
lazy from typing import Any

from pumice.agents.events import PROMPT, SESSION_END, START, TOOL, TURN_END, Edit, Event, text
from pumice.agents.hosts.payloads import answer, native_path, ran

__all__ = ["answer", "event", "folder_of"]

_KINDS = {
    "SessionStart": START,
    "UserPromptSubmit": PROMPT,
    "PostToolUse": TOOL,
    "Stop": TURN_END,
    "SessionEnd": SESSION_END,
}
_TAIL_BYTES = 2 * 1024 * 1024


def event(payload: dict[str, Any]) -> Event:
    found = Event("codex", payload)
    found.kind = _KINDS.get(found.name, "")
    found.starts_late = True
    tool, command = text(payload, "tool_name"), text(payload, "tool_input", "command")
    output = text(payload, "tool_response")
    if found.kind == PROMPT:
        found.prompt = text(payload, "prompt")
    elif found.kind == TOOL and tool == "Bash":
        execution = _execution(found.transcript, text(payload, "tool_use_id"))
        passed = execution["exit_code"] == 0 if execution else None
        ran(found, command, output, passed, folder_of(text(execution, "cwd")))
    elif found.kind == TOOL and tool == "apply_patch":
        failed = output.startswith("Exit code: ") and not output.startswith("Exit code: 0")
        found.edited = {} if failed else _edits(command)
    return found


def folder_of(uri: str) -> str:
    """Return the path in a file URI. A silent hook has no time to import urllib."""
    if not uri.startswith("file://"):
        return uri
    path = uri.removeprefix("file://")
    if "%" in path:
        path = re.sub(r"(?:%[0-9A-Fa-f]{2})+", _unescaped, path)
    return native_path(path)


def _unescaped(escapes: re.Match[str]) -> str:
    return bytes.fromhex(escapes[0].replace("%", "")).decode("utf-8", "replace")


def _execution(transcript: str, call: str) -> dict[str, Any]:
    """Only the transcript has a command's exit code and folder. It is written before the hook."""
    if not (call and os.path.isfile(transcript)):
        return {}
    with open(transcript, "rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        tail = file.read()
    end = len(tail)
    while (at := tail.rfind(json.dumps(call).encode(), 0, end)) >= 0:
        end = tail.rfind(b"\n", 0, at) + 1
        try:
            item = json.loads(tail[end:].partition(b"\n")[0])["payload"]["item"]
            if item["id"] == call and isinstance(item["exit_code"], int):
                return dict(item)
        except ValueError, LookupError, TypeError:
            continue
    return {}


def _edits(patch: str) -> dict[str, Edit]:
    hunks: dict[str, list[list[str]]] = {}
    added, file = set(), ""
    for line in patch.splitlines():
        action, _, name = line.partition(": ")
        if action in ("*** Update File", "*** Add File", "*** Delete File"):
            hunks[file := name.strip()] = [[]]
            added.update([file] if action == "*** Add File" else [])
        elif action == "*** Move to" and file:
            hunks[file := name.strip()] = hunks.popitem()[1]
        elif file and line.startswith("@@"):
            hunks[file].append([])
        elif file and not line.startswith("***"):
            hunks[file][-1].append(line or " ")
    return {
        file: Edit("") if file in added else Edit(None, *map(_swap, filter(None, own)))
        for file, own in hunks.items()
    }


def _swap(hunk: list[str]) -> tuple[str, str]:
    old, new = ("\n".join(line[1:] for line in hunk if line[0] != sign) for sign in "+-")
    return old, new
