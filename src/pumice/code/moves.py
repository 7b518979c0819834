"""Where the code of a quote or an anchor went.

Code *departs* in the newest step before which its file held it and after which it does not. Only
a file that gained it in that step, or copied it shortly before, can be where it went. A file
that is deleted may also come back whole, under another name, in one of the next few steps.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple, cast

from pumice.code.anchors import Anchor, path_fault
from pumice.code.cache import Cache
from pumice.code.checkout import is_commit
from pumice.code.git_history import ON_DISK, Changes, GitHistory
from pumice.code.history_step import Step, lines_only_in, words_in
from pumice.code.quotes.quote import Quote
from pumice.code.same_code import (
    CodeSighting,
    is_distinctive,
    is_filed_away,
    is_namesake,
    is_touched,
    may_go_to,
    may_have_left,
    renamings,
    sight,
    words_of,
)
from pumice.code.source_file import SourceFile
from pumice.code.ties import PlacedTie
from pumice.code.worktree import Worktree
from pumice.syntax.fingerprints import fingerprint_of

# Raise it when the rules change, so that no earlier answer is reused.
_RULES = "moves 4"
_MAX_HOPS = 50
_MAX_CANDIDATES = 50
_MAX_PARSED = 3
_MAX_EARLIER_STEPS = 20
_MAX_LATER_STEPS = 5
_MAX_UNSEEN_STEPS = 200
_KEPT_FILES = 16
_KEPT_STEPS = 256


class _Trail(NamedTuple):
    """A tie as far as it was followed."""

    tie: PlacedTie
    is_seen: bool = False
    """Git has had its code, so only a departure can take it elsewhere."""
    deleted_in: str = ""
    """The commit that deleted its file, while that may still come back."""


class _Origin(NamedTuple):
    """What is known of the time when a tie was made."""

    commit: str
    twins: list[str]
    """The uncommitted files that held the same code already."""
    surroundings: list[int] | None


class Moves:
    """Follows code through the commits since a tie was made, and then into the working tree."""

    def __init__(self, root: Path, worktree: Worktree, history: GitHistory, cache: Cache) -> None:
        self._root = str(root)
        self._worktree = worktree
        self._history = history
        self._cache = cache
        self._read = lru_cache(_KEPT_FILES)(self._load)
        self._steps: dict[str, Step] = {}

    def note_origin(self, tie: PlacedTie, file: SourceFile) -> None:
        """Record what git may never learn: the code's surroundings, and its uncommitted twins."""
        if here := sight(tie, file, self._cache):
            step = self._uncommitted
            paths = [p for p in step.gaining(here.words) if p != tie.path]
            twins = [p for p in paths[:_MAX_CANDIDATES] if sight(tie, step.after(p), self._cache)]
            answer = twins + paths[_MAX_CANDIDATES:], here.surroundings()
            self._cache.put("origin", self._root, str(tie), answer=answer)

    def follow[T: (Quote, Anchor)](self, tie: T, commit: str) -> T:
        """Return the tie as it names its code now, changed or not, or as it last did."""
        twins, surroundings = self._cache.get("origin", self._root, str(tie)) or ([], None)
        origin = _Origin(commit, twins, surroundings)
        question: tuple[str, ...] = (_RULES, self._root, str(tie), commit)
        head, stored, is_settled, *known = self._cache.get(*question) or ("", [], False)
        trail: _Trail = _Trail(_placed(tie, stored), *known) if stored else _Trail(tie)
        if not stored or head != self._history.head:
            if not self._history.has(head):
                then = self._read(tie.path, f"{commit}:{tie.path}" * self._history.has(commit))
                head, trail = commit, _Trail(tie, bool(sight(tie, then, self._cache)))
            trail = self._through_commits(trail, head, origin)
            committed = self._read(trail.tie.path, self._history.head and f"HEAD:{trail.tie.path}")
            is_settled = trail.is_seen and committed is None and not trail.deleted_in
            answer = self._history.head, _whereabouts(trail.tie), is_settled, *trail[1:]
            self._keep(question, answer)
        file = self._worktree.get(trail.tie.path)
        if is_settled or not may_have_left(trail.tie, file, self._cache):
            return cast(T, trail.tie)
        state, stored = self._cache.get(*question, ON_DISK) or ("", [])
        if state != self._uncommitted_state:
            stored = _whereabouts(self._into_worktree(trail, origin))
            self._keep((*question, ON_DISK), (self._uncommitted_state, stored))
        return cast(T, _placed(tie, stored))

    def _keep(self, question: tuple[str, ...], answer: object) -> None:
        # Later commands build on an answer, so one that git's failure cut short would last.
        if not self._history.has_failed:
            self._cache.put(*question, answer=answer)

    def _through_commits(self, trail: _Trail, since: str, origin: _Origin) -> _Trail:
        for _ in range(_MAX_HOPS):
            path = trail.tie.path
            commits = (c for c in self._history.since(since) if path in c[1])
            if hop := self._hop(trail.tie, commits, origin):
                since, trail = hop[0], hop[1]._replace(is_seen=trail.is_seen or hop[1].is_seen)
            elif trail.deleted_in:
                later = list(self._history.since(trail.deleted_in))[::-1][:_MAX_LATER_STEPS]
                if not (back := self._come_back(trail, later, origin)):
                    return trail if len(later) < _MAX_LATER_STEPS else trail._replace(deleted_in="")
                since, trail = back
            elif not trail.is_seen and (arrival := self._unseen(trail.tie, since, origin)):
                since, trail = arrival
            else:
                break
        return trail

    def _into_worktree(self, trail: _Trail, origin: _Origin) -> PlacedTie:
        steps = [(ON_DISK, self._uncommitted.changes)]
        if trail.deleted_in and (back := self._come_back(trail, steps, origin)):
            return back[1].tie
        if trail.tie.path in self._uncommitted.changes and (
            hop := self._hop(trail.tie, steps, origin)
        ):
            trail = _Trail(hop[1].tie, trail.is_seen or hop[1].is_seen)
        if trail.is_seen:
            return trail.tie
        found = self._arrival(trail.tie, steps, origin, origin.surroundings)
        return found[1].tie if found else trail.tie

    def _hop(
        self, tie: PlacedTie, touching: Iterable[tuple[str, Changes]], origin: _Origin
    ) -> tuple[str, _Trail] | None:
        """Follow the code out of its file, or else the file to its new name."""
        renamed = None
        for name, changes in touching:
            step = self._step(name, changes)
            before, after = step.before(tie.path), step.after(tie.path)
            new_name = step.new_name(tie.path) if step.removes(tie.path) else ""
            if new_name in origin.twins or path_fault(new_name) or is_filed_away(tie, new_name):
                new_name = ""
            # Most steps are spared the lexer, as they took away none of the lines that matter.
            old = is_touched(tie, lines_only_in(before, after)) and sight(tie, before, self._cache)
            if old and not sight(tie, after, self._cache):
                rest = step.after(new_name) if new_name else after
                if may_have_left(tie, rest, self._cache) and (
                    found := self._destination(old, rest, name, step, origin)
                ):
                    return found[0], _Trail(found[1].tie, is_seen=True)
                deleted_in = name if rest is None else ""
                return name, _Trail(tie._replace(path=new_name or tie.path), True, deleted_in)
            if new_name and not renamed:
                renamed = name, _Trail(tie._replace(path=new_name))
        return renamed

    def _destination(
        self, old: CodeSighting, rest: SourceFile | None, name: str, step: Step, origin: _Origin
    ) -> tuple[str, CodeSighting] | None:
        """Return where code went in the step that it departed in. `rest` is what it left."""
        tie, around = old.tie, old.surroundings()
        for new in renamings(old, old.file, rest, self._cache):
            # `RETRIES = 30` is no new name for `TIMEOUT = 30`, unless it took its very place.
            is_named_alike = words_of(new.tie) == words_of(tie)
            if old.is_distinctive or is_named_alike or new.surroundings(1) == old.surroundings(1):
                return name, new
        gained = lines_only_in(rest, old.file)
        if _was_edited(old, gained):
            return None
        paths = step.gaining(old.words) if old.words else step.added
        if isinstance(tie, Anchor) and tie.symbol:
            # Hundreds of files may gain a `get` or a `setUp`, and each would have to be parsed.
            paths = step.likeliest(paths, words_in(old.code))
        found = list(self._gained(tie, paths, step, origin))
        found = found or self._gained_renamed(old, step, origin)
        for new in sorted(found, key=lambda new: _kinship(new, tie, around), reverse=True):
            path = new.tie.path
            is_imported = words_in(PurePosixPath(path).stem.encode()) <= words_in(gained)
            is_related = is_imported or is_namesake(tie, path) or step.has_carried(tie.path, path)
            is_plain = len(found) == 1 and (old.is_distinctive or len(old.rows) > 1 or is_related)
            if is_plain or new.is_in_place or new.is_amid(around):
                return name, new
        if not self._history.has(origin.commit):
            return None
        # It may have been copied first, and deleted only now.
        commits = self._history.since(origin.commit)
        if name != ON_DISK:
            next((commit for commit, _ in commits if commit == name), None)
        return self._arrival(tie, islice(commits, _MAX_EARLIER_STEPS), origin, around, is_copy=True)

    def _come_back(
        self, trail: _Trail, steps: Iterable[tuple[str, Changes]], origin: _Origin
    ) -> tuple[str, _Trail] | None:
        """Find a file that was moved and added only later, as by `mv`, `commit -a`, `git add`."""
        tie = trail.tie
        if (old := self._read(tie.path, f"{trail.deleted_in}^:{tie.path}")) is None:
            return None
        for name, changes in steps:
            for path in self._step(name, changes).copies_of(old):
                is_telling = is_distinctive(old.content) or is_namesake(tie, path)
                if is_telling and may_go_to(tie, path) and path not in origin.twins:
                    return name, _Trail(tie._replace(path=path), is_seen=True)
        return None

    def _unseen(self, tie: PlacedTie, since: str, origin: _Origin) -> tuple[str, _Trail] | None:
        """Look for code that moved before it was committed, or before a shallow clone begins."""
        committed = self._read(tie.path, f"HEAD:{tie.path}") if self._history.head else None
        if not may_have_left(tie, committed, self._cache):
            return None
        commits = list(self._history.since(since))
        if not self._history.has(since):
            boundary = [c for c in commits if c[0] in self._history.boundary]
            commits = commits[:_MAX_UNSEEN_STEPS] + boundary
        found = self._arrival(tie, commits[::-1][:_MAX_UNSEEN_STEPS], origin, origin.surroundings)
        return found and (found[0], _Trail(found[1].tie, is_seen=True))

    def _arrival(
        self,
        tie: PlacedTie,
        steps: Iterable[tuple[str, Changes]],
        origin: _Origin,
        around: list[int] | None,
        *,
        is_copy: bool = False,
    ) -> tuple[str, CodeSighting] | None:
        """Find code in a step other than its departure, where chance is the likelier cause."""
        if around is None and self._worktree.exists(tie.path):
            return None
        for name, changes in steps:
            step = self._step(name, changes)
            only_added = is_copy or around is None
            if only_added and not step.added:
                continue
            paths = step.gaining(words) if (words := words_of(tie)) else step.added
            found = self._gained(tie, paths, step, origin)
            for new in sorted(found, key=lambda new: _kinship(new, tie, around), reverse=True):
                if only_added and changes[new.tie.path][0]:
                    continue
                is_itself = new.is_distinctive and (new.is_in_place or isinstance(tie, Anchor))
                if is_itself or (
                    new.is_distinctive or is_namesake(tie, new.tie.path)
                    if around is None
                    else new.is_amid(around)
                ):
                    return name, new
        return None

    def _gained(
        self, tie: PlacedTie, paths: list[str], step: Step, origin: _Origin
    ) -> Iterator[CodeSighting]:
        """Yield the code in each of these files that the step gave it to."""
        paths = sorted(paths, key=lambda path: not is_namesake(tie, path))
        for path in islice((p for p in paths if may_go_to(tie, p)), _MAX_CANDIDATES):
            new = sight(tie, step.after(path), self._cache)
            if new and not self._was_there(new, tie.path, step, origin):
                yield new

    def _gained_renamed(self, old: CodeSighting, step: Step, origin: _Origin) -> list[CodeSighting]:
        """Return a symbol in the files that the step gave it to under another name or scope."""
        if isinstance(old.tie, Quote) or not (old.tie.symbol and old.is_distinctive):
            return []
        paths = step.gaining(words_in(old.code) - words_of(old.tie))
        return [
            new
            for path in islice((p for p in paths if p != old.tie.path), _MAX_PARSED)
            for new in renamings(old, step.before(path), step.after(path), self._cache)
            if not self._was_there(new, old.tie.path, step, origin)
        ]

    def _was_there(self, new: CodeSighting, source: str, step: Step, origin: _Origin) -> bool:
        """Tell whether a file had the code before this step, under any name but `source`."""
        tie = new.tie
        former = tie.path if step.changes[tie.path][0] else step.old_name(tie.path)[1]
        earlier = [step.before(former)] if former not in ("", source) else []
        if is_commit(origin.commit):
            earlier.append(self._read(tie.path, f"{origin.commit}:{tie.path}"))
        twins = filter(None, (sight(tie, file, self._cache) for file in earlier))
        # A function may move to a file in which another function has the same line.
        return tie.path in origin.twins or any(t.is_in_place >= new.is_in_place for t in twins)

    def _step(self, name: str, changes: Changes) -> Step:
        if name == ON_DISK:
            return self._uncommitted
        if name not in self._steps:
            if len(self._steps) >= _KEPT_STEPS:
                del self._steps[next(iter(self._steps))]
            self._steps[name] = Step(changes, self._read)
        return self._steps[name]

    def _load(self, path: str, name: str) -> SourceFile | None:
        if not name or path_fault(path):
            return None
        if name == ON_DISK:
            return self._worktree.get(path)
        content = self._history.content(name)
        return None if content is None else SourceFile(path, content, self._cache)

    @cached_property
    def _uncommitted(self) -> Step:
        if (changes := self._history.uncommitted) is None:
            changes = dict.fromkeys(self._worktree.walk(), ("", ON_DISK))
        return Step(changes, self._read)

    @cached_property
    def _uncommitted_state(self) -> str:
        """Return a name that changes whenever the uncommitted work does."""
        stamps: list[object] = [self._history.head, *self._uncommitted.changes]
        for path in self._uncommitted.changes:
            with suppress(OSError):
                status = os.stat(os.path.join(self._root, path))
                stamps += status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
        return fingerprint_of(ascii(stamps).encode())


