"""The brief, with what the journal adds to it. It writes nothing into a vault."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress

from pumice.errors import PumiceError, StorageError
from pumice.journal.focus import read_scope
from pumice.journal.inbox import InboxItem, list_inbox
from pumice.journal.last_session import last_session
from pumice.journal.scaffold import operator
from pumice.journal.text import counted, shown_line
from pumice.journal.vault import own_mounts
from pumice.memory import brief as memory_brief
from pumice.memory.brief_layout import BriefSection
from pumice.memory.results import BriefContents
from pumice.records.layout import Mount
from pumice.workspace.journal_state import NoteState
from pumice.workspace.workspace import Workspace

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
    sessions, today = last_session(space, mounts, session, _READING_SECONDS)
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
    return [f"{name}: {shown_line(text, 500)}" for name, text in facts.items() if text]


def _activity(sessions: int, waiting: Sequence[InboxItem]) -> list[str]:
    captures = sum(item.age == 0 for item in waiting if not item.typed)
    parts = [
        f"{counted(sessions, 'session')} in this project" * bool(sessions),
        f"{counted(captures, 'new capture')} in the inbox" * bool(captures),
    ]
    return [f"{'; '.join(filter(None, parts))}."] if any(parts) else []


def _reminder(items: Sequence[InboxItem]) -> str:
    quoted = (f"- {item.id}: {shown_line(item.text, 60)}" for item in items[:_QUOTED_ITEMS])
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
