"""`note new` and `note append`: the notes that a person keeps by name."""

import re
from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path

from pumice.errors import InvalidInput, NotFound
from pumice.journal.derived.entries import SESSION
from pumice.journal.derived.note_facts import NAMED_FOLDERS, pages_named
from pumice.journal.note_types import value_of
from pumice.journal.scaffold import STARTERS
from pumice.journal.vault import Edited, OwnVault, admitted, edit_note, file_of, pages_of
from pumice.notes.appending import appended, leaves_open, outline
from pumice.notes.frontmatter import split_note
from pumice.notes.hidden import escape_hidden
from pumice.notes.pages import HUMAN_HEADING, inline_text
from pumice.notes.property_edits import Property, frontmatter, with_properties
from pumice.pages.links import comparable, file_name
from pumice.pages.project_pages import page_to_edit, read_page
from pumice.records.layout import ids_in_name
from pumice.records.model import FORMAT_VERSION, MAX_TITLE
from pumice.stores.port import NoSuchNote, checked_path

# New notes go in the first folder of their kind, and existing ones are looked for in all of them.
KINDS = {
    "person": ("People",),
    "area": ("Areas",),
    "meeting": ("Resources/Meetings",),
    "reference": ("Resources/References", "Resources"),
    "entity": ("Entities", "People", "Concepts"),
    "concept": ("Concepts", "Entities", "People"),
}
_PLURALS = {"people": "person", "entities": "entity"}
_RECORD_FOLDERS = ("memories/", "handoffs/")
_RECORD_TYPES = ("memory", "mark", "handoff", "vault")


def new_note(
    vault: OwnVault, kind: str, title: str, text: str = "", sources: Sequence[str] = ()
) -> Edited:
    """Create the note unless one goes by that name, and add the text. `sources` are links."""
    kind, mount = kind_named(kind), pages_of(vault)
    title, redactions = admitted(vault, "title", title, MAX_TITLE, line=True)
    text, more = _addition(vault, text) if text else ("", [])
    if kind == "meeting" and not re.match(r"\d{4}-\d\d-\d\d", title):
        # A meeting recurs under one name.
        title = f"{date.today()} {title}"
    found = find_notes(vault, title, KINDS[kind]) or find_notes(vault, title, ["Archive"])
    path = found[0] if found else f"{mount.root}/{KINDS[kind][0]}/{file_name(title)}.md"
    _require_open_to_text(vault, path)

    def change(old: str | None) -> str:
        note = blank_note(vault, kind, title, {}, sources) if old is None else old
        return _with_text(note, text, usual_heading(note, "Notes"), sources) if text else note

    return edit_note(vault, path, change)._replace(redactions=redactions + more)


def append_note(
    vault: OwnVault, note: str, text: str, heading: str = "", sources: Sequence[str] = ()
) -> Edited:
    """Add text to a note, given by its path or its name. A repeat adds nothing."""
    text, redactions = _addition(vault, text)
    path = _located(vault, note)

    def change(old: str | None) -> str:
        if old is None:
            raise NoSuchNote(path)
        return _with_text(old, text, heading, sources)

    return edit_note(vault, path, change)._replace(redactions=redactions)


def find_notes(vault: OwnVault, name: str, folders: Sequence[str]) -> list[str]:
    """Return the notes with this file name, else this alias, in any letter case."""
    return pages_named(pages_of(vault), vault.index, name, folders)


def kind_named(kind: str) -> str:
    """Return the kind of note that a word names, in the singular or the plural."""
    word = _PLURALS.get(kind.lower(), kind.lower().removesuffix("s"))
    if word not in KINDS:
        raise InvalidInput(f"There is no kind of note {kind!r}", hint=f"Use {', '.join(KINDS)}.")
    return word


def blank_note(
    vault: OwnVault, kind: str, title: str, more: Mapping[str, Property], sources: Sequence[str]
) -> str:
    """Return a new note's properties, title and headings."""
    properties: dict[str, Property] = {
        "pumice": FORMAT_VERSION,
        "type": kind,
        **more,
        "aliases": [title] if comparable(title) != comparable(file_name(title)) else "",
        "created": date.today().isoformat(),
        "agent_written": True,
        "source_notes": list(sources),
    }
    return frontmatter(properties) + _template(vault, kind).replace("{{title}}", inline_text(title))


