"""What the journals of other tools have in common: dated notes, pages and learned facts."""

import re

from pumice.importers.items import DatedNote, ImportedMemory, Page, short_title
from pumice.importers.sources.documents import SourceNote, moment
from pumice.journal.text import safe_line
from pumice.notes.names import slug
from pumice.notes.property_edits import Property
from pumice.notes.yaml_tree import Value
from pumice.privacy.credentials import redacted_value
from pumice.records.drafts import Draft

# Pumice gives these properties its own meaning, so a source's values must not land in them.
_OURS = ("pumice", "id", "project", "source_notes", "agent_written")


def session(note: SourceNote) -> DatedNote:
    clock = re.match(r"\d{4}-\d\d-\d\d-(\d\d)(\d\d)-", note.stem)
    created = _created(note, clock and f"{clock[1]}:{clock[2]}")
    agent = note.text("agent_type") or "custom"
    goal = re.sub(r"(?i)^[\w -]{1,40} session: ", "", note.title)
    name = f"{created[:10]}-{created[11:13]}{created[14:16]}-{_words(agent)}-{_words(goal)}"
    own = {"type": "agent-session", "title": goal, "agent_type": agent}
    event = _event(note, f"Sessions/{name}", created, own)
    stated = [*note.texts("project_refs"), *note.texts("project"), *note.texts("projects")]
    stated += re.findall(r"(?m)^- Project: (\[\[[^][\n]++\]\])", note.body)
    names = (re.split("[|#]", name.strip("[]"))[0].rpartition("/")[2] for name in stated)
    return event._replace(projects=[*dict.fromkeys(filter(None, names))])


def synthesis(note: SourceNote) -> DatedNote:
    clock = re.match(r"(\d\d)(\d\d)(\d\d)-", note.stem)
    created = _created(note, clock and ":".join(clock.groups()))
    name = f"{created[:10]}/{created[11:19].replace(':', '')}-{_words(note.title)}"
    return _event(note, f"Inbox/{name}", created, {"type": "synthesis", "title": note.title})


def page(note: SourceNote, path: str, **own: str) -> Page:
    """Return a note as it stands, for a path of ours."""
    properties = _properties(note, {**own, "created": note.created})
    return Page(note.path, path, note.title, note.body, properties)


def lesson(source: str, kind: str, key: str, value: str, created: str) -> ImportedMemory:
    """Return a personal memory, which the source names by its key if it has one."""
    text = redacted_value(key, value).text
    name, claim = short_title(key), key and short_title(text)
    draft = Draft(text, name, kind, key=name, value=claim, personal=True)
    return ImportedMemory(source, key or value, draft, created)


def _event(note: SourceNote, path: str, created: str, own: dict[str, str]) -> DatedNote:
    dates = {"date": moment(note.text("date"))[:10] or created[:10], "created": created}
    return DatedNote(note.path, path, note.title, note.body, _properties(note, own | dates))


def _created(note: SourceNote, clock: str | None) -> str:
    """Return the note's time, which its file name may know better than its properties."""
    if len(day := note.created) > len("YYYY-MM-DD"):
        return note.created
    return moment(f"{day}T{clock}") or f"{day}T00:00:00Z"


def _words(text: str) -> str:
    return slug(safe_line(text, []))


def _properties(note: SourceNote, own: dict[str, str]) -> dict[str, Property]:
    kept = {name: _plain(value) for name, value in note.properties.items() if name not in _OURS}
    return {**own, **kept} | own


def _plain(value: Value) -> Property:
    """Return a value that Obsidian's panel can edit. The parser gave every number as text."""
    if isinstance(value, dict):
        return [f"{name}: {_plain(item)}" for name, item in value.items()]
    if isinstance(value, list):
        return [item if isinstance(item, str) else str(_plain(item)) for item in value]
    if re.fullmatch(r"0|[1-9][0-9]{0,14}", value):
        return int(value)
    is_float = re.fullmatch(r"[0-9]{1,9}\.[0-9]{1,9}", value) and str(float(value)) == value
    return float(value) if is_float else value
