"""A scratch installation of Pumice's programs, on a PATH that has no real agent."""

import os
import shutil
import sys

from support import as_bytes


def install(folder, monkeypatch):
    """Make programs that print how they were started, and run `pumice` as if from there."""
    git = shutil.which("git")
    for name in ("pumice", "pumice-hook"):
        write(folder / name, '#!/bin/sh\necho "$1 $PUMICE_HOME"\n').chmod(0o755)
    (folder / "git").symlink_to(git)
    monkeypatch.setenv("PATH", os.fspath(folder))
    monkeypatch.setattr(sys, "argv", [os.fspath(folder / "pumice")])
    return folder


def write(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(as_bytes(content))
    return file


def tree(folder):
    """Return every file's bytes, and None for every folder."""
    return {path: path.read_bytes() if path.is_file() else None for path in folder.rglob("*")}
