"""Finding the files and identifiers that memories name in a working tree's code."""

import os
import re
import stat
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property
from itertools import batched
from posixpath import basename

from pumice.code.anchors import fingerprint_of, path_fault
from pumice.code.cache import Cache
from pumice.code.checkout import Checkout, is_commit
from pumice.code.git_history import GitHistory
from pumice.code.names import Name, could_be_prose, is_file_name, parse_names
from pumice.code.worktree import MAX_FILE_BYTES, Worktree

_DOCUMENTATION = re.compile(
    r"^(docs?|documentation)/|\.(md|mdx|mdc|markdown|rst|adoc|asciidoc|org|rdoc|pod)$"
    r"|(^|/)(readme|change(s|log)|history|news|release[-_]?notes)(\.(txt|html))?$"
    r"|(^|/)(docs?|change(s|logs?)(\.d)?|news(fragments)?|releasenotes)/.*\.(txt|html|ya?ml)$",
    re.IGNORECASE,
)
_SPACED = bytes(byte if re.match(rb"\w", bytes([byte])) else 32 for byte in range(256))
# Up to this many words, looking for each is faster than splitting a file into its words.
_FEW_WORDS = 12
_FILES_PER_GIT_CALL = 500
# How git tags a file that it does not track, and one that a sparse checkout leaves out.
_UNTRACKED, _LEFT_OUT = "?", "S"
_BEFORE_CODE = re.compile(
    rb"(\b(class|def|enum|extends|fn|func|function|impl|interface|module|new|struct|trait|type) "
    rb"|\w\.|::|@)\Z"
)
_AFTER_CODE = re.compile(rb"[(\[{]|<\w|::|\.\w+\(| *:?=[^=]|\"?: [\w\"'\[{]")


