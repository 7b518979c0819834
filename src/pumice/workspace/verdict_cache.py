"""Every memory's verdict, cached until its files or the code that it is about change."""

import os
import sqlite3
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from pumice.code.anchors import Anchor
from pumice.code.names import parse_names
from pumice.records.audiences import Audience, Refusal, may_share
from pumice.records.model import PERSONAL, digest_of, reference
from pumice.records.reasons import NEEDS_REVIEW, STALE, Reason
from pumice.records.verdict import Verdict
from pumice.stores.folder import FolderStore
from pumice.stores.port import UNSETTLED, Stamp
from pumice.workspace.time_limit import in_time, seconds_left
from pumice.workspace.workspace import Workspace

UNJUDGED = "unjudged"
"""Stands for the reason of a memory that there was no time to judge."""
_GONE = ()
_SECONDS_BETWEEN_SAVES = 0.25
# About how fast a file is lexed or parsed.
_BYTES_A_SECOND = 400_000

type _Stamps = Mapping[str, Mapping[str, Stamp]]


class CachedVerdict(NamedTuple):
    """Enough of a verdict to count it by. Whatever is shown comes from `Workspace.verdict`."""

    ref: str
    reason: str
    publishable: bool


def cached_verdicts(space: Workspace) -> list[CachedVerdict]:
    """Return the verdict of every memory, newest first. Under a time limit some may be UNJUDGED."""
    bookmark, world = _bookmark(space, "verdicts"), _world(space)
    cached_world, cached = space.index.bookmark(bookmark, (world, {}))
    known = cached if cached_world == world else {}
    stamps = _source_stamps(space)
    keys = {
        ref: hash((edition, *stamps.get(ref, {}).values()))
        for ref, edition in space.index.editions()
    }
    kept = {key: known[key] for key in keys.values() if key in known}
    outcomes, next_save = dict(kept), time.monotonic() + _SECONDS_BETWEEN_SAVES

    known_to_have_moved = moved_memories(space)
    moved = known_to_have_moved & keys.keys()

    def save() -> None:
        with suppress(sqlite3.OperationalError):
            if kept != known:
                space.index.set_bookmark(bookmark, (world, kept))
            if moved != known_to_have_moved:
                space.index.set_bookmark(_bookmark(space, "moved"), moved)

    new = [ref for ref, key in keys.items() if key not in kept]
    # Code that has left its file may since have turned up in another.
    stale = [ref for ref, key in keys.items() if kept.get(key) and kept[key][0] in STALE]
    for ref in chain(_in_turn(space, new, stamps), _in_turn(space, stale, stamps)):
        verdict, key = space.verdict(ref), keys[ref]
        kept.pop(key, None)
        (moved.add if verdict and _has_moved(verdict) else moved.discard)(ref)
        outcomes[key] = (verdict.reason.value, is_publishable(space, verdict)) if verdict else _GONE
        if UNSETTLED not in stamps.get(ref, {}).values() and not _is_uncacheable(verdict):
            kept[key] = outcomes[key]
        # A hook may be cut off in the middle of a verdict.
        if time.monotonic() > next_save:
            save()
            next_save = time.monotonic() + _SECONDS_BETWEEN_SAVES
    save()
    found = ((ref, outcomes.get(key, (UNJUDGED, False))) for ref, key in keys.items())
    return [CachedVerdict(ref, *outcome) for ref, outcome in found if outcome]


def moved_memories(space: Workspace) -> set[str]:
    """Return the memories whose code `cached_verdicts` last found in a file they do not name."""
    return set(space.index.bookmark(_bookmark(space, "moved"), ()))


def all_verdicts(space: Workspace, *, without: Collection[str] = ()) -> list[Verdict]:
    """Judge every memory afresh, file by file so that each is parsed once. Newest first."""
    files = {ref: path for path, ref in space.index.handles("anchor")}
    refs = [ref for ref, _ in space.index.editions() if ref not in without]
    judged = {ref: space.verdict(ref) for ref in sorted(refs, key=lambda ref: files.get(ref, ""))}
    return [verdict for ref in refs if (verdict := judged[ref])]


