"""What several test modules share."""

import json
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple


class Repo:
    """A real git repository."""

    def __init__(self, root):
        self.root = Path(root)

    @classmethod
    def create(cls, root):
        root.mkdir(parents=True)
        repo = cls(root)
        repo.git("init", "-q")
        return repo

    def git(self, *arguments):
        done = subprocess.run(
            ["git", *arguments], cwd=self.root, check=True, capture_output=True, encoding="utf-8"
        )
        return done.stdout.strip()

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(as_bytes(content))
        return file

    def edit(self, path, old, new):
        edit(self.root / path, old, new)

    def commit(self, message="Change"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")


def edit(file, old, new):
    text = Path(file).read_bytes().decode()
    assert old in text
    Path(file).write_bytes(text.replace(old, new).encode())


def snapshot(folder):
    """Return every file beneath the folder, with its bytes and modified time."""
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


PUMICE = [sys.executable, "-m", "pumice"]
MONEY = """def to_cents(amount):
    return round(amount * 100)


def label(cents):
    return cents
"""


class Outcome(NamedTuple):
    """What one command line did."""

    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class CommandLine:
    """Runs `pumice` through a function from arguments to an Outcome."""

    def __init__(self, run):
        self._run = run

    def __call__(self, *arguments, **options):
        return self._run([str(argument) for argument in arguments], **options)

    def json(self, *arguments, **options):
        """Return the JSON answer of a command that must succeed."""
        done = self(*arguments, "--json", **options)
        assert done.status == 0, done
        return done.json

    def refusal(self, *arguments, status=1, **options):
        """Return the one line of a command that must fail for a reason it foresaw."""
        done = self(*arguments, **options)
        assert (done.status, done.out, done.err.count("\n")) == (status, "", 1), done
        assert "bug in Pumice" not in done.err
        return done.err


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content
