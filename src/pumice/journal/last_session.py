"""The brief's line on the last session in this project."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from datetime import date, datetime
from typing import NamedTuple

from pumice.errors import PumiceError
from pumice.journal.delayed_sessions import delayed_in_project
from pumice.journal.derived.entries import session_topic
from pumice.journal.inbox import id_in_name
from pumice.journal.note_types import UNLIMITED, note_types, shortlist, title_of, value_of
from pumice.journal.text import agent_name, shown_line
from pumice.notes.hidden import visible_text
from pumice.pages.project_pages import read_page
from pumice.records.layout import Mount
from pumice.workspace.journal_state import NoteState
from pumice.workspace.workspace import Workspace

_SESSIONS = 5

type _Place = tuple[Mount, str]


class _Past(NamedTuple):
    started: str
    """As a note's name begins, which sorts by time."""
    session_id: str
    agent_type: str
    outcome: str
    title: str
    summary: str
    has_edited: bool


def last_session(
    space: Workspace, mounts: Sequence[Mount], own: str, seconds: float
) -> tuple[list[str], int]:
    """Describe the last session other than `own`, and count today's."""
    # These are read first, as a hook's child may be turning them into notes meanwhile.
    delayed = delayed_in_project(space)
    newest = _newest_notes(space, mounts, seconds)
    known = {past.session_id or past.started: past for past in _read(space, mounts, newest)}
    for session in delayed:
        noted = known.get(session.session_id)
        known[session.session_id] = _Past(
            noted.started if noted else _as_named(session.date),
            session.session_id,
            session.agent_type,
            session.outcome,
            session.goal,
            noted.summary if noted else "",
            bool(session.files_modified),
        )
    others = sorted((past for id, past in known.items() if id != own), reverse=True)
    # A quick question since then does not hide the session in which work was done.
    worked = [past for past in others if past.summary or past.has_edited]
    today = sum(_name(path).startswith(date.today().isoformat()) for _, path in newest)
    return [_worded(last) for last in (worked or others)[:1]], today


def _newest_notes(space: Workspace, mounts: Sequence[Mount], seconds: float) -> list[_Place]:
    """Return where this project's latest notes are, today's among them."""
    today, found = date.today().isoformat(), {}
    limits = {
        session_topic(key, start): limit
        for key in space.project.keys
        # Read more than are shown, as some may be a sync service's conflict copies.
        for start, limit in (("", 2 * _SESSIONS), (today, UNLIMITED))
    }
    for mount in mounts:
        with suppress(PumiceError):
            notes = shortlist(space, mount, "Sessions", limits)
            dated = sorted((p for p in notes if _name(p)[:4].isdecimal()), key=_name, reverse=True)
            count = 0
            for path, kind in note_types(space, mount, {p: notes[p] for p in dated}, seconds):
                if count > _SESSIONS and _name(path) < today:
                    break
                if kind.project in space.project.keys:
                    found[id_in_name(path) or _name(path)] = (mount, path)
                    count += 1
    return sorted(found.values(), key=lambda place: _name(place[1]), reverse=True)


def _read(space: Workspace, mounts: Sequence[Mount], places: Sequence[_Place]) -> Iterator[_Past]:
    with suppress(PumiceError):
        for mount, path in places[: _SESSIONS + 1]:
            if mount is not mounts[-1] and _was_written(space, mounts[-1], path):
                # The user deleted it from their connected vault, and this is the built-in copy.
                continue
            note = read_page(mount, path) or ""
            if value_of(note, "project") in space.project.keys:
                yield _Past(
                    _name(path),
                    value_of(note, "session_id"),
                    value_of(note, "agent_type"),
                    value_of(note, "outcome"),
                    value_of(note, "title") or title_of(visible_text(note)),
                    value_of(note, "summary"),
                    "\n## Files modified" in note,
                )


def _was_written(space: Workspace, mount: Mount, path: str) -> bool:
    with (
        suppress(sqlite3.Error),
        closing(NoteState(space.home.state, scratch=space.dry_run)) as state,
    ):
        return state.records(mount.id).get(id_in_name(path)) is not None
    return False


def _worded(past: _Past) -> str:
    facts = ", ".join(filter(None, (agent_name(past.agent_type), past.outcome)))
    summary = shown_line(past.summary, 200)
    # A session that has no goal takes its title from its summary.
    repeats = summary.startswith(past.title.removesuffix("…"))
    title = "" if repeats else shown_line(past.title, 80 if summary else 160)
    said = " → ".join(filter(None, (title, summary)))
    return f"- {past.started[:10]} ({shown_line(facts, 60)}): {said}"


def _as_named(start: str) -> str:
    """Return what sorts after the names of the notes from that minute."""
    return f"{datetime.fromisoformat(start) if start else datetime.now():%Y-%m-%d-%H%M}~"


def _name(path: str) -> str:
    return path.rpartition("/")[2]
