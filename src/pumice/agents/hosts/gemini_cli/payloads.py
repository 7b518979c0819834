"""Gemini CLI's hook payloads, and the answers that it takes."""

import re
lazy import zlib
lazy from typing import Any

from pumice.agents.events import CALL, PROMPT, SESSION_END, START, TOOL, TURN_END, Event, text
from pumice.agents.hosts.payloads import answer, edit_of, ran, read

__all__ = ["AFTER_SUMMARY", "answer", "call_with", "event"]

# No event reports a compaction, but after one the transcript gains this as the model's reply.
AFTER_SUMMARY = "Got it. Thanks for the additional context!"
_KINDS = {
    "SessionStart": START,
    "BeforeAgent": PROMPT,
    "BeforeTool": CALL,
    "AfterTool": TOOL,
    "AfterAgent": TURN_END,
    "SessionEnd": SESSION_END,
}
_TRAILER = ("Exit Code: ", "Signal: ", "Background PIDs: ", "Process Group PGID: ", "</untrusted_")


def event(payload: dict[str, Any]) -> Event:
    found = Event("gemini-cli", payload)
    found.kind = _KINDS.get(found.name, "")
    # Context given at the start is put into the prompt, which a later resume then drops.
    found.takes_context = found.kind != START
    found.sign_of_compaction = f'"gemini","content":[{{"text":"{AFTER_SUMMARY}"}}]'.encode()
    if found.kind == PROMPT:
        found.prompt = text(payload, "prompt").rpartition("</hook_context>")[2]
    elif found.kind == CALL:
        found.call = call_with(text(payload, "tool_input", "text"))
    elif found.kind == TOOL:
        _tool(found, payload)
    return found


def call_with(said: str) -> str:
    """Name a call by its `text` argument, as neither the hook nor the server is given an id."""
    return said and f"text{zlib.crc32(said.encode('utf-8', 'replace'))}"


def _tool(found: Event, payload: dict[str, Any]) -> None:
    tool, arguments = text(payload, "tool_name"), payload.get("tool_input")
    response = payload.get("tool_response")
    response = response if isinstance(response, dict) else {}
    file = text(arguments, "file_path")
    if tool == "run_shell_command":
        lines = text(response, "llmContent").replace("<untrusted_context>\n", "").splitlines()
        trailer = []
        while lines and lines[-1].startswith(_TRAILER):
            trailer.append(lines.pop())
        failed = any(re.match(r"Exit Code: -?[1-9]|Signal: [A-Z0-9]", line) for line in trailer)
        output = "\n".join(lines)
        finished = output.startswith("Output: ") and not response.get("error")
        in_background = isinstance(arguments, dict) and arguments.get("is_background")
        passed = False if failed else (finished and not in_background) or None
        command, folder = text(arguments, "command"), text(arguments, "dir_path")
        ran(found, command, output.removeprefix("Output: ").removesuffix("(empty)"), passed, folder)
    elif file and tool == "read_file":
        read(found, file, arguments)
    elif file and tool in ("replace", "write_file") and not response.get("error"):
        display = response.get("returnDisplay")
        original = display.get("originalContent") if isinstance(display, dict) else None
        found.edited = {file: edit_of(arguments, original)}
