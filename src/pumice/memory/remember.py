"""Saving guidance: new memories, corrections and retirements, one or many at a time."""

from collections.abc import Sequence
from typing import NamedTuple

from pumice.code.anchors import parse_anchor
from pumice.code.ties import parse_ties
from pumice.errors import Conflict, InvalidInput
from pumice.memory import describe
from pumice.memory.advice import tie_hints
from pumice.memory.duplicates import Sayings, ever_said, repeated, titled_apart
from pumice.memory.names import search_together
from pumice.memory.next_revision import (
    carried_confirmations,
    first_revision,
    next_revision,
    vouches,
)
from pumice.memory.results import Saved, Similar
from pumice.memory.ties import joined_evidence, with_ties
from pumice.privacy.admit import checked_text
from pumice.privacy.credentials import redacted_value
from pumice.ranking import engine
from pumice.ranking.index import Document
from pumice.records.audiences import Audience, may_share
from pumice.records.drafts import Draft, admit_draft, naming_item
from pumice.records.layout import BUILT_IN
from pumice.records.memory_text import wording
from pumice.records.model import (
    ACTIVE,
    MAX_ANCHORS,
    MAX_CUES,
    MAX_GLOBS,
    PERSONAL,
    REPOSITORY,
    RETIRED,
    Mark,
    Revision,
    reference,
)
from pumice.records.reasons import CONFIRMABLE, STALE, Reason
from pumice.records.verdict import Verdict, best_check, is_expired, statement, ties_of
from pumice.sharing.save import Receipt, receipt_for, save
from pumice.workspace.authorship import sign
from pumice.workspace.lookup import find_all, require_current
from pumice.workspace.outbox import BLOCKED, LOCAL, QUEUED
from pumice.workspace.workspace import Workspace
lazy from pumice.memory.marks import confirmation
lazy from pumice.sharing import repository

# Each search for near memories costs milliseconds, and nobody reads them in an import.
_MAX_BATCH_WITH_ADVICE = 100
_HAS_ONE_ACTIVE_TEXT = (*CONFIRMABLE, Reason.EXPIRED)


class _Outcome(NamedTuple):
    ref: str
    duplicate: bool = False
    hint: str = ""


def remember(space: Workspace, drafts: Sequence[Draft]) -> list[Saved]:
    """Save the drafts. Nothing is written unless all of them can be."""
    batch = _Batch(space)
    admitted, planned = [], []
    for number, draft in enumerate(drafts, 1):
        with naming_item(number, len(drafts)):
            admitted.append(admit_draft(draft))
    search_together(space, [draft for draft, _ in admitted])
    firsts = batch.first_revisions([draft for draft, _ in admitted])
    for number, (draft, redactions) in enumerate(admitted, 1):
        with naming_item(number, len(drafts)):
            planned.append((batch.add(draft, firsts.get(number)), draft, redactions))
    advise = len(drafts) <= _MAX_BATCH_WITH_ADVICE
    advice = {ref: _advice(space, r) for ref, r in batch.revisions.items() if advise}
    receipts = save(space, [*batch.revisions.values(), *batch.marks])
    diagnostics = space.diagnostics()
    results = []
    for (ref, duplicate, hint), draft, redactions in planned:
        revision, receipt = batch.result(ref, receipts)
        receipt = _kept_out_of_repository(space, revision, receipt)
        similar, hints = advice.get(ref, ([], []))
        if duplicate and receipt.publication == LOCAL and _could_be_shared(space, revision):
            hints = [f"It is only on this machine. `pumice publish {revision.id}` shares it."]
        no_room = _cues_left_out(draft, revision)
        results.append(
            Saved(
                id=revision.id,
                memory=revision.memory,
                title=revision.title,
                path=receipt.copy.path,
                file=space.file_of(receipt.copy),
                publication=receipt.publication,
                duplicate=duplicate,
                redactions=[*redactions, *redacted_value(revision.key, draft.value or "").kinds],
                similar=similar,
                hints=[
                    *filter(None, [hint, no_room, _publication_hint(revision, receipt)]),
                    *hints,
                ],
                diagnostics=diagnostics,
                preview=receipt.note.decode() if space.dry_run else "",
                evidence=describe.located(space, revision),
            )
        )
    return results


def retire(
    space: Workspace, ids: Sequence[str], reason: str | None, *, everywhere: bool = False
) -> list[Saved]:
    """Say of each named memory that it is no longer true."""
    draft = Draft(reason or None, status=RETIRED, everywhere=everywhere)
    memories = find_all(space, ids)
    return remember(space, [draft._replace(supersedes=sorted(named.ids)) for named in memories])


