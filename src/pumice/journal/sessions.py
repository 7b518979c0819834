"""One note for each agent session."""

import re
import socket
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from pumice.journal.note_types import unescaped
from pumice.journal.text import (
    agent_name,
    duration,
    quoted,
    safe_line,
    safe_text,
    shortened,
    tags_from,
)
from pumice.journal.vault import OwnVault, Written
from pumice.notes.names import slug
from pumice.notes.pages import block_of, inline_text
from pumice.notes.property_edits import Property
from pumice.pages import project_pages
from pumice.pages.links import CONCEPT, MEMORY, PROJECT, Target, comparable
from pumice.pages.replaceable_records import Replaceable
from pumice.records.model import FORMAT_VERSION, derived_id, digest_of
from pumice.workspace.workspace import Workspace

GOAL_LENGTH = 120
SUMMARY_LENGTH = 200


class Session(NamedTuple):
    """What is known of a session. `date` is an ISO date, or the date and time of its start."""

    agent_type: str = "custom"
    session_id: str = ""
    provider: str = ""
    model: str = ""
    goal: str = ""
    outcome: str = ""
    date: str = ""
    source: str = ""
    duration_minutes: float | None = None
    prompt_count: int | None = None
    tool_call_count: int | None = None
    estimated_tokens: int | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    aao_quality: str = ""
    aao_confidence: float | None = None
    aao_device_score: float | None = None
    files_modified: Sequence[str] = ()
    files_read: Sequence[str] = ()
    project_refs: Sequence[str] = ()
    key_topics: Sequence[str] = ()
    memories: Sequence[str] = ()
    summaries: Sequence[str] = ()
    """What the agent said of the outcome, oldest first."""


def write_session(
    vault: OwnVault, given: Session, more: Sequence[str] = (), project: str = ""
) -> Written:
    """Create the session's note, or replace what this machine last wrote in it.

    `more` are further sections, as Markdown that has been admitted. `project` is the key of the
    project whose agents may see it, if not the caller's.
    """
    project = project or vault.space.project.key
    redactions: list[str] = []
    session = admitted_session(given, redactions)
    if session.summaries and not session.goal:
        session = session._replace(goal=short_goal(session.summaries[0]))
    # Without the empty field, so that a session logged again finds the note that 0.1.0 wrote.
    fields = repr(session).replace(", summaries=[])", ")")
    anonymous = (project, fields, str(_start(session).date()))
    identity = digest_of(
        session.agent_type, *([given.session_id] if given.session_id else anonymous)
    )
    id, path, started = vault.state.sessions.get(identity) or _new_note(
        vault.space, session, identity
    )
    vault.state.sessions.put((id, path, started), identity)
    properties = _properties(session, id, project, started)
    text = "\n\n".join([_text(session), *more])
    record = Replaceable(id, path, properties, text, _links(vault.space, session, project))
    return vault.replace(record)._replace(redactions=redactions)


def short_goal(prompt: str) -> str:
    """Return the start of a prompt. It is admitted first, or half a credential would pass."""
    return shortened(safe_line(prompt, []), GOAL_LENGTH)


def admitted_session(given: Session, redactions: list[str]) -> Session:
    """Return the session as it may be stored. Only its summaries keep their line breaks."""
    session = Session._make(_admitted(value, redactions) for value in given._replace(summaries=()))
    newest_first = dict.fromkeys(safe_text(text, redactions) for text in given.summaries[::-1])
    return session._replace(summaries=[text for text in reversed(newest_first) if text])


def _admitted(value: Any, redactions: list[str]) -> Any:
    if isinstance(value, list | tuple):
        return list(filter(None, dict.fromkeys(_admitted(item, redactions) for item in value)))
    return safe_line(value, redactions) if isinstance(value, str) else value


def _start(session: Session) -> datetime:
    now = datetime.now().astimezone()
    start = datetime.fromisoformat(session.date) if session.date else now
    if len(session.date) == len("YYYY-MM-DD"):
        start = datetime.combine(start, now.timetz())
    return start if start.tzinfo else start.astimezone()


def _new_note(space: Workspace, session: Session, identity: str) -> tuple[str, str, str]:
    """Return a new note's id, path and start. The id is this machine's, so no other replaces it."""
    id, start = derived_id(socket.gethostname(), str(space.home.state), identity), _start(session)
    words = f"{slug(session.agent_type, 24)}-{slug(session.goal or 'session')}"
    return id, f"Sessions/{start:%Y-%m-%d-%H%M}-{words}--{id}.md", start.isoformat()


