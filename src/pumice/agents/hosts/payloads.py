"""What the hosts' payloads and answers have in common."""

import os
lazy from typing import Any

from pumice.agents.events import Edit, Event, text
lazy from pumice.agents.shell.effects import files_read, may_edit

_MAX_READ = 100
_LONGEST_READ = 2000


def answer(event: Event, context: str, notice: str) -> dict[str, Any]:
    """Return only keys that all but Cursor know: Codex drops an answer that has any other."""
    output = {"hookEventName": event.name, "additionalContext": context}
    return ({"hookSpecificOutput": output} if context else {}) | (
        {"systemMessage": notice} if notice else {}
    )


def edit_of(arguments: Any, original: Any) -> Edit:
    """Return an edit from the file's original text if the host gives it, else from its swaps."""
    edits = arguments.get("edits") if isinstance(arguments, dict) else None
    swaps = [
        (text(swap, "old_string"), text(swap, "new_string"))
        for swap in (edits if isinstance(edits, list) else [arguments])
    ]
    return Edit(original if isinstance(original, str) else None, *swaps)


def read(event: Event, file: str, arguments: Any) -> None:
    """Fill in the reading of a file, which hosts narrow by an offset or by two lines' numbers."""
    start, limit, first, last = (
        number if isinstance(number := arguments.get(name), int) and number > 0 else 0
        for name in ("offset", "limit", "start_line", "end_line")
    )
    event.read, first = (file,), first or start or 1
    if first > 1 or limit or last:
        event.lines = (range(first, last + 1 if last else first + (limit or _LONGEST_READ)),)


def ran(event: Event, command: str, output: str, passed: bool | None, folder: str = "") -> None:
    """Fill in a shell command that ran in `folder`, and the files that it shows the model."""
    event.command, event.output, event.passed = command, output, passed
    event.read = tuple(os.path.join(folder, file) for file in files_read(command)[:_MAX_READ])
    event.may_edit = bool(command) and may_edit(command)


def native_path(path: str) -> str:
    """Turn `/c:/work`, as a Windows path is written in a URI, into `c:/work`."""
    return path[1:] if path[:1] == "/" and path[2:3] == ":" else path
