"""What a host tells a hook and what it is answered, in terms that all hosts share."""

lazy from collections.abc import Callable, Mapping
lazy from typing import Any

START, PROMPT, TOOL, TURN_END, SESSION_END = "start", "prompt", "tool", "turn-end", "session-end"
CALL = "call"
"""One of Pumice's own tools is about to be called."""


class Event:
    """One event of a host.

    It is a plain class, as building a NamedTuple would cost a silent hook a twentieth of its time.
    """

    kind = ""
    prompt = ""
    call = ""
    """The host's id for the call of a tool."""
    read: tuple[str, ...] = ()
    lines: tuple[range, ...] = ()
    """The part that a reading tool was asked for, if it was not the whole file."""
    edited: Mapping[str, Edit] = {}
    command = ""
    passed: bool | None = None
    """Whether the command exited with 0, where the host lets us know."""
    output = ""
    may_edit = False
    """The command is of a kind that changes files."""
    takes_context = True
    """The host shows the model what a hook answers to this event."""
    starts_late = False
    """The host holds its start events back until the next turn, and so until after compaction."""
    sign_of_compaction = b""
    """What the transcript gains at a compaction that no event tells of."""

    def __init__(self, host: str, payload: Mapping[str, Any]) -> None:
        self.host = host
        self.name = text(payload, "hook_event_name")
        self.session = text(payload, "session_id")
        self.subagent = text(payload, "agent_id")
        self.cwd = text(payload, "cwd")
        self.transcript = text(payload, "transcript_path")
        self.model = text(payload, "model")
        self.resumes = text(payload, "source") == "resume"


class Reaction:
    """What a hook answers, and for the log, which memories that holds and why."""

    def __init__(self) -> None:
        self.context = ""
        """For the model."""
        self.notice = ""
        """For the user."""
        self.injected: list[dict[str, str]] = []
        self.wind_up: Callable[[], None] = lambda: None
        """Fills in the above with what has been found so far. Any thread may call it."""


class Edit:
    """What a payload tells of a file before it was edited."""

    def __init__(self, original: str | None = None, *swaps: tuple[str, str]) -> None:
        self._original = original
        self.swaps = swaps

    def undone(self, edited: str) -> str | None:
        """Return the text before the edit, or None if the payload does not say."""
        if self._original is not None or not self.swaps:
            return self._original
        for old, new in reversed(self.swaps):
            if not new or edited.count(new) != 1:
                return None
            edited = edited.replace(new, old)
        return edited


def text(payload: Any, *keys: str) -> str:
    """Return the text under these nested keys, or "" if there is anything else."""
    for key in keys:
        payload = payload.get(key) if isinstance(payload, dict) else None
    return payload if isinstance(payload, str) else ""
