"""The vaults that Obsidian lists on this computer."""

import json
import os
from pathlib import Path


def obsidian_vaults() -> list[Path]:
    """Return the vaults that still exist, the last opened first."""
    home = Path.home()
    folders = (
        home / "Library/Application Support/obsidian",
        Path(os.environ.get("APPDATA") or home / "AppData/Roaming") / "Obsidian",
        Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config") / "obsidian",
        home / ".var/app/md.obsidian.Obsidian/config/obsidian",
        home / "snap/obsidian/current/.config/obsidian",
    )
    listed = sorted((vault for folder in folders for vault in _listed(folder)), reverse=True)
    return [path for path in dict.fromkeys(path for _, path in listed) if os.path.isdir(path)]


def _listed(folder: Path) -> list[tuple[float, Path]]:
    try:
        vaults = json.loads((folder / "obsidian.json").read_bytes())["vaults"].values()
        return [(float(vault.get("ts", 0)), Path(vault["path"])) for vault in vaults]
    except OSError, ValueError, LookupError, TypeError, AttributeError:
        return []
