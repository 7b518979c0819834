"""Giving a memory that is too long for a budget as its title, its id and one passage."""

from collections.abc import Callable, Sequence

from pumice.memory.results import Hit
from pumice.memory.text import hit_text
from pumice.privacy.fence import cost
lazy from pumice.ranking.analysis import query_terms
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
        short = short._replace(body=trimmed(passage, query, excess))
    return min(hit, short, key=_size)


def trimmed(passage: str, query: str, excess: int) -> str:
    """Cut `excess` bytes: first the words before the query's first, then from the end."""
    words, wanted = passage.split(" "), set(query_terms(query))
    size = len(passage.encode()) - excess
    first = next((n for n, word in enumerate(words) if wanted.intersection(query_terms(word))), 0)
    for start in range(1, first + 1):
        passage = f"…{' '.join(words[start:])}"
        if len(passage.encode()) <= size:
            return passage
    return passage.encode()[: max(0, size - len("…".encode()))].decode(errors="ignore") + "…"


def _size(hit: Hit) -> int:
    return cost(hit_text(hit))
