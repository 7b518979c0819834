"""What waits to be sorted: captures, and the lines that a person types into `Inbox.md`."""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from datetime import UTC, date, datetime
from math import inf
from typing import NamedTuple

from pumice.errors import InvalidNote, PumiceError, StorageError
from pumice.journal.derived.entries import CAPTURE, INBOX
from pumice.journal.note_types import UNLIMITED, note_types, shortlist, value_of
from pumice.journal.text import shortened
from pumice.journal.vault import OwnVault, admitted, file_of, own_mounts
from pumice.notes.annotations import without_annotations
from pumice.notes.dates import day_in_path, parse_day
from pumice.notes.frontmatter import split_note
from pumice.notes.hidden import comment_spans, visible_text
from pumice.notes.markdown import one_line
from pumice.notes.marked import read_marked, write_marked
from pumice.notes.names import slug
from pumice.notes.property_edits import Property
from pumice.pages.project_pages import page_bytes, page_to_edit, read_page
from pumice.pages.replaceable_records import Replaceable
from pumice.privacy.admit import checked_text
from pumice.privacy.credentials import redact
from pumice.privacy.fence import printable
from pumice.records.layout import Mount
from pumice.records.model import FORMAT_VERSION, ID_PATTERN, MAX_BODY, derived_id, digest_of, new_id
from pumice.stores.port import MAX_NOTE_BYTES
from pumice.workspace.journal_state import NoteState
from pumice.workspace.outbox import LOCAL
from pumice.workspace.workspace import Workspace

TYPED_PAGE, LOG_FOLDER = "Inbox/Inbox.md", "Inbox/Log"
_TITLE_LENGTH = 80
_ID_IN_NAME = rf"--({ID_PATTERN})(?![a-z0-9])[^/]*\Z"
_ROUTED = r"<!-- pumice:routed (\d{4}-\d\d-\d\d) -->"
# A line at the margin, with the indented lines and code that continue it.
_TYPED = r"(?ms)^(?:```.*?(?:^```[^\n]*|\Z)|[ \t]*+\S[^\n]*(?:\n[ \t]++\S[^\n]*)*)"
_NOT_AN_ITEM = r"#{1,6}\s|>|!\[\[|```base|[-*_ ]{3,}\s*\Z|[-*+] \[[^ ]\]"
_BULLET = r"(?:[-*+]|\d+[.)])(?:\s+|\Z)(?:\[ \]\s*)?"
_LEAD = rf"(?:{_BULLET})?(?:(\d{{4}}-\d\d-\d\d)(?:[ T]\d\d:\d\d)?[\s:–—-]+)?"


class InboxItem(NamedTuple):
    id: str
    text: str
    created: str
    path: str
    typed: bool = False

    @property
    def day(self) -> date:
        """On this machine's calendar."""
        try:
            return datetime.fromisoformat(self.created).astimezone().date()
        except ValueError, OverflowError, OSError:
            return date.today()

    @property
    def age(self) -> int:
        """In days."""
        return (date.today() - self.day).days

    @property
    def title(self) -> str:
        return shortened(one_line(self.text), _TITLE_LENGTH)


class Inbox(NamedTuple):
    items: list[InboxItem]
    diagnostics: list[str]


class Captured(NamedTuple):
    id: str
    path: str
    file: str
    publication: str
    duplicate: bool
    redactions: Sequence[str]
    diagnostics: Sequence[str] = ()
    preview: str = ""


class TypedLine(NamedTuple):
    item: InboxItem
    end: int
    """Where its last line ends in the page, before the line break."""
    routed: str
    """The day on which it was routed, or ""."""


def capture(vault: OwnVault, text: str, created: datetime | None = None) -> Captured:
    """Put text in the inbox, unless it waits there. With `created`, a repeat never adds it."""
    return _capture(vault, text, MAX_BODY, created)


def keep(vault: OwnVault, text: str) -> Captured:
    """Capture text that was accepted earlier, and so is not held to the limit again."""
    return _capture(vault, text, MAX_NOTE_BYTES, None)


def _capture(vault: OwnVault, given: str, limit: int, created: datetime | None) -> Captured:
    # The text may become a memory, so this machine keeps it whole. It is masked on delivery.
    masked, redactions = admitted(vault, "text", given, limit)
    text = _safe_to_show(checked_text("text", given, limit, line=False)).strip()
    local, moment = vault.local, (created or datetime.now()).astimezone()
    stamp = f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
    sameness = digest_of(text, stamp if created else "")
    captures, records = vault.state.captures(local.id), vault.state.records(local.id)
    if (earlier := captures.get(sameness)) and (last := records.get(earlier)):
        path = last[0]
        if (created or path.startswith(f"{local.root}/Inbox/")) and read_page(local, path):
            return Captured(earlier, path, file_of(local, path), LOCAL, True, redactions)
    id = derived_id(CAPTURE, masked, stamp) if created else new_id()
    properties: dict[str, Property] = {
        "pumice": FORMAT_VERSION,
        "type": CAPTURE,
        "id": id,
        "title": InboxItem(id, masked, stamp, "").title,
        "created": stamp,
        "agent": vault.space.agent,
        "agent_written": True,
        "source_notes": [],
    }
    path = f"Inbox/{moment:%Y-%m-%d/%H%M%S}-{slug(masked[:200])}--{id}.md"
    note = vault.replace(Replaceable(id, path, properties, write_marked(text), []))
    captures.put(id, sameness)
    return Captured(
        id,
        note.path,
        note.file,
        note.publication,
        False,
        redactions,
        note.diagnostics,
        note.preview,
    )


