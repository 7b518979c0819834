"""What setup did to a host. It lies in the host's folder, so any PUMICE_HOME can undo it."""

from pathlib import Path

import msgspec

from pumice.agents.setup.host import Host
from pumice.agents.setup.parts import Claim
from pumice.agents.setup.settings_file import SettingsFile, Splice
from pumice.errors import InvalidConfig


class Footprint(msgspec.Struct, omit_defaults=True):
    """What setup did to one file."""

    claims: list[Claim] = []
    created: bool = False
    containers: list[list[str | int]] = []
    folders: list[str] = []
    digest: str = ""
    """The file as setup left it. While it is still that, `undo` restores every byte."""
    undo: list[Splice] = []


def receipt_file(host: Host) -> Path:
    return host.folder / "pumice-setup.json"


def read_receipt(host: Host) -> dict[Path, Footprint]:
    file = receipt_file(host)
    try:
        named = msgspec.json.decode(SettingsFile(file).text or "{}", type=dict[str, Footprint])
    except msgspec.DecodeError as error:
        hint = "Delete it, then run `pumice setup`."
        raise InvalidConfig(f"{file} is damaged: {error}", hint=hint) from error
    return {Path(name).expanduser(): footprint for name, footprint in named.items()}


def receipt_text(footprints: dict[Path, Footprint]) -> str | None:
    named = {portable(file): footprint for file, footprint in footprints.items()}
    return msgspec.json.encode(named).decode() + "\n" if named else None


def portable(path: Path) -> str:
    """Name a path so that it survives a move of the home folder."""
    home = Path.home()
    return f"~/{path.relative_to(home).as_posix()}" if path.is_relative_to(home) else str(path)
