"""The one function that decides whether a memory is returned. Pure."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from pumice.code.anchors import parse_anchor
from pumice.code.names import Name, is_named, parse_names
from pumice.code.quotes.quote import Quote, parse_quote
from pumice.code.ties import Check, Tie
from pumice.records.history import History, Version
from pumice.records.layout import BUILT_IN
from pumice.records.model import ACTIVE, PERSONAL, Damage, Mark, Revision, owner_of
from pumice.records.reasons import Reason
lazy from pumice.code.instruction_files import outdated_instructions


class World(NamedTuple):
    """What a verdict depends on besides the memory's own history."""

    today: str
    reachable: Collection[str]
    unreachable: Collection[str]
    obscured: Collection[tuple[str, str]]
    """(vault, project), where an unreadable file might hide a retirement."""
    rivals: Callable[[Revision], Sequence[str]]
    """The other active memories that give this revision's key another value."""
    check: Callable[[Tie, str], Check]
    former: str = ""
    """The vault that served the project before it had a connection of its own."""
    can_check: Callable[[Tie], bool] = lambda _: False
    """Where it is false, as on a server with no checkout, `check` takes a tie on trust."""
    branch: Callable[[], str] = str
    last_held: Callable[[Sequence[Sequence[Tie]]], int | None] = lambda _: None
    """Which of these sets of ties held most recently in the branch's commits, if any did."""


class CheckedCode(NamedTuple):
    """One accepted set of quotes or of anchors, each checked against the working tree."""

    commit: str = ""
    ties: tuple[Tie, ...] = ()
    checks: tuple[Check, ...] = ()
    names: tuple[tuple[Name, Check], ...] = ()
    """They can only withhold a memory. They neither verify it nor say where it applies."""

    @property
    def is_quoted(self) -> bool:
        return any(isinstance(tie, Quote) for tie in self.ties)

    @property
    def broken(self) -> list[tuple[Tie, Check]]:
        pairs = [*zip(self.ties, self.checks, strict=True), *self.names]
        return [(tie, check) for tie, check in pairs if not check.holds]

    @property
    def is_verified(self) -> bool:
        return bool(self.ties) and not self.broken


_NONE = CheckedCode()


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
    history = as_seen_here(history, world)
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
    for reason, state in ((Reason.SOURCE_CHANGED, "changed"), (Reason.SOURCE_MISSING, "missing")):
        if broken := [check for _, check in verdict.code.broken if check.state == state]:
            clauses = _what_broke(broken), outdated_instructions(verdict.code.checks)
            return verdict._replace(reason=reason, detail="; ".join(filter(None, clauses)))
    return verdict


def as_seen_here(history: History, world: World) -> History:
    """Return the history with, as its heads, the revisions that are about this checkout's code."""
    if not history.knowledge.succeeded or _damage(history, world):
        return history
    heads, versions = history.heads, history.versions
    current = [version.revision for version in versions]
    if (heads and _absence(history, heads, versions, world)) or _is_erased(history, current):
        return history
    codes = {r.id: best_check(history, [r], world) for r in current if r.status == ACTIVE}
    if here := [r for r in current if codes.get(r.id, _NONE).is_verified]:
        # Texts about the code of different branches have not disagreed, so they are no fork.
        absent = [r for r in current if codes.get(r.id, _NONE).broken]
        elsewhere = {r.id for r in absent if any(map(_is_succession, (r, *here)))}
        return history.with_heads(set(heads) - elsewhere) if elsewhere else history
    earlier = [
        revision
        for revision, _ in history.earlier_versions
        if revision.status == ACTIVE and not _is_erased(history, [revision])
        if all(revision.id in head.succeeds or _is_succession(head) for head in current)
    ]
    for revision in earlier:
        code = codes[revision.id] = best_check(history, [revision], world)
        ties = [*code.ties, *(name for name, _ in code.names)]
        if ties and not code.broken and all(map(world.can_check, ties)):
            return history.with_heads([revision.id])
    if not all(codes.get(head.id, _NONE).ties and head.succeeds for head in current):
        return history
    return _last_true_here(history, [*current, *earlier], codes, world)


