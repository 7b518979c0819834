"""The user's own vault, open for writing the journal without a scan of its memories."""

from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Final, NamedTuple

from pumice.errors import Conflict, InvalidInput, StorageError
from pumice.pages.edit import edit_page, preview_of
from pumice.pages.project_pages import page_to_edit
from pumice.pages.replaceable_records import Replaceable, write_owned_note
from pumice.privacy.addresses import mask_places
from pumice.privacy.admit import admit, checked_text
from pumice.privacy.fence import printable
from pumice.records.layout import Mount, check_format, check_present
from pumice.records.model import MAX_BODY, PERSONAL
from pumice.system.files import explained, make_folders
from pumice.workspace.index.notes import NoteIndex
from pumice.workspace.outbox import LOCAL, PUBLISHED, QUEUED, REPLACEABLE, Entry, Outbox
from pumice.workspace.workspace import Workspace
lazy from pumice.sharing.deliver import Delivery, is_due

_UNSHARED = "The settings cannot be used, so no connected vault has this note. Run `pumice status`."


class Written(NamedTuple):
    """Where a journal note is. `file` is the connected vault's copy once that exists."""

    path: str
    file: str
    publication: str
    redactions: list[str]
    diagnostics: list[str]
    preview: str = ""
    """In a dry run, the note."""


class OwnVault:
    """`local` is written first, and `connection`, which is never a team's, through the outbox."""

    def __init__(
        self,
        space: Workspace,
        local: Mount,
        connection: Mount | None,
        index: NoteIndex,
        *,
        unattended: bool = False,
    ) -> None:
        self.space, self.local, self.connection, self.index = space, local, connection, index
        self.state = index.state
        self.unattended: Final = unattended
        """Nobody asked to write, as in a hook: no scaffold is made and no queued edit is tried."""
        self.failed_edits: dict[str, str] = {}
        """Why each queued edit, by id, could not be made."""
        self.diagnostics: list[str] = []
        """What stood in the way of a page. It is complete once the vault is closed."""
        self.records_written = 0
        self._outbox_file = space.home.state / "outbox.sqlite"

    @property
    def mounts(self) -> list[Mount]:
        return [self.local, *([self.connection] if self.connection else [])]

    def in_each[T](self, operation: Callable[[Mount], T]) -> list[tuple[Mount, T]]:
        """Run the operation on each vault. One that is away is passed over, with a diagnostic."""
        self.make_built_in()
        results = [(self.local, operation(self.local))]
        if mount := self.connection:
            try:
                check_present(mount)
                self.deliver_backlog()
                results.append((mount, operation(mount)))
            except StorageError as error:
                self.diagnostics.append(str(error))
        return results

    def written(self, results: Sequence[tuple[Mount, tuple[str, str]]]) -> Written:
        """Describe a page, given its path and text in each vault that was in reach."""
        mount, (path, text) = results[-1]
        first, (first_path, _) = results[0]
        file = mount.store.file(path) or first.store.file(first_path) or path
        state = LOCAL if mount is self.local else PUBLISHED
        return Written(path, str(file), state, [], self.diagnostics, self.preview(text))

    def reported(self, results: Sequence[Written]) -> list[Written]:
        """Add to each result what stood in the way of the pages."""
        return [
            result._replace(diagnostics=[*dict.fromkeys(result.diagnostics + self.diagnostics)])
            for result in results
        ]

    def outbox(self) -> Outbox:
        return Outbox(self._outbox_file, scratch=self.space.dry_run)

    def queued(self) -> list[Entry]:
        """Return the personal entries that wait for their vault, oldest first."""
        if not self._outbox_file.exists():
            return []
        with closing(self.outbox()) as outbox:
            return [entry for entry in outbox.entries([PERSONAL]) if entry.state == QUEUED]

    def preview(self, note: str) -> str:
        return preview_of(note) if self.space.dry_run else ""

    def make_built_in(self) -> None:
        space = self.space
        if not space.dry_run and self.local is space.built_in:
            with explained("write", space.home.vault):
                make_folders(space.home.vault, 0o700)

    def replace(self, record: Replaceable) -> Written:
        """Save the record, in place of any earlier state of it, here and in the outbox."""
        self.records_written += 1
        if self.connection is None:
            return self._save_locally(record)
        entry = Entry(
            record.id, REPLACEABLE, PERSONAL, "", self.connection.id, record.path, record.packed()
        )
        with closing(self.outbox()) as outbox:
            # Queue it before saving it, or a crash in between would leave it unshared for good.
            outbox.update(put=[entry])
            try:
                written = self._save_locally(record)
            except Conflict as error:
                # A person's edit to one copy does not hold back the other.
                entry = self._deliver(outbox, entry)
                if entry.state != PUBLISHED:
                    raise
                written = Written("", "", LOCAL, [], [f"In the built-in vault: {error}"])
            else:
                entry = self._deliver(outbox, entry)
        if entry.state != PUBLISHED:
            diagnostics = [*written.diagnostics, entry.reason]
            return written._replace(publication=entry.state, diagnostics=diagnostics)
        path = f"{self.connection.root}/{entry.path}"
        there = str(self.connection.store.file(path) or written.file)
        return written._replace(path=path, file=there, publication=PUBLISHED)

    def _save_locally(self, record: Replaceable) -> Written:
        space = self.space
        self.make_built_in()
        path, note = write_owned_note(self.local, self.index, record, dry_run=space.dry_run)
        preview = self.preview(note)
        file = str(self.local.store.file(path))
        return Written(
            path, file, LOCAL, [], [] if space.connections_known else [_UNSHARED], preview
        )

    def _deliver(self, outbox: Outbox, entry: Entry) -> Entry:
        # A hook never runs `deliver_backlog`, so this is its only chance to deliver earlier notes.
        delivery = Delivery(self.space)
        return delivery.run_without_scan(entry, outbox, self.index, with_backlog=self.unattended)

    def deliver_backlog(self) -> None:
        """Deliver what waited for the vault, memories too. A hook has no time to scan those."""
        if self.unattended or self.space.dry_run or self.connection is None or not self.queued():
            return
        self.space.read(lambda s: Delivery(s).run([e for e in s.waiting() if is_due(s, e)]))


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
    kinds: list[str] = []
    text = admit(printable(checked_text(name, value, limit, line=False)), kinds, line=line)
    if not text:
        raise InvalidInput(f"The {name} is empty", hint="Give some text.")
    masked = text if pages_of(vault) is vault.space.built_in else mask_places(text)
    return masked, [*kinds, *[PRIVATE_PLACE] * (masked != text)]


def edit_note(
    vault: OwnVault, path: str, change: Callable[[str | None], str], mount: Mount | None = None
) -> Edited:
    """Write what `change` makes of a note, or of None, in the vault that holds the pages."""
    mount, space = mount or pages_of(vault), vault.space
    (check_present if mount is vault.connection else check_format)(mount)
    old = page_to_edit(mount, path)
    if old is None:
        vault.make_built_in()
    text, changed = edit_page(mount, path, old, change, vault.index, dry_run=space.dry_run)
    return Edited(path, file_of(mount, path), changed, preview=vault.preview(text))


def file_of(mount: Mount, path: str) -> str:
    """Return the note's file, or its path in a vault that is not on this machine."""
    return str(mount.store.file(path) or path)