def _kinship(new: CodeSighting, tie: PlacedTie, around: list[int] | None) -> tuple[bool, int, bool]:
    shared = len({*new.surroundings()} & {*(around or ())})
    return new.is_in_place, shared, is_namesake(tie, new.tie.path)


def _was_edited(old: CodeSighting, gained: bytes) -> bool:
    """Tell whether a quote was rewritten where it stood, as `retries = 3` to `retries = 5`."""
    start, words = old.code.split()[:1], words_in(old.code)
    # A quote that has a place departs only with it, so a line that is alike is another's.
    return (
        isinstance(old.tie, Quote)
        and not old.tie.place
        and any(
            line.split()[:1] == start and 2 * len(words & words_in(line)) >= len(words)
            for line in gained.split(b"\n")
        )
    )


def _whereabouts(tie: PlacedTie) -> list[Any]:
    """Return what to cache of a tie. A quote's text stays in its note, where it can be erased."""
    return [tie.path] if isinstance(tie, Quote) else [*tie]


def _placed(tie: PlacedTie, whereabouts: list[Any]) -> PlacedTie:
    if isinstance(tie, Quote):
        return tie._replace(path=whereabouts[0])
    path, symbol, lines, fingerprint = whereabouts
    return Anchor(path, symbol, lines and (lines[0], lines[1]), fingerprint)
