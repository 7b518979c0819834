"""What a tool's call left behind that a cue or a glob may match. Silent hooks run this."""

import os

from pumice.agents.events import Edit, Event
from pumice.agents.hooks.precheck import Precheck
from pumice.agents.hooks.session_log import last_change
lazy from pumice.records.cues import fires

_MAX_TEXT = 1024 * 1024
_MAX_EDITS, _MAX_NAMED = 20, 100


def may_be_cued(event: Event, since: int, precheck: Precheck) -> bool:
    """Tell whether a literal cue fires, or a command wrote a file that a glob covers."""
    if literals := precheck.literals:
        text = seen_text(event)
        if any(fires(literal, text) for literal in literals):
            return True
    files = written_files(event, since) if precheck.globs else ()
    return any(precheck.is_covered(precheck.relative(event.cwd, file)) for file in files)


def seen_text(event: Event) -> str:
    """Return the command, its output and the added lines, spaced as a stored cue is."""
    texts = [event.command, event.output[-_MAX_TEXT:]]
    for file, edit in list(event.edited.items())[:_MAX_EDITS]:
        texts += changed_lines(os.path.join(event.cwd, file), edit)[1]
    return "\n".join(" ".join(text.split()) for text in texts)


def changed_lines(file: str, edit: Edit) -> tuple[list[int], list[str]]:
    """Return the numbers of the lines that an edit touched, and the text of those that it added."""
    text = _text_of(file)
    lines = text.split("\n")
    if (before := edit.undone(text)) is not None:
        old = before.replace("\r\n", "\n").split("\n")
        start = _shared_start(old, lines)
        end = _shared_start(old[start:][::-1], lines[start:][::-1])
        rows, known = [*range(start, len(lines) - end)], set(old[start : len(old) - end])
        added = [row for row in rows if lines[row] not in known]
        # A deletion adds nothing, but still happened somewhere.
        return [row + 1 for row in added or [start]], [lines[row] for row in added]
    if not any(old or new for old, new in edit.swaps):
        return [], lines
    rows = []
    fresh: list[str] = []
    for removed, put in edit.swaps:
        if put and (at := text.find(put)) >= 0:
            first = text.count("\n", 0, at)
            rows += range(first + 1, first + put.count("\n") + 2)
        fresh += set(put.split("\n")).difference(removed.split("\n"))
    return rows, fresh


def written_files(event: Event, since: int) -> list[str]:
    """Return the files that a command or its output names, and that changed while it ran."""
    if not event.may_edit:
        return []
    words = f"{event.command[:10_000]} {event.output[-10_000:]}".replace(">", " ").split()
    names = dict.fromkeys(word.strip("\"'`();,") for word in words if "." in word or "/" in word)
    files = (os.path.join(event.cwd, name) for name in list(names)[:_MAX_NAMED])
    return [f for f in files if os.path.isfile(f) and last_change(*os.path.split(f))[0] > since]


def _text_of(file: str) -> str:
    try:
        # Opening a named pipe would wait for ever.
        if os.path.isfile(file):
            with open(file, encoding="utf-8", errors="replace") as opened:
                return opened.read(_MAX_TEXT)
    except OSError:
        pass
    return ""


def _shared_start(old: list[str], new: list[str]) -> int:
    differing = (n for n, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(old), len(new)))
