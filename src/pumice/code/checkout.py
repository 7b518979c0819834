"""A working tree, and the one way to ask git about it."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
lazy import subprocess

_GIT_SECONDS = 30
# A git hook that runs Pumice passes these down, and they would point git at another tree.
_FOREIGN_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
# Git would otherwise write to its index, and start a file monitor that outlives the command.
_SETTINGS = ("-c", "diff.autoRefreshIndex=false", "-c", "core.fsmonitor=")
_running: set[Callable[[], None]] = set()


class Checkout(NamedTuple):
    """A git working tree, or a plain folder when `git_dir` is None."""

    root: Path
    git_dir: Path | None = None
    common_dir: Path | None = None

    def head(self) -> str:
        """Return the current commit, or "" when there is none."""
        if self.git_dir is None or self.common_dir is None:
            return ""
        target = _first_line(self.git_dir / "HEAD")
        if target.startswith("ref: "):
            target = _first_line(self.common_dir / target.removeprefix("ref: "))
        if is_commit(target):
            return target
        return self.answer("rev-parse", "--quiet", "--verify", "HEAD")

    def branch(self) -> str:
        """Return the name of the branch, or "" if none is checked out."""
        return self.answer("branch", "--show-current") if self.git_dir else ""

    def holding(self, path: Path) -> Checkout:
        """Return the linked worktree of this repository that holds the path, else this checkout."""
        try:
            other = find_checkout(path)
        except OSError, ValueError, RuntimeError:
            return self
        is_linked = other.git_dir != other.common_dir == self.common_dir
        return other if is_linked else self

    def counterpart(self, inside: Path) -> Path:
        """Return this tree's copy of another's folder, or the nearest above it that is here."""
        folders = (self.root / part for part in (inside, *inside.parents))
        return next(filter(os.path.isdir, folders), self.root)

    def is_refused(self) -> bool:
        """Tell whether this is a repository, but git is missing or will not work in it."""
        return self.git_dir is not None and self.git("remote") is None

    def answer(self, *arguments: str) -> str:
        """Return git's short answer, or "" when it fails."""
        return (self.git(*arguments) or b"").decode("utf-8", "replace").strip()

    def git(self, *arguments: str, stdin: bytes | None = None) -> bytes | None:
        """Run a command that only reads, and return its output, or None when it fails."""
        try:
            with self.started(*arguments) as process:
                output = process.communicate(stdin, _GIT_SECONDS)[0]
        except OSError, ValueError, subprocess.TimeoutExpired:
            return None
        return output if process.returncode == 0 else None

    @contextmanager
    def started(self, *arguments: str) -> Iterator[subprocess.Popen[bytes]]:
        """Start a command that only reads, and kill it when the block ends."""
        environment = {k: v for k, v in os.environ.items() if k not in _FOREIGN_VARIABLES}
        environment |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1"}
        command, pipe = [_git_program(), *_SETTINGS, *arguments], subprocess.PIPE
        with subprocess.Popen(
            command,
            cwd=self.root,
            env=environment,
            stdin=pipe,
            stdout=pipe,
            stderr=subprocess.DEVNULL,
        ) as process:
            _running.add(process.kill)
            try:
                yield process
            finally:
                _running.discard(process.kill)
                process.kill()


def stop_git() -> None:
    """Kill every git that is still running, for a process that is about to exit abruptly."""
    for kill in list(_running):
        kill()


def find_checkout(start: Path) -> Checkout:
    """Return the working tree that holds `start`, else `start` as a plain folder."""
    start = start.resolve()
    for folder in (start, *start.parents):
        git_dir = folder / ".git"
        if os.path.isfile(git_dir):
            git_dir = (folder / _first_line(git_dir).removeprefix("gitdir: ")).resolve()
        if os.path.isfile(git_dir / "HEAD"):
            common = _first_line(git_dir / "commondir")
            return Checkout(folder, git_dir, (git_dir / common).resolve() if common else git_dir)
    return Checkout(start)


def is_commit(text: str) -> bool:
    """Tell whether the text is a full commit hash, and so is safe to hand to git."""
    return re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", text) is not None


def _git_program() -> str:
    # Windows looks for a bare name in the working directory first, which is the user's checkout.
    folders = filter(os.path.isabs, os.get_exec_path() if sys.platform == "win32" else ())
    return next(filter(os.path.isfile, (os.path.join(f, "git.exe") for f in folders)), "git")


def _first_line(file: Path) -> str:
    try:
        return os.fsdecode(file.read_bytes()).partition("\n")[0].strip()
    except OSError:
        return ""
