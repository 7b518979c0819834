"""One import: read a source, save what is new, and account for every item."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from pumice.errors import InvalidInput
from pumice.importers.deleted_files import deleted_items
from pumice.importers.into_memory import MemoryImport
from pumice.importers.items import Family, ImportedHandoff, ImportedMemory, ImportItem, JournalItem
from pumice.memory.export import Skipped
from pumice.memory.handoff_drafts import admit_handoff
from pumice.memory.write import write
from pumice.privacy.credentials import redact
from pumice.records.handoff_format import HandoffNote
from pumice.records.model import Revision, derived_id
from pumice.sharing.save import save, save_handoff
from pumice.workspace.handoffs import ever_closed, filed_in
from pumice.workspace.outbox import BLOCKED, QUEUED
from pumice.workspace.workspace import Workspace
lazy from pumice.importers.into_journal import import_journal

Progress = Callable[[int, int], None]
"""Hears how many items are done, and how many there are: 0 while the source is being read."""

_BATCH = 250


class Imported(NamedTuple):
    """Counts are of source items. `titles` names those that are imported."""

    imported: int
    unchanged: int
    skipped: list[Skipped]
    titles: list[str]
    redactions: list[str]
    diagnostics: list[str]


def import_from(space: Workspace, tool: str, path: Path, progress: Progress) -> Imported:
    """Import what `tool` keeps at a path. An import that is cut short goes on at the next run."""
    reader = import_module(f"pumice.importers.sources.{tool.replace('-', '_')}")

    def read(_: Workspace) -> list[ImportItem]:
        items: list[ImportItem] = []
        for item in reader.read(space, path):
            items.append(item)
            progress(len(items), 0)
        return items

    items = space.read(read)
    with deleted_items(space, tool, path, items) as gone:
        run = _Run(space, tool, [*items, *gone], progress)
        run.save_memories()
    run.save_journal()
    return run.result()


class _Run:
    def __init__(
        self, space: Workspace, tool: str, items: Sequence[ImportItem], progress: Progress
    ) -> None:
        self._space = space
        self._tool = tool
        self._items = items
        self._progress = progress
        self._done = self._unchanged = 0
        self._skipped = [item for item in items if isinstance(item, Skipped)]
        self._total = len(items) - len(self._skipped)
        self._titles: list[str] = []
        self._redactions: list[str] = []
        self._publications: list[str] = []

    def save_memories(self) -> None:
        memories = [item for item in self._items if isinstance(item, ImportedMemory | Family)]
        handoffs = [item for item in self._items if isinstance(item, ImportedHandoff)]

        def save_all(space: Workspace) -> None:
            planner = MemoryImport(space, self._tool)
            # The workspace starts again if its index fails, and so resumes after the last batch.
            while batch := memories[self._done : self._done + _BATCH]:
                self._save_batch(planner, batch)
            self._redactions += planner.redactions
            self._save_handoffs(handoffs)

        write(self._space, save_all)

    def save_journal(self) -> None:
        if not (entries := [item for item in self._items if isinstance(item, JournalItem)]):
            return
        memories = {
            f.source.partition("#")[0] for f in self._items if isinstance(f, ImportedMemory)
        }
        filed = import_journal(self._space, self._tool, entries, memories, self._redactions)
        for entry, outcome in filed:
            if isinstance(outcome, Skipped):
                self._skipped.append(outcome)
            elif outcome:
                self._titles.append(redact(entry.source).text)
            else:
                self._unchanged += 1
            self._advance(1)

    def result(self) -> Imported:
        for state, step in ((BLOCKED, "status"), (QUEUED, "retry")):
            if count := self._publications.count(state):
                self._space.notice(f"Saved here, but {state}: {count:,}. Run `pumice {step}`.")
        skipped = [Skipped(*(redact(text).text for text in entry)) for entry in self._skipped]
        redactions = list(dict.fromkeys(self._redactions))
        counts = len(self._titles), self._unchanged
        return Imported(*counts, skipped, self._titles, redactions, self._space.diagnostics())

    def _save_batch(self, planner: MemoryImport, batch: Sequence[ImportedMemory | Family]) -> None:
        outcomes = [outcome for item in batch for outcome in planner.outcomes(item)]
        revisions = [outcome for outcome in outcomes if isinstance(outcome, Revision)]
        receipts = save(self._space, revisions) if revisions else {}
        self._publications += (receipt.publication for receipt in receipts.values())
        self._titles += (revision.title for revision in revisions)
        self._skipped += (outcome for outcome in outcomes if isinstance(outcome, Skipped))
        self._unchanged += outcomes.count(None)
        self._advance(len(batch))

    def _save_handoffs(self, handoffs: Iterable[ImportedHandoff]) -> None:
        space, keys = self._space, self._space.project.keys
        filed = [found for mount in space.mounts for found in filed_in(space, mount)]
        known = {found.note.id for found in filed} | ever_closed(space, filed)
        for handoff in handoffs:
            if known.intersection(derived_id(self._tool, key, handoff.identity) for key in keys):
                self._unchanged += 1
            else:
                try:
                    known.add(self._save_handoff(handoff))
                except InvalidInput as error:
                    self._skipped.append(Skipped(handoff.source, error.message))
            self._advance(1)

    def _save_handoff(self, handoff: ImportedHandoff) -> str:
        draft, key = admit_handoff(self._space, handoff.request), self._space.project.key
        id, agent = derived_id(self._tool, key, handoff.identity), f"{self._tool} import"
        note = HandoffNote(id, key, handoff.created, "", agent, handoff.commit)._replace(
            title=draft.title,
            text=draft.text,
            anchors=handoff.anchors,
            order=int(datetime.fromisoformat(handoff.created).timestamp() * 1000),
            request=draft.digest,
        )
        placed = save_handoff(self._space, note)
        self._publications.append(placed.publication)
        self._titles.append(note.title)
        self._redactions += draft.redactions
        return id

    def _advance(self, count: int) -> None:
        self._done += count
        self._progress(self._done, self._total)
