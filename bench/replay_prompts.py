"""In real projects, does a prompt bring the memory that matters, and little else?

    hit        prompts with a relevant memory, for which the hook gives one
    relevant   of the memories that the hook gives, those that are relevant
    noise      prompts with no relevant memory, for which the hook gives something
    first      prompts with a relevant memory, for which `recall` has one first
    delivered  relevant memories given for the prompt, or on reading the files that the task touches
    bytes      all that a task is given: for the start of its session, its prompt and those files

Memories are saved once with their cues, and once without. Exits 1 if a target is missed.
"""

import argparse
import json
import re
import sys
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from harness import PUMICE
from labelled import read_rows
from replayed import replaying, sources_in

SHARES = ("hit", "relevant", "noise", "first", "delivered")
FIELDS = {
    "cues": ("anchors", "evidence", "when"),
    "no cues": ("anchors", "evidence"),
    "anchors": ("anchors",),
}
LEAST = {
    "cues": {"hit": 0.80, "relevant": 0.60, "first": 0.78, "delivered": 0.85},
    "no cues": {"hit": 0.58, "relevant": 0.50},
}
MOST_NOISE = {"cues": 0.20}


class Task(NamedTuple):
    """The keys of the memories that one task needed and was given."""

    relevant: set[str]
    prompted: set[str]
    first: set[str]
    delivered: set[str]
    size: int = 0


def hook(project, session, event, **fields):
    """Return what the hook tells the model."""
    payload = {"session_id": session, "cwd": str(project.root), "hook_event_name": event, **fields}
    command = Path(project.pumice).with_stem("pumice-hook")
    answer = json.loads(project.run(command, "claude-code", stdin=json.dumps(payload)) or "{}")
    return answer.get("hookSpecificOutput", {}).get("additionalContext", "")


def work(project, session, row):
    """Yield what the hook says to a task's prompt, and then as each of its files is read."""
    yield hook(project, session, "UserPromptSubmit", prompt=row["prompt"])
    for file in filter(Path.is_file, map(project.root.joinpath, row["files"])):
        read = {"tool_name": "Read", "tool_input": {"file_path": str(file)}}
        yield hook(project, session, "PostToolUse", **read)


def tasks_in(source, fields, pumice):
    with replaying(source, pumice) as project:
        keys = {id: memory["key"] for id, memory in project.remember(*fields).items()}

        def given(*texts):
            return {keys[id] for id in re.findall(r"\w+", " ".join(texts)) if id in keys}

        for number, row in enumerate(read_rows(source / "prompts.jsonl")):
            # A memory is given once a session, so a brief would hide what the prompt brings.
            unbriefed = list(work(project, f"bare-{number}", row))
            brief = hook(project, f"task-{number}", "SessionStart", source="startup")
            size = len("".join([brief, *work(project, f"task-{number}", row)]).encode())
            recalled = project.run(pumice, "recall", "--json", "--", row["prompt"])
            first = {keys[hit["id"]] for hit in json.loads(recalled)["results"][:1]}
            yield Task(set(row["relevant"]), given(unbriefed[0]), first, given(*unbriefed), size)


def shares_of(tasks):
    needy = [task for task in tasks if task.relevant]
    outcomes = {
        "hit": [bool(task.relevant & task.prompted) for task in needy],
        "relevant": [key in task.relevant for task in tasks for key in task.prompted],
        "noise": [bool(task.prompted) for task in tasks if not task.relevant],
        "first": [bool(task.relevant & task.first) for task in needy],
        "delivered": [key in task.delivered for task in needy for key in task.relevant],
    }
    return {name: fmean(results or [0]) for name, results in outcomes.items()}


def report(way, tasks):
    """Print a row, and tell if it meets its targets."""
    shares = shares_of(tasks)
    missed = [name for name, least in LEAST.get(way, {}).items() if shares[name] < least]
    missed += ["noise"] * (shares["noise"] > MOST_NOISE.get(way, 1))
    figures = " | ".join(f"{shares[name]:.1%}" for name in SHARES)
    size = fmean(task.size for task in tasks)
    print(f"| {way} | {figures} | {size:,.0f} | {', '.join(missed) or 'none'} |", flush=True)
    return not missed


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds replay/<name>/")
    parser.add_argument("--pumice", default=PUMICE, help="another installation's command")
    parser.add_argument("--saved-with", nargs="+", choices=FIELDS, default=list(LEAST))
    options = parser.parse_args()
    print(f"| Saved with | {' | '.join(SHARES)} | bytes | missed |\n{'|---' * 8}|")
    sources, met = sources_in(options.data), []
    for way in options.saved_with:
        tasks = [t for source in sources for t in tasks_in(source, FIELDS[way], options.pumice)]
        met.append(report(way, tasks))
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
