"""Erasing a memory or a handoff from everywhere in reach. Only ids are left, in an `erase` mark."""

import sqlite3
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from pumice.code.old_code import OldCode
from pumice.errors import PumiceError, StorageError
from pumice.memory.erasures import Erasures
from pumice.memory.forget_handoffs import (
    HandoffFile,
    as_history,
    by_name,
    handoff_files,
    queue_marks,
)
from pumice.memory.results import Forgotten
from pumice.records.history import History
from pumice.records.layout import BUILT_IN
from pumice.records.model import PERSONAL, REPOSITORY, Copy, Mark, digest_of, owner_of, reference
from pumice.sharing.bank.outbox import held_by_other_banks
from pumice.sharing.deliver import present_key
from pumice.sharing.save import bank_delivery, save
from pumice.system.database import transaction
from pumice.system.files import discard_staged, write_file
from pumice.workspace.connections import be_patient
from pumice.workspace.handoffs import erased_ids, scrub_handoffs
from pumice.workspace.lookup import find_all, split_prefixes
from pumice.workspace.scrub_indexes import scrub_memory_indexes, scrub_note_indexes
from pumice.workspace.workspace import Workspace
lazy from pumice.pages.purge import purge
lazy from pumice.records.repository_format import moved_to
lazy from pumice.sharing import repository


def forget(space: Workspace, ids: Sequence[str] | None, *, clear_bank: bool = False) -> Forgotten:
    """Erase the named memories and handoffs, or with None all but the personal memories."""
    be_patient(space.mounts)
    files = handoff_files(space)
    files.update(by_name(space, files))
    handoffs = {file.id for file in files}
    if ids is None:
        spared = [PERSONAL] if space.repository_connection else [PERSONAL, REPOSITORY]
        histories = [v.history for v in space.verdicts() if v.history.project not in spared]
    else:
        handoffs, ids = split_prefixes(space, ids, handoffs)
        found = find_all(space, ids) if ids or not (clear_bank or handoffs) else []
        histories = _with_identical_notes(space, [named.verdict.history for named in found])
    copies = [copy for history in histories for copy in _erasable(space, history)]
    if in_repository := [copy for copy in copies if copy.vault == REPOSITORY]:
        for copy in in_repository:
            repository.as_indexed(space, copy)
        space.notice("Git's history keeps whatever was committed in .pumice/.")
    notes = sorted(file for file in files if file.id in handoffs)
    places = _places(copies, notes)
    result = Forgotten(
        forgotten=[*(history.memory for history in histories), *sorted(handoffs)],
        handoffs=sorted(handoffs),
        files=[str(space.mount(vault).store.file(path) or path) for vault, path in places],
        shared=sorted({space.mount(vault).label for vault, _ in places if vault != BUILT_IN}),
        diagnostics=[],
    )
    if bank := bank_delivery(space):
        if clear_bank or any(map(bank.may_hold, histories)):
            result.shared.append(f"{'all of ' * clear_bank}the {bank.connection.label}")
        bank.expect_erasure(histories, copies, clear=clear_bank)
        if not histories:
            bank.run()
    if not held_by_other_banks(space, bank.connection.id if bank else "").isdisjoint(
        result.forgotten
    ):
        space.notice("A bank that this project used before may still have the text.")
    disconnected: set[str] = set()
    if result.forgotten and not space.dry_run:
        erased = [*histories, *(as_history(space, id) for id in handoffs)]
        marks = Erasures(space).begin([h for h in erased if h.project != REPOSITORY])
        if handoffs:
            queue_marks(space, marks, handoffs)
            disconnected = scrub_handoffs(space, handoffs) - {mount.id for mount in space.mounts}
        # The marks go first: a crash then leaves the memories retired, and the next write purges.
        save(space, marks)
        _purge(space, copies, notes, set(map(reference, erased)))
    for vault in {vault for vault, _ in places} & space.scan.unreachable.keys():
        label = space.mount(vault).label
        space.notice(f"{label} still has the text. Run `pumice retry` when it is back.")
    bank = None if space.dry_run else bank_delivery(space)
    if bank and any(owed.stale for owed in bank.all_owed().values()):
        space.notice(f"The {bank.connection.label} still has text to erase. Run `pumice retry`.")
    if disconnected or any(_is_beyond_reach(space, history) for history in histories):
        space.notice("A vault that this project was connected to before may still have the text.")
    return result._replace(diagnostics=space.diagnostics())


