"""Sharing on a person's word: `publish` and `retry`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pumice.errors import Conflict, NotFound
from pumice.memory import describe
from pumice.memory.next_revision import next_revision
from pumice.records.audiences import Audience, Refusal, why_not_share
from pumice.records.drafts import Draft
from pumice.records.eligibility import Verdict
from pumice.records.format import render
from pumice.records.layout import BUILT_IN, Mount
from pumice.records.model import ACTIVE, PERSONAL, Copy, Mark, Revision, reference
from pumice.sharing.deliver import Delivery
from pumice.sharing.policy import HISTORY, MIRRORING, PRIVACY, bare, tells_more
from pumice.sharing.results import Published
from pumice.sharing.save import Parcel, addressed, bank_delivery, entry_for, store_locally
from pumice.workspace.authorship import sign
from pumice.workspace.connections import be_patient
from pumice.workspace.lookup import find_all, split_prefixes
from pumice.workspace.outbox import ECHO, LOCAL, MARK, WITHDRAWAL, Entry
from pumice.workspace.verdict_cache import is_publishable
from pumice.workspace.workspace import Workspace

if TYPE_CHECKING:
    from pumice.sharing.bank.deliver import BankDelivery


def publish(space: Workspace, ids: Sequence[str] | None, *, allow_private: bool) -> Published:
    """Share the named memories and handoffs, or with None all that may be shared."""
    from pumice.memory import handoffs

    be_patient(space.mounts)
    parcels, mount = handoffs.parcels(space), space.destination(space.project.key)
    bank = bank_delivery(space)
    if ids is None:
        mount = mount if bank else _destination(space, space.project.key)
        offered = list(space.verdicts())
        verdicts = [verdict for verdict in offered if is_publishable(space, verdict)]
        waived = [MIRRORING]
    else:
        parcels, offered = _named(space, ids, parcels)
        verdicts = [v for v in offered if mount or not bank or v.history.project == PERSONAL]
        mount = _destination(space, space.project.key) if parcels else mount
        waived = [MIRRORING, HISTORY]
    shipment = _Shipment(space)
    for verdict in verdicts:
        shipment.add(verdict, named=ids is not None)
    entries = [*shipment.entries, *(entry_for(parcel, mount.id) for parcel in parcels if mount)]
    offered = [verdict for verdict in offered if verdict.history.project != PERSONAL]
    for verdict in offered if bank and ids is not None else ():
        _require_shareable(verdict, _current_texts(verdict))
        if verdict.history.awaits_keeping:
            id = describe.current_id(verdict)
            space.notice(f"The bank gets {id} once it is kept. Run `pumice review --learned`.")
    waiting = {entry.id: entry for entry in space.waiting()}
    rekeyed = []
    for number, entry in enumerate(entries):
        before = waiting.pop(entry.id, entry)
        rekeyed += [before] if before.project != entry.project else []
        allowed = allow_private or (PRIVACY in before.waived and before.note == entry.note)
        entries[number] = entry._replace(waived=" ".join([*waived, *[PRIVACY] * allowed]))
    store_locally(space, {copy.path: note for copy, note in shipment.restored.items()}, entries)
    if rekeyed:
        space.outbox.update(remove=rekeyed)
    delivery = Delivery(space, shipment.restored)
    delivery.run([*waiting.values(), *entries])
    if bank:
        bank.offer(offered, allow_private=allow_private, again=ids is not None)
    return _report(space, [delivery.outcomes.get(entry.id, entry) for entry in entries], bank)


def retry(space: Workspace) -> Published:
    """Try everything in the outbox again."""
    be_patient(space.mounts)
    waiting, delivery = space.waiting(), Delivery(space)
    delivery.run(waiting)
    outcomes = [delivery.outcomes.get(entry.id, entry) for entry in waiting]
    return _report(space, outcomes, bank_delivery(space))


class _Shipment:
    """The entries for some memories, and the notes that the built-in vault must have first."""

    def __init__(self, space: Workspace) -> None:
        self._space = space
        self.entries: list[Entry] = []
        self.restored: dict[Copy, bytes] = {}

    def add(self, verdict: Verdict, *, named: bool) -> None:
        space, history = self._space, verdict.history
        mount = _destination(space, history.project)
        revisions = _current_texts(verdict)
        if named:
            _require_shareable(verdict, revisions)
        there = {
            (copy.record.id, copy.record.digest if isinstance(copy.record, Revision) else "")
            for copy in history.copies
            if copy.vault == mount.id
        }
        lacking = [r for r in revisions if (r.id, r.digest) not in there]
        if all(r.status != ACTIVE for r in revisions) and self._gives_away(lacking, mount):
            draft = Draft(anchors=[], status=revisions[0].status)
            revisions = [bare(next_revision(space, verdict, draft, sign(space)))]
        elif len(revisions) == 1 and any(r.typed or r.id in dict(there) for r in lacking):
            # A typed note has no ids yet, and an edit cannot overwrite the vault's copy.
            anchors = revisions[0].anchors
            draft = Draft(revisions[0].body, anchors=[], status=revisions[0].status)
            revisions = [
                next_revision(space, verdict, draft, sign(space))._replace(anchors=anchors)
            ]
        marks = [m for kind in ("confirm", "pin", "unpin", "keep") for m in history.marks(kind)]
        here = {copy.record.id for copy in history.copies if copy.vault == BUILT_IN}
        records: list[Revision | Mark] = [*revisions, *(m for m in marks if m.id in here)]
        for record in records:
            if isinstance(record, Revision) and record.typed:
                continue
            self.entries.append(addressed(space, record, mount.id, self._links(record, mount)))
            if record.id not in here:
                self.restored[Copy(BUILT_IN, space.built_in.path_for(record), record)] = render(
                    record
                )

    def _gives_away(self, retirements: Sequence[Revision], mount: Mount) -> bool:
        """Tell whether they hold words that never left. One made by hand has the whole text."""
        for retirement in retirements:
            copies = self._space.index.copies(reference(retirement))
            told = [bare(retirement), *(copy.record for copy in copies if copy.vault == mount.id)]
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
    space: Workspace, ids: Sequence[str], parcels: Sequence[Parcel]
) -> tuple[list[Parcel], list[Verdict]]:
    """Sort ids into handoffs and memories."""
    handoffs, others = split_prefixes(space, ids, [parcel.id for parcel in parcels])
    chosen = [parcel for parcel in parcels if parcel.id in handoffs]
    return chosen, [named.verdict for named in find_all(space, others)] if others or not ids else []


def _current_texts(verdict: Verdict) -> list[Revision]:
    return [revision for revision, _ in verdict.versions] or [*filter(None, [verdict.history.last])]


def _require_shareable(verdict: Verdict, revisions: Sequence[Revision]) -> None:
    id, refusal = describe.current_id(verdict), why_not_share(Audience.PUBLISH_BY_ID, verdict)
    if refusal is Refusal.LOCAL_MEMORY:
        raise Conflict(
            f"{id} was saved with --local, so it never leaves this machine",
            hint="Retire it, and remember the text again without --local.",
        )
    outdated = verdict.history.knowledge.outdated
    if refusal or all((r.id, r.digest) in outdated for r in revisions):
        raise Conflict(
            f"The current text of {id} cannot be read on this machine",
            hint="Publish it from a machine that has it, or revise it.",
        )


def _destination(space: Workspace, project: str) -> Mount:
    if (mount := space.destination(project)) is not None:
        return mount
    if project == PERSONAL:
        raise NotFound(
            "A personal memory goes only to your own vault, and none is connected",
            hint="Run `pumice connect FOLDER --default`.",
        )
    raise NotFound("This project has no connection", hint="Run `pumice connect FOLDER` first.")


def _report(space: Workspace, entries: Sequence[Entry], bank: "BankDelivery | None") -> Published:
    """Send the bank what it is owed, and say what became of everything."""
    told = [e for e in entries if e.kind not in (MARK, WITHDRAWAL, ECHO) and e.state != LOCAL]
    results = [describe.publication(space, entry) for entry in told]
    outbox = describe.outbox_state(space)
    if bank:
        named = {result.id for result in results}
        results += [result for result in bank.publish() if result.id not in named]
        outbox = bank.outbox_state(outbox)
    return Published(results, outbox, space.diagnostics())
