"""A real project's history, replayed in a scratch repository with a scratch home.

DATA/replay/<name>/ holds `trees.tar.xz`, with the project's files at three commits in `t0/`, `t1/`
and `t2/`; `memories.jsonl`: key, title, text, kind, tags, anchors, evidence, when, and under `t1`
and `t2` a `truth` (true, false or moot) with its `why`; and `prompts.jsonl`: a `prompt` at `t0`,
the keys of the `relevant` memories, and the `files` that the task touches.
"""

import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from contextlib import contextmanager
from pathlib import Path

from harness import COMMIT, PUMICE, scratch_environment
from labelled import read_rows


class Replayed:
    """One project at `t0`, with nothing saved yet."""

    def __init__(self, source, scratch, pumice):
        self.pumice = pumice
        self.memories = read_rows(source / "memories.jsonl")
        self.root, self._trees = scratch / source.name, scratch / "trees"
        self.environment = scratch_environment(scratch)
        with tarfile.open(source / "trees.tar.xz") as archive:
            archive.extractall(self._trees)
        self.root.mkdir()
        self.run("git", "init", "-q")
        self.commit("t0")

    def commit(self, mark):
        """Put the files of this mark in the place of the last ones."""
        self.run("git", "rm", "-rq", "--ignore-unmatch", ".")
        # Copies get today's time, as the files of a checkout do.
        shutil.copytree(
            self._trees / mark, self.root, copy_function=shutil.copy, dirs_exist_ok=True
        )
        self.run("git", "add", "--force", ".")
        self.run(*COMMIT)

    def remember(self, *fields):
        """Save every memory with these of its optional fields, and return the memories by id."""
        keys = ("title", "kind", "tags", *fields)
        drafts = [{"body": m["text"]} | {key: m[key] for key in keys} for m in self.memories]
        command = (self.pumice, "remember", "--input", "-", "--json")
        saved = self.run(*command, stdin=json.dumps(drafts))
        return {s["id"]: m for s, m in zip(json.loads(saved), self.memories, strict=True)}

    def run(self, *command, stdin=""):
        """Return what a command prints in the repository. It must succeed."""
        options = {"cwd": self.root, "env": self.environment, "encoding": "utf-8"}
        done = subprocess.run(command, input=stdin, capture_output=True, **options)
        if done.returncode:
            sys.exit(f"{command} failed:\n{done.stdout}{done.stderr}")
        return done.stdout


def sources_in(data):
    """Return the folder of each project."""
    found = sorted(path.parent for path in data.glob("replay/*/trees.tar.xz"))
    return found or sys.exit(f"{data} has no replay/<name>/trees.tar.xz")


@contextmanager
def replaying(source, pumice=PUMICE):
    with tempfile.TemporaryDirectory() as scratch:
        yield Replayed(source, Path(scratch), pumice)
