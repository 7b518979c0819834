"""Quotes and anchors against a working tree: making and checking them."""

import os
import posixpath
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

from pumice.code import evidence
from pumice.code.anchors import Anchor, parse_target, path_fault, require_anchorable
from pumice.code.cache import Cache
from pumice.code.checkout import Checkout, is_commit
from pumice.code.git_history import GitHistory
from pumice.code.moves import Moves
from pumice.code.name_search import NameSearch, is_in
from pumice.code.names import Name
from pumice.code.quotes.quote import Quote
from pumice.code.same_code import may_have_left
from pumice.code.source_file import SourceFile
from pumice.code.ties import Check, State, Tie
from pumice.code.typed_targets import full_symbol, require_lines, require_text, symbols_named_in
from pumice.code.worktree import Worktree
from pumice.errors import InvalidAnchor
from pumice.syntax.budget import TooIntricate
from pumice.syntax.fingerprints import SCHEME
lazy from pumice.code.decisions import superseded

_KEPT_VERSIONS = 16


class Sources:
    """The code of one checkout, as one command sees it."""

    def __init__(self, checkout: Checkout, cache_file: Path, *, scratch: bool = False) -> None:
        self.checkout = checkout
        self.cache = Cache(cache_file, scratch=scratch)
        self.worktree = Worktree(checkout.root, self.cache)
        self.history = GitHistory(checkout, self.cache)
        self.moves = Moves(checkout.root, self.worktree, self.history, self.cache)
        self.names = NameSearch(checkout, self.worktree, self.history, self.cache)
        # The memories that one change breaks mostly share their files and their commit.
        self.versions = lru_cache(_KEPT_VERSIONS)(self._load_versions)
        self._superseded = cache(self._superseded_in)

    def close(self) -> None:
        """Save what was worked out, for the next command."""
        self.history.close()
        self.cache.close()

    def relative(self, path: str, base: Path) -> str | None:
        """Return a typed path relative to its worktree's root, or None if it lies outside."""
        return self._worktree_of(path, base).relative(path, base)

    def anchor(self, spec: str, base: Path) -> Anchor:
        """Turn what a user typed into an anchor with today's fingerprint."""
        typed = parse_target(spec.strip())
        file = self._typed_file(typed.path, base)
        symbol = typed.symbol and full_symbol(typed.symbol, file)
        return self.fingerprinted(Anchor(file.path, symbol, typed.lines), file)

    def quote(self, typed: Quote, base: Path, hints: Collection[str] = ()) -> Quote:
        """Find what a user quoted, and return it with its surroundings."""
        # Agents give a file as `path:12` too.
        file = self._typed_file(parse_target(typed.path).path, base)
        require_text(file)
        quote = evidence.record(typed._replace(path=file.path), file, hints, self.cache)
        self.moves.note_origin(quote, file)
        return quote

    def check(self, tie: Tie, commit: str) -> Check:
        """Compare a tie, made at `commit`, with the working tree."""
        if isinstance(tie, Name):
            found = self.names.locate(tie, commit)
            return Check("match" if found else "missing", found or tie)
        if isinstance(tie, Quote):
            return self._check_quote(tie, commit)
        state, now = self.locate(tie, commit)
        if self.is_superseded(now):
            return Check("changed", now, problem="is superseded by another record")
        return Check(state, now)

    def is_superseded(self, anchor: Anchor) -> bool:
        """A decision record is often ended only by its successor's "Supersedes"."""
        return anchor.is_decision and anchor.path in self._superseded(
            posixpath.dirname(anchor.path)
        )

    def _superseded_in(self, folder: str) -> list[str]:
        names: list[str] = []
        with suppress(OSError):
            names = sorted(os.listdir(self.checkout.root / folder))
        paths = (posixpath.join(folder, name) for name in names if name.lower().endswith(".md"))
        files = [*filter(None, map(self.worktree.get, paths))]
        question = ("superseded", *(f"{file.path} {file.digest}" for file in files))
        if (answer := self.cache.get(*question)) is None:
            answer = superseded({file.path: file.content for file in files})
            self.cache.put(*question, answer=answer)
        return list(answer)

    def holds(self, tie: Tie, path: str, content: bytes) -> bool:
        """Tell whether the tie would hold in a file with this content."""
        if isinstance(tie, Name):
            return bool(content) and is_in(tie.word, path, content)
        file = SourceFile(path, content, self.cache)
        if isinstance(tie, Quote):
            return not evidence.look_for(tie, file, self.cache).problem
        return file.find(tie) is not None

    def last_held(self, choices: Sequence[Sequence[Tie]]) -> int | None:
        """Return which set of ties held most recently in HEAD's commits; the first if several."""
        paths = sorted({tie.path for ties in choices for tie in ties})
        for commit in self.history.later_commits("", paths) if paths else ():
            contents = self.history.contents((commit, path) for path in paths)
            files = dict(zip(paths, contents, strict=True))
            for number, ties in enumerate(choices):
                if all(self.holds(tie, tie.path, files[tie.path] or b"") for tie in ties):
                    return number
        return None

    def lines_of(self, anchor: Anchor) -> Sequence[int]:
        """Return the numbers of the lines that a symbol or a range has today."""
        if anchor.lines:
            return range(anchor.lines[0], anchor.lines[1] + 1)
        with suppress(TooIntricate):
            if anchor.symbol and (file := self.file(anchor.path)) and file.language:
                symbols = file.outline.fitting(anchor.symbol)
                return sorted(row + 1 for symbol in symbols for row in file.outline.rows(symbol))
        return ()

    def _typed_file(self, typed: str, base: Path) -> SourceFile:
        worktree = self._worktree_of(typed, base)
        if (path := worktree.relative(typed, base)) is None:
            raise InvalidAnchor(
                f"{typed} is outside the checkout", hint=f"Name a file in {self.checkout.root}."
            )
        file = worktree.read(worktree.respelled(path))
        # A link named .env holds secrets too, whatever its target is called.
        require_anchorable(Path(typed.replace("\\", "/")).name)
        return file

    def _check_quote(self, quote: Quote, commit: str) -> Check:
        quote, file = self._followed(quote, commit)
        if file is None:
            return Check("missing", quote, problem="is gone with its file")
        line, problem, _ = evidence.look_for(quote, file, self.cache)
        return Check("changed" if problem else "match", quote, line, problem)

    def _followed[T: (Quote, Anchor)](self, tie: T, commit: str) -> tuple[T, SourceFile | None]:
        """Return the tie as it names its code now, and its file if there is one."""
        file = self.file(tie.path)
        is_unreadable = file is None and self.worktree.exists(tie.path)
        if not is_unreadable and may_have_left(tie, file, self.cache):
            moved = self.moves.follow(tie, commit)
            file = self.file(moved.path) or self.worktree.get(self.worktree.respelled(tie.path))
            return moved._replace(path=file.path) if file else tie, file
        return tie, file

    def locate(self, anchor: Anchor, commit: str) -> tuple[State, Anchor]:
        """Return whether an anchor holds, and the anchor as it names its code now."""
        anchor, file = self._followed(anchor, commit)
        if file is None:
            return "missing", anchor
        found = file.find(anchor)
        if found and not (found.lines != anchor.lines and self._has_jumped(anchor, commit, file)):
            return "match", found
        return "missing" if file.lacks(anchor) else "changed", anchor

    def _has_jumped(self, anchor: Anchor, commit: str, file: SourceFile) -> bool:
        """An `s1:` fingerprint lacks its lines' place, but the memory's commit may show it."""
        if not (anchor.fingerprint.startswith(SCHEME) and is_commit(commit)):
            return False
        return any(
            then.find(anchor) == anchor
            and not file.find(anchor._replace(fingerprint=then.fingerprint(anchor)))
            for then in self.versions(((commit, anchor.path),))
        )

    def lasting_symbols(self, anchor: Anchor, text: str) -> list[str]:
        """For a whole-file anchor, return the targets of the file's symbols that the text names."""
        file = None if anchor.symbol or anchor.lines else self.worktree.get(anchor.path)
        if file is None or not file.language:
            return []
        symbols = symbols_named_in(text, file)
        return [Anchor(anchor.path, symbol).target for symbol in symbols]

    def distances(self, commits: Iterable[str]) -> dict[str, int]:
        """Return how many commits HEAD has moved past each commit that this clone knows."""
        return self.history.distances(commits)

    def _worktree_of(self, path: str, base: Path) -> Worktree:
        owner = self.checkout.holding(base / path.replace("\\", "/"))
        return self.worktree if owner == self.checkout else Worktree(owner.root, self.cache)

    def file(self, path: str) -> SourceFile | None:
        """Return a file of the working tree, or one that a sparse checkout leaves out of it."""
        if (file := self.worktree.get(path)) or path_fault(path) or self.worktree.exists(path):
            return file
        content = self.history.left_out(path)
        return None if content is None else SourceFile(path, content, self.cache)

    def fingerprinted(self, anchor: Anchor, file: SourceFile) -> Anchor:
        """Return the anchor with the fingerprint that it has in this file."""
        if anchor.lines:
            require_lines(anchor, anchor.lines, file)
        anchor = anchor._replace(fingerprint=file.fingerprint(anchor))
        self.moves.note_origin(anchor, file)
        return anchor

    def _load_versions(self, versions: Sequence[tuple[str, str]]) -> list[SourceFile]:
        """Return those of the (commit, path) that git has."""
        contents = zip(versions, self.history.contents(versions), strict=True)
        return [SourceFile(p, data, self.cache) for (_, p), data in contents if data is not None]
