"""Edits to pages that wait in the outbox while the vault that holds the pages is out of reach.

A page is edited in place, so what waits is the request. Each kind can be repeated without harm.
"""

import json
from collections.abc import Callable
from contextlib import closing
from functools import wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from pumice.errors import PumiceError, Unavailable
from pumice.journal.vault import OwnVault
from pumice.notes.markdown import one_line
from pumice.privacy.credentials import redact
from pumice.records.layout import check_present
from pumice.records.model import PERSONAL, new_id
from pumice.workspace.outbox import LOCAL, PUBLISHED, QUEUED, Entry
from pumice.workspace.workspace import Workspace

P = ParamSpec("P")
R = TypeVar("R")
Edit = Callable[Concatenate[OwnVault, P], R]
EDIT = "edit"
_WAITING = "Nothing has changed yet: the edit is queued, and is made when the vault is back."


def postponable(command: str, pending: Callable[..., R]) -> Callable[[Edit[P, R]], Edit[P, R]]:
    """Queue the edit if its vault is away. `pending` makes the answer from the same arguments."""

    def declare(edit: Edit[P, R]) -> Edit[P, R]:
        @wraps(edit)
        def attempt(vault: OwnVault, /, *arguments: P.args, **named: P.kwargs) -> R:
            if vault.is_editing:
                return edit(vault, *arguments, **named)
            vault.is_editing = True
            try:
                make_postponed(vault)
                answer: Any = edit(vault, *arguments, **named)
                answer = answer._replace(publication=PUBLISHED if vault.connection else LOCAL)
            except Unavailable as error:
                if vault.connection is None:
                    raise
                removed: list[str] = []
                kept = [_filtered(value, removed) for value in arguments]
                options = {name: _filtered(value, removed) for name, value in named.items()}
                answer = pending(vault, *kept, **options)
                answer = answer._replace(
                    publication=QUEUED, redactions=removed, diagnostics=[str(error), _WAITING]
                )
                request = [
                    str(vault.space.project.folder),
                    vault.space.agent,
                    command,
                    kept,
                    options,
                ]
                entry = Entry(new_id(), EDIT, PERSONAL, "", vault.connection.id, "", b"")
                with closing(vault.outbox()) as outbox:
                    outbox.update(put=[entry._replace(note=json.dumps(request).encode())])
            finally:
                vault.is_editing = False
            return answer  # type: ignore[no-any-return]

        return attempt

    return declare


def make_postponed(vault: OwnVault) -> None:
    """Make the edits that wait, in order. One that is refused goes to the inbox, text and all."""
    if vault.space.dry_run or not vault.space.connections_known:
        return
    for entry in vault.queued():
        if entry.kind == EDIT:
            _make(vault, entry)
            with closing(vault.outbox()) as outbox:
                outbox.update(remove=[entry])


def _make(vault: OwnVault, entry: Entry) -> None:
    from pumice.journal import focus, inbox, notes, projects, routing

    edits: dict[str, Callable[..., object]] = {
        "note new": notes.new_note,
        "note append": notes.append_note,
        "project track": projects.track_project,
        "project move": projects.move_project,
        "inbox route": routing.route,
        "scope": focus.set_scope,
    }
    start, agent, command, arguments, options = json.loads(entry.note)
    problem = "Its vault is no longer connected"
    if vault.connection and vault.connection.id == entry.connection:
        check_present(vault.connection)
        try:
            # The edit belongs to the project in which it was asked for.
            space = Workspace(Path(start), agent=agent)
            there = OwnVault(space, space.built_in, space.destination(PERSONAL), vault.seen)
            there.is_editing = True
            edits[command](there, *arguments, **options)
            return
        except Unavailable:
            raise
        except PumiceError as error:
            problem = error.message
    words = "\n".join(word for word in (*arguments, *options.values()) if word)
    kept = inbox.keep(vault, f"A queued `pumice {command}` failed. {problem}.\n\n{words}")
    vault.failed_edits[entry.id] = f"{problem}. Its text is in the inbox as {kept.id}."
    vault.diagnostics.append(f"A queued edit failed, and is in the inbox as {kept.id}. {problem}.")


def _filtered(value: Any, removed: list[str]) -> str:
    text, kinds = redact(value)
    # Joining lines can complete a credential.
    joined, more = redact(one_line(text))
    removed += [*kinds, *more]
    return joined if more else text
