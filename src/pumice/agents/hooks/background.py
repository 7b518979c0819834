"""Work that outlasts a hook, in a child that the host neither waits for nor ends."""

import json
import subprocess
import sys
from typing import Any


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
