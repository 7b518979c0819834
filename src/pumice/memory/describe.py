"""Verdicts as results."""

from collections.abc import Sequence

from pumice.code.anchors import Anchor, parse_anchor
from pumice.code.quotes.quote import Quote, parse_quote
from pumice.memory.results import Evidence, Hit, Side, Withheld
from pumice.records.layout import BUILT_IN
from pumice.records.model import PERSONAL, REPOSITORY, Copy, Revision
from pumice.records.verdict import Verdict
from pumice.sharing.refusals import lost_connection
from pumice.sharing.results import OutboxState, Publication
from pumice.workspace.outbox import BLOCKED, MARK, NOTE, PUBLISHED, REVISION, Entry
from pumice.workspace.workspace import Workspace


def hits(space: Workspace, verdicts: Sequence[Verdict]) -> list[Hit]:
    """Describe memories that are returned."""
    unverified = {v.code.commit for v in verdicts if not v.code.ties} - {""}
    distances = space.sources.distances(unverified) if unverified else {}
    return [_hit(space, verdict, distances) for verdict in verdicts]


def withheld(verdict: Verdict) -> Withheld:
    id, memory = current_id(verdict), verdict.history.memory
    named = Withheld(id, memory, title(verdict), verdict.reason, verdict.detail, verdict.heads)
    return named._replace(repository=verdict.history.project == REPOSITORY)


def side(space: Workspace, revision: Revision, copy: Copy, *, current: bool) -> Side:
    return Side(
        id=revision.id,
        title=revision.title,
        body=revision.body,
        status=revision.status,
        created=revision.created,
        author=revision.author,
        agent=revision.agent,
        anchors=[parse_anchor(anchor).target for anchor in revision.anchors],
        key=revision.key,
        value=revision.value,
        path=copy.path,
        file=space.location(copy),
        current=current,
        kind=revision.kind,
        tags=list(revision.tags),
        when=list(revision.when),
        applies_to=list(revision.applies_to),
        expires=revision.expires,
        evidence=[_evidence(parse_quote(stored)) for stored in revision.evidence],
    )


def publication(space: Workspace, entry: Entry) -> Publication:
    mount = (entry.state == PUBLISHED and space.destination(entry.project)) or space.built_in
    path = entry.path and f"{mount.root}/{entry.path}"
    file = path and str(mount.store.file(path) or "")
    return Publication(entry.id, entry.memory, path, file, entry.state, entry.reason)


def outbox_state(space: Workspace) -> OutboxState:
    """Count the outbox. An entry whose connection is gone is blocked, even before a retry."""
    queued, blocked = [], []
    for entry in space.waiting():
        mount = space.destination(entry.project)
        if entry.kind in (REVISION, NOTE) and space.connections_known:
            reason = lost_connection(entry, mount) or entry.reason
            entry = entry._replace(state=BLOCKED, reason=reason) if reason else entry
        if entry.state == BLOCKED:
            blocked.append(publication(space, entry))
        # A mark that waits in case its vault is ever connected again is no business of the user's.
        elif mount is not None or not space.connections_known:
            queued.append(entry)
    # No retry sends a mark before its blocked revision.
    stuck = {item.memory for item in blocked}
    count = sum(entry.kind != MARK or entry.memory not in stuck for entry in queued)
    return OutboxState(count, len(blocked), blocked)


def current_id(verdict: Verdict) -> str:
    return verdict.heads[0] if verdict.heads else verdict.history.memory


def title(verdict: Verdict) -> str:
    """Return the current title. A replaced one is never used, as it may be what was corrected."""
    revision = verdict.revision if verdict.versions else verdict.history.last
    known = revision and (revision.id, revision.digest) not in verdict.history.knowledge.outdated
    return revision.title if revision and known else "(title not known here)"


def freshness(space: Workspace, verdict: Verdict) -> str:
    if not verdict.code.ties:
        return "unverified"
    return "anchored" if all(map(space.can_check, verdict.code.ties)) else "unchecked"


def anchors(verdict: Verdict) -> list[str]:
    """Return where the anchors of a memory with one text are today."""
    checked = [check.tie.target for check in verdict.code.checks if isinstance(check.tie, Anchor)]
    return checked or [parse_anchor(stored).target for stored in verdict.revision.anchors]


def evidence(verdict: Verdict) -> list[Evidence]:
    """Return the quotes that were checked, or those of a memory that is withheld unchecked."""
    checks = verdict.code.checks
    if not checks:
        return [_evidence(parse_quote(stored)) for stored in verdict.revision.evidence]
    return [_evidence(check.tie, check.line) for check in checks if isinstance(check.tie, Quote)]


def located(space: Workspace, revision: Revision) -> list[Evidence]:
    """Return a revision's own quotes, with the lines that they are on today."""
    quotes = map(parse_quote, revision.evidence)
    return [_evidence(quote, space.world.check(quote, revision.commit).line) for quote in quotes]


def _evidence(quote: Quote, line: int = 0) -> Evidence:
    return Evidence(quote.path, quote.text, line or None, quote.place)


def _hit(space: Workspace, verdict: Verdict, distances: dict[str, int]) -> Hit:
    revision, code, copy = verdict.revision, verdict.code, verdict.versions[0].copies[0]
    return Hit(
        id=revision.id,
        memory=revision.memory,
        title=revision.title,
        body=revision.body,
        kind=revision.kind,
        freshness=freshness(space, verdict),
        anchors=anchors(verdict),
        created=revision.created,
        path=copy.path,
        score=0.0,
        tags=list(revision.tags),
        when=list(revision.when),
        applies_to=list(revision.applies_to),
        key=revision.key,
        value=revision.value,
        expires=revision.expires,
        personal=revision.project == PERSONAL,
        pinned=bool(verdict.history.pins),
        author=revision.author,
        agent=revision.agent,
        commit=code.commit,
        commits_since=None if code.ties else distances.get(code.commit),
        signals={},
        learned=verdict.history.awaits_keeping,
        shared=revision.project != PERSONAL and (space.is_served or copy.vault != BUILT_IN),
        evidence=evidence(verdict),
        repository=revision.project == REPOSITORY,
    )
