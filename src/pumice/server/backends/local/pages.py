"""The pages that tokens write on the local backend, apart from the user's own."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress

from pumice.notes.pages import PageEdited, block_of, has_block, link, refreshed
from pumice.pages.project_pages import page_bytes
from pumice.records.format import read_record
from pumice.records.handoff_format import HandoffNote, id_in_name, read_handoff
from pumice.records.model import ID_PATTERN, Revision
from pumice.stores.feed import stamp_of
from pumice.stores.folder import FolderStore
from pumice.stores.port import MAX_NOTE_BYTES, NoteChanged, NoteTooLarge, Stamp

# A memory's name ends with two ids, and a handoff's with its id and four digits for its writer.
_IDS = rf"{ID_PATTERN}-(?:{ID_PATTERN}|[0-9a-f]{{4}})"
_LINK = re.compile(rf"\[\[[^][|\n]{{1,700}}--({_IDS})\|[^][\n]*\]\]")
_REFERENCE = re.compile(rf"\0({_IDS})\0")


class ServedPages:
    """On disk a link to a record is only its ids, so `forget` leaves no title behind here."""

    def __init__(self, folder: FolderStore, records: Callable[[], Mapping[str, bytes]]) -> None:
        self._folder, self._records = folder, records

    def list(self, folder: str) -> dict[str, Stamp]:
        return {path: stamp_of(self._folder.read(path)) for path in self._folder.list(folder)}

    def read(self, path: str, limit: int = MAX_NOTE_BYTES) -> bytes:
        if len(page := self._with_titles(self._folder.read(path))) > limit:
            raise NoteTooLarge(path, limit)
        return page

    def create(self, pages: Mapping[str, bytes]) -> None:
        self._folder.create({path: _without_titles(page) for path, page in pages.items()})

    def replace(self, path: str, old: bytes, new: bytes) -> None:
        if self._with_titles(held := self._folder.read(path)) != old:
            raise NoteChanged(path)
        self._folder.replace(path, held, _without_titles(new))

    def move(self, source: str, target: str) -> None:
        self._folder.move(source, target)

    def delete(self, path: str) -> None:
        self._folder.delete(path)

    def _with_titles(self, page: bytes) -> bytes:
        if b"\0" not in page:
            return page
        records = self._records()
        paths = {ids: path for path in records for ids in re.findall(f"--({_IDS})", path)}

        def restored(found: re.Match[str]) -> str:
            (id, _, rest), path = found[1].partition("-"), paths.get(found[1], "")
            label = f"{'Memory' if len(rest) == len(id) else 'Handoff'} {id}"
            label = (path and _title(path, records[path])) or label
            return link(path, label) if path else label

        return _substituted(page, _REFERENCE, restored)


def _title(path: str, note: bytes) -> str:
    record = read_handoff(path, note) if id_in_name(path) else read_record(path, note, "")
    return record.title if isinstance(record, Revision | HandoffNote) else ""


def _without_titles(page: bytes) -> bytes:
    return _substituted(page, _LINK, lambda found: f"\0{found[1]}\0")


def _substituted(
    page: bytes, pattern: re.Pattern[str], by: Callable[[re.Match[str]], str]
) -> bytes:
    text = page.decode("utf-8", "surrogateescape")
    # The block's digest is updated too, or the change would look like a person's edit.
    if has_block(text) and pattern.search(block := block_of(text)):
        with suppress(PageEdited):
            text = refreshed(text, pattern.sub(by, block), "")
    return page_bytes(pattern.sub(by, text))
