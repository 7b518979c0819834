"""Architecture decision records, in the forms of Nygard, adr-tools and MADR."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pumice.importers.documents import (
    Document,
    each_document,
    markdown_files,
    moment,
    short_title,
)
from pumice.importers.findings import Finding, Item, wrong_path
from pumice.memory.drafts import Draft
from pumice.memory.records import ACTIVE, MAX_BODY, RETIRED
from pumice.memory.sharing.exporting import Skipped
from pumice.memory.workspace import Workspace
from pumice.privacy.credentials import redact

_FOLDER = r"(?i)adrs?|(architectur(e|al)[-_ ])?decision(s|[-_ ](records|log))"
_NUMBER = r"(?i)(?:adr[-_ ]?)?0*(\d+)"
_OTHER_FORMATS = (".adoc", ".rst", ".txt", ".mdx")
# adr-tools long spelled it "superceded".
_ENDED = r"\b(super[sc]eded|deprecated|rejected|obsolete|withdrawn|replaced|abandoned|retired)\b"
_UNDECIDED = r"\W*(proposed|draft|pending|open|wip|in review|under \w+)\b"
# Beyond this, a record would crowd everything else out of a recall.
_LONG = 2000


def read(space: Workspace, path: Path) -> Iterator[Finding]:
    """Read the records in a repository, or in its folder of records."""
    paths = _records(path)
    if not paths:
        raise wrong_path(
            path,
            "a repository or folder with decision records",
            "a repository that has a folder such as docs/adr, or the folder of records itself",
        )
    found = list(each_document(path, paths, lambda document: [document]))
    documents = [document for document in found if isinstance(document, Document)]
    yield from (skipped for skipped in found if isinstance(skipped, Skipped))
    for records in sorted({(path / record).parent for record in paths}):
        others = (file for file in sorted(records.glob("*")) if file.suffix in _OTHER_FORMATS)
        yield from (Skipped(f.relative_to(path).as_posix(), "It is not Markdown") for f in others)
    overruled = {name for document in documents for name in _superseded_by(document)}
    folder = path.resolve()
    top = next((f for f in (folder, *folder.parents) if (f / ".git").exists()), None)
    for document in documents:
        file = folder / document.path
        place = file.relative_to(top).as_posix() if top else f"{file.parent.name}/{file.name}"
        yield decision(document, place, overruled=_name(document, document.stem) in overruled)


def _records(root: Path) -> list[str]:
    named = ""
    with suppress(OSError, UnicodeError):
        named = Path((root / ".adr-dir").read_text(encoding="utf-8-sig").strip()).as_posix() + "/"
    paths = markdown_files(root)
    if re.fullmatch(_FOLDER, root.resolve().name) and not (root / ".git").exists():
        return paths
    filed = [
        path
        for path in paths
        if (named and path.startswith(named))
        or any(re.fullmatch(_FOLDER, folder) for folder in path.split("/")[:-1])
    ]
    return filed or [path for path in paths if "/" not in path and re.match(_NUMBER, path)]


def decision(document: Document, place: str, *, overruled: bool) -> Item | Skipped:
    """Return the memory of one record. `place` is where a reader finds the whole of it."""
    status = _status(document)
    outcome = document.section(r"(\d+\.? )?(the )?decisions?( outcome)?")
    is_numbered = re.match(_NUMBER, document.stem)
    is_template = re.fullmatch(r"(?i)[\d_-]*(adr[-_])?template([-_](bare|minimal))*", document.stem)
    if is_template or not (outcome or (is_numbered and document.body) or status):
        return Skipped(document.path, "It is not a decision record")
    ended = overruled or _has_ended(status)
    if not ended and re.match(_UNDECIDED, status.lower()):
        return Skipped(document.path, "It is only proposed")
    text = document.body if len(document.body) <= _LONG else outcome or document.body
    footer = f"\n\nRecorded in {place}."
    title = re.sub(r"(?i)^\[?(adr[-_ ]?\d+\]?[.:\s–—-]*|\d+[.:] +)", "", document.title)
    draft = Draft(
        _opening(text, MAX_BODY - len(footer)) + footer,
        short_title(title),
        "decision",
        tags=["adr"],
        status=RETIRED if ended else ACTIVE,
    )
    created = moment(_field(document, "date")[:10]) or document.created
    return Item(document.path, place, draft, created)


def _status(document: Document) -> str:
    return document.text("status") or document.section("status") or _field(document, "status")


def _field(document: Document, name: str) -> str:
    """Return the value of a line such as `Date: …`, `* **Status:** …` or `| Status | … |`."""
    found = re.search(rf"(?im)^[-*|>_ ]{{0,8}}{name}[*_ ]{{0,8}}[:|][*_ ]*(.*)", document.body)
    return found[1] if found else ""


def _has_ended(status: str) -> bool:
    """Tell by the status's own words: a link's text is the title of another record."""
    words = re.sub(r"\[[^][]*\]\([^()]*\)|~~[^~]*~~", "", status.lower())
    words = re.sub(r"(?m)\b(super[sc]edes|amends|replaces)\b.*|\bpartial?ly \w+", "", words)
    return bool(re.search(_ENDED, words))


def _superseded_by(document: Document) -> Iterator[tuple[str, str]]:
    """Yield the records that this one supersedes, since people forget to mark the old one."""
    status = _status(document)
    if re.match(_UNDECIDED, status.lower()) or re.search(r"(?i)^\W*(rejected|withdrawn)", status):
        return
    claims = re.findall(r"(?im)(?:^|[.,;(] ?)[-* ]{0,4}super[sc]edes\b[:* ]*(.*)", status)
    for claim in (*claims, *document.texts("supersedes")):
        link = re.search(r"\]\((?:\./)?([^()/]*)\)", claim)
        if name := _name(document, link[1] if link else claim.lstrip("[")):
            yield name


def _name(beside: Document, text: str) -> tuple[str, str] | None:
    """Return the folder and the number that a file name or a mention stands for."""
    number = None if re.match(r"\d{4}-\d\d-\d\d", text) else re.match(_NUMBER, text)
    return number and (beside.path.rpartition("/")[0], number[1])


def _opening(text: str, limit: int) -> str:
    """Return the paragraphs that fit. They are filtered first, or half a credential would pass."""
    if len(text) <= limit or len(text := redact(text).text) <= limit:
        return text
    start = text[: limit - 3]
    return (start.rpartition("\n\n")[0] or start) + "\n\n…"
