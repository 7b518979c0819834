"""As real projects move on, are true memories still served, and outdated ones withheld?

Memories are saved at one commit of each project, and judged at two later ones: once with their
evidence, and once with their anchors alone. Exits 1 if a target is missed.
"""

import argparse
import json
import sys
from pathlib import Path
from typing import NamedTuple

from harness import PUMICE
from replayed import replaying, sources_in

MARKS = ("t1", "t2")


class Way(NamedTuple):
    """What memories are saved with, and the shares that it must reach."""

    name: str
    fields: tuple[str, ...]
    least_kept: tuple[float, float]
    most_served: float


WAYS = (
    Way("Evidence", ("evidence", "anchors"), (0.92, 0.73), 3 / 52),
    # What anchors kept before they followed code to other files.
    Way("Anchors alone", ("anchors",), (69 / 120, 28 / 98), 4 / 52),
)


class Verdict(NamedTuple):
    mark: str
    memory: dict
    reason: str
    """Why it is withheld. It is empty if the memory is served."""

    @property
    def is_true(self):
        return self.memory[self.mark]["truth"] == "true"

    def __str__(self):
        label = self.memory[self.mark]
        verdict = f"{label['truth']}, but {self.reason or 'served'}"
        return f"{self.mark} {self.memory['key']} is {verdict}: {label['why']}"


def judge(source, way):
    """Return the verdicts on a project's memories, and the bytes of `review`, at both marks."""
    verdicts, review_bytes = [], 0
    with replaying(source) as project:
        memories = project.remember(*way.fields)
        for mark in MARKS:
            project.commit(mark)
            listing = json.loads(project.run(PUMICE, "list", "--json"))
            reasons = {item["id"]: "" for item in listing["results"]}
            reasons |= {item["id"]: item["reason"] for item in listing["withheld"]}
            verdicts += [Verdict(mark, memory, reasons[id]) for id, memory in memories.items()]
            review_bytes += len(project.run(PUMICE, "review").encode())
    return verdicts, review_bytes


def served(verdicts):
    """Return the share of these that are served, and that in words."""
    count = sum(not verdict.reason for verdict in verdicts)
    share = count / max(len(verdicts), 1)
    return share, f"{count} of {len(verdicts)} ({share:.0%})"


def report(way, verdicts, review_bytes):
    """Print a row, and tell if it meets its targets."""
    kept = [served([v for v in verdicts if v.is_true and v.mark == mark]) for mark in MARKS]
    outdated = served([v for v in verdicts if not v.is_true])
    is_met = outdated[0] <= way.most_served and all(
        share >= least for (share, _), least in zip(kept, way.least_kept, strict=True)
    )
    figures = " | ".join(words for _, words in (*kept, outdated))
    print(
        f"| {way.name} | {figures} | {review_bytes:,} | {'yes' if is_met else 'NO'} |", flush=True
    )
    return is_met


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds replay/<name>/")
    parser.add_argument("--wrong", action="store_true", help="list each wrong verdict")
    options = parser.parse_args()
    sources, met, wrong = sources_in(options.data), [], []
    print("| Saved with | True, kept at t1 | At t2 | Outdated, served | Bytes of review | Met |")
    print("|---|---|---|---|---|---|")
    for way in WAYS:
        by_project, review_bytes = zip(*(judge(source, way) for source in sources), strict=True)
        verdicts = [verdict for found in by_project for verdict in found]
        met.append(report(way, verdicts, sum(review_bytes)))
        wrong += [f"{way.name}: {v}" for v in verdicts if v.is_true == bool(v.reason)]
    if options.wrong:
        print("", *wrong, sep="\n")
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
