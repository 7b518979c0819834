"""A project's memories and handoffs as a vault of their own, which `connect` can open."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pumice.errors import InvalidInput
from pumice.privacy.addresses import private_places
from pumice.records.audiences import Audience, Refusal, unjudged, why_not_share
from pumice.records.format import render
from pumice.records.handoff_format import path_of, render_handoff
from pumice.records.history import History
from pumice.records.layout import DEFAULT_ROOT, Mount, check_format, place_of, write_marker
from pumice.records.memory_text import sealed
from pumice.records.model import ACTIVE, PERSONAL, Mark, Revision, reference
from pumice.records.reasons import Reason
from pumice.sharing.refusals import bare_retirement, tells_more, withdrawal
from pumice.stores.folder import FolderStore
from pumice.workspace.connections import be_patient
from pumice.workspace.handoffs import filed_in, precedence
from pumice.workspace.workspace import Workspace


class Skipped(NamedTuple):
    """Something that an import or an export left out."""

    source: str
    reason: str


class Exported(NamedTuple):
    """Counts are of notes. `project` is the id under which `connect` finds them."""

    exported: int
    unchanged: int
    skipped: list[Skipped]
    vault: str
    project: str
    diagnostics: list[str]


def export(space: Workspace, folder: Path) -> Exported:
    """Add the project's records to the vault in a folder, whose notes stay as they are."""
    if folder.exists() and not folder.is_dir():
        raise InvalidInput(f"{folder} is not a folder", hint="Name a new or an existing folder.")
    store = FolderStore(folder)
    mount = Mount(str(store.root), store, DEFAULT_ROOT, space.project.keys, str(store.root))
    marked = check_format(mount)
    be_patient(space.mounts)
    notes, skipped = space.read(_notes)
    present = {path.casefold() for path in store.list(mount.root)}
    new, unchanged = {}, 0
    for place, note in notes.items():
        if (path := f"{mount.root}/{place}").casefold() not in present:
            new[path] = note
        elif store.read(path) == note:
            unchanged += 1
        else:
            skipped.append(Skipped(path, "The folder has another text at this path"))
    if count := sum(bool(private_places(note.decode())) for note in new.values()):
        space.notice(f"Notes that name a private address or home folder: {count:,}.")
    if not space.dry_run:
        store.create(new)
        if not marked:
            write_marker(mount)
    return Exported(
        len(new), unchanged, skipped, mount.label, space.project.id, space.diagnostics()
    )


def _notes(space: Workspace) -> tuple[dict[str, bytes], list[Skipped]]:
    """Write each record afresh, so that no annotation or added property goes with it."""
    key = space.project.key
    notes: dict[str, bytes] = {}
    skipped = []
    for history in space.index.histories():
        if history.project == PERSONAL:
            continue
        verdict = space.verdict(reference(history))
        refusal = why_not_share(Audience.EXPORT, verdict or unjudged(history))
        if refusal is Refusal.LOCAL_MEMORY:
            skipped += [Skipped(history.memory, "It was saved with --local")] if verdict else []
        elif refusal is Refusal.IN_REPOSITORY:
            skipped += [Skipped(history.memory, "It is in .pumice/")] if verdict else []
        elif refusal and verdict:
            skipped.append(Skipped(history.memory, f"It is {verdict.reason}: {verdict.detail}"))
        else:
            if verdict and verdict.reason != Reason.RETIRED and history.awaits_keeping:
                skipped.append(Skipped(history.memory, "It was learned, and nobody has kept it"))
            for record in _records(space, history):
                place, note = place_of(record := record._replace(project=key)), render(record)
                if notes.setdefault(place, note) != note and isinstance(record, Revision):
                    # Two people edited one revision, and the fork must arrive as a fork.
                    notes[f"{place.removesuffix('.md')} {record.digest[:8]}.md"] = note
    filed = [found for mount in space.mounts for found in filed_in(space, mount)]
    for found in sorted(filed, key=precedence, reverse=True):
        handoff = found.note._replace(project=key)
        notes[path_of(handoff)] = render_handoff(handoff)
    return notes, skipped


def _records(space: Workspace, history: History) -> Iterator[Revision | Mark]:
    """Yield a memory's marks, and those of its revisions that may go, past ones included."""
    refusal = partial(why_not_share, Audience.EXPORT, unjudged(history))
    copies, team = space.index.copies(reference(history)), space.destination(history.project)
    records = [copy.record for copy in copies]
    shared = {copy.record.id for copy in copies if team and copy.vault == team.id}
    past = {
        record.id: record
        for record in records
        if isinstance(record, Revision) and record.id in history.knowledge.replaced
        if refusal(record) is not Refusal.PRIVATE_PAST
    }
    revisions = [*past.values(), *(version.revision for version in history.versions)]
    unkept = [r for r in revisions if refusal(r, waived=[Refusal.ERASED]) is Refusal.UNKEPT]
    guidance = [r for r in revisions if r.status == ACTIVE and r not in unkept]
    if unkept and not guidance:
        return
    # Text that was corrected before it left is never sent.
    unsent = past.keys() - shared - history.knowledge.succeeded
    guidance = [revision for revision in guidance if revision.id not in unsent]
    for revision in revisions:
        if revision.id in unsent or refusal(revision) is Refusal.ERASED:
            continue
        is_unkept = revision in unkept
        revision = sealed(revision) if revision.typed else revision._replace(adopts="")
        if is_unkept:
            # Without this mark, the text that it replaces would pass for current.
            yield from [withdrawal(revision, history.project)] if revision.corrects else ()
        elif revision.status != ACTIVE and tells_more(revision, guidance):
            yield bare_retirement(revision)
        else:
            yield revision
    exported = {
        r.id for r in guidance if r.id not in history.knowledge.corrected and refusal(r) is None
    }
    for mark in (record for record in records if isinstance(record, Mark)):
        # A confirmation's quotes go only with the text that they are evidence of.
        if not mark.evidence or mark.id in shared or exported.intersection(mark.revisions):
            yield mark
