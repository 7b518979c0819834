"""A memory's searchable text, and its handles: the exact values that it is looked up by."""

from collections.abc import Iterator, Sequence

from pumice.code.anchors import mentioned_paths
from pumice.code.quotes.quote import Quote
from pumice.code.ties import Tie, parse_ties
from pumice.ranking.index import Document
from pumice.records.cues import literal_of
from pumice.records.history import History, is_edited
from pumice.records.layout import BUILT_IN
from pumice.records.memory_text import wording
from pumice.records.model import ACTIVE, PERSONAL, Mark, Revision


def document_of(ref: str, revisions: Sequence[Revision], history: History) -> Document:
    """Return the text to index. A fork is found by either side."""
    first = revisions[0]
    records = [copy.record for copy in history.copies]
    copies = [r for r in records if isinstance(r, Revision)] or revisions
    claims = [f"{r.key} {r.value}" for r in revisions if r.key]
    ties = _ties(revisions, history)
    return Document(
        key=ref,
        title=first.title,
        body="\n\n".join(dict.fromkeys([*(revision.body for revision in revisions), *claims])),
        aliases=tuple({revision.title for revision in revisions} - {first.title}),
        tags=tuple(dict.fromkeys(tag for revision in copies for tag in revision.tags)),
        date=first.created[:10],
        kind=first.kind,
        paths=tuple(dict.fromkeys(tie.target for tie in ties)),
        properties=" ".join(dict.fromkeys(tie.text for tie in ties if isinstance(tie, Quote))),
        cues=tuple(dict.fromkeys(cue for revision in revisions for cue in revision.when)),
    )


def handles_of(history: History) -> Iterator[tuple[str, str]]:
    """Yield (kind, handle)."""
    for id in (history.memory, *history.heads, *history.knowledge.replaced):
        yield "id", id
    for _, vault in history.missing:
        if not history.knowledge.erased:
            yield "missing from", vault
    has_text = history.overtaken or not all(isinstance(c.record, Mark) for c in history.copies)
    if history.knowledge.erased and has_text:
        yield "state", "erased"
    if history.knowledge.erased and history.project != PERSONAL:
        yield "erased", history.memory
    if history.pins:
        yield "state", "pinned"
    if history.awaits_keeping:
        yield "state", "learned"
    for revision, copies in history.versions:
        # What was written on this machine is in the built-in vault too.
        if all(copy.vault != BUILT_IN for copy in copies):
            if is_edited(revision):
                yield "revised elsewhere", f"{revision.id} {revision.digest}"
            elif revision.replaces:
                yield "revised elsewhere", revision.id
        if revision.document:
            yield "document", revision.document
    versions = [*history.versions, *history.earlier_versions]
    active = [revision for revision, _ in versions if revision.status == ACTIVE]
    for revision in active:
        yield "wording", wording(revision.body)
        if revision.key:
            yield "key", revision.key
        for path in mentioned_paths(f"{revision.title}\n{revision.body}"):
            yield "mention", path
        for literal in filter(None, map(literal_of, revision.when)):
            yield "literal", literal
        for glob in revision.applies_to:
            yield "glob", glob
    for tie in (ties := _ties(active, history)):
        yield "anchor", tie.path
    if not ties and not any(revision.applies_to for revision in active):
        yield "state", "untied"
    for record in _with_confirmations(active, history):
        for name in record.names:
            yield "name", name


def _ties(revisions: Sequence[Revision], history: History) -> list[Tie]:
    records = _with_confirmations(revisions, history)
    return [tie for record in records for tie in parse_ties(record.evidence, record.anchors)]


def _with_confirmations(revisions: Sequence[Revision], history: History) -> list[Revision | Mark]:
    ids = {revision.id for revision in revisions}
    confirmed = [mark for mark in history.marks("confirm") if ids.intersection(mark.revisions)]
    return [*revisions, *confirmed]
