"""What a record of the journal contributes to the pages of its day and of the things it links."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from pumice.errors import InvalidNote
from pumice.journal.input import as_line, as_number
from pumice.journal.note_types import value_of
from pumice.notes.dates import parse_day
from pumice.notes.frontmatter import read_properties, split_note
from pumice.notes.links import note_name
from pumice.notes.pages import block_of

SESSION, SYNTHESIS, SUMMARY = "agent-session", "synthesis", "daily-summary"
CAPTURE, INBOX_LOG = "capture", "inbox-log"
INBOX = "inbox "
"""Starts the topics of captures and of the log of their routing."""
ROLES = ("subject", "predicate", "object")
IDEAS, CONNECTIONS = "Ideas", "Connections"
# In a generated block a user's brackets are escaped, so these are the links that we made.
LINK = r"(?<!\\)\[\[([^\[\]|\n]++)(?:\|([^\[\]\n]*+))?\]\]"


class PageEntry(NamedTuple):
    id: str
    type: str
    title: str
    day: str
    created: str
    agent: str
    outcome: str
    minutes: float | None
    projects: list[str]
    """Links."""
    lines: dict[str, list[str]]
    """By heading: for a page, the lines that link to it; for a day, those of its summary."""
    path: str = ""


def describe(path: str, note: str) -> dict[str, Any]:
    """Return the record's entry under each topic that it bears on."""
    block = split_note(note)[0] or ""
    if (kind := value_of(note, "type")) in (CAPTURE, INBOX_LOG):
        return {f"{INBOX}{kind}": True}
    if not any(kind in block for kind in (SESSION, SYNTHESIS, SUMMARY)):
        return {}
    try:
        found = {name: as_line(value) for name, value in (read_properties(block) or {}).items()}
    except InvalidNote:
        return {}
    day = parse_day(found.get("date") or found.get("created", ""))
    if day is None or found.get("type") not in (SESSION, SYNTHESIS, SUMMARY):
        return {}
    sections = _sections(block_of(note))
    lead = "- Project: "
    entry = PageEntry(
        id=found.get("id") or path,
        type=found["type"],
        title=found.get("title", ""),
        day=day.isoformat(),
        created=found.get("created", ""),
        agent=found.get("agent_type", ""),
        outcome=found.get("outcome", ""),
        minutes=as_number(found.get("duration_minutes")),
        projects=[x.removeprefix(lead) for x in sections.get("Links", ()) if x.startswith(lead)],
        lines={},
    )
    pages: dict[str, dict[str, list[str]]] = {}
    for heading in (IDEAS, CONNECTIONS, "Links"):
        for line in sections.get(heading, ()):
            for target, _ in re.findall(LINK, line):
                pages.setdefault(note_name(target), {}).setdefault(heading, []).append(line)
    own = entry._replace(lines=sections if entry.type == SUMMARY else {})
    topics = {f"day {entry.day}": own._asdict(), f"record {entry.id}": True}
    for page, lines in pages.items():
        topics[f"page {page}"] = entry._replace(lines=lines)._asdict()
        if lines.keys() - {"Links"}:
            topics[f"about {page}"] = topics[f"page {page}"]
    name = path.rpartition("/")[2]
    if entry.type == SESSION and name[:4].isdecimal():
        topics[session_topic(found.get("project", ""), name)] = True
    return topics


def session_topic(project: str, name: str) -> str:
    """Return a topic that sorts a project's sessions by their file names, and so by time."""
    return f"session {project} {name}"


def entries_in(facts: Mapping[str, Any]) -> list[PageEntry]:
    """Return the entries in order of time. Of a record and its conflict copies, one counts."""
    paths = sorted(facts, key=lambda path: (len(path), path), reverse=True)
    found = (PageEntry(**facts[p])._replace(path=p) for p in paths if facts[p]["type"] != "memory")
    return sorted({e.id: e for e in found}.values(), key=lambda e: (e.day, e.created, e.path))


def of_type(entries: Iterable[PageEntry], type: str) -> list[PageEntry]:
    return [entry for entry in entries if entry.type == type]


def _sections(block: str) -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    lines: list[str] = []
    for line in filter(None, map(str.rstrip, block.split("\n"))):
        if line.startswith("## "):
            lines = sections.setdefault(line[3:], [])
        else:
            lines.append(line)
    return sections
