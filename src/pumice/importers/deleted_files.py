"""The files that were deleted from a source since this machine last imported it."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from pumice.importers.items import ImportedMemory, ImportItem
from pumice.memory.export import Skipped
from pumice.records.drafts import Draft
from pumice.records.model import digest_of
from pumice.workspace.journal_state import NoteState
from pumice.workspace.workspace import Workspace

# Here a file is a memory, and deleting it is how one is taken back. A decision record that is
# missing may only be on another branch.
_TOOLS = ("claude-memory", "basic-memory")


@contextmanager
def deleted_items(
    space: Workspace, tool: str, path: Path, items: Sequence[ImportItem]
) -> Iterator[list[ImportedMemory]]:
    """Give the items that are gone. If the block succeeds, note which ones the source has now."""
    if tool not in _TOOLS:
        yield []
        return
    # Another machine, or another folder, may have files that this source never had.
    name = digest_of(tool, space.project.key, str(space.project.checkout.root), str(path.resolve()))
    present: dict[str, list[Any]] = {
        f.identity: [f.source, digest_of(f.draft.body or ""), f.created, f.draft.personal]
        for f in items
        if isinstance(f, ImportedMemory)
    }
    texts = {digest for _, digest, _, _ in present.values()}
    unreadable = {item.source for item in items if isinstance(item, Skipped)}
    with closing(NoteState(space.home.state, scratch=space.dry_run)) as state:
        gone = []
        for identity, row in (state.import_sources.get(name) or {}).items():
            source, digest, created, personal = row
            if source in unreadable or digest in texts:
                # A renamed file's memory goes on under the old name.
                present.setdefault(identity, row)
            elif identity not in present:
                item = ImportedMemory(source, identity, Draft("", personal=personal), created)
                gone.append(item._replace(doubt="It was deleted from the source"))
        yield gone
        state.import_sources.put(present, name)