class NameSearch:
    """Reads the code only for a name that has left its place, and then for all such at once."""

    def __init__(
        self, checkout: Checkout, worktree: Worktree, history: GitHistory, cache: Cache
    ) -> None:
        self._checkout, self._worktree = checkout, worktree
        self._history, self._cache = history, cache
        self._root = str(checkout.root)
        self._new: dict[str, str] = {}
        self._strayed: dict[str, str] = {}
        self._changed: dict[str, set[str] | None] = {}
        self.stored: Callable[[], Iterable[str]] = tuple
        """Gives the names of all of the project's memories."""

    def find(self, words: Collection[str]) -> list[Name]:
        """Return those of a new text's words that the code has, each with a place."""
        unseen = set(words) - self._new.keys()
        files = set(filter(is_file_name, unseen))
        self._new |= {word: next(self._files_named(word), "") for word in files}
        self._new |= self._search(unseen - files, is_new=True)
        return [Name(word, self._new[word]) for word in words if self._new[word]]

    def locate(self, name: Name, commit: str) -> Name | None:
        """Return a stored name with today's place, or None if it is nowhere in the code."""
        place = self._known_place(name) or (
            self._moved_file(name, commit) if is_file_name(name.word) else self._new_place(name)
        )
        return name._replace(path=place) if place else None

    def places(self, name: Name) -> Iterator[str]:
        """Yield a name's stored place, then where a search last found it."""
        yield name.path
        if latest := self._cache.get("place of name", self._root, name.word):
            yield latest

    def _known_place(self, name: Name) -> str:
        return next((path for path in self.places(name) if self._is_at(name.word, path)), "")

    def _is_at(self, word: str, path: str) -> bool:
        if is_file_name(word):
            return is_in(word, path, b"") and self._worktree.exists(path)
        file = self._worktree.get(path)
        return file is not None and is_in(word, path, file.content)

    def _moved_file(self, name: Name, commit: str) -> str:
        paths = list(self._files_named(name.word))
        if name.path in paths:
            return name.path
        if name.word != name.path or not is_commit(commit):
            return next(iter(paths), "")
        # The text gave the whole path, as in yarn.lock. An old examples/yarn.lock is another file.
        then = self._history.contents((commit, path) for path in paths)
        return next((path for path, old in zip(paths, then, strict=True) if old is None), "")

    def _files_named(self, word: str) -> Iterator[str]:
        """Yield the files that have this name or lie in this folder, shallowest first."""
        alike = self._by_name.get(basename(word), []) if basename(word) else self._files
        for path in sorted((p for p in alike if word in p), key=lambda path: path.count("/")):
            is_left_out = self._files[path] == _LEFT_OUT
            if is_in(word, path, b"") and (is_left_out or self._worktree.exists(path)):
                yield path

    def _new_place(self, name: Name) -> str:
        if name.word not in self._strayed:
            others = (n for n in parse_names(set(self.stored())) if not is_file_name(n.word))
            strayed = {other.word for other in others if not self._known_place(other)}
            self._strayed |= self._search({name.word, *strayed} - self._strayed.keys())
        return self._strayed[name.word]

    def _search(self, words: set[str], *, is_new: bool = False) -> dict[str, str]:
        """Map each identifier to a file that has it, or to ""."""
        places = dict.fromkeys(words, "")
        wanted = {word.encode() for word in words}
        absence = ("not used as code" if is_new else "not in the code", self._root)
        absent_in = {self._cache.get(*absence, word.decode()) for word in wanted}
        unreadable = ""
        for path, content in self._contents(absent_in, with_left_out=not is_new) if wanted else ():
            unreadable = path if content is None else unreadable
            for word in _among(wanted, _searched_text(path, content or b"")):
                if is_in(word.decode(), path, content or b"", as_code=is_new):
                    wanted.remove(word)
                    places[word.decode()] = path
                    if not is_new:
                        self._cache.put("place of name", self._root, word.decode(), answer=path)
            if not wanted:
                break
        for word in wanted:
            # A partial clone cannot read what it leaves out, and the name may well be there.
            places[word.decode()] = unreadable
            if not unreadable and self._state:
                self._cache.put(*absence, word.decode(), answer=self._state)
        return places

    def _contents(
        self, absent_in: set[str | None], *, with_left_out: bool
    ) -> Iterator[tuple[str, bytes | None]]:
        """Yield the files that may hold a word. One known to be absent can only be in a change."""
        changes = [self._changed_since(state) if state else None for state in absent_in]
        known = [changed for changed in changes if changed is not None]
        paths = set[str]().union(*known) if len(known) == len(changes) else self._files.keys()
        left_out = []
        for path in filter(paths.__contains__, self._files):
            if (content := self._read(path)) is not None:
                yield path, content
            elif with_left_out and self._files[path] == _LEFT_OUT:
                left_out.append(path)
        for some in batched(left_out, _FILES_PER_GIT_CALL, strict=False):
            yield from zip(some, self._history.contents(("HEAD", p) for p in some), strict=True)

    @cached_property
    def _files(self) -> dict[str, str]:
        """Map the files that are not ignored to git's tags for them."""
        options = ("-z", "-t", "--cached", "--others", "--exclude-standard")
        listed = self._checkout.git("ls-files", *options) if self._checkout.git_dir else None
        if listed is None:
            return dict.fromkeys(self._worktree.walk(), _UNTRACKED)
        entries = os.fsdecode(listed).split("\0")[:-1]
        # Tracked files come first, as they make the more lasting places.
        entries.sort(key=lambda entry: entry[0] == _UNTRACKED)
        return {entry[2:]: entry[0] for entry in entries}

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in self._files:
            paths.setdefault(path.rpartition("/")[2], []).append(path)
        return paths

    @cached_property
    def _state(self) -> str:
        """Name today's tree by its commit and the files that differ from it; "" outside git."""
        if (changed := self._differing(head := self._history.head)) is None:
            return ""
        state = fingerprint_of(ascii((head, sorted(changed))).encode())
        self._cache.put("tree", state, answer=(head, sorted(changed)))
        return state

    def _changed_since(self, state: str) -> set[str] | None:
        commit, then = self._cache.get("tree", state) or ("", ())
        now = self._differing(commit)
        return None if now is None else now.union(then)

    def _differing(self, commit: str) -> set[str] | None:
        """Return the files that may differ from the commit, or None if git cannot say."""
        if commit not in self._changed:
            options = ("-z", "--name-only", "--ignore-submodules", commit, "--")
            listed = self._checkout.git("diff-index", *options) if commit else None
            untracked = (path for path, tag in self._files.items() if tag == _UNTRACKED)
            self._changed[commit] = (
                None if listed is None else {*os.fsdecode(listed).split("\0"), *untracked}
            )
        return self._changed[commit]

    def _read(self, path: str) -> bytes | None:
        """Return a regular file's bytes. A `Worktree` would be too slow for every file."""
        full = f"{self._root}/{path}"
        try:
            status = os.lstat(full)
            if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_FILE_BYTES:
                return None
            with open(full, "rb", buffering=0) as file:
                return file.read()
        except OSError:
            return None


def is_in(word: str, path: str, content: bytes, *, as_code: bool = False) -> bool:
    """Tell whether a file is code, and has this name, lies in this folder or holds the word.

    With `as_code`, a word such as `RedShift` must also be used as code is, not just mentioned.
    """
    if _DOCUMENTATION.search(path) or path_fault(path):
        return False
    if is_file_name(word):
        return f"/{word}" in f"/{path}" if word.endswith("/") else f"/{path}".endswith(f"/{word}")
    text, needs_use = _searched_text(path, content), as_code and could_be_prose(word)
    wanted, start = word.encode(), -1
    while (start := text.find(wanted, start + 1)) >= 0:
        end = start + len(wanted)
        if not (text[start - 1 : start] + text[end : end + 1]).translate(_SPACED).strip() and (
            not needs_use
            or _BEFORE_CODE.search(text, max(0, start - 12), start)
            or _AFTER_CODE.match(text, end)
        ):
            return True
    return False


def _searched_text(path: str, content: bytes) -> bytes:
    # A module's name may stand only in its path.
    return os.fsencode(path) + b"\n" + (b"" if b"\0" in content else content)


def _among(words: set[bytes], text: bytes) -> Collection[bytes]:
    if len(words) <= _FEW_WORDS:
        return [word for word in words if word in text]
    return words.intersection(text.translate(_SPACED).split())
