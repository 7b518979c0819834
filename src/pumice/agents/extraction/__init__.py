"""`learning = "model"`: a separate model reads a green turn, in a process of its own."""

import json
import subprocess
import sys

from pumice.agents.events import Event

LIFE_SECONDS = 90.0
# The job travels as one argument, and Windows allows a command line 32,000 characters.
_MAX_FILES = 50


def start(event: Event, seconds: float = LIFE_SECONDS) -> None:
    """Start the child and return. It ends itself, and all that it started, within `seconds`."""
    job = {
        "host": event.host,
        "session": event.session,
        "cwd": event.cwd or ".",
        "transcript": event.transcript,
        "edited": list(event.edited)[:_MAX_FILES],
        "seconds": seconds,
    }
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    child = subprocess.Popen(
        # With -P, a `pumice` folder in the user's repository is not imported.
        [sys.executable, "-P", "-m", __name__, json.dumps(job)],
        # A host waits until the hook's streams close.
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=flags,
    )
    # Nobody will wait for it, and Popen would warn of that.
    child.returncode = 0
