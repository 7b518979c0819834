"""The code as it was where a change began, read from git without checking it out."""

import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from pumice.code.anchors import require_anchorable
from pumice.code.cache import Cache
from pumice.code.checkout import Checkout, is_commit
from pumice.code.git_history import GitHistory
from pumice.code.moves import Moves
from pumice.code.names import Name
from pumice.code.same_code import may_go_to, may_have_left, sight
from pumice.code.sources import Sources
from pumice.code.ties import Check, PlacedTie, Tie
from pumice.code.worktree import Worktree
from pumice.errors import InvalidAnchor, InvalidInput, NotFound, Unavailable

_SUBMODULE = "160000"
_DEEPEN = (
    "This clone is shallow. Run `git fetch --unshallow`, or check out with `fetch-depth: 0`"
    " on GitHub or `GIT_DEPTH: 0` on GitLab."
)


def merge_bases(sources: Sources, ref: str) -> list[str]:
    """Return the newest commit that both `ref` and this checkout have.

    For `HEAD` during a merge, return both parents: what either had broken is not the merge's doing.
    """
    checkout, history = sources.checkout, sources.history
    if checkout.git_dir is None or checkout.is_refused():
        raise InvalidInput(
            f"Git does not work in {checkout.root}, so there is no change to check",
            hint="Run `git status` there to see why, or leave out --base.",
        )
    if ref == "HEAD" and not history.head:
        # Before the first commit, everything is new.
        return [checkout.answer("hash-object", "-t", "tree", os.devnull)]
    tip = checkout.answer("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    if not is_commit(tip):
        hint = "Fetch it, or name another. A branch that is only on the remote is origin/NAME."
        raise NotFound(
            f"This clone has no commit {ref!r}",
            hint=f"{_DEEPEN} {hint}" if history.boundary else hint,
        )
    # In the middle of a merge, the working tree already has what is being merged.
    merging = checkout.answer("rev-parse", "--verify", "MERGE_HEAD").split()
    if base := checkout.answer("merge-base", tip, "HEAD", *merging):
        return [base, *merging] if ref == "HEAD" else [base]
    raise NotFound(
        f"This clone has no commit that both {ref} and HEAD come from",
        hint=_DEEPEN if history.boundary else "Name the branch that this one will be merged into.",
    )


class BaseSources(Sources):
    """Checks ties as a clean checkout of the base would, following code that had moved by then."""

    def __init__(self, today: Sources, base: str) -> None:
        super().__init__(today.checkout, Path(os.devnull), scratch=True)
        # To the cache this is only a switch of branches, and most files are the same on both.
        self._today, self._base, self.cache = today, base, today.cache
        self.history = _HistoryUpTo(base, self.checkout, self.cache)
        self.tree = self.worktree = BaseTree(today, base, self.cache)
        self.moves = Moves(self.checkout.root, self.worktree, self.history, self.cache)

    def close(self) -> None:
        self.history.close()

    def check(self, tie: Tie, commit: str) -> Check:
        if not isinstance(tie, Name):
            check = super().check(tie, commit)
            if not check.holds and self.history.boundary and not self.history.has(commit):
                self._require_not_moved(tie)
            return check
        # A name that is nowhere today can only have been in a file that has changed.
        files = filter(None, map(self.tree.get, self.tree.changed))
        was_there = self._today.check(tie, commit).holds or any(
            self.holds(tie, file.path, file.content or b"\n") for file in files
        )
        return Check("match" if was_there else "missing", tie)

    def came_later(self, tie: Tie, commit: str) -> bool:
        """Tell whether a tie was made on a commit of the change, or to code that one added."""
        history = self._today.history
        for own, changes in history.since(self._base):
            if own in self._own_commits and tie.path in changes:
                versions = (name and history.content(name) for name in changes[tie.path])
                before, after = (v and self.holds(tie, tie.path, v) for v in versions)
                if after and not before:
                    return True
        return commit in self._own_commits

    def _require_not_moved(self, tie: PlacedTie) -> None:
        """Code that moved before a shallow clone begins would pass for broken already."""
        if may_have_left(tie, self.file(tie.path), self.cache):
            for path in self.tree.changed:
                was_there = may_go_to(tie, path) and sight(tie, self.tree.get(path), self.cache)
                if was_there and not sight(tie, self._today.file(path), self.cache):
                    raise NotFound(
                        f"Cannot tell whether {tie.target} had moved to {path}", hint=_DEEPEN
                    )

    @cached_property
    def _own_commits(self) -> set[str]:
        commits = self.checkout.answer("rev-list", f"{self._base}..HEAD").split()
        return set(commits) - self.history.boundary


class _HistoryUpTo(GitHistory):
    def __init__(self, base: str, checkout: Checkout, cache: Cache) -> None:
        super().__init__(checkout, cache)
        self.head, self.uncommitted = base, {}

    def content(self, name: str) -> bytes | None:
        return super().content(self.head + name[4:] if name.startswith("HEAD:") else name)


class BaseTree(Worktree):
    """The working tree, with each file that the change touched as the base had it.

    Links, ignored files and what git's filters rewrite therefore read alike on both sides.
    """

    def __init__(self, today: Sources, base: str, cache: Cache) -> None:
        super().__init__(today.checkout.root, cache)
        self._today, self._base = today, base

    @cached_property
    def changed(self) -> dict[str, str]:
        """Map each path that may differ to git's name for its old content; "" if it is new."""
        return {path: name for path, (_, name) in self._entries.items()}

    def old_content(self, path: str) -> bytes | None:
        """Return what a changed file held; None if it is new, or too large to read."""
        name, checkout = self.changed[path], self._today.checkout
        if not name or self._entries[path][0] == _SUBMODULE:
            return None
        content = self._today.history.content(name)
        if content is None and checkout.git("cat-file", "-e", name) is None:
            raise _not_fetched(path)
        return content

    def is_changed(self, path: str) -> bool:
        """Tell whether a file, or the one that it links to, may differ from the base's."""
        real = self._real(path)
        return path in self.changed or real in self.changed or bool(self._submodule_of(real))

    def exists(self, path: str) -> bool:
        return bool(self.changed[path]) if path in self.changed else super().exists(path)

    def _content(self, path: str) -> bytes:
        require_anchorable(path)
        real = self._real(path)
        if real in self.changed:
            content = self.old_content(real)
        elif folder := self._submodule_of(real):
            inner, commit = Checkout(Path(self._root, folder)), self.changed[folder]
            if inner.git("cat-file", "-e", commit) is None:
                raise _not_fetched(folder)
            content = inner.git("cat-file", "blob", f"{commit}:{real.removeprefix(f'{folder}/')}")
        else:
            return super()._content(path)
        if content is None:
            raise InvalidAnchor(f"The base has no {path}", hint="Name another file.")
        return content

    def _real(self, path: str) -> str:
        return self._inside(os.path.join(self._root, path)) or path

    def _submodule_of(self, path: str) -> str:
        return next((folder for folder in self._submodules if path.startswith(f"{folder}/")), "")

    @cached_property
    def _submodules(self) -> list[str]:
        return [path for path, (mode, _) in self._entries.items() if mode == _SUBMODULE]

    @cached_property
    def _entries(self) -> dict[str, tuple[str, str]]:
        git, history = self._today.checkout.git, self._today.history
        committed = git("diff-tree", "-r", "-z", self._base, history.head or self._base)
        if committed is None or history.uncommitted is None:
            raise _not_fetched("the files")
        entries = {path: ("", before) for path, (before, _) in history.uncommitted.items()}
        if super().exists(".gitmodules"):
            # `uncommitted` leaves submodules out.
            differing = _old_entries(git("diff-index", "-z", self._base, "--") or b"")
            entries |= {path: entry for path, entry in differing if entry[0] == _SUBMODULE}
        return entries | dict(_old_entries(committed))


def _old_entries(raw_diff: bytes) -> Iterator[tuple[str, tuple[str, str]]]:
    """Yield each path with its old mode and the name of its old content."""
    fields = os.fsdecode(raw_diff).split("\0")[:-1]
    for summary, path in zip(fields[::2], fields[1::2], strict=True):
        mode, _, name, *_ = summary.removeprefix(":").split()
        yield path, (mode, name if name.strip("0") else "")


def _not_fetched(what: str) -> Unavailable:
    # Taking such a file for absent would pass every memory that the change broke in it.
    return Unavailable(
        f"Git cannot read {what} at the merge base",
        hint="Clone without --filter, and with the whole history of any submodule.",
    )
