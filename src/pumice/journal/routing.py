"""Taking an item out of the inbox: it is put in its destination, logged, and then archived."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from functools import partial
from typing import NamedTuple

from pumice.errors import Conflict, InvalidInput, NotFound, Unavailable
from pumice.journal import inbox
from pumice.journal.derived.entries import INBOX_LOG
from pumice.journal.inbox import LOG_FOLDER, TYPED_PAGE, InboxItem
from pumice.journal.note_types import value_of
from pumice.journal.notes import KINDS as NOTE_KINDS
from pumice.journal.notes import append_note, new_note, usual_heading
from pumice.journal.projects import track_project
from pumice.journal.vault import Edited, OwnVault, admitted, edit_note, file_of, pages_of
from pumice.notes.appending import in_style_of
from pumice.notes.dates import timestamp
from pumice.notes.frontmatter import write_properties
from pumice.notes.marked import write_marked
from pumice.notes.names import slug
from pumice.notes.pages import PageEdited, block_of, has_block, inline_text, link, refreshed
from pumice.notes.property_edits import with_properties
from pumice.pages.links import comparable
from pumice.pages.project_pages import name_of, read_page
from pumice.pages.replaceable_records import note_mention
from pumice.privacy.addresses import mask_places
from pumice.records.drafts import Draft
from pumice.records.ids import resolve_prefix
from pumice.records.layout import Mount
from pumice.records.model import FORMAT_VERSION, KINDS
from pumice.stores.port import NoSuchNote
lazy from pumice.memory.remember import remember

DESTINATIONS = "memory[:KIND], personal[:KIND], project[:NAME], note:PATH, KIND:TITLE or archive"
_ARCHIVE = "Archive/Inbox"
_MOVED = "Became a memory"


class Routed(NamedTuple):
    id: str
    destination: str
    path: str
    """The note that now holds the text."""
    file: str
    log: str
    changed: bool
    redactions: Sequence[str] = ()
    preview: str = ""
    publication: str = ""
    diagnostics: Sequence[str] = ()


def queued_route(vault: OwnVault, id: str, destination: str) -> Routed:
    """Describe a queued routing. An id unknown here may be a typo, and is refused."""
    try:
        item, _ = _find_item(vault, [vault.local], id.strip().lower())
    except NotFound:
        raise Unavailable(
            f"The vault is out of reach, and this machine has no item {id!r} to route",
            hint="Try again when the vault is back.",
        ) from None
    return Routed(item.id, destination, "", item.path, "", True)


def route(vault: OwnVault, id: str, destination: str) -> Routed:
    """Move an item to its destination and log the move. A repeat finishes an interrupted one."""
    mount = pages_of(vault)
    kind, name = _parse_destination(vault, destination)
    destination = ":".join(filter(None, (kind, name)))
    # A capture that was delivered after its routing would come back to the inbox.
    vault.deliver_backlog()
    item, day = _find_item(vault, vault.mounts, id.strip().lower())
    log = f"{mount.root}/{LOG_FOLDER}/{slug(day)}-routed--{item.id}.md"
    if (entry := read_page(mount, log)) is not None:
        earlier, path = value_of(entry, "destination"), value_of(entry, "path")
        _remove_from_inbox(vault, item, day, log, earlier)
        if comparable(earlier) != comparable(destination):
            raise Conflict(f"{item.id} was already routed to {earlier}", hint=f"See {log}.")
        return Routed(item.id, earlier, path, file_of(mount, path or log), log, False)
    if not item.typed:
        _copy_to_connection(vault, item)
    # A capture's name is unique, so this link finds it before and after it is archived.
    name_only = _archived(mount, item, destination).rpartition("/")[2]
    title = "Capture" if _is_memory(destination) else admitted(vault, "text", item.title)[0]
    source = link(item.path, "Inbox") if item.typed else link(name_only, title)
    placed, where = _place(vault, item, kind, name, source)
    note = _log_note(vault, item, destination, placed.path, source)
    edit_note(vault, log, lambda old: old or f"{note}- From: {source}\n- To: {where}\n")
    _remove_from_inbox(vault, item, day, log, destination)
    routed = Routed(item.id, destination, placed.path, placed.file, log, True)
    return routed._replace(redactions=placed.redactions, preview=placed.preview)


def _log_note(vault: OwnVault, item: InboxItem, destination: str, path: str, source: str) -> str:
    """Return the log entry's properties, title and quotation."""
    # Only the memory may hold its words, so that `revise` and `forget` reach them all.
    is_memory = _is_memory(destination)
    head = write_properties(
        {
            "pumice": FORMAT_VERSION,
            "type": INBOX_LOG,
            "item": item.id,
            "destination": destination,
            "path": "" if is_memory else path,
            "created": timestamp(),
            "agent_written": True,
            "source_notes": [source],
        }
    )
    quote = "" if is_memory else f"> {inline_text(admitted(vault, 'text', item.text)[0])}\n\n"
    return f"{head}# Routed to {inline_text(destination)}\n\n{quote}"


