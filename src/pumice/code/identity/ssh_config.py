"""The host behind an SSH alias. The file is read here, as `ssh -G` may run its commands."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from glob import glob
from pathlib import Path

_MAX_INCLUDE_DEPTH = 16


def host_name(alias: str) -> str:
    """Return the first HostName that the user's SSH settings give the alias, else the alias."""
    names = _host_names(_folder() / "config", alias, ())
    return next(names, alias).replace("%h", alias).lower()


def _folder() -> Path:
    return Path(os.path.expanduser("~/.ssh"))


def _host_names(file: Path, alias: str, including: tuple[Path, ...]) -> Iterator[str]:
    if file in including or len(including) > _MAX_INCLUDE_DEPTH:
        return
    try:
        lines = file.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    except OSError, ValueError:
        return
    applies = True
    for line in lines:
        words = [word.strip('"') for word in re.findall(r'#.*|"[^"]*"|[^\s="]+', line)]
        keyword, *values = [word for word in words if not word.startswith("#")] or [""]
        match keyword.lower(), values:
            case "host", patterns:
                applies = _matches(alias, patterns)
            case "match", [criterion, names] if criterion.lower() in ("host", "originalhost"):
                applies = _matches(alias, names.split(","))
            case "match", criteria:
                applies = criteria == ["all"]
            case "hostname", [name] if applies:
                yield name
            case "include", patterns if applies:
                for pattern in map(os.path.expanduser, patterns):
                    for name in sorted(glob(pattern, root_dir=_folder())):
                        yield from _host_names(_folder() / name, alias, (*including, file))


def _matches(alias: str, patterns: list[str]) -> bool:
    fitting = [each for each in patterns if fnmatchcase(alias, each.lower().removeprefix("!"))]
    return bool(fitting) and not any(each.startswith("!") for each in fitting)
