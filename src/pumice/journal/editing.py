"""What edits to the journal share: the filter on the way in, and a safe way to change a note."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from pumice.errors import InvalidInput
from pumice.journal.own_vault import OwnVault
from pumice.memory.drafts import checked_text
from pumice.memory.marker import check_format, check_present
from pumice.memory.mounts import Mount
from pumice.memory.pages.project_pages import page_bytes, page_to_edit, replace_page
from pumice.memory.records import MAX_BODY, PERSONAL
from pumice.memory.workspace import Workspace
from pumice.notes.markdown import one_line
from pumice.privacy.credentials import redact
from pumice.privacy.fence import printable
from pumice.privacy.places import mask_places
from pumice.stores.port import MAX_NOTE_BYTES, NoteChanged, NoteExists, NoteTooLarge

_ATTEMPTS = 5
PRIVATE_PLACE = "private address or home folder"


class Edited(NamedTuple):
    """Where a note is, and whether it had to change."""

    path: str
    file: str
    changed: bool
    redactions: Sequence[str] = ()
    preview: str = ""
    """In a dry run, the note."""
    publication: str = ""
    diagnostics: Sequence[str] = ()


def own_mounts(space: Workspace) -> list[Mount]:
    """Return the user's own vaults. The last one holds the pages."""
    return [mount for mount in space.mounts if PERSONAL in mount.projects]


def pages_of(vault: OwnVault) -> Mount:
    """Return the vault that holds the user's pages."""
    return vault.connection or vault.local


def admitted(
    vault: OwnVault, name: str, value: object, limit: int = MAX_BODY, *, line: bool = False
) -> tuple[str, list[str]]:
    """Return a caller's text as it may be stored, and the kinds of secret that were removed."""
    text, kinds = redact(printable(checked_text(name, value, limit, line=False)))
    # Joining lines can complete a credential.
    text, more = redact(one_line(text)) if line else (text.strip(), ())
    if not text:
        raise InvalidInput(f"The {name} is empty", hint="Give some text.")
    masked = text if pages_of(vault) is vault.space.built_in else mask_places(text)
    return masked, [*kinds, *more, *[PRIVATE_PLACE] * (masked != text)]


def edit_note(
    vault: OwnVault, path: str, change: Callable[[str | None], str], mount: Mount | None = None
) -> Edited:
    """Write what `change` makes of a note, or of None. If a person saves meanwhile, start over."""
    mount, space = mount or pages_of(vault), vault.space
    (check_present if mount is vault.connection else check_format)(mount)
    for _ in range(_ATTEMPTS):
        old = page_to_edit(mount, path)
        new = change(old)
        if len(data := page_bytes(new)) > MAX_NOTE_BYTES:
            raise NoteTooLarge(path, MAX_NOTE_BYTES)
        edited = Edited(path, file_of(mount, path), new != old)
        if space.dry_run:
            return edited._replace(preview=data.decode("utf-8-sig", "replace"))
        try:
            if old is None:
                vault.make_built_in()
                with vault.seen.writing(mount, [path]):
                    mount.store.create({path: data})
            elif new != old:
                with vault.seen.writing(mount, [path]):
                    replace_page(mount, path, old, new)
        except (NoteChanged, NoteExists):
            continue
        return edited
    raise NoteChanged(path)


def file_of(mount: Mount, path: str) -> str:
    """Return the note's file, or its path in a vault that is not on this machine."""
    return str(mount.store.file(path) or path)
