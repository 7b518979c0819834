"""Handoffs, and the records that close them, as Markdown and back. Pure."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from pumice.errors import InvalidNote, LimitExceeded
from pumice.notes.frontmatter import text_of, write_properties
from pumice.notes.hidden import escape_hidden
from pumice.notes.links import without_link_targets
from pumice.notes.markdown import one_line
from pumice.notes.marked import read_marked, write_marked
from pumice.notes.names import slug
from pumice.privacy.credentials import redact
from pumice.records.model import FORMAT_VERSION, ID_PATTERN, MAX_TITLE, digest_of
lazy from pumice.records import format

MAX_HANDOFF_BYTES = 128 * 1024
HANDOFF, DONE = "handoff", "handoff-done"
_STEPS, _BLOCKERS = "\n\n## Next steps\n", "\n\n## Blockers\n"


class HandoffNote(NamedTuple):
    """A handoff or, when it `closes` one, the record that says so."""

    id: str
    project: str
    created: str
    author: str
    agent: str
    commit: str
    closes: str = ""
    title: str = ""
    text: str = ""
    anchors: tuple[str, ...] = ()
    order: int = 0
    """The time in milliseconds, but later than every handoff that its writer had seen."""
    request: str = ""
    """A digest of what the caller asked for, by which a replay is known."""
    edited: bool = False


def handoff_text(summary: str, next_steps: Sequence[str], blockers: Sequence[str]) -> str:
    """Lay a handoff out as its note shows it."""
    steps = "\n".join(f"{number}. {step}" for number, step in enumerate(next_steps, 1))
    blocked = "\n".join(f"- {blocker}" for blocker in blockers)
    return summary + _STEPS + steps + (blocked and _BLOCKERS + blocked)


def parts_of(text: str) -> list[str]:
    """Cut a handoff's text before its next steps and before its blockers."""
    steps = max(text.rfind(_STEPS), 0)
    blockers = text.find(_BLOCKERS, steps)
    cuts = [steps, len(text) if blockers < 0 else blockers]
    parts = (text[: cuts[0]], text[cuts[0] : cuts[1]], text[cuts[1] :])
    return [part.strip() for part in parts if part]


def folder_of(key: str) -> str:
    """Return a project's folder of handoffs, relative to the root folder."""
    return f"Handoffs/{key}"


def path_of(note: HandoffNote) -> str:
    """Return where a note belongs, relative to the root folder."""
    # Machines that replay one request offline share an id, and must not share a file.
    writer = digest_of(note.created, note.author, note.agent, note.commit, str(note.order))[:4]
    name = "Done/done" if note.closes else f"{note.created[:10]}-{slug(note.title)}".lstrip("-")
    return f"{folder_of(note.project)}/{name}--{note.closes or note.id}-{writer}.md"


def id_in_name(path: str) -> str:
    """Return the id of the handoff that a file is named for, or "" for any other file."""
    found = re.search(rf"(?<!/done)--({ID_PATTERN})-[0-9a-f]{{4}}(?![a-z0-9])[^/]*$", path)
    return found[1] if found else ""


def render_handoff(note: HandoffNote) -> bytes:
    """Return the bytes of a note."""
    text = write_properties(
        {
            "pumice": FORMAT_VERSION,
            "type": DONE if note.closes else HANDOFF,
            "id": note.id,
            "closes": note.closes,
            "project": note.project,
            "title": note.title,
            "created": note.created,
            "author": note.author,
            "agent": note.agent,
            "commit": note.commit,
            "anchors": note.anchors,
            "agent_written": True,
            "sequence": note.order or "",
            "request": note.request,
            "digest": "" if note.closes else _digest(note.title, note.text),
        }
    )
    if not note.closes:
        heading = escape_hidden(note.title)
        text += f"# {heading}\n\n{write_marked(note.text)}\n## Personal annotations\n"
    # The other half is room for annotations and for the properties that people add.
    if len(data := text.encode()) > MAX_HANDOFF_BYTES // 2:
        raise LimitExceeded(
            f"The note would be over the limit of {MAX_HANDOFF_BYTES // 2048} KiB for a handoff",
            hint="Shorten it, and save what will last with `pumice remember`.",
        )
    return data


def read_handoff(path: str, data: bytes) -> HandoffNote | None:
    """Return what a file says, or None for a person's own note. Raises a PumiceError if damaged."""
    if not re.search(rf"--{ID_PATTERN}\b[^/]*$", path) and not re.search(rb"(?m)^pumice:", data):
        return None
    properties, body = format.properties_and_body(format.decoded(data))
    format.require_format(properties)
    kind = format.choice_of(properties, "type", (HANDOFF, DONE))
    note = HandoffNote(
        id=format.id_of(properties, "id"),
        project=format.required(properties, "project"),
        created=format.created_of(properties),
        author=redact(one_line(text_of(properties, "author"))).text,
        agent=redact(one_line(text_of(properties, "agent"))).text,
        commit=format.commit_of(properties),
    )
    if order := re.fullmatch("[0-9]{1,15}", text_of(properties, "sequence")):
        note = note._replace(order=int(order[0]))
    if kind == DONE:
        return note._replace(closes=format.id_of(properties, "closes"))
    title, written = one_line(format.required(properties, "title")), text_of(properties, "digest")
    text = read_marked(body, lambda text: _digest(title, text) == written)
    if len(title) > MAX_TITLE:
        raise InvalidNote(
            f"Its title is over the limit of {MAX_TITLE} characters", hint="Shorten it."
        )
    return note._replace(
        title=redact(title).text,
        text=redact(text).text,
        anchors=format.anchors_of(properties),
        request=text_of(properties, "request"),
        edited=_digest(title, text) != written,
    )


def _digest(title: str, text: str) -> str:
    return digest_of(title, one_line(without_link_targets(text)))
