"""Connections to PostgreSQL. Waits are bounded, and no error shows the password."""

import selectors
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.pq import TransactionStatus

from pumice.errors import InvalidInput, Unavailable

Link = psycopg.Connection[tuple[Any, ...]]

WAIT_SECONDS = 10
_SIZE = 16
_DEFAULTS = {
    "application_name": "pumice",
    "connect_timeout": "5",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "10000",
}
# The idle limits free the locks of a node that has hung.
_SESSION = f"""
    SET client_encoding = 'UTF8';
    SET default_transaction_isolation = 'read committed';
    SET lock_timeout = '{WAIT_SECONDS}s';
    SET statement_timeout = '30s';
    SET idle_in_transaction_session_timeout = '30s';
    SET idle_session_timeout = '120s';
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off'
"""


class Pool:
    """Opens connections as they are needed, so it is back as soon as the database is.

    psycopg_pool connects in the background, and so reports a wrong URL as a timeout with no cause.
    """

    def __init__(self, url: str) -> None:
        self._settings = _DEFAULTS | _parsed(url)
        self._idle: list[Link] = []
        self._slots = threading.BoundedSemaphore(_SIZE)
        self._thread = threading.local()

    def rows(self, query: str, values: Sequence[Any] | Mapping[str, Any]) -> list[tuple[Any, ...]]:
        with self.link() as link:
            return link.execute(query, values, binary=True).fetchall()

    @contextmanager
    def link(self) -> Iterator[Link]:
        """Lend a connection in autocommit mode.

        A thread that has one is given it again. So the holder of a lock never waits for a second
        connection, and cannot go on writing once its lock was lost with the first.
        """
        try:
            if held := getattr(self._thread, "link", None):
                yield held
            else:
                with self._lent() as link:
                    yield link
        except psycopg.DataError, psycopg.errors.ProgramLimitExceeded, UnicodeEncodeError:
            raise InvalidInput(
                "A name cannot be stored", hint="Use a shorter one, of printable characters."
            ) from None
        except psycopg.Error as error:
            problem = error.diag.message_primary or str(error).partition("\n")[0]
            if password := self._settings.get("password"):
                problem = problem.replace(password, "[redacted]")
            raise Unavailable(
                f"Cannot use the database: {problem.rstrip('.')}",
                hint="Check that PostgreSQL 14 or later is running, and the URL.",
            ) from None

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def _lent(self) -> Iterator[Link]:
        if not self._slots.acquire(timeout=WAIT_SECONDS):
            raise Unavailable("Every connection to the database is busy", hint="Try again.")
        link = None
        try:
            self._thread.link = link = self._reusable() or self._opened()
            yield link
        finally:
            self._thread.link = None
            if link is not None and link.info.transaction_status == TransactionStatus.IDLE:
                self._idle.append(link)
            elif link is not None:
                link.close()
            self._slots.release()

    def _reusable(self) -> Link | None:
        with suppress(IndexError):
            while _has_hung_up(link := self._idle.pop()):
                link.close()
            return link
        return None

    def _opened(self) -> Link:
        link = psycopg.connect(make_conninfo("", **self._settings), autocommit=True)
        try:
            link.execute(_SESSION)
        except psycopg.Error:
            link.close()
            raise
        return link


def _has_hung_up(link: Link) -> bool:
    """An idle connection has input only if the server closed it, so no query is needed."""
    with selectors.DefaultSelector() as selector:
        selector.register(link.fileno(), selectors.EVENT_READ)
        return bool(selector.select(0))


def _parsed(url: str) -> dict[str, str]:
    # libpq's own refusal quotes the URL.
    with suppress(psycopg.Error, ValueError):
        settings = {name: str(value) for name, value in conninfo_to_dict(url).items()}
        # An unescaped @ or / pushes part of a password into a field that errors do quote.
        spilled = any("@" in settings.get(name, "") for name in ("host", "port", "dbname"))
        if url.startswith(("postgresql://", "postgres://")) and not spilled:
            return settings
    raise InvalidInput(
        "The database's address is not a PostgreSQL URL",
        hint="Give it as postgresql://USER:PASSWORD@HOST/NAME, with the password percent-encoded.",
    )
