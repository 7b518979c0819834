"""One step of a checkout's history: a commit, or the work that is not committed yet."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from posixpath import basename

from pumice.code.anchors import path_fault
from pumice.code.git_history import Changes
from pumice.code.source_file import SourceFile

_MAX_FILES = 5000
_MAX_BYTES = 32 * 1024 * 1024
_MAX_COMPARED = 200
_LIKENESS = 0.5
_LIKENESS_OF_A_COPY = 0.8
_FEW_FILES = 3
# After this many searches for words, an index of them is the cheaper way.
_MAX_SCANS = 3
_BUCKETS = 1 << 16


def words_in(text: bytes) -> set[bytes]:
    return set(re.findall(rb"[A-Za-z0-9]+", text))


def lines_only_in(file: SourceFile | None, other: SourceFile | None) -> bytes:
    """Return the lines that one version has more often than another."""
    if file is None or other is None:
        return file.content if file else b""
    return b"\n".join(Counter(file.content.split(b"\n")) - Counter(other.content.split(b"\n")))


def _stripped(text: bytes) -> set[bytes]:
    return set(filter(None, map(bytes.strip, text.split(b"\n"))))


def _overlap(ours: set[int], theirs: set[int]) -> float:
    return len(ours & theirs) / max(len(ours), len(theirs), 1)


class Step:
    """`read` returns a file, given its path and git's name for its content."""

    def __init__(self, changes: Changes, read: Callable[[str, str], SourceFile | None]) -> None:
        self.changes = changes
        self._read = read
        self._scans = 0
        self._line_sets: dict[str, set[int]] = {}

    def before(self, path: str) -> SourceFile | None:
        return self._read(path, self.changes[path][0])

    def after(self, path: str) -> SourceFile | None:
        return self._read(path, self.changes[path][1])

    def removes(self, path: str) -> bool:
        return path in self.changes and not self.changes[path][1]

    @cached_property
    def added(self) -> list[str]:
        return [path for path, (before, after) in self.changes.items() if after and not before]

    def gaining(self, words: Collection[bytes]) -> list[str]:
        """Return the files whose new lines have all these words."""
        self._scans += 1
        paths: Collection[str] = self._gains
        if self._scans > _MAX_SCANS and words:
            paths = min((self._index.get(hash(word) % _BUCKETS, ()) for word in words), key=len)
        return [path for path in paths if all(word in self._gains[path] for word in words)]

    def likeliest(self, paths: list[str], words: Collection[bytes]) -> list[str]:
        """Keep the files that gained all these words, or the few that gained most of them."""
        lacking = {path: sum(word not in self._gains[path] for word in words) for path in paths}
        count = max(_FEW_FILES, [*lacking.values()].count(0))
        return sorted(paths, key=lacking.__getitem__)[:count]

    def copies_of(self, file: SourceFile) -> list[str]:
        """Return the new files that are nearly this one, the most alike first, and no renames."""
        lines = set(map(hash, _stripped(file.content)))
        paths = (*self._added_by_name.get(basename(file.path), ()), *self.added)
        scores = {path: _overlap(lines, self._line_set(path)) for path in paths[:_MAX_COMPARED]}
        copies = (path for path, score in scores.items() if score >= _LIKENESS_OF_A_COPY)
        new = [path for path in copies if not self.old_name(path)[1]]
        return sorted(new, key=lambda path: -scores[path])

    def has_carried(self, source: str, path: str) -> bool:
        """Tell whether half of the lines that a file gained are lines that another lost."""
        lost = _stripped(lines_only_in(self.before(source), self.after(source)))
        gained = _stripped(lines_only_in(self.after(path), self.before(path)))
        return 2 * len(gained & lost) >= len(gained)

    def new_name(self, path: str) -> str:
        """Return what a removed file was renamed to, or ""."""
        likeness, new = self._most_like(path, self._added_by_name, self.added)
        # Of two files that were alike, one may be deleted while the other is renamed.
        return new if new and likeness >= self.old_name(new)[0] else ""

    def old_name(self, path: str) -> tuple[tuple[float, int], str]:
        """Return how alike an added file is to the one that it was renamed from, and that one."""
        return self._most_like(path, self._removed_by_name, self._removed)

    def _most_like(
        self, path: str, by_name: dict[str, list[str]], others: list[str]
    ) -> tuple[tuple[float, int], str]:
        content = "".join(self.changes[path])
        likely = [*by_name.get(content, ()), *by_name.get(basename(path), ())]
        scores = (
            ((likeness, len({*other.split("/")} & {*path.split("/")})), other)
            for other in (*likely[:_MAX_COMPARED], *others[:_MAX_COMPARED])
            if (likeness := self._likeness(path, other)) >= _LIKENESS
        )
        return max(scores, default=((0, 0), ""))

    def _likeness(self, path: str, other: str) -> float:
        # A partial clone lacks old contents, but their hashes still tell an exact rename.
        if "".join(self.changes[path]) == "".join(self.changes[other]):
            return 1
        return _overlap(self._line_set(path), self._line_set(other))

    def _line_set(self, path: str) -> set[int]:
        if path not in self._line_sets:
            file = self.before(path) or self.after(path)
            self._line_sets[path] = set(map(hash, _stripped(file.content if file else b"")))
        return self._line_sets[path]

    @cached_property
    def _removed(self) -> list[str]:
        return [path for path, (before, after) in self.changes.items() if before and not after]

    @cached_property
    def _added_by_name(self) -> dict[str, list[str]]:
        return self._by_name(self.added)

    @cached_property
    def _removed_by_name(self) -> dict[str, list[str]]:
        return self._by_name(self._removed)

    def _by_name(self, paths: list[str]) -> dict[str, list[str]]:
        """List each file under its base name, and under git's name for its content."""
        groups = defaultdict(list)
        for path in paths:
            groups[basename(path)].append(path)
            groups["".join(self.changes[path])].append(path)
        return groups

    @cached_property
    def _gains(self) -> dict[str, bytes]:
        return dict(self._read_gains())

    def _read_gains(self) -> Iterator[tuple[str, bytes]]:
        paths = (path for path in self.changes if not self.removes(path) and not path_fault(path))
        budget = _MAX_BYTES
        for path in list(dict.fromkeys((*self.added, *paths)))[:_MAX_FILES]:
            if (file := self.after(path)) and not file.is_binary:
                yield path, lines_only_in(file, self.before(path))
                if (budget := budget - len(file.content)) < 0:
                    return

    @cached_property
    def _index(self) -> dict[int, list[str]]:
        index = defaultdict(list)
        for path, gain in self._gains.items():
            for bucket in {hash(word) % _BUCKETS for word in words_in(gain)}:
                index[bucket].append(path)
        return index
