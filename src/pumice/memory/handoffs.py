"""Handoffs: what one session leaves for the next, on this machine or another."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from pumice.code.anchors import parse_anchor
from pumice.errors import Conflict, NotFound
from pumice.records.drafts import naming_item
from pumice.records.handoff_format import HandoffNote, render_handoff
from pumice.records.ids import resolve_prefix
from pumice.records.layout import BUILT_IN
from pumice.records.model import derived_id, new_id
from pumice.sharing.results import Publication
from pumice.stores.port import NoteExists
from pumice.workspace.handoffs import Filed, all_filed, erased_ids, ever_closed, still_open
from pumice.workspace.outbox import BLOCKED, LOCAL, PUBLISHED
from pumice.workspace.workspace import Workspace
lazy from pumice.memory.handoff_drafts import KEYS, HandoffDraft, admit_handoff
lazy from pumice.memory.ties import new_anchors
lazy from pumice.sharing.save import handoff_entry, save_handoff
lazy from pumice.workspace.authorship import sign


class HandedOver(NamedTuple):
    """A handoff that was left, or the record that closed one."""

    id: str
    """The handoff's id, also when it was closed."""
    path: str
    file: str
    publication: str
    reason: str
    """Why it is queued or blocked."""
    title: str
    duplicate: bool
    redactions: list[str]
    preview: str
    """In a dry run, the note."""
    diagnostics: list[str]


class Source(NamedTuple):
    """Code that a handoff refers to. Its `state` is match, changed or missing."""

    anchor: str
    state: str


class OpenHandoff(NamedTuple):
    """A handoff that nothing has closed, with the state of its sources in this checkout."""

    id: str
    title: str
    text: str
    created: str
    author: str
    agent: str
    commit: str
    sources: list[Source]
    path: str
    file: str


class OpenHandoffs(NamedTuple):
    """The open handoffs, newest first."""

    results: list[OpenHandoff]
    diagnostics: list[str]


def leave(
    space: Workspace,
    title: str,
    summary: str,
    next_steps: Sequence[str],
    blockers: Sequence[str] = (),
    sources: Sequence[str] = (),
    request_id: str | None = None,
) -> HandedOver:
    """Leave a handoff. Repeating the call does not leave a second one."""
    values = (title, summary, next_steps, blockers, sources, request_id)
    return leave_many(space, [dict(zip(KEYS, values, strict=True))])[0]


def leave_many(space: Workspace, items: Sequence[Any]) -> list[HandedOver]:
    """Leave a handoff for each object of `handoff --input`, once all of them are found valid."""
    filed = all_filed(space)
    closed = ever_closed(space, filed)
    known = [found.note for found in filed if not found.note.closes]
    planned = []
    for number, item in enumerate(items, 1):
        with naming_item(number, len(items)):
            draft = admit_handoff(space, item)
            note = _same_request(space, draft, known) or _new_handoff(space, draft, known, closed)
            render_handoff(note)
        planned.append((note, note in known, draft.redactions))
        known.append(note)
    return [
        _saved(space, note, filed)._replace(duplicate=duplicate, redactions=redactions)
        for note, duplicate, redactions in planned
    ]


def finish(space: Workspace, prefix: str) -> HandedOver:
    """Close the handoff whose id has this unique prefix, with a record of its own."""
    filed = all_filed(space)
    copies = _named(filed, prefix)
    handoff = copies[0].note
    earlier = next((f.note for f in filed if f.note.closes == handoff.id), None)
    note = earlier
    if note is None:
        by, id = sign(space), derived_id("done", handoff.id)
        note = HandoffNote(id, space.project.key, by.created, by.author, by.agent, by.commit)
        note = note._replace(closes=handoff.id, order=_now())
    saved = _saved(space, note, filed, share=may_be_shared(space, copies))
    entry = space.waiting_entry(handoff.id)
    if entry and entry.state == BLOCKED and not space.dry_run:
        # Unblocked later, it would arrive without the record that closes it.
        space.outbox.update(remove=[entry])
    return saved._replace(title=handoff.title, duplicate=earlier is not None)


def open_handoffs(space: Workspace) -> OpenHandoffs:
    """Return the open handoffs, and which of their sources have changed."""
    results = [described(space, found) for found in open_files(space)]
    return OpenHandoffs(results, space.diagnostics())


def open_files(space: Workspace) -> list[Filed]:
    """Return a file for each open handoff, newest first."""
    filed = all_filed(space)
    handoffs = still_open(filed, ever_closed(space, filed))
    ids = set()
    for found in handoffs:
        if (id := found.note.id) in ids:
            space.notice(f"Different handoffs were left under the request id of {id}.")
        ids.add(id)
    return handoffs


