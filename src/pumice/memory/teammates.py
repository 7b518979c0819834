"""What others revised or retired since this user last worked here.

That is told by the revisions that this machine has not seen, since a sync service may deliver
an old one late.
"""

import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress

from pumice.errors import StorageError
from pumice.records.history import History, is_edited
from pumice.records.layout import BUILT_IN
from pumice.records.model import ACTIVE, PERSONAL, reference
from pumice.workspace.journal_state import NoteState
from pumice.workspace.workspace import Workspace
lazy from pumice.workspace.authorship import sign

_MAX_NAMED, _MAX_EXAMINED = 3, 500
_TITLE_CHARACTERS = 60
_NO_NEWS = "-"


class TeamNews:
    """The line for one brief. A session gets it again after a resume or a compaction."""

    def __init__(self, space: Workspace, session: str) -> None:
        self.line = ""
        self._space, self._session = space, session
        self._told: dict[str, str] | None = None
        self._fresh: dict[str, str] = {}
        if space.is_served or space.destination(space.project.key) is None:
            return
        with suppress(sqlite3.Error, StorageError), self._state() as state:
            self._told = state.revisions_told.get(space.project.key)
        told = self._told or {}
        # A person who looks at `pumice brief` must not take the news from the next session.
        again = {session, ""} if session else set()
        self._fresh = {
            id: ref
            for id, ref in space.index.handles("revised elsewhere")
            if not ref.startswith(PERSONAL) and (id not in told or told[id] in again)
        }
        if self._fresh:
            self.line = _line(space, self._changed())

    def mark_told(self) -> None:
        told = (self._told or {}) | dict.fromkeys(
            self._fresh, self._session if self.line else _NO_NEWS
        )
        if told != self._told and self._space.destination(self._space.project.key):
            with suppress(sqlite3.Error, StorageError), self._state() as state:
                state.revisions_told.put(told, self._space.project.key)

    def _changed(self) -> list[History]:
        """Return the memories that others changed, newest first."""
        space, refs, user = self._space, set(self._fresh.values()), sign(self._space).author
        newest = [ref for ref, _ in space.index.editions() if ref in refs][:_MAX_EXAMINED]
        if self._told is None:
            # To a newcomer, only changes to what they wrote themselves are news.
            newest = [r for r in newest if any(c.vault == BUILT_IN for c in space.index.copies(r))]
        return [
            history
            for history in filter(None, map(space.index.history, newest))
            if any(is_edited(r) or not user or r.author != user for r, _ in history.versions)
        ]

    def _state(self) -> closing[NoteState]:
        return closing(NoteState(self._space.home.state, scratch=self._space.dry_run))


def _line(space: Workspace, changed: Sequence[History]) -> str:
    named = [_change(space, history) for history in changed[:_MAX_NAMED]]
    named += [f"and {len(changed) - _MAX_NAMED} more"] * (len(changed) > _MAX_NAMED)
    return f"{'; '.join(named)}." if named else ""


def _change(space: Workspace, history: History) -> str:
    revision = max((version.revision for version in history.versions), key=lambda r: r.created)
    verb = "revised" if revision.status == ACTIVE else "retired"
    who = revision.author or "A teammate"
    change = f"{who} {verb} [{revision.id}]"
    if is_edited(revision):
        # A file does not say who edited it.
        change = f"Someone edited the note of [{revision.id}]"
    verdict = space.verdict(reference(history))
    if verdict and revision.id not in verdict.heads:
        # It follows code that this checkout lacks, so even its title may be false here.
        where = f"branch {revision.branch}" if revision.branch else "another branch"
        return f"{who} {verb} [{min(verdict.heads, default=history.memory)}] on {where}, not here"
    # A title that was cut from a withheld text is that text.
    if verdict is None or (verdict.reason and (revision.auto_title or history.knowledge.erased)):
        return change
    is_long = len(revision.title) > _TITLE_CHARACTERS
    return f'{change} "{revision.title[:_TITLE_CHARACTERS]}{"…" * is_long}"'
