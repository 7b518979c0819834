"""Memories as search and read see them: only through a workspace's verdicts."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from pumice.errors import PumiceError, Unavailable
from pumice.records.layout import Mount, ids_in_name
from pumice.records.model import ID_PATTERN, MAX_FILE_BYTES, PERSONAL, reference
from pumice.search.note import PROJECT_KEY
lazy from pumice.code.identity.project import Projects
lazy from pumice.memory import describe
lazy from pumice.memory.text import file_and_line
lazy from pumice.records.format import read_record
lazy from pumice.records.verdict import Verdict
lazy from pumice.workspace.workspace import Workspace, no_checkout


class VisibleNote(NamedTuple):
    """A note or a memory, with the text that may be shown of it."""

    path: str
    file: str
    title: str
    body: str
    memory: str = ""
    learned: bool = False


class Memories:
    """Open workspaces: this project's, then any others'."""

    def __init__(self, spaces: Sequence[Workspace]) -> None:
        self.spaces = spaces

    def served(self, position: int, ref: str) -> VisibleNote | None:
        """Return a memory of one workspace, unless it is withheld."""
        space = self.spaces[position]
        # Every workspace holds the personal memories, and the first speaks for them.
        verdict = None if position and ref.startswith(f"{PERSONAL}/") else space.verdict(ref)
        if verdict is None or verdict.reason:
            return None
        # Another machine may have corrected it under a project id that is new to this one.
        if len(self.spaces) > 1 and self._is_replaced(verdict.revision.id):
            return None
        revision, copy = verdict.revision, verdict.versions[0].copies[0]
        claim = f"\n\n{revision.key} = {revision.value}" if revision.key else ""
        quotes = [f"{file_and_line(e)}: {e.quote}" for e in describe.evidence(verdict)]
        body = "\n\nEvidence at ".join([revision.body + claim, *quotes])
        file, learned = space.location(copy), verdict.history.awaits_keeping
        return VisibleNote(copy.path, file, revision.title, body, revision.id, learned)

    def at(self, path: str) -> VisibleNote | None:
        """Return the memory whose current revision lies at the path, unless it is withheld."""
        for position, space in enumerate(self.spaces):
            for mount in space.scanned:
                _, record = space.index.file(mount.id, path)
                verdict = record and space.verdict(reference(record))
                if record and verdict and path in _current_paths(verdict):
                    return self.served(position, reference(record))
        return None

    def named(self, target: str) -> list[str]:
        """Return the paths of the memories that a link or an id could mean, less the withheld."""
        paths = [target, f"{target}.md"]
        ids = ids_in_name(target) or re.findall(f"^{ID_PATTERN}$", target)
        for space in self.spaces if ids else ():
            for ref in space.index.find("id", ids[0]):
                paths += [copy.path for copy in space.index.copies(ref)]
        return [path for path in paths if self.at(path)]

    def is_replaced_note(self, mount: Mount, path: str) -> bool:
        """Tell whether a note is a typed memory that was replaced, and then moved elsewhere."""
        try:
            record = read_record(path, mount.store.read(path, MAX_FILE_BYTES), project="")
        except PumiceError:
            return False
        return record is not None and self._is_replaced(record.id)

    def _is_replaced(self, id: str) -> bool:
        return any(
            id in history.knowledge.replaced
            for space in self.spaces
            for history in map(space.index.history, space.index.find("id", id))
            if history is not None
        )


def other_projects(space: Workspace) -> list[Workspace]:
    """Return a workspace for every other project, in its own checkout if that is known here.

    They work on copies in memory, so nothing of a project is saved by looking at it from outside.
    """
    others, covered = [], set(space.project.keys)
    for folder in map(Path, Projects(space.home.state).folders()):
        other = Workspace.for_folder(folder, dry_run=True) if folder.is_dir() else None
        if other and not covered.issuperset(other.project.keys):
            covered.update(other.project.keys)
            others.append(other)
    for key in sorted(_keys_in_vaults(space) - covered):
        # Without its code, a project's anchored memories cannot be vouched for and are withheld.
        other = Workspace.for_folder(Path(space.start.anchor), dry_run=True)
        other.identify({str(other.start): key})
        # With the root folder as its checkout, the whole machine would be searched for its code.
        other.project = other.project._replace(checkout=no_checkout(space.home))
        others.append(other)
    return others


def with_open[T](spaces: Sequence[Workspace], operation: Callable[[], T]) -> T:
    """Run the operation while every workspace is open and current."""
    if not spaces:
        return operation()
    return spaces[0].read(lambda _: with_open(spaces[1:], operation))


def _current_paths(verdict: Verdict) -> set[str]:
    return {copy.path for version in verdict.versions for copy in version.copies}


def _keys_in_vaults(space: Workspace) -> set[str]:
    keys = set()
    for mount in (mount for mount in space.mounts if PERSONAL in mount.projects):
        folder = f"{mount.root}/Memories"
        try:
            keys |= {path[len(folder) :].split("/")[1] for path in mount.store.list(folder)}
        except Unavailable as error:
            space.notice(str(error))
    return {key for key in keys if re.fullmatch(PROJECT_KEY, key)}