class _Batch:
    """The records to write for some drafts, with at most one new revision of any memory."""

    def __init__(self, space: Workspace) -> None:
        self._space = space
        self._signature = sign(space)
        self._wordings: dict[str, list[str]] = {}
        self._unchanged: dict[str, Verdict] = {}
        self._staged = Sayings()
        self._past: Sayings | None = None
        self.revisions: dict[str, Revision] = {}
        self.marks: list[Mark] = []

    def first_revisions(self, drafts: Sequence[Draft]) -> dict[int, Revision]:
        """Start the new memories, by number. It goes file by file, so that each is parsed once."""
        firsts = {}
        for number, draft in sorted(enumerate(drafts, 1), key=lambda item: _file_of(item[1])):
            if not draft.supersedes:
                with naming_item(number, len(drafts)):
                    firsts[number] = first_revision(self._space, draft, self._signature)
        return firsts

    def add(self, draft: Draft, first: Revision | None) -> _Outcome:
        return self._start(draft, first) if first else self._revise(draft)

    def result(self, ref: str, receipts: dict[str, Receipt]) -> tuple[Revision, Receipt]:
        if ref in self.revisions:
            receipt = receipts[self.revisions[ref].id]
            # A repository's memory keeps its id through every revision.
            return self.revisions[ref]._replace(id=receipt.copy.record.id), receipt
        revision, copies = self._unchanged[ref].versions[0]
        return revision, receipt_for(self._space, copies)

    def _start(self, draft: Draft, new: Revision) -> _Outcome:
        space = self._space
        if draft.learned and (known := self._known(new)):
            return known
        same = wording(new.body)
        for ref in (*self._wordings.get(same, ()), *space.index.find("wording", same)):
            if pending := self.revisions.get(ref):
                if wording(pending.body) == same and _is_repeat(new, pending):
                    self.revisions[ref] = _combined(pending, new, draft)
                    return _Outcome(ref, duplicate=True)
                continue
            old = space.verdict(ref)
            if not old or old.reason not in _HAS_ONE_ACTIVE_TEXT:
                continue
            # The index also has the wordings that hold only on other branches.
            if wording(old.revision.body) == same and _is_repeat(new, old.revision):
                if not _would_unshare(old, new):
                    return self._repeat(old, new, draft)
                combined = _combined(old.revision, new._replace(local=False), draft)
                if not old.reason and combined == old.revision:
                    self._unchanged[ref] = old
                    hint = f"It is shared already. `pumice revise {combined.id} --local` ends that."
                    return _Outcome(ref, duplicate=True, hint=hint * new.local)
        return self._stage(new)

    def _known(self, learned: Revision) -> _Outcome | None:
        if pending := self._staged.saying_the_same(learned):
            return _Outcome(reference(pending[0]), duplicate=True)
        self._past = self._past or ever_said(self._space)
        if not (repeat := repeated(self._space, learned, self._past)):
            return None
        old, hint = repeat
        self._unchanged[reference(old.history)] = old
        return _Outcome(reference(old.history), duplicate=True, hint=hint)

    def _repeat(self, old: Verdict, new: Revision, draft: Draft) -> _Outcome:
        """Fold a second saving into the first, without losing anything that it adds."""
        ref = reference(old.history)
        if draft.learned:
            # An agent that repeats what it was told has learned nothing, and vouches for nothing.
            self._unchanged[ref] = old
            return _Outcome(ref, duplicate=True)
        expired = old.reason == Reason.EXPIRED
        current = [version.revision for version in old.versions]
        code = best_check(old.history, current, self._space.world)
        # Anchors do not vouch for a memory that has evidence.
        offered = ties_of(new) if new.evidence or not code.is_quoted else ()
        if code.broken and not offered and not expired:
            self._unchanged[ref] = old
            return _Outcome(ref, duplicate=True, hint=_still_withheld(old))
        emptied = (
            old.revision._replace(evidence=())
            if code.is_quoted
            else old.revision._replace(anchors=())
        )
        today = with_ties(emptied, [c.tie for c in code.checks if c.holds or not offered])
        combined = _combined(today, new, draft)
        moved_on = expired or (draft.local and not old.history.knowledge.local)
        before = with_ties(emptied, [check.tie for check in code.checks])
        if moved_on or _without_fingerprints(combined) != _without_fingerprints(before):
            draft = draft._replace(body=None, title=None, anchors=[], evidence=[])
            draft = draft._replace(
                tags=combined.tags, when=combined.when, applies_to=combined.applies_to
            )
            revision = next_revision(self._space, old, draft, self._signature)
            revision = revision._replace(anchors=combined.anchors, evidence=combined.evidence)
            names = new.names if offered else tuple(str(name) for name, _ in code.names)
            self._stage(revision._replace(names=() if combined.evidence else names))
            return _Outcome(ref, duplicate=True, hint="It was revised to hold what is new here.")
        self._unchanged[ref] = old
        if code.broken:
            self.marks.append(confirmation(self._space, old, ties_of(combined), self._signature))
            return _Outcome(ref, duplicate=True, hint="It is confirmed for today's code.")
        retitled = not new.auto_title and wording(new.title) != wording(old.revision.title)
        hint = f"It keeps its title. `pumice revise {old.revision.id} --title` changes that."
        return _Outcome(ref, duplicate=True, hint=hint * retitled)

    def _revise(self, draft: Draft) -> _Outcome:
        named, *others = find_all(self._space, draft.supersedes)
        if others:
            raise InvalidInput(
                "The ids belong to different memories",
                hint="Revise one of them, and retire the others.",
            )
        require_current(named)
        verdict = named.verdict
        ref = reference(verdict.history)
        if ref in self.revisions:
            raise Conflict("The same memory is revised twice", hint="Keep one of the two.")
        new = next_revision(self._space, verdict, draft, self._signature)
        inherits = new.status == ACTIVE and not vouches(verdict, draft)
        is_stale = verdict.reason in STALE
        hint = _still_withheld(verdict) if inherits and is_stale else ""
        settled = (
            hint or verdict.reason in (Reason.NONE, Reason.CONFLICT, Reason.RETIRED)
        ) and len(verdict.heads) == 1
        widens = draft.everywhere and verdict.history.knowledge.succeeded
        if settled and not widens and _essence(new) == _essence(verdict.revision):
            self._unchanged[ref] = verdict
            return _Outcome(ref, duplicate=True, hint=hint)
        if inherits:
            self.marks += carried_confirmations(verdict, new)
        elif set(verdict.heads).intersection(new.succeeds) and new.project != REPOSITORY:
            verb = "revise" if new.status == ACTIVE else "retire"
            hint = (
                "Branches that still have the old code keep the old text."
                f" Only if it was false there too, {verb} {new.id} with --everywhere."
            )
        return self._stage(new)._replace(hint=hint)

    def _stage(self, revision: Revision) -> _Outcome:
        ref = reference(revision)
        self.revisions[ref] = revision
        self._staged.add(revision)
        if revision.status == ACTIVE:
            self._wordings.setdefault(wording(revision.body), []).append(ref)
        return _Outcome(ref)


