"""The memories that an event calls for, each worded for the model."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from pumice.agents.events import Edit, Event
from pumice.agents.hooks import concerns
from pumice.agents.hooks.answer import BUDGET, Item
from pumice.agents.hooks.concerns import CUED
from pumice.agents.hooks.precheck import Precheck
from pumice.agents.hooks.session_log import SessionLog
from pumice.memory import describe
from pumice.memory.abridge import short_text
from pumice.memory.recall import Question, recall
from pumice.memory.results import BriefContents
from pumice.memory.text import hit_text, withheld_text
from pumice.ranking.engine import Gate
from pumice.ranking.index import Filter
from pumice.records.reasons import AGENT_CAN_SETTLE, STALE
from pumice.workspace.lookup import find
from pumice.workspace.workspace import Workspace
lazy from pumice.agents.hooks.broken_memories import Breaks
lazy from pumice.journal.brief import brief
lazy from pumice.memory.brief import UNJUDGED_HEADING
lazy from pumice.workspace.verdict_cache import UNJUDGED, cached_verdicts

_PROMPT_LIMIT, _FAILURE_LIMIT = 3, 3
_MAX_FILES, _MAX_EDITS = 20, 200
# A command that changes more files is a formatter or a generator, so they bring no memories.
_FEW_FILES = 3
_ERROR_LINES = 3
_SIGN_OF_ERROR = r"(?i)error|exception|fail|fatal|panic|denied|refused|not found|cannot|could not"


class Triggers(NamedTuple):
    """What an event gives reason to look up."""

    pending: Sequence[str]
    """"brief", and the ids of memories found at an event that could take no text for the model."""
    prompt: str
    failure: str
    files: Sequence[str]
    since: int
    """The moment of the session's previous hook, or 0."""
    broke: Sequence[str]
    """Now that checks pass, the agent's breaks of memories that it may need reminding of."""
    precheck: Precheck | None


def noted_brief(space: Workspace, event: Event, session: SessionLog) -> BriefContents:
    contents = brief(space, min(space.setting("brief.budget"), BUDGET), event.session)
    if contents.withheld or UNJUDGED_HEADING in contents.headings:
        # Note every stale memory, named in the brief or not, so no later edit is blamed for it.
        doubtful = (*STALE, UNJUDGED)
        verdicts = [verdict for verdict in cached_verdicts(space) if verdict.reason in doubtful]
        session.note("doubted", (verdict.ref for verdict in verdicts))
        Breaks(space, session).already(v.ref for v in verdicts if v.reason in STALE)
    return contents


def about_files(
    space: Workspace,
    event: Event,
    triggers: Triggers,
    changed: Sequence[str],
    session: SessionLog,
) -> Iterator[Item]:
    """Yield the memories that an edit broke, which matter most, then those that it calls for."""
    paths = {
        space.sources.relative(file, space.start): file for file in triggers.files[:_MAX_EDITS]
    }
    edits = {path: event.edited[f] for path, f in paths.items() if path and f in event.edited}
    broken = set()
    if edits or changed:
        breaks = Breaks(space, session)
        reports = (
            breaks.by_tool(edits)
            if edits
            else breaks.by_command(event.command, changed[:_MAX_EDITS])
        )
        for report in reports:
            broken.add(report.id)
            yield Item(*report)
    concerned = dict.fromkeys(
        [*filter(None, paths), *(changed if len(changed) <= _FEW_FILES else ())]
    )
    found = chain(
        _cued(space, event, triggers.since, session),
        *(
            _concerning(space, event, path, event.edited.get(paths.get(path, "")), session)
            for path in list(concerned)[:_MAX_FILES]
        ),
    )
    yield from (item for item in found if item.id not in broken)


def _cued(space: Workspace, event: Event, since: int, session: SessionLog) -> Iterator[Item]:
    """A literal cue brings even a memory that was shown, as the agent may just have ignored it."""
    fired = concerns.for_literals(space, event, session)
    for item in _recalled(space, fired, "a cue fired", only_news=False):
        yield item._replace(key=item.id + CUED) if item.key == item.id else item
    written = concerns.for_written_files(space, event, since, session)
    yield from _recalled(space, written, "it applies to a file that was written")


def _concerning(
    space: Workspace, event: Event, path: str, edit: Edit | None, session: SessionLog
) -> Iterator[Item]:
    questions, is_new = concerns.for_file(space, event, path, edit, session), False
    for question in questions:
        for item in _recalled(space, question, f"it concerns {path}"):
            is_new = is_new or not session.was_shown(item.key)
            yield item
    if is_new and any(len(q.among or ()) > (q.limit or 0) for q in questions):
        more = f"More is saved about {path}. Pumice's `recall` tool gives it, with `file`."
        yield Item("", f"more about {path}", more, f"more concerns {path}")


def matches(space: Workspace, event: Event, triggers: Triggers) -> Iterator[Item]:
    if triggers.prompt:
        question = Question(triggers.prompt, limit=_PROMPT_LIMIT, gate=Gate.PROMPT)
        yield from _recalled(space, question, "it matches the prompt")
    for query in _error_queries(event.command, triggers.failure) if triggers.failure else ():
        question = Question(query, where=Filter("pitfall"), limit=_FAILURE_LIMIT, gate=Gate.PROMPT)
        yield from _recalled(space, question, "it matches the error")
    for key in triggers.pending:
        if key != "brief" and space.index.find("id", id := key.removesuffix(CUED)):
            verdict = find(space, id).verdict
            for hit in [] if verdict.reason else describe.hits(space, [verdict]):
                yield Item(
                    hit.id, key, hit_text(hit), "it matched an earlier event", short_text(hit, "")
                )


def _recalled(
    space: Workspace, question: Question, why: str, *, only_news: bool = True
) -> Iterator[Item]:
    if question.among == []:
        return
    recalled = recall(space, question._replace(only_news=only_news))
    for hit in recalled.results:
        reason = f"{why} (score {hit.score:.1f})" if hit.score else why
        yield Item(
            hit.id, hit.id, hit_text(hit), reason, short_text(hit, question.query or question.file)
        )
    for item in recalled.withheld:
        if item.reason in AGENT_CAN_SETTLE:
            yield Item(
                item.id, f"{item.id} withheld", withheld_text(item), f"{why}, but is withheld"
            )


def _error_queries(command: str, output: str) -> list[str]:
    """Make a query of each error line, as a whole log has too many words to match a memory."""
    lines = [line.strip()[:300] for line in output[-20_000:].splitlines()]
    lines = list(dict.fromkeys(line for line in lines if re.search(r"[^\W\d]{3}", line)))
    errors = [line for line in lines if re.search(_SIGN_OF_ERROR, line)] or lines
    chosen = dict.fromkeys([*errors[:1], *errors[-_ERROR_LINES:]])
    return [*chosen, " ".join([command[:200], *lines[-_ERROR_LINES:]])]
