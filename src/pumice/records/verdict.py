"""The one function that decides whether a memory is returned. Pure."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from pumice.code.anchors import Anchor, parse_anchor
from pumice.code.sources import Check
from pumice.records.history import History, Version
from pumice.records.layout import BUILT_IN
from pumice.records.model import ACTIVE, PERSONAL, Damage, Revision
from pumice.records.reasons import Reason

_BREAKS = (
    (Reason.SOURCE_CHANGED, "changed", "changed"),
    (Reason.SOURCE_MISSING, "missing", "is gone"),
)


class World(NamedTuple):
    """What a verdict depends on besides the memory's own history."""

    today: str
    reachable: Collection[str]
    unreachable: Collection[str]
    obscured: Collection[tuple[str, str]]
    """(vault, project), where an unreadable file might hide a retirement."""
    rivals: Callable[[Revision], Sequence[str]]
    """The other active memories that give this revision's key another value."""
    check: Callable[[Anchor, str], Check]
    former: str = ""
    """The vault that served the project before it had a connection of its own."""


class CheckedCode(NamedTuple):
    """One accepted set of anchors, with the result of checking each against the working tree."""

    commit: str = ""
    anchors: tuple[Anchor, ...] = ()
    checks: tuple[Check, ...] = ()

    @property
    def broken(self) -> list[tuple[Anchor, Check]]:
        pairs = zip(self.anchors, self.checks, strict=True)
        return [(anchor, check) for anchor, check in pairs if check.state != "match"]


class Verdict(NamedTuple):
    """A memory is returned when `reason` is empty."""

    history: History
    heads: list[str]
    versions: list[Version]
    reason: Reason = Reason.NONE
    detail: str = ""
    code: CheckedCode = CheckedCode()

    @property
    def revision(self) -> Revision:
        """Return the current revision of a memory that has one."""
        return self.versions[0].revision


def judge(history: History, world: World) -> Verdict | None:
    """Return the first reason to withhold a memory, if any; None when nothing of it is left."""
    heads, versions = history.heads, history.versions
    if _is_gone(history, heads, world):
        return None
    verdict = Verdict(history, heads, versions)
    problem = (
        _damage(history, world)
        or _erasure(history, heads)
        or _absence(history, heads, versions, world)
        or _fork_or_end(history, versions, world)
    )
    if problem:
        return verdict._replace(reason=problem[0], detail=problem[1])
    revisions = [version.revision for version in versions]
    verdict = verdict._replace(code=best_check(history, revisions, world))
    revision = verdict.revision
    if revision.key and (rivals := world.rivals(revision)):
        detail = f"{', '.join(rivals)} gives `{revision.key}` another value"
        return verdict._replace(reason=Reason.CONFLICT, detail=detail)
    for reason, state, wording in _BREAKS:
        broken = [c.anchor.target for _, c in verdict.code.broken if c.state == state]
        if broken:
            detail = f"{', '.join(broken)} {wording}"
            return verdict._replace(reason=reason, detail=detail)
    return verdict


def rivals_among(revision: Revision, histories: Sequence[History], today: str) -> list[str]:
    """Return the revisions of other active memories that give this one's key another value."""
    return sorted(
        claim.id
        for history in histories
        if (history.project == PERSONAL) == (revision.project == PERSONAL)
        and history.memory != revision.memory
        for claim, _ in history.versions
        if (claim.key == revision.key and claim.value != revision.value)
        and (claim.status == ACTIVE and not is_expired(claim, today))
        and not history.erasers(claim.id, claim.replaces)
    )


def is_expired(revision: Revision, today: str) -> bool:
    """A memory holds through the whole of its last day."""
    return "" < revision.expires < today


def statement(revision: Revision) -> tuple[str, ...]:
    """Return what a revision says: current revisions that agree in this count as one."""
    if revision.status != ACTIVE:
        return (revision.status,)
    return revision.digest, revision.key, revision.value, revision.expires


