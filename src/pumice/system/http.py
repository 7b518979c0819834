"""The one HTTP client: bounded in time and size, with no redirects and no proxies."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from pumice.errors import Unavailable
lazy from pumice.system.sockets import Endpoint

CALL_SECONDS = 3.0
MAX_REPLY_BYTES = 64 * 1024 * 1024

_deadline: ContextVar[float] = ContextVar("deadline", default=float("inf"))


@contextmanager
def deadline(seconds: float) -> Iterator[None]:
    """End every remote call that this thread or task makes within the block by one moment."""
    token = _deadline.set(min(_deadline.get(), time.monotonic() + seconds))
    try:
        yield
    finally:
        _deadline.reset(token)


def call_end() -> float:
    """Return the monotonic time by which a call that starts now must be over."""
    return min(_deadline.get(), time.monotonic() + CALL_SECONDS)


class Reply(NamedTuple):
    """A whole answer. Header names are in lower case."""

    status: int
    headers: Mapping[str, str]
    body: bytes


class ReplyTooLarge(Unavailable):
    """The server sent more than the caller will read."""


class Remote:
    """One server. Nothing is opened or checked before the first request, or kept open after it.

    `certificate` is a PEM file that replaces the system's authorities: the server's own, or the
    authority that issued that to the URL's host or to `alias`. `hint` is the next step when the
    server does not answer.
    """

    def __init__(self, url: str, *, certificate: str = "", alias: str = "", hint: str) -> None:
        self._url = url
        self._certificate = certificate
        self._alias = alias
        self._hint = hint
        self._endpoint: Endpoint | None = None

    def request(
        self,
        method: str,
        target: str,
        *,
        token: str = "",
        headers: Mapping[str, str] | None = None,
        body: bytes | None = None,
        limit: int = MAX_REPLY_BYTES,
    ) -> Reply:
        """Ask for a percent-encoded target beneath the URL. Any failure is Unavailable."""
        end = call_end()
        sent = dict(headers or {})
        if token:
            # http.client would quote the whole header in its own refusal.
            if not (token.isascii() and token.isprintable()):
                raise Unavailable(
                    "The key holds characters that no key has",
                    hint="Copy it again, then run `pumice connect`.",
                )
            sent["Authorization"] = f"Bearer {token}"
        endpoint = self._endpoint or Endpoint(self._url, self._certificate, self._hint, self._alias)
        self._endpoint = endpoint
        status, received, data = endpoint.exchange(method, target, sent, body, limit + 1, end)
        if len(data) > limit:
            raise ReplyTooLarge(
                f"{endpoint.name} sent more than {limit // 1024} KiB", hint=self._hint
            )
        return Reply(status, received, data)
