"""Another tool's Markdown files, read as people really save them."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from pumice.errors import InvalidNote
from pumice.importers.items import attempt, short_title
from pumice.journal.input import YEARS
from pumice.memory.export import Skipped
from pumice.notes.annotations import without_annotations
from pumice.notes.dates import day_in_path, parse_day
from pumice.notes.frontmatter import read_properties, split_note
from pumice.notes.hidden import visible_text
from pumice.notes.markdown import first_heading, has_merge_markers
from pumice.notes.names import original_name
from pumice.notes.sections import sections
from pumice.notes.yaml_tree import Properties
from pumice.stores.folder import FolderStore
from pumice.stores.port import MAX_NOTE_BYTES, NoSuchNote, NoteTooLarge
from pumice.system.files import explained

_NOT_NOTES = ("node_modules", "__pycache__", "site-packages", "vendor")
# Text pasted from a web page has no-break spaces where Markdown and YAML need plain ones.
_PASTED_GAP = r"(?m)^([ \t]*+(?:#++|[-*+]|\d++[.)]|[\w-]++:))\xa0"
_BARE_VALUE = r"""(?m)^( *+[\w-]++: ++)(?!["'|>]|\[[^][\n]*+\] *$)(.+)"""


class SourceNote(NamedTuple):
    """`body` is what a reader sees, less the properties and the leading heading."""

    path: str
    properties: Properties
    heading: str
    body: str
    modified: str

    @property
    def stem(self) -> str:
        return self.path.rpartition("/")[2][: -len(".md")]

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

    def texts(self, name: str) -> list[str]:
        """Return a property's plain values, whatever else it holds."""
        value = self.properties.get(name, "")
        values = value if isinstance(value, list) else [value]
        return [value for value in values if value and isinstance(value, str)]

    def text(self, name: str) -> str:
        return next(iter(self.texts(name)), "")

    def section(self, pattern: str) -> str:
        """Return the text under the first heading that fits a pattern, or ""."""
        for found in sections(self.body):
            if re.fullmatch(pattern, found.trail[-1].strip("*: "), re.IGNORECASE):
                below = self.body[found.start : found.end].partition("\n")[2]
                return re.sub(r"\A[-=]{2,} *\n", "", below).strip()
        return ""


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
    text = re.sub(_PASTED_GAP, r"\1 ", read_text(store, path))
    if has_merge_markers(text):
        raise unusable("It holds merge markers")
    block, rest = split_note(text)
    properties = _properties(block) if block else {}
    shown = without_annotations(visible_text(text if properties is None else rest))
    heading, body = first_heading(re.sub(r"\A\s*+(.+)\n=+ *$", r"# \1", shown, flags=re.M))
    return SourceNote(path, properties or {}, heading, body.strip(), modified(store.file(path)))


def _properties(block: str) -> Properties | None:
    try:
        return read_properties(block)
    except InvalidNote:
        # Models and people leave a value such as `Use: this` or `@name` unquoted.
        quoted = re.sub(
            _BARE_VALUE, lambda m: m[1] + json.dumps(m[2].strip(), ensure_ascii=False), block
        )
        return read_properties(quoted)


def _stamp(when: datetime) -> str:
    return f"{when:%Y-%m-%dT%H:%M:%SZ}"
