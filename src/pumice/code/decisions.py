"""What an anchor to a decision record rests on: its status, its decision, and its successors."""

from collections.abc import Mapping
from contextlib import suppress

from pumice.errors import InvalidNote
from pumice.notes.decision_records import overruled, with_title
from pumice.notes.decision_status import OUTCOME, ending_words, status_of
from pumice.notes.document import MarkdownFile, read_document


def essence(path: str, content: bytes) -> bytes:
    """Return the part of a record that cannot change while it stays true, whatever its layout."""
    if (record := _read(path, content)) is None:
        return content
    status = status_of(record)
    # A note such as "Superseded by 12" may be added anywhere.
    endings = ending_words(content.decode(errors="replace"))
    parts = (status.state, status.text, *endings, record.section(OUTCOME) or record.body)
    return " ".join(" ".join(parts).split()).encode()


def superseded(contents: Mapping[str, bytes]) -> list[str]:
    """Return the paths of the records that an import would retire for a link between them."""
    records = [record for path in contents if (record := _read(path, contents[path]))]
    return list(overruled(records, [*map(status_of, records)]))


def _read(path: str, content: bytes) -> MarkdownFile | None:
    with suppress(InvalidNote):
        return with_title(read_document(path, content.decode(errors="replace")))
    return None
