"""Where a file went."""

from collections.abc import Iterator
from functools import cached_property
from posixpath import basename, splitext

from pumice.code.anchors import Anchor, fingerprint_of, path_fault
from pumice.code.cache import Cache
from pumice.code.git_history import GitHistory, Step
from pumice.code.lines import Lines
from pumice.code.source_file import SourceFile, language_of
from pumice.code.worktree import Worktree

_MAX_CANDIDATES = 5000
_MAX_SEARCHED_BYTES = 32 * 1024 * 1024
_MAX_COMPARED = 200
_LIKENESS = 0.5


class Renames:
    """Follows git's renames, and looks for the anchored code among files that are new."""

    def __init__(self, root: str, worktree: Worktree, history: GitHistory, cache: Cache) -> None:
        self._root = root
        self._worktree = worktree
        self._history = history
        self._cache = cache
        self._listings: dict[str, frozenset[str]] = {}

    def note_bystanders(self, anchor: Anchor) -> None:
        """Record the files that exist unknown to git, so none is later taken for a new name."""
        self._cache.put(*self._bystander_question(anchor), answer=self._listing)

    def follow(self, anchor: Anchor, commit: str) -> Anchor | None:
        """Return the anchor at the new path of its missing file, changed or not."""
        # Steps are counted back in time: 0 is the working tree and 1 is HEAD.
        age = self._history.age(commit)
        steps = [self._uncommitted, *self._history.steps(age or 0)]
        if age is None and not any(anchor.path in step.removed for step in steps):
            # A rebase or a squash took the anchor's commit away, so it cannot say how far to look.
            steps[1:] = self._history.steps(self._history.age_of_last_change(anchor.path))
        since = len(steps) - 1 if age is None else age
        departures = [i for i, step in enumerate(steps) if anchor.path in step.removed]
        left = max((i for i in departures if i <= since), default=min(departures, default=None))
        bystanders = self._bystanders(anchor)

        # A shallow clone has no record of a rename before its first commit.
        unseen = since if self._history.boundary else age or 0
        path, lost = (anchor.path, unseen) if left is None else _trace(anchor.path, steps, left)
        if path not in bystanders and self._worktree.get(path):
            return anchor._replace(path=path)
        candidates = [new for new in _arrivals(steps, lost) if new not in bystanders]
        if found := self._search(anchor, candidates):
            return found
        lookalike = self._lookalike(path, bystanders)
        return anchor._replace(path=lookalike) if lookalike else None

    def _search(self, anchor: Anchor, paths: list[str]) -> Anchor | None:
        """Look for the unchanged code, first in the files whose names are most like the old."""
        name, suffix = basename(anchor.path), splitext(anchor.path)[1]
        paths = [path for path in paths if not anchor.symbol or language_of(path)]
        paths.sort(key=lambda path: (basename(path) != name, not path.endswith(suffix)))
        return next(filter(None, (file.find(anchor) for file in self._read(paths))), None)

    def _read(self, paths: list[str]) -> Iterator[SourceFile]:
        budget = _MAX_SEARCHED_BYTES
        for file in filter(None, map(self._worktree.get, paths[:_MAX_CANDIDATES])):
            yield file
            budget -= len(file.content)
            if budget < 0:
                return

    @cached_property
    def _uncommitted(self) -> Step:
        return self._history.uncommitted or Step(self._worktree.walk(), {})

    @cached_property
    def _listing(self) -> str:
        paths = self._uncommitted.added[:_MAX_CANDIDATES]
        name = fingerprint_of(ascii(paths).encode())
        self._cache.put("listing", name, answer=paths)
        return name

    def _bystander_question(self, anchor: Anchor) -> tuple[str, ...]:
        return "bystanders", self._root, anchor.path, anchor.fingerprint

    def _bystanders(self, anchor: Anchor) -> frozenset[str]:
        name = self._cache.get(*self._bystander_question(anchor)) or ""
        if name not in self._listings:
            self._listings[name] = frozenset(self._cache.get("listing", name) or ())
        return self._listings[name]

    @cached_property
    def _deleted_lines(self) -> dict[str, set[bytes]]:
        removed = self._uncommitted.removed
        paths = [path for path in removed if not removed[path] and not path_fault(path)]
        paths = paths[:_MAX_COMPARED]
        contents = self._history.contents((self._history.head, path) for path in paths)
        return {p: _line_set(Lines(c)) for p, c in zip(paths, contents, strict=True) if c}

    @cached_property
    def _added_lines(self) -> dict[str, set[bytes]]:
        files = self._read(self._uncommitted.added[:_MAX_COMPARED])
        return {file.path: _line_set(file.lines) for file in files if not file.is_binary}

    def _lookalike(self, path: str, bystanders: frozenset[str]) -> str:
        """Pair a deleted file with an untracked one, as git does only once both are staged."""
        if path not in self._uncommitted.removed or not (old := self._deleted_lines.get(path)):
            return ""
        scores = (
            (len(old & new) / max(len(old), len(new)), candidate)
            for candidate, new in self._added_lines.items()
            if candidate not in bystanders
        )
        likeness, candidate = max(scores, default=(0, ""))
        return candidate if likeness >= _LIKENESS else ""


def _trace(path: str, steps: list[Step], start: int) -> tuple[str, int]:
    """Follow a path towards the present; return its last name and the last step it was seen."""
    for index in range(start, -1, -1):
        successor = steps[index].removed.get(path, path)
        if not successor:
            return path, index
        path = successor
    return path, 0


def _arrivals(steps: list[Step], start: int) -> list[str]:
    """Return the names, past and present, of files created at the given step or later."""
    names: dict[str, None] = {}
    for step in steps[start::-1]:
        older = {new for old, new in step.removed.items() if old not in names}
        names |= {path: None for path in step.added if path not in older}
    return list(names)


def _line_set(lines: Lines) -> set[bytes]:
    return set(lines.lines) - {b""}
