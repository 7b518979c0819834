"""What may enter a project's tree, on any backend and by any route."""

from collections.abc import Collection, Mapping

from pumice.errors import Conflict, InvalidInput, LimitExceeded
from pumice.notes.pages import link_label
from pumice.privacy.credentials import redact
from pumice.privacy.token_shapes import shaped_tokens
from pumice.privacy.values import REDACTED
from pumice.records.format import read_record, render
from pumice.records.handoff_format import folder_of, read_handoff, render_handoff
from pumice.records.layout import BUILT_IN, DEFAULT_ROOT, MARKER, Mount, marker_path
from pumice.records.model import MAX_FILE_BYTES, Damage, Mark, Revision
from pumice.server.tokens import Forbidden
from pumice.stores.port import MAX_NOTE_BYTES, NoteTooLarge, Stamp, Store, checked_path
from pumice.stores.server_protocol import MAX_SERVED_BYTES

_MAX_PATH_BYTES, _MAX_NAME_BYTES = 700, 240
_NOT_ON_WINDOWS = frozenset('<>:"|?*')
_RECORD_FOLDERS = (f"{DEFAULT_ROOT}/Memories/".lower(), f"{DEFAULT_ROOT}/Handoffs/".lower())


class Guard:
    """A Store that takes only the project's own records, each once, and no credential."""

    def __init__(self, store: Store, key: str, *, writable: bool) -> None:
        self._store, self._key, self._writable = store, key, writable
        mount = Mount(BUILT_IN, store, DEFAULT_ROOT, (key,))
        self._marker = marker_path(mount)
        self._memories = f"{mount.folder(key)}/"
        self._handoffs = f"{DEFAULT_ROOT}/{folder_of(key)}/"

    def list(self, folder: str) -> dict[str, Stamp]:
        return self._store.list(folder and self._placed(f"{folder}/x")[: -len("/x")])

    def read(self, path: str, limit: int = MAX_NOTE_BYTES) -> bytes:
        # The marker is never stored, or a token could lock others out with a newer format.
        if path == self._marker:
            return MARKER.encode()
        return self._store.read(self._placed(path), limit)

    def read_ahead(self, paths: Collection[str]) -> None:
        self._store.read_ahead([*map(self._placed, paths)])

    def create(self, notes: Mapping[str, bytes]) -> None:
        for path, note in notes.items():
            self._admit(path, note)
        self._store.create(notes)

    def replace(self, path: str, old: bytes, new: bytes) -> None:
        self._require_page(path)
        self._admit(path, new)
        self._store.replace(path, old, new)

    def move(self, source: str, target: str) -> None:
        self._require_page(source)
        self._require_page(target)
        self._store.move(source, target)

    def delete(self, path: str) -> None:
        self._require_writable(path)
        self._store.delete(path)

    def file(self, path: str) -> None:
        return None

    def _placed(self, path: str) -> str:
        """Refuse a path that some member's file system could not hold."""
        name = checked_path(path).encode("utf-8", "replace")
        if len(name) > _MAX_PATH_BYTES or max(map(len, name.split(b"/"))) > _MAX_NAME_BYTES:
            raise LimitExceeded(
                f"The limit for a path is {_MAX_PATH_BYTES} bytes, {_MAX_NAME_BYTES} for a name",
                hint="Shorten it.",
            )
        if "\\" in path or not path.isprintable():
            raise _unportable(path)
        return path

    def _require_writable(self, path: str) -> None:
        if not self._writable:
            raise Forbidden("This store was opened for reading", hint="Open it for writing.")
        if not self._placed(path).endswith(".md") or path.lower() == self._marker.lower():
            raise InvalidInput(f"{path} is not a note that can be written", hint="Rename it.")
        if ".md/" in path.lower() or not _NOT_ON_WINDOWS.isdisjoint(path):
            raise _unportable(path)
        if path.lower().startswith(_RECORD_FOLDERS) and not self._is_record(path):
            raise InvalidInput(f"{path} is outside this project", hint="Check the project's key.")
        if redact(path).kinds:
            raise _credential("A note's name")

    def _require_page(self, path: str) -> None:
        self._require_writable(path)
        if self._is_record(path):
            raise Conflict("A record is written once", hint="Revise the memory instead.")

    def _is_record(self, path: str) -> bool:
        return path.startswith((self._memories, self._handoffs))

    def _admit(self, path: str, note: bytes) -> None:
        self._require_writable(path)
        limit = MAX_FILE_BYTES if path.startswith(self._memories) else MAX_SERVED_BYTES
        if len(note) > limit:
            raise NoteTooLarge(path, limit)
        project, rendered = self._claim(path, note)
        # Clients read a record wherever it is filed, so one may not come in under a page's path.
        if project != (self._key if self._is_record(path) else ""):
            raise InvalidInput(
                f"{path} is not a record of this project in its place",
                hint="Save it with `pumice remember`.",
            )
        text = note.decode("utf-8", "replace").replace(link_label(REDACTED), REDACTED)
        # Parsing redacts each field, so a record that renders unchanged held no credential. Scanned
        # as one text, a field that ends in "password:" would make the next look like a secret.
        if list(shaped_tokens(text)) if rendered == note else redact(text).kinds:
            raise _credential(path)

    def _claim(self, path: str, note: bytes) -> tuple[str, bytes | None]:
        """Return the project whose record this is, if it is one, and how we would write it."""
        if path.startswith(self._handoffs):
            handoff = read_handoff(path, note)
            return (handoff.project, render_handoff(handoff)) if handoff else ("", None)
        record = read_record(path, note, self._key) if b"pumice" in note else None
        if isinstance(record, Mark) or (isinstance(record, Revision) and not record.typed):
            return record.project, render(record)
        return ("unreadable" if isinstance(record, Damage) and record.memory else ""), None


def _unportable(path: str) -> InvalidInput:
    return InvalidInput(f"{path!r} is not a portable path", hint="Use plain names.")


def _credential(holder: str) -> InvalidInput:
    return InvalidInput(f"{holder} holds a credential", hint="Take it out, then send it again.")
