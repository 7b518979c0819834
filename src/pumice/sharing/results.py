"""What publishing returns. Attribute names are the keys of the JSON output."""

from typing import NamedTuple


class Publication(NamedTuple):
    id: str
    memory: str
    path: str
    file: str
    publication: str
    reason: str
    """Why it is blocked, and how to go on."""


class OutboxState(NamedTuple):
    queued: int
    blocked: int
    items: list[Publication]
    """The blocked ones."""


class Published(NamedTuple):
    results: list[Publication]
    outbox: OutboxState
    diagnostics: list[str]
