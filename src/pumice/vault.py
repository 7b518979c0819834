"""`pumice.Vault`: notes of every kind, for the command line, the MCP server and programs."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any
lazy from datetime import date

from pumice.errors import InvalidInput
from pumice.search.index import Progress
from pumice.search.reach import Reach, in_folder, in_project
from pumice.search.results import Found, NoteText
lazy from pumice.journal.entity_pages import ensure
lazy from pumice.journal.open_vault import own_vault
lazy from pumice.journal.reports import log_days, report
lazy from pumice.journal.session_input import log_sessions
lazy from pumice.journal.synthesis import log_syntheses
lazy from pumice.journal.tasks import log_tasks
lazy from pumice.journal.vault import Written
lazy from pumice.memory.recall import make_filter
lazy from pumice.ranking.index import Filter
lazy from pumice.search.find import search
lazy from pumice.search.read import read
lazy from pumice.workspace.workspace import Workspace

SEARCH_LIMIT = 10
READ_BUDGET = 16_000


class Vault:
    """Any folder of Markdown; with no path, the user's own notes.

    Those are the notes of the project that the folder `project` belongs to, the personal ones,
    and the folders in `search.include`. Indexes stay open, so later calls are faster.
    Only the `write_` and `ensure_` methods change anything, and only beneath the Pumice folder.
    An included folder is not asked for new notes again within `lag` seconds.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        project: str | os.PathLike[str] = ".",
        progress: Progress | None = None,
        lag: float = 0.0,
    ) -> None:
        self.path = None if path is None else Path(path).expanduser().absolute()
        self.project = Path(project).expanduser().absolute()
        self.progress = progress
        self.lag = lag

    def search(
        self,
        query: str = "",
        *,
        limit: int | None = None,
        tags: str | Sequence[str] = (),
        since: str | None = None,
        until: str | None = None,
        all_projects: bool = False,
        explain: bool = False,
    ) -> Found:
        """Return the notes and memories that best match the query."""
        most = SEARCH_LIMIT if limit is None else limit
        if most < 1:
            raise InvalidInput(f"A limit of {most} leaves room for nothing", hint="Give 1 or more.")
        tags = [tags] if isinstance(tags, str) else tags
        where = Filter(tags=tuple(tags))
        if since or until:
            where = make_filter("", tags, str(since or ""), str(until or ""))
        return self._open(lambda reach: search(reach, query, where, most, explain), all_projects)

    def read(
        self,
        path: str | os.PathLike[str],
        section: str | None = None,
        *,
        offset: int = 0,
        budget: int = READ_BUDGET,
        all_projects: bool = False,
    ) -> NoteText:
        """Return up to `budget` bytes of a note or one section, with its links and backlinks."""
        name, heading = os.fspath(path), section or ""
        return self._open(lambda reach: read(reach, name, heading, offset, budget), all_projects)

    def write_agent_session(self, session: Mapping[str, Any], *, dry_run: bool = False) -> Written:
        """Create a session's note, or update the one that has its `agent_type` and `session_id`."""
        return log_sessions(self._space(dry_run), [session], self.path)[0]

    def write_task(self, row: Mapping[str, Any], *, dry_run: bool = False) -> Written:
        """Write a finished row of a task queue as a session's note."""
        return log_tasks(self._space(dry_run), [row], self.path)[0]

    def write_synthesis(
        self,
        synthesis: Mapping[str, Any],
        message: str = "",
        channel: str = "",
        *,
        dry_run: bool = False,
    ) -> Written:
        """File a model's reading of a message, with its pages and the memories that it teaches."""
        item = {"synthesis": synthesis, "message": message, "channel": channel}
        return log_syntheses(self._space(dry_run), [item], self.path)[0]

    def write_daily_summary(
        self, summary: Mapping[str, Any] | date | str | None = None, *, dry_run: bool = False
    ) -> Written:
        """Refresh a day's page, given its date or an object with `date` and anything to add."""
        item = summary if isinstance(summary, Mapping) else {"date": summary}
        return log_days(self._space(dry_run), [item], self.path)[0]

    def write_report(
        self, period: str, day: date | str | None = None, *, dry_run: bool = False
    ) -> Written:
        """Write the daily, weekly, monthly, quarterly or annual page that covers a day."""
        return report(self._space(dry_run), period, day, self.path)

    def ensure_entity(self, name: str, *, dry_run: bool = False) -> Written:
        """Return the page with this name or alias, created if need be."""
        return self._ensure("entity", name, dry_run)

    def ensure_project(self, name: str, *, dry_run: bool = False) -> Written:
        """Like `ensure_entity`. The page may be in any lifecycle folder."""
        return self._ensure("project", name, dry_run)

    def ensure_concept(self, name: str, *, dry_run: bool = False) -> Written:
        """Like `ensure_entity`, for an idea."""
        return self._ensure("concept", name, dry_run)

    def _ensure(self, kind: str, name: str, dry_run: bool) -> Written:
        with own_vault(self._space(dry_run), self.path) as vault:
            return ensure(vault, kind, name)

    def _space(self, dry_run: bool) -> Workspace:
        return Workspace.for_folder(self.project, dry_run=dry_run)

    def _open[T](self, operation: Callable[[Reach], T], all_projects: bool) -> T:
        if self.path is not None:
            return in_folder(self.path, operation, self.progress)
        return in_project(
            self.project, operation, self.progress, all_projects=all_projects, lag=self.lag
        )
