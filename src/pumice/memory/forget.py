"""Erasing a memory's text from everywhere in reach. Only ids are left, in an `erase` mark."""

import sqlite3
from collections.abc import Collection, Sequence
from contextlib import closing

from pumice.database import discard_database, transaction
from pumice.memory.authorship import sign
from pumice.memory.catalog import Catalog
from pumice.memory.history import History
from pumice.memory.lookup import find_all
from pumice.memory.records import PERSONAL, Copy, Mark, reference
from pumice.memory.results import Forgotten
from pumice.memory.saving import save
from pumice.memory.workspace import Workspace


def forget(space: Workspace, ids: Sequence[str] | None) -> Forgotten:
    """Erase the named memories, or with None all of the project's. Personal ones must be named."""
    if ids is None:
        histories = [v.history for v in space.verdicts() if v.history.project != PERSONAL]
    else:
        histories = [named.verdict.history for named in find_all(space, ids)]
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
        purge(space, copies)
    return result


def purge(space: Workspace, copies: Sequence[Copy]) -> None:
    """Delete the files, and every trace of their text in the indexes."""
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
    _discard_other_catalogs(space, {reference(copy.record) for copy in copies})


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
