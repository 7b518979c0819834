"""The state of one memory, of the project, and of everything."""

from collections import Counter

from pumice.memory import describe
from pumice.memory.earlier_projects import adoptable
from pumice.memory.erasures import left_behind
from pumice.memory.results import ConnectionInfo, Counts, ProjectInfo, Shown, Status
from pumice.records.history import stand_in
from pumice.records.layout import Mount
from pumice.records.model import PERSONAL, REPOSITORY, Revision, reference
from pumice.records.reasons import Reason
from pumice.sharing.save import bank_delivery
from pumice.system.folders import split_vault_notices
from pumice.workspace.lookup import find
from pumice.workspace.verdict_cache import cached_verdicts
from pumice.workspace.workspace import Workspace
lazy from pumice.memory.bank import bank_info


def show(space: Workspace, id: str) -> Shown:
    """Return a memory's current text and its history, whichever of its ids is given."""
    verdict = find(space, id).verdict
    history = verdict.history
    texts = {
        (copy.record.id, copy.record.digest): (copy.record, copy)
        for copy in space.index.copies(reference(history))
        if isinstance(copy.record, Revision)
    }
    current = {(r.id, r.digest): (r, copies[0]) for r, copies in verdict.versions}
    sides = {
        text: describe.side(space, revision, copy, current=text in current)
        for text, (revision, copy) in sorted(
            (texts | current).items(),
            key=lambda item: (len(item[1][0].replaces), item[0] in current, item[1][0].created),
        )
    }
    now = sides[next(iter(current))] if current else None
    succeeded = history.knowledge.succeeded
    erasers = {mark for mark, _ in history.knowledge.erased}
    no_revisions = {*erasers, *map(stand_in, (history.memory, *erasers))}
    return Shown(
        id=describe.current_id(verdict),
        memory=history.memory,
        title=describe.title(verdict),
        body=now.body if now else "",
        kind=verdict.revision.kind if now else "",
        state=verdict.reason or describe.freshness(space, verdict),
        detail=verdict.detail,
        anchors=describe.anchors(verdict) if now else [],
        evidence=describe.evidence(verdict) if now else [],
        tags=list(verdict.revision.tags) if now else [],
        when=now.when if now else [],
        applies_to=now.applies_to if now else [],
        pinned=bool(history.pins),
        learned=history.awaits_keeping,
        path=now.path if now else "",
        file=now.file if now else "",
        history=[side._replace(elsewhere=side.id in succeeded) for side in sides.values()],
        repository=history.project == REPOSITORY,
        absent=sorted(history.knowledge.replaced - no_revisions - {id for id, _ in texts}),
    )


def status(space: Workspace) -> Status:
    for line in split_vault_notices():
        space.notice(line)
    verdicts = cached_verdicts(space)
    reasons = Counter(verdict.reason for verdict in verdicts)
    eligible = reasons.pop("", 0)
    unpublished = sum(verdict.publishable for verdict in verdicts)
    outbox, info = describe.outbox_state(space), None
    if bank := bank_delivery(space):
        outbox, info = bank.outbox_state(outbox), bank_info(space, bank.connection)
    return Status(
        project=project_info(space),
        vault=str(space.home.vault),
        connection=_connection_info(space, _shared_in(space)),
        own_connection=_connection_info(space, space.destination(PERSONAL)),
        bank=info,
        memories=Counts(
            eligible, reasons.total() - reasons[Reason.RETIRED], dict(reasons), unpublished
        ),
        outbox=outbox,
        erased=left_behind(space),
        diagnostics=space.diagnostics(),
    )


def _shared_in(space: Workspace) -> Mount | None:
    if connection := space.repository_connection:
        mount = space.mount(REPOSITORY)
        label = str(mount.store.file(mount.root))
        return mount._replace(label=label, mirrors_learnings=connection.publish_learnings)
    return space.destination(space.project.key)


def _connection_info(space: Workspace, mount: Mount | None) -> ConnectionInfo | None:
    if mount is None:
        return None
    state = "unavailable" if not space.is_reachable(mount.id) else "connected"
    default = PERSONAL in mount.projects
    return ConnectionInfo(mount.label, mount.root, default, mount.mirrors_learnings, state)


def project_info(space: Workspace) -> ProjectInfo:
    project = space.project
    earlier = [*project.earlier, *project.adopted]
    root = str(project.checkout.root)
    return ProjectInfo(project.id, project.key, project.source, root, earlier, adoptable(space))
