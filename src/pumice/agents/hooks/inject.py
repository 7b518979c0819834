"""Looking up what an event calls for, and wording it for the model."""

import re
import time
from _thread import allocate_lock
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cache
from itertools import chain, starmap
from pathlib import Path
from typing import Any, NamedTuple

from pumice.agents.events import START, Edit, Event, Reaction
from pumice.agents.hooks import concerns
from pumice.agents.hooks.concerns import CUED
from pumice.agents.hooks.precheck import Precheck, path_checksum, stamps_of
from pumice.agents.hooks.session_log import SessionLog
from pumice.code.identity.folders import ADOPTED_FILE
from pumice.memory import describe
from pumice.memory.abridge import longest_that_fit, short_text
from pumice.memory.names import places_of_names
from pumice.memory.recall import Question, recall
from pumice.memory.results import BriefContents
from pumice.memory.text import hit_text, withheld_text
from pumice.privacy.fence import cost, fence, overhead
from pumice.ranking.engine import Gate
from pumice.ranking.index import Filter
from pumice.records.layout import MARKS_FOLDER
from pumice.records.model import REPOSITORY, digest_of
from pumice.records.reasons import AGENT_CAN_SETTLE, STALE, Reason
from pumice.stores.repository import folder_of
from pumice.system import http
from pumice.workspace.lookup import find
from pumice.workspace.time_limit import in_time, time_limit
from pumice.workspace.workspace import Workspace
lazy from pumice.agents.hooks.broken_memories import Breaks
lazy from pumice.journal.brief import brief
lazy from pumice.memory.brief import UNJUDGED_HEADING
lazy from pumice.workspace.verdict_cache import UNJUDGED, cached_verdicts, moved_memories

# With the invitation to save what was learned, an answer stays under 9,000 bytes.
BUDGET = 8500
# Each step may spend this much of the time that is left on memories that nobody asked for.
_JUDGING_SHARE = 0.4
# A prompt may match hundreds of stale memories, which must not hold back those found before them.
_MATCHING_SHARE = 0.9
_TRUSTED_SECONDS = 30
_PRECHECK_SECONDS = 3600
_PROMPT_LIMIT, _FAILURE_LIMIT = 3, 3
_MAX_FILES, _MAX_EDITS = 20, 200
# A command that changes more files is a formatter or a generator, so they bring no memories.
_FEW_FILES = 3
_ERROR_LINES = 3
_HOOK_SETTINGS = ("enabled", "learning", "check_commands", "session_notes")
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


class _Item(NamedTuple):
    id: str
    key: str
    """Each key is shown once a session: the id, alone or followed by what is said of it."""
    text: str
    why: str
    short: str = ""
    """What is given if `text` has no room."""


class _Answer:
    """What has been found so far. The lookup gives it when done, or the deadline before that."""

    def __init__(self, event: Event, session: SessionLog, reaction: Reaction) -> None:
        self.items: list[_Item] = []
        self.contents: BriefContents | None = None
        self.has_paid = False
        """It holds all that the session was owed."""
        self._event, self._session, self._reaction = event, session, reaction
        self._giving = allocate_lock()
        self._is_given = False

    def give(self) -> None:
        with self._giving:
            if not self._is_given:
                self._is_given = True
                self._fill_in(self.has_paid, self.contents, [*self.items])

    def _fill_in(self, has_paid: bool, contents: BriefContents | None, items: list[_Item]) -> None:
        session, reaction = self._session, self._reaction
        reaction.notice = f"Pumice: {contents.brief.summary}" if contents else ""
        if not self._event.takes_context:
            session.note("owed", [i.key for i in items if i.key.removesuffix(CUED) == i.id])
            return
        if has_paid:
            session.note("paid")
        opening = _claimed_brief(contents, session, reaction) if contents else ""
        room = BUDGET - len(opening.encode())
        found = _claimed(_unshown(items, session), room, session, reaction)
        reaction.context = "\n\n".join(filter(None, [opening, found]))


def workspace_for(event: Event) -> Workspace:
    trust = 0 if event.kind == START else _TRUSTED_SECONDS
    return Workspace.for_folder(Path(event.cwd), agent=event.host, trust_remote=trust)


def settings_in(space: Workspace) -> dict[str, Any]:
    return {name: space.setting(name) for name in _HOOK_SETTINGS}