def _still_withheld(verdict: Verdict) -> str:
    return f"It is withheld, as {verdict.detail}. Confirm it if it is still true."


def _cues_left_out(draft: Draft, revision: Revision) -> str:
    """Say so if a repeat brought more cues than fit beside those that the memory had."""
    given = {*(draft.when or ()), *(draft.applies_to or ())}
    is_full = len(revision.when) == MAX_CUES or len(revision.applies_to) == MAX_GLOBS
    if is_full and (left := given.difference(revision.when, revision.applies_to)):
        return f"There was no room for {len(left)} of the cues. Revise it to choose which stay."
    return ""


def _publication_hint(revision: Revision, receipt: Receipt) -> str:
    if receipt.copy.vault == REPOSITORY:
        deletion = "the deletion of " * (revision.status != ACTIVE)
        return f"Commit {deletion}{receipt.copy.path} with the code."
    if receipt.publication == QUEUED:
        return "It is saved here, and queued until the vault or bank can be reached."
    return receipt.reason and f"It is saved here, but not published. {receipt.reason}"


def _could_be_shared(space: Workspace, revision: Revision) -> bool:
    is_fit = revision.status == ACTIVE and may_share(Audience.VAULT, revision=revision)
    has_repository = space.repository_connection and revision.project != PERSONAL
    return is_fit and bool(has_repository or space.destination(revision.project))


def _kept_out_of_repository(space: Workspace, revision: Revision, receipt: Receipt) -> Receipt:
    """Report a text that names a private address as blocked, as a vault's connection would."""
    if space.repository_connection and receipt.publication == LOCAL:
        is_meant = revision.project != PERSONAL and _could_be_shared(space, revision)
        if is_meant and (reason := repository.block_reason(space, revision)):
            return receipt._replace(publication=BLOCKED, reason=reason)
    return receipt


def _would_unshare(old: Verdict, new: Revision) -> bool:
    """Tell whether merging a local or private repeat would withdraw a shared memory."""
    if new.learned or all(vault == BUILT_IN for _, vault in old.history.knowledge.held):
        return False
    text = " ".join([new.body, new.key, new.value, *new.tags, *new.evidence])
    text = " ".join([text, *new.when, *new.applies_to])
    return not may_share(Audience.VAULT, revision=new, text=text)


