"""A model's reading of one message, filed in the inbox with links to all that it mentions."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from pumice.journal.derived.entries import CONNECTIONS, IDEAS, ROLES, SYNTHESIS
from pumice.journal.derived.note_facts import scan
from pumice.journal.entity_pages import is_generic
from pumice.journal.input import (
    admit_object,
    as_line,
    as_list,
    as_moment,
    as_number,
    as_text,
    item_names,
    other_fields,
    undated,
)
from pumice.journal.learnings import learn, lessons_in
from pumice.journal.open_vault import own_vault
from pumice.journal.sessions import project_target
from pumice.journal.text import quoted, section, shortened, tags_from
from pumice.journal.vault import OwnVault, Written
from pumice.notes.names import slug
from pumice.notes.pages import inline_text
from pumice.notes.property_edits import Property
from pumice.pages.links import CONCEPT, ENTITY, Target
from pumice.pages.project_pages import read_page
from pumice.pages.replaceable_records import Replaceable, slot
from pumice.records.layout import Mount
from pumice.records.model import FORMAT_VERSION, MAX_TITLE, derived_id
from pumice.workspace.workspace import Workspace

_TITLE_LENGTH = 80


def log_syntheses(
    space: Workspace, items: Sequence[Any], folder: Path | None = None
) -> list[Written]:
    """File each JSON object: a synthesis, by itself or beside its `message` and `channel`."""
    redactions: list[list[str]] = [[] for _ in items]
    syntheses = list(map(_flattened, items, item_names(items), redactions, strict=True))
    with own_vault(space, folder) as vault:
        results = [
            write_synthesis(vault, fields)._replace(redactions=removed)
            for fields, removed in zip(syntheses, redactions, strict=True)
        ]
    return vault.reported(results)


def _flattened(item: Any, name: str, redactions: list[str]) -> dict[str, Any]:
    # Learnings become memories, whose text is never masked.
    fields = admit_object(item, name, redactions, unmasked="learnings")
    inner = fields.pop("synthesis", {})
    return (inner if isinstance(inner, dict) else {"synthesis": inner}) | fields


def write_synthesis(vault: OwnVault, fields: dict[str, Any]) -> Written:
    """File a synthesis whose fields have been admitted."""
    id = derived_id("synthesis", json.dumps(fields, sort_keys=True))
    lessons, unlearned = lessons_in(fields.pop("learnings", None))
    dates = [name for name in ("timestamp", "created", "date") if name in fields]
    dated = next((name for name in dates if as_moment(fields[name])), "")
    if dates and not dated:
        vault.diagnostics.append(undated(fields[dates[0]]))
    moment = as_moment(fields.pop(dated) if dated else None) or datetime.now().astimezone()
    rest = fields | ({"learnings": unlearned} if unlearned else {})
    draft = _SynthesisNote(vault.space, admit_object(rest, "The input", []))
    # A replay must neither file a second note nor bring back a value that was revised since.
    if not (first := vault.state.syntheses.get(id)):
        if filed := [
            found for found in vault.in_each(partial(_already_in, vault, id)) if found[1][0]
        ]:
            return vault.written(filed)
        path = f"Inbox/{moment:%Y-%m-%d/%H%M%S}-{slug(draft.title)}--{id}.md"
        first = (path, moment.isoformat(), learn(vault, lessons))
        vault.state.syntheses.put(first, id)
    path, moment = first[0], datetime.fromisoformat(first[1])
    learned = [("Learned", "", Target(*target)) for target in first[2]]
    properties = record_properties(SYNTHESIS, id, moment, {"title": draft.title, **draft.facts})
    return vault.replace(Replaceable(id, path, properties, draft.text, draft.links + learned))


def _already_in(vault: OwnVault, id: str, mount: Mount) -> tuple[str, str]:
    """Return the path and text of the record, if another machine has put it in this vault."""
    scan(mount, vault.index, ["Inbox"])
    path = min(vault.index.facts(mount.id, f"record {id}"), key=len, default="")
    return path, path and (read_page(mount, path) or "")


class _SynthesisNote:
    """The note that some fields make. Those with no place of their own are listed at its end."""

    def __init__(self, space: Workspace, fields: dict[str, Any]) -> None:
        self._space, self._fields = space, fields
        self._slots: dict[Target, int] = {}
        self._tags = self._names("tags")
        self._titles = self._names("title")
        message = as_text(fields.pop("message", None))
        prompt = as_text(fields.pop("enriched_prompt", None))
        ideas = list(map(self._idea, as_list(fields.pop("dream_seeds", None))))
        triples = as_list(fields.pop("knowledge_connections", None))
        connections = list(dict.fromkeys(map(self._connection, triples)))
        self.title = shortened(
            as_line(next(filter(None, (*self._titles, message, prompt)), "Synthesis")),
            _TITLE_LENGTH,
        )
        projects = self._names("project_refs")
        self.links = [("", "", target) for target in self._slots] + [
            ("Links", "Project: ", project_target(space, shortened(name, MAX_TITLE)))
            for name in projects
        ]
        confidence = fields.pop("confidence", None)
        self.facts: dict[str, Property] = {
            "intent": as_line(fields.pop("intent", None)),
            "confidence": as_line(confidence) if (n := as_number(confidence)) is None else n,
            "route": as_line(fields.pop("route", None)),
            "channel": as_line(fields.pop("channel", None)),
            "skill_chain": self._names("skill_chain") or "",
            "project_refs": projects or "",
            "tags": tags_from(self._tags) or "",
        }
        self.text = "\n\n".join(
            [
                f"# {inline_text(self.title)}",
                *section("Message", [message and quoted(message)]),
                *section("Enriched prompt", [prompt and quoted(prompt)]),
                *section(IDEAS, ideas),
                *section(CONNECTIONS, connections),
                *other_fields(fields),
            ]
        )

    def _names(self, field: str) -> list[str]:
        return list(dict.fromkeys(map(as_line, as_list(self._fields.pop(field, None)))))

    def _idea(self, given: Any) -> str:
        seed = dict(given) if isinstance(given, dict) else {"title": given}
        title, essence = as_line(seed.pop("title", None)), as_line(seed.pop("essence", None))
        self._titles.append(title)
        self._tags += map(as_line, as_list(seed.get("tags")))
        name = self._link(CONCEPT, title) if 0 < len(title) <= MAX_TITLE else inline_text(title)
        said = ": ".join(filter(None, (name, inline_text(essence))))
        return f"- {said}" + (f" ({inline_text(as_text(seed))})" if seed else "")

    def _connection(self, given: Any) -> str:
        if isinstance(given, list) and len(given) == len(ROLES):
            given = dict(zip(ROLES, given, strict=True))
        if not isinstance(given, dict):
            return f"- {inline_text(as_text(given))}"
        subject, predicate, object = (as_line(given.get(role)) for role in ROLES)
        verb = f"*{inline_text(predicate.replace('_', ' ').strip() or 'related to')}*"
        rest = {name: value for name, value in given.items() if name not in ROLES}
        line = " → ".join(filter(None, (self._entity(subject), verb, self._entity(object))))
        return f"- {line}" + (f" ({inline_text(as_text(rest))})" if rest else "")

    def _entity(self, name: str) -> str:
        return inline_text(name) if is_generic(self._space, name) else self._link(ENTITY, name)

    def _link(self, kind: str, name: str) -> str:
        return slot(self._slots.setdefault(Target(kind, name), len(self._slots)))


def record_properties(
    type: str, id: str, moment: datetime, own: dict[str, Property]
) -> dict[str, Property]:
    """Return the properties of a dated record, around its own."""
    return {
        "pumice": FORMAT_VERSION,
        "type": type,
        "id": id,
        **{name: value for name, value in own.items() if value != ""},
        "date": f"{moment:%Y-%m-%d}",
        "created": f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}",
        "agent_written": True,
        "source_notes": [],
    }