def _parse_destination(vault: OwnVault, destination: str) -> tuple[str, str]:
    destination, _ = admitted(vault, "destination", destination, 500, line=True)
    kind, _, name = (part.strip() for part in destination.partition(":"))
    if (word := kind.lower()) in KINDS and not name:
        return "memory", word
    if (
        _is_memory(word)
        or word in ("project", "note", *NOTE_KINDS)
        or word == destination.lower() == "archive"
    ):
        return word, name
    if "/" in kind or word.endswith(".md"):
        return "note", destination
    raise InvalidInput(
        f"There is no destination {destination!r}",
        hint=f"Use {DESTINATIONS}. A note's KIND is {', '.join(NOTE_KINDS)}.",
    )


def _find_item(vault: OwnVault, mounts: Sequence[Mount], id: str) -> tuple[InboxItem, str]:
    """Return the item, routed or not, and the day under which its move is logged."""
    for mount in reversed(mounts):
        last = vault.state.records(mount.id).get(id) if id.isalnum() else None
        if last and (item := inbox.read_capture(mount, last[0])):
            return item, item.created[:10]
    found = {
        line.item.id: (line.item, line.routed or date.today().isoformat())
        for mount in mounts
        for line in inbox.typed_in(mount)
    }
    if id not in found:
        waiting = inbox.list_inbox(vault.space, mounts).items
        if not any(item.id.startswith(id) for item in waiting):
            waiting = [item for mount in mounts for item in _routed(mount, id)]
        found |= {item.id: (item, item.created[:10]) for item in waiting if not item.typed}
    if (whole := resolve_prefix(id, found)) is None:
        raise NotFound(f"There is no item {id!r} in the inbox", hint="See `pumice inbox list`.")
    return found[whole]


def _routed(mount: Mount, id: str) -> Iterator[InboxItem]:
    """Yield the captures whose ids start like this and that the log has, archived or not."""
    in_inbox, logs = mount.store.list(f"{mount.root}/Inbox"), f"{mount.root}/{LOG_FOLDER}/"
    logged = {inbox.id_in_name(path) for path in in_inbox if path.startswith(logs)}
    for path in (*mount.store.list(f"{mount.root}/{_ARCHIVE}"), *in_inbox):
        fits = (name := inbox.id_in_name(path)) in logged and name.startswith(id)
        if fits and (item := inbox.read_capture(mount, path)):
            yield item


def _place(
    vault: OwnVault, item: InboxItem, kind: str, name: str, source: str
) -> tuple[Edited, str]:
    """Put the text where it belongs, in a way that can be repeated. Say where, in Markdown."""
    mount, space = pages_of(vault), vault.space
    if kind == "archive":
        path = item.path if item.typed else _archived(mount, item, kind)
        return Edited(path, file_of(mount, path), True), "the archive"
    if _is_memory(kind):
        personal = kind == "personal"
        draft = Draft(
            _unmasked(vault, item), kind=name or ("fact" if personal else None), personal=personal
        )
        [saved] = space.read(lambda _: remember(space, [draft]))
        space.claim_folder()
        note_mention(vault.local, vault.state, saved.id, item.id)
        edited = Edited(saved.path, saved.file, True, saved.redactions, saved.preview)
        return edited, f"memory `{saved.id}`"
    if kind == "project":
        project = track_project(vault, name or name_of(space.project.key))
        entry = f"- {item.day}: {item.text}".replace("\n", "\n  ")
        edited = Edited(project.path, project.file, True, (), f"{project.preview}{entry}")
        if not (space.dry_run and project.changed):
            edited = append_note(
                vault,
                project.path,
                entry,
                usual_heading(read_page(mount, project.path) or "", "Log"),
                [source],
            )
    elif kind == "note" and name:
        path, _, heading = name.partition("#")
        edited = append_note(vault, path, item.text, heading, [source])
    else:
        kind = kind.replace("note", "reference")
        edited = new_note(vault, kind, name or item.title, item.text, [source])
    return edited, link(edited.path, edited.path.rpartition("/")[2][: -len(".md")])


