"""The code of a broken quote or anchor: what it was, and what stands in its place now."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from pumice.code.anchors import Anchor, path_fault
from pumice.code.checkout import is_commit
from pumice.code.names import Name
from pumice.code.old_code import OldCode
from pumice.code.quotes.quote import Quote
from pumice.code.source_file import SourceFile
from pumice.code.sources import Sources
from pumice.code.ties import Tie
from pumice.errors import InvalidAnchor
from pumice.syntax.budget import TooIntricate
lazy from pumice.code import proposals
lazy from pumice.code.diffs import map_span, unified


class Passage(NamedTuple):
    """A version of a file, and where the anchored code lies in it."""

    file: SourceFile
    anchor: Anchor


class ChangedCode:
    """What reviewing and confirming need. `old_code` is the folder for text that git lacks."""

    def __init__(self, sources: Sources, old_code: Path) -> None:
        self._sources, self._old_code = sources, OldCode(old_code)
        self._history, self._cache = sources.history, sources.cache
        self._root = str(sources.checkout.root)

    def refresh(self, tie: Tie, commit: str) -> Tie:
        """Return a tie to the same code as it is today, or say that the code is gone."""
        if isinstance(tie, Quote):
            return self._refresh_quote(tie, commit)
        return tie if isinstance(tie, Name) else self._refresh_anchor(tie, commit)

    def successor(self, quote: Quote, commit: str) -> proposals.Successor:
        """Return what stands where a broken quote stood."""
        now = self._sources.check(quote, commit).tie
        if (file := self._sources.file(now.path)) is None or not isinstance(now, Quote):
            return proposals.Successor([], None)
        then = None
        if is_commit(commit) and self._history.head:
            old = self._sources.versions(((commit, quote.path),))
            then = next((v for v in old if self._sources.holds(quote, v.path, v.content)), None)
        return proposals.successor(now, file, then)

    def passages(self, anchor: Anchor, commit: str) -> tuple[Passage | None, Passage | None]:
        """Return a broken anchor's old code, if it is at hand, and the code that took its place."""
        _, now = self._sources.locate(anchor, commit)
        then, file = self._original(anchor, commit, now.path), self._sources.file(now.path)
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
        versions = self._sources.versions(tuple((head, path) for path in paths)) if head else []
        committed = {version.path: version.digest for version in versions}
        for memory, anchor in anchors:
            file = self._sources.worktree.get(anchor.path)
            is_new = file and file.digest != committed.get(file.path)
            if file and is_new and file.find(anchor) == anchor:
                self._old_code.keep(memory, anchor, file)

    def note_shown(self, subject: str, digest: str) -> None:
        """Remember which code a review showed in this checkout."""
        self._cache.put("shown", self._root, subject, answer=digest)

    def last_shown(self, subject: str) -> str:
        return str(self._cache.get("shown", self._root, subject) or "")

    def _refresh_quote(self, quote: Quote, commit: str) -> Tie:
        check = self._sources.check(quote, commit)
        if check.holds:
            if check.tie != quote and (file := self._sources.file(check.tie.path)):
                self._sources.moves.note_origin(quote._replace(path=file.path), file)
            return check.tie
        if (proposed := self.successor(quote, commit).quote) is None:
            raise InvalidAnchor(
                f"`{quote.text}` in {quote.target} {check.problem}, and nothing there is like it",
                hint="Give new evidence with --evidence PATH QUOTE, or retire the memory.",
            )
        return proposed

    def _refresh_anchor(self, anchor: Anchor, commit: str) -> Anchor:
        state, now = self._sources.locate(anchor, commit)
        if self._sources.is_superseded(now):
            raise InvalidAnchor(
                f"{now.path} is superseded by another record",
                hint="Run `pumice import adr .` to take that one in, or retire the memory.",
            )
        if state == "match" and now == anchor:
            return anchor
        if state == "match":
            file = self._sources.file(now.path)
            current = Passage(file, now) if file else None
        else:
            _, current = self.passages(anchor, commit)
        if current is None or not current.file.fingerprint(current.anchor):
            raise InvalidAnchor(
                f"The code at {anchor.target} is gone",
                hint="Revise the memory with --anchor to name its new place, or retire it.",
            )
        return self._sources.fingerprinted(current.anchor, current.file)

    def _original(self, anchor: Anchor, commit: str, path_now: str) -> Passage | None:
        """Find the version of the file that the fingerprint was taken from."""
        if (kept := self._old_code.get(anchor)) is not None:
            return Passage(SourceFile(anchor.path, kept, self._cache), anchor)
        if not self._history.head or path_fault(anchor.path):
            return None
        paths = dict.fromkeys((anchor.path, path_now))
        for commits in self._likely_commits(commit, paths):
            for file in self._sources.versions(tuple(product(commits, paths))):
                if found := file.find(anchor):
                    return Passage(file, found)
        return None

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
