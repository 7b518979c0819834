"""Quotes and anchors against a working tree: making, checking and refreshing them."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

from pumice.code import evidence
from pumice.code.anchors import Anchor, parse_target, path_fault, require_anchorable
from pumice.code.cache import Cache
from pumice.code.checkout import Checkout, is_commit
from pumice.code.git_history import GitHistory
from pumice.code.moves import Moves
from pumice.code.name_search import NameSearch, is_in
from pumice.code.names import Name
from pumice.code.quotes.quote import Quote
from pumice.code.sightings import may_have_left
from pumice.code.source_file import SourceFile
from pumice.code.ties import Check, State, Tie
from pumice.code.worktree import Worktree
from pumice.errors import InvalidAnchor
from pumice.syntax.budget import TooIntricate
from pumice.syntax.fingerprints import SCHEME
lazy from pumice.code import proposals
lazy from pumice.code.diffs import map_span, unified
lazy from pumice.code.old_code import OldCode

_MAX_SUGGESTIONS = 5
_KEPT_VERSIONS = 16


class Passage(NamedTuple):
    """A version of a file, and where the anchored code lies in it."""

    file: SourceFile
    anchor: Anchor


class Sources:
    """The code of one checkout, as one command sees it."""

    def __init__(
        self,
        checkout: Checkout,
        cache_file: Path,
        *,
        scratch: bool = False,
        old_code: Path | None = None,
    ) -> None:
        self._old_code = old_code
        self._checkout = checkout
        self._cache = Cache(cache_file, scratch=scratch)
        self._worktree = Worktree(checkout.root, self._cache)
        self._history = GitHistory(checkout, self._cache)
        self._moves = Moves(checkout.root, self._worktree, self._history, self._cache)
        self.names = NameSearch(checkout, self._worktree, self._history, self._cache)
        # The memories that one change breaks mostly share their files and their commit.
        self._versions = lru_cache(_KEPT_VERSIONS)(self._load_versions)

    def close(self) -> None:
        """Save what was worked out, for the next command."""
        self._history.close()
        self._cache.close()

    def relative(self, path: str, base: Path) -> str | None:
        """Return a typed path relative to its worktree's root, or None if it lies outside."""
        return self._worktree_of(path, base).relative(path, base)

    def anchor(self, spec: str, base: Path) -> Anchor:
        """Turn what a user typed into an anchor with today's fingerprint."""
        typed = parse_target(spec.strip())
        file = self._typed_file(typed.path, base)
        symbol = typed.symbol and _qualified(typed.symbol, file)
        return self._fingerprinted(Anchor(file.path, symbol, typed.lines), file)

    def quote(self, typed: Quote, base: Path, hints: Collection[str] = ()) -> Quote:
        """Find what a user quoted, and return it with its surroundings."""
        # Agents give a file as `path:12` too.
        file = self._typed_file(parse_target(typed.path).path, base)
        _require_text(file)
        quote = evidence.record(typed._replace(path=file.path), file, hints, self._cache)
        self._moves.note_origin(quote, file)
        return quote

    def check(self, tie: Tie, commit: str) -> Check:
        """Compare a tie, made at `commit`, with the working tree."""
        if isinstance(tie, Name):
            found = self.names.locate(tie, commit)
            return Check("match" if found else "missing", found or tie)
        if isinstance(tie, Quote):
            return self._check_quote(tie, commit)
        return Check(*self._locate(tie, commit))

    def holds(self, tie: Tie, path: str, content: bytes) -> bool:
        """Tell whether the tie would hold in a file with this content."""
        if isinstance(tie, Name):
            return bool(content) and is_in(tie.word, path, content)
        file = SourceFile(path, content, self._cache)
        if isinstance(tie, Quote):
            return not evidence.look_for(tie, file, self._cache).problem
        return file.find(tie) is not None

    def lines_of(self, anchor: Anchor) -> Sequence[int]:
        """Return the numbers of the lines that a symbol or a range has today."""
        if anchor.lines:
            return range(anchor.lines[0], anchor.lines[1] + 1)
        with suppress(TooIntricate):
            if anchor.symbol and (file := self._file(anchor.path)) and file.language:
                symbols = file.outline.fitting(anchor.symbol)
                return sorted(row + 1 for symbol in symbols for row in file.outline.rows(symbol))
        return ()

    def refresh(self, tie: Tie, commit: str) -> Tie:
        """Return a tie to the same code as it is today, or say that the code is gone."""
        if isinstance(tie, Quote):
            return self._refresh_quote(tie, commit)
        return tie if isinstance(tie, Name) else self._refresh_anchor(tie, commit)

    def _typed_file(self, typed: str, base: Path) -> SourceFile:
        worktree = self._worktree_of(typed, base)
        if (path := worktree.relative(typed, base)) is None:
            raise InvalidAnchor(
                f"{typed} is outside the checkout", hint=f"Name a file in {self._checkout.root}."
            )
        file = worktree.read(worktree.respelled(path))
        # A link named .env holds secrets too, whatever its target is called.
        require_anchorable(Path(typed.replace("\\", "/")).name)
        return file

    def _check_quote(self, quote: Quote, commit: str) -> Check:
        quote, file = self._followed(quote, commit)
        if file is None:
            return Check("missing", quote, problem="is gone with its file")
        line, problem, _ = evidence.look_for(quote, file, self._cache)
        return Check("changed" if problem else "match", quote, line, problem)

    def _refresh_quote(self, quote: Quote, commit: str) -> Tie:
        check = self._check_quote(quote, commit)
        if check.holds:
            if check.tie != quote and (file := self._file(check.tie.path)):
                self._moves.note_origin(quote._replace(path=file.path), file)
            return check.tie
        if (proposed := self.successor(quote, commit).quote) is None:
            raise InvalidAnchor(
                f"`{quote.text}` in {quote.target} {check.problem}, and nothing there is like it",
                hint="Give new evidence with --evidence PATH QUOTE, or retire the memory.",
            )
        return proposed

    def _followed[T: (Quote, Anchor)](self, tie: T, commit: str) -> tuple[T, SourceFile | None]:
        """Return the tie as it names its code now, and its file if there is one."""
        file = self._file(tie.path)
        is_unreadable = file is None and self._worktree.exists(tie.path)
        if not is_unreadable and may_have_left(tie, file, self._cache):
            moved = self._moves.follow(tie, commit)
            file = self._file(moved.path) or self._worktree.get(self._worktree.respelled(tie.path))
            return moved._replace(path=file.path) if file else tie, file
        return tie, file

    def _locate(self, anchor: Anchor, commit: str) -> tuple[State, Anchor]:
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
            for then in self._versions(((commit, anchor.path),))
        )

    def _refresh_anchor(self, anchor: Anchor, commit: str) -> Anchor:
        state, now = self._locate(anchor, commit)
        if state == "match" and now == anchor:
            return anchor
        if state == "match":
            file = self._file(now.path)
            current = Passage(file, now) if file else None
        else:
            _, current = self.passages(anchor, commit)
        if current is None or not current.file.fingerprint(current.anchor):
            raise InvalidAnchor(
                f"The code at {anchor.target} is gone",
                hint="Revise the memory with --anchor to name its new place, or retire it.",
            )
        return self._fingerprinted(current.anchor, current.file)

    def successor(self, quote: Quote, commit: str) -> proposals.Successor:
        """Return what stands where a broken quote stood."""
        now = self.check(quote, commit).tie
        if (file := self._file(now.path)) is None or not isinstance(now, Quote):
            return proposals.Successor([], None)
        then = None
        if is_commit(commit) and self._history.head:
            old = self._versions(((commit, quote.path),))
            then = next((v for v in old if self.holds(quote, v.path, v.content)), None)
        return proposals.successor(now, file, then)

    def passages(self, anchor: Anchor, commit: str) -> tuple[Passage | None, Passage | None]:
        """Return a broken anchor's old code, if it is at hand, and the code that took its place."""
        _, now = self._locate(anchor, commit)
        then, file = self._original(anchor, commit, now.path), self._file(now.path)
        current: Anchor | None = now
        if file and file.lacks(now):
            current = then and proposals.new_place(then.anchor, then.file, file)
        elif file and then:
            current = _successor(then, file)
            current = current and current._replace(symbol=now.symbol)
        return then, Passage(file, current) if file and current else None

    def diff(self, anchor: Anchor, commit: str) -> str:
        """Return a unified diff of the anchored code, or "" if its old text is not at hand."""
        then, now = self.passages(anchor, commit)
        if then is None or then.file.is_binary or (now and now.file.is_binary):
            return ""
        try:
            before = then.file.excerpt(then.anchor)
            after = now.file.excerpt(now.anchor) if now else []
        except TooIntricate:
            return ""
        return unified(before, after, anchor.target, (now.anchor if now else anchor).target)

    def keep_uncommitted(self, anchors: Sequence[tuple[str, Anchor]]) -> None:
        """Keep for each (memory, anchor) the file as it is now, unless git has that version."""
        head, paths = self._history.head, sorted({anchor.path for _, anchor in anchors})
        versions = self._load_versions([(head, path) for path in paths]) if head else []
        committed = {version.path: version.digest for version in versions}
        for memory, anchor in anchors:
            file = self._worktree.get(anchor.path)
            is_new = file and file.digest != committed.get(file.path)
            if self._old_code and file and is_new and file.find(anchor) == anchor:
                OldCode(self._old_code).keep(memory, anchor, file)

    def note_shown(self, subject: str, digest: str) -> None:
        """Remember which code a review showed in this checkout."""
        self._cache.put("shown", str(self._checkout.root), subject, answer=digest)

    def last_shown(self, subject: str) -> str:
        return str(self._cache.get("shown", str(self._checkout.root), subject) or "")

    def lasting_symbols(self, anchor: Anchor, text: str) -> list[str]:
        """For a whole-file anchor, return the targets of the file's symbols that the text names."""
        file = None if anchor.symbol or anchor.lines else self._worktree.get(anchor.path)
        if file is None or not file.language:
            return []
        text = text.replace(anchor.path, " ").replace(anchor.path.rpartition("/")[2], " ")
        words = dict.fromkeys(re.findall(r"[\w$]+(?:\.[\w$]+)*", text.replace("::", ".")))
        with suppress(TooIntricate):
            symbols = dict.fromkeys(_named_symbols(words, file))
            return [Anchor(anchor.path, symbol).target for symbol in symbols][:_MAX_SUGGESTIONS]
        return []

    def distances(self, commits: Iterable[str]) -> dict[str, int]:
        """Return how many commits HEAD has moved past each commit that this clone knows."""
        return self._history.distances(commits)

    def _worktree_of(self, path: str, base: Path) -> Worktree:
        owner = self._checkout.holding(base / path.replace("\\", "/"))
        return self._worktree if owner == self._checkout else Worktree(owner.root, self._cache)

    def _file(self, path: str) -> SourceFile | None:
        """Return a file of the working tree, or one that a sparse checkout leaves out of it."""
        if (file := self._worktree.get(path)) or path_fault(path) or self._worktree.exists(path):
            return file
        content = self._history.left_out(path)
        return None if content is None else SourceFile(path, content, self._cache)

    def _fingerprinted(self, anchor: Anchor, file: SourceFile) -> Anchor:
        if anchor.lines:
            _require_lines(anchor, anchor.lines, file)
        anchor = anchor._replace(fingerprint=file.fingerprint(anchor))
        self._moves.note_origin(anchor, file)
        return anchor

    def _original(self, anchor: Anchor, commit: str, path_now: str) -> Passage | None:
        """Find the version of the file that the fingerprint was taken from."""
        if self._old_code and (kept := OldCode(self._old_code).get(anchor)) is not None:
            return Passage(SourceFile(anchor.path, kept, self._cache), anchor)
        if not self._history.head or path_fault(anchor.path):
            return None
        paths = dict.fromkeys((anchor.path, path_now))
        for commits in self._likely_commits(commit, paths):
            for file in self._versions(tuple(product(commits, paths))):
                if found := file.find(anchor):
                    return Passage(file, found)
        return None

    def _load_versions(self, versions: Sequence[tuple[str, str]]) -> list[SourceFile]:
        """Return those of the (commit, path) that git has."""
        contents = zip(versions, self._history.contents(versions), strict=True)
        return [SourceFile(p, data, self._cache) for (_, p), data in contents if data is not None]

    def _likely_commits(self, commit: str, paths: Iterable[str]) -> Iterator[list[str]]:
        # The empty name stands for git's index, where work waits that was staged but not committed.
        yield [commit, ""] if is_commit(commit) else [""]
        yield self._history.later_commits(commit, paths)


