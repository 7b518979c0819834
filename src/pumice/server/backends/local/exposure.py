"""The user's notes that a token may see: what tokens wrote, and what `publish --all` sends."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any

from pumice import __version__
from pumice.code.names import without_places
from pumice.records.audiences import Audience, may_share, unjudged
from pumice.records.format import render
from pumice.records.handoff_format import path_of, render_handoff
from pumice.records.history import History
from pumice.records.layout import DEFAULT_ROOT, place_of
from pumice.records.memory_text import sealed
from pumice.records.model import ACTIVE, Copy, Mark, Revision, reference
from pumice.server.registry import Registry
from pumice.sharing.refusals import withdrawal
from pumice.stores.feed import stamp_of
from pumice.stores.port import NoSuchNote, Stamp
from pumice.system.database import transaction
from pumice.workspace.handoffs import ever_closed, filed_in
from pumice.workspace.index.update import content_digest
from pumice.workspace.workspace import Workspace

Notes = dict[str, bytes]
_STAMPS, _MEMORIES, _TIES = "exposed stamps", "exposed memories", "exposed ties"


class Exposure:
    """One project's visible notes, worked out again only for the memories that change.

    They are kept in the owner's index, where they outlast a restart and `forget` reaches them.
    """

    def __init__(self, key: str, registry: Registry) -> None:
        self._key = key
        self._registry = registry
        self._kind = f"writer {key}"

    def stamps(self, owner: Workspace) -> dict[str, Stamp]:
        """Return the stamps of the visible revisions and marks, by path."""
        made_for, stamps = owner.index.bookmark(_STAMPS, (None, {}))
        if made_for == _edition(owner):
            return dict(stamps)
        with transaction(owner.index.db):
            return self._update(owner)

    def notes(self, owner: Workspace, paths: Collection[str]) -> Notes:
        """Return those of these revisions and marks that are visible."""
        wanted, index = self.stamps(owner).keys() & paths, owner.index
        return {
            path: note
            for ref, (_, stamps) in index.bookmark(_MEMORIES, {}).items()
            if not wanted.isdisjoint(stamps)
            for path, note in index.bookmark(f"exposed {ref}", {}).items()
            if path in wanted
        }

    def owners_ties(self, owner: Workspace) -> set[str]:
        """Return the visible memories' ties to code that are in a note of the user's own."""
        self.stamps(owner)
        return {tie for own in owner.index.bookmark(_TIES, {}).values() for tie in own}

    def handoffs(self, owner: Workspace) -> Notes:
        # A token that has erased its handoff must still find the file, to delete it.
        notes, filed = {}, filed_in(owner, owner.built_in, with_erased=True)
        closed = ever_closed(owner, filed)
        for found in filed:
            if (received := self.as_received(owner, found.path)) is not None:
                notes[found.path] = received
            elif found.note.id not in closed:
                data = render_handoff(note := found.note._replace(project=self._key))
                if may_share(Audience.TOKEN, text=data.decode()):
                    notes[f"{DEFAULT_ROOT}/{path_of(note)}"] = data
        return notes

    def receive(self, notes: Mapping[str, bytes | None], writer: str) -> None:
        """Record which token wrote these notes; None for one that was deleted."""
        entries: dict[str, Any] = {
            _receipt(path): data and {"token": writer, "content": content_digest(data)}
            for path, data in notes.items()
        }
        self._registry.put(self._kind, entries)

    def as_received(self, owner: Workspace, path: str) -> bytes | None:
        """Return a note if a token wrote these very bytes. The user may add to it at any moment."""
        if entry := self._registry.get(self._kind, _receipt(path)):
            with suppress(NoSuchNote):
                data = owner.built_in.store.read(path)
                return data if entry["content"] == content_digest(data) else None
        return None

    def _update(self, owner: Workspace) -> dict[str, Stamp]:
        index, memories = owner.index, {}
        before, ties = index.bookmark(_MEMORIES, {}), index.bookmark(_TIES, {})
        for ref, edition in index.editions():
            made_for, stamps = before.pop(ref, (None, {}))
            if made_for != (__version__, edition) and (history := index.history(ref)):
                notes = dict(self._visible(owner, history))
                stamps = {path: stamp_of(note) for path, note in notes.items()}
                index.set_bookmark(f"exposed {ref}", notes)
                ties[ref] = self._written_by_owner(owner, history) if notes else []
            memories[ref] = (__version__, edition), stamps
        for ref in before:
            index.set_bookmark(f"exposed {ref}", {})
        listing = {path: stamp for _, own in memories.values() for path, stamp in own.items()}
        index.set_bookmark(_MEMORIES, memories)
        index.set_bookmark(_TIES, {ref: ties[ref] for ref in memories if ties.get(ref)})
        index.set_bookmark(_STAMPS, (_edition(owner), listing))
        return listing

    def _visible(self, owner: Workspace, history: History) -> Iterator[tuple[str, bytes]]:
        received: dict[str, Copy] = {}
        for copy in owner.index.copies(reference(history)):
            _, path, record = copy
            if (data := self.as_received(owner, path)) is None:
                continue
            received[record.id] = copy
            if not isinstance(record, Revision) or (
                (record.id, record.digest) not in history.knowledge.outdated
            ):
                yield path, data
        titles = {r.title for _, _, r in received.values() if isinstance(r, Revision)}
        shown = set(received)
        for revision, copies in (*history.versions, *history.earlier_versions):
            if not any(received.get(revision.id) == copy for copy in copies):
                told = self._shareable(history, revision, titles) or _withdrawal(revision)
                if told is not None:
                    shown.add(told.id)
                    yield self._placed(told)
        for _, _, mark in history.copies:
            if isinstance(mark, Mark) and mark.id not in received:
                about = shown.intersection(mark.revisions or history.heads)
                if (about or mark.mark == "erase") and _has_public_quotes(mark):
                    yield self._placed(mark)

    def _written_by_owner(self, owner: Workspace, history: History) -> list[str]:
        """Replaced revisions count, so that a token's new tag does not end the checking."""
        return [
            tie
            for _, path, record in owner.index.copies(reference(history))
            if isinstance(record, Revision | Mark)
            if record.evidence or record.anchors or record.names
            if self.as_received(owner, path) is None and _has_public_quotes(record)
            for tie in (*record.evidence, *record.anchors, *without_places(record.names))
        ]

    def _shareable(self, history: History, revision: Revision, titles: set[str]) -> Revision | None:
        # A retirement repeats the title of what it retires, which may never have been visible.
        if revision.status != ACTIVE and revision.title not in titles:
            return None
        revision = (sealed(revision) if revision.typed else revision)._replace(adopts="")
        text = render(revision).decode()
        return revision if may_share(Audience.TOKEN, unjudged(history), revision, text) else None

    def _placed(self, record: Revision | Mark) -> tuple[str, bytes]:
        record = record._replace(project=self._key, names=without_places(record.names))
        return f"{DEFAULT_ROOT}/{place_of(record)}", render(record)


def _edition(owner: Workspace) -> tuple[str, bytes]:
    # Another release may have other rules for what is private.
    return __version__, owner.index.edition()


def _has_public_quotes(record: Revision | Mark) -> bool:
    return may_share(Audience.TOKEN, text="\n".join(record.evidence))


def _receipt(path: str) -> str:
    # A name quotes its title, which must not outlive `forget`.
    return content_digest(os.fsencode(path))


def _withdrawal(revision: Revision) -> Mark | None:
    """Say what a hidden revision replaces, so that the old text does not stay live."""
    mark = withdrawal(revision, revision.project)._replace(author="")
    return mark if mark.revisions else None