def inject(
    event: Event, triggers: Triggers, session: SessionLog, reaction: Reaction, deadline: float
) -> None:
    """Fill in the reaction with whatever the session has not been shown yet."""
    space, answer = workspace_for(event), _Answer(event, session, reaction)
    reaction.wind_up = answer.give
    # Stamps are taken before reading, so that a change made meanwhile outdates the precheck.
    stamps = stamps_of(_watched(space))

    def judging(share: float = _JUDGING_SHARE) -> AbstractContextManager[None]:
        return time_limit((deadline - time.monotonic()) * share)

    @cache
    def renewed_precheck() -> Precheck:
        with judging():
            precheck = _new_precheck(space, stamps)
        precheck.save(str(space.home.cache), event.cwd)
        return precheck

    def look(space: Workspace) -> None:
        """Look up first what the event asks for, as the deadline may cut off the rest."""
        since, precheck = triggers.since, triggers.precheck

        def changed_files() -> list[str]:
            return (precheck or renewed_precheck()).changed_after(since) if since else []

        changed = changed_files() if event.may_edit else []
        answer.items = []
        with judging():
            if triggers.broke:
                answer.items += starmap(_Item, Breaks(space, session).unsettled(triggers.broke))
            for item in _about_files(space, event, triggers, changed, session):
                answer.items.append(item)
        with judging(_MATCHING_SHARE):
            for item in _matches(space, event, triggers):
                answer.items.append(item)
            if triggers.prompt:
                concerns.note_leanings(space, triggers.prompt, session)
        if "brief" in triggers.pending:
            with judging():
                answer.contents = _brief(space, event, session)
        if space.repository:
            _tell_texts_apart(space, answer, session)
        answer.has_paid = bool(triggers.pending)
        if not event.may_edit and (by_others := changed_files()):
            with judging():
                Breaks(space, session).by_others(by_others)
        if precheck is None or precheck.edition != _edition(space):
            renewed_precheck()

    # A remote vault gets half the time, which leaves the rest for local memory.
    with http.deadline((deadline - time.monotonic()) / 2):
        space.read(look)
    answer.give()


def _tell_texts_apart(space: Workspace, answer: _Answer, session: SessionLog) -> None:
    """A repository's memory keeps its id on every branch, so a new text needs a new key."""
    keys, in_brief = {}, answer.contents.ids if answer.contents else []
    for id in {*in_brief, *(item.id for item in answer.items)}:
        if (history := space.index.history(f"{REPOSITORY}/{id}")) and history.versions:
            digest, seen = history.versions[0].revision.digest, session.values(f"text {id}")
            if seen[-1:] != [digest]:
                session.note(f"text {id}", [digest])
                seen.append(digest)
            keys[id] = f"{id} text {len(seen)}" if len(seen) > 1 else id
    answer.items = [item._replace(key=keys.get(item.key, item.key)) for item in answer.items]


def _claimed_brief(contents: BriefContents, session: SessionLog, reaction: Reaction) -> str:
    """Return the brief's text, and note its memories so that none is injected a second time."""
    session.claim([*contents.ids, *(f"{id} withheld" for id in contents.withheld)])
    reaction.injected += [
        {"id": id, "why": "in the brief"} for id in (*contents.ids, *contents.withheld)
    ]
    return "" if contents.brief.is_empty else contents.brief.text


def _unshown(items: Sequence[_Item], session: SessionLog) -> list[_Item]:
    """Return the first of each item that the session has not been shown."""
    unshown: dict[str, _Item] = {}
    for item in items:
        if not session.was_shown(item.key):
            unshown.setdefault(item.key.removesuffix(CUED), item)
    return list(unshown.values())


def _claimed(items: Sequence[_Item], room: int, session: SessionLog, reaction: Reaction) -> str:
    """Fence the items that fit, less any that a hook running beside this one has taken."""
    if not items or room < 500:
        return ""
    short = [item._replace(text=item.short or item.text) for item in items]
    items = longest_that_fit(items, short, lambda item: cost(item.text), room - overhead())
    fitting = [items[n] for n in fence([item.text for item in items], room).kept]
    left_out = len(items) - len(fitting)
    # Items too large to fit are marked as shown, or every prompt would say they were left out.
    ours = session.claim(item.key for item in fitting or items)
    session.claim(f"{item.id} withheld" for item in fitting if item.key.endswith("broken"))
    session.claim(item.id for item in fitting if item.key.endswith(CUED))
    shown = [item for item in fitting if item.key in ours]
    reaction.injected += [{"id": item.id, "why": item.why} for item in shown]
    return fence([item.text for item in shown], room, left_out=left_out).text if ours else ""


def _brief(space: Workspace, event: Event, session: SessionLog) -> BriefContents:
    contents = brief(space, min(space.setting("brief.budget"), BUDGET), event.session)
    if contents.withheld or UNJUDGED_HEADING in contents.headings:
        # Note every stale memory, named in the brief or not, so no later edit is blamed for it.
        doubtful = (*STALE, UNJUDGED)
        verdicts = [verdict for verdict in cached_verdicts(space) if verdict.reason in doubtful]
        session.note("doubted", (verdict.ref for verdict in verdicts))
        Breaks(space, session).already(v.ref for v in verdicts if v.reason in STALE)
    return contents


def _about_files(
    space: Workspace,
    event: Event,
    triggers: Triggers,
    changed: Sequence[str],
    session: SessionLog,
) -> Iterator[_Item]:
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
            yield _Item(*report)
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


