"""`publish` and `retry`: sharing what was not shared when it was saved."""

from collections.abc import Sequence

from pumice.errors import Conflict, NotFound
from pumice.memory import describe
from pumice.memory.next_revision import next_revision
from pumice.records.audiences import Audience, Refusal, why_not_share
from pumice.records.drafts import Draft
from pumice.records.format import render
from pumice.records.handoff_format import HandoffNote
from pumice.records.layout import BUILT_IN, Mount
from pumice.records.model import ACTIVE, PERSONAL, REPOSITORY, Copy, Mark, Revision, reference
from pumice.records.verdict import Verdict
from pumice.sharing.deliver import Delivery
from pumice.sharing.refusals import HISTORY, MIRRORING, PRIVACY, bare_retirement, tells_more
from pumice.sharing.results import Published
from pumice.sharing.save import bank_delivery, handoff_entry, record_entry, store_locally
from pumice.workspace.authorship import sign
from pumice.workspace.connections import be_patient
from pumice.workspace.lookup import find_all, split_prefixes
from pumice.workspace.outbox import LOCAL, MARK, OWN_MARK, WITHDRAWAL, Entry
from pumice.workspace.verdict_cache import is_publishable
from pumice.workspace.workspace import Workspace
lazy from pumice.memory.handoffs import publishable_handoffs
lazy from pumice.memory.move import move_to_repository
lazy from pumice.sharing.bank.deliver import BankDelivery


def publish(space: Workspace, ids: Sequence[str] | None, *, allow_private: bool) -> Published:
    """Share the named memories and handoffs, or with None all that may be shared."""
    be_patient(space.mounts)
    handoffs, mount = publishable_handoffs(space), space.destination(space.project.key)
    bank = bank_delivery(space)
    if ids is None:
        has_other = bank or space.repository_connection
        mount = mount if has_other else _destination(space, space.project.key)
        chosen = list(space.verdicts())
        for_vault = [verdict for verdict in chosen if is_publishable(space, verdict)]
        moving = [verdict for verdict in for_vault if _is_for_repository(space, verdict)]
        waived = [MIRRORING]
    else:
        handoffs, chosen = _named(space, ids, handoffs)
        for_vault = [v for v in chosen if mount or not bank or v.history.project == PERSONAL]
        mount = _destination(space, space.project.key) if handoffs else mount
        moving = [verdict for verdict in chosen if _is_for_repository(space, verdict)]
        waived = [MIRRORING, HISTORY]
    batch = _Batch(space)
    for verdict in for_vault:
        if not _is_for_repository(space, verdict):
            batch.add(verdict, named=ids is not None)
    batch.entries += [handoff_entry(space, note, mount.id) for note in handoffs if mount]
    for_bank = [verdict for verdict in chosen if verdict.history.project != PERSONAL]
    for_bank = [verdict for verdict in for_bank if not _is_for_repository(space, verdict)]
    if bank and ids is not None:
        _check_for_bank(space, for_bank)
    outcomes = batch.deliver(waived, allow_private=allow_private)
    if bank:
        bank.include(for_bank, allow_private=allow_private, again=ids is not None)
    if not moving:
        return _report(space, outcomes, bank)
    moved = move_to_repository(space, moving, allow_private=allow_private)
    report = _report(space, outcomes, bank_delivery(space))
    return report._replace(results=[*moved, *report.results])


def _is_for_repository(space: Workspace, verdict: Verdict) -> bool:
    owner = verdict.history.project
    return owner == REPOSITORY or (owner != PERSONAL and space.repository_connection is not None)


def retry(space: Workspace) -> Published:
    """Try everything in the outbox again."""
    be_patient(space.mounts)
    waiting, delivery = space.waiting(), Delivery(space)
    delivery.run(waiting)
    return _report(space, list(map(delivery.outcome, waiting)), bank_delivery(space))


