"""Markdown as records: what we wrote, what a person made of it, and what a person typed."""

import re
from collections.abc import Sequence

from pumice.code.anchors import parse_anchor
from pumice.code.checkout import is_commit
from pumice.code.names import MAX_NAMES, parse_names
from pumice.code.quotes.quote import Quote, parse_quote
from pumice.errors import InvalidNote, LimitExceeded, PumiceError
from pumice.notes.annotations import without_annotations
from pumice.notes.dates import parse_day
from pumice.notes.frontmatter import (
    list_of,
    read_properties,
    split_note,
    text_of,
    write_properties,
)
from pumice.notes.hidden import escape_hidden, visible_text
from pumice.notes.markdown import first_heading, has_merge_markers, one_line
from pumice.notes.marked import START, read_marked, write_marked
from pumice.notes.names import original_name
from pumice.privacy.admit import admit
from pumice.privacy.credentials import redact, redacted_value
from pumice.records.layout import MARKS_FOLDER, ids_in_name
from pumice.records.memory_text import default_title, sealed, text_digest, title_digest
from pumice.records.model import (
    ACTIVE,
    FORMAT_VERSION,
    ID_PATTERN,
    KINDS,
    MARKS,
    MAX_ANCHORS,
    MAX_BODY,
    MAX_CUE,
    MAX_CUES,
    MAX_FILE_BYTES,
    MAX_GLOBS,
    MAX_QUOTES,
    MAX_TITLE,
    STATUSES,
    Damage,
    Mark,
    Record,
    Revision,
    derived_id,
)
lazy from pumice.notes.yaml_tree import Properties, Value


def read_record(path: str, data: bytes, project: str, last: Record | None = None) -> Record | None:
    """Return what the file says, or None when it is blank.

    `project` owns the folder that the file is in, and `last` is what the path held before.
    """
    try:
        return _read(path, decoded(data), project, last)
    except PumiceError as error:
        return damage(path, error.message, project, last, data)


def damage(path: str, problem: str, project: str, last: Record | None, data: bytes = b"") -> Damage:
    """Tie an unreadable file to its memory by its name, its properties, or what it last was."""
    # An editor that saves as UTF-16 puts a NUL beside each letter of the properties.
    data = data.replace(b"\0", b"")
    if _is_a_record(path, data, last):
        memory, id = ids_in_name(path) or (_salvaged("memory", data), _salvaged("id", data))
    else:
        # A note that a person typed, however faulty, harms only itself.
        memory, id = (last and last.memory) or typed_memory_id(path), ""
    if last is not None and last.memory:
        memory, id, project = memory or last.memory, id or last.id, last.project
    name = re.search(rf"/{MARKS_FOLDER}/(\w+)--[^/]*$", path)
    mark = last.mark if isinstance(last, Mark) else name and name[1]
    harmless = mark in ("confirm", "pin", "unpin", "keep")
    return Damage(id or derived_id(path), memory, project, redact(problem).text, harmless)


def typed_memory_id(path: str) -> str:
    """Return the memory that a typed note starts, which its conflict copies share."""
    folder, _, name = path.partition("/Memories/")[2].rpartition("/")
    return derived_id("typed at", folder, original_name(name))


