"""Edits to pages that wait in the outbox while the vault that holds the pages is out of reach.

A page is edited in place, so what waits is the request. Each kind can be repeated without harm.
"""

import json
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any, cast

from pumice.errors import PumiceError, Unavailable
from pumice.journal import focus, inbox, notes, projects, routing
from pumice.journal.vault import Edited, OwnVault
from pumice.notes.markdown import one_line
from pumice.privacy.admit import admit_joinable
from pumice.records.layout import check_present
from pumice.records.model import PERSONAL, new_id
from pumice.workspace.outbox import LOCAL, PUBLISHED, QUEUED, Entry
from pumice.workspace.workspace import Workspace

EDIT = "edit"
_WAITING = "Nothing has changed yet: the edit is queued, and is made when the vault is back."


# The command that each edit is stored under. Outboxes hold these names, so they cannot change.
_EDITS: dict[str, Callable[..., object]] = {
    "note new": notes.new_note,
    "note append": notes.append_note,
    "project track": projects.track_project,
    "project move": projects.move_project,
    "inbox route": routing.route,
    "scope": focus.set_scope,
}
# What each command answers when it is queued, given the arguments of its edit.
_QUEUED_ANSWERS: dict[str, Callable[..., Any]] = {
    "note new": lambda vault, kind, title, text="": Edited("", title, True),
    "note append": lambda vault, note, text, heading="": Edited("", note, True),
    "project track": projects.queued_project,
    "project move": projects.queued_project,
    "inbox route": routing.queued_route,
    "scope": lambda vault, text: focus.Scope(one_line(text), [], "", "", True),
}


def make_or_queue[R](vault: OwnVault, edit: Callable[..., R], *arguments: str) -> R:
    """Make the edit, after those that wait before it. If its vault is away, queue it too."""
    try:
        make_queued(vault)
        answer: Any = edit(vault, *arguments)
        answer = answer._replace(publication=PUBLISHED if vault.connection else LOCAL)
    except Unavailable as error:
        if vault.connection is None:
            raise
        command = next(name for name, known in _EDITS.items() if known is edit)
        removed: list[str] = []
        kept = [admit_joinable(value, removed) for value in arguments]
        answer = _QUEUED_ANSWERS[command](vault, *kept)._replace(
            publication=QUEUED, redactions=removed, diagnostics=[str(error), _WAITING]
        )
        request = json.dumps(
            [str(vault.space.project.folder), vault.space.agent, command, kept, {}]
        )
        entry = Entry(new_id(), EDIT, PERSONAL, "", vault.connection.id, "", request.encode())
        with closing(vault.outbox()) as outbox:
            outbox.update(put=[entry])
    return cast(R, answer)


def make_queued(vault: OwnVault) -> None:
    """Make the edits that wait, in order. One that is refused goes to the inbox, text and all."""
    if vault.space.dry_run or not vault.space.connections_known:
        return
    for entry in vault.queued():
        if entry.kind == EDIT:
            _make(vault, entry)
            with closing(vault.outbox()) as outbox:
                outbox.update(remove=[entry])


def _make(vault: OwnVault, entry: Entry) -> None:
    start, agent, command, arguments, options = json.loads(entry.note)
    problem = "Its vault is no longer connected"
    if vault.connection and vault.connection.id == entry.connection:
        check_present(vault.connection)
        try:
            # The edit belongs to the project in which it was asked for.
            space = Workspace.for_folder(Path(start), agent=agent)
            there = OwnVault(space, space.built_in, space.destination(PERSONAL), vault.index)
            _EDITS[command](there, *arguments, **options)
            return
        except Unavailable:
            raise
        except PumiceError as error:
            problem = error.message
    words = "\n".join(word for word in (*arguments, *options.values()) if word)
    kept = inbox.keep(vault, f"A queued `pumice {command}` failed. {problem}.\n\n{words}")
    vault.failed_edits[entry.id] = f"{problem}. Its text is in the inbox as {kept.id}."
    vault.diagnostics.append(f"A queued edit failed, and is in the inbox as {kept.id}. {problem}.")
