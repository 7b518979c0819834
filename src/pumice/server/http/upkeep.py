"""What every serving process does in the background: erase forgotten text, and drop old ids."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from pumice.server.access import concealed
from pumice.server.backends.backend import Backend
from pumice.server.hindsight.operations import drop_old_operations

_ROUND_SECONDS = 2
_PRUNING_SECONDS = 3600


class Upkeep:
    """A node hears of a deletion only here, as it may never be asked about that project again."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._last_deletions: dict[str, str] = {}
        self._scrubbed: dict[str, str] = {}
        self._next_pruning = time.monotonic()

    def make_round(self) -> None:
        deletions, before = self._backend.deletions(), self._last_deletions
        self._last_deletions = deletions
        for key, deletion in deletions.items():
            # Scrub once deletions pause, or a long `forget` would rebuild the index each round.
            is_due = before.get(key) == deletion != self._scrubbed.get(key)
            if is_due and self._backend.scrub(key, deletion):
                self._scrubbed[key] = deletion
        if time.monotonic() >= self._next_pruning:
            drop_old_operations(self._backend.registry)
            self._next_pruning = time.monotonic() + _PRUNING_SECONDS


@contextmanager
def kept_up(backend: Backend) -> Iterator[None]:
    upkeep, over = Upkeep(backend), threading.Event()

    def work() -> None:
        was_failing = False
        while not over.wait(_ROUND_SECONDS):
            try:
                upkeep.make_round()
            except Exception as error:
                if not was_failing:
                    concealed(error)
                was_failing = True
            else:
                was_failing = False

    (thread := threading.Thread(target=work, daemon=True)).start()
    try:
        yield
    finally:
        over.set()
        thread.join(_ROUND_SECONDS)
