"""A retirement inherits the title and properties of what it retires, which others may not know."""

from collections.abc import Iterable

from pumice.memory.guidance import sealed
from pumice.memory.records import Record, Revision

_TITLE = "Retired memory"


def tells_more(retirement: Revision, told: Iterable[Record]) -> bool:
    """Tell whether a retirement repeats anything that none of these records says."""
    return all(_inherited(r) != _inherited(retirement) for r in told if isinstance(r, Revision))


def bare(retirement: Revision) -> Revision:
    """Return the retirement with its reason, and none of the words that it inherited."""
    blank = retirement._replace(key="", value="", tags=(), anchors=(), context="", metadata=())
    return sealed(blank._replace(title=_TITLE, auto_title=True))


def _inherited(r: Revision) -> tuple[object, ...]:
    return r.title, r.key, r.value, r.tags, r.anchors, r.context, r.metadata
