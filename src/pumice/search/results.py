"""What search and read return. Attribute names are the keys of the JSON output."""

from typing import NamedTuple


class SearchResult(NamedTuple):
    """A note that was found."""

    path: str
    title: str
    excerpt: str
    score: float
    file: str
    memory: str
    """The memory's id, or "" for any other note."""
    signals: dict[str, float]
    """The parts of the score, when asked to explain it."""
    learned: bool = False
    """It is a memory that an agent saved unasked, and no person has kept."""


class Found(NamedTuple):
    results: list[SearchResult]
    diagnostics: list[str]


class NoteText(NamedTuple):
    """A note, or one section of it."""

    path: str
    title: str
    section: str
    text: str
    next_offset: int | None
    """Where to go on, if the text was cut to fit the budget."""
    sections: list[str]
    links: list[str]
    backlinks: list[str]
    file: str
    diagnostics: list[str]
    learned: bool = False