class _Batch:
    """The entries for some memories, and the notes that the built-in vault must have first."""

    def __init__(self, space: Workspace) -> None:
        self._space = space
        self.entries: list[Entry] = []
        self.restored: dict[Copy, bytes] = {}

    def add(self, verdict: Verdict, *, named: bool) -> None:
        space, history = self._space, verdict.history
        mount = _destination(space, history.project)
        if named:
            _require_shareable(verdict)
        revisions = self._revisions_for(verdict, mount)
        marks = [m for kind in ("confirm", "pin", "unpin", "keep") for m in history.marks(kind)]
        here = {copy.record.id for copy in history.copies if copy.vault == BUILT_IN}
        records: list[Revision | Mark] = [*revisions, *(m for m in marks if m.id in here)]
        for record in records:
            if isinstance(record, Revision) and record.typed:
                continue
            self.entries.append(record_entry(space, record, mount.id, self._links(record, mount)))
            if record.id not in here:
                copy = Copy(BUILT_IN, space.built_in.path_for(record), record)
                self.restored[copy] = render(record)

    def deliver(self, waived: Sequence[str], *, allow_private: bool) -> list[Entry]:
        """Queue the entries in place of earlier ones, drain the outbox, and return their states."""
        space, entries, rekeyed = self._space, [], []
        waiting = {entry.id: entry for entry in space.waiting()}
        for entry in self.entries:
            before = waiting.pop(entry.id, entry)
            rekeyed += [before] if before.project != entry.project else []
            # An earlier --allow-private holds only for the very bytes that it was given for.
            allowed = allow_private or (PRIVACY in before.waived and before.note == entry.note)
            entries.append(entry._replace(waived=" ".join([*waived, *[PRIVACY] * allowed])))
        store_locally(space, {copy.path: note for copy, note in self.restored.items()}, entries)
        if rekeyed:
            space.outbox.update(remove=rekeyed)
        delivery = Delivery(space, self.restored)
        delivery.run([*waiting.values(), *entries])
        return list(map(delivery.outcome, entries))

    def _revisions_for(self, verdict: Verdict, mount: Mount) -> list[Revision]:
        """Return the current revisions, or a new one in their place if they cannot go unchanged."""
        space, revisions = self._space, _current_texts(verdict)
        there = {
            (copy.record.id, copy.record.digest if isinstance(copy.record, Revision) else "")
            for copy in verdict.history.copies
            if copy.vault == mount.id
        }
        lacking = [r for r in revisions if (r.id, r.digest) not in there]
        if all(r.status != ACTIVE for r in revisions) and self._gives_away(lacking, mount):
            draft = Draft(anchors=[], status=revisions[0].status)
            return [bare_retirement(next_revision(space, verdict, draft, sign(space)))]
        if len(revisions) == 1 and any(r.typed or r.id in dict(there) for r in lacking):
            # A typed note has no ids yet, and an edit cannot overwrite the vault's copy.
            old = revisions[0]
            draft = Draft(old.body, anchors=[], status=old.status)
            new = next_revision(space, verdict, draft, sign(space))
            return [new._replace(anchors=old.anchors, names=old.names)]
        return revisions

    def _gives_away(self, retirements: Sequence[Revision], mount: Mount) -> bool:
        """Tell whether they hold words that the vault lacks. One made in an editor always may."""
        for retirement in retirements:
            copies = self._space.index.copies(reference(retirement))
            told = [
                bare_retirement(retirement),
                *(copy.record for copy in copies if copy.vault == mount.id),
            ]
            is_by_hand = retirement.typed or retirement.digest != retirement.written_digest
            if is_by_hand or tells_more(retirement, told):
                return True
        return False

    def _links(self, record: Revision | Mark, mount: Mount) -> list[str]:
        if isinstance(record, Mark) or not record.replaces:
            return []
        earlier = [
            (len(copy.record.replaces), copy.path)
            for copy in self._space.index.copies(reference(record))
            if copy.vault == mount.id
            and isinstance(copy.record, Revision)
            and copy.record.id in record.replaces
        ]
        return [max(earlier)[1]] if earlier else []


def _named(
    space: Workspace, ids: Sequence[str], notes: Sequence[HandoffNote]
) -> tuple[list[HandoffNote], list[Verdict]]:
    """Sort ids into handoffs and memories."""
    handoffs, others = split_prefixes(space, ids, [note.id for note in notes])
    chosen = [note for note in notes if note.id in handoffs]
    return chosen, [named.verdict for named in find_all(space, others)] if others or not ids else []


def _current_texts(verdict: Verdict) -> list[Revision]:
    return [revision for revision, _ in verdict.versions] or [*filter(None, [verdict.history.last])]


def _require_shareable(verdict: Verdict) -> None:
    id, refusal = describe.current_id(verdict), why_not_share(Audience.PUBLISH_BY_ID, verdict)
    if refusal is Refusal.LOCAL_MEMORY:
        raise Conflict(
            f"{id} was saved with --local, so it never leaves this machine",
            hint="Retire it, and remember the text again without --local.",
        )
    outdated = verdict.history.knowledge.outdated
    if refusal or all((r.id, r.digest) in outdated for r in _current_texts(verdict)):
        raise Conflict(
            f"The current text of {id} cannot be read on this machine",
            hint="Publish it from a machine that has it, or revise it.",
        )


def _check_for_bank(space: Workspace, named: Sequence[Verdict]) -> None:
    for verdict in named:
        _require_shareable(verdict)
        if verdict.history.awaits_keeping:
            id = describe.current_id(verdict)
            space.notice(f"The bank gets {id} once it is kept. Run `pumice review --learned`.")


def _destination(space: Workspace, project: str) -> Mount:
    if (mount := space.destination(project)) is not None:
        return mount
    if project == PERSONAL:
        raise NotFound(
            "A personal memory goes only to your own vault, and none is connected",
            hint="Run `pumice connect FOLDER --default`.",
        )
    if space.repository_connection:
        raise NotFound(
            "A handoff never goes into the repository, and no vault of your own is connected",
            hint="Run `pumice connect FOLDER --default`.",
        )
    raise NotFound("This project has no connection", hint="Run `pumice connect FOLDER` first.")


def _report(space: Workspace, entries: Sequence[Entry], bank: BankDelivery | None) -> Published:
    """Deliver what the bank is owed, and say what became of everything."""
    told = [e for e in entries if e.kind not in (MARK, WITHDRAWAL, OWN_MARK) and e.state != LOCAL]
    results = [describe.publication(space, entry) for entry in told]
    outbox = describe.outbox_state(space)
    if bank:
        named = {result.id for result in results}
        results += [result for result in bank.publish() if result.id not in named]
        outbox = bank.outbox_state(outbox)
    return Published(results, outbox, space.diagnostics())
