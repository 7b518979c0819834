"""Which memories an agent's edit has just broken, and which of those it has left unsettled.

This is the one time that a withheld text is shown unasked, so a change counts as the agent's own
only if its tool or its command names the file. Any other may be a person's save.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pumice.agents.events import Edit
from pumice.agents.hooks.session_log import SessionLog
from pumice.agents.shell.effects import files_written, substituted_words
from pumice.code.names import Name
from pumice.code.ties import Check, Tie
from pumice.memory.names import named_in
from pumice.memory.recall import anchored_to
from pumice.memory.text import titled
from pumice.records.history import History
from pumice.records.model import (
    LEARNED_LABEL,
    REPOSITORY,
    REPOSITORY_LABEL,
    Mark,
    Revision,
    digest_of,
    reference,
)
from pumice.records.reasons import STALE
from pumice.records.verdict import Verdict, judge
from pumice.workspace.time_limit import in_time
from pumice.workspace.workspace import Workspace
lazy from pumice.memory.changes import weighed_changes
lazy from pumice.ranking.excerpts import Excerpter

# Three reports of this size fit in one answer of a hook.
_LONGEST_TEXT = 2000
_UNDO = "If the edit goes against it by mistake, undoing the edit restores it."
_SETTLE = "Pumice's `revise` tool can confirm, correct or retire it."


class BreakReport(NamedTuple):
    id: str
    key: str
    """It differs from one break of the memory to the next."""
    text: str
    why: str


class Breaks:
    """Follows, in a session's log, when each memory stops holding and when it holds again."""

    def __init__(self, space: Workspace, session: SessionLog) -> None:
        self._space, self._session = space, session
        self._root = space.project.checkout.root
        # A subagent's worktree has verdicts of its own.
        self._checkout = digest_of(str(self._root))

    def by_tool(self, edits: Mapping[str, Edit]) -> Iterator[BreakReport]:
        """Report the memories that held before these edits, and do not now."""
        known = {
            p: text for p, edit in edits.items() if (text := self._undone(p, edit)) is not None
        }
        return self._reports(edits, set(edits), known)

    def by_command(self, command: str, changed: Sequence[str]) -> Iterator[BreakReport]:
        """Report the memories that stopped holding while a command ran that may edit files."""
        names = {_pattern(name) for name in files_written(command)} - {"", "."}
        own = {path for path in changed if any(map((self._root / path).match, names))}
        return self._reports(sorted(changed, key=lambda path: path not in own), own, {}, command)

    def by_others(self, changed: Sequence[str]) -> None:
        """Note what a person or a checkout did to these files, so that no edit is blamed for it."""
        for path in changed:
            self._session.note(f"changed {path}")
        for path in in_time(changed):
            for verdict in self._verdicts(path):
                self._note(verdict.history, verdict.reason in STALE)
            self._session.note(f"judged {path}")

    def already(self, refs: Iterable[str]) -> None:
        """Note memories that are stale as a session starts."""
        for history in filter(None, map(self._space.index.history, in_time(list(refs)))):
            self._note(history, is_stale=True)

    def unsettled(self, entries: Sequence[str]) -> Iterator[BreakReport]:
        """Remind the agent of those of its breaks, noted as `broke`, that still stand."""
        for entry in entries:
            number, checkout, ref = entry.split(" ", 2)
            if checkout != self._checkout:
                continue
            verdict = self._space.verdict(ref)
            if verdict and verdict.reason in STALE and self._entry(verdict.history) == entry:
                id, way_out = verdict.revision.id, _way_out(self._space, verdict)
                text = f"{_named(verdict)} is still withheld after your edit: {verdict.detail}."
                why = "checks passed, and it is unsettled"
                yield BreakReport(id, f"{id} {number} unsettled", f"{text} {way_out}", why)
            self._session.note("reminded", [entry])

    def _reports(
        self, paths: Iterable[str], own: set[str], known: Mapping[str, bytes], command: str = ""
    ) -> Iterator[BreakReport]:
        seen = set()
        for path in paths:
            for verdict in self._verdicts(path):
                history, is_stale = verdict.history, verdict.reason in STALE
                if reference(history) in seen:
                    continue
                seen.add(reference(history))
                is_new = is_stale and (
                    self._holds_in(verdict, known) if path in known else self._held(verdict, path)
                )
                if is_new:
                    self._note(history, is_stale=False)
                self._note(history, is_stale)
                if is_new:
                    is_own = path in known or (
                        path in own
                        and _broke_in(verdict, own)
                        and self._may_have_broken(command, verdict)
                    )
                    if is_own:
                        self._session.note("broke", [self._entry(history)])
                    id, text = (
                        verdict.revision.id,
                        _worded(self._space, verdict, is_own, path in known),
                    )
                    key = f"{id} {self._entry(history)} broken"
                    yield BreakReport(id, key, text, f"a change to {path} broke it")
                elif history.earlier and path in known and not is_stale:
                    yield from self._displaced(verdict, known)

    def _displaced(self, now: Verdict, known: Mapping[str, bytes]) -> Iterator[BreakReport]:
        """An edit may break a text and leave nothing stale, if another branch's takes over."""
        history = self._space.index.history(reference(now.history)) or now.history
        before = self._judged_in(history, known)
        if before and not before.reason and before.revision.id not in now.heads:
            id = before.revision.id
            text = f"[{id}] held before your edit, and no longer does. {_what_it_said(before)}"
            yield BreakReport(id, f"{id} displaced", f"{text}\n{_UNDO}", "an edit displaced it")

    def _may_have_broken(self, command: str, verdict: Verdict) -> bool:
        """A person may save the very file on which `sed -i` works, but on other lines."""
        if not (words := substituted_words(command)):
            return True
        changes = weighed_changes(self._space, verdict, full=True)
        diff = "\n".join(found.change.diff for found in changes)
        changed = "".join(re.findall(r"(?m)^(?!--- |\+\+\+ )[-+].*\n?", diff)).lower()
        # Without the old code, there are no changed lines to compare.
        return not changed or any(word in changed for word in words)

    def _verdicts(self, path: str) -> Iterator[Verdict]:
        refs = dict.fromkeys([*anchored_to(self._space, path), *named_in(self._space, path)])
        return filter(None, map(self._space.verdict, refs))

    def _subject(self, history: History) -> str:
        return f"{self._checkout} {reference(history)}"

    def _entry(self, history: History) -> str:
        """Name a memory's latest break."""
        subject = self._subject(history)
        return f"{sum(map(bool, self._session.values(f'state {subject}')))} {subject}"

    def _state(self, history: History) -> str | None:
        """Return "" if it last held, the ties with which it was stale, or None if it is unseen."""
        states = self._session.values(f"state {self._subject(history)}")
        return states[-1] if states else None

    def _note(self, history: History, is_stale: bool) -> None:
        if (state := _ties(history) if is_stale else "") != self._state(history):
            self._session.note(f"state {self._subject(history)}", [state])

    def _held(self, verdict: Verdict, path: str) -> bool:
        """Tell whether a memory held until now, without the file's earlier text."""
        session, id = self._session, verdict.revision.id
        if session.since(f"changed {path}", f"judged {path}"):
            return False
        if (state := self._state(verdict.history)) is not None:
            # Other ties than it was stale with mean that it has been confirmed or revised since.
            return state != _ties(verdict.history)
        if reference(verdict.history) in session.since("doubted"):
            return False
        if session.was_shown(f"{id} withheld"):
            return False
        committed = self._space.project.checkout.git("cat-file", "blob", f"HEAD:{path}") or b""
        return session.was_shown(id) or self._holds_in(verdict, {path: committed})

    def _undone(self, path: str, edit: Edit) -> bytes | None:
        try:
            edited = (self._root / path).read_text(encoding="utf-8", errors="surrogateescape")
        except OSError:
            edited = ""
        text = edit.undone(edited)
        return None if text is None else text.encode("utf-8", "surrogateescape")

    def _holds_in(self, verdict: Verdict, contents: Mapping[str, bytes]) -> bool:
        earlier = self._judged_in(verdict.history, contents)
        return earlier is not None and not earlier.reason

    def _judged_in(self, history: History, contents: Mapping[str, bytes]) -> Verdict | None:
        sources = self._space.sources

        def check(tie: Tie, commit: str) -> Check:
            now = sources.check(tie, commit)
            # A name holds if any file has it, so the edit mattered only if none does now.
            if now.holds if isinstance(tie, Name) else now.tie.path not in contents:
                return now
            paths = contents if isinstance(tie, Name) else [now.tie.path]
            # A symbol may have had its new name before this edit.
            held = any(sources.holds(t, p, contents[p]) for t in {tie, now.tie} for p in paths)
            return Check("match" if held else "changed", tie)

        return judge(history, self._space.world._replace(check=check))


