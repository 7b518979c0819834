"""When a folder was made, which tells it from another at the same path and survives a move."""

import os
import sys
from pathlib import Path
lazy import ctypes
lazy import struct

_AT_FDCWD, _STATX_BTIME, _STATX_BYTES, _BTIME_OFFSET = -100, 0x800, 256, 80


def birth_of(folder: Path) -> int:
    """Return the time in nanoseconds, or 0 where the file system does not keep it."""
    try:
        if sys.platform == "linux":
            return _linux_birth(folder)
        elif sys.platform == "win32":  # noqa: RET505
            status = os.stat(folder)
            return int(getattr(status, "st_birthtime_ns", status.st_ctime_ns))
        else:
            return int(os.stat(folder).st_birthtime * 1e9)
    except OSError, AttributeError, ImportError:
        return 0


def _linux_birth(folder: Path) -> int:
    # Python has no call for statx, and an inode's number is reused as soon as it is free.
    answer = ctypes.create_string_buffer(_STATX_BYTES)
    failed = ctypes.CDLL(None).statx(_AT_FDCWD, os.fsencode(folder), 0, _STATX_BTIME, answer)
    if failed or not struct.unpack_from("I", answer)[0] & _STATX_BTIME:
        return 0
    seconds, nanoseconds = struct.unpack_from("qI", answer, _BTIME_OFFSET)
    return int(seconds * 10**9 + nanoseconds)
