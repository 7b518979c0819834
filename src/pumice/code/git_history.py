"""What git knows of the past, asked for in bulk."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import cached_property
from typing import NamedTuple
lazy import subprocess

from pumice.code.cache import Cache
from pumice.code.checkout import Checkout, is_commit
from pumice.code.worktree import MAX_FILE_BYTES

ON_DISK = "on disk"
_MAX_COMMITS = 10_000
_FIRST_BATCH = 50
_MAX_VERSIONS = 20

type Changes = dict[str, tuple[str, str]]
"""Git's name for each changed file's content before and after, or "" where there was no file."""


class _Commit(NamedTuple):
    bit: int
    ancestry: int
    """Its own bit and those of its ancestors."""


class GitHistory:
    """A checkout's commits. Outside git, it is empty."""

    def __init__(self, checkout: Checkout, cache: Cache) -> None:
        self._checkout = checkout
        self._cache = cache
        self._changes: dict[str, Changes] = {}
        self._reader: subprocess.Popen[bytes] | None = None
        self._processes = ExitStack()
        self.has_failed = False

    def close(self) -> None:
        self._reader = None
        with suppress(OSError):
            self._processes.close()

    @cached_property
    def head(self) -> str:
        return self._checkout.head()

    @cached_property
    def uncommitted(self) -> Changes | None:
        """Return how the working tree differs from HEAD, or None when git cannot say."""
        if self._checkout.git_dir is None:
            return None
        options = ("--untracked-files=all", "--ignore-submodules=all", "--no-renames")
        output = self._checkout.git("status", "--porcelain", "-z", *options)
        if output is None:
            return None
        changes: Changes = {}
        for field in _fields(output):
            status, path = field[:2], field[3:]
            # After `git rm --cached` a file is listed twice: as deleted, and then as untracked.
            is_new = path not in changes and (status == "??" or "A" in status)
            changes[path] = "" if is_new else f"HEAD:{path}", "" if "D" in status else ON_DISK
        return changes

    def has(self, commit: str) -> bool:
        """Tell whether the commit is HEAD or one of its ancestors."""
        return bool(commit) and (commit == self.head or commit in self._commits)

    def since(self, commit: str) -> Iterator[tuple[str, Changes]]:
        """Yield HEAD's commits that this one lacks, newest first: all, if it is not among them."""
        if commit == self.head:
            return
        known = self._commits[commit].ancestry if commit in self._commits else 0
        count = (~known & (1 << len(self._commits)) - 1).bit_length()
        for age, (later, (bit, _)) in zip(range(count), self._commits.items(), strict=False):
            if later not in self._changes:
                # Growing by multiples keeps the calls few, whatever order the ties come in.
                self._load_changes(list(self._commits)[age : 4 * age + _FIRST_BATCH])
            if not known & bit:
                yield later, self._changes[later]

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
        if not (folder and os.path.isfile(folder / "info/sparse-checkout")):
            return None
        is_unchanged = self.uncommitted is not None and path not in self.uncommitted
        return self.content(f"HEAD:{path}") if is_unchanged else None

    def content(self, name: str) -> bytes | None:
        """Return what git has under a hash or `commit:path`, if it is a file and not too large."""
        with suppress(OSError, ValueError):
            if self._reader is None:
                reader = self._checkout.started("cat-file", "--batch")
                self._reader = self._processes.enter_context(reader)
            questions, answers = self._reader.stdin, self._reader.stdout
            if questions and answers:
                questions.write(os.fsencode(f"{name}\n"))
                questions.flush()
                *_, kind, size = answers.readline().split()
                if not size.isdigit():
                    return None
                if kind == b"blob" and int(size) <= MAX_FILE_BYTES:
                    return answers.read(int(size) + 1)[:-1]
                self.close()
                return None
        # Git gives up on what a partial clone lacks, which is an answer. Being killed is none.
        if self._reader:
            self._reader.communicate()
        self.has_failed |= self._reader is None or self._reader.returncode < 0
        self.close()
        return None

    def contents(self, versions: Iterable[tuple[str, str]]) -> list[bytes | None]:
        """Return the content of each (commit, path), or None where git has no such file."""
        return [self.content(f"{commit}:{path}") for commit, path in versions]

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
    def _commits(self) -> dict[str, _Commit]:
        if not self.head:
            return {}
        options = ("--date-order", "--parents", f"-{_MAX_COMMITS}")
        rows = self._checkout.answer("rev-list", *options, self.head).splitlines()
        self.has_failed |= not rows
        commits: dict[str, _Commit] = {}
        for age, row in reversed(list(enumerate(rows))):
            commit, *parents = row.split()
            ancestry = 1 << age
            for parent in commits.keys() & parents:
                ancestry |= commits[parent].ancestry
            commits[commit] = _Commit(1 << age, ancestry)
        return dict(reversed(commits.items()))

    def _load_changes(self, commits: list[str]) -> None:
        # Where a shallow clone begins, a commit seems to add every file. That is not for keeping.
        stored = {c: None if c in self.boundary else self._cache.get("diff", c) for c in commits}
        self._changes |= {commit: changes or {} for commit, changes in stored.items()}
        new = [commit for commit in commits if stored[commit] is None]
        options = ("--stdin", "--root", "-r", "-z", "--raw", "--no-renames")
        output = self._checkout.git("diff-tree", *options, stdin=_listed(new)) if new else None
        self.has_failed |= bool(new) and output is None
        fields = iter(_fields(output or b""))
        for field in fields:
            if field in stored:
                changes = self._changes[field]
            else:
                _, _, before, after, status = field.split()
                changes[next(fields)] = before * (status != "A"), after * (status != "D")
        for commit in set(new) - self.boundary if output is not None else ():
            self._cache.put("diff", commit, answer=self._changes[commit])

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
