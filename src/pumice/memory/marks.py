"""Confirming, keeping and pinning: statements about a memory that leave its text alone."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pumice.code.quotes.quote import Quote, parse_quote
from pumice.code.ties import Tie
from pumice.errors import Conflict, InvalidAnchor, InvalidInput
from pumice.memory import describe
from pumice.memory.advice import weaknesses
from pumice.memory.names import named_in, search_together, todays_names
from pumice.memory.recall import anchored_to, relative_path
from pumice.memory.results import Confirmed, Pinned
from pumice.memory.review import next_step, require_as_shown
from pumice.memory.ties import (
    joined_evidence,
    new_evidence,
    new_ties,
    refreshed,
    require_code,
    with_ties,
)
from pumice.records.drafts import Quoted, checked_evidence
from pumice.records.model import PERSONAL, REPOSITORY, Mark
from pumice.records.reasons import CONFIRMABLE, Reason
from pumice.records.verdict import Verdict, ties_of
from pumice.sharing.save import save
from pumice.workspace.authorship import Signature, sign
from pumice.workspace.lookup import find, find_all, require_current
from pumice.workspace.outbox import BLOCKED
from pumice.workspace.workspace import Workspace


class Kept(NamedTuple):
    kept: list[str]
    diagnostics: list[str]


def confirm(space: Workspace, ids: Sequence[str], evidence: Sequence[Any] = ()) -> Confirmed:
    """Accept today's code as one more state in which these memories are true."""
    if not evidence:
        require_code(space)
    memories, quotes = find_all(space, ids), checked_evidence(evidence)
    if quotes and len(memories) > 1:
        raise InvalidInput("Evidence is for one memory", hint="Confirm them one at a time.")
    for named in memories:
        verdict = named.verdict
        if verdict.reason not in CONFIRMABLE:
            raise Conflict(
                f"{describe.current_id(verdict)} is {verdict.reason}, which confirming cannot mend",
                hint=next_step(verdict),
            )
        require_current(named)
    signature = sign(space)
    verdicts = [named.verdict for named in memories]
    search_together(space, [v.revision for v in verdicts if _has_news(v, signature)])
    for verdict in () if quotes else verdicts:
        require_as_shown(space, verdict)
    marks = [
        confirmation(
            space, v, _requoted(space, v, quotes) if quotes else refreshed(space, v.code), signature
        )
        for v in verdicts
        if quotes or _has_news(v, signature)
    ]
    return _saved(space, marks, verdicts)


def confirm_file(space: Workspace, file: str) -> Confirmed:
    """Confirm the memories that are withheld for a change to this file, and to no other."""
    path, signature = relative_path(space, file), sign(space)
    marks, confirmed = [], []
    refs = [*anchored_to(space, path), *named_in(space, path)]
    for verdict in filter(None, map(space.verdict, dict.fromkeys(refs))):
        id, broken = describe.current_id(verdict), {c.tie.path for _, c in verdict.code.broken}
        if path not in broken:
            continue
        if others := broken - {path}:
            space.notice(f"{id} is left for review, as {', '.join(sorted(others))} changed too.")
            continue
        try:
            require_as_shown(space, verdict)
            marks.append(confirmation(space, verdict, refreshed(space, verdict.code), signature))
            confirmed.append(verdict)
        except (InvalidAnchor, Conflict) as error:
            space.notice(f"{id} is left for review: {error}")
    return _saved(space, marks, confirmed)


def _saved(space: Workspace, marks: Sequence[Mark], verdicts: Sequence[Verdict]) -> Confirmed:
    diagnostics, receipts = space.diagnostics(), save(space, marks).values()
    blocked = [r.reason for r in receipts if r.publication == BLOCKED]
    diagnostics += [f"It is confirmed here, but not published. {reason}" for reason in blocked]
    by_memory = {mark.memory: mark for mark in marks}
    accepted = [
        f"{describe.current_id(verdict)} {news}"
        for verdict in verdicts
        if (mark := by_memory.get(verdict.history.memory))
        for news in new_ties(verdict.code, ties_of(mark))
    ]
    return Confirmed([*map(describe.current_id, verdicts)], diagnostics, accepted)


def confirmation(
    space: Workspace, verdict: Verdict, ties: Sequence[Tie], signature: Signature
) -> Mark:
    mark = signature.mark("confirm", verdict.history)
    mark = with_ties(mark._replace(revisions=tuple(verdict.heads)), ties)
    confirmed = verdict.revision._replace(evidence=mark.evidence)
    return mark._replace(names=todays_names(space, confirmed, verdict.code))


def _requoted(space: Workspace, verdict: Verdict, quotes: Sequence[Quoted]) -> list[Quote]:
    """Return the new quotes, which take the place of broken ones. If none is broken, of all."""
    revision, code = verdict.revision, verdict.code
    if revision.project == PERSONAL:
        raise InvalidInput("A personal memory cannot have evidence", hint="Confirm it without.")
    holding = [str(c.tie) for c in code.checks if c.holds and code.broken and code.is_quoted]
    new = new_evidence(space, quotes, f"{revision.title} {revision.body}")
    joined = [parse_quote(stored) for stored in joined_evidence(holding, new)]
    for weakness in weaknesses(joined):
        space.notice(weakness)
    return joined


def keep(space: Workspace, ids: Sequence[str]) -> Kept:
    """Say that a person has read what an agent learned, and wants it."""
    signature = sign(space)
    if signature.agent:
        raise InvalidInput(
            f"Only a person can keep what was learned, and this is {signature.agent}",
            hint="Ask the user to run `pumice review --learned` in their own terminal.",
        )
    memories = find_all(space, ids)
    for named in memories:
        require_current(named)
        if (verdict := named.verdict).reason == Reason.RETIRED or not verdict.versions:
            raise Conflict(
                f"{describe.current_id(verdict)} is {verdict.reason}, so there is no text to keep",
                hint=next_step(verdict),
            )
    verdicts = [named.verdict for named in memories]
    marks = [
        signature.mark("keep", verdict.history)._replace(revisions=tuple(verdict.heads))
        for verdict in verdicts
        if verdict.history.awaits_keeping
    ]
    result = Kept([describe.current_id(verdict) for verdict in verdicts], space.diagnostics())
    save(space, marks)
    return result


def set_pinned(space: Workspace, id: str, *, pinned: bool) -> Pinned:
    """Keep a memory in the brief, through all its later revisions, or stop doing so."""
    verdict = find(space, id).verdict
    history = verdict.history
    if pinned != bool(history.pins):
        mark = sign(space).mark("pin" if pinned else "unpin", history)
        save(space, [mark._replace(replaces=tuple(history.pins))])
    return Pinned(describe.current_id(verdict), history.memory, describe.title(verdict), pinned)


def _has_news(verdict: Verdict, signature: Signature) -> bool:
    code = verdict.code
    # A shallow clone cannot follow code to another file, so the repository's file is told.
    if verdict.history.project == REPOSITORY and code.ties != tuple(c.tie for c in code.checks):
        return True
    if verdict.code.ties or verdict.code.broken:
        return bool(verdict.code.broken)
    return verdict.code.commit not in ("", signature.commit)
