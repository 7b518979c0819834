"""What git knows of the past, asked for in bulk."""

import os
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from pumice.code.cache import Cache
from pumice.code.checkout import Checkout, is_commit

_MAX_COMMITS = 10_000
# Commits from a merged branch can be listed as older than one that they do not precede.
_OVERLAP = 100
_MAX_VERSIONS = 20


class Step(NamedTuple):
    """The files that one commit, or the working tree, added and removed."""

    added: list[str]
    # Where each file went, or "" when git cannot tell.
    removed: dict[str, str]


class GitHistory:
    """A checkout's commits. Outside git, it is empty."""

    def __init__(self, checkout: Checkout, cache: Cache) -> None:
        self._checkout = checkout
        self._cache = cache
        self._steps: list[Step] = []

    @cached_property
    def head(self) -> str:
        return self._checkout.head()

    @cached_property
    def uncommitted(self) -> Step | None:
        """Return how the working tree differs from HEAD, or None when git cannot say."""
        if self._checkout.git_dir is None:
            return None
        options = ("--untracked-files=all", "--ignore-submodules=all", "--renames")
        output = self._checkout.git("status", "--porcelain", "-z", *options)
        if output is None:
            return None
        step, fields = Step([], {}), iter(_fields(output))
        for field in fields:
            status, path = field[:2], field[3:]
            origin = next(fields) if "R" in status or "C" in status else ""
            if "R" in status:
                step.removed[origin] = path
            if "D" in status:
                step.removed[path] = ""
            elif set(status) & set("?ARC"):
                step.added.append(path)
        return step

    def age(self, commit: str) -> int | None:
        """Return how many of HEAD's commits are newer, or None if it is not among them."""
        if commit == self.head:
            return 0
        return self._ages.get(commit) if commit else len(self._ages)

    def age_of_last_change(self, path: str) -> int:
        """Return how many of HEAD's commits are newer than the last that touched the path.

        That is 0 if the latest steps, which are loaded anyway, are all there is to know.
        """
        if len(self._ages) <= len(self.steps(0)):
            return 0
        question = ("last change", str(self._checkout.common_dir), path)
        asked_at, commit = self._cache.get(*question) or ("", "")
        if self._ages.get(asked_at, _OVERLAP) >= _OVERLAP:
            covered = (self.head, f"^{next(reversed(self._ages))}")
            commit = self._checkout.answer("rev-list", "-1", *covered, "--", f":(literal){path}")
            self._cache.put(*question, answer=(self.head, commit))
        return self._ages.get(commit, 0)

    @cached_property
    def boundary(self) -> set[str]:
        """Return the commits at which a shallow clone's history is cut off."""
        try:
            folder = self._checkout.common_dir
            return set((folder / "shallow").read_bytes().decode().split()) if folder else set()
        except OSError, ValueError:
            return set()

    def left_out(self, path: str) -> bytes | None:
        """Return the committed content of an absent file, if a sparse checkout leaves it out."""
        folder = self._checkout.git_dir
        if not (folder and os.path.isfile(folder / "info/sparse-checkout") and self.uncommitted):
            return None
        return None if path in self.uncommitted.removed else self.contents([("HEAD", path)])[0]

    def steps(self, age: int) -> list[Step]:
        """Return at least that many of the latest commits, newest first."""
        loaded = len(self._steps)
        if loaded < min(age + _OVERLAP, len(self._ages)):
            # Growing by multiples keeps the calls few, whatever order the anchors come in.
            commits = list(self._ages)[loaded : max(age + 2 * _OVERLAP, 4 * loaded)]
            self._steps += self._load_steps(commits)
        return self._steps

    def contents(self, versions: Iterable[tuple[str, str]]) -> list[bytes | None]:
        """Return the content of each (commit, path), or None where git has no such file."""
        names = [os.fsencode(f"{commit}:{path}\n") for commit, path in versions]
        output = self._checkout.git("cat-file", "--batch", stdin=b"".join(names)) if names else b""
        if not output:
            return [None] * len(names)
        contents: list[bytes | None] = []
        at = 0
        for _ in names:
            start = output.index(b"\n", at) + 1
            *_, kind, size = output[at:start].split()
            at = start + int(size) + 1 if size.isdigit() else start
            contents.append(output[start : at - 1] if kind == b"blob" and at > start else None)
        return contents

    def later_commits(self, commit: str, paths: Iterable[str]) -> list[str]:
        """Return the first commits after this one that touch the paths, else the latest ones."""
        touching = ("--", *(f":(literal){path}" for path in paths))
        if is_commit(commit):
            later = self._checkout.answer("rev-list", "--reverse", f"{commit}..HEAD", *touching)
            if later:
                return later.split()[:_MAX_VERSIONS]
        return self._checkout.answer("rev-list", f"-{_MAX_VERSIONS}", "HEAD", *touching).split()

    def distances(self, commits: Iterable[str]) -> dict[str, int]:
        """Return how many commits HEAD has that each known commit lacks."""
        wanted = set(filter(is_commit, commits))
        if not wanted or not self.head:
            return {}
        question = ("distance", str(self._checkout.common_dir), self.head)
        known = {c: 0 if c == self.head else self._cache.get(*question, c) for c in wanted}
        if new := [commit for commit, distance in known.items() if distance is None]:
            measured = self._measure(new)
            for commit in new:
                known[commit] = measured.get(commit, -1)
                self._cache.put(*question, commit, answer=known[commit])
        return {commit: distance for commit, distance in known.items() if distance >= 0}

    @cached_property
    def _ages(self) -> dict[str, int]:
        if not self.head:
            return {}
        listed = self._checkout.answer("rev-list", "--date-order", f"-{_MAX_COMMITS}", self.head)
        return {commit: age for age, commit in enumerate(listed.split())}

    def _load_steps(self, commits: list[str]) -> list[Step]:
        # Where a shallow clone begins, a commit seems to add every file. That is not for keeping.
        stored = {c: None if c in self.boundary else self._cache.get("step", c) for c in commits}
        steps = {commit: Step(*step) if step else Step([], {}) for commit, step in stored.items()}
        new = [commit for commit in commits if not stored[commit]]
        output = self._changes(new, "-M") if new else b""
        # A partial clone lacks the old contents, without which only exact renames can be told.
        fields = iter(_fields(self._changes(new, "-M100%") or b"" if output is None else output))
        for field in fields:
            if field in steps:
                step = steps[field]
            elif field == "A":
                step.added.append(next(fields))
            else:
                path = next(fields)
                step.removed[path] = "" if field == "D" else next(fields)
                step.added.extend(filter(None, [step.removed[path]]))
        for commit in set(new) - self.boundary if output is not None else ():
            self._cache.put("step", commit, answer=steps[commit])
        return list(steps.values())

    def _changes(self, commits: list[str], renames: str) -> bytes | None:
        options = ("--stdin", "--root", "-r", "-z", renames, "--name-status", "--diff-filter=ADR")
        return self._checkout.git("diff-tree", *options, stdin=_listed(commits))

    def _measure(self, commits: list[str]) -> dict[str, int]:
        git = self._checkout.git
        kinds = (git("cat-file", "--batch-check", stdin=_listed(commits)) or b"").decode()
        tips = [line.split()[0] for line in kinds.splitlines() if " commit " in line]
        if not tips:
            return {}
        # What lies behind every tip counts for none of them, so the walk can stop there.
        base = self._checkout.answer("merge-base", "--octopus", self.head, *tips)
        bounds = _listed([self.head, *tips, *([f"^{base}"] if base else [])])
        graph = git("rev-list", "--topo-order", "--parents", "--stdin", stdin=bounds)
        if graph is None:
            return {}
        bits = {tip: 1 << index for index, tip in enumerate([self.head, *tips])}
        reached_by, groups = dict(bits), Counter[int]()
        for commit, *parents in map(str.split, graph.decode().splitlines()):
            mask = reached_by.pop(commit)
            groups[mask] += mask & bits[self.head]
            for parent in parents:
                reached_by[parent] = reached_by.get(parent, 0) | mask
        return {tip: sum(n for mask, n in groups.items() if not mask & bits[tip]) for tip in tips}


def _listed(names: list[str]) -> bytes:
    return "".join(f"{name}\n" for name in names).encode()


def _fields(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]
