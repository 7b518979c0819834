"""`Vault.md`, which says what format a vault is in."""

import re

from pumice.errors import Unavailable
from pumice.memory.mounts import Mount
from pumice.memory.records import FORMAT_VERSION
from pumice.stores.port import NoSuchNote

# It is the same on every machine, so two that write it at once leave nothing to merge.
_NOTE = f"""---
pumice: {FORMAT_VERSION}
type: vault
agent_written: true
---
# Pumice

This folder holds memory for coding agents. This note records its format, so keep it.
"""


def check_format(mount: Mount) -> bool:
    """Refuse a vault that a newer Pumice has written, and tell whether it has a marker."""
    try:
        data = mount.store.read(_path(mount))
    except NoSuchNote:
        return False
    found = re.search(rb"(?m)^pumice: *[\"']?(\d{1,9})", data)
    if found and int(found[1]) > FORMAT_VERSION:
        raise Unavailable(
            f"The vault at {mount.label} is in format {int(found[1])},"
            f" which is newer than this Pumice's {FORMAT_VERSION}",
            hint="Upgrade Pumice on this machine.",
        )
    return True


def write_marker(mount: Mount) -> None:
    mount.store.create({_path(mount): _NOTE.encode()})


def _path(mount: Mount) -> str:
    return f"{mount.root}/Vault.md"
