"""The one way to change a page: never over what a person has saved since it was read."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import NamedTuple

from pumice.pages.project_pages import page_bytes, read_page, require_utf8
from pumice.records.layout import Mount
from pumice.stores.port import MAX_NOTE_BYTES, NoteChanged, NoteExists, NoteTooLarge
from pumice.workspace.index.notes import NoteIndex

_ATTEMPTS = 5


class PageEdit(NamedTuple):
    text: str
    changed: bool


def edit_page(
    mount: Mount,
    path: str,
    old: str | None,
    change: Callable[[str | None], str | None],
    index: NoteIndex | None = None,
    *,
    dry_run: bool = False,
) -> PageEdit:
    """Write what `change` makes of `old`, the page as the caller read it. None is no page.

    If a person saves meanwhile, `change` is given their text. If it returns None, nothing is
    written. `index` is told of the write, which spares its next scan a listing.
    """
    attempts_left = _ATTEMPTS
    while True:
        new = change(old)
        if new is None or new == old:
            return PageEdit(old or "", False)
        if len(page_bytes(new)) > MAX_NOTE_BYTES:
            raise NoteTooLarge(path, MAX_NOTE_BYTES)
        try:
            if not dry_run:
                with index.writing(mount, [path]) if index else nullcontext():
                    _write(mount, path, old, new)
            return PageEdit(new, True)
        except NoteChanged, NoteExists:
            if not (attempts_left := attempts_left - 1):
                raise
        old = read_page(mount, path)


def preview_of(page: str) -> str:
    """Return a page as a dry run shows it."""
    return page_bytes(page).decode("utf-8-sig", "replace")


def _write(mount: Mount, path: str, old: str | None, new: str) -> None:
    if old is None:
        mount.store.create({path: page_bytes(new)})
    else:
        require_utf8(path, old)
        mount.store.replace(path, page_bytes(old), page_bytes(new))