def _properties(session: Session, id: str, project: str, started: str) -> dict[str, Property]:
    counted = ("estimated_tokens", "input_tokens", "output_tokens", "cached_tokens")
    scores = ("aao_quality", "aao_confidence", "aao_device_score")
    properties = {
        "pumice": FORMAT_VERSION,
        "type": "agent-session",
        "id": id,
        "title": short_goal(session.goal),
        "project": project,
        "agent_type": session.agent_type,
        "provider": session.provider,
        "model": session.model,
        "session_id": session.session_id,
        "date": (session.date or started)[:10],
        "outcome": session.outcome,
        "summary": shortened(safe_line("".join(session.summaries[-1:]), []), SUMMARY_LENGTH),
        "source": session.source,
        "duration_minutes": session.duration_minutes,
        "prompt_count": session.prompt_count,
        "tool_calls": session.tool_call_count,
        **{name: getattr(session, name) for name in (*counted, *scores)},
        "project_refs": session.project_refs or None,
        "tags": tags_from(session.key_topics) or None,
        "created": f"{datetime.fromisoformat(started).astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}",
        "agent_written": True,
        "source_notes": [],
    }
    return {name: value for name, value in properties.items() if value not in (None, "")}


def _text(session: Session) -> str:
    agent = agent_name(session.agent_type)
    title = ": ".join(filter(None, (f"{agent} session", short_goal(session.goal))))
    rows = (f"| **{name}** | {inline_text(value)} |" for name, value in _rows(session, agent))
    sections = [f"# {inline_text(title)}", "\n".join(["| | |", "|---|---|", *rows])]
    if session.goal:
        sections.append(f"## Goal\n{inline_text(session.goal)}")
    if session.summaries:
        quotes = dict.fromkeys(map(quoted, session.summaries))
        sections.append("## Summary\n" + "\n\n".join(quotes))
    for verb, files in (("modified", session.files_modified), ("read", session.files_read)):
        if files:
            lines = (f"- {_code(file)}" for file in files)
            sections.append("\n".join([f"## Files {verb} ({len(files)})", *lines]))
    return "\n\n".join(sections)


def words_in(note: str) -> Session:
    """Read back the goal, the summaries and the files that `_text` wrote."""
    found = re.findall(r"(?ms)^## ([A-Za-z ]*[a-z])[^\n]*\n(.*?)(?=^## |\Z)", block_of(note))
    parts = {heading: text.strip() for heading, text in found}
    quotes = re.findall(r"(?m)(?:^>.*\n?)+", parts.get("Summary", ""))
    modified, read = (
        [name.strip() for _, name in re.findall(r"(?m)^- (`+)(.+)\1$", parts.get(heading, ""))]
        for heading in ("Files modified", "Files read")
    )
    return Session(
        goal=unescaped(parts.get("Goal", "")),
        summaries=[unescaped(re.sub(r"(?m)^> ?", "", quote)).strip() for quote in quotes],
        files_modified=modified,
        files_read=read,
    )


def _rows(session: Session, agent: str) -> list[tuple[str, str]]:
    def shown(*values: tuple[str, object]) -> str:
        return ", ".join(form.format(value) for form, value in values if value not in (None, ""))

    rows = {
        "Agent": agent + shown((" ({})", session.model)),
        "Duration": duration(session.duration_minutes),
        "Prompts": shown(("{:,}", session.prompt_count)),
        "Tool calls": shown(("{:,}", session.tool_call_count)),
        "Tokens": shown(
            ("about {:,}", session.estimated_tokens),
            ("{:,} in", session.input_tokens),
            ("{:,} out", session.output_tokens),
            ("{:,} cached", session.cached_tokens),
        ),
        "Outcome": session.outcome,
        "Quality": shown(
            ("{}", session.aao_quality), ("{:.0%} confidence", session.aao_confidence)
        ),
        "Device score": shown(("{:.2f}", session.aao_device_score)),
    }
    return [(name, value) for name, value in rows.items() if value]


def _code(text: str) -> str:
    ticks = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def project_target(space: Workspace, name: str) -> Target:
    """Return the project of that name, which may be the one that the caller is in."""
    own = Target(PROJECT, project_pages.name_of(space.project.key), space.project.keys)
    is_own = comparable(name) in map(comparable, (own.name, *own.keys))
    return own if is_own else Target(PROJECT, name)


def _links(space: Workspace, session: Session, project: str) -> list[tuple[str, str, Target]]:
    projects = [project_target(space, name) for name in session.project_refs or [space.project.key]]
    if session.source == "hook" and not session.project_refs and project not in space.project.keys:
        # A note that was delayed may be written from another project.
        projects = [Target(PROJECT, project_pages.name_of(project), (project,))]
    return [
        *(("Memories saved", "", Target(MEMORY, id, (project,))) for id in session.memories),
        *(("Links", "Project: ", target) for target in projects),
        *(("Links", "Related: ", Target(CONCEPT, topic)) for topic in session.key_topics),
    ]
