"""The files and identifiers that a memory without evidence is tied to by naming them."""

from collections.abc import Iterable

from pumice.code.names import ANYWHERE, MAX_NAMES, Name, names_in_text, parse_names
from pumice.privacy.credentials import redact
from pumice.records.drafts import Draft
from pumice.records.model import ACTIVE, PERSONAL, Revision
from pumice.records.verdict import CheckedCode
from pumice.workspace.workspace import Workspace
lazy from pumice.privacy.addresses import private_places


def todays_names(
    space: Workspace, revision: Revision, known: CheckedCode | None = None
) -> tuple[str, ...]:
    """Return the names in a revision's text that the code has, as they are stored."""
    words = _words(revision)
    if space.is_served:
        # A search would tell the holder of a token which words are in the code, and where.
        checked = known.names if known else ()
        return tuple(str(name) for name, check in checked if check.holds and name.word in words)
    return tuple(str(_shareable(name)) for name in space.sources.names.find(words)[:MAX_NAMES])


def search_together(space: Workspace, batch: Iterable[Draft | Revision]) -> None:
    """Look for a whole batch's names in one pass, so that `todays_names` need not."""
    if not space.is_served:
        space.sources.names.find({word for item in batch for word in _words(item)})


def places_of_names(space: Workspace) -> list[tuple[str, str]]:
    """Return (path, memory) for the files in which memories' names were last seen."""
    return [
        (path, ref)
        for stored, ref in space.index.handles("name")
        for name in parse_names([stored])
        for path in space.sources.names.places(name)
    ]


def named_in(space: Workspace, path: str) -> list[str]:
    """Return the memories that a change to this file may leave with a vanished name."""
    return [ref for place, ref in places_of_names(space) if place == path]


def _words(item: Draft | Revision) -> list[str]:
    is_personal = item.personal if isinstance(item, Draft) else item.project == PERSONAL
    if is_personal or item.evidence or item.status != ACTIVE:
        return []
    return names_in_text(f"{item.title or ''}\n{item.body or ''}")


def _shareable(name: Name) -> Name:
    """Drop a place such as hosts/10.0.0.5.yml, which would keep the note from being published."""
    is_private = private_places(str(name)) or redact(str(name)).kinds
    return name._replace(path=ANYWHERE) if is_private else name
