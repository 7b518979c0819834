"""Architecture decision records, in the forms of Nygard, adr-tools, MADR and log4brains."""

import posixpath
import re
from calendar import month_abbr
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from pumice.code.anchors import DECISION_SCHEME, Anchor
from pumice.code.checkout import Checkout
from pumice.errors import PumiceError
from pumice.importers.items import ImportedMemory, ImportItem, short_title, wrong_path
from pumice.importers.sources.documents import (
    SourceNote,
    each_document,
    markdown_files,
    moment,
    read_file,
)
from pumice.memory.export import Skipped
from pumice.notes.dates import day_in_path
from pumice.notes.decision_records import is_record, overruled, with_title
from pumice.notes.decision_status import (
    ENDED,
    OUTCOME,
    PARTLY_ENDED,
    UNDECIDED,
    RecordStatus,
    field,
    status_of,
)
from pumice.notes.markdown import one_line
from pumice.privacy.credentials import redact
from pumice.records.drafts import Draft
from pumice.records.model import ACTIVE, MAX_BODY, RETIRED
from pumice.workspace.workspace import Workspace

_FOLDER = r"(?i)adrs?|(architectur(e|al)[-_ ]?)?decision(s|[-_ ]?(records?|logs?))"
# Each tool's settings, and how a folder of records is named in them.
_SETTINGS = {
    ".adr-dir": r"\A\s*(.*\S)",
    ".adr.json": r'"path"\s*:\s*"([^"]+)"',
    ".log4brains.yml": r"""(?m)^[- ]*adrFolder: *["']?([^\s"']+)""",
}
_NUMBERING = (
    r"(?i)\A\[?(?:adr[-_ ]?#?\d+\]?[.:)\s–—-]*|\d+(?:[.:)]| [–—-]) +|0\d+ +|adr: +)| *\{#[\w-]+\}\Z"
)
_OTHER_FORMATS = (".adoc", ".rst", ".txt", ".mdx", ".markdown")
# Beyond this, a record would crowd everything else out of a recall.
_LONG = 2000


def read(space: Workspace, path: Path) -> Iterator[ImportItem]:
    """Read the records in a repository, or in its folder of records."""
    if not (items := list(records_in(space, path))):
        raise wrong_path(
            path,
            "a repository or folder with decision records in Markdown",
            "a repository that has a folder such as docs/adr, or the folder of records itself",
        )
    return iter(items)


def records_in(space: Workspace, path: Path) -> Iterator[ImportedMemory | Skipped]:
    """Yield what becomes of each record there, if there are any."""
    paths = _records(path)
    found = list(each_document(path, paths, lambda document: [with_title(document)]))
    yield from (skipped for skipped in found if isinstance(skipped, Skipped))
    for records in sorted({(path / record).parent for record in paths}):
        others = (file for file in sorted(records.glob("*")) if file.suffix in _OTHER_FORMATS)
        yield from (Skipped(f.relative_to(path).as_posix(), "It is not Markdown") for f in others)
    documents = [document for document in found if isinstance(document, SourceNote)]
    statuses = list(map(status_of, documents))
    superseded = set(overruled(documents, statuses))
    folder = path.resolve()
    top = next((f for f in (folder, *folder.parents) if (f / ".git").exists()), None)
    added = _days_added(Checkout(folder), paths) if top and documents else {}
    for document, status in zip(documents, statuses, strict=True):
        file = folder / document.path
        place = file.relative_to(top).as_posix() if top else f"{file.parent.name}/{file.name}"
        ended = status._replace(state=ENDED) if document.path in superseded else status
        # A file's own time is only that of the clone. A doubt is dated by it, as it is news.
        if document.path in added and not doubt_about(ended.text, ended.state):
            document = document._replace(modified=added[document.path])
        item = decision(document, ended, place)
        yield _tied(space, item, file) if isinstance(item, ImportedMemory) else item


