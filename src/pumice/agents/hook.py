"""`pumice-hook HOST`: it exits 0 whatever happens, within one deadline for all its work."""

import _thread
import gc
import json
import os
import sys
import time
lazy from typing import Any, NoReturn

from pumice.agents.events import SESSION_END, START, Event, Reaction
from pumice.agents.hooks import log
from pumice.system.folders import user_places
from pumice.system.startup import prepare_process
lazy from pumice.agents.hooks.dispatch import react
lazy from pumice.privacy.credentials import redact

HOSTS = ("claude-code", "codex", "gemini-cli", "cursor")
# A session's start may take 4 s, its end 1 s and other events 2 s, including Python's start.
_SECONDS = {START: 3.7, SESSION_END: 0.8}
_OTHER_SECONDS = 1.75
OUT_OF_TIME = "It ran out of time"
_MAX_INPUT = 32 * 1024 * 1024


class _Run:
    """One invocation, which either its work or its watchdog ends, whichever comes first."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._ending = _thread.allocate_lock()
        self._host_name = ""
        self._host: Any = None
        self._event: Event | None = None
        self._reaction = Reaction()

    def work(self, host: str) -> NoReturn:
        if host not in HOSTS:
            self.end(error=f"The host must be one of {', '.join(HOSTS)}")
        self._host_name = host
        self._host = __import__(
            f"pumice.agents.hosts.{host.replace('-', '_')}.payloads", fromlist=["*"]
        )
        data = sys.stdin.buffer.read(_MAX_INPUT + 1)
        if len(data) > _MAX_INPUT:
            self.end(error=f"The input is larger than {_MAX_INPUT >> 20} MiB")
        try:
            payload = json.loads(data.decode("utf-8-sig", "replace"))
        except ValueError, RecursionError:
            payload = None
        if not isinstance(payload, dict):
            self.end(error="The input is not a JSON object")
        self._event = event = self._host.event(payload)
        if not event.kind:
            # Pumice does not handle this event, so it is not logged either.
            os._exit(0)
        reaction = react(event, self._deadline(), self._reaction)
        self.end(reaction.context, reaction.notice, injected=reaction.injected)

    def watch(self) -> None:
        while (left := self._deadline() - time.monotonic()) > 0:
            time.sleep(min(left, 0.25))
        # Indexing and judging save as they go, so the next hook carries on from here.
        # After each system call, this thread would otherwise wait 5 ms for the working one.
        sys.setswitchinterval(0.0002)
        found = self._reaction
        try:
            found.wind_up()
        finally:
            notice = found.notice or "Pumice: memory is still loading, and will follow."
            self.end(found.context, notice, injected=found.injected, error=OUT_OF_TIME)

    def end(self, context: str = "", notice: str = "", **outcome: Any) -> NoReturn:
        self._ending.acquire()
        try:
            event = self._event
            notice = notice if event and event.kind == START else ""
            if event and (answer := self._host.answer(event, context, notice)):
                sys.stdout.buffer.write(json.dumps(answer).encode())
                sys.stdout.buffer.flush()
            name, session = (event.name[:40], event.session[:100]) if event else ("", "")
            entry = {"host": self._host_name, "event": name, "session": session}
            elapsed = round((time.monotonic() - self._started) * 1000)
            log.append(user_places()[2], entry | {"ms": elapsed} | outcome)
        finally:
            _exit_without_git()

    def _deadline(self) -> float:
        kind = self._event.kind if self._event else ""
        return self._started + _SECONDS.get(kind, _OTHER_SECONDS)


def _exit_without_git() -> NoReturn:
    """Stop git last of all: once one git dies, the working thread goes on to start the next."""
    try:
        # Git can be running only if this module is loaded. Importing it would slow every hook.
        if stop_git := getattr(sys.modules.get("pumice.code.checkout"), "stop_git", None):
            stop_git()
    finally:
        os._exit(0)


def is_turned_off() -> bool:
    return os.environ.get("PUMICE_OFF", "") not in ("", "0")


def main() -> None:
    if is_turned_off():
        return
    gc.disable()
    run = _Run()
    try:
        prepare_process()
        _thread.start_new_thread(run.watch, ())
        run.work(sys.argv[1] if len(sys.argv) > 1 else "")
    except BaseException as error:
        run.end(
            error=_described(error), notice="Pumice: memory is unavailable. Run `pumice doctor`."
        )


def _described(error: BaseException) -> str:
    try:
        return redact(f"{type(error).__name__}: {error}").text[:300]
    except Exception:
        return type(error).__name__