def _is_repeat(new: Revision, old: Revision) -> bool:
    """Tell whether two revisions of the same wording are the same guidance."""
    if (new.project == PERSONAL) != (old.project == PERSONAL):
        return False
    # The user's own memory must not vanish with a branch, or because a clone says the same.
    if old.project == REPOSITORY != new.project:
        return False
    # Replacing or deleting one document must not take text from another.
    if (new.document, new.part) != (old.document, old.part):
        return False
    # A bank's clients keep their users apart by tag, so one's context must not pass to another.
    if _circumstances(new) != _circumstances(old) and set(new.tags) != set(old.tags):
        return False
    if titled_apart(new, old):
        return False
    if len({*old.anchors, *new.anchors}) > MAX_ANCHORS:
        return False
    return not (new.key and old.key) or (new.key, new.value) == (old.key, old.value)


def _combined(old: Revision, new: Revision, draft: Draft) -> Revision:
    anchors = {parse_anchor(anchor).target: anchor for anchor in (*old.anchors, *new.anchors)}
    return old._replace(
        anchors=tuple(anchors.values()),
        evidence=joined_evidence(old.evidence, new.evidence),
        tags=tuple(dict.fromkeys((*old.tags, *new.tags))),
        when=tuple(dict.fromkeys((*old.when, *new.when)))[:MAX_CUES],
        applies_to=tuple(dict.fromkeys((*old.applies_to, *new.applies_to)))[:MAX_GLOBS],
        kind=draft.kind or old.kind,
        key=new.key or old.key,
        value=new.value or old.value,
        expires=old.expires if draft.expires is None else new.expires,
        local=old.local or new.local,
        metadata=new.metadata or old.metadata,
    )


def _without_fingerprints(revision: Revision) -> tuple[object, ...]:
    """Return what tells two revisions apart, other than the state of their code."""
    ties = parse_ties(revision.evidence, revision.anchors)
    return revision._replace(anchors=(), evidence=()), {tie.identity for tie in ties}


def _essence(revision: Revision) -> tuple[object, ...]:
    if revision.status != ACTIVE:
        return statement(revision)
    r = revision
    filed = r.kind, r.tags, r.when, r.applies_to
    return *statement(r), r.body, filed, r.anchors, r.evidence, r.local, _circumstances(r)


def _circumstances(revision: Revision) -> tuple[object, ...]:
    return revision.context, revision.occurred, revision.metadata


def _file_of(draft: Draft) -> str:
    targets = [*(file for file, _ in draft.evidence or ()), *(draft.anchors or ()), ""]
    return str(targets[0]).partition(":")[0]


def _advice(space: Workspace, revision: Revision) -> tuple[list[Similar], list[str]]:
    """Return the near memories, and what else the caller should know about a new revision."""
    if revision.status != ACTIVE:
        return [], []
    document = Document(reference(revision), revision.title, revision.body)
    near = engine.similar(space.index.search, document)
    verdicts = [
        v for match in near if (v := space.verdict(match.key)) and v.reason != Reason.RETIRED
    ]
    similar = [
        Similar(describe.current_id(v), v.history.memory, describe.title(v)) for v in verdicts
    ]
    hints = []
    if revision.key and (rivals := space.world.rivals(revision)):
        hints.append(
            f"{', '.join(rivals)} gives `{revision.key}` another value. "
            "Both are withheld until one is revised or retired."
        )
    if is_expired(revision, space.world.today):
        hints.append(f"It expired on {revision.expires}, so it will not be recalled.")
    return similar, [*hints, *tie_hints(space, revision)]


_MAX_ID = 100


def record_verified(space: Workspace, feature: str, draft: Draft) -> Saved:
    """Save the draft as what was verified of a feature, in place of what was said before."""
    if not (feature := checked_text("feature id", feature, _MAX_ID)):
        raise InvalidInput("The feature id is empty", hint="Name the feature, as in F-12.")
    # Check the text by itself first, since with the opening words it would never be empty.
    admit_draft(draft)
    opening = f"Feature verified: {feature} — "
    stored = f"{admit_draft(draft._replace(body=opening))[0].body} "
    earlier = (
        history.heads
        for history in space.index.histories()
        for revision, _ in history.versions
        if revision.status == ACTIVE
        and revision.body.startswith(stored)
        and (revision.project == PERSONAL) == draft.personal
        and (revision.project != REPOSITORY or space.repository_connection)
    )
    body, kind = opening + (draft.body or "").strip(), draft.kind or "fact"
    return remember(space, [draft._replace(body=body, kind=kind, supersedes=next(earlier, ()))])[0]
