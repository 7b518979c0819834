"""Following who edits what in a session, up to the check that passes on those edits."""

import os
lazy from pathlib import Path

from pumice.agents.events import Event
from pumice.agents.hooks.precheck import Precheck
from pumice.agents.hooks.session_log import Interval, SessionLog, last_change
lazy from pumice.code.checkout import find_checkout


def note_edits(
    event: Event, interval: Interval, session: SessionLog, precheck: Precheck | None
) -> None:
    # Agents also write plans and scratch files, elsewhere, and no check proves those.
    session.note(
        "edited", (f for f in event.edited if not precheck or precheck.relative(event.cwd, f))
    )
    if event.may_edit and interval.start:
        session.note("ran", [f"{interval.start} {interval.end}"])


def unreminded(session: SessionLog) -> list[str]:
    """Return the agent's breaks of memories on which no check has passed yet."""
    reminded = session.since("reminded")
    return [entry for entry in session.since("broke") if entry not in reminded]


def proves_work(event: Event, session: SessionLog) -> bool:
    """Tell whether the check that has just passed is the first to pass on some edits."""
    edited, runs = session.since("edited", "checked"), session.since("ran", "checked")
    if not (edited or runs):
        return False
    session.note("checked")
    edited += _changed_during(runs, event.cwd) if runs else []
    session.note("proved", edited)
    return bool(edited)


def _changed_during(runs: list[str], cwd: str) -> list[str]:
    """Return the files that differ from the last commit, and were last changed in these runs."""
    checkout = find_checkout(Path(cwd))
    listing = checkout.git("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
    spans = [(int(start), int(end)) for start, end in map(str.split, runs)]
    files = []
    for entry in filter(None, os.fsdecode(listing or b"").split("\0")):
        path, is_new = entry[3:], entry.startswith("??")
        if not (is_new and _is_by_product(path)):
            moment, _ = last_change(str(checkout.root), path)
            if any(start < moment <= end for start, end in spans):
                files.append(str(checkout.root / path))
    return files


def _is_by_product(path: str) -> bool:
    return path.endswith((".pyc", ".log")) or any(part[:1] == "." for part in path.split("/"))
