"""The running totals of a session. They are saved between hooks, so they hold no one's words."""

import os
import re
from datetime import datetime
from pathlib import Path
from typing import Any

from pumice.agents.transcripts import facts
from pumice.agents.transcripts.facts import (
    AgentReply,
    Fact,
    Model,
    Prompt,
    Replay,
    ToolCall,
    ToolResult,
    TurnEnd,
    Usage,
)
from pumice.code.checkout import find_checkout

MAX_LISTED = 1000
_MAX_NAME = 500
_RECENT = 512
_PAUSE_SECONDS = 30 * 60
_SAVED = (
    r"(?m)(?:^|Output: )Saved as ([a-z0-9]{12}): "
    r'|"id": ?"([a-z0-9]{12})",\s*"memory":[^{}]{0,2000}"duplicate": ?false'
)


class Tally:
    """Every attribute is JSON, and bounded."""

    def __init__(self, checkout: str, cwd: str) -> None:
        self.checkout, self.cwd = checkout, cwd
        self.model = self.provider = self.outcome = ""
        self.started = self.latest = self.seconds = 0.0
        self.prompts = self.tool_calls = 0
        self.is_replaying = False
        self.tokens = [0, 0, 0]
        self.read: dict[str, None] = {}
        self.modified: dict[str, None] = {}
        self.memories: dict[str, None] = {}
        # Hosts repeat a record soon after they first wrote it, so recent ids are enough.
        self.recent: dict[str, Any] = {}

    def add(self, fact: Fact) -> None:
        match fact:
            case Replay(is_on):
                self.prompts -= is_on and not self.is_replaying and self.prompts > 0
                self.is_replaying = is_on
            case _ if self.is_replaying:
                pass
            case Prompt(id) if not id or f"prompt {id}" not in self.recent:
                self._note(f"prompt {id}", None)
                self.prompts += 1
                self.outcome = ""
            case ToolCall(id, read, modified, may_save) if (
                not id or f"call {id}" not in self.recent
            ):
                self._note(f"call {id}", [self._inside(read), self._inside(modified), may_save])
                self.tool_calls += 1
                self.outcome = ""
            case ToolResult(id, worked, output) if call := self.recent.get(f"call {id}"):
                read, modified, may_save = call
                _extend(self.read, read if worked else [])
                _extend(self.modified, modified if worked else [])
                # A later step of the same command may fail after the memory was saved.
                saved = re.findall(_SAVED, output) if may_save else []
                _extend(self.memories, ["".join(ids) for ids in saved])
            case Usage(id, _, _, _):
                before = self.recent.get(f"usage {id}", [0, 0, 0]) if id else [0, 0, 0]
                counts = zip(self.tokens, before, fact[1:], strict=True)
                self.tokens = [total - old + new for total, old, new in counts]
                self._note(f"usage {id}", fact[1:])
            case Model(name, provider):
                self.model = name[:_MAX_NAME] or self.model
                self.provider = provider[:_MAX_NAME] or self.provider
            case AgentReply():
                self.outcome = facts.COMPLETE
            case TurnEnd(name):
                self.outcome = name

    def clock(self, timestamp: str) -> None:
        """Count the time up to a record, unless the session had been left alone."""
        try:
            moment = datetime.fromisoformat(timestamp).timestamp()
        except ValueError, OverflowError, OSError:
            return
        self.started = self.started or moment
        if self.latest and 0 < moment - self.latest <= _PAUSE_SECONDS:
            self.seconds += moment - self.latest
        self.latest = max(self.latest, moment)

    def _note(self, key: str, value: Any) -> None:
        self.recent.pop(key, None)
        self.recent[key] = value
        if len(self.recent) > _RECENT:
            # Codex has one running count of tokens, which must outlast any number of calls.
            del self.recent[next(old for old in self.recent if old != "usage total")]

    def _inside(self, paths: tuple[str, ...]) -> list[str]:
        """Return those of the files that are in the checkout, relative to it."""
        usable = (p for p in paths[:MAX_LISTED] if 0 < len(p) <= _MAX_NAME and p.isprintable())
        return [relative for path in usable if (relative := self._relative(path))]

    def _relative(self, path: str) -> str:
        full = os.path.normpath(os.path.join(self.cwd, os.path.expanduser(path)))
        top = os.path.join(self.checkout, "")
        # The checkout's path is resolved, and the host's may lead there through a link.
        full = full if full.startswith(top) else os.path.realpath(full)
        top = os.path.join(find_checkout(Path(top)).holding(Path(full)).root, "")
        return Path(full[len(top) :]).as_posix() if full.startswith(top) else ""


def _extend(listed: dict[str, None], names: list[str]) -> None:
    for name in names:
        if len(listed) < MAX_LISTED:
            listed[name] = None