def described(space: Workspace, found: Filed) -> OpenHandoff:
    """Check a handoff's sources against the working tree."""
    note = found.note
    checks = (space.sources.check(parse_anchor(anchor), note.commit) for anchor in note.anchors)
    return OpenHandoff(
        id=note.id,
        title=note.title,
        text=note.text,
        created=note.created,
        author=note.author,
        agent=note.agent,
        commit=note.commit,
        sources=[Source(check.tie.target, check.state) for check in checks],
        path=found.path,
        file=found.file,
    )


def publishable_handoffs(space: Workspace) -> list[HandoffNote]:
    """Return the built-in vault's open handoffs.

    With them go the records that close shared handoffs and have not been shared themselves.
    """
    filed = all_filed(space)
    own = [found for found in filed if found.mount.id == BUILT_IN]
    shared = {found.note.id for found in filed if found.mount.id != BUILT_IN}
    closing = [f for f in own if f.note.closes in shared and f.note.id not in shared]
    sendable = [*still_open(own, ever_closed(space, filed)), *closing]
    return [found.note for found in sendable]


def may_be_shared(space: Workspace, copies: Sequence[Filed]) -> bool:
    """Tell whether others have this handoff or will get it, or whether that cannot be known."""
    if any(found.mount.id != BUILT_IN for found in copies):
        return True
    if entry := space.waiting_entry(copies[0].note.id):
        return entry.state != BLOCKED
    destination = space.destination(space.project.key)
    return destination is not None and destination.id not in space.world.reachable


def _same_request(
    space: Workspace, draft: HandoffDraft, known: list[HandoffNote]
) -> HandoffNote | None:
    """Return the handoff that was left under this request id, if the caller is repeating it."""
    ids = [_id_for(key, draft.request_id) for key in space.project.keys]
    if draft.request_id and (erased := erased_ids(space).intersection(ids)):
        raise Conflict(
            f"The request id was used for the handoff {min(erased)}, which was forgotten",
            hint="Give this one a new request id.",
        )
    earlier = [note for note in known if draft.request_id and note.id in ids]
    same = next((note for note in earlier if note.request == draft.digest), None)
    if earlier and same is None:
        raise Conflict(
            f"The request id was used for the handoff {earlier[0].id}, which says something else",
            hint="A handoff never changes. Give this one a new request id.",
        )
    return same


def _new_handoff(
    space: Workspace, draft: HandoffDraft, known: list[HandoffNote], closed: set[str]
) -> HandoffNote:
    """Return a new handoff, or without a request id an open one that is just the same."""
    anchors = new_anchors(space, draft.sources)
    for note in () if draft.request_id else known:
        if (note.request, note.anchors) == (draft.digest, anchors) and note.id not in closed:
            return note
    by, key = sign(space), space.project.key
    id = _id_for(key, draft.request_id) if draft.request_id else new_id()
    return HandoffNote(id, key, by.created, by.author, by.agent, by.commit)._replace(
        title=draft.title,
        text=draft.text,
        anchors=anchors,
        order=max([_now(), *(note.order + 1 for note in known)]),
        request=draft.digest,
    )


def _saved(
    space: Workspace, note: HandoffNote, filed: Sequence[Filed], *, share: bool = True
) -> HandedOver:
    """Save and publish a note, unless it is already where it would go."""
    copies = [f for f in filed if (f.note.id, f.note.request) == (note.id, note.request)]
    destination = space.destination(space.project.key) if share else None
    there = next((f for f in copies if f.mount.id == (destination or space.built_in).id), None)
    if there:
        placed = Publication(
            note.id, "", there.path, there.file, PUBLISHED if destination else LOCAL, ""
        )
    else:
        try:
            placed = save_handoff(space, note, share=share)
        except NoteExists:
            if not copies:
                raise
            # A person has annotated the built-in copy since it was saved.
            entry = space.waiting_entry(note.id)
            state = (entry.state, entry.reason) if entry else (LOCAL, "")
            placed = Publication(note.id, "", copies[0].path, copies[0].file, *state)
    return HandedOver(
        id=note.closes or note.id,
        path=placed.path,
        file=placed.file,
        publication=placed.publication,
        reason=placed.reason,
        title=note.title,
        duplicate=False,
        redactions=[],
        preview=handoff_entry(space, note, "").note.decode() if space.dry_run else "",
        diagnostics=space.diagnostics(),
    )


def _named(filed: Sequence[Filed], prefix: str) -> list[Filed]:
    handoffs = [found for found in filed if not found.note.closes]
    if (id := resolve_prefix(prefix, (found.note.id for found in handoffs))) is None:
        raise NotFound(
            f"No handoff of this project has the id {prefix[:40]!r}",
            hint="Run `pumice handoff` to see the open ones.",
        )
    return [found for found in handoffs if found.note.id == id]


def _id_for(key: str, request_id: str) -> str:
    return derived_id("handoff", key, request_id)


def _now() -> int:
    return time.time_ns() // 1_000_000
