"""Which of the memories that need review are the doing of one change."""

from functools import cache, cached_property

from pumice.code.merge_base import BaseSources
from pumice.code.quotes.document import words_needed
from pumice.code.quotes.quote import Quote, parse_quote
from pumice.records.history import History
from pumice.records.model import REPOSITORY, Damage, Record, Revision, reference
from pumice.records.reasons import NEEDS_REVIEW, STALE, Reason
from pumice.records.repository_format import read_file
from pumice.records.verdict import Verdict, judge, statement
from pumice.stores.repository import FOLDER
from pumice.workspace.lookup import find
from pumice.workspace.verdict_cache import all_verdicts
from pumice.workspace.workspace import Workspace

# About a quarter of a second of lexing.
_MAX_BYTES_TO_COUNT = 100_000


class Blame:
    """Compares today's memories and code with those of the merge base."""

    def __init__(self, space: Workspace, base: BaseSources) -> None:
        self._space, self._base, self._tree = space, base, base.tree
        self._differs, self._having = cache(base.tree.is_changed), cache(self._changed_having)

    def pending(self) -> tuple[list[Verdict], bool]:
        """Return what needs review, and whether that is all. What the change broke is never missed.

        Lexing every quoted file can take many seconds, and for most would only refine a count.
        """
        quoted = {reference(h): self._untouched_quotes(h) for h in self._space.index.histories()}
        paths = {quote.path for quotes in quoted.values() for quote in quotes}
        files = filter(None, map(self._space.sources.worktree.get, paths))
        spared: set[str] = set()
        if sum(len(file.content) for file in files) > _MAX_BYTES_TO_COUNT:
            spared = {r for r, qs in quoted.items() if qs and not any(map(self._is_in_change, qs))}
        verdicts = all_verdicts(self._space, without=spared)
        return [verdict for verdict in verdicts if verdict.reason in NEEDS_REVIEW], not spared

    def is_to_blame(self, verdict: Verdict) -> bool:
        """Tell whether a memory would need no review, had the change not been made."""
        space, base = self._space, self._base
        if self.is_edited(verdict.history):
            return True
        if verdict.reason == Reason.CONFLICT:
            rivals = [
                find(space, id).verdict.history for id in space.world.rivals(verdict.revision)
            ]
            if all(map(self.is_edited, rivals)):
                return True
        history = space.index.history(reference(verdict.history)) or verdict.history
        then = judge(history, space.world._replace(check=base.check, last_held=base.last_held))
        if then is None or then.reason not in STALE or history.project == REPOSITORY:
            return then is None or then.reason not in NEEDS_REVIEW
        # It may have been saved on this branch, about code that the base never had.
        return all(base.came_later(tie, then.code.commit) for tie, _ in then.code.broken)

    def is_edited(self, history: History) -> bool:
        """Tell whether the change added a memory's file, or altered what it claims."""
        if history.project != REPOSITORY:
            return False
        return any(
            path in self._tree.changed and not {path, ""} & self._old_claims.get(_claim(r), set())
            for _, path, r in history.copies
        )

    @cached_property
    def _old_claims(self) -> dict[object, set[str]]:
        """Map what changed notes claimed to their paths, or to "" for one that may be renamed."""
        claims: dict[object, set[str]] = {}
        for path in self._tree.changed:
            data = self._tree.old_content(path) if path.startswith(f"{FOLDER}/") else None
            if record := data and read_file(path, data):
                is_there = self._space.sources.worktree.exists(path)
                claims.setdefault(_claim(record), set()).add(path if is_there else "")
        return claims

    def _untouched_quotes(self, history: History) -> list[Quote]:
        """Return a memory's quotes if they alone decide, and stand verbatim in unchanged files."""
        records = [copy.record for copy in history.copies]
        # Any other memory may have been saved on this branch, about code that has come and gone.
        if history.project != REPOSITORY or len(history.versions) != 1 or self.is_edited(history):
            return []
        quotes: list[Quote] = []
        for record in records:
            if isinstance(record, Damage):
                return []
            if isinstance(record, Revision) and (record.key or not record.evidence):
                return []
            quotes += map(parse_quote, record.evidence)
        return quotes if all(map(self._is_untouched, quotes)) else []

    def _is_untouched(self, quote: Quote) -> bool:
        file = self._space.sources.worktree.get(quote.path)
        return bool(file and quote.text.encode() in file.content and not self._differs(quote.path))

    def _is_in_change(self, quote: Quote) -> bool:
        """What a file still has may be only a comment, left when the code moved to another."""
        return bool(set.intersection(*map(self._having, words_needed(quote.text) or [""])))

    def _changed_having(self, word: str) -> set[int]:
        return {number for number, text in enumerate(self._changed_texts) if word in text}

    @cached_property
    def _changed_texts(self) -> list[str]:
        """Return each changed file, before and after, as a quote is sought in it."""
        paths = [path for path in self._tree.changed if not path.startswith(f"{FOLDER}/")]
        files = (tree.get(p) for tree in (self._tree, self._space.sources.worktree) for p in paths)
        return [file.document.folded for file in files if file]


def _claim(record: Record) -> object:
    """Leave out a memory's name, tags and cues, which cannot make it right or wrong."""
    if isinstance(record, Revision):
        return statement(record), record.evidence, record.anchors, record.names
    return isinstance(record, Damage) and record.problem
