"""`publish` after `connect --repo`: a memory becomes a file in `.pumice/`, and lives on there.

The user's own is retired with a pointer, which keeps its history and their annotations.
"""

from collections.abc import Sequence

from pumice.memory import describe
from pumice.memory.next_revision import next_revision
from pumice.memory.ties import with_ties
from pumice.records.audiences import Audience, Refusal, why_not_share
from pumice.records.drafts import Draft
from pumice.records.model import REPOSITORY, RETIRED, Revision
from pumice.records.repository_format import MOVED_TO
from pumice.records.verdict import Verdict
from pumice.sharing import repository
from pumice.sharing.results import Publication
from pumice.sharing.save import bank_delivery, save
from pumice.workspace.authorship import sign
from pumice.workspace.outbox import BLOCKED, PUBLISHED
from pumice.workspace.workspace import Workspace


def move_to_repository(
    space: Workspace, verdicts: Sequence[Verdict], *, allow_private: bool
) -> list[Publication]:
    """Move those memories that may go, and say of each other why it stays."""
    results, records, signature = [], [], sign(space)
    for verdict in verdicts:
        id, memory = describe.current_id(verdict), verdict.history.memory
        if verdict.history.project == REPOSITORY:
            path = verdict.history.copies[0].path
        elif reason := _why_it_stays(space, verdict, allow_private=allow_private):
            results.append(Publication(id, memory, "", "", BLOCKED, reason))
            continue
        else:
            moved = repository.placed(space, _as_it_holds(verdict))
            id, memory, path = moved.id, moved.memory, moved.adopts
            pointer = Draft(MOVED_TO + path, anchors=[], status=RETIRED)
            records += [moved, next_revision(space, verdict, pointer, signature)]
        file = str(space.mount(REPOSITORY).store.file(path))
        results.append(Publication(id, memory, path, file, PUBLISHED, ""))
    if records:
        # Files are written first. After a crash, the next `publish` chooses the same names.
        save(space, records)
        if bank := bank_delivery(space):
            space.notice(f"What is moved leaves the {bank.connection.label}.")
    return results


def _as_it_holds(verdict: Verdict) -> Revision:
    """Return the current revision with what its marks say, as the repository has none."""
    history, code = verdict.history, verdict.code
    revision = with_ties(verdict.revision, code.ties) if code.ties else verdict.revision
    return revision._replace(
        commit=code.commit,
        names=tuple(str(name) for name, _ in code.names),
        pinned=bool(history.pins),
        learned=history.awaits_keeping,
    )


def _why_it_stays(space: Workspace, verdict: Verdict, *, allow_private: bool) -> str:
    if why_not_share(Audience.PUBLISH_BY_ID, verdict) is Refusal.LOCAL_MEMORY:
        return "It was saved with --local, so it never leaves this machine."
    if verdict.reason:
        return f"It is {verdict.reason}, and only what holds is moved. See `pumice review`."
    if verdict.revision.document:
        return "It is part of a document that a Hindsight client keeps."
    waived = [Refusal.PRIVATE] if allow_private else []
    return repository.block_reason(space, _as_it_holds(verdict), waived)