def _broke_in(verdict: Verdict, paths: set[str]) -> bool:
    """A memory may quote two files, of which the agent changed one and a person the other."""
    broken = verdict.code.broken
    return any(isinstance(tie, Name) or {tie.path, check.tie.path} & paths for tie, check in broken)


def _named(verdict: Verdict) -> str:
    revision = verdict.revision
    source = f" ({REPOSITORY_LABEL})" * (revision.project == REPOSITORY)
    return f'[{revision.id}] "{revision.title}"{source}'


def _way_out(space: Workspace, verdict: Verdict) -> str:
    """Without `connect --repo`, `revise` would refuse to change a repository's memory."""
    if verdict.history.project != REPOSITORY or space.repository_connection:
        return _SETTLE
    return f"{verdict.history.copies[0].path} needs its text and quotes updated, or deleting."


def _worded(space: Workspace, verdict: Verdict, is_own: bool, is_certain: bool) -> str:
    revision = verdict.revision
    if not is_own:
        return (
            f"{_named(verdict)} is now withheld: {verdict.detail}."
            " The change came about during your last step, and may be someone else's."
        )
    label = f"[{revision.id}] is older than your edit, and now withheld: {verdict.detail}."
    way_out = _way_out(space, verdict)
    # Without the file's earlier text, a person's save just before the edit may be the cause.
    ways_out = f"{_UNDO} Otherwise {way_out}" if is_certain else way_out
    return f"{label} {_what_it_said(verdict)}\n{ways_out}"


def _what_it_said(verdict: Verdict) -> str:
    revision = verdict.revision
    said = titled(revision.title, revision.body)
    if len(said.encode()) > _LONGEST_TEXT:
        passage = Excerpter(verdict.detail).best_excerpt(revision.body)
        said = f"{titled(revision.title, passage)}\n(Abridged: `review` has all of it.)"
    source = f" ({REPOSITORY_LABEL})" * (revision.project == REPOSITORY)
    source += f" ({LEARNED_LABEL})" * verdict.history.awaits_keeping
    return f"It said{source}:\n{said}"


def _ties(history: History) -> str:
    """Return a digest of all the code that was ever vouched for in a memory."""
    records = (copy.record for copy in history.copies if isinstance(copy.record, Revision | Mark))
    return digest_of(*sorted({t for r in records for t in (*r.evidence, *r.anchors, *r.names)}))


def _pattern(name: str) -> str:
    """A command may have changed folder, so a relative name is matched from its end."""
    if os.path.isabs(name):
        return os.path.realpath(name)
    return "/".join(part for part in Path(name).parts if part != "..")
