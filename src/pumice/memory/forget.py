"""Erasing a memory's text from everywhere in reach. Only ids are left, in an `erase` mark."""

import os
import sqlite3
from collections.abc import Collection, Sequence
from contextlib import closing
from pathlib import Path

from pumice.database import discard_database, transaction
from pumice.errors import PumiceError
from pumice.files import discard_staged
from pumice.memory.erasures import Erasures
from pumice.memory.history import History
from pumice.memory.index.catalog import Catalog
from pumice.memory.lookup import find_all
from pumice.memory.mounts import BUILT_IN, OWN_INDEX
from pumice.memory.outside.outbox import held_by_other_banks
from pumice.memory.records import PERSONAL, Copy, Mark, reference
from pumice.memory.results import Forgotten
from pumice.memory.saving import bank_delivery, save
from pumice.memory.sharing.connections import be_patient
from pumice.memory.sharing.delivery import present_key
from pumice.memory.workspace import Workspace


def forget(space: Workspace, ids: Sequence[str] | None, *, clear_bank: bool = False) -> Forgotten:
    """Erase the named memories, or with None all of the project's. Personal ones must be named."""
    be_patient(space.mounts)
    if ids is None:
        histories = [v.history for v in space.verdicts() if v.history.project != PERSONAL]
    else:
        found = find_all(space, ids) if ids or not clear_bank else []
        histories = _with_twins(space, [named.verdict.history for named in found])
    copies = [copy for history in histories for copy in _erasable(space, history)]
    result = Forgotten(
        forgotten=[history.memory for history in histories],
        files=[space.location(copy) for copy in copies],
        shared=sorted({space.mount(c.vault).label for c in copies if c.vault != BUILT_IN}),
        diagnostics=[],
    )
    if bank := bank_delivery(space):
        if clear_bank or any(map(bank.may_hold, histories)):
            result.shared.append(f"{'all of ' * clear_bank}the {bank.link.label}")
        bank.expect_erasure(histories, copies, clear=clear_bank)
        if not histories:
            bank.run()
    if not held_by_other_banks(space, bank.link.id if bank else "").isdisjoint(result.forgotten):
        space.notice("A bank that this project used before may still have the text.")
    if histories and not space.dry_run:
        # The marks go first: a crash then leaves the memories retired, and the next write purges.
        save(space, Erasures(space).begin(histories))
        _purge(space, copies, set(map(reference, histories)))
    for vault in {copy.vault for copy in copies} & space.survey.unreachable.keys():
        label = space.mount(vault).label
        space.notice(f"{label} still has the text. Run `pumice retry` when it is back.")
    bank = None if space.dry_run else bank_delivery(space)
    if bank and any(standing.stale for standing in bank.standings().values()):
        space.notice(f"The {bank.link.label} still has text to erase. Run `pumice retry`.")
    if any(_is_beyond_reach(space, history) for history in histories):
        space.notice("A vault that this project was connected to before may still have the text.")
    return result._replace(diagnostics=space.diagnostics())


def finish_erasing(space: Workspace, refs: Sequence[str]) -> None:
    """Purge erased revisions that a crash left or that came back, and those erased elsewhere."""
    erasures = Erasures(space)
    copies = [copy for ref in refs for copy in erasures.to_purge(ref)]
    copies = [copy for copy in copies if copy.vault not in space.survey.unreachable]
    if emptied := {*space.catalog.unscrubbed(), *(reference(copy.record) for copy in copies)}:
        _purge(space, copies, emptied)


def _is_beyond_reach(space: Workspace, history: History) -> bool:
    """Tell whether a current text was shared, but through none of the present connections."""
    key = present_key(space, history.project)
    present = {mount.id for mount in space.mounts if key in mount.projects}
    shared = [(id, vault) for id, vault in history.knowledge.held if vault != BUILT_IN]
    return bool({id for id, _ in shared} - {id for id, vault in shared if vault in present})


def _with_twins(space: Workspace, histories: Sequence[History]) -> list[History]:
    """Add the typed notes of the same text, which go by the same id."""
    found = {reference(history): history for history in histories}
    for history in histories:
        for ref in (ref for id in history.heads for ref in space.catalog.find("id", id)):
            twin = space.catalog.history(ref)
            if twin and (twin.project == PERSONAL) == (history.project == PERSONAL):
                found[ref] = twin
    return list(found.values())


def _purge(space: Workspace, copies: Sequence[Copy], refs: Collection[str]) -> None:
    """Delete the files, and every trace of these memories' text in the indexes."""
    discard_staged(space.home.vault)
    for copy in copies:
        try:
            if copy.vault not in space.survey.unreachable:
                space.mount(copy.vault).store.delete(copy.path)
        except PumiceError as error:
            if copy.vault == BUILT_IN:
                raise
            space.survey.unreachable[copy.vault] = error
    ids = {copy.record.id for copy in copies}
    if unsent := [entry for entry in space.waiting() if entry.id in ids]:
        space.outbox.update(remove=unsent)
    if len(space.mounts) > 1 or unsent:
        space.outbox.scrub()
    try:
        space.survey.record({}, copies)
        with transaction(space.catalog.db):
            emptied = space.catalog.unscrubbed()
            for history in filter(None, map(space.catalog.history, emptied)):
                ids.update(id for _, id in history.knowledge.erased)
            refs = {*refs, *emptied}
            space.catalog.set_unscrubbed([])
            space.catalog.search.scrub()
        busy = space.catalog.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    except sqlite3.Error:
        busy = True
    if busy or space.catalog.scratch:
        _discard_index(space, space.catalog_file)
    _discard_other_catalogs(space, refs)
    from pumice.memory.pages.home import refresh_home
    from pumice.memory.pages.replaceable import unlink_memories

    try:
        unlink_memories(space, ids)
        refresh_home(space, only_if_present=True)
    except (PumiceError, sqlite3.Error) as error:
        space.notice(f"A page may still show the title: {error}")
    # Any page that search has read may have named them.
    for file in space.home.cache.glob(f"notes/{OWN_INDEX}*.sqlite"):
        _discard_index(space, file)


def _erasable(space: Workspace, history: History) -> list[Copy]:
    return [
        copy
        for copy in space.catalog.copies(reference(history))
        if not (isinstance(copy.record, Mark) and copy.record.mark == "erase")
    ]


def _discard_other_catalogs(space: Workspace, refs: Collection[str]) -> None:
    """Every project's catalog holds the personal memories, and an older one may hold any."""
    for file in space.catalog_file.parent.glob("*.sqlite"):
        if file == space.catalog_file:
            continue
        try:
            with closing(Catalog(file, scratch=False)) as other:
                holds = any(map(other.history, refs))
        except (sqlite3.Error, PumiceError):
            holds = True
        if holds:
            _discard_index(space, file)


def _discard_index(space: Workspace, file: Path) -> None:
    discard_database(file)
    # Windows does not delete a file that is open.
    if os.path.exists(file):
        space.notice(f"The index {file} may still hold the text. Delete it when no Pumice runs.")
