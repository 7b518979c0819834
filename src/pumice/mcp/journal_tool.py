"""The one tool for the user's journal."""

from collections.abc import Mapping
from datetime import date
from typing import Annotated, Any, ClassVar, Literal

from pumice.api import Memory
from pumice.errors import InvalidInput
from pumice.journal.focus import read_scope, set_scope
from pumice.journal.inbox import capture, list_inbox
from pumice.journal.notes import append_note, new_note
from pumice.journal.open_vault import own_vault
from pumice.journal.projects import list_projects, move_project, track_project
from pumice.journal.queued_edits import make_or_queue
from pumice.journal.routing import route
from pumice.journal.session_parts import join_session
from pumice.journal.sessions import Session, short_goal
from pumice.journal.text import shortened
from pumice.journal.vault import OwnVault, admitted, own_mounts
from pumice.mcp.memory_tools import budget_of
from pumice.mcp.tool import Tool, about
from pumice.memory.outcome import Outcome, outcome_lines
from pumice.privacy.credentials import redact
from pumice.privacy.fence import fence, unfenced
from pumice.records.model import derived_id

Action = Literal[
    "capture", "inbox", "route", "projects", "track", "move", "scope", "new", "append", "session"
]
# What each action needs, and what else it takes.
_ARGUMENTS = {
    "capture": ("text", ""),
    "inbox": ("", ""),
    "route": ("name to", ""),
    "projects": ("", ""),
    "track": ("name", "to"),
    "move": ("name to", ""),
    "scope": ("", "text"),
    "new": ("kind name", "text"),
    "append": ("name text", "heading"),
    "session": ("text", "name"),
}


class JournalTool(Tool):
    """The user's journal. capture(text), inbox, route(name,to), projects, track(name),
    move(name,to), scope(text?), new(kind,name,text?), append(name,text,heading?),
    session(text): the outcome and what is left, for the next session.
    """

    writes: ClassVar[bool] = True
    guesses: ClassVar[Mapping[str, str]] = {
        **dict.fromkeys(("id", "title", "path", "project", "goal"), "name"),
        **dict.fromkeys(("destination", "state", "status"), "to"),
        **dict.fromkeys(("summary", "content", "scope"), "text"),
    }
    action: Action
    text: str = ""
    name: Annotated[str, about("Item id, project, title or path")] = ""
    to: Annotated[str, about("memory, project:NAME, note:PATH, archive; or a state")] = ""
    kind: Annotated[str, about("person, area, meeting, reference, entity, concept")] = ""
    heading: str = ""

    def run(self, memory: Memory, session: str = "") -> str:
        self._check_arguments()
        space = memory.workspace()
        if self.action == "inbox":
            waiting, problems = list_inbox(space)
            items = [f"[{i.id}] {i.day} {shortened(i.text, 500)}" for i in waiting]
            lines = [*(items or ["The inbox is empty."]), *problems]
        elif self.action == "scope" and not self.text:
            history = read_scope(own_mounts(space)[-1]).history
            lines = [f"{focus.since}: {focus.text}" for focus in history] or ["No scope is set."]
        else:
            with own_vault(space, unattended=self.action == "projects") as vault:
                lines = self._edit(vault, session)
            lines = list(dict.fromkeys([*lines, *vault.diagnostics]))
            # Any line after the acknowledgement is a diagnostic, which may quote a note.
            if len(lines) == 1 and self.action != "projects":
                return unfenced([redact(lines[0]).text])
        return fence([redact(line).text for line in lines], budget_of(memory, None)).text

    def _check_arguments(self) -> None:
        needed, optional = (names.split() for names in _ARGUMENTS[self.action])
        given = [name for name, value in self.given("action").items() if value]
        hint = f"It takes {', '.join(needed + optional) or 'no arguments'}."
        if missing := [name for name in needed if name not in given]:
            raise InvalidInput(f"{self.action} needs {', '.join(missing)}", hint=hint)
        if unused := [name for name in given if name not in needed + optional]:
            raise InvalidInput(f"{self.action} has no use for {', '.join(unused)}", hint=hint)

    def _edit(self, vault: OwnVault, session: str) -> list[str]:
        match self.action:
            case "capture":
                item = capture(vault, self.text)
                return _told(f"Captured {item.id}", item)
            case "route":
                return _told(
                    f"Routed to {self.to}", make_or_queue(vault, route, self.name, self.to)
                )
            case "projects":
                projects, problems = list_projects(vault)
                lines = [f"{p.name} ({p.status}): {p.path}" for p in projects]
                return [*(lines or ["No project has a page."]), *problems]
            case "track" | "move":
                change = track_project if self.action == "track" else move_project
                page = make_or_queue(vault, change, self.name, self.to or "active")
                return _told(f"{page.name} is {page.status}", page)
            case "scope":
                return _told("The scope is set", make_or_queue(vault, set_scope, self.text))
            case "session":
                return _told("Logged", self._summarise(vault, session))
            case "new":
                note = make_or_queue(vault, new_note, self.kind, self.name, self.text)
            case _:
                note = make_or_queue(vault, append_note, self.name, self.text, self.heading)
        return _told("Written" if note.changed else "Already there", note)

    def _summarise(self, vault: OwnVault, id: str) -> Any:
        summary, redactions = admitted(vault, "summary", self.text)
        session = Session(
            vault.space.agent or "custom",
            session_id=id or derived_id(vault.space.project.key, str(date.today()), summary),
            goal=short_goal(self.name),
            summaries=[summary],
            source="mcp",
        )
        return join_session(vault, session)._replace(redactions=redactions)


def _told(done: str, result: Outcome) -> list[str]:
    done = f"{done}: {result.path}." if result.path else f"{done}."
    return [" ".join(outcome_lines(result, done, queued="Queued.")), *result.diagnostics]
