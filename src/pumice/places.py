"""Where this user's files lie. A silent hook has no time to import pathlib or platformdirs."""

import os
import sys


def user_places() -> tuple[str, str, str, str]:
    """Return the settings file, the built-in vault, the state folder and the cache folder."""
    if override := os.environ.get("PUMICE_HOME"):
        config = data = os.path.realpath(os.path.expanduser(override))
        cache = os.path.join(data, "cache")
    elif sys.platform == "win32":
        config = data = _under("LOCALAPPDATA", "~/AppData/Local")
        cache = os.path.join(data, "Cache")
    elif sys.platform == "darwin":
        config = data = os.path.expanduser("~/Library/Application Support/pumice")
        cache = os.path.expanduser("~/Library/Caches/pumice")
    else:
        config = _under("XDG_CONFIG_HOME", "~/.config")
        data = _under("XDG_DATA_HOME", "~/.local/share")
        cache = _under("XDG_CACHE_HOME", "~/.cache")
    join = os.path.join
    return join(config, "config.toml"), join(data, "vault"), join(data, "state"), cache


def _under(variable: str, default: str) -> str:
    base = os.environ.get(variable, "")
    return os.path.join(base if os.path.isabs(base) else os.path.expanduser(default), "pumice")
