"""How long a hook may go on judging memories.

What is not judged in time is left out. A verdict itself never depends on the limit.
"""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import takewhile
from math import inf

_end: ContextVar[float] = ContextVar("end", default=inf)


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    token = _end.set(time.monotonic() + seconds)
    try:
        yield
    finally:
        _end.reset(token)


def seconds_left() -> float:
    """Return infinity outside a `time_limit`."""
    return _end.get() - time.monotonic()


def in_time[T](items: Iterable[T]) -> Iterator[T]:
    """Yield items until the time is up."""
    return takewhile(lambda _: seconds_left() > 0, items)
