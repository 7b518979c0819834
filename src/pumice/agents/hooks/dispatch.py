"""What each event calls for. The memory itself is opened only once there is work for it."""

import os
import time
lazy from typing import Any

from pumice.agents.events import CALL, PROMPT, START, TOOL, TURN_END, Event, Reaction
from pumice.agents.hooks.mcp_calls import note_call
from pumice.agents.hooks.precheck import Precheck
from pumice.agents.hooks.session_edits import note_edits, proves_work, unreminded
from pumice.agents.hooks.session_log import Interval, SessionLog
from pumice.agents.hooks.traces import may_be_cued
from pumice.agents.hooks.worktrees import follow_files
from pumice.system.folders import user_places
lazy from pumice.agents.hooks import session_notes
lazy from pumice.agents.hooks.background import start_learning
lazy from pumice.agents.hooks.inject import inject, workspace_for
lazy from pumice.agents.hooks.lookups import Triggers
lazy from pumice.agents.hooks.new_precheck import settings_in
lazy from pumice.agents.shell.checks import check_result
lazy from pumice.agents.typed_text import typed_part
lazy from pumice.privacy.private_tags import without_private
lazy from pumice.ranking.gate import has_substance

_LEARNING = (
    "Checks have passed after edits. If this work settled a lasting decision, convention or"
    " pitfall, Pumice's `remember` tool can save it, with learned=true and `evidence`: the shortest"
    " exact quotes of the code that makes it true. Approvals, debugging steps and one-off tasks"
    " need nothing saved. A line on the outcome and what is left, given to `journal` with"
    " action=session, reaches the next session."
)


def react(event: Event, deadline: float, reaction: Reaction) -> Reaction:
    """Return the answer. `reaction` is filled in meanwhile, for a caller that cannot wait."""
    _, _, state, cache = user_places()
    event.cwd = event.cwd or os.getcwd()
    if event.kind == CALL:
        note_call(event.call, event.cwd, event.session)
        return Reaction()
    follow_files(event)
    session = SessionLog(state, event)
    precheck = None if event.kind == START else Precheck.load(cache, event.cwd)
    if event.kind not in (START, PROMPT, TOOL):
        _wrap_up(event, session, _settings(event, precheck), deadline)
        return Reaction()
    interval = Interval(session.file, event)
    # Codex may report a resume and a compaction together, and only the first gets the brief.
    is_briefed = event.starts_late and not event.resumes and session.since("resumed", "turn")
    if event.kind == START or interval.was_compacted:
        # A resumed conversation still holds what it was given.
        if not event.resumes:
            session.reset()
        session.note("owed", ["brief"])
    settings = _settings(event, precheck)
    if not settings["enabled"]:
        return reaction
    if event.kind == PROMPT:
        _start_turn(event, session)
    checked = _checked(event, settings)
    note_edits(event, interval, session, precheck)
    if (triggers := _triggers(event, session, precheck, interval, checked)) is not None:
        inject(event, triggers, session, reaction, deadline)
    if event.kind == START:
        if event.resumes:
            session.note("resumed")
        return Reaction() if is_briefed else reaction
    if checked:
        _invite_learning(event, session, settings, reaction)
    return reaction


def _start_turn(event: Event, session: SessionLog) -> None:
    """A host's notification starts no turn, but a prompt that is only an image does."""
    said, event.prompt = event.prompt, typed_part(event.prompt)
    if event.prompt or not said:
        session.note("turn")


def _checked(event: Event, settings: dict[str, Any]) -> bool | None:
    """Return whether the event's command ran checks that passed, or None if there is no telling."""
    if not event.command:
        return None
    return check_result(event.command, event.passed, event.output, settings["check_commands"])


def _invite_learning(
    event: Event, session: SessionLog, settings: dict[str, Any], reaction: Reaction
) -> None:
    learning = settings["learning"]
    has_passed = learning != "off" and proves_work(event, session)
    if has_passed and learning == "agent" and not session.since("told", "turn"):
        session.note("told")
        reaction.context = f"{reaction.context}\n\n{_LEARNING}".lstrip()
        reaction.injected.append({"id": "", "why": "checks passed after edits"})


def _settings(event: Event, precheck: Precheck | None) -> dict[str, Any]:
    return precheck.settings if precheck else settings_in(workspace_for(event))


def _triggers(
    event: Event,
    session: SessionLog,
    precheck: Precheck | None,
    interval: Interval,
    checked: bool | None,
) -> Triggers | None:
    """Return what to look up, or None if it is already plain that there is nothing to say."""
    can_inject = (event.takes_context or event.kind == START) and not event.subagent
    pending = session.since("owed", "paid") if can_inject else []
    prompt = event.prompt if event.prompt and not (precheck and precheck.is_empty) else ""
    if prompt:
        # The prompt may be sent to a bank as a query, so its private parts are cut first.
        prompt = without_private(prompt)
        prompt = prompt if has_substance(prompt) else ""
    failure = (
        event.output
        if False in (event.passed, checked) and (not precheck or precheck.has_pitfalls)
        else ""
    )
    files = [
        file
        for file in (*event.edited, *event.read)
        if not precheck
        or (
            (path := precheck.relative(event.cwd, file))
            and (precheck.may_concern(path) or session.near(path))
        )
    ]
    broke = unreminded(session) if checked and event.takes_context else []
    since = interval.start
    changed = precheck and since and precheck.changed_after(since)
    has_work = pending or prompt or failure or files or changed or broke
    if precheck and not (has_work or may_be_cued(event, since, precheck)):
        return None
    return Triggers(pending, prompt, failure, files, since, broke, precheck)


def _wrap_up(event: Event, session: SessionLog, settings: dict[str, Any], deadline: float) -> None:
    if not settings["enabled"]:
        return
    proved = session.since("proved", "extracted")
    if event.kind == TURN_END and proved and settings["learning"] == "model":
        session.note("extracted")
        start_learning(event, proved)
    if settings["session_notes"]:
        session_notes.update(event, deadline - time.monotonic())
