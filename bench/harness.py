"""Time fresh processes against each other, in a scratch repository and a scratch home."""

import json
import os
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import NamedTuple

PUMICE = shutil.which("pumice", path=Path(sys.executable).parent)
HOOK = shutil.which("pumice-hook", path=Path(sys.executable).parent)
# Packing would go on in the background, while something is timed.
_GIT_SETTINGS = ("user.name=bench", "user.email=bench@example.com", "maintenance.auto=false")
COMMIT = ("git", *(word for s in _GIT_SETTINGS for word in ("-c", s)), "commit", "-qm.")
FUNCTIONS_A_FILE = 20
NOUNS = """invoice session token queue cache webhook export payment refund tenant upload report
schedule address coupon ledger shipment search email account audit quota backup locale""".split()  # noqa: SIM905
RULES = (
    "The {0} is retried {n} times before the {1} is told, because the {2} service drops requests.",
    "Never read a {0} inside the {1} transaction: it blocks the {2} worker for {n} ms.",
    "Each {0} is validated before its {1} is stored, so that {2} job {n} can trust it.",
    "A {0} expires after {n} minutes. Renew it through the {1} handler, not the {2} API.",
    "Batch {0} writes in groups of {n}; larger ones made the {1} and {2} pages time out.",
)


class Row(NamedTuple):
    """`measured` may take `target` times as long as `baseline`. Each returns its seconds."""

    name: str
    measured: Callable[[], float]
    baseline: Callable[[], float]
    target: float
    rounds: int


class Project:
    """A git repository with one function for each memory, and those memories as JSON Lines."""

    def __init__(self, folder, size):
        self.root, self.home, self.input = folder / "repo", folder / "home", folder / "input.jsonl"
        self.size = size
        self.environment = scratch_environment(folder)
        (self.root / "src").mkdir(parents=True)
        for start in range(0, size, FUNCTIONS_A_FILE):
            code = "\n\n".join(map(_function, range(start, start + FUNCTIONS_A_FILE)))
            (self.root / anchor(start).partition("::")[0]).write_text(code, encoding="utf-8")
        lines = (json.dumps({"body": guidance(n), "evidence": [quote(n)]}) for n in range(size))
        self.input.write_text("\n".join(lines), encoding="utf-8")
        self.time("git", "init", "-q")
        self.commit()

    def commit(self):
        self.time("git", "add", ".")
        self.time(*COMMIT)

    def time(self, *command, expect="", stdin=""):
        """Return a process's seconds. It must succeed and print `expect`, or the time is void."""
        options = {"cwd": self.root, "env": self.environment, "encoding": "utf-8"}
        start = time.perf_counter()
        done = subprocess.run(command, input=stdin, capture_output=True, **options)
        seconds = time.perf_counter() - start
        if done.returncode or expect not in done.stdout:
            sys.exit(f"{command} did not answer as expected:\n{done.stdout}{done.stderr}")
        return seconds

    def time_to_answer(self, *command, expect, stdin=""):
        """Return the seconds until a process prints its first line, which must hold `expect`."""
        options = {"cwd": self.root, "env": self.environment, "encoding": "utf-8"}
        start = time.perf_counter()
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options
        ) as p:
            print(stdin, file=p.stdin, flush=True)
            line = p.stdout.readline()
            seconds = time.perf_counter() - start
        if expect not in line:
            sys.exit(f"{command} did not answer as expected:\n{line}")
        return seconds

    def import_afresh(self):
        """Import every memory into an empty home."""
        shutil.rmtree(self.home, ignore_errors=True)
        return self.time(PUMICE, "remember", "--input", self.input, expect="Saved as")


def scratch_environment(folder):
    """Return variables that keep a command away from the user's own settings and memories."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("GIT_", "PUMICE"))}
    inherited.pop("PYTHONDONTWRITEBYTECODE", None)
    return inherited | {"PUMICE_HOME": str(folder / "home"), "HOME": str(folder)}


def anchor(n):
    return f"src/module_{n // FUNCTIONS_A_FILE}.py::step_{n}"


def quote(n):
    return {"file": anchor(n).partition("::")[0], "quote": f"kept = [i for i in items if i > {n}]"}


def guidance(n):
    chance = random.Random(n)
    return chance.choice(RULES).format(*chance.sample(NOUNS, 3), n=n)


def report(rows):
    """Print each row's medians, taken in turns so that load hits both, and tell if all are met."""
    print("| Case | Time | Baseline | Ratio | Target | Met |\n|---|---|---|---|---|---|")
    met = []
    for row in rows:
        pairs = [(row.baseline(), row.measured()) for _ in range(row.rounds)]
        baseline, measured = map(median, zip(*pairs, strict=True))
        met.append(measured <= baseline * row.target)
        print(
            f"| {row.name} | {measured * 1000:,.0f} ms | {baseline * 1000:,.0f} ms"
            f" | {measured / baseline:.2f}x | {row.target}x | {'yes' if met[-1] else 'NO'} |",
            flush=True,
        )
    return all(met)


def _function(n):
    return f"def step_{n}(items):\n    kept = [i for i in items if i > {n}]\n    return sum(kept)\n"
