"""Which memories a tool's call brings: by a literal cue, by a glob, or by the lines it touched."""

from collections.abc import Sequence
from itertools import islice

from pumice.agents.events import Edit, Event
from pumice.agents.hooks.session_log import SessionLog, near_kind
from pumice.agents.hooks.traces import changed_lines, seen_text, written_files
from pumice.memory.by_file import about_lines, applying_to, cued_here
from pumice.memory.recall import Question, concerning
from pumice.ranking.engine import Gate, ranked
from pumice.ranking.index import Filter
from pumice.records.cues import fires
from pumice.workspace.time_limit import in_time
from pumice.workspace.workspace import Workspace
lazy from pumice.agents.shell.effects import lines_read

CUED = " cued"
"""Follows an id in the session's log, once a literal cue has brought that memory."""
_FOR_LINES, _FOR_PART, _FOR_WHOLE_FILE, _FOR_CUES = 5, 3, 4, 10
_LEANINGS, _LIKELIEST = 30, 3


def note_leanings(space: Workspace, prompt: str, session: SessionLog) -> None:
    """Note the memories nearest to a prompt. Its words may not be kept, but their order may."""
    nearest = ranked([space.index.search], prompt, Filter(), Gate.LEANING, _LEANINGS)
    if refs := [match.key for match in in_time(islice(nearest, _LEANINGS))]:
        session.note("leaning", [" ".join(refs)])
    for ref in refs[:_LIKELIEST]:
        for kind in {near_kind(path) for path in space.index.anchored_files(ref)}:
            session.note(kind, [ref])


def for_literals(space: Workspace, event: Event, session: SessionLog) -> Question:
    literals = space.index.handles("literal")
    text = seen_text(event) if literals else ""
    refs = cued_here(space, [(literal, ref) for literal, ref in literals if fires(literal, text)])
    return Question(among=_unshown(space, refs, session, CUED), limit=_FOR_CUES)


def for_written_files(space: Workspace, event: Event, since: int, session: SessionLog) -> Question:
    """Ask for the memories whose globs cover a file that a command wrote."""
    files = written_files(event, since) if space.index.handles("glob") else ()
    paths = (space.sources.relative(file, space.start) for file in files)
    refs = dict.fromkeys(ref for path in paths if path for ref in applying_to(space, path))
    return Question(among=_unshown(space, [*refs], session), limit=_FOR_CUES)


def for_file(
    space: Workspace, event: Event, path: str, edit: Edit | None, session: SessionLog
) -> list[Question]:
    """Ask for the memories about the lines touched, those with a glob, and then a few others."""
    refs = _likeliest_first(space, concerning(space, path), session)
    lines = _touched_lines(space, event, path, edit) if len(refs) > 1 else []
    close, applying = about_lines(space, refs, path, lines), set(applying_to(space, path))
    covered = [ref for ref in refs if ref in applying]
    taken = applying.union(close)
    others = [ref for ref in refs if ref not in taken]
    nearby = [ref for ref in session.near(path) if ref not in refs]
    return [
        Question(among=_unshown(space, close, session), limit=_FOR_LINES),
        Question(among=_unshown(space, covered, session), limit=_FOR_CUES),
        # Those shown already keep their places, or each reading would bring the next few.
        Question(among=others, limit=max(1, _FOR_PART - len(close)) if lines else _FOR_WHOLE_FILE),
        Question(among=_unshown(space, nearby[:1], session), limit=1),
    ]


def _likeliest_first(space: Workspace, refs: Sequence[str], session: SessionLog) -> list[str]:
    """Order by nearness to the latest prompt, then to those before it."""
    leanings = " ".join(reversed(session.since("leaning"))).split()
    places = {ref: place for place, ref in enumerate(dict.fromkeys(leanings))}
    return sorted(refs, key=lambda ref: places.get(ref, len(places)))


def _touched_lines(space: Workspace, event: Event, path: str, edit: Edit | None) -> list[range]:
    """Return the lines that were read or edited, or none if that was the whole file."""
    if edit:
        numbers, _ = changed_lines(str(space.project.checkout.root / path), edit)
        return [range(number, number + 1) for number in numbers]
    return lines_read(event.command) if event.command else [*event.lines]


def _unshown(
    space: Workspace, refs: Sequence[str], session: SessionLog, suffix: str = ""
) -> list[str]:
    histories = zip(refs, map(space.index.history, refs), strict=True)
    return [
        ref
        for ref, history in histories
        if history and not all(session.was_shown(id + suffix) for id in history.heads)
    ]
