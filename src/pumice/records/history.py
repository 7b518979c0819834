"""All that is known of one memory, and which of its revisions are current. Pure."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from pumice.records.layout import BUILT_IN
from pumice.records.model import Copy, Damage, Mark, Record, Revision, derived_id, digest_of
lazy from pumice.records.format import typed_memory_id

Pairs = frozenset[tuple[str, str]]


class Knowledge(NamedTuple):
    """What this machine has ever seen of a memory, as ids and digests only."""

    replaced: frozenset[str] = frozenset()
    """Revisions that were replaced or withdrawn."""
    erased: Pairs = frozenset()
    """(erase mark, revision)"""
    held: Pairs = frozenset()
    """(revision, vault), for revisions that nothing replaces."""
    edits: Pairs = frozenset()
    """(revision, digest), for each text that a person made of it."""
    outdated: Pairs = frozenset()
    """(revision, digest), for each text that a person edited away."""
    local: bool = False
    edited_files: frozenset[tuple[str, str, str]] = frozenset()
    """(revision, digest, digest of the file's path), for each file last seen with an edit."""
    succeeded: frozenset[str] = frozenset()
    """Those of `replaced` that stay true wherever their code is, as nothing has corrected them."""

    @property
    def corrected(self) -> frozenset[str]:
        return self.replaced - self.succeeded


class Version(NamedTuple):
    """One text of a current revision, and the files that hold it, the one to show first."""

    revision: Revision
    copies: tuple[Copy, ...]


class History(NamedTuple):
    """The files of a memory that still matter, and what was learned from all the others."""

    memory: str
    project: str
    copies: tuple[Copy, ...]
    knowledge: Knowledge
    overtaken: bool = False
    """Files of replaced revisions exist."""
    last: Revision | None = None
    """The revision last read, kept only while no file has the current text."""
    earlier: tuple[Copy, ...] = ()
    """The files of revisions that were only succeeded."""

    def with_heads(self, ids: Collection[str]) -> History:
        """Return the history of a branch on which these are current, and other heads succeeded."""
        known, heads = self.knowledge, self.heads
        known = known._replace(
            replaced=known.replaced.union(heads).difference(ids),
            succeeded=known.succeeded.union(heads).difference(ids),
            held=frozenset(pair for pair in known.held if pair[0] in ids),
        )
        return _sorted_out(self._replace(last=None), [*self.copies, *self.earlier], known)

    @property
    def earlier_versions(self) -> list[Version]:
        """Return the texts that were only succeeded, newest first."""
        if not self.earlier:
            return []
        versions = self.with_heads(self.knowledge.succeeded).versions
        return sorted(versions, key=lambda version: _age(version.revision), reverse=True)

    @property
    def heads(self) -> list[str]:
        """Return the revisions that nothing replaces, whether or not their text is at hand."""
        ids = {id for id, _ in self.knowledge.held}
        ids.update(copy.record.id for copy in self.copies if _is_revision(copy))
        return sorted(ids - self.knowledge.replaced)

    @property
    def versions(self) -> list[Version]:
        """Return the texts of the current revisions, less those that a person has edited away."""
        texts: dict[tuple[str, str], list[tuple[Revision, Copy]]] = {}
        for copy in sorted(self.copies, key=_shared_first):
            revision = copy.record
            if isinstance(revision, Revision) and revision.id not in self.knowledge.replaced:
                texts.setdefault((revision.id, revision.digest), []).append((revision, copy))
        # Two edits of one revision that are both still on disk are a fork. Neither is outdated, as
        # machines receive them in different orders and would disagree on which is the newer.
        edits = texts.keys() & self.knowledge.edits
        ids = [id for id, _ in edits]
        outdated = self.knowledge.outdated - {edit for edit in edits if ids.count(edit[0]) > 1}
        return [
            Version(found[0][0], tuple(copy for _, copy in found))
            for text, found in sorted(texts.items())
            if text not in outdated
        ]

    @property
    def missing(self) -> Pairs:
        """Return (revision, vault) for each current revision that has left a vault."""
        return self.knowledge.held - {(copy.record.id, copy.vault) for copy in self.copies}

    @property
    def unknown_past(self) -> list[str]:
        """Return a placeholder for the earlier revisions, when every file of them is damaged.

        A revision lists it under `replaces`, so that an `erase` of those revisions reaches it too.
        """
        known = self.knowledge
        if known.replaced or known.held or self.versions or self.memory in self.heads:
            return []
        paths = (copy.path for copy in self.copies if _is_revision(copy))
        has_past = any(typed_memory_id(path) != self.memory for path in paths)
        return [stand_in(self.memory)] if has_past else []

    @property
    def pins(self) -> list[str]:
        lifted = {pin for mark in self.marks("unpin") for pin in mark.replaces}
        pins = {r.id for _, _, r in self.copies if isinstance(r, Revision) and r.pinned}
        return sorted(pins | {mark.id for mark in self.marks("pin")} - lifted)

    @property
    def awaits_keeping(self) -> bool:
        """Tell whether an agent learned the current text, and no person has looked at it."""
        kept = {id for mark in self.marks("keep") for id in mark.revisions}
        return any(revision.learned and revision.id not in kept for revision, _ in self.versions)

    def marks(self, kind: str) -> list[Mark]:
        records = (copy.record for copy in self.copies)
        return [mark for mark in records if isinstance(mark, Mark) and mark.mark == kind]

    def erasers(self, id: str, replaces: Sequence[str] = ()) -> set[str]:
        """Return the marks that erase this revision or an ancestor, less those that it overrules.

        A revision overrules an `erase` by listing the mark's id under `replaces`.
        """
        line = {id, *replaces}
        return {mark for mark, erased in self.knowledge.erased if erased in line} - line


def stand_in(id: str) -> str:
    """Return the placeholder id for a mark, or for earlier revisions, whose file is damaged."""
    return derived_id("unread", id)


def erases(mark: str, named: Collection[str], revision: Revision) -> bool:
    """Tell whether an `erase` mark, which names these revisions, applies to this one.

    If either was written while the memory's files were damaged, it lists a placeholder in place of
    real ids. The two are then taken to mean the same revisions, so that forgotten text stays gone.
    """
    line, unknown = {revision.id, *revision.replaces}, stand_in(revision.memory)
    return mark not in line and (unknown in line or unknown in named or not line.isdisjoint(named))


def settle(before: History, copies: Iterable[Copy], unasked: Collection[str] = ()) -> History:
    """Return the history once these, and no other, files are seen. Their order does not matter.

    `unasked` names the vaults whose copies are only remembered from an earlier look.
    """
    copies = sorted(copies, key=_shared_first)
    earlier = [revision for revision, _ in before.versions] or [*filter(None, [before.last])]
    knowledge = _learn(_follow_edited_files(before.knowledge, copies, unasked), copies, earlier)
    after = _sorted_out(History(before.memory, before.project, (), knowledge), copies, knowledge)
    if versions := after.versions:
        return after._replace(project=versions[0].revision.project)
    last = next(iter(earlier), None)
    if last is None or last.id not in after.heads or after.erasers(last.id, last.replaces):
        return after
    return after._replace(last=last)


def _sorted_out(history: History, copies: Sequence[Copy], known: Knowledge) -> History:
    live = tuple(copy for copy in copies if not _is_replaced(copy, known.replaced))
    return history._replace(
        copies=live,
        knowledge=known,
        overtaken=history.overtaken or len(live) < len(copies),
        earlier=tuple(copy for copy in copies if copy.record.id in known.succeeded),
    )


def _age(revision: Revision) -> tuple[int, str]:
    # Machines' clocks differ, but a later revision always lists more.
    return len(revision.replaces), revision.created


def merged(first: Knowledge, second: Knowledge) -> Knowledge:
    """Return all that either of the two knows."""
    return Knowledge(
        first.replaced | second.replaced,
        first.erased | second.erased,
        first.held | second.held,
        first.edits | second.edits,
        first.outdated | second.outdated,
        first.local or second.local,
        first.edited_files | second.edited_files,
        (first.succeeded | second.succeeded) - first.corrected - second.corrected,
    )


def _follow_edited_files(
    known: Knowledge, copies: Sequence[Copy], unasked: Collection[str]
) -> Knowledge:
    """Note which files hold edits, and forget each edit that was undone in its own file.

    Deleting the edited file undoes nothing, so an older copy elsewhere stays outdated.
    """
    if not known.edited_files and not any(is_edited(copy.record) for copy in copies):
        return known
    files = {digest_of(copy.vault, copy.path): copy for copy in copies}
    kept, undone = set(), set()
    for id, digest, file in known.edited_files:
        if file in files:
            vault, _, now = files[file]
            if vault in unasked or not isinstance(now, Revision):
                kept.add((id, digest, file))
            elif now.id == id and now.digest != digest and (id, now.digest) in known.outdated:
                undone.add((id, digest))
    for file, (_, _, now) in files.items():
        if isinstance(now, Revision) and is_edited(now):
            kept.add((now.id, now.digest, file))
    edits = known.edits - undone
    # When a revision's last edit is undone, its older text must count as current again.
    reset = {id for id, _ in undone} - {id for id, _ in edits - known.outdated}
    return known._replace(
        edits=frozenset(edit for edit in edits if edit[0] not in reset),
        outdated=frozenset(text for text in known.outdated if text[0] not in reset),
        edited_files=frozenset(kept),
    )


def is_edited(record: Record) -> bool:
    """Tell whether a person has changed the text in its file."""
    return isinstance(record, Revision) and record.digest != record.written_digest


def _learn(known: Knowledge, copies: Sequence[Copy], earlier: Sequence[Revision]) -> Knowledge:
    """Add what these files show. `earlier` are the revisions that were current before.

    Sync can deliver an `erase` together with the deletion of its revision's file, and then only
    `earlier` still tells which revision the mark applies to.
    """
    replaced, erased, held = set(known.replaced), set(known.erased), set(known.held)
    corrected, outdated, local = set(known.corrected), set(known.outdated), known.local
    edited: dict[str, set[str]] = {}
    for vault, _, record in copies:
        if isinstance(record, Revision):
            replaced.update(record.replaces)
            corrected.update(record.corrects)
            local = local or record.local
            if not record.typed:
                held.add((record.id, vault))
            if is_edited(record):
                outdated.add((record.id, record.written_digest))
                edited.setdefault(record.id, set()).add(record.digest)
        elif isinstance(record, Mark) and record.mark == "withdraw":
            replaced.update(record.revisions)
            corrected.update(record.revisions)
        elif isinstance(record, Mark) and record.mark == "erase":
            erased.update((record.id, revision) for revision in record.revisions)
    for mark in {mark for mark, _ in erased}:
        named = {id for eraser, id in erased if eraser == mark}
        records = (*earlier, *(copy.record for copy in copies))
        revisions = (r for r in records if isinstance(r, Revision) and r.id not in replaced)
        erased.update((mark, r.id) for r in revisions if erases(mark, named, r))
    edits = known.edits | {(id, digest) for id, digests in edited.items() for digest in digests}
    for id, digests in edited.items():
        # If only one edit is on disk, it is newer than those seen before. Several are a fork.
        present = {(id, digest) for digest in digests} - outdated
        if len(present) == 1:
            outdated.update({edit for edit in edits if edit[0] == id} - present)

    def less(pairs: Iterable[tuple[str, str]], ids: Collection[str]) -> Pairs:
        return frozenset(pair for pair in pairs if pair[0] not in ids)

    return Knowledge(
        frozenset(replaced),
        frozenset(erased),
        less(held, replaced),
        less(edits, corrected),
        less(outdated, corrected),
        local,
        frozenset(file for file in known.edited_files if file[0] not in corrected),
        frozenset(replaced - corrected),
    )


def _is_revision(copy: Copy) -> bool:
    record = copy.record
    return isinstance(record, Revision) or (isinstance(record, Damage) and not record.hides_nothing)


def _is_replaced(copy: Copy, replaced: Collection[str]) -> bool:
    id, is_damaged = copy.record.id, isinstance(copy.record, Damage)
    return _is_revision(copy) and (id in replaced or (is_damaged and stand_in(id) in replaced))


def _shared_first(copy: Copy) -> tuple[bool, int, str, str]:
    # Prefer the connected vault's copy, where people add tags, and the original to a sync
    # service's conflict copy, which has a longer name.
    return copy.vault == BUILT_IN, len(copy.path), copy.path, copy.vault
