"""Finding the files and identifiers that memories name in a working tree's code."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain

from pumice.code.anchors import path_fault
from pumice.code.cache import Cache
from pumice.code.checkout import Checkout, is_commit
from pumice.code.file_listing import THE_END, FileListing
from pumice.code.git_history import GitHistory
from pumice.code.names import Name, could_be_prose, is_file_name, parse_names
from pumice.code.worktree import Worktree

_DOCUMENTATION = re.compile(
    r"^(docs?|documentation)/|\.(md|mdx|mdc|markdown|rst|adoc|asciidoc|org|rdoc|pod)$"
    r"|(^|/)(readme|change(s|log)|history|news|release[-_]?notes)(\.(txt|html))?$"
    r"|(^|/)(docs?|change(s|logs?)(\.d)?|news(fragments)?|releasenotes)/.*\.(txt|html|ya?ml)$",
    re.IGNORECASE,
)
_SPACED = bytes(byte if re.match(rb"\w", bytes([byte])) else 32 for byte in range(256))
# Up to this many words, looking for each is faster than splitting a file into its words.
_FEW_WORDS = 12
# Outside git, the project may be a whole home folder. Saving must stay quick even so, while a
# name must not count as gone just because the search gave up.
_WALKED_TO_SAVE, _WALKED_TO_CHECK = 5000, 200_000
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
        self._worktree, self._history, self._cache = worktree, history, cache
        self._to_save = FileListing(checkout, worktree, history, cache, _WALKED_TO_SAVE)
        self._to_check = FileListing(checkout, worktree, history, cache, _WALKED_TO_CHECK)
        self._root = str(checkout.root)
        self._new: dict[str, str] = {}
        self._strayed: dict[str, str] = {}
        self.stored: Callable[[], Iterable[str]] = tuple
        """Gives the names of all of the project's memories."""

    def find(self, words: Collection[str]) -> list[Name]:
        """Return those of a new text's words that the code has, each with a place."""
        unseen = set(words) - self._new.keys()
        files = set(filter(is_file_name, unseen))
        self._new |= {word: next(_files_named(word, self._to_save), "") for word in files}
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
        paths = list(_files_named(name.word, self._to_check))
        if name.path in paths:
            return name.path
        if name.word != name.path or not is_commit(commit):
            return next(iter(paths), "")
        # The text gave the whole path, as in yarn.lock. An old examples/yarn.lock is another file.
        then = self._history.contents((commit, path) for path in paths)
        return next((path for path, old in zip(paths, then, strict=True) if old is None), "")

    def _new_place(self, name: Name) -> str:
        if name.word not in self._strayed:
            others = (n for n in parse_names(set(self.stored())) if not is_file_name(n.word))
            strayed = {other.word for other in others if not self._known_place(other)}
            self._strayed |= self._search({name.word, *strayed} - self._strayed.keys())
        return self._strayed[name.word]

    def _search(self, words: set[str], *, is_new: bool = False) -> dict[str, str]:
        """Map each identifier to a file that has it, or to "". No file is read twice in vain."""
        if not words:
            return {}
        listing = self._to_save if is_new else self._to_check
        question = ("not used as code" if is_new else "not in the code", self._root)
        noted = (self._cache.get(*question, word) or ("", "") for word in words)
        bookmarks = {(state, path) for state, path in noted}
        places, wanted, unreadable = {}, set(map(str.encode, words)), ""

        def note_absence(last_path: str) -> None:
            for word in () if unreadable else wanted:
                self._cache.put(*question, word.decode(), answer=listing.bookmark(last_path))

        for paths in listing.unread(bookmarks):
            left_out = {} if is_new else listing.left_out(paths)
            for path, content in chain(listing.texts(paths), left_out.items()):
                unreadable = path if content is None else unreadable
                for word in _among(wanted, _searched_text(path, content or b"")):
                    if is_in(word.decode(), path, content or b"", as_code=is_new):
                        wanted.remove(word)
                        places[word.decode()] = path
                        self._cache.put("place of name", self._root, word.decode(), answer=path)
                if not wanted:
                    return places
            if not is_new:
                # A hook may be cut off, and the next one goes on from here.
                note_absence(paths[-1])
        note_absence(THE_END)
        # A partial clone cannot read what it leaves out, and the name may well be there.
        return dict.fromkeys(words, unreadable) | places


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


def _files_named(word: str, listing: FileListing) -> Iterator[str]:
    return (path for path in listing.having(word) if is_in(word, path, b""))


def _searched_text(path: str, content: bytes) -> bytes:
    # A module's name may stand only in its path.
    return os.fsencode(path) + b"\n" + (b"" if b"\0" in content else content)


def _among(words: set[bytes], text: bytes) -> Collection[bytes]:
    if len(words) <= _FEW_WORDS:
        return [word for word in words if word in text]
    return words.intersection(text.translate(_SPACED).split())
