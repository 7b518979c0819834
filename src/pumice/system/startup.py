"""What every entry point does first."""

import gc
import os
import sys


def prepare_process() -> None:
    """Make the process fit to name any note, and quick to load numpy."""
    if sys.getfilesystemencoding() == "ascii" and os.environ.get("PYTHONUTF8") != "1":
        # With PYTHONUTF8=0 in the C locale, no other file name works. Only a restart changes it.
        os.execve(
            sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | {"PYTHONUTF8": "1"}
        )
    # The matrices are small, and starting threads for them costs more than it saves.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def tune_collector() -> None:
    """Tune garbage collection for a server. Short commands mostly go without it."""
    # What has been imported stays, so no collection needs to look through it.
    gc.freeze()
    gc.set_threshold(2000)