def _unmasked(vault: OwnVault, item: InboxItem) -> str:
    """Return a capture's text as this machine has it, unless a person edited the vault's copy."""
    here = vault.state.records(vault.local.id).get(item.id)
    own = here and inbox.read_capture(vault.local, here[0])
    return own.text if own and mask_places(own.text) == item.text else item.text


def _copy_to_connection(vault: OwnVault, item: InboxItem) -> None:
    """Copy a capture that the connected vault still lacks, as notes there will link to it."""
    there, here = vault.connection, vault.state.records(vault.local.id).get(item.id)
    if there and here and not vault.state.records(there.id).get(item.id):
        path = f"{there.root}/{here[0].removeprefix(f'{vault.local.root}/')}"
        if (note := read_page(vault.local, here[0])) is not None:
            edit_note(vault, path, lambda old: old or _masked(note, path))
            vault.state.records(there.id).put((path, []), item.id)


def _masked(note: str, path: str) -> str:
    """Mask the generated block first, so that it does not pass for a person's edit."""
    with suppress(PageEdited):
        note = refreshed(note, mask_places(block_of(note)), path) if has_block(note) else note
    return mask_places(note)


def _remove_from_inbox(
    vault: OwnVault, item: InboxItem, day: str, log: str, destination: str
) -> None:
    """Archive a capture. A typed line stays as it is, with a line below it that links the log."""
    for mount in reversed(vault.mounts):
        if item.typed:
            _tick_off(vault, mount, item.id, day, log if mount is pages_of(vault) else "")
        elif not vault.space.dry_run:
            last = vault.state.records(mount.id).get(item.id)
            path, target = last[0] if last else item.path, _archived(mount, item, destination)
            if read_page(mount, path) is not None and read_page(mount, target) is None:
                if _is_memory(destination):
                    edit_note(vault, path, partial(_emptied, path), mount)
                with vault.index.writing(mount, [path, target]):
                    mount.store.move(path, target)
                vault.state.records(mount.id).put((target, last[1] if last else []), item.id)


def _emptied(path: str, note: str | None) -> str:
    """Return a capture less its words. What a person wrote in it or around it stays."""
    if note is None:
        raise NoSuchNote(path)
    with suppress(PageEdited):
        if has_block(note):
            note = refreshed(note, write_marked(_MOVED), path)
    return with_properties(note, {"title": _MOVED}, ())


def _tick_off(vault: OwnVault, mount: Mount, id: str, day: str, log: str) -> None:
    path = f"{mount.root}/{TYPED_PAGE}"
    mark = f"\n  - {link(log, 'Routed') if log else 'Routed'} on {day} <!-- pumice:routed {day} -->"

    def change(page: str | None) -> str:
        if page is None:
            raise NoSuchNote(path)
        for line in inbox.typed_lines(mount, page):
            if line.item.id == id and not line.routed:
                return page[: line.end] + in_style_of(page, mark) + page[line.end :]
        return page

    if any(line.item.id == id for line in inbox.typed_in(mount)):
        edit_note(vault, path, change, mount)


def _archived(mount: Mount, item: InboxItem, destination: str) -> str:
    name = f"capture--{item.id}.md" if _is_memory(destination) else item.path.rpartition("/")[2]
    return f"{mount.root}/{_ARCHIVE}/{slug(item.created[:10])}/{name}"


def _is_memory(destination: str) -> bool:
    return destination.partition(":")[0] in ("memory", "personal")