def _cued(space: Workspace, event: Event, since: int, session: SessionLog) -> Iterator[_Item]:
    """A literal cue brings even a memory that was shown, as the agent may just have ignored it."""
    fired = concerns.for_literals(space, event, session)
    for item in _recalled(space, fired, "a cue fired", only_news=False):
        yield item._replace(key=item.id + CUED) if item.key == item.id else item
    written = concerns.for_written_files(space, event, since, session)
    yield from _recalled(space, written, "it applies to a file that was written")


def _concerning(
    space: Workspace, event: Event, path: str, edit: Edit | None, session: SessionLog
) -> Iterator[_Item]:
    questions, is_new = concerns.for_file(space, event, path, edit, session), False
    for question in questions:
        for item in _recalled(space, question, f"it concerns {path}"):
            is_new = is_new or not session.was_shown(item.key)
            yield item
    if is_new and any(len(q.among or ()) > (q.limit or 0) for q in questions):
        more = f"More is saved about {path}. Pumice's `recall` tool gives it, with `file`."
        yield _Item("", f"more about {path}", more, f"more concerns {path}")


def _matches(space: Workspace, event: Event, triggers: Triggers) -> Iterator[_Item]:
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
                yield _Item(
                    hit.id, key, hit_text(hit), "it matched an earlier event", short_text(hit, "")
                )


def _recalled(
    space: Workspace, question: Question, why: str, *, only_news: bool = True
) -> Iterator[_Item]:
    if question.among == []:
        return
    recalled = recall(space, question._replace(only_news=only_news))
    for hit in recalled.results:
        reason = f"{why} (score {hit.score:.1f})" if hit.score else why
        yield _Item(
            hit.id, hit.id, hit_text(hit), reason, short_text(hit, question.query or question.file)
        )
    for item in recalled.withheld:
        if item.reason in AGENT_CAN_SETTLE:
            yield _Item(
                item.id, f"{item.id} withheld", withheld_text(item), f"{why}, but is withheld"
            )


def _error_queries(command: str, output: str) -> list[str]:
    """Make a query of each error line, as a whole log has too many words to match a memory."""
    lines = [line.strip()[:300] for line in output[-20_000:].splitlines()]
    lines = list(dict.fromkeys(line for line in lines if re.search(r"[^\W\d]{3}", line)))
    errors = [line for line in lines if re.search(_SIGN_OF_ERROR, line)] or lines
    chosen = dict.fromkeys([*errors[:1], *errors[-_ERROR_LINES:]])
    return [*chosen, " ".join([command[:200], *lines[-_ERROR_LINES:]])]


def _edition(space: Workspace) -> str:
    return digest_of(space.index.edition().hex(), *sorted(moved_memories(space)))


def _watched(space: Workspace) -> list[str]:
    """Return the files and folders that change whenever a memory or a setting is added."""
    checkout = space.project.checkout
    paths = [space.home.config, (checkout.common_dir or checkout.root / ".git") / "config"]
    paths.append(space.home.state / ADOPTED_FILE)
    paths += {checkout.root / folder_of(part) for part in ("", space.project.subfolder)}
    for mount in space.mounts:
        for folder in mount.folders:
            paths += filter(None, map(mount.store.file, (folder, f"{folder}/{MARKS_FOLDER}")))
    return [str(path) for path in paths]


def _new_precheck(space: Workspace, stamps: dict[str, int]) -> Precheck:
    index, root = space.index, space.project.checkout.root
    anchors = index.handles("anchor")
    present = {path for path in {path for path, _ in anchors} if (root / path).exists()}
    absent = [*moved_memories(space), *(ref for path, ref in anchors if path not in present)]
    moved = [space.verdict(ref) for ref in in_time(absent)]
    found = {c.tie.path for verdict in moved if verdict for c in verdict.code.checks}
    present |= {path for path in found if (root / path).exists()}
    present |= {path for path, _ in places_of_names(space) if (root / path).is_file()}
    names = {*present, *(path for path, _ in (*anchors, *index.handles("mention")))}
    # It expires sooner if no stamp would show a change: a file not found, or a remote vault.
    lost = any(verdict and verdict.reason == Reason.SOURCE_MISSING for verdict in moved)
    unwatched = (
        lost or len(moved) < len(absent) or any(not mount.is_local for mount in space.mounts)
    )
    # Git changes the time of only the folder in which it replaces a file.
    folders = {path.rpartition("/")[0] for path in index.stamps(REPOSITORY) or ()}
    stamps = stamps_of(f"{root}/{folder}" for folder in folders) | stamps
    facts = {
        "root": str(root),
        "edition": _edition(space),
        "settings": settings_in(space),
        "is_empty": not index.search.totals()[0],
        "has_pitfalls": any(True for _ in index.search.newest(Filter("pitfall"))),
        "names": sorted(map(path_checksum, names)),
        "anchored": sorted(present),
        "literals": sorted({literal for literal, _ in index.handles("literal")}),
        "globs": sorted({glob for glob, _ in index.handles("glob")}),
        "stamps": stamps,
        "until": time.time() + (_TRUSTED_SECONDS if unwatched else _PRECHECK_SECONDS),
    }
    return Precheck(facts)
