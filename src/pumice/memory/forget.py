"""Erasing a memory's text from everywhere in reach. Only ids are left, in an `erase` mark."""

import sqlite3
from collections.abc import Collection, Sequence
from contextlib import closing

from pumice.database import discard_database, transaction
from pumice.files import discard_staged
from pumice.memory.authorship import sign
from pumice.memory.catalog import Catalog
from pumice.memory.history import History
from pumice.memory.lookup import find_all
from pumice.memory.mounts import BUILT_IN
from pumice.memory.records import PERSONAL, Copy, Mark, Revision, reference
from pumice.memory.results import Forgotten
from pumice.memory.saving import save
from pumice.memory.workspace import Workspace


def forget(space: Workspace, ids: Sequence[str] | None) -> Forgotten:
    """Erase the named memories, or with None all of the project's. Personal ones must be named."""
    if ids is None:
        histories = [v.history for v in space.verdicts() if v.history.project != PERSONAL]
    else:
        histories = _with_twins(space, [named.verdict.history for named in find_all(space, ids)])
    copies = [copy for history in histories for copy in _erasable(space, history)]
    result = Forgotten(
        forgotten=[history.memory for history in histories],
        files=[space.location(copy) for copy in copies],
        shared=[],
        diagnostics=space.diagnostics(),
    )
    if histories and not space.dry_run:
        signature = sign(space)
        # The marks go first: a crash then leaves the memories retired, and the next write purges.
        save(space, [signature.mark("erase", h)._replace(revisions=_ids(h)) for h in histories])
        _purge(space, copies, set(map(reference, histories)))
    return result


def finish_erasing(space: Workspace, refs: Sequence[str]) -> None:
    """Purge erased revisions that a crash left behind, or that have come back since."""
    copies = [copy for ref in refs for copy in _erased_here(space, ref)]
    if copies:
        _purge(space, copies, {reference(copy.record) for copy in copies})


def _with_twins(space: Workspace, histories: Sequence[History]) -> list[History]:
    """Add the typed notes of the same text, which go by the same id."""
    found = {reference(history): history for history in histories}
    for history in histories:
        for ref in (ref for id in history.heads for ref in space.catalog.find("id", id)):
            twin = space.catalog.history(ref)
            if twin and (twin.project == PERSONAL) == (history.project == PERSONAL):
                found[ref] = twin
    return list(found.values())


def _erased_here(space: Workspace, ref: str) -> list[Copy]:
    copies = space.catalog.copies(ref)
    erased = {
        id
        for vault, _, mark in copies
        if vault == BUILT_IN and isinstance(mark, Mark) and mark.mark == "erase"
        for id in mark.revisions
    }
    # A typed note may have been typed again, so it goes only when it is asked for.
    return [
        copy
        for copy in copies
        if isinstance(copy.record, Revision) and copy.record.id in erased and not copy.record.typed
    ]


def _purge(space: Workspace, copies: Sequence[Copy], refs: Collection[str]) -> None:
    """Delete the files, and every trace of these memories' text in the indexes."""
    discard_staged(space.home.vault)
    for copy in copies:
        space.mount(copy.vault).store.delete(copy.path)
    try:
        space.survey.record({}, copies)
        with transaction(space.catalog.db):
            space.catalog.search.scrub()
        busy = space.catalog.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    except sqlite3.Error:
        busy = True
    if busy:
        discard_database(space.catalog_file)
    _discard_other_catalogs(space, refs)


def _ids(history: History) -> tuple[str, ...]:
    return tuple(sorted({*history.heads, *history.knowledge.replaced}))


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
        except sqlite3.Error:
            holds = True
        if holds:
            discard_database(file)
