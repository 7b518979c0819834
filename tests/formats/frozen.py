"""One user's folders as a release left them, with a placeholder for where they lay."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

from support import Repo

from pumice.records.model import FORMAT_VERSION

ORIGIN = "https://example.com/acme/shop.git"
FOLDERS = ("home", "own", "team", "shop")
_PLACEHOLDER = b"{place}"
_WITH_PATHS = ("home/config.toml", "home/state/projects.json")
_MOMENT = "2027-01-01T00:00:00Z"


def commit(repo):
    """Commit at a fixed time, so that the same files give the commit that the notes name."""
    with patch.dict(os.environ, GIT_AUTHOR_DATE=_MOMENT, GIT_COMMITTER_DATE=_MOMENT):
        repo.commit()


def freeze(place):
    frozen = Path(__file__).with_name(str(FORMAT_VERSION))
    frozen.mkdir()
    for name in FOLDERS:
        shutil.copytree(place / name, frozen / name, ignore=shutil.ignore_patterns(".git", "cache"))
    for file in map(frozen.joinpath, _WITH_PATHS):
        file.write_bytes(file.read_bytes().replace(bytes(place), _PLACEHOLDER))
    with closing(sqlite3.connect(frozen / "home/state/outbox.sqlite", isolation_level=None)) as db:
        db.execute("UPDATE entries SET reason = replace(reason, ?, '')", [str(place)])
        db.execute("VACUUM")
    assert not [f for f in frozen.rglob("*") if f.is_file() and bytes(place) in f.read_bytes()]
    return frozen


def thaw(frozen, place):
    """Copy the folders to a place, and return the repository among them."""
    shutil.copytree(frozen, place)
    # Both files hold paths between double quotes, where a backslash is doubled.
    separator = os.sep.replace("\\", "\\\\").encode()
    start = str(place).replace("\\", "\\\\").encode() + separator
    for file in map(place.joinpath, _WITH_PATHS):
        file.write_bytes(file.read_bytes().replace(_PLACEHOLDER + b"/", start))
    repo = Repo(place / "shop")
    repo.git("init", "-q")
    repo.git("remote", "add", "origin", ORIGIN)
    commit(repo)
    return repo
