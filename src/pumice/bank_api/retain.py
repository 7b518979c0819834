"""A project as a bank, written to: retaining text, replacing documents, and clearing."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

from pumice.errors import InvalidInput
from pumice.memory.remember import remember
from pumice.memory.results import Saved
from pumice.notes.dates import parse_day
from pumice.privacy.admit import admit, checked_text
from pumice.privacy.credentials import redacted_value
from pumice.privacy.private_tags import without_private
from pumice.records.drafts import Draft, checked_items
from pumice.records.model import MAX_BODY, MAX_TITLE, PERSONAL, RETIRED, Origin, digest_of
from pumice.records.reasons import Reason
from pumice.records.verdict import Verdict
from pumice.workspace.workspace import Workspace

MAX_CONTENT = 1_000_000
_MAX_NAME = 2000
_MAX_METADATA = 50
# At four bytes a character, a part still fits the budget of a default recall.
_PART_LENGTH = 3000


class RetainedItem(NamedTuple):
    """What a client retains."""

    content: str
    tags: Sequence[str] = ()
    document: str = ""
    append: bool = False
    context: str = ""
    timestamp: str = ""
    metadata: Mapping[str, str] = {}


class Retention(NamedTuple):
    """Items that are admitted, as the drafts of each document; "" is no document."""

    drafts: dict[str, list[Draft]]
    replaced: set[str]


def admit_items(items: Iterable[RetainedItem]) -> Retention:
    """Refuse or admit the items. This needs no workspace, so a refusal leaves no trace."""
    retention = Retention({}, set())
    for item in items:
        document = stored_name("document id", item.document)
        if item.append and not document:
            raise InvalidInput("There is no document to append to", hint="Give a `document_id`.")
        content = checked_text("content", item.content, MAX_CONTENT, line=False)
        # Clients retain whole conversations, prompts included.
        if not (text := admit(without_private(content), [])):
            raise InvalidInput("The content is empty", hint="Say what should be remembered.")
        tags = stored_tags(item.tags)
        context = _masked(checked_text("context", item.context, _MAX_NAME))
        occurred = item.timestamp.strip() if parse_day(item.timestamp) else ""
        origin = Origin(document, 0, context, occurred, _pairs(item.metadata))
        drafts = retention.drafts.setdefault(document, [])
        drafts += [Draft(part, tags=tags, origin=origin) for part in _parts(text)]
        if document and not item.append:
            retention.replaced.add(document)
    return retention


def retain(space: Workspace, retention: Retention) -> list[Saved]:
    """Save all of it or none. A document's new parts are revisions of its old ones."""
    planned: list[Draft] = []
    for document, drafts in retention.drafts.items():
        if not document:
            planned += drafts
            continue
        old, first = parts_of(space, document), 0
        if document not in retention.replaced:
            first = 1 + max((v.revision.part for v in _not_retired(old)), default=-1)
            old = [verdict for verdict in old if verdict.revision.part >= first]
        for number, (draft, verdict) in enumerate(zip_longest(drafts, old), first):
            if draft is None:
                planned += _retirements([verdict])
                continue
            origin = draft.origin and draft.origin._replace(part=number)
            planned.append(
                draft._replace(origin=origin, supersedes=verdict.heads if verdict else ())
            )
    return remember(space, planned)


def clear(space: Workspace, document: str | None = None) -> int:
    """Retire the project's memories, or one document's, and return how many there were."""
    verdicts = space.verdicts() if document is None else parts_of(space, document)
    drafts = _retirements(verdicts)
    return len(remember(space, drafts)) if drafts else 0


def parts_of(space: Workspace, document: str) -> list[Verdict]:
    """Return a document's memories in order, the retired ones too."""
    verdicts = map(
        space.verdict, space.index.find("document", stored_name("document id", document))
    )
    return sorted(filter(None, verdicts), key=lambda v: (v.revision.part, v.history.memory))


def metadata_of(pairs: Iterable[str]) -> dict[str, str]:
    split = (pair.partition("=") for pair in pairs)
    return {name.replace("%3D", "=").replace("%25", "%"): value for name, _, value in split}


def stored_name(name: str, given: str, limit: int = _MAX_NAME) -> str:
    """Return a name as it is stored. Two that differ only in what is masked stay apart."""
    text = checked_text(name, given, limit)
    return text if (masked := _masked(text)) == text else f"{masked} ({digest_of(text)[:8]})"


def stored_tags(tags: Sequence[str]) -> list[str]:
    return [stored_name("tag", tag, MAX_TITLE).lstrip("#") for tag in tags]


def _masked(text: str) -> str:
    # A private place in a tag or an id would keep the whole memory from being shared.
    return admit(text, [], mask=True)


def _pairs(metadata: Mapping[str, str]) -> tuple[str, ...]:
    pairs = []
    for name in checked_items("metadata entries", list(metadata), _MAX_METADATA):
        value = redacted_value(name, checked_text("metadata", metadata[name], _MAX_NAME)).text
        name = checked_text("metadata name", name, MAX_TITLE)
        pairs.append(f"{_masked(name).replace('%', '%25').replace('=', '%3D')}={_masked(value)}")
    return tuple(pairs)


def _parts(text: str) -> Iterator[str]:
    """Yield the text whole if it fits in a memory, else cut at the widest breaks."""
    length = _PART_LENGTH if len(text.encode()) > MAX_BODY else MAX_BODY
    start = 0
    while start < len(text):
        end = start + length
        if end < len(text):
            breaks = (text.rfind(b, end - length // 2, end) for b in ("\n\n", "\n", "。", " "))
            end = next((at + 1 for at in breaks if at > 0), end)
        if part := text[start:end].strip():
            yield part
        start = end


def _not_retired(verdicts: Iterable[Verdict]) -> list[Verdict]:
    return [v for v in verdicts if v.reason != Reason.RETIRED and v.history.project != PERSONAL]


def _retirements(verdicts: Iterable[Verdict]) -> list[Draft]:
    return [
        Draft(supersedes=verdict.heads or [verdict.history.memory], status=RETIRED)
        for verdict in _not_retired(verdicts)
    ]
