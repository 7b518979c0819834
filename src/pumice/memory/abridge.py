"""Giving a memory that is too long for a budget as its title, its id and one passage."""

from collections.abc import Sequence

from pumice.memory.results import Hit
from pumice.memory.text import hit_text
from pumice.privacy.fence import cost
lazy from pumice.ranking.excerpts import Excerpter


def within_room(hits: Sequence[Hit], query: str, room: int) -> list[Hit]:
    """Abridge as few hits as it takes to fit them all in `room` bytes, and the best ones last."""
    if sum(map(_size, hits)) <= room:
        return list(hits)
    chosen = [abridged(hit, query, room) for hit in hits]
    spare = room - sum(map(_size, chosen))
    for n, hit in enumerate(hits):
        if (more := _size(hit) - _size(chosen[n])) <= spare:
            chosen[n], spare = hit, spare - more
    return chosen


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
