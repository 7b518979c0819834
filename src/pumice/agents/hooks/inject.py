"""Running an event's lookups, the most important first, within the hook's deadline."""

import time
from contextlib import AbstractContextManager
from functools import cache
from itertools import starmap
from pathlib import Path

from pumice.agents.events import START, Event, Reaction
from pumice.agents.hooks import concerns
from pumice.agents.hooks.answer import Answer, Item
from pumice.agents.hooks.lookups import Triggers, about_files, matches, noted_brief
from pumice.agents.hooks.new_precheck import TRUSTED_SECONDS, edition_of, new_precheck, watched
from pumice.agents.hooks.precheck import Precheck, stamps_of
from pumice.agents.hooks.session_log import SessionLog
from pumice.records.model import REPOSITORY
from pumice.system import http
from pumice.workspace.time_limit import time_limit
from pumice.workspace.workspace import Workspace
lazy from pumice.agents.hooks.broken_memories import Breaks

# Each step may spend this much of the time that is left on memories that nobody asked for.
_JUDGING_SHARE = 0.4
# A prompt may match hundreds of stale memories, which must not hold back those found before them.
_MATCHING_SHARE = 0.9


def workspace_for(event: Event) -> Workspace:
    trust = 0 if event.kind == START else TRUSTED_SECONDS
    space = Workspace.for_folder(Path(event.cwd), agent=event.host, trust_remote=trust)
    space.has_deadline = True
    return space


def inject(
    event: Event, triggers: Triggers, session: SessionLog, reaction: Reaction, deadline: float
) -> None:
    """Fill in the reaction with whatever the session has not been shown yet."""
    space, answer = workspace_for(event), Answer(event, session, reaction)
    reaction.wind_up = answer.give
    # Stamps are taken before reading, so that a change made meanwhile outdates the precheck.
    stamps = stamps_of(watched(space))

    def judging(share: float = _JUDGING_SHARE) -> AbstractContextManager[None]:
        return time_limit((deadline - time.monotonic()) * share)

    @cache
    def renewed_precheck() -> Precheck:
        with judging():
            precheck = new_precheck(space, stamps)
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
                answer.items += starmap(Item, Breaks(space, session).unsettled(triggers.broke))
            for item in about_files(space, event, triggers, changed, session):
                answer.items.append(item)
        with judging(_MATCHING_SHARE):
            for item in matches(space, event, triggers):
                answer.items.append(item)
            if triggers.prompt:
                concerns.note_leanings(space, triggers.prompt, session)
        if "brief" in triggers.pending:
            with judging():
                answer.contents = noted_brief(space, event, session)
        if space.repository:
            _tell_texts_apart(space, answer, session)
        answer.has_paid = bool(triggers.pending)
        if not event.may_edit and (by_others := changed_files()):
            with judging():
                Breaks(space, session).by_others(by_others)
        if precheck is None or precheck.edition != edition_of(space):
            renewed_precheck()

    # A remote vault gets half the time, which leaves the rest for local memory.
    with http.deadline((deadline - time.monotonic()) / 2):
        space.read(look)
    answer.give()


def _tell_texts_apart(space: Workspace, answer: Answer, session: SessionLog) -> None:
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