def _successor(then: Passage, file: SourceFile) -> Anchor | None:
    """Return what stands in the file where the anchored code stood."""
    anchor = then.anchor._replace(path=file.path)
    if anchor.lines is None:
        return anchor
    span = map_span(then.file.lines, anchor.lines, file.lines)
    return span and anchor._replace(lines=span)


def _qualified(symbol: str, file: SourceFile) -> str:
    """Return the full name of the one symbol that a typed name fits."""
    use_lines = f"Anchor lines instead, as in {file.path}:10-24."
    if not file.language:
        raise InvalidAnchor(
            "Symbols can be anchored in Python, JavaScript, TypeScript, Go, Rust and Java, "
            f"but not in {file.path}",
            hint=use_lines,
        )
    if file.fingerprint(Anchor(file.path, symbol)):
        return symbol
    fits = file.outline.fitting(symbol)
    if len(fits) == 1:
        return fits[0]
    if fits:
        raise InvalidAnchor(
            f"{symbol} fits several symbols in {file.path}",
            hint=f"Name one of: {', '.join(fits[: 2 * _MAX_SUGGESTIONS])}.",
        )
    _require_text(file)
    nearest = file.outline.nearest(symbol, _MAX_SUGGESTIONS)
    raise InvalidAnchor(
        f"{file.path} has no symbol {symbol}",
        hint=f"The nearest names are: {', '.join(nearest)}." if nearest else use_lines,
    )


def _named_symbols(words: Iterable[str], file: SourceFile) -> Iterator[str]:
    for word in words:
        # `cart.total` names a method through an instance; one or two letters are just prose.
        for name in (word, word.rpartition(".")[2]):
            if len(name) > 2 and (fits := file.outline.fitting(name)):
                yield from fits
                break


def _require_text(file: SourceFile) -> None:
    if file.is_binary:
        raise InvalidAnchor(
            f"{file.path} is a binary file, or text in UTF-16",
            hint="Anchor the whole file, or save it as UTF-8.",
        )


def _require_lines(anchor: Anchor, span: tuple[int, int], file: SourceFile) -> None:
    _require_text(file)
    lines = file.lines.lines
    if span[1] > len(lines):
        raise InvalidAnchor(
            f"{anchor.target} runs past the end of the file",
            hint=f"Choose lines up to {len(lines)}.",
        )
    if not any(lines[span[0] - 1 : span[1]]):
        raise InvalidAnchor(f"{anchor.target} is blank", hint="Choose lines that hold text.")
