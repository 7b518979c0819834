"""Where this user's files lie. A silent hook has no time to import pathlib or platformdirs.

Snap, Flatpak and the Microsoft Store give an app private folders, and whatever the app starts
inherits them. Memory must be the same in every terminal, so Pumice starts no vault there.
"""

import os
import sys
from collections.abc import Iterator
from os.path import exists, expanduser, isabs, join

# For each variable: its default, as in a snap's own home, and its folder in a Flatpak app.
_XDG = {
    "XDG_CONFIG_HOME": (".config", "config"),
    "XDG_DATA_HOME": (".local/share", "data"),
    "XDG_CACHE_HOME": (".cache", "cache"),
}
# Flatpak and VS Code's snap keep the user's own value of a variable under these names.
_OWN_VALUES = ("HOST_{}", "{}_VSCODE_SNAP_ORIG")
PRECHECKS = "glances"
"""In the cache folder. Earlier releases also wrote to it."""
VARIABLES = [
    "PUMICE_HOME",
    "FLATPAK_ID",
    *(form.format(name) for form in ("{}", *_OWN_VALUES) for name in _XDG),
]


def user_places() -> tuple[str, str, str, str]:
    """Return the settings file, the built-in vault, the state folder and the cache folder."""
    if override := os.environ.get("PUMICE_HOME"):
        config = data = os.path.realpath(expanduser(override))
        cache = join(data, "cache")
    elif sys.platform == "win32":
        config = data = _in_use("XDG_DATA_HOME", "vault", "config.toml")
        cache = join(data, "Cache")
    elif sys.platform == "darwin":
        config = data = expanduser("~/Library/Application Support/pumice")
        cache = expanduser("~/Library/Caches/pumice")
    else:
        config = _in_use("XDG_CONFIG_HOME", "config.toml")
        data = _in_use("XDG_DATA_HOME", "vault", "state/keys")
        # With one index for two vaults, each would take the other's memories for deleted ones.
        is_second = data != (usual := _usual("XDG_DATA_HOME")) and exists(join(usual, "vault"))
        cache = join(data, "cache") if is_second else _usual("XDG_CACHE_HOME")
    return join(config, "config.toml"), join(data, "vault"), join(data, "state"), cache


def split_vault_notices() -> list[str]:
    """Say how to join the built-in vaults, if this user has more than one."""
    if os.environ.get("PUMICE_HOME") or sys.platform == "darwin":
        return []
    folders = [_usual("XDG_DATA_HOME"), *_candidates("XDG_DATA_HOME")]
    usual, *others = dict.fromkeys(os.path.realpath(join(folder, "vault")) for folder in folders)
    others = list(filter(exists, others))
    return [
        f"An app keeps a vault of its own, so memories are split. Move the notes in {other} into"
        f" {usual}, merging any of the same name, and remove the emptied folder."
        for other in others
        if exists(usual) or len(others) > 1
    ]


def _in_use(variable: str, *signs: str) -> str:
    """Return the folder that already holds this user's files, else the usual one."""
    found = (path for sign in signs for path in _candidates(variable) if exists(join(path, sign)))
    return next(found, None) or _usual(variable)


def _candidates(variable: str) -> Iterator[str]:
    """Yield the folder that the environment names, the usual one, then those of other apps."""
    named = _named(variable)
    yield named
    yield (usual := _usual(variable))
    default, in_flatpak = _XDG[variable]
    if sys.platform == "win32":
        yield from _in_each_app(join(os.path.dirname(named), "Packages"), "LocalCache", "Local")
    elif usual == join(home := _real_home(), default, "pumice"):
        yield from _in_each_app(join(home, "snap"), "current", default)
        yield from _in_each_app(join(home, ".var/app"), in_flatpak)


def _in_each_app(apps: str, *inside: str) -> list[str]:
    try:
        return [join(apps, app, *inside, "pumice") for app in sorted(os.listdir(apps))]
    except OSError:
        return []


def _named(variable: str) -> str:
    """Return the folder by the platform's convention, which an app may have redirected."""
    default = _XDG[variable][0]
    if sys.platform == "win32":
        variable, default = "LOCALAPPDATA", join("AppData", "Local")
    base = os.environ.get(variable, "")
    return join(base if isabs(base) else join(expanduser("~"), default), "pumice")


def _usual(variable: str) -> str:
    """Return the folder that is the same whichever app started this process."""
    if sys.platform == "win32":
        # All of AppData is redirected, unseen, for a packaged app.
        return join(expanduser("~"), ".local", "share", "pumice")
    named, home = _named(variable), _real_home()
    private = tuple(join(home, apps, "") for apps in ("snap", ".snap/data", ".var/app"))
    if not named.startswith(private) or _is_shut_out(home):
        return named
    own = (os.environ.get(form.format(variable), "") for form in _OWN_VALUES)
    bases = (base for base in own if isabs(base) and not base.startswith(private))
    return join(next(bases, join(home, _XDG[variable][0])), "pumice")


def _real_home() -> str:
    """Return the home folder. Inside a snap, HOME may be `~/snap/NAME/REVISION`."""
    home = expanduser("~")
    above = os.path.dirname(os.path.dirname(home))
    for apps in ("/snap", "/.snap/data"):
        revision = os.path.basename(home).removeprefix("x")
        if above.endswith(apps) and (revision.isdecimal() or revision in ("common", "current")):
            return above.removesuffix(apps)
    return home


def _is_shut_out(home: str) -> bool:
    """Tell whether the app is confined so strictly that only its own folders keep what is saved."""
    try:
        if exists(hidden := join(home, ".local")):
            # A strict snap may not open the hidden folders of the home.
            os.listdir(hidden)
        # A Flatpak app with no access to the home gets an empty one, in memory.
        own = join(home, ".var/app", os.environ.get("FLATPAK_ID", ""))
        return exists(own) and os.stat(own).st_dev != os.stat(home).st_dev
    except OSError:
        return True
