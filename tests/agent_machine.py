"""Stand-ins for an agent's machine: a scratch installation, and a host that fires hooks."""

import json
import os
import shlex
import shutil
import subprocess
import sys

from support import as_bytes

HOOK = [sys.executable, "-c", "from pumice.agents.hook import main; main()"]
CENTS = "Prices are stored as integer cents, because floats drift when summed."
PROMPT = "add a discount to the prices that we store in cents"


def install(folder, monkeypatch):
    """Make programs that print how they were started, and run `pumice` as if from there."""
    git = shutil.which("git")
    for name in ("pumice", "pumice-hook"):
        write(folder / name, '#!/bin/sh\necho "$1 $PUMICE_HOME"\n').chmod(0o755)
    # Not a link, through which a test could write to the machine's own git.
    write(folder / "git", f'#!/bin/sh\nexec {shlex.quote(git)} "$@"\n').chmod(0o755)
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


def mangled(value, chance, odds):
    """Return JSON in which some values are of another type, or hold what no host would send."""
    if chance.random() < odds:
        texts = ["", "x\0", "\ud800", "../..", "~", "/", "é" * 5000, "file://%ff", "*** Move to: x"]
        return chance.choice([None, 7, -1.5, [], {}, [[]], True, *texts])
    if isinstance(value, dict):
        return {key: mangled(item, chance, odds) for key, item in value.items()}
    return [mangled(item, chance, odds) for item in value] if isinstance(value, list) else value


def run_hook(arguments, stdin, cwd, **environment):
    done = subprocess.run(
        [*HOOK, *arguments],
        input=stdin,
        cwd=cwd,
        env=os.environ | environment,
        capture_output=True,
        timeout=30,
    )
    assert (done.returncode, done.stderr) == (0, b"")
    return json.loads(done.stdout or "{}")


def context_in(answer, event):
    """Return what a valid answer gives the model."""
    specific = answer.get("hookSpecificOutput", {})
    assert set(answer) <= {"hookSpecificOutput", "systemMessage", "additional_context"}
    assert specific.get("hookEventName", event) == event
    context = specific.get("additionalContext") or answer.get("additional_context", "")
    assert len(context.encode()) < 9000
    return context


class Agent:
    """One session of one host, whose methods return what the model is given."""

    def __init__(self, repo, host="claude-code", session="one"):
        self.repo, self.host, self.session = repo, host, session
        self.answer = {}

    def fire(self, event, **fields):
        payload = {"hook_event_name": event, "session_id": self.session, **fields}
        payload |= {"cwd": str(self.repo.root), "workspace_roots": [str(self.repo.root)]}
        self.answer = answer = run_hook([self.host], json.dumps(payload).encode(), self.repo.root)
        return context_in(answer, event)

    def start(self, source="startup"):
        return self.fire("SessionStart", source=source)

    def prompt(self, text=PROMPT):
        return self.fire("UserPromptSubmit", prompt=text)

    def read(self, path, **more):
        arguments = {"file_path": str(self.repo.root / path)}
        return self.fire("PostToolUse", tool_name="Read", tool_input=arguments, **more)

    def edit(self, old, new, path="money.py"):
        self.repo.edit(path, old, new)
        arguments = {"file_path": str(self.repo.root / path), "old_string": old, "new_string": new}
        return self.fire("PostToolUse", tool_name="Edit", tool_input=arguments)

    def run(self, command, error=None):
        event = "PostToolUseFailure" if error else "PostToolUse"
        return self.fire(event, tool_name="Bash", tool_input={"command": command}, error=error)
