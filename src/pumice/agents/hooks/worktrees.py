"""An agent may stay in one worktree while it reads and edits the files of another."""

import os
lazy from pathlib import Path

from pumice.agents.events import Event
lazy from pumice.code.checkout import find_checkout


def follow_files(event: Event) -> None:
    """Move the event to the worktree of its first file, and leave out the files of any other."""
    paths = {file: os.path.join(event.cwd, file) for file in (*event.edited, *event.read)}
    links = {_git_link(path) for path in paths.values()} - {""}
    if not links or links == {_git_link(event.cwd)}:
        return
    here = find_checkout(cwd := Path(event.cwd))
    owners = {file: here.holding(Path(path)) for file, path in paths.items()}
    there = next(iter(owners.values()))
    event.edited = {paths[f]: edit for f, edit in event.edited.items() if owners[f] == there}
    event.read = tuple(paths[file] for file in event.read if owners[file] == there)
    if there != here:
        event.cwd = str(there.counterpart(cwd.resolve().relative_to(here.root)))


def _git_link(path: str) -> str:
    """Return the `.git` above a path if it is a file, as a worktree's is. This needs no import."""
    path = os.path.realpath(path)
    while not os.path.exists(git := os.path.join(path, ".git")):
        if path == (path := os.path.dirname(path)):
            return ""
    return git if os.path.isfile(git) else ""