def list_inbox(space: Workspace, mounts: Sequence[Mount] = (), seconds: float = inf) -> Inbox:
    """Return what waits in the user's own vaults, oldest first. It changes none of them."""
    items: dict[str, InboxItem] = {}
    routed: set[str] = set()
    diagnostics = []
    for mount in mounts or own_mounts(space):
        try:
            notes = shortlist(space, mount, "Inbox", {INBOX: UNLIMITED})
            logged = {path for path in notes if path.startswith(f"{mount.root}/{LOG_FOLDER}/")}
            routed.update(map(id_in_name, logged))
            waiting = {
                p: s for p, s in notes.items() if p not in logged and id_in_name(p) not in routed
            }
            for path, kind in note_types(
                space, mount, dict(sorted(waiting.items(), reverse=True)), seconds
            ):
                if kind.type == CAPTURE and (item := read_capture(mount, path)):
                    items[item.id] = item
            lines = typed_in(mount)
            items |= {i.id: i for i in _dated(space, [t.item for t in lines if not t.routed])}
        except PumiceError as error:
            diagnostics.append(f"Part of the inbox is out of reach: {error}")
    waiting_items = (item for item in items.values() if item.typed or item.id not in routed)
    return Inbox(sorted(waiting_items, key=lambda item: item.created), diagnostics)


def read_capture(mount: Mount, path: str) -> InboxItem | None:
    note = read_page(mount, path) or ""
    if value_of(note, "type") != CAPTURE:
        return None
    body = split_note(note)[1].replace("\r\n", "\n")
    try:
        text = read_marked(body)
    except InvalidNote:
        text = without_annotations(visible_text(body)).strip()
    id = value_of(note, "id") or id_in_name(path) or derived_id(CAPTURE, path)
    created = value_of(note, "created") or str(day_in_path(path) or "")
    return InboxItem(id, _safe_to_show(text), created, path) if text else None


def typed_in(mount: Mount) -> list[TypedLine]:
    """Return the items of a vault's `Inbox.md`."""
    return list(typed_lines(mount, page_to_edit(mount, f"{mount.root}/{TYPED_PAGE}") or ""))


def typed_lines(mount: Mount, page: str) -> Iterator[TypedLine]:
    """Yield the items of the page. Headings, quotes, comments and ticked boxes are none."""
    body = split_note(re.sub(r"\r(?!\n)", "\n", page))[1]
    characters, counts = list(body), Counter[str]()
    for start, end in comment_spans(body):
        characters[start:end] = re.sub(r"[^\r\n]", " ", body[start:end])
    for block in re.finditer(_TYPED, without_annotations("".join(characters))):
        mark = re.search(_ROUTED, body[block.start() : block.end()])
        # The line that says where an item went is no part of it.
        shown = block[0][: block[0].rfind("\n", 0, mark.start())] if mark else block[0]
        shown = "\n".join(map(str.rstrip, shown.strip().split("\n")))
        lead = re.match(_LEAD, shown)
        if not lead or re.match(_NOT_AN_ITEM, shown) or not (text := shown[lead.end() :]):
            continue
        counts[shown] += 1
        id = derived_id("typed", mount.id, shown, str(counts[shown]))
        created = lead[1] if lead[1] and parse_day(lead[1]) else ""
        item = InboxItem(id, _safe_to_show(text), created, f"{mount.root}/{TYPED_PAGE}", typed=True)
        end = len(page) - len(body) + block.start() + len(block[0].removesuffix("\r"))
        yield TypedLine(item, end, mark[1] if mark else "")


def id_in_name(path: str) -> str:
    found = re.search(_ID_IN_NAME, path)
    return found[1] if found else ""


def _dated(space: Workspace, items: list[InboxItem]) -> list[InboxItem]:
    """Date a line that has no date of its own from the day on which this machine first saw it."""
    today = date.today().isoformat()
    first_seen = {item.id: today for item in items if not item.created}
    if first_seen:
        with (
            suppress(sqlite3.Error, StorageError),
            closing(NoteState(space.home.state, scratch=space.dry_run)) as state,
        ):
            for id in first_seen:
                if day := state.typed_days.get(id):
                    first_seen[id] = day
                else:
                    state.typed_days.put(today, id)
    return [item._replace(created=item.created or first_seen[item.id]) for item in items]


def _safe_to_show(text: str) -> str:
    return redact(printable(page_bytes(text).decode("utf-8", "replace"))).text
