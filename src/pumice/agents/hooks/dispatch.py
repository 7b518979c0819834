"""What each event calls for. The memory itself is opened only once there is work for it."""

from __future__ import annotations

import os
import time

from pumice.agents.events import CALL, PROMPT, START, TOOL, TURN_END, Event
from pumice.agents.hooks.mcp_calls import note_folder
from pumice.agents.hooks.precheck import Precheck
from pumice.agents.hooks.progress import note_changes_by_others, note_edits, proves_work
from pumice.agents.hooks.session_log import Interval, SessionLog
from pumice.agents.hooks.worktrees import follow_files
from pumice.system.folders import user_places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from pumice.agents.hooks.inject import Needs

_LEARNING = (
    "Checks have passed after edits. If this work settled a lasting decision, convention or"
    " pitfall, Pumice's `remember` tool can save it, with learned=true and an anchor"
    " (path::Symbol). Approvals, debugging steps and one-off tasks need nothing saved."
)


class Reaction:
    def __init__(self) -> None:
        self.context = ""
        """For the model."""
        self.notice = ""
        """For the user."""
        self.injected: list[dict[str, str]] = []


def react(event: Event, deadline: float) -> Reaction:
    _, _, state, cache = user_places()
    event.cwd = event.cwd or os.getcwd()
    if event.kind == CALL:
        note_folder(event.call, event.cwd)
        return Reaction()
    follow_files(event)
    context, reaction = SessionLog(state, event), Reaction()
    glance = None if event.kind == START else Precheck.load(cache, event.cwd)
    if event.kind not in (START, PROMPT, TOOL):
        _wrap_up(event, context, glance.settings if glance else _settings(event), deadline)
        return reaction
    interval = Interval(context.file, event)
    is_briefed = event.starts_late and not event.resumes and context.since("resumed", "turn")
    if event.kind == START or interval.was_compacted:
        # A resumed conversation still holds what it was given.
        if not event.resumes:
            context.reset()
        context.note("owed", ["brief"])
    settings = glance.settings if glance else _settings(event)
    if not settings["enabled"]:
        return reaction
    if event.kind == PROMPT:
        context.note("turn")
    note_edits(event, interval, context, glance)
    if (needs := _needs(event, context, glance, interval)) is not None:
        from pumice.agents.hooks.inject import recollect

        recollect(event, needs, context, reaction, deadline)
    if event.kind == START:
        if event.resumes:
            context.note("resumed")
        return Reaction() if is_briefed else reaction
    if glance := glance or Precheck.load(cache, event.cwd):
        note_changes_by_others(event, interval, context, glance)
    _invite_learning(event, context, settings, reaction)
    return reaction


def _invite_learning(
    event: Event, context: SessionLog, settings: dict[str, Any], reaction: Reaction
) -> None:
    learning = settings["learning"]
    is_green = learning != "off" and proves_work(event, context, settings["check_commands"])
    if is_green and learning == "agent" and not context.since("told", "turn"):
        context.note("told")
        reaction.context = f"{reaction.context}\n\n{_LEARNING}".lstrip()
        reaction.injected.append({"id": "", "why": "checks passed after edits"})


def _settings(event: Event) -> dict[str, Any]:
    from pumice.agents.hooks.inject import settings_in, workspace_for

    return settings_in(workspace_for(event))


def _needs(
    event: Event, context: SessionLog, glance: Precheck | None, interval: Interval
) -> Needs | None:
    """Return what to look up, or None if it is already plain that there is nothing to say."""
    can_pay = (event.takes_context or event.kind == START) and not event.subagent
    owed = context.since("owed", "paid") if can_pay else []
    prompt = event.prompt if event.prompt and not (glance and glance.is_empty) else ""
    if prompt:
        from pumice.privacy.private_tags import without_private
        from pumice.ranking.gate import has_substance

        # The prompt becomes a query, which an outside bank is sent.
        prompt = without_private(prompt)
        prompt = prompt if has_substance(prompt) else ""
    failure = event.output if event.passed is False and (not glance or glance.has_pitfalls) else ""
    files = [
        file
        for file in (*event.edited, *event.read)
        if not glance or ((path := glance.relative(event.cwd, file)) and glance.may_concern(path))
    ]
    since = interval.start if event.may_edit else 0
    changed = glance and since and glance.changed_after(since)
    if glance and not (owed or prompt or failure or files or changed):
        return None
    from pumice.agents.hooks.inject import Needs

    return Needs(owed, prompt, failure, files, since, glance)


def _wrap_up(event: Event, context: SessionLog, settings: dict[str, Any], deadline: float) -> None:
    if not settings["enabled"]:
        return
    proved = context.since("proved", "extracted")
    if event.kind == TURN_END and proved and settings["learning"] == "model":
        from pumice.agents.hooks.background import start_learning

        context.note("extracted")
        start_learning(event, proved)
    if settings["session_notes"]:
        from pumice.agents.hooks import session_notes

        session_notes.update(event, deadline - time.monotonic())
