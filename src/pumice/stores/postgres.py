"""A Store over one project's rows in PostgreSQL."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from psycopg import Rollback

from pumice.stores.feed import NOTHING, Changes, FeedStore, stamp_of
from pumice.stores.port import NoSuchNote, NoteChanged, NoteExists, Stamp, checked_path
from pumice.stores.postgres_pool import Link, Pool

_CURSORS_KEPT = 10_000
_BATCH_BYTES = 8 * 1024 * 1024

# One statement sees one snapshot, so the cursor and the notes agree.
_CHANGES = """
    SELECT tree.head, since.serial IS NULL, note.path, note.stamp
    FROM pumice_trees tree
    LEFT JOIN pumice_cursors since ON since.project = tree.project AND since.name = %s
    LEFT JOIN LATERAL (
        SELECT path, stamp FROM pumice_notes
        WHERE project = tree.project AND serial > coalesce(since.serial, 0) OFFSET 0
    ) note ON true
    WHERE tree.project = %s
"""
_FETCH = """
    SELECT path, note FROM (
        SELECT path, note, place,
            sum(length(note)) OVER (ORDER BY place) - coalesce(length(note), 0) AS before
        FROM unnest(%s::text[]) WITH ORDINALITY AS wanted (path, place)
        LEFT JOIN LATERAL (
            SELECT note FROM pumice_notes WHERE project = %s AND path = wanted.path LIMIT 1
        ) found ON true
    ) sized WHERE coalesce(before, 0) < %s
"""
# The tree's row stays locked until the commit. Serials are therefore in commit order, which a
# sequence's are not, and no change can appear behind a cursor. A cursor is random, so that one
# from before a restored backup is unknown rather than wrong.
_ADVANCE = """
    WITH tree AS (
        INSERT INTO pumice_trees VALUES (%s, 1, gen_random_uuid()) ON CONFLICT (project)
        DO UPDATE SET serial = pumice_trees.serial + 1, head = excluded.head RETURNING *
    ) INSERT INTO pumice_cursors SELECT * FROM tree RETURNING serial
"""
# A note that is already there keeps its serial and writer.
_CREATE = """
    WITH new AS (
        SELECT * FROM unnest(%(paths)s::text[], %(notes)b::bytea[], %(stamps)s::bigint[])
        AS new (path, note, stamp)
    ), added AS (
        INSERT INTO pumice_notes SELECT %(project)s, path, note, stamp, %(serial)s, %(writer)s
        FROM new ON CONFLICT DO NOTHING
    ) SELECT path FROM new WHERE note <> (
        SELECT note FROM pumice_notes WHERE project = %(project)s AND path = new.path
    )
"""


class Tree:
    """What a node last saw of one project. Threads share it, and any one may update it."""

    listing = NOTHING


class PostgresStore(FeedStore):
    """`writer` is recorded with every note that is written."""

    def __init__(self, pool: Pool, project: str, writer: str, tree: Tree) -> None:
        super().__init__()
        self._pool, self._project, self._writer, self._tree = pool, project, writer, tree

    def changes(self, cursor: str) -> Changes:
        rows = self._pool.rows(_CHANGES, (cursor, self._project))
        if not rows:
            return NOTHING
        stamps = {path: stamp for _, _, path, stamp in rows if path is not None}
        return Changes(rows[0][0], rows[0][1], stamps)

    def create(self, notes: Mapping[str, bytes]) -> None:
        if paths := [*map(checked_path, notes)]:
            with self._writing() as (link, serial):
                self._insert(link, serial, paths, [*notes.values()])

    def replace(self, path: str, old: bytes, new: bytes) -> None:
        with self._writing() as (link, serial):
            if (held := self._take(link, path)) != old:
                raise NoSuchNote(path) if held is None else NoteChanged(path)
            self._insert(link, serial, [path], [new])

    def move(self, source: str, target: str) -> None:
        with self._writing(removes=True) as (link, serial):
            is_taken = self._fetch([checked_path(target)])[target] is not None
            if (note := self._take(link, source)) is None:
                raise NoSuchNote(source)
            if is_taken:
                raise NoteExists(target)
            self._insert(link, serial, [target], [note])

    def delete(self, path: str) -> None:
        with self._writing(removes=True) as (link, _):
            if self._take(link, path) is None:
                raise Rollback

    def _listing(self) -> Mapping[str, Stamp]:
        known = self._tree.listing
        self._tree.listing = listing = known.then(self.changes(known.cursor))
        return listing.stamps

    def _fetch(self, paths: Sequence[str]) -> dict[str, bytes | None]:
        return dict(self._pool.rows(_FETCH, ([*paths], self._project, _BATCH_BYTES)))

    @contextmanager
    def _writing(self, *, removes: bool = False) -> Iterator[tuple[Link, int]]:
        self._ahead = {}
        with self._pool.link() as link, link.transaction():
            [(serial,)] = link.execute(_ADVANCE, [self._project])
            yield link, serial
            link.execute(
                "DELETE FROM pumice_cursors WHERE project = %s AND serial < %s",
                (self._project, serial if removes else serial - _CURSORS_KEPT),
            )

    def _insert(
        self, link: Link, serial: int, paths: Sequence[str], notes: Sequence[bytes]
    ) -> None:
        values = {"paths": paths, "notes": notes, "stamps": [*map(stamp_of, notes)]}
        signature = {"project": self._project, "serial": serial, "writer": self._writer}
        if taken := link.execute(_CREATE, {**values, **signature}).fetchone():
            raise NoteExists(taken[0])

    def _take(self, link: Link, path: str) -> bytes | None:
        query = "DELETE FROM pumice_notes WHERE project = %s AND path = %s RETURNING note"
        row = link.execute(query, (self._project, checked_path(path))).fetchone()
        return row[0] if row else None
