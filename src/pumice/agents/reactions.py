"""What each event calls for. The memory itself is opened only once there is work for it."""

from __future__ import annotations

import os
import time

from pumice.agents.context import Context
from pumice.agents.events import PROMPT, START, TOOL, TURN_END, Event
from pumice.agents.glance import Glance
from pumice.places import user_places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pumice.agents.recollection import Needs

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
    context, reaction = Context(state, event), Reaction()
    is_briefed = event.starts_late and not event.resumes and context.since("resumed", "turn")
    if event.kind == START:
        # A resumed conversation still holds what it was given.
        if not event.resumes:
            context.reset()
        context.note("owed", ["brief"])
    glance = None if event.kind == START else Glance.load(cache, event.cwd)
    settings = glance.settings if glance else _settings(event)
    if not settings["enabled"]:
        return reaction
    if event.kind not in (START, PROMPT, TOOL):
        _wrap_up(event, context, settings, deadline)
        return reaction
    is_green = _follow_progress(event, context, settings, glance)
    if (needs := _needs(event, context, glance)) is not None:
        from pumice.agents.recollection import recollect

        recollect(event, needs, context, reaction, deadline)
    if event.kind == START and is_briefed:
        return Reaction()
    if event.kind == START and event.resumes:
        context.note("resumed")
    if is_green and settings["learning"] == "agent":
        context.note("told")
        reaction.context = f"{reaction.context}\n\n{_LEARNING}".lstrip()
        reaction.injected.append({"id": "", "why": "checks passed after edits"})
    return reaction


def _settings(event: Event) -> dict[str, object]:
    from pumice.agents.recollection import settings_in, workspace_for

    return settings_in(workspace_for(event))


def _follow_progress(
    event: Event, context: Context, settings: dict[str, object], glance: Glance | None
) -> bool:
    """Keep track of edits, and tell whether a check has just passed on them, first in this turn."""
    if event.kind == PROMPT:
        context.note("turn")
    # Agents also write plans and scratch files, elsewhere, and no check proves those.
    context.note("edited", (f for f in event.edited if not glance or glance.relative(event.cwd, f)))
    edited = context.since("edited", "proved")
    if not (event.passed and edited) or settings["learning"] == "off":
        return False
    from pumice.agents.checks import proves_edits

    extra = settings["check_commands"]
    if not proves_edits(event.command, extra if isinstance(extra, list) else ()):
        return False
    context.note("proved", edited)
    return not context.since("told", "turn")


def _needs(event: Event, context: Context, glance: Glance | None) -> Needs | None:
    """Return what to look up, or None if it is already plain that there is nothing to say."""
    can_pay = (event.takes_context or event.kind == START) and not event.subagent
    owed = context.since("owed", "paid") if can_pay else []
    prompt = event.prompt if event.prompt and not (glance and glance.is_empty) else ""
    if prompt:
        from pumice.search.gate import has_substance

        prompt = prompt if has_substance(prompt) else ""
    failure = event.output if event.passed is False and (not glance or glance.has_pitfalls) else ""
    files = [
        file
        for file in (*event.edited, *event.read)
        if not glance or ((path := glance.relative(event.cwd, file)) and glance.may_concern(path))
    ]
    if glance and not (owed or prompt or failure or files):
        return None
    from pumice.agents.recollection import Needs

    return Needs(owed, prompt, failure, files, glance.edition if glance else "")


def _wrap_up(event: Event, context: Context, settings: dict[str, object], deadline: float) -> None:
    proved = context.since("proved", "extracted")
    if event.kind == TURN_END and proved and settings["learning"] == "model":
        from pumice.agents import extraction
        from pumice.agents.events import Edit

        context.note("extracted")
        event.edited = dict.fromkeys(proved, Edit())
        extraction.start(event)
    if settings["session_notes"]:
        from pumice.agents import session_notes

        session_notes.update(event, deadline - time.monotonic())
