"""Codex CLI."""

from __future__ import annotations

import json
import os

from pumice.agents.events import PROMPT, SESSION_END, START, TOOL, TURN_END, Edit, Event, text
from pumice.agents.hosts.shared import answer, ran

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = ["answer", "event"]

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
    tool, command = text(payload, "tool_name"), text(payload, "tool_input", "command")
    output = text(payload, "tool_response")
    if found.kind == PROMPT:
        found.prompt = text(payload, "prompt")
    elif found.kind == TOOL and tool == "Bash":
        ran(found, command, output, _passed(found.transcript, text(payload, "tool_use_id")))
    elif found.kind == TOOL and tool == "apply_patch":
        failed = output.startswith("Exit code: ") and not output.startswith("Exit code: 0")
        found.edited = {} if failed else _edits(command)
    return found


def _passed(transcript: str, call: str) -> bool | None:
    """The payload is the same for a pass and a failure; only the transcript has the exit code."""
    if not (call and os.path.isfile(transcript)):
        return None
    with open(transcript, "rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        tail = file.read()
    end = len(tail)
    while (at := tail.rfind(json.dumps(call).encode(), 0, end)) >= 0:
        end = tail.rfind(b"\n", 0, at) + 1
        try:
            item = json.loads(tail[end:].partition(b"\n")[0])["payload"]["item"]
            if item["id"] == call and isinstance(item["exit_code"], int):
                return item["exit_code"] == 0
        except (ValueError, LookupError, TypeError):
            continue
    return None


def _edits(patch: str) -> dict[str, Edit]:
    hunks: dict[str, list[list[str]]] = {}
    added, file = set(), ""
    for line in patch.splitlines():
        action, _, name = line.partition(": ")
        if action in ("*** Update File", "*** Add File", "*** Delete File"):
            hunks[file := name.strip()] = [[]]
            added.update([file] if action == "*** Add File" else [])
        elif action == "*** Move to" and file:
            hunks[file := name.strip()] = hunks.pop(list(hunks)[-1])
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
