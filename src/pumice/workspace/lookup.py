"""From the ids that a caller types to memories."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from pumice.errors import Conflict, InvalidInput, NotFound
from pumice.records.ids import resolve_prefix
from pumice.records.model import REPOSITORY, reference
from pumice.records.reasons import Reason
from pumice.records.verdict import Verdict, statement
from pumice.workspace.workspace import Workspace
lazy from pumice.records.repository_format import moved_to


class Named(NamedTuple):
    """A memory, and the full ids by which the caller named it."""

    verdict: Verdict
    ids: frozenset[str]


def find(space: Workspace, prefix: str) -> Named:
    """Return the memory that has an id with this unique prefix."""
    typed = prefix.strip().lower()
    rows = space.index.handles("id", typed) if typed.isascii() and typed.isalnum() else []
    verdicts = {ref: space.verdict(ref) for ref in {ref for _, ref in rows}}
    found = {id: verdict for id, ref in reversed(rows) if (verdict := verdicts[ref])}
    if (id := resolve_prefix(prefix, found)) is None:
        raise NotFound(
            f"No memory of this project has the id {prefix[:40]!r}",
            hint="Run `pumice list --all` to see the ids.",
        )
    if space.repository_connection and (moved := _moved(space, found[id])):
        return Named(moved, frozenset(moved.heads))
    return Named(found[id], frozenset([id]))


def _moved(space: Workspace, verdict: Verdict) -> Verdict | None:
    """The ids of a memory that `publish` moved into the repository go on naming it."""
    id = verdict.reason == Reason.RETIRED and verdict.versions and moved_to(verdict.revision)
    return space.verdict(f"{REPOSITORY}/{id}") if id else None


def find_all(space: Workspace, prefixes: Sequence[str]) -> list[Named]:
    """Return each memory that the prefixes name, once."""
    if not prefixes:
        raise InvalidInput("No id was given", hint="Run `pumice list` to see the ids.")
    memories: dict[str, Named] = {}
    for verdict, ids in (find(space, prefix) for prefix in prefixes):
        ref = reference(verdict.history)
        memories[ref] = Named(verdict, ids | memories[ref].ids if ref in memories else ids)
    return list(memories.values())


def split_prefixes(
    space: Workspace, prefixes: Sequence[str], handoffs: Collection[str]
) -> tuple[set[str], list[str]]:
    """Return the handoffs that the prefixes name, and the prefixes that are left for memories."""
    named, others = set(), []
    for prefix in prefixes:
        if id := resolve_prefix(prefix, handoffs):
            # A prefix that starts a memory's id as well is refused here.
            memories = space.index.handles("id", prefix.strip().lower())
            resolve_prefix(prefix, [id, *(other for other, _ in memories)])
            named.add(id)
        else:
            others.append(prefix)
    return named, others


def require_current(named: Named) -> None:
    """Refuse unless the caller named the current revisions, and so has seen what they replace."""
    verdict, ids = named
    heads = set(verdict.heads)
    agreeing = len({statement(version.revision) for version in verdict.versions}) == 1
    as_one = agreeing and heads == {version.revision.id for version in verdict.versions}
    if ids == heads or not heads or (as_one and ids <= heads):
        return
    if as_one and verdict.revision.typed and ids == {verdict.history.memory}:
        return
    current = " ".join(verdict.heads)
    cause = "is not the current revision" if ids - heads else "is only one side of a fork"
    if min(ids - heads or ids) in verdict.history.knowledge.succeeded:
        cause += " here, as it is about other code than this checkout's"
    raise Conflict(
        f"{min(ids - heads or ids)} {cause}",
        hint=f"Read `pumice show {verdict.heads[0]}`, then name {current}.",
    )
