"""Time `review --check --base` as CI runs it: with only the checkout, and no cache.

    python bench/check.py

A checkout of 30,000 files has 1,000 memories in `.pumice/`, which quote 500 files of 120 lines.
Main has broken 20 of them. A branch edits 35 of those files: it renames 5, and breaks 20
more memories in 10.
"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path
from statistics import median

from harness import PUMICE
from large_change import MEMORIES_A_FILE, Checkout, memory, path

MEMORIES, BROKEN_FILES, RENAMED, EDITED = 1000, 10, 5, 20
ROUNDS, MAX_SECONDS = 5, 2


def prepare(folder):
    checkout = Checkout(folder, "evidence", shrink=1)
    lines = (json.dumps(memory(n, "evidence")) for n in range(MEMORIES))
    checkout.time(PUMICE, "connect", "--repo")
    checkout.time(PUMICE, "remember", "--input", "-", stdin="\n".join(lines))
    checkout.commit()
    files = (checkout.root / path(n) for n in range(MEMORIES // MEMORIES_A_FILE))

    def edit(count, old, new):
        for _, file in zip(range(count), files, strict=False):
            file.write_text(file.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")

    edit(BROKEN_FILES, "send(a", "post(a")
    checkout.commit()
    checkout.time("git", "branch", "base")
    edit(BROKEN_FILES, "send(a", "post(a")
    edit(EDITED, "def f0(", "def first(")
    for _, file in zip(range(RENAMED), files, strict=False):
        file.rename(file.with_stem(f"renamed_{file.stem}"))
    checkout.commit()
    checkout.environment["PUMICE_HOME"] = str(folder / "no home")
    return checkout


def check(checkout):
    """Return the seconds that passed, and those of CPU time, git's included."""
    before = os.times()
    with checkout.start(PUMICE, "review", "--check", "--base", "base", "--json") as process:
        review = json.load(process.stdout)
    after, expected = os.times(), BROKEN_FILES * MEMORIES_A_FILE
    if (process.returncode, len(review["items"]), review["others"]) != (1, expected, expected):
        sys.exit(f"The check did not answer as expected: {review}")
    return after.elapsed - before.elapsed, sum(after[2:4]) - sum(before[2:4])


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        checkout = prepare(Path(folder))
        seconds, cpu = map(median, zip(*(check(checkout) for _ in range(ROUNDS)), strict=True))
    print(f"The check took {seconds:.2f} s, and {cpu:.2f} s of CPU. The target is {MAX_SECONDS} s.")
    sys.exit(seconds > MAX_SECONDS)


if __name__ == "__main__":
    main()
