"""`learning = "model"`: a separate model reads a green turn, in a process of its own."""

from pumice.agents.events import Event
from pumice.agents.hooks.background import detach

LIFE_SECONDS = 90.0
# The job travels as one argument, and Windows allows a command line 32,000 characters.
_MAX_FILES = 50


def start(event: Event, edited: list[str], seconds: float = LIFE_SECONDS) -> None:
    """Start the child and return. It ends itself, and all that it started, within `seconds`."""
    job = {
        "host": event.host,
        "session": event.session,
        "cwd": event.cwd or ".",
        "transcript": event.transcript,
        "edited": edited[:_MAX_FILES],
        "seconds": seconds,
    }
    detach(__name__, job)
