"""Sharing the brief's room among its sections."""

from collections.abc import Sequence
from typing import NamedTuple

from pumice.privacy.fence import cost

# Shares are parts of at least this, or a bank would get all the room where few sections exist.
_LEAST_TOTAL_WEIGHT = 12


class BriefSection(NamedTuple):
    """Items in order of merit, of which the first `pinned` must be shown if they can be."""

    heading: str
    weight: int
    """Its share of the room. With 0 it only gets what is left."""
    items: Sequence[str]
    pinned: int = 0
    ids: Sequence[str] = ()
    """The id of each item, if they are records."""
    shorter: Sequence[Sequence[str]] = ()
    """Shorter wordings of all the items, the shortest first."""


def share_of(weight: int, sections: Sequence[BriefSection], room: int) -> int:
    total = sum(section.weight for section in sections if section.items)
    return room * weight // max(total, _LEAST_TOTAL_WEIGHT)


def lay_out(sections: Sequence[BriefSection], room: int) -> list[dict[int, str]]:
    """Return, for each section, the wording of each item that has room, by its index.

    Pins come first, then each section's share. What is spare goes to the sections in their order.
    """
    chosen: list[dict[int, str]] = [{} for _ in sections]
    spent = [0] * len(sections)

    def fill(n: int, allowance: int, count: int | None = None) -> None:
        """Name as many items as fit, before any is given at length."""
        section, picks = sections[n], chosen[n]
        for wordings in (*section.shorter, section.items):
            for item, text in enumerate(wordings[:count]):
                size = cost(text) - cost(picks.get(item, ""))
                size += 0 if picks else cost(section.heading)
                if 0 < size <= min(allowance - spent[n], room - sum(spent)):
                    picks[item] = text
                    spent[n] += size

    shares = [share_of(section.weight, sections, room) for section in sections]
    # Pins may borrow up to half of what the other sections would use.
    reserved = [
        min(share // 2, sum(map(cost, section.items)))
        for share, section in zip(shares, sections, strict=True)
    ]
    for n, section in enumerate(sections):
        fill(n, shares[n], section.pinned)
    for n, section in enumerate(sections):
        kept = [max(pair) for pair in zip(reserved, spent, strict=True)]
        fill(n, room - sum(kept) + kept[n], section.pinned)
    for allowances in (shares, [room] * len(sections)):
        for n, allowance in enumerate(allowances):
            fill(n, allowance)
    return chosen
