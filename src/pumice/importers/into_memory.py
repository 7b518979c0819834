"""The revisions that a source's memories become, given what is here already. Nothing here writes.

An importer's revision has an id that follows from its text and from what it replaces. So any
machine can tell it from a person's, and no record of past imports is kept.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property

from pumice.errors import Conflict, LimitExceeded, PumiceError
from pumice.importers.items import Family, ImportedMemory
from pumice.importers.splitting import parts_of
from pumice.memory.export import Skipped
from pumice.privacy.credentials import redact, redacted_value
from pumice.records.drafts import admit_draft
from pumice.records.format import render
from pumice.records.history import History
from pumice.records.memory_text import default_title, sealed, wording
from pumice.records.model import ACTIVE, PERSONAL, RETIRED, Revision, derived_id, reference
from pumice.workspace.workspace import Workspace

ItemOutcome = Revision | Skipped | None
"""None stands for an item that is here already."""


class MemoryImport:
    """Plans the revisions of one import, and refuses two items that would be one memory."""

    def __init__(self, space: Workspace, tool: str) -> None:
        self._space = space
        self._tool = tool
        self._sources: dict[str, str] = {}
        self.redactions: list[str] = []

    def outcomes(self, item: ImportedMemory | Family) -> list[ItemOutcome]:
        """Return what becomes of each source item. A memory is imported whole or not at all."""
        try:
            return (
                self._import_memory(item)
                if isinstance(item, ImportedMemory)
                else self._import_family(item)
            )
        except PumiceError as error:
            return [Skipped(member.source, error.message) for member in _members(item)]

    def _import_memory(self, item: ImportedMemory) -> list[ItemOutcome]:
        """Import a text whole if it fits. One that was split before stays split."""
        index, blanks = self._space.index, self._blanks(item.identity, item)
        refs = [ref for blank in blanks for ref in index.find("document", blank.memory)]
        earlier = [*filter(None, map(index.history, dict.fromkeys(refs)))]
        whole = None if item.by_heading else self._memory(item.identity, item)[1]
        if item.doubt:
            ended = _retirements([*earlier, *filter(None, [whole])], item)
            return [*ended, Skipped(item.source, item.doubt)]
        if not earlier and not item.by_heading:
            with suppress(LimitExceeded):
                return [self._import_text(item, "")]
        if whole is not None:
            _require_unchanged(whole, ())
            earlier.append(whole)
        return self._import_parts(item, blanks[0].memory, earlier)

    def _import_parts(
        self, item: ImportedMemory, document: str, earlier: list[History]
    ) -> list[ItemOutcome]:
        """Import each part, and retire the memories of parts that the text no longer has."""
        # Redacted before it is cut, as half a credential would not be recognised.
        text, kinds = redact(item.draft.body or "")
        self.redactions += kinds
        outcomes: list[ItemOutcome] = []
        present: set[str] = set()
        for part in parts_of(item._replace(draft=item.draft._replace(body=text))):
            present.update(blank.memory for blank in self._blanks(part.identity, part))
            try:
                outcomes.append(self._import_text(part, document))
            except PumiceError as error:
                outcomes.append(Skipped(part.source, error.message))
        gone = [history for history in earlier if history.memory not in present]
        return [*outcomes, *_retirements(gone, item)] or [Skipped(item.source, "It has no text")]

    def _import_text(self, item: ImportedMemory, document: str) -> Revision | None:
        blank, history = self._memory(item.identity, item)
        new = self._revision(blank._replace(document=document), item)
        if history is not None:
            return self._successor(history, new, ())
        return None if self._is_said_elsewhere(new) or self._is_followed(new) else _with_id(new, ())

    def _import_family(self, family: Family) -> list[ItemOutcome]:
        """Import every revision that the source keeps of one memory, and its rival as a fork."""
        blank, history = self._memory(family.identity, family.members[0][0])

        def id_of(identity: str) -> str:
            return derived_id(blank.memory, identity)

        revisions = [
            self._revision(blank, item)._replace(
                id=id_of(item.identity), replaces=tuple(sorted(map(id_of, ancestors)))
            )
            for item, ancestors in family.members
        ]
        ids, known = {revision.id for revision in revisions}, _ids(history)
        outcomes: list[ItemOutcome] = [None if r.id in known else r for r in revisions]
        last = revisions[-1]
        is_linear = ids == {last.id, *last.replaces}
        rival = family.rival and _with_id(self._revision(blank, family.rival), last.replaces)
        if rival and rival.status == last.status and (rival.body == last.body or _retired(last)):
            rival = None
        if history is not None and ids - known:
            _require_unchanged(history, ids)
            if is_linear:
                outcomes[-1] = last._replace(replaces=tuple(sorted({*last.replaces, *known})))
        elif history is not None and is_linear and not rival:
            # Every id is known here, but a person may have edited the last one in the source.
            outcomes[-1] = self._successor(history, last, ids)
        if rival and rival.id in known:
            rival = None
        if rival and history is not None:
            _require_unchanged(history, ids)
        return [*outcomes, rival] if family.rival else outcomes

    def _blanks(self, identity: str, item: ImportedMemory) -> list[Revision]:
        """Return a blank revision for an identity, under each key that the project has had."""
        project = self._space.project
        owner = PERSONAL if item.draft.personal else project.key
        keys = [PERSONAL] if item.draft.personal else [project.key, *project.keys]
        return [Revision("", derived_id(self._tool, k, identity), owner, "", "") for k in keys]

    def _memory(self, identity: str, item: ImportedMemory) -> tuple[Revision, History | None]:
        """Return a blank revision of the memory that an identity stands for, and its history."""
        blanks = self._blanks(identity, item)
        if (first := self._sources.setdefault(blanks[0].memory, item.source)) != item.source:
            raise Conflict(f"It goes by the same name as {first}", hint="Rename one of them.")
        for blank in blanks:
            if (history := self._space.index.history(reference(blank))) is not None:
                if history.knowledge.erased:
                    raise Conflict("It was forgotten here", hint="Remember it anew.")
                return blank._replace(local=history.knowledge.local), history
        return blanks[0], None

    def _revision(self, blank: Revision, item: ImportedMemory) -> Revision:
        draft, redactions = admit_draft(item.draft)
        body, key = draft.body or "", draft.key or ""
        value = redacted_value(key, draft.value or "")
        self.redactions += [*redactions, *value.kinds]
        revision = blank._replace(
            title=draft.title or default_title(body),
            auto_title=not draft.title,
            body=body,
            kind=draft.kind or blank.kind,
            status=draft.status,
            tags=tuple(draft.tags or ()),
            key=key,
            value=value.text,
            learned=draft.learned,
            created=item.created,
            anchors=item.anchors,
            commit=item.commit,
            agent=f"{self._tool} import",
        )
        # A note over the limit must fail here, where it costs only itself.
        render(revision := sealed(revision))
        return revision

    def _successor(self, history: History, new: Revision, ours: Collection[str]) -> Revision | None:
        current = [version.revision for version in history.versions]
        # A decision record's anchor covers its status, which may change while its text does not.
        tied = [r for r in current if self._tool != "adr" or r.anchors == new.anchors]
        if any(_content(revision) == _content(new) for revision in tied):
            return None
        copies = self._space.index.copies(reference(history))
        was_imported = any(
            isinstance(r, Revision) and _content(r) == _content(new) for _, _, r in copies
        )
        # A machine whose copy of the source is behind must not undo what another brought in.
        is_behind = any(new.created < r.created and _content(r) != _content(new) for r in current)
        if was_imported and (is_behind or _is_changed_by_hand(history, ours)):
            return None
        _require_unchanged(history, ours)
        return _with_id(new, _ids(history))

    def _is_followed(self, new: Revision) -> bool:
        """Tell whether it is a renamed decision record, whose memory has followed it already."""
        return self._tool == "adr" and not self._holding.isdisjoint(new.anchors)

    @cached_property
    def _holding(self) -> set[str]:
        verdicts = (verdict for verdict in self._space.verdicts() if not verdict.reason)
        return {str(check.tie) for verdict in verdicts for check in verdict.code.checks}

    def _is_said_elsewhere(self, new: Revision) -> bool:
        """Tell whether another memory says the same, as it does after a file was renamed."""
        index = self._space.index
        histories = map(index.history, index.find("wording", wording(new.body)))
        return any(
            revision.digest == new.digest
            for history in histories
            if history and (history.project == PERSONAL) == (new.project == PERSONAL)
            for revision, _ in history.versions
            # Another part of the same text may be about to lose these words.
            if not new.document or new.document not in (revision.document, revision.memory)
        )


def _retirements(histories: Iterable[History], item: ImportedMemory) -> Iterator[Revision]:
    """Retire what an import saved, unless a person changed it or it came from a newer source."""
    for history in (history for history in histories if not _is_changed_by_hand(history, ())):
        old = history.versions[0].revision
        if not (_retired(old) or history.knowledge.erased or item.created < old.created):
            yield _with_id(
                sealed(old._replace(status=RETIRED, created=item.created)), _ids(history)
            )


def _members(item: ImportedMemory | Family) -> list[ImportedMemory]:
    if isinstance(item, ImportedMemory):
        return [item]
    return [*(member for member, _ in item.members), *filter(None, [item.rival])]


def _with_id(revision: Revision, replaces: Iterable[str]) -> Revision:
    """Give a revision the id that any machine would derive for it."""
    ids = tuple(sorted(replaces))
    return revision._replace(
        id=derived_id(revision.memory, revision.written_digest, *ids), replaces=ids
    )


def _ids(history: History | None) -> set[str]:
    return {*history.heads, *history.knowledge.replaced} if history else set()


def _retired(revision: Revision) -> bool:
    return revision.status != ACTIVE


def _content(revision: Revision) -> tuple[object, ...]:
    return revision.written_digest, revision.kind, revision.tags, revision.key, revision.value


def _is_changed_by_hand(history: History, ours: Collection[str]) -> bool:
    """Tell whether a person has revised, retired, edited or deleted the memory."""
    intact = {
        r.id
        for r, _ in history.versions
        if r.digest == r.written_digest and (r.id in ours or r.id == _with_id(r, r.replaces).id)
    }
    return not intact or intact != set(history.heads)


def _require_unchanged(history: History, ours: Collection[str]) -> None:
    if _is_changed_by_hand(history, ours):
        raise Conflict(
            f"Its memory, {history.memory}, has been changed here, and that change stands",
            hint="Revise the memory by hand.",
        )
