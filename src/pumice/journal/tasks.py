"""A finished row of a task queue, as the note of a session."""

import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from pumice.code.identity.project import key_of
from pumice.errors import InvalidInput
from pumice.journal.input import (
    admit_object,
    as_line,
    as_moment,
    as_number,
    item_names,
    other_fields,
    undated,
)
from pumice.journal.open_vault import own_vault
from pumice.journal.sessions import Session, write_session
from pumice.journal.text import safe_line
from pumice.journal.vault import Written
from pumice.pages.project_pages import name_of
from pumice.workspace.workspace import Workspace

# A pattern for the model's name, then its agent and its provider.
_MODELS = (
    (r"gpt|codex|(?<![a-z0-9])o[1-9](?![0-9])", "codex", "openai"),
    (r"gemini", "gemini", "google"),
    (r"claude|opus|sonnet|haiku", "claude-code", "anthropic"),
)
_UNFINISHED = ("pending", "queued", "claimed", "running", "in_progress", "processing", "started")
_OUTCOMES = {
    **dict.fromkeys(("", "complete", "completed", "done", "finished"), "complete"),
    **dict.fromkeys(("ok", "success", "successful", "succeeded"), "complete"),
    **dict.fromkeys(("failed", "failure", "error", "errored"), "failed"),
    **dict.fromkeys(("cancelled", "canceled", "aborted"), "cancelled"),
    **dict.fromkeys(("interrupted", "killed", "timeout", "timed_out"), "interrupted"),
    "degraded": "degraded",
}


def log_tasks(space: Workspace, items: Sequence[Any], folder: Path | None = None) -> list[Written]:
    """Write a session's note for each row, once all of them have been found to be finished."""
    tasks = [_task(space, *named) for named in zip(items, item_names(items), strict=True)]
    with own_vault(space, folder) as vault:
        results = [
            write_session(vault, session, more, _project(space, item, session))._replace(
                redactions=redactions
            )
            for item, (session, more, redactions) in zip(items, tasks, strict=True)
        ]
        for item in items:
            dates = [item[name] for name in ("started_at", "completed_at") if item.get(name)]
            if dates and not any(map(as_moment, dates)):
                vault.diagnostics.append(undated(safe_line(as_line(dates[0]), [])))
    return vault.reported(results)


def _task(space: Workspace, item: Any, name: str) -> tuple[Session, list[str], list[str]]:
    redactions: list[str] = []
    row = admit_object(item, name, redactions)

    def take(field: str) -> str:
        return as_line(row.pop(field, None))

    def number(field: str) -> float | None:
        return None if as_number(row.get(field)) is None else as_number(row.pop(field))

    status = re.sub("[ -]", "_", as_line(row.get("status")).lower())
    if status in _UNFINISHED:
        raise InvalidInput(f"{name} is still {status}", hint="Log a task once it has finished.")
    model, milliseconds = take("model_used"), number("duration_ms")
    agent, provider = _agent_and_provider(space, model, as_line(row.get("claimed_by")))
    start, end = as_moment(row.get("started_at")), as_moment(row.get("completed_at"))
    if milliseconds is None and start and end:
        milliseconds = (end - start).total_seconds() * 1000
    project = re.split(r"[/\\]", as_line(row.get("project_path")).rstrip("/\\"))[-1]
    moment = start or end
    session = Session(
        agent_type=agent,
        session_id=take("id"),
        provider=provider,
        model=model,
        goal=take("task_content"),
        outcome=_outcome(status, row.get("exit_code")),
        date=moment.isoformat() if moment else "",
        source=f"task:{source}" if (source := take("source")) == "hook" else source or "task",
        duration_minutes=None if milliseconds is None else round(max(milliseconds, 0) / 60_000, 2),
        aao_quality=take("aao_quality"),
        aao_confidence=number("aao_confidence"),
        aao_device_score=number("aao_device_score"),
        project_refs=[project] if project.strip("~.") else [],
    )
    texts: dict[str, Any] = {
        field: row.pop(field) for field in ("output", "error_log") if field in row
    }
    return session, other_fields({"task": row, **texts}), redactions


def _outcome(status: str, exit_code: Any) -> str:
    """A task whose program failed has failed, even if its queue calls it complete."""
    outcome = _OUTCOMES.get(status, "")
    return "failed" if as_number(exit_code) and outcome in ("", "complete") else outcome


def _project(space: Workspace, row: Any, session: Session) -> str:
    """Return the key of the project that the task ran in, or "" for the caller's."""
    folder = os.path.expanduser(as_line(row.get("project_path")))
    if os.path.isabs(folder) and os.path.isdir(folder):
        return Workspace.for_folder(Path(folder), dry_run=True).project.key
    # A folder that is not on this machine and has another name may be another customer's. It gets
    # a key that no checkout has, so that this project's agents are not shown its task.
    ours = {name_of(key) for key in (*space.project.keys, key_of(space.project.checkout.root.name))}
    return next((key for key in map(key_of, session.project_refs) if name_of(key) not in ours), "")


def _agent_and_provider(space: Workspace, model: str, device: str) -> tuple[str, str]:
    """Return the agent type and the provider: by the model, else by the device, else unknown."""
    for pattern, agent, provider in _MODELS:
        if re.search(pattern, model.lower()):
            return agent, provider
    for entry in space.setting("journal.devices"):
        glob, _, agent = map(str.strip, entry.partition("="))
        if agent and fnmatchcase(device.lower(), glob.lower()):
            return agent, next((maker for _, known, maker in _MODELS if known == agent), "")
    return "custom", ""