def decision(document: SourceNote, status: RecordStatus, place: str) -> ImportedMemory | Skipped:
    """Return the memory of one record. `place` is where a reader finds the whole of it."""
    outcome = document.section(OUTCOME)
    if not is_record(document, status):
        return Skipped(document.path, "It is not a decision record")
    text = document.body if len(document.body) <= _LONG else outcome or document.body
    if status.state == PARTLY_ENDED and status.text not in text:
        text = f"Status: {one_line(status.text)}\n\n{text}"
    footer = f"\n\nRecorded in {place}."
    draft = Draft(
        _opening(text, MAX_BODY - len(footer)) + footer,
        short_title(re.sub(_NUMBERING, "", document.title)) or document.title,
        "decision",
        tags=["adr"],
        status=RETIRED if status.state == ENDED else ACTIVE,
    )
    created = _day_in(field(document, "date") or document.section("date")) or document.created
    doubt = doubt_about(status.text, status.state)
    return ImportedMemory(document.path, place, draft, created, doubt=doubt)


def doubt_about(status: str, state: str) -> str:
    """Return why a record is not known to be current or ended, with the next step, or ""."""
    if state:
        return "It is only proposed" if state == UNDECIDED else ""
    problem = f"Its status, {short_title(status)!r}, is not understood"
    step = "If it is current, give it the status `accepted` and import again"
    return f"{problem if status else 'No status was found in it'}. {step}"


def _tied(space: Workspace, item: ImportedMemory, file: Path) -> ImportedMemory:
    """Anchor what the file decides. A quoted "Accepted" would outlast a "Superseded" below it."""
    sources = space.sources
    path = sources.worktree.relative(str(file), file.parent)
    if item.draft.status != ACTIVE or not path or not (source := sources.worktree.get(path)):
        return item
    anchor = sources.fingerprinted(Anchor(path, fingerprint=DECISION_SCHEME), source)
    return item._replace(anchors=(str(anchor),), commit=sources.history.head)


def _day_in(text: str) -> str:
    """Read `2020-03-01`, `2020/03/01`, `1 March 2020` or `Mar 1st, 2020`."""
    line = text.partition("\n")[0].lower()
    months = [n for n in range(1, 13) if re.search(rf"\b{month_abbr[n].lower()}", line)]
    day, year = re.search(r"\b(\d\d?)(?!\d)", line), re.search(r"\b\d{4}\b", line)
    spelled = f"{year[0]}-{months[0]:02}-{int(day[1]):02}" if months and day and year else ""
    return moment(str(day_in_path(line) or spelled))


def _days_added(folder: Checkout, paths: Sequence[str]) -> dict[str, str]:
    """Return the day of each file's first commit."""
    options = ("--diff-filter=A", "--no-renames", "--no-show-signature", "--relative", "-z")
    folders = {f":(literal){posixpath.dirname(path) or '.'}" for path in paths}
    log = folder.git("log", *options, "--name-only", "--format=/%as", "--", *folders) or b""
    days, day = {}, ""
    for entry in log.decode(errors="replace").split("\0"):
        if entry.startswith("/"):
            day = entry[1:]
        else:
            days[entry.strip()] = day
    return days


def _records(root: Path) -> list[str]:
    paths = markdown_files(root)
    if re.fullmatch(_FOLDER, root.resolve().name) and not (root / ".git").exists():
        return paths
    named = tuple(f"{posixpath.normpath(folder)}/" for folder in _named_folders(root))
    filed = [
        path
        for path in paths
        if path.startswith(named)
        or re.match(r"(?i)adr[-_]?\d", path.rpartition("/")[2])
        or any(re.fullmatch(_FOLDER, folder) for folder in path.split("/")[:-1])
    ]
    return filed or [path for path in paths if "/" not in path and path[0].isdecimal()]


def _named_folders(root: Path) -> Iterator[str]:
    for name, pattern in _SETTINGS.items():
        with suppress(PumiceError, UnicodeError):
            settings = read_file(root / name).decode("utf-8-sig")
            yield from re.findall(pattern, re.sub(r"\\+", "/", settings))


def _opening(text: str, limit: int) -> str:
    """Return the paragraphs that fit. They are filtered first, or half a credential would pass."""
    if len(text) <= limit or len(text := redact(text).text) <= limit:
        return text
    start = text[: limit - 3]
    return (start.rpartition("\n\n")[0] or start) + "\n\n…"
