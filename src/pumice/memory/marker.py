"""`Vault.md`, which says what format a vault is in."""

import re

from pumice.errors import InvalidInput, Unavailable
from pumice.memory.mounts import Mount
from pumice.memory.records import FORMAT_VERSION
from pumice.stores.port import NoSuchNote

# It is the same on every machine, so two that write it at once leave nothing to merge.
MARKER = f"""---
pumice: {FORMAT_VERSION}
type: vault
agent_written: true
source_notes: []
---
# Pumice

This folder holds memory for coding agents. This note records its format, so keep it.
"""


def check_format(mount: Mount) -> bool:
    """Refuse a vault that a newer Pumice has written, and tell whether it has a marker."""
    try:
        data = mount.store.read(marker_path(mount))
    except NoSuchNote:
        return False
    except InvalidInput as error:
        raise Unavailable(
            f"The format of the vault at {mount.label} cannot be read: {error.message}",
            hint=error.hint,
        ) from error
    if (version := version_in(data)) > FORMAT_VERSION:
        raise Unavailable(
            f"The vault at {mount.label} is in format {version},"
            f" which is newer than this Pumice's {FORMAT_VERSION}",
            hint="Upgrade Pumice on this machine.",
        )
    return True


def check_present(mount: Mount) -> None:
    """Refuse a connection that is empty: a drive's mount point is still there without the drive."""
    if not check_format(mount) and not mount.store.list(mount.root):
        raise Unavailable(
            f"The vault is unavailable: {mount.label} has nothing in {mount.root}",
            hint="Mount its drive or open the right vault, or run `pumice connect` again.",
        )


def version_in(marker: bytes) -> int:
    found = re.search(rb"(?m)^pumice: *[\"']?(\d{1,9})", marker)
    return int(found[1]) if found else FORMAT_VERSION


def write_marker(mount: Mount) -> None:
    mount.store.create({marker_path(mount): MARKER.encode()})


def marker_path(mount: Mount) -> str:
    return f"{mount.root}/Vault.md"
