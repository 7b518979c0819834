"""Time `review --check` as CI runs it: with only the checkout, and no cache.

    python bench/check.py

A checkout of 30,000 files has 1,000 memories in `.pumice/`, which quote 500 files of 120 lines.
Main has broken 20 of them. A branch changes 35 of those files, and then 120. It renames a few,
and breaks 20 more memories in 10.
"""

import argparse
import json
import os
import sys
import tempfile
from itertools import islice
from pathlib import Path
from statistics import median

from harness import PUMICE
from large_change import MEMORIES_A_FILE, Checkout, memory, path

MEMORIES, BROKEN_FILES = 1000, 10
BROKEN = BROKEN_FILES * MEMORIES_A_FILE
ROUNDS, MAX_SECONDS = 5, 2


def cases(folder):
    """Yield each case's name, its checkout as it then is, and its options."""
    checkout = Checkout(folder, "evidence", shrink=1)
    lines = (json.dumps(memory(n, "evidence")) for n in range(MEMORIES))
    checkout.time(PUMICE, "connect", "--repo")
    checkout.time(PUMICE, "remember", "--input", "-", stdin="\n".join(lines))
    checkout.commit()
    files = (checkout.root / path(n) for n in range(MEMORIES // MEMORIES_A_FILE))

    def edit(count, old, new):
        for file in islice(files, count):
            file.write_text(file.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")

    edit(BROKEN_FILES, "send(a", "post(a")
    checkout.commit()
    checkout.time("git", "branch", "base")
    edit(BROKEN_FILES, "send(a", "post(a")
    checkout.environment["PUMICE_HOME"] = str(folder / "no home")
    changed = BROKEN_FILES
    for edited, renamed in ((20, 5), (80, 5)):
        edit(edited, "def f0(", "def first(")
        for file in islice(files, renamed):
            file.rename(file.with_stem(f"renamed_{file.stem}"))
        checkout.commit()
        changed += edited + renamed
        yield f"`--base`, {changed} quoted files changed", checkout, ("--base", "base")
    yield "No base: all 500 quoted files", checkout, ()


def check(checkout, options):
    """Return the seconds that passed, and those of CPU time, git's included."""
    before = os.times()
    with checkout.start(PUMICE, "review", "--check", *options, "--json") as process:
        review = json.load(process.stdout)
    after, expected = os.times(), (1, BROKEN, BROKEN) if options else (1, 2 * BROKEN, 0)
    if (process.returncode, len(review["items"]), review["others"]) != expected:
        sys.exit(f"The check did not answer as expected: {review}")
    return after.elapsed - before.elapsed, sum(after[2:4]) - sum(before[2:4])


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    print(f"| Check | Time | Processor | Within {MAX_SECONDS} s |\n" + "|---" * 4 + "|")
    met = []
    with tempfile.TemporaryDirectory() as folder:
        for name, checkout, options in cases(Path(folder)):
            rounds = [check(checkout, options) for _ in range(ROUNDS)]
            seconds, cpu = map(median, zip(*rounds, strict=True))
            met.append(seconds <= MAX_SECONDS)
            print(
                f"| {name} | {seconds:.1f} s | {cpu:.1f} s | {'yes' if met[-1] else 'NO'} |",
                flush=True,
            )
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