def _template(vault: OwnVault, kind: str) -> str:
    """Return the body of the vault's own template, else of the one that it would be given."""
    mount, path = pages_of(vault), f"Templates/{kind.capitalize()}.md"
    template = read_page(mount, f"{mount.root}/{path}")
    if template is None and (STARTERS / path).exists():
        template = (STARTERS / path).read_text(encoding="utf-8")
    body = split_note(template or "")[1].replace("\r\n", "\n")
    body = re.sub(r"\{\{date(?::YYYY-MM-DD)?\}\}", date.today().isoformat(), body)
    return body or f"# {{{{title}}}}\n\n{HUMAN_HEADING}\n"


def usual_heading(note: str, heading: str) -> str:
    """Return the heading if the note has it once, or "" for the end of the note."""
    return heading if [s.trail[-1] for s in outline(note)].count(heading) == 1 else ""


def _with_text(note: str, text: str, heading: str, sources: Sequence[str]) -> str:
    note = appended(note, text, heading)
    is_ours = sources and value_of(note, "agent_written") == "true"
    return with_properties(note, {"source_notes": list(sources)}, ()) if is_ours else note


def _addition(vault: OwnVault, given: str) -> tuple[str, list[str]]:
    """Return Markdown that hides nothing, forges no marker and swallows nothing after it."""
    text, redactions = admitted(vault, "text", given)
    text = re.sub(r"(?m)^([ \t]*<)(?=!-- pumice:)", r"\1\\", escape_hidden(text))
    if leaves_open(text):
        text = re.sub(r"(?m)^([ \t]*)(?=```|~~~)", r"\1\\", escape_hidden(text))
    return text, redactions


def _located(vault: OwnVault, given: str) -> str:
    mount = pages_of(vault)
    path, top = given.replace("\\", "/"), mount.store.file("")
    if top and Path(given).is_absolute() and Path(given).resolve().is_relative_to(top):
        path = Path(given).resolve().relative_to(top).as_posix()
    path = checked_path(path).removeprefix(f"{mount.root}/")
    stem = path[: -len(".md")] if path.lower().endswith(".md") else path
    exact = f"{mount.root}/{stem}.md"
    if page_to_edit(mount, exact) is None:
        folder, _, name = stem.rpartition("/")
        # A project's page may have changed folders since the caller saw it.
        within = [
            f
            for f in NAMED_FOLDERS
            if not folder or f"{folder}/".lower().startswith(f"{f.lower()}/")
        ]
        found = find_notes(vault, name, within)
        if not found:
            raise NotFound(
                f"There is no note {given!r} in {file_of(mount, mount.root)}",
                hint="Only notes in that folder can be changed. Make one with `pumice note new`.",
            )
        if len(found) > 1:
            choices = ", ".join(found[:20])
            raise InvalidInput(
                f"Several notes go by {name!r}", hint=f"Choose from {choices}.", quotes=True
            )
        [exact] = found
    _require_open_to_text(vault, exact)
    return exact


def _require_open_to_text(vault: OwnVault, path: str) -> None:
    mount = pages_of(vault)
    inside = path.removeprefix(f"{mount.root}/")
    file, root = mount.store.file(path), mount.store.file(mount.root)
    if file and root:
        if not file.resolve().is_relative_to(root.resolve()):
            hint = "Put the note itself in place of the link."
            raise InvalidInput(f"{path} leads out of {mount.root}", hint=hint)
        inside = file.resolve().relative_to(root.resolve()).as_posix()
    is_record = inside.lower().startswith(_RECORD_FOLDERS) or ids_in_name(inside)
    note = read_page(mount, path) or ""
    kind, project = value_of(note, "type"), value_of(note, "project")
    # Even the list of its headings would tell an agent what was done there.
    if kind == SESSION and project not in ("", *vault.space.project.keys):
        raise InvalidInput(
            f"{path} is another project's session", hint="Run the command in that project."
        )
    if is_record or kind in _RECORD_TYPES:
        raise InvalidInput(
            f"{path} is a record, which is written once",
            hint="Change a memory with `pumice revise`, or append to another note.",
        )
