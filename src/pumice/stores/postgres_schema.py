"""The tables, as migrations. A released one is never edited: add another at the end."""

from pumice.errors import Unavailable
from pumice.stores.postgres_pool import Pool

MIGRATIONS = (
    """
    CREATE TABLE pumice_entries (
        kind text, name text, value text NOT NULL, PRIMARY KEY (kind, name)
    );
    INSERT INTO pumice_entries VALUES ('server', 'id', to_json(gen_random_uuid()));
    CREATE TABLE pumice_trees (
        project text PRIMARY KEY, serial bigint NOT NULL, head text NOT NULL
    );
    CREATE TABLE pumice_cursors (
        project text, serial bigint, name text NOT NULL UNIQUE, PRIMARY KEY (project, serial)
    );
    CREATE TABLE pumice_notes (
        project text, path text COLLATE "C", note bytea NOT NULL, stamp bigint NOT NULL,
        serial bigint NOT NULL, writer text NOT NULL, PRIMARY KEY (project, path)
    );
    CREATE INDEX pumice_feed ON pumice_notes (project, serial)
    """,
)


def migrate(pool: Pool) -> None:
    """Apply what is missing, in one transaction that other starting nodes wait for."""
    with pool.link() as link, link.transaction():
        link.execute("SELECT pg_advisory_xact_lock(hashtextextended('pumice schema', 0))")
        link.execute(
            "CREATE TABLE IF NOT EXISTS pumice_migrations"
            " (version integer PRIMARY KEY, applied timestamptz NOT NULL DEFAULT now())"
        )
        [(version,)] = link.execute("SELECT coalesce(max(version), 0) FROM pumice_migrations")
        if version > len(MIGRATIONS):
            raise Unavailable(
                f"The database's schema is version {version},"
                f" which is newer than this Pumice's {len(MIGRATIONS)}",
                hint="Upgrade Pumice on this machine.",
            )
        for number, statements in enumerate(MIGRATIONS[version:], version + 1):
            link.execute(statements)
            link.execute("INSERT INTO pumice_migrations VALUES (%s)", [number])
