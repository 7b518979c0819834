"""The brief, with what the journal adds to it. It writes nothing into a vault."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from datetime import date

from pumice.errors import PumiceError, StorageError
from pumice.journal.derived.entries import session_topic
from pumice.journal.focus import read_scope
from pumice.journal.inbox import InboxItem, id_in_name, list_inbox
from pumice.journal.note_types import UNLIMITED, note_types, shortlist, title_of, value_of
from pumice.journal.scaffold import operator
from pumice.journal.text import agent_name, counted, safe_line, shortened
from pumice.journal.vault import own_mounts
from pumice.memory import brief as memory_brief
from pumice.memory.brief_layout import BriefSection
from pumice.memory.results import BriefContents
from pumice.notes.hidden import visible_text
from pumice.pages.project_pages import read_page
from pumice.records.layout import Mount
from pumice.workspace.journal_state import NoteState
from pumice.workspace.workspace import Workspace

_SESSIONS = 5
_REMINDER_DAYS = 7
_QUOTED_ITEMS = 3
# For each folder's notes that are new to this machine. The next brief goes on from there.
_READING_SECONDS = 0.4
_REMINDER_HEADING = "## Inbox (the user is told this once)"


def brief(space: Workspace, budget: int | None = None, session: str = "") -> BriefContents:
    """Return what an agent is told when it starts. A resumed `session` is not told of itself."""
    mounts = [mount for mount in own_mounts(space) if space.is_reachable(mount.id)]
    waiting = list_inbox(space, mounts, _READING_SECONDS).items if mounts else []
    overdue = _unmentioned(space, [item for item in waiting if item.age > _REMINDER_DAYS])
    sessions, today = _sessions(space, mounts, session)
    more = [
        BriefSection("## The user now", 1, _operator_and_scope(space, mounts)),
        BriefSection("## Last session here", 1, sessions, pinned=1),
        BriefSection("## Today", 1, _activity(today, waiting)),
        BriefSection(_REMINDER_HEADING, 1, [_reminder(overdue)] if overdue else []),
    ]
    told = memory_brief.brief(space, budget, more, session)
    if overdue and _REMINDER_HEADING in told.headings:
        _unmentioned(space, overdue, mark=True)
    return told


def _operator_and_scope(space: Workspace, mounts: Sequence[Mount]) -> list[str]:
    facts = {"Operator": ", ".join(filter(None, operator(space))) if mounts else ""}
    with suppress(PumiceError):
        facts["Scope"] = next(filter(None, (read_scope(m).scope for m in reversed(mounts))), "")
    return [f"{name}: {_line(text, 500)}" for name, text in facts.items() if text]


def _sessions(space: Workspace, mounts: Sequence[Mount], own: str) -> tuple[list[str], int]:
    """Describe this project's last session, and count today's. File names sort by time."""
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
            for path, kind in note_types(
                space, mount, {p: notes[p] for p in dated}, _READING_SECONDS
            ):
                if count > _SESSIONS and _name(path) < today:
                    break
                if kind.project in space.project.keys:
                    found[id_in_name(path) or _name(path)] = (mount, path)
                    count += 1
    newest = sorted(found.values(), key=lambda place: _name(place[1]), reverse=True)
    others = []
    with suppress(PumiceError):
        for mount, path in newest[: _SESSIONS + 1]:
            note = read_page(mount, path) or ""
            is_own = own and value_of(note, "session_id") == own
            if value_of(note, "project") in space.project.keys and not is_own:
                others.append((_name(path)[:10], note))
    # A quick question since then does not hide the session in which work was done.
    worked = [(day, n) for day, n in others if value_of(n, "summary") or "\n## Files modified" in n]
    lines = [_session_line(*last) for last in (worked or others)[:1]]
    return lines, sum(_name(path).startswith(today) for _, path in newest)


def _session_line(day: str, note: str) -> str:
    facts = filter(None, (agent_name(value_of(note, "agent_type")), value_of(note, "outcome")))
    title = value_of(note, "title") or title_of(visible_text(note))
    summary = _line(value_of(note, "summary"), 200)
    # A session that has no goal takes its title from its summary.
    title = (
        "" if summary.startswith(title.removesuffix("…")) else _line(title, 80 if summary else 160)
    )
    said = " → ".join(filter(None, (title, summary)))
    return f"- {day} ({_line(', '.join(facts), 60)}): {said}"


def _activity(sessions: int, waiting: Sequence[InboxItem]) -> list[str]:
    captures = sum(item.age == 0 for item in waiting if not item.typed)
    parts = [
        f"{counted(sessions, 'session')} in this project" * bool(sessions),
        f"{counted(captures, 'new capture')} in the inbox" * bool(captures),
    ]
    return [f"{'; '.join(filter(None, parts))}."] if any(parts) else []


def _reminder(items: Sequence[InboxItem]) -> str:
    quoted = (f"- {item.id}: {_line(item.text, 60)}" for item in items[:_QUOTED_ITEMS])
    lead = f"{counted(len(items), 'item')} older than {_REMINDER_DAYS} days. Offer to route them."
    return "\n".join([lead, *quoted])


def _unmentioned(
    space: Workspace, items: list[InboxItem], *, mark: bool = False
) -> list[InboxItem]:
    """Return the items that no brief has mentioned. With `mark`, this one has."""
    if not items:
        return []
    with (
        suppress(sqlite3.Error, StorageError),
        closing(NoteState(space.home.state, scratch=space.dry_run)) as state,
    ):
        items = [item for item in items if not state.reminded.get(item.id)]
        for item in items if mark else ():
            state.reminded.put(True, item.id)
    return items


def _line(text: str, limit: int) -> str:
    return shortened(safe_line(visible_text(text), []), limit)


def _name(path: str) -> str:
    return path.rpartition("/")[2]
