"""Dropping clients that never finish a request's headers, so that they keep nobody out.

uvicorn times a connection only while it is silent after an answer, and each one holds an open file.
"""

import asyncio
import socket
from typing import Any

from uvicorn.protocols.http.h11_impl import H11Protocol

MAX_HEADER_SECONDS = 10
ACCEPTED_AT_ONCE = 8
_BACKLOG = 1024


class Listener(socket.socket):
    """asyncio has one number for how many it accepts at once and how many may queue."""

    def listen(self, backlog: int = 0, /) -> None:
        super().listen(_BACKLOG)


def impatient_protocol(room: int) -> type[asyncio.Protocol]:
    """Return HTTP with a deadline for headers. Past `room` connections, the slowest gives way."""
    deadlines: dict[asyncio.Transport, asyncio.TimerHandle] = {}

    def excuse(transport: asyncio.Transport) -> None:
        if deadline := deadlines.pop(transport, None):
            deadline.cancel()

    class Impatient(H11Protocol):
        def connection_made(self, transport: Any) -> None:
            super().connection_made(transport)
            if len(self.connections) > room and (slowest := next(iter(deadlines), None)):
                excuse(slowest)
                slowest.abort()
            self._time_headers()

        def data_received(self, data: bytes) -> None:
            super().data_received(data)
            self._time_headers()

        def connection_lost(self, exc: Exception | None) -> None:
            excuse(self.transport)
            super().connection_lost(exc)

        def _time_headers(self) -> None:
            transport = self.transport
            if self.cycle and not self.cycle.response_complete:
                excuse(transport)
            elif transport not in deadlines:
                deadlines[transport] = self.loop.call_later(MAX_HEADER_SECONDS, transport.abort)

    return Impatient
