"""The detached child: it does one job, logs the outcome, and ends the processes it started."""

import json
import os
import signal
import subprocess
import sys
import threading
import time

from pumice.agents.hooks import log
from pumice.agents.learning.decisions import Job, learn
from pumice.errors import PumiceError
from pumice.privacy.credentials import redact
from pumice.system.config import find_home


def main() -> None:
    job, started = Job(**json.loads(sys.argv[1])), time.monotonic()
    saved: list[str] = []
    errors: list[str] = []

    def work() -> None:
        try:
            saved.extend(learn(job))
        except Exception as error:
            # An unforeseen error may quote the conversation, so only its type is logged.
            foreseen = isinstance(error, PumiceError | OSError)
            errors.append(redact(str(error)).text if foreseen else type(error).__name__)

    try:
        worker = threading.Thread(target=work, daemon=True)
        worker.start()
        worker.join(job.seconds)
        if worker.is_alive():
            errors.append(f"Learning was stopped after {job.seconds:g} s. Try a faster model.")
        entry = {"host": job.host, "event": "learning", "session": job.session, "saved": saved}
        ms = round((time.monotonic() - started) * 1000)
        log.append(str(find_home().state), entry | {"ms": ms, "error": " ".join(errors)})
    finally:
        _end_own_processes()


def _end_own_processes() -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(os.getpid())], check=False)
    elif os.getsid(0) == os.getpid():
        # It leads a session of its own, so the group holds only what it started.
        os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main()