def decoded(data: bytes) -> str:
    """Return a note's text, unless it is no text or a merge was left unfinished in it."""
    try:
        text = re.sub("\r\n?", "\n", data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise _invalid("It is not saved as UTF-8") from None
    if "\0" in text:
        raise _invalid("It holds NUL bytes, so it is not whole or not saved as UTF-8")
    if has_merge_markers(text):
        raise _invalid("It holds merge markers")
    return text


def properties_and_body(text: str) -> tuple[Properties, str]:
    """Split a note. Names are read in lower case, as Obsidian takes `Status` for `status`."""
    block, body = split_note(text)
    if (properties := None if block is None else read_properties(block)) is None:
        return {}, text
    return {name.lower(): value for name, value in properties.items()} | properties, body


def require_format(properties: Properties) -> None:
    if "pumice" not in properties:
        raise _invalid("Its properties are missing or cut short")
    if text_of(properties, "pumice") != str(FORMAT_VERSION):
        raise _invalid("It is in a newer format, so upgrade Pumice to read it")


def _read(path: str, text: str, project: str, last: Record | None) -> Record | None:
    properties, body = properties_and_body(text)
    if "pumice" not in properties and not _is_a_record(path, text.encode(), last):
        # So little of a record has arrived that it says no more than an empty file.
        if "---\npumice: ".startswith(text):
            return None
        return _typed(path, properties, body, project)
    require_format(properties)
    if text_of(properties, "type").startswith("handoff") and "memory" not in properties:
        problem = "It is a handoff, so it is ignored here"
        return Damage(derived_id(path), "", project, problem, hides_nothing=True)
    if choice_of(properties, "type", ("memory", "mark")) == "mark":
        return _mark(properties)
    return _revision(properties, body)


def _is_a_record(path: str, data: bytes, last: Record | None) -> bool:
    """Tell whether a file shows any sign that Pumice wrote it."""
    was_ours = isinstance(last, Mark) or (isinstance(last, Revision) and not last.typed)
    still_broken = isinstance(last, Damage) and last.memory not in ("", typed_memory_id(path))
    # A typed note may show our properties in a block of code.
    has_version = re.search(rb"(?im)^pumice: *[\"']?\d", data.partition(b"```")[0])
    return bool(was_ours or still_broken or ids_in_name(path) or has_version)


def _revision(properties: Properties, body: str) -> Revision:
    id, replaces = id_of(properties, "id"), _ids(properties, "replaces")
    if id in replaces:
        raise _invalid("It replaces itself")
    part = text_of(properties, "part")
    written = text_of(properties, "digest")
    blank = Revision(
        id=id,
        memory=id_of(properties, "memory"),
        project=required(properties, "project"),
        title=one_line(required(properties, "title")),
        body="",
        kind=choice_of(properties, "kind", KINDS),
        status=STATUSES[choice_of(properties, "status", tuple(STATUSES))],
        replaces=replaces,
        succeeds=_ids(properties, "succeeds"),
        branch=redact(one_line(text_of(properties, "branch"))).text,
        anchors=anchors_of(properties),
        names=names_in(properties),
        commit=commit_of(properties),
        adopts=text_of(properties, "adopts"),
        document=text_of(properties, "document"),
        part=int(part) if re.fullmatch("[0-9]{1,9}", part) else 0,
        context=text_of(properties, "context"),
        occurred=text_of(properties, "occurred"),
        metadata=tuple(list_of(properties, "metadata")),
    )
    text = read_marked(body, lambda text: text_digest(blank._replace(body=text)) == written)
    revision = described(blank._replace(body=text), properties)
    auto_title = text_of(properties, "auto_title") == title_digest(revision.title)
    revision = revision._replace(digest=text_digest(revision), written_digest=written)
    revision = redacted(revision._replace(auto_title=auto_title))
    if auto_title and revision.status == ACTIVE and revision.digest != written:
        # The title still quotes the text from before the edit.
        return revision._replace(title=default_title(revision.body))
    return revision


def _typed(path: str, properties: Properties, body: str, project: str) -> Revision | None:
    shown = read_marked(body) if START in body else visible_text(body)
    heading, rest = first_heading(without_annotations(shown))
    if not (text := rest.strip() or heading):
        return None
    title = one_line(text_of(properties, "title") or heading)
    kind, status = (text_of(properties, name).lower() for name in ("kind", "status"))
    note = Revision("", typed_memory_id(path), project, title, text, typed=True)
    note = note._replace(status=STATUSES.get(status, ACTIVE))
    # The file's name stays out of the id, so that a renamed note is the same revision.
    note = sealed(note._replace(id=derived_id("typed", text_digest(note))))
    name = original_name(path.rpartition("/")[2])[: -len(".md")]
    title = title or name.encode("utf-8", "replace").decode()[:MAX_TITLE]
    note = note._replace(title=title, kind=kind if kind in KINDS else note.kind)
    return redacted(described(note, properties))


def described(revision: Revision, properties: Properties) -> Revision:
    """Add the properties that written and typed notes have in common, and check the limits."""
    if len(revision.title) > MAX_TITLE:
        raise _invalid(f"Its title is over the limit of {MAX_TITLE} characters")
    if len(revision.body) > MAX_BODY:
        raise _invalid(f"Its guidance is over the limit of {MAX_BODY:,} characters")
    expires = text_of(properties, "expires")
    if (day := parse_day(expires)) is None and expires:
        raise _invalid("Its `expires` is not a date such as 2027-03-01")
    return revision._replace(
        created=created_of(properties),
        expires=day.isoformat() if day else "",
        tags=tuple(tag.removeprefix("#") for tag in list_of(properties, "tags")),
        evidence=_evidence(properties),
        when=_cues(properties, "when", MAX_CUES),
        applies_to=_cues(properties, "applies_to", MAX_GLOBS),
        key=text_of(properties, "key"),
        value=text_of(properties, "value"),
        author=one_line(", ".join(list_of(properties, "author"))),
        agent=one_line(text_of(properties, "agent")),
        local=text_of(properties, "local").lower() not in ("", "false"),
        learned=text_of(properties, "learned").lower() not in ("", "false"),
    )


def _mark(properties: Properties) -> Mark:
    return Mark(
        id=id_of(properties, "id"),
        memory=id_of(properties, "memory"),
        project=required(properties, "project"),
        mark=choice_of(properties, "mark", MARKS),
        created=created_of(properties),
        revisions=_ids(properties, "revisions"),
        replaces=_ids(properties, "replaces"),
        anchors=anchors_of(properties),
        evidence=_evidence(properties),
        names=names_in(properties),
        author=redact(text_of(properties, "author")).text,
        agent=redact(text_of(properties, "agent")).text,
        commit=commit_of(properties),
    )


def redacted(revision: Revision) -> Revision:
    """Remove credentials that a person typed, before any index or agent sees them."""
    key = redact(revision.key).text
    return revision._replace(
        title=redact(revision.title).text,
        body=redact(revision.body).text,
        tags=tuple(redact(tag).text for tag in revision.tags),
        key=key,
        value=redacted_value(key, redact(revision.value).text).text,
        author=redact(revision.author).text,
        agent=redact(revision.agent).text,
        document=redact(revision.document).text,
        context=redact(revision.context).text,
        occurred=revision.occurred if parse_day(revision.occurred) else "",
        metadata=tuple(redact(pair).text for pair in revision.metadata),
    )


def anchors_of(properties: Properties) -> tuple[str, ...]:
    anchors = list_of(properties, "anchors")
    if len(anchors) > MAX_ANCHORS:
        raise _invalid(f"It is over the limit of {MAX_ANCHORS} anchors")
    return tuple(str(parse_anchor(anchor)) for anchor in anchors)


def _as_typed(properties: Properties, name: str) -> list[Value]:
    """Read a list. Typed without quotation marks, `- path: quote` is a mapping to YAML."""
    given = properties.get(name, "")
    return [
        "{}: {}".format(*item.popitem()) if isinstance(item, dict) and len(item) == 1 else item
        for item in (given if isinstance(given, list) else [given])
    ]


def _cues(properties: Properties, name: str, most: int) -> tuple[str, ...]:
    """Read what fits the limits. Cues hold no guidance, so faulty ones are no damage."""
    texts = (item for item in _as_typed(properties, name) if isinstance(item, str))
    cues = (admit(text, [], line=True)[:MAX_CUE] for text in texts)
    return tuple(dict.fromkeys(filter(None, cues)))[:most]


def _evidence(properties: Properties) -> tuple[str, ...]:
    quotes = list_of({"evidence": _as_typed(properties, "evidence")}, "evidence")
    if len(quotes) > MAX_QUOTES:
        raise _invalid(f"It is over the limit of {MAX_QUOTES} quotes")
    if any(credentials_in(parse_quote(quote)) for quote in quotes):
        raise _invalid("Its evidence holds a credential")
    return tuple(str(parse_quote(quote)) for quote in quotes)


def credentials_in(quote: Quote) -> list[str]:
    """Filter each part alone: joined, a place named `password` would make the text a secret."""
    parts = (quote.path, quote.place, quote.after, quote.before, quote.text)
    return [kind for part in parts if part for kind in redact(part).kinds]


def names_in(properties: Properties) -> tuple[str, ...]:
    """Read the names. A person may use the property for their own ends, which is no damage."""
    given = properties.get("names", "")
    items = [item for item in given if isinstance(item, str)] if isinstance(given, list) else []
    return tuple(map(str, parse_names(i for i in items[:MAX_NAMES] if not redact(i).kinds)))


def created_of(properties: Properties) -> str:
    created = text_of(properties, "created")
    return created if parse_day(created) else ""


def commit_of(properties: Properties) -> str:
    commit = text_of(properties, "commit")
    return commit if is_commit(commit) else ""


def required(properties: Properties, name: str) -> str:
    if not (value := text_of(properties, name).strip()):
        raise _invalid(f"Its `{name}` is missing")
    return value


def choice_of(properties: Properties, name: str, choices: tuple[str, ...]) -> str:
    if (value := required(properties, name).lower()) not in choices:
        raise _invalid(f"Its `{name}` is not one of {', '.join(choices)}")
    return value


def id_of(properties: Properties, name: str) -> str:
    if not re.fullmatch(ID_PATTERN, id := required(properties, name)):
        raise _invalid(f"Its `{name}` is not an id")
    return id


def _ids(properties: Properties, name: str) -> tuple[str, ...]:
    ids = tuple(list_of(properties, name))
    if not all(map(re.compile(ID_PATTERN).fullmatch, ids)):
        raise _invalid(f"Its `{name}` is not a list of ids")
    return ids


def _salvaged(name: str, data: bytes) -> str:
    found = re.search(rf"(?m)^{name}: *[\"']?({ID_PATTERN})\b".encode(), data)
    return found[1].decode() if found else ""


def _invalid(problem: str) -> InvalidNote:
    return InvalidNote(problem, hint="Mend the file, or revise the memory.")


def render(record: Revision | Mark, replaced_paths: Sequence[str] = ()) -> bytes:
    """Return the note for a record, with links to the notes that it replaces."""
    text = (
        _render_mark(record)
        if isinstance(record, Mark)
        else _render_revision(record, replaced_paths)
    )
    data = text.encode()
    if len(data) > MAX_FILE_BYTES:
        raise LimitExceeded(
            f"The note would be over the limit of {MAX_FILE_BYTES // 1024} KiB for a memory file",
            hint="Shorten it, or retire the memory and save a new one.",
        )
    return data


def _render_revision(revision: Revision, replaced_paths: Sequence[str]) -> str:
    properties = write_properties(
        {
            "pumice": FORMAT_VERSION,
            "type": "memory",
            "kind": revision.kind,
            "id": revision.id,
            "memory": revision.memory,
            "replaces": revision.replaces,
            "succeeds": revision.succeeds,
            "adopts": revision.adopts,
            "project": revision.project,
            "title": revision.title,
            "status": revision.status,
            "created": revision.created,
            "expires": revision.expires,
            "author": revision.author,
            "agent": revision.agent,
            "commit": revision.commit,
            "branch": revision.branch,
            "evidence": revision.evidence,
            "anchors": revision.anchors,
            "names": revision.names,
            "when": revision.when,
            "applies_to": revision.applies_to,
            "tags": revision.tags,
            "key": revision.key,
            "value": revision.value,
            "document": revision.document,
            "part": revision.part or "",
            "context": revision.context,
            "occurred": revision.occurred,
            "metadata": revision.metadata,
            "local": revision.local or "",
            "learned": revision.learned or "",
            "agent_written": True,
            "auto_title": title_digest(revision.title) if revision.auto_title else "",
            "digest": revision.written_digest or revision.digest,
        }
    )
    names = (path.rpartition("/")[2][: -len(".md")] for path in replaced_paths)
    links = [f"[[{name}]]" for name in names if _can_be_linked(name)]
    history = f"Replaces {', '.join(links)}.\n\n" if links else ""
    return (
        f"{properties}# {escape_hidden(revision.title)}\n\n"
        f"{write_marked(revision.body)}\n{history}## Personal annotations\n"
    )


def _can_be_linked(name: str) -> bool:
    # A person may have given the note any name that their file system allows.
    odd = not name.isprintable() or re.search(r"[][#^|]|%%|<!--", name)
    return not odd and not redact(name).kinds


def _render_mark(mark: Mark) -> str:
    return write_properties(
        {
            "pumice": FORMAT_VERSION,
            "type": "mark",
            "mark": mark.mark,
            "id": mark.id,
            "memory": mark.memory,
            "project": mark.project,
            "revisions": mark.revisions,
            "replaces": mark.replaces,
            "created": mark.created,
            "author": mark.author,
            "agent": mark.agent,
            "commit": mark.commit,
            "evidence": mark.evidence,
            "anchors": mark.anchors,
            "names": mark.names,
            "agent_written": True,
        }
    )