def in_review(space: Workspace) -> list[Verdict]:
    """Return the memories that need a decision, newest first."""
    verdicts = (
        space.verdict(ref) for ref, reason, _ in cached_verdicts(space) if reason in NEEDS_REVIEW
    )
    return [verdict for verdict in verdicts if verdict and verdict.reason in NEEDS_REVIEW]


def is_publishable(space: Workspace, verdict: Verdict) -> bool:
    """Tell whether `publish --all` would send a memory that its vault lacks."""
    history, mount = verdict.history, space.destination(verdict.history.project)
    if (connection := space.repository_connection) and history.project != PERSONAL:
        waived = [Refusal.UNKEPT_MEMORY] if connection.publish_learnings else []
        return not verdict.reason and may_share(Audience.PUBLISH_ALL, verdict, waived=waived)
    if mount is None:
        return False
    lacking = [r for r, copies in verdict.versions if all(c.vault != mount.id for c in copies)]
    is_retired = verdict.reason == Reason.RETIRED
    waived = [Refusal.UNKEPT_MEMORY] if mount.mirrors_learnings or is_retired else []
    if not lacking or not all(
        may_share(Audience.PUBLISH_ALL, verdict, revision, waived=waived) for revision in lacking
    ):
        return False
    # A vault that never had the memory has no use for its retirement.
    return not is_retired or mount.id in {c.vault for c in space.index.copies(reference(history))}


def _in_turn(space: Workspace, refs: Sequence[str], stamps: _Stamps) -> Iterator[str]:
    """Yield the memories that there is time to judge, those that a brief needs most first."""
    root, pinned = space.project.checkout.root, set(space.index.find("state", "pinned"))
    by_files: dict[tuple[str, ...], list[str]] = {(): []}
    for ref in refs:
        # Taking a file's memories together has it parsed once.
        by_files.setdefault(tuple(stamps.get(ref, ())), []).append(ref)
    sizes = {paths: [_size(f"{root}/{path}") for path in paths] for paths in by_files}
    turns = [(ref, sizes[paths]) for paths, group in by_files.items() for ref in group]
    # Searching for a file that is gone is slow, and mostly finds nothing to serve.
    turns.sort(key=lambda turn: (turn[0] not in pinned, None in turn[1]))
    for ref, file_sizes in in_time(turns):
        # A file that no hook can finish would otherwise cost every session its brief.
        if sum(filter(None, file_sizes)) < seconds_left() * _BYTES_A_SECOND:
            yield ref


def _size(file: str) -> int | None:
    try:
        return os.path.getsize(file)
    except OSError, ValueError:
        return None


def _is_uncacheable(verdict: Verdict | None) -> bool:
    """Tell whether the date, another memory or a file that it does not name can change it."""
    if verdict is None:
        return False
    if any(check.tie != name or not check.holds for name, check in verdict.code.names):
        return True
    if any(isinstance(tie, Anchor) and tie.is_decision for tie in verdict.code.ties):
        return True
    return _has_moved(verdict) or any(r.expires or r.key for r, _ in verdict.versions)


def _has_moved(verdict: Verdict) -> bool:
    pairs = zip(verdict.code.ties, verdict.code.checks, strict=True)
    return any(tie.path != check.tie.path for tie, check in pairs)


def _bookmark(space: Workspace, subject: str) -> str:
    return f"{subject} {digest_of(str(space.project.checkout.root))}"


def _world(space: Workspace) -> object:
    """Return all else that verdicts depend on, besides histories and source files."""
    mounts = [
        (m.id, not space.is_reachable(m.id), m.mirrors_learnings, m.projects) for m in space.scanned
    ]
    return (
        mounts,
        sorted(space.world.obscured),
        space.has_code,
        tuple(space.repository_connection or ()),
    )


def _source_stamps(space: Workspace) -> _Stamps:
    """Map memories to the stamps of their anchored files. One that is gone has none to trust."""
    checkout = FolderStore(space.project.checkout.root)
    files: dict[str, Stamp] = {}
    stamps: dict[str, dict[str, Stamp]] = {}
    named = space.index.handles("name")
    places = [(name.path, ref) for stored, ref in named for name in parse_names([stored])]
    for path, ref in (*space.index.handles("anchor"), *places):
        if path not in files:
            files[path] = checkout.stamp(path)
        stamps.setdefault(ref, {})[path] = files[path]
    return stamps
