"""Which documents are decision records, and which of those another has superseded."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from pumice.notes.decision_status import OUTCOME, PARTLY_ENDED, UNDECIDED, RecordStatus
from pumice.notes.document import MarkdownFile
from pumice.notes.sections import sections

_NUMBER = r"(?i)(?!\d{4}-\d\d-\d\d)(?:adr[-_ ]?|#)?0*(\d+)"
_NOT_A_RECORD = (
    r"(?i)(?:[\d_-]|adr|x{3,}|n{3,}|yyyymmdd)*+"
    r"(?:(?:madr-|decision-record-)?template(?:[-_](?:bare|minimal|short|long))*|index|readme)"
)
_SECTION = (
    rf"(?i)(?:\d+\.? )?\W*(?:{OUTCOME}|(?:current |decision )?(?:status|state|date)(?:\W*:.*)?"
    r"|(?:context|problem|statement|background|summary|decision|drivers|considered|options"
    r"|and\b|the\b|[ &/])++)\W*"
)
_REFUSED = r"(?i)\W*(rejected|withdrawn|declined|abandoned|reverted|not )"


def with_title[T: MarkdownFile](record: T) -> T:
    """Take a leading `##` heading as the title, unless it opens a section such as `Context`."""
    first = next(iter(sections(record.body)), None)
    if record.heading or first is None or first.start:
        return record
    heading = first.trail[0][:500]
    is_telling = " " in heading or heading.casefold() in record.stem.casefold()
    if not is_telling or re.fullmatch(_SECTION, heading):
        return record
    body = re.sub(r"\A-{2,} *\n", "", record.body.partition("\n")[2])
    return record._replace(heading=heading, body=body.strip())


def is_record(document: MarkdownFile, status: RecordStatus) -> bool:
    if re.fullmatch(_NOT_A_RECORD, document.stem) or status.is_blank or not document.body:
        return False
    is_numbered = re.match(r"(?i)(adr[-_ ]?)?\d", document.stem)
    return bool(is_numbered or status.state or status.text or document.section(OUTCOME))


def overruled(documents: Sequence[MarkdownFile], statuses: Sequence[RecordStatus]) -> Iterator[str]:
    """Yield the records that are superseded by a link, as people forget to change the status."""
    named: dict[tuple[str, str], list[str]] = {}
    for document in documents:
        folder, number = posixpath.dirname(document.path), re.match(_NUMBER, document.stem)
        for name in {document.stem.casefold(), *([number[1]] if number else [])}:
            named.setdefault((folder, name), []).append(document.path)

    def other(source: str, reference: str) -> str:
        """A number that two records share, as a date can be, stands for neither."""
        target = unquote(reference).partition("#")[0] or reference
        folder, name = posixpath.split(posixpath.normpath(posixpath.join(source, "..", target)))
        stem, number = name.casefold().removesuffix(".md"), re.match(_NUMBER, name)
        found = named.get((folder, stem)) or named.get((folder, number[1] if number else ""), [])
        return found[0] if len(found) == 1 and found != [source] else ""

    states = {d.path: s.state for d, s in zip(documents, statuses, strict=True)}
    for document, status in zip(documents, statuses, strict=True):
        # A rejected or merely proposed record replaces nothing, even if it says "supersedes".
        was_refused = re.match(_REFUSED, status.text)
        is_decided = status.state not in ("", UNDECIDED)
        if is_record(document, status) and is_decided and not was_refused:
            olds = filter(None, (other(document.path, name) for name in status.supersedes))
            yield from (old for old in olds if states[old] != PARTLY_ENDED)
        news = filter(None, (other(document.path, name) for name in status.superseded_by))
        if status.state != PARTLY_ENDED and any(states[new] != UNDECIDED for new in news):
            yield document.path
