"""`pumice demo`: the real commands, in a scratch repository and a scratch home."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from pumice.cli.invocation import Invocation, command
from pumice.cli.output import say
from pumice.errors import PumiceError

_SOURCE = """def to_cents(amount):
    return round(amount * 100)


def label(cents):
    return f"${cents / 100:.2f}"
"""
_QUESTION = "how do we store a price?"


class _Stage:
    def __init__(self, folder: Path, *, narrate: bool) -> None:
        self.shop = folder / "shop"
        self.steps: list[dict[str, str]] = []
        self._narrate = narrate
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("GIT_", "PUMICE"))}
        self._environment = inherited | {
            "PUMICE_HOME": str(folder / "home"),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
        }

    def explain(self, text: str) -> None:
        if self._narrate:
            say(f"\n# {text}", style="cyan")

    def pumice(self, *arguments: str) -> str:
        line = shlex.join(["pumice", *arguments])
        output = self.run(sys.executable, "-m", "pumice", *arguments).rstrip()
        self.steps.append({"command": line, "output": output})
        if self._narrate:
            say(f"$ {line}", style="bold")
            say(output)
        return output

    def edit(self, old: str, new: str) -> None:
        file = self.shop / "money.py"
        file.write_text(file.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")

    def run(self, *command: str) -> str:
        done = subprocess.run(
            command, cwd=self.shop, env=self._environment, capture_output=True, encoding="utf-8"
        )
        if done.returncode:
            raise PumiceError(f"The demo stopped at {command[0]}", hint=done.stderr)
        return done.stdout


@command()
def demo(call: Invocation) -> None:
    """Watch a memory go stale and come back. Nothing of yours is touched."""
    if shutil.which("git") is None:
        raise PumiceError("The demo needs git", hint="Install git, then try again.")
    with tempfile.TemporaryDirectory(prefix="pumice-demo-", ignore_cleanup_errors=True) as folder:
        stage = _Stage(Path(folder), narrate=not call.as_json)
        _play(stage)
    call.answer({"steps": stage.steps}, lambda _: say("\nNow try it in a repository of your own."))


def _play(stage: _Stage) -> None:
    stage.shop.mkdir()
    (stage.shop / "money.py").write_text(_SOURCE, encoding="utf-8")
    stage.run("git", "init", "-q")
    stage.run("git", "add", ".")
    stage.run("git", "-c", "user.name=demo", "-c", "user.email=demo@example.com", "commit", "-qm.")

    stage.explain("Save a decision, with a quote of the code that makes it true.")
    text = "Prices are stored as integer cents, because floats drift when summed."
    quote = ("money.py", "round(amount * 100)")
    saved = stage.pumice("remember", text, "--title", "Money", "--evidence", *quote)
    stage.explain("Ask in other words.")
    stage.pumice("recall", _QUESTION)
    stage.explain("Add a check to the same function: the quote holds, so it is still recalled.")
    stage.edit("    return round", "    assert amount >= 0\n    return round")
    stage.pumice("recall", _QUESTION)
    stage.explain("Edit the quoted code: it is withheld.")
    stage.edit("round(amount * 100)", "round(float(amount) * 100)")
    stage.pumice("recall", _QUESTION)
    stage.explain("Review shows the quote beside what stands there now.")
    stage.pumice("review")
    stage.explain("The decision still holds, so accept the new quote.")
    stage.pumice("confirm", saved.partition(":")[0].removeprefix("Saved as "))
    stage.pumice("recall", _QUESTION)