def _is_gone(history: History, heads: Sequence[str], world: World) -> bool:
    if any(copy.record.id in heads for copy in history.copies):
        return False
    expected = {
        id
        for id, vault in history.knowledge.held
        if vault in world.reachable or vault in world.unreachable
    }
    # After a teammate's `erase` our own copy remains, and is listed so that it can be forgotten.
    if history.knowledge.erased and history.last is None and not history.overtaken:
        return True
    return not history.overtaken and not expected


def _damage(history: History, world: World) -> tuple[Reason, str] | None:
    for vault, path, record in history.copies:
        if isinstance(record, Damage) and not record.hides_nothing:
            return Reason.DAMAGED, f"{path}: {record.problem}"
        if (vault, record.project) in world.obscured:
            return Reason.DAMAGED, "an unreadable file beside it might hide a retirement"
    return None


def _erasure(history: History, heads: Sequence[str]) -> tuple[Reason, str] | None:
    """Report an erased memory as retired. It would otherwise count as `deleted`, being gone."""
    if not history.knowledge.erased:
        return None
    records = (copy.record for copy in history.copies)
    replaces = {record.id: record.replaces for record in records if isinstance(record, Revision)}
    # Only a revision's own file lists its ancestors, so one whose file is gone cannot be tested.
    at_hand = (id for id in heads if id in replaces)
    if history.last is None and all(history.erasers(id, replaces[id]) for id in at_hand):
        return Reason.RETIRED, "it was erased on another machine"
    return None


def _absence(
    history: History, heads: Sequence[str], versions: Sequence[Version], world: World
) -> tuple[Reason, str] | None:
    if not heads:
        return Reason.UNAVAILABLE, "it was withdrawn, and its successor has not arrived"
    out_of_reach = {id for id, vault in history.knowledge.held if vault not in world.reachable}
    written = {version.revision.id for version in versions}
    if out_of_reach - written or any(
        all(copy.vault not in world.reachable for copy in version.copies) for version in versions
    ):
        return Reason.UNAVAILABLE, "its current text is in a vault that cannot be reached"
    if any(_is_deleted(history, id, vault, world) for id, vault in history.missing):
        return Reason.DELETED, "its note was deleted from the vault"
    if set(heads) - written:
        return (
            Reason.DELETED,
            "the copy that a person edited was deleted, and only older text is left",
        )
    return None


def _is_deleted(history: History, id: str, vault: str, world: World) -> bool:
    """A user may tidy a note out of the default vault once the project's own vault has it."""
    shared = (copy.record.id for copy in history.copies if copy.vault != BUILT_IN)
    return vault in world.reachable and not (vault == world.former and id in shared)


def _fork_or_end(
    history: History, versions: Sequence[Version], world: World
) -> tuple[Reason, str] | None:
    revisions = [version.revision for version in versions]
    erased = [bool(history.erasers(revision.id, revision.replaces)) for revision in revisions]
    if any(erased) or len(set(map(statement, revisions))) > 1:
        return Reason.FORKED, f"it has {len(revisions)} current texts"
    if revisions[0].status != ACTIVE:
        return Reason.RETIRED, ""
    if is_expired(revisions[0], world.today):
        return Reason.EXPIRED, f"it held until {revisions[0].expires}"
    return None


def best_check(history: History, current: Sequence[Revision], world: World) -> CheckedCode:
    """Return the accepted set of anchors that fits the working tree best, the newest on a tie."""
    revisions = {revision.id: revision for revision in current}
    accepted = [(r.created, r.commit, r.anchors) for r in revisions.values()]
    accepted += [
        (mark.created, mark.commit, mark.anchors)
        for mark in history.marks("confirm")
        for id in revisions.keys() & mark.revisions
        if len(mark.anchors) == len(revisions[id].anchors)
    ]
    # If two current revisions have the same text and only one is anchored, check that one.
    accepted = [entry for entry in accepted if entry[2]] or accepted
    tried = []
    for _, commit, stored in sorted(accepted, key=lambda entry: entry[0])[::-1]:
        anchors = tuple(map(parse_anchor, stored))
        evidence = CheckedCode(commit, anchors, tuple(world.check(a, commit) for a in anchors))
        if not evidence.broken:
            return evidence
        tried.append(evidence)
    return min(tried, key=lambda evidence: len(evidence.broken))
