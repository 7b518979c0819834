"""Every file of a working tree that is not ignored, for a search through them all."""

import os
import stat
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import batched

from pumice.code.cache import Cache
from pumice.code.checkout import Checkout
from pumice.code.git_history import GitHistory
from pumice.code.worktree import MAX_FILE_BYTES, Worktree
from pumice.syntax.fingerprints import fingerprint_of

_BATCH = 500
# How git tags a file that it does not track, and one that a sparse checkout leaves out.
_UNTRACKED, _LEFT_OUT = "?", "S"
_SNIFFED_BYTES = 16 * 1024

type SearchBookmark = tuple[str, str]
"""How far a search came: the state of the tree, and the last tracked path that it read."""
THE_END = "\U0010ffff"


class FileListing:
    """Asks git for the files. Outside git it walks the folders, up to `max_walked` entries."""

    def __init__(
        self,
        checkout: Checkout,
        worktree: Worktree,
        history: GitHistory,
        cache: Cache,
        max_walked: int,
    ) -> None:
        self._checkout, self._worktree = checkout, worktree
        self._history, self._cache = history, cache
        self._root, self._max_walked = str(checkout.root), max_walked
        self._changed: dict[str, set[str] | None] = {}

    def having(self, name: str) -> Iterator[str]:
        """Yield the files whose paths may end in the name, or lie in it, shallowest first."""
        last = name.rpartition("/")[2]
        alike = self._by_name.get(last, []) if last else self._tags
        for path in sorted((p for p in alike if name in p), key=lambda path: path.count("/")):
            if self._tags[path] == _LEFT_OUT or self._worktree.exists(path):
                yield path

    def unread(self, bookmarks: Collection[SearchBookmark]) -> Iterator[tuple[str, ...]]:
        """Yield in batches the files that any of these searches has not seen as they are now."""
        changed, last = set[str](), THE_END
        for state, path in bookmarks:
            commit, then = self._cache.get("tree", state) or ("", ())
            now = self._differing(commit)
            changed.update(then, now or ())
            last = min(last, "" if now is None else path)
        return batched((p for p in self._tags if p > last or p in changed), _BATCH, strict=False)

    def bookmark(self, path: str) -> SearchBookmark:
        """Return the bookmark of a search that has read up to this path."""
        return self._state, THE_END if self._tags.get(path) == _UNTRACKED else path

    def texts(self, paths: Collection[str]) -> Iterator[tuple[str, bytes]]:
        """Yield the files that are on disk. A `Worktree` would take several times as long."""
        for path in paths:
            try:
                status = os.lstat(full := f"{self._root}/{path}")
                # The files of /proc claim to be empty, and reading one may never end.
                if stat.S_ISREG(status.st_mode) and 0 < status.st_size <= MAX_FILE_BYTES:
                    with open(full, "rb", buffering=0) as file:
                        text = file.read(_SNIFFED_BYTES)
                        if len(text) < status.st_size and b"\0" not in text:
                            text += file.read()
                    yield path, text
            except OSError:
                continue

    def left_out(self, paths: Collection[str]) -> dict[str, bytes | None]:
        """Return the files that a sparse checkout leaves out; None for one that git lacks too."""
        absent = [path for path in paths if self._tags[path] == _LEFT_OUT]
        return dict(zip(absent, self._history.contents(("HEAD", p) for p in absent), strict=True))

    @cached_property
    def _tags(self) -> dict[str, str]:
        """Map paths to git's tags. Tracked files come first, as they are the more lasting."""
        options = ("-z", "-t", "--cached", "--others", "--exclude-standard")
        listed = self._checkout.git("ls-files", *options) if self._checkout.git_dir else None
        if listed is None:
            return dict.fromkeys(self._worktree.walk(self._max_walked), "")
        entries = os.fsdecode(listed).split("\0")[:-1]
        entries.sort(key=lambda entry: (entry[0] == _UNTRACKED, entry[2:]))
        return {entry[2:]: entry[0] for entry in entries}

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in self._tags:
            paths.setdefault(path.rpartition("/")[2], []).append(path)
        return paths

    @cached_property
    def _state(self) -> str:
        """Name the tree by its commit and the files that differ from it; "" if git cannot say."""
        if (changed := self._differing(head := self._history.head)) is None:
            return ""
        state = fingerprint_of(ascii((head, sorted(changed))).encode())
        self._cache.put("tree", state, answer=(head, sorted(changed)))
        return state

    def _differing(self, commit: str) -> set[str] | None:
        """Return the files that may differ from the commit, or None if git cannot say."""
        if commit not in self._changed:
            options = ("-z", "--name-only", "--ignore-submodules", commit, "--")
            is_listed_by_git = commit and all(self._tags.values())
            listed = self._checkout.git("diff-index", *options) if is_listed_by_git else None
            untracked = (path for path, tag in self._tags.items() if tag == _UNTRACKED)
            self._changed[commit] = (
                None if listed is None else {*os.fsdecode(listed).split("\0"), *untracked}
            )
        return self._changed[commit]