def _last_true_here(
    history: History, revisions: Sequence[Revision], codes: Mapping[str, CheckedCode], world: World
) -> History:
    """No text's code is here. The one to review is this branch's, never another branch's."""
    heads = history.heads
    own = [r.id for r in revisions if r.id in heads and r.branch == world.branch()]
    tied = [revision.id for revision in revisions if codes[revision.id].ties]
    if not heads or own == heads:
        return history
    if own:
        return history.with_heads(own)
    last = world.last_held([codes[id].ties for id in tied])
    if last is not None:
        return history.with_heads([tied[last]])
    # The text that was succeeded may never have left its writer's outbox.
    known = {copy.record.id for copy in history.earlier}
    awaited = {r.replaces[-1] for r in revisions if r.id in heads and _is_succession(r)} - known
    return history.with_heads(()) if awaited else history


def _is_succession(revision: Revision) -> bool:
    """The last of `replaces` is the text that its writer had before them."""
    return bool(revision.replaces) and revision.replaces[-1] in revision.succeeds


def _is_erased(history: History, revisions: Sequence[Revision]) -> bool:
    return any(history.erasers(revision.id, revision.replaces) for revision in revisions)


def ties_of(record: Revision | Mark) -> tuple[Tie, ...]:
    """Return what decides whether a record holds: its quotes, or if it has none its anchors."""
    return (*map(parse_quote, record.evidence),) or (*map(parse_anchor, record.anchors),)


def names_of(record: Revision | Mark, revision: Revision) -> list[Name]:
    """Return a record's names, less those that a person has since edited out of the text."""
    if record.evidence or not record.names or revision.project == PERSONAL:
        return []
    text = f"{revision.title}\n{revision.body}".replace("\\", "/")
    return [name for name in parse_names(record.names) if is_named(name.word, text)]


def _what_broke(checks: Sequence[Check]) -> str:
    if isinstance(checks[0].tie, Name):
        return f"the code no longer has {', '.join(check.tie.target for check in checks)}"
    if isinstance(checks[0].tie, Quote):
        return "; ".join(dict.fromkeys(f"a quote from {c.tie.target} {c.problem}" for c in checks))
    targets = ", ".join(c.tie.target for c in checks if not isinstance(c.tie, Name))
    fate = "changed" if checks[0].state == "changed" else "is gone"
    return f"{targets} {checks[0].problem or fate}"


def rivals_among(revision: Revision, histories: Sequence[History], today: str) -> list[str]:
    """Return the revisions of other active memories that give this one's key another value."""
    return sorted(
        claim.id
        for history in histories
        if owner_of(history) == owner_of(revision) and history.memory != revision.memory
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
    if not heads and history.earlier:
        return Reason.UNAVAILABLE, "its text for this checkout's code has not arrived"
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
    if _is_erased(history, revisions) or len(set(map(statement, revisions))) > 1:
        return Reason.FORKED, f"it has {len(revisions)} current texts"
    if revisions[0].status != ACTIVE:
        return Reason.RETIRED, ""
    if is_expired(revisions[0], world.today):
        return Reason.EXPIRED, f"it held until {revisions[0].expires}"
    return None


def best_check(history: History, current: Sequence[Revision], world: World) -> CheckedCode:
    """Return the accepted set of ties that fits the working tree best, the newest if several do."""
    revisions = {revision.id: revision for revision in current}
    accepted: list[Revision | Mark] = [*revisions.values()]
    accepted += [
        mark
        for mark in history.marks("confirm")
        if any(_is_complete(mark, revisions[id]) for id in revisions.keys() & mark.revisions)
    ]
    # If two current revisions have the same text and only one is tied to code, check that one.
    accepted = [record for record in accepted if record.evidence or record.anchors] or accepted
    tried = []
    for record in sorted(accepted, key=lambda record: record.created)[::-1]:
        ties = ties_of(record)
        code = CheckedCode(record.commit, ties, tuple(world.check(t, record.commit) for t in ties))
        names = ((name, world.check(name, record.commit)) for name in names_of(record, current[0]))
        code = code._replace(names=tuple(names))
        if not code.broken:
            return code
        tried.append(code)
    return min(tried, key=lambda code: len(code.broken))


def _is_complete(confirmation: Mark, revision: Revision) -> bool:
    """A confirmation that leaves out an anchor, or the evidence, would let changes go unseen."""
    has_every_anchor = len(confirmation.anchors) == len(revision.anchors)
    return bool(confirmation.evidence) or (has_every_anchor and not revision.evidence)
