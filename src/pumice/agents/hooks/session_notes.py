"""Keeping a session's note up with its transcript. Run as a program, it finishes a hook's work."""

import json
import os
import sys
import time
from contextlib import nullcontext, suppress
from datetime import datetime
from pathlib import Path
lazy import threading

from pumice.agents.events import SESSION_END, Event
from pumice.agents.hosts.transcripts import HOSTS, reader_for
from pumice.agents.transcripts import facts
from pumice.agents.transcripts.bookmark import Bookmark
from pumice.agents.transcripts.tally import Tally
from pumice.journal.delayed_sessions import set_down
from pumice.journal.open_vault import own_vault
from pumice.journal.session_parts import HOOK, join_session
from pumice.journal.sessions import Session, short_goal
from pumice.records.model import PERSONAL, digest_of
from pumice.system.database import exclusive, is_held
from pumice.system.files import discard
from pumice.workspace.outbox import QUEUED
from pumice.workspace.workspace import Workspace
lazy from pumice.agents.hooks.background import detach
lazy from pumice.system.http import deadline

_PROVIDERS = {"claude": "anthropic", "gpt": "openai", "gemini": "google"}
_READING_SHARE, _PUBLISHING_SHARE = 0.6, 0.85
_CHILD_SECONDS = 60.0
_BOOKMARK_DAYS = 60


def update(event: Event, seconds: float) -> None:
    """Read on in the transcript for part of `seconds`, and write the note at its end."""
    start = time.monotonic()
    if event.host not in HOSTS or not event.session or not os.path.isfile(event.transcript):
        return
    if not os.path.isdir(event.cwd):
        return
    space = Workspace.for_folder(Path(event.cwd))
    if not space.setting("session_notes"):
        return
    done = _catch_up(
        space, event, start + seconds * _READING_SHARE, start + seconds * _PUBLISHING_SHARE
    )
    if event.kind == SESSION_END and not done:
        payload = {"session_id": event.session, "transcript_path": event.transcript}
        detach(__name__, payload | {"cwd": event.cwd, "model": event.model, "host": event.host})


def _catch_up(space: Workspace, event: Event, read_by: float, publish_by: float) -> bool:
    """Bring the note up to date, and return False if it needs more time."""
    root = str(space.project.checkout.root)
    file = _bookmarks(space) / f"{digest_of(event.host, event.session, root)}.json"
    with open(event.transcript, "rb") as transcript:
        bookmark = Bookmark(file, transcript, reader_for(event.host), Tally(root, event.cwd))
        is_new, finished = not file.exists(), bookmark.advance(read_by)
        bookmark.save()
        if not finished or not bookmark.tally.prompts:
            return finished
        session = _session(event, bookmark)
        if (digest := digest_of(repr(session))) == bookmark.written:
            return True
        delayed = set_down(space, session)
        if is_held(space.home.state / "write.lock", read_by - time.monotonic()):
            return False
        if event.kind == SESSION_END and time.monotonic() > read_by:
            return False
        if not _write(space, session, delayed, publish_by):
            return False
        bookmark.written = digest
        bookmark.save()
    if is_new:
        _discard_old_bookmarks(space)
    return True


def _write(space: Workspace, session: Session, delayed: Path, publish_by: float) -> bool:
    """Return False if a server did not take the note in the time that there was."""
    connection = space.destination(PERSONAL)
    is_remote = connection is not None and not connection.is_local
    limit = deadline(publish_by - time.monotonic()) if is_remote else nullcontext()
    with limit, own_vault(space, unattended=True) as vault:
        # While this process waited, another may have written the note, or set down a later state.
        if not delayed.exists():
            return True
        written = join_session(vault, session)
        discard(delayed)
        return written.publication != QUEUED or not is_remote


def _session(event: Event, bookmark: Bookmark) -> Session:
    tally = bookmark.tally
    model = tally.model or event.model
    maker = next((name for word, name in _PROVIDERS.items() if word in model.lower()), "")
    # A transcript may lag behind the hook that says a turn has ended.
    unfinished = facts.INTERRUPTED if event.kind == SESSION_END else facts.COMPLETE
    started = datetime.fromtimestamp(round(tally.started)).astimezone() if tally.started else None
    input_tokens, output_tokens, cached = tally.tokens if any(tally.tokens) else (None, None, None)
    return Session(
        agent_type=event.host,
        session_id=event.session,
        provider=tally.provider or maker,
        model=model,
        goal=short_goal(bookmark.first_prompt()),
        outcome=tally.outcome or unfinished,
        date=started.isoformat() if started else "",
        source=HOOK,
        duration_minutes=round(tally.seconds / 60, 1) if started else None,
        prompt_count=tally.prompts,
        tool_call_count=tally.tool_calls,
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        cached_tokens=cached,
        files_modified=sorted(tally.modified),
        files_read=sorted(tally.read),
        memories=list(tally.memories),
    )


def _bookmarks(space: Workspace) -> Path:
    return space.home.cache / "transcripts"


def _discard_old_bookmarks(space: Workspace) -> None:
    for file in _bookmarks(space).glob("*"):
        with suppress(OSError):
            if time.time() - file.stat().st_mtime > _BOOKMARK_DAYS * 24 * 3600:
                file.unlink()


def _finish(payload: dict[str, str]) -> None:
    watchdog = threading.Timer(_CHILD_SECONDS, os._exit, [1])
    watchdog.daemon = True
    watchdog.start()
    end = time.monotonic() + _CHILD_SECONDS * _PUBLISHING_SHARE
    event = Event(payload["host"], payload)
    event.kind = SESSION_END
    space = Workspace.for_folder(Path(event.cwd))
    # A session can end several times, and one child at a time is enough.
    with exclusive(_bookmarks(space) / f"{digest_of(event.host, event.session)}.lock"):
        _catch_up(space, event, end, end)


if __name__ == "__main__":
    _finish(json.loads(sys.argv[1]))
