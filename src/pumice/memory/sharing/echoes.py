"""Marks repeated in the user's own vault, for a project that has another connection.

Machines that still read the project's earlier notes there learn that they were replaced. And as
nobody else can write there, an `erase` that arrives that way is known to be the user's.
"""

from collections.abc import Collection, Iterator, Sequence

from pumice.memory.mounts import place_of
from pumice.memory.records import PERSONAL, Mark, Revision, derived_id, reference
from pumice.memory.sharing.outbox import ECHO, MARK, Entry
from pumice.memory.workspace import Workspace
from pumice.memory.writing import render

_PREFIX = "echo of "


def echoes(
    space: Workspace, records: Sequence[Revision | Mark], shared: Collection[str]
) -> Iterator[Entry]:
    """Yield the entries for new records, of which those in `shared` go to the project's vault."""
    if (own := space.second_vault) is None:
        return
    for record in records:
        matters = record.mark == "erase" if isinstance(record, Mark) else record.replaces
        if record.project == PERSONAL or not matters:
            continue
        history = space.catalog.history(reference(record))
        if isinstance(record, Mark):
            copies = space.catalog.copies(reference(record))
            is_owed = record.id in shared or any(copy.vault == own.id for copy in copies)
            mark = record._replace(project=space.project.key)
        else:
            is_owed = history is not None and own.id in {v for _, v in history.knowledge.held}
            mark = withdrawal(record, space.project.key)
        if is_owed:
            id, path = _PREFIX + record.id, place_of(mark)
            yield Entry(id, ECHO, mark.project, mark.memory, own.id, path, render(mark))


def origin_of(echo: Entry) -> Entry:
    """Return an entry that stands for the record which gave rise to an echo."""
    return echo._replace(id=echo.id.removeprefix(_PREFIX), kind=MARK)


def withdrawal(revision: Revision, project: str) -> Mark:
    """Return the mark that tells what a revision replaces, and nothing of its text."""
    id = derived_id("withdraw", revision.id)
    mark = Mark(id, revision.memory, project, "withdraw", revision.created)
    return mark._replace(revisions=revision.replaces, author=revision.author)
