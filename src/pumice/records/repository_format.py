"""A memory as one file of a repository: a few properties, a heading and the text. Pure.

The file holds no ids. Its path gives it one, so no file can speak of another memory.
"""

import unicodedata
from collections.abc import Iterator
from contextlib import suppress

from pumice.errors import InvalidNote, LimitExceeded, PumiceError
from pumice.notes.annotations import without_annotations
from pumice.notes.frontmatter import split_note, text_of, write_properties
from pumice.notes.hidden import escape_hidden, unescape_hidden, visible_text
from pumice.notes.markdown import first_heading, one_line
from pumice.notes.marked import END, START, read_marked, write_marked
from pumice.notes.property_edits import with_properties
from pumice.privacy.credentials import redact
from pumice.records.format import (
    anchors_of,
    commit_of,
    decoded,
    described,
    names_in,
    properties_and_body,
    redacted,
)
from pumice.records.memory_text import default_title, sealed
from pumice.records.model import (
    ACTIVE,
    KINDS,
    MAX_FILE_BYTES,
    REPOSITORY,
    STATUSES,
    Damage,
    Revision,
    derived_id,
)

MOVED_TO = "Moved to "
"""With a path, the text of the retirement that `publish` leaves in place of a memory."""
_BOM = "\ufeff"


def id_at(path: str) -> str:
    # macOS may list a name with its accents in another form than git holds them.
    return derived_id(REPOSITORY, unicodedata.normalize("NFC", path))


def moved_to(revision: Revision) -> str:
    """Return the repository's memory that a retirement points to, if it does."""
    is_pointer = revision.status != ACTIVE and revision.body.startswith(f"{MOVED_TO}.pumice/")
    return id_at(revision.body.removeprefix(MOVED_TO)) if is_pointer else ""


def read_file(path: str, data: bytes) -> Revision | Damage | None:
    """Return what the file says, or None when it has no text."""
    try:
        return _read(path, data)
    except PumiceError as error:
        return damaged_file(path, error.message)


def damaged_file(path: str, problem: str) -> Damage:
    return Damage(id_at(path), id_at(path), REPOSITORY, redact(problem).text)


def new_file(revision: Revision) -> bytes:
    """Return a file that reads back as the revision."""
    head = write_properties(_properties(revision))
    heading = f"# {escape_hidden(revision.title)}\n\n"
    titled = write_properties({"title": revision.title, **_properties(revision)})
    # A title that was cut from the text would only repeat it.
    starts = [head] * revision.auto_title + [head + heading, titled]
    texts = (f"{revision.body}\n", write_marked(revision.body))
    return _first_true(revision, (start + text for text in texts for start in starts))


def edited_file(data: bytes, old: Revision, new: Revision) -> bytes:
    """Return the file of `old` as that of `new`, with every byte kept that need not change."""
    text = data.decode()
    bom, is_crlf = _BOM * text.startswith(_BOM), 0 < text.count("\r\n") == text.count("\n")
    text = text.removeprefix(_BOM)
    notes = _edits(text.replace("\r\n", "\n") if is_crlf else text, old, new)
    return _first_true(new, (bom + (n.replace("\n", "\r\n") if is_crlf else n) for n in notes))


def _read(path: str, data: bytes) -> Revision | None:
    properties, body = properties_and_body(decoded(data))
    heading, rest = first_heading(body)
    if START in map(str.strip, rest.split("\n")):
        heading, text = visible_text(heading), read_marked(rest)
    else:
        heading, rest = first_heading(without_annotations(visible_text(body)))
        text = rest.strip() or heading
    if not text:
        return None
    title = one_line(text_of(properties, "title") or unescape_hidden(heading))
    kind, status = (text_of(properties, name).lower() for name in ("kind", "status"))
    id = id_at(path)
    note = redacted(described(Revision(id, id, REPOSITORY, title, text, typed=True), properties))
    return sealed(
        note._replace(
            title=note.title or default_title(note.body),
            auto_title=not title,
            kind=kind if kind in KINDS else note.kind,
            status=STATUSES.get(status, ACTIVE),
            anchors=anchors_of(properties),
            names=names_in(properties),
            commit=commit_of(properties),
            pinned=text_of(properties, "pinned").lower() == "true",
            # Git knows who wrote it, and a file could name anyone.
            author="",
            agent="",
            local=False,
        )
    )


def _properties(r: Revision) -> dict[str, str | bool | tuple[str, ...]]:
    return {
        "kind": r.kind,
        "status": "" if r.status == ACTIVE else r.status,
        "evidence": r.evidence,
        "anchors": r.anchors,
        "names": r.names,
        "when": r.when,
        "applies_to": r.applies_to,
        "tags": tuple(tag.removeprefix("#") for tag in r.tags),
        "key": r.key,
        "value": r.value,
        "expires": r.expires,
        "pinned": r.pinned or "",
        "learned": r.learned or "",
        "created": r.created[:10],
        "commit": r.commit,
    }


def _edits(note: str, old: Revision, new: Revision) -> Iterator[str]:
    """Yield ways to edit the note, the one that changes least first."""
    properties, plain = properties_and_body(note)
    # Two rules with prose between them are no properties.
    body = note if plain == note else split_note(note)[1]
    head, before = note[: len(note) - len(body)], _properties(old)
    changed = {name: value for name, value in _properties(new).items() if value != before[name]}
    if "title" in properties and new.title != old.title:
        changed["title"] = new.title
    heading, rest = first_heading(body)
    top, title = body[: len(body) - len(rest)], escape_hidden(new.title)
    tops = [top, top.replace(heading, title, 1) if heading else f"# {title}\n\n"]
    for wanted in (changed, changed | {"title": new.title}):
        start = with_properties(head, wanted, ()) if head else write_properties(wanted)
        start = start if head or any(wanted.values()) else ""
        yield from (start + top + text for text in _texts(rest, old.body, new.body) for top in tops)


def _texts(rest: str, old: str, new: str) -> Iterator[str]:
    """Yield what may follow the heading, with the new text in place of the old."""
    yield rest.replace(old, new, 1)
    if START in rest and END in rest:
        before, after = rest.partition(START)[0], rest.rpartition(END)[2].removeprefix("\n")
    else:
        annotations = rest[len(without_annotations(rest)) :]
        before, after = "\n", annotations and f"\n{annotations}"
        yield f"{before}{new}\n{after}"
    yield before + write_marked(new) + after


def _first_true(revision: Revision, notes: Iterator[str]) -> bytes:
    """Return the first note that reads back as the revision: plain text may pass for markup."""
    for data in map(str.encode, notes):
        if len(data) > MAX_FILE_BYTES:
            raise LimitExceeded(
                f"The file would be over the limit of {MAX_FILE_BYTES // 1024} KiB",
                hint="Shorten it.",
            )
        with suppress(PumiceError):
            if (read := _read("", data)) and _content(read) == _content(revision):
                return data
    raise InvalidNote(
        "The memory's file cannot be changed without harm to what else it holds",
        hint="Edit the file by hand.",
    )


def _content(revision: Revision) -> tuple[object, ...]:
    return revision.title, revision.body, _properties(revision)
