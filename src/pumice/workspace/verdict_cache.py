"""Every memory's verdict, cached until its files or the code that it is about change."""

import sqlite3
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from pumice.records.audiences import Audience, Refusal, may_share
from pumice.records.model import digest_of, reference
from pumice.records.reasons import NEEDS_REVIEW, Reason
from pumice.records.verdict import Verdict
from pumice.stores.folder import FolderStore
from pumice.stores.port import UNSETTLED, Stamp
from pumice.workspace.workspace import Workspace

_GONE = ()


class CachedVerdict(NamedTuple):
    """Enough of a verdict to count it by. Whatever is shown comes from `Workspace.verdict`."""

    ref: str
    reason: str
    publishable: bool


def cached_verdicts(space: Workspace) -> list[CachedVerdict]:
    """Return the verdict of every memory, newest first."""
    bookmark, world = f"verdicts {digest_of(str(space.project.checkout.root))}", _world(space)
    cached_world, cached = space.index.bookmark(bookmark, (world, {}))
    known, kept = cached if cached_world == world else {}, {}
    stamps, verdicts = _source_stamps(space), []
    for ref, edition in space.index.editions():
        inputs = (edition, *stamps.get(ref, ()))
        outcome, is_cacheable = known.get(key := hash(inputs)), True
        if outcome is None:
            verdict = space.verdict(ref)
            outcome = (verdict.reason.value, is_publishable(space, verdict)) if verdict else _GONE
            is_cacheable = UNSETTLED not in inputs and not (verdict and _is_uncacheable(verdict))
        if is_cacheable:
            kept[key] = outcome
        if outcome:
            verdicts.append(CachedVerdict(ref, *outcome))
    if kept != known:
        with suppress(sqlite3.OperationalError):
            space.index.set_bookmark(bookmark, (world, kept))
    return verdicts


def in_review(space: Workspace) -> list[Verdict]:
    """Return the memories that need a decision, newest first."""
    verdicts = (
        space.verdict(ref) for ref, reason, _ in cached_verdicts(space) if reason in NEEDS_REVIEW
    )
    return [verdict for verdict in verdicts if verdict and verdict.reason in NEEDS_REVIEW]


def is_publishable(space: Workspace, verdict: Verdict) -> bool:
    """Tell whether `publish --all` would send a memory that its vault lacks."""
    history, mount = verdict.history, space.destination(verdict.history.project)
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


def _is_uncacheable(verdict: Verdict) -> bool:
    """Tell whether the date or another memory can change the verdict."""
    return any(revision.expires or revision.key for revision, _ in verdict.versions)


def _world(space: Workspace) -> object:
    """Return all else that verdicts depend on, besides histories and source files."""
    mounts = [
        (m.id, not space.is_reachable(m.id), m.mirrors_learnings, m.projects) for m in space.mounts
    ]
    return mounts, sorted(space.world.obscured), space.has_code


def _source_stamps(space: Workspace) -> Mapping[str, list[Stamp]]:
    """Map memories to the stamps of their anchored files. One that is gone has none to trust."""
    checkout = FolderStore(space.project.checkout.root)
    files: dict[str, Stamp] = {}
    stamps: dict[str, list[Stamp]] = {}
    for path, ref in space.index.handles("anchor"):
        if path not in files:
            files[path] = checkout.stamp(path)
        stamps.setdefault(ref, []).append(files[path])
    return stamps
