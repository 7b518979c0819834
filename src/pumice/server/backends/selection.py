"""Which backend a server uses. Only the chosen one is imported, as PostgreSQL is an extra."""

from pumice.server.backends.backend import Backend
lazy from pumice.server.backends.local.backend import LocalBackend
lazy from pumice.server.backends.postgres import PostgresBackend


def open_backend(database: str | None) -> Backend:
    """Return PostgreSQL at this URL, or without one this user's own memories."""
    if database:
        return PostgresBackend(database)
    return LocalBackend()
