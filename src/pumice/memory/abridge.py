"""Giving a memory that is too long for a budget as its title, its id and one passage."""

from collections.abc import Callable, Sequence

from pumice.memory.results import Hit
from pumice.memory.text import hit_text
from pumice.privacy.fence import cost
lazy from pumice.ranking.excerpts import Excerpter

LONG_BYTES = 600
"""A text up to this size is about as cheap as its abridgement."""


def within_room(hits: Sequence[Hit], query: str, room: int) -> list[Hit]:
    """Abridge as few hits as it takes to fit them all in `room` bytes."""
    return longest_that_fit(hits, [abridged(hit, query, room) for hit in hits], _size, room)


def longest_that_fit[T](
    whole: Sequence[T], short: Sequence[T], size: Callable[[T], int], room: int
) -> list[T]:
    """Take the short form of every item, then in turn the whole one wherever there is room."""
    chosen, spare = list(short), room - sum(map(size, short))
    for n, item in enumerate(whole):
        if (more := size(item) - size(chosen[n])) <= spare:
            chosen[n], spare = item, spare - more
    return chosen


def short_text(hit: Hit, query: str) -> str:
    """Return what stands in for a memory's text where that has no room."""
    is_long = len(hit.body.encode()) > LONG_BYTES
    return hit_text(abridged(hit, query, _size(hit)) if is_long else hit)


def abridged(hit: Hit, query: str, room: int) -> Hit:
    """Keep only the passage that matches the query, unless that would save nothing."""
    passage = Excerpter(query).best_excerpt(hit.body)
    short = hit._replace(body=passage, abridged=True)
    if (excess := _size(short) - room) > 0:
        kept = passage.encode()[: -excess - len("…".encode())]
        short = short._replace(body=f"{kept.decode(errors='ignore')}…")
    return min(hit, short, key=_size)


def _size(hit: Hit) -> int:
    return cost(hit_text(hit))
