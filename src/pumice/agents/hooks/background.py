"""Work that outlasts a hook, in a child that the host neither waits for nor ends."""

import json
import subprocess
import sys
from typing import Any

from pumice.agents.events import Event

_LEARNING_SECONDS = 90.0
# The job travels as one argument, and Windows allows a command line 32,000 characters.
_MAX_FILES = 50


def start_learning(event: Event, edited: list[str], seconds: float = _LEARNING_SECONDS) -> None:
    """Have a model read the turn, in a child that ends with all it started within `seconds`."""
    job = {
        "host": event.host,
        "session": event.session,
        "cwd": event.cwd or ".",
        "transcript": event.transcript,
        "edited": edited[:_MAX_FILES],
        "seconds": seconds,
    }
    detach("pumice.agents.learning", job)


def detach(module: str, job: dict[str, Any]) -> None:
    """Run a module with the job as its one argument. The child must bound its own life."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    child = subprocess.Popen(
        # With -P, a `pumice` folder in the user's repository is not imported.
        [sys.executable, "-P", "-m", module, json.dumps(job)],
        # A host waits until the hook's streams close.
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=flags,
    )
    # Nobody will wait for it, and Popen would warn of that.
    child.returncode = 0