def finish_erasing(space: Workspace, refs: Sequence[str]) -> None:
    """Purge erased revisions that a crash left or that came back, and those erased elsewhere."""
    erasures = Erasures(space)
    copies = [copy for ref in refs for copy in erasures.to_purge(ref)]
    copies = [copy for copy in copies if space.is_reachable(copy.vault)]
    emptied = {*space.index.unscrubbed(), *(reference(copy.record) for copy in copies)}
    left = _erased_handoffs(space)
    notes = [
        file
        for file in left
        if space.is_reachable(file.vault) and erasures.is_own(reference(as_history(space, file.id)))
    ]
    if notes:
        ids = {file.id for file in notes}
        notes += (file for file in by_name(space, left) if file.id in ids)
    # Sync may have deleted a handoff's file first, which leaves its text in pages and indexes.
    receipt = _receipt_file(space)
    is_scrubbed = receipt.is_file() and receipt.read_bytes() == _receipt(space, left)
    if emptied or notes or not is_scrubbed:
        _purge(space, copies, notes, emptied)


def _erased_handoffs(space: Workspace) -> list[HandoffFile]:
    erased = erased_ids(space)
    return sorted(file for file in handoff_files(space) if file.id in erased) if erased else []


def _receipt_file(space: Workspace) -> Path:
    return space.home.state / "scrubbed" / space.project.key


def _receipt(space: Workspace, left: Sequence[HandoffFile]) -> bytes:
    """Return a digest of the erased ids and their remaining files. A new one calls for a scrub."""
    return digest_of(*sorted(erased_ids(space)), *(file.path for file in left)).encode()


def _places(copies: Sequence[Copy], notes: Sequence[HandoffFile]) -> list[tuple[str, str]]:
    return [(vault, path) for vault, path, _ in (*copies, *notes)]


def _is_beyond_reach(space: Workspace, history: History) -> bool:
    """Tell whether a current text was shared, but through none of the present connections."""
    key = present_key(space, history.project)
    present = {mount.id for mount in space.mounts if key in mount.projects}
    shared = [(id, vault) for id, vault in history.knowledge.held if vault != BUILT_IN]
    return bool({id for id, _ in shared} - {id for id, vault in shared if vault in present})


def _with_identical_notes(space: Workspace, histories: Sequence[History]) -> list[History]:
    """Add the typed notes of the same text, which go by the same id, and what a move left."""
    found = {reference(history): history for history in histories}
    for history in histories:
        for ref in (ref for id in history.heads for ref in space.index.find("id", id)):
            other = space.index.history(ref)
            if other and owner_of(other) == owner_of(history):
                found[ref] = other
    in_repository = {history.memory for history in histories if history.project == REPOSITORY}
    for other in space.index.histories() if in_repository else ():
        if other.project != REPOSITORY and any(
            moved_to(r) in in_repository for r, _ in other.versions
        ):
            found[reference(other)] = other
    return list(found.values())


def _purge(
    space: Workspace, copies: Sequence[Copy], notes: Sequence[HandoffFile], refs: Collection[str]
) -> None:
    """Delete the files, and every trace of their text in pages and indexes."""
    discard_staged(space.home.vault)
    OldCode(space.old_code).forget(ref.rpartition("/")[2] for ref in refs)
    for vault, path in _places(copies, notes):
        try:
            if space.is_reachable(vault):
                space.mount(vault).store.delete(path)
        except PumiceError as error:
            if vault == BUILT_IN:
                raise
            space.give_up_on(vault, error)
    ids = {*(copy.record.id for copy in copies), *(file.id for file in notes)}
    if unsent := [entry for entry in space.waiting() if entry.id in ids]:
        space.outbox.update(remove=unsent)
    if len(space.mounts) > 1 or unsent:
        space.outbox.scrub()
    receipt = b""
    try:
        space.scan.record({}, copies)
        if notes:
            # The index has the name of any copy that was filed outside its folder.
            space.scan.refresh(thorough=True)
        scrub_handoffs(space, ids)
        receipt = _receipt(space, _erased_handoffs(space))
        with transaction(space.index.db):
            emptied = space.index.unscrubbed()
            for history in filter(None, map(space.index.history, emptied)):
                ids.update(id for _, id in history.knowledge.erased)
            refs = {*refs, *emptied}
            space.index.set_unscrubbed([])
            space.index.search.scrub()
        busy = space.index.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    except sqlite3.Error:
        busy = True
    scrub_memory_indexes(space, refs, discard_own=busy or space.index.scratch)
    try:
        purge(space, ids)
    except (PumiceError, sqlite3.Error) as error:
        space.notice(f"A page may still show the title: {error}")
    scrub_note_indexes(space)
    with suppress(StorageError):
        write_file(_receipt_file(space), receipt)


def _erasable(space: Workspace, history: History) -> list[Copy]:
    return [
        copy
        for copy in space.index.copies(reference(history))
        if not (isinstance(copy.record, Mark) and copy.record.mark == "erase")
    ]
