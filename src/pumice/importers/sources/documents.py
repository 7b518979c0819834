"""Another tool's Markdown files, read as people really save them."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path

from pumice.errors import InvalidNote
from pumice.importers.items import attempt, short_title
from pumice.journal.input import YEARS
from pumice.memory.export import Skipped
from pumice.notes.dates import day_in_path, parse_day
from pumice.notes.document import MarkdownFile, read_document
from pumice.notes.names import original_name
from pumice.stores.folder import FolderStore
from pumice.stores.port import MAX_NOTE_BYTES, NoSuchNote, NoteTooLarge
from pumice.system.files import explained

_NOT_NOTES = ("node_modules", "__pycache__", "site-packages", "vendor")


class SourceNote(MarkdownFile):
    """A document, with what an import takes from it."""

    @property
    def title(self) -> str:
        return short_title(self.text("title") or self.heading or self.stem)

    @property
    def created(self) -> str:
        """Return the date that the note gives itself, else its file's."""
        stated = (moment(self.text(name)) for name in ("created", "date"))
        return next(filter(None, stated), "") or str(day_in_path(self.path) or self.modified)

    @property
    def tags(self) -> list[str]:
        return [tag.strip() for tags in self.texts("tags") for tag in tags.split(",")]


def markdown_files(root: Path) -> list[str]:
    """Return the visible Markdown files beneath a folder, relative to it and in order."""
    paths: list[str] = []
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name[0] != "." and name not in _NOT_NOTES]
        prefix = Path(folder).relative_to(root).as_posix() + "/"
        notes = (name for name in names if name.lower().endswith(".md") and name[0] != ".")
        paths += (prefix.removeprefix("./") + name for name in notes)
    return sorted(paths)


def each_document[T](
    root: Path, paths: Iterable[str], convert: Callable[[SourceNote], Iterable[T]]
) -> Iterator[T | Skipped]:
    """Convert each file. One that cannot be read is reported, and stops nothing."""
    store = FolderStore(root)
    for path in paths:
        yield from attempt(path, lambda path: convert(_document(store, path)), path)


def read_text(store: FolderStore, path: str) -> str:
    """Return a file's text, with plain line ends and no byte order mark."""
    try:
        return re.sub("\r\n?", "\n", store.read(path).decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise unusable("It is not saved as UTF-8") from None
    except NoSuchNote:
        raise unusable("It is not a file that can be read") from None


def read_file(file: Path) -> bytes:
    """Return a file that is no note, such as a tool's settings, under a note's limit."""
    with explained("read", file):
        if not file.is_file():
            raise unusable("It is not a file that can be read")
        if file.stat().st_size > MAX_NOTE_BYTES:
            raise NoteTooLarge(file.name, MAX_NOTE_BYTES)
        return file.read_bytes()


def modified(file: Path) -> str:
    with explained("read", file):
        return _stamp(datetime.fromtimestamp(file.stat().st_mtime, UTC))


def moment(text: str) -> str:
    """Return an ISO date as it is, a date and time in UTC, and anything else as ""."""
    if not (day := parse_day(text)) or day.year not in YEARS:
        return ""
    if len(text := text.strip()) == len("YYYY-MM-DD"):
        return text
    when = datetime.fromisoformat(text)
    return _stamp(when.astimezone(UTC) if when.tzinfo else when)


def bullets(text: str) -> list[str]:
    """Return the items of the lists in a text, each with its continuation lines."""
    items = re.finditer(r"(?m)^(?:[-*+]|\d+[.)]) +(\S.*(?:\n[ \t]+\S.*)*)", text)
    return [item[1].strip() for item in items]


def unusable(problem: str) -> InvalidNote:
    return InvalidNote(problem, hint="Mend it, then import again.")


def _document(store: FolderStore, path: str) -> SourceNote:
    name = path.rpartition("/")[2]
    if original_name(name) != name:
        raise unusable("It is a sync service's conflict copy")
    return SourceNote(*read_document(path, read_text(store, path), modified(store.file(path))))


def _stamp(when: datetime) -> str:
    return f"{when:%Y-%m-%dT%H:%M:%SZ}"
