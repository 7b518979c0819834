"""Several serving processes behind one address, as one interpreter can use only one core.

Connections are dealt out in turn. Left to accept from a shared socket, the first worker to wake
would take a whole burst of them, and clients keep their connections. uvicorn's own workers do
that, and also go on serving after their parent is killed.
"""

import multiprocessing
import os
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from itertools import cycle
from typing import Any

from pumice.errors import InvalidInput

Serve = Callable[[socket.socket], None]
_MOST_BY_DEFAULT = 4


def worker_count(asked: int | None) -> int:
    if sys.platform == "linux":
        return asked or min(len(os.sched_getaffinity(0)), _MOST_BY_DEFAULT)
    # Windows has no `send_fds`, and macOS may drop a connection that is closed while in transit.
    if asked not in (None, 1):
        raise InvalidInput("Several workers need Linux", hint="Leave out --workers.")
    return 1


def deal(listener: socket.socket, serve: Serve, count: int, ready: Callable[[], None]) -> None:
    """Have `count` processes `serve` until interrupted, then wait for their requests in flight."""
    # Signals close the listener, as an exception inside `accept` could strand its client.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: listener.close())
    with ExitStack() as stack:
        workers = [_Worker(serve) for _ in range(count)]
        for worker in workers:
            stack.callback(worker.wait)
        for worker in workers:
            stack.callback(worker.dismiss)
        stack.callback(listener.close)
        for worker in workers:
            worker.wait_until_ready()
        ready()
        for worker in cycle(workers):
            try:
                with listener.accept()[0] as connection:
                    worker.give(connection)
            except OSError as error:
                if listener.fileno() < 0:
                    return
                # A client may be gone before its turn.
                if not isinstance(error, ConnectionError):
                    raise


class _Worker:
    def __init__(self, serve: Serve) -> None:
        self._serve = serve
        self._start()

    def give(self, connection: socket.socket) -> None:
        """Hand the connection over, to a new process if the last one has died."""
        try:
            self._send(connection)
        except ConnectionError:
            self.dismiss()
            self._start()
            self.wait_until_ready()
            self._send(connection)

    def wait_until_ready(self) -> None:
        self._channel.recv(1)

    def dismiss(self) -> None:
        self._channel.close()

    def wait(self) -> None:
        self._process.join()

    def _send(self, connection: socket.socket) -> None:
        if sys.platform == "linux":
            socket.send_fds(self._channel, [b"."], [connection.fileno()])

    def _start(self) -> None:
        self._channel, theirs = socket.socketpair()
        with theirs:
            spawn = multiprocessing.get_context("spawn")
            self._process = spawn.Process(target=_work, args=(self._serve, theirs))
            self._process.start()


class _Dealt(socket.socket):
    """A worker's end of its channel, which the event loop takes for a listening socket."""

    def listen(self, backlog: int = 0, /) -> None:
        self.send(b".")

    def accept(self) -> tuple[socket.socket, Any]:
        if sys.platform == "linux":
            message, handles, _, _ = socket.recv_fds(self, 1, 1)
            if handles:
                return socket.socket(fileno=handles[0]), None
            if not message:
                # The dealer has stopped, or was killed.
                signal.raise_signal(signal.SIGTERM)
        raise BlockingIOError


def _work(serve: Serve, channel: socket.socket) -> None:
    with suppress(KeyboardInterrupt):
        serve(_Dealt(fileno=channel.detach()))
