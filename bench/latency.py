"""Time cold commands as ratios within one run, and exit 1 if a target is missed.

    python bench/latency.py

The baseline is `python -c "import json, sqlite3, numpy"`. For the import it is the
smaller import, for the silent hook the same without numpy, and for the handshake the SDK's import.
"""

import argparse
import itertools
import json
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from harness import HOOK, PUMICE, Project, Row, anchor, guidance, quote, report

QUESTIONS = (
    "how often is a payment retried?",
    "when does a session expire?",
    "why are invoice writes batched?",
)
SETTLING_SECONDS = 3
NEW_NUMBERS = itertools.count(1_000_000)


def recalling(project):
    questions = itertools.cycle(QUESTIONS)
    return lambda: project.time(PUMICE, "recall", next(questions), expect="evidence at")


def remembering(project, options):
    """`options` gives the arguments that tie a memory to the function of that number."""
    functions = itertools.cycle(range(project.size))

    def remember():
        n, text = next(functions), guidance(next(NEW_NUMBERS))
        return project.time(PUMICE, "remember", text, *options(n), expect="Saved as")

    return remember


def hooking(project, expect, **payload):
    """Each run is a new session, as a memory is injected only once into one."""
    sessions = itertools.count()

    def hook():
        fields = {"session_id": f"{id(hook)}-{next(sessions)}", "cwd": str(project.root), **payload}
        return project.time(HOOK, "claude-code", stdin=json.dumps(fields), expect=expect)

    hook()
    return hook


def handshake(project):
    """Time a server from its start to its answer to `initialize`."""
    client = {"name": "bench", "version": "0"}
    parameters = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": parameters}
    return project.time_to_answer(PUMICE, "mcp", stdin=json.dumps(request), expect="serverInfo")


def connected(project, folder):
    """Publish everything, so that a recall checks each revision in two vaults."""
    folder.mkdir()
    project.time(PUMICE, "connect", folder)
    project.time(PUMICE, "publish", "--all", expect="published")
    time.sleep(SETTLING_SECONDS)
    recall = recalling(project)
    recall()
    return recall


def in_repository(folder, size):
    """Return a project whose memories are all files in its `.pumice/`."""
    project = Project(folder, size)
    project.time(PUMICE, "connect", "--repo")
    project.time(PUMICE, "remember", "--input", project.input, expect=".pumice/")
    project.commit()
    time.sleep(SETTLING_SECONDS)
    return project


def rows(folder, size, rounds):
    """Yield the cases in order: each may rely on what the earlier ones left."""
    small, large = Project(folder / "small", size), Project(folder / "large", size * 10)
    few, many = f"{size:,} memories", f"{size * 10:,} memories"
    python = partial(small.time, sys.executable, "-c", "import json, sqlite3, numpy")
    # Whatever runs first compiles bytecode.
    python()
    small.import_afresh()
    yield Row(f"import, {many}", large.import_afresh, small.import_afresh, 15, 1)
    # Files that were only just written are read again by every command.
    time.sleep(SETTLING_SECONDS)
    for recall in map(recalling, (small, large)):
        for _ in QUESTIONS:
            recall()
    yield Row(f"recall, {few}", recalling(small), python, 2, rounds)
    yield Row(f"recall, {many}", recalling(large), python, 2.5, rounds)
    prompt = {"hook_event_name": "UserPromptSubmit", "prompt": QUESTIONS[0]}
    for project, name, target in ((small, few, 2), (large, many, 2.5)):
        hook = hooking(project, "evidence at", **prompt)
        yield Row(f"prompt hook, {name}", hook, python, target, rounds)
    hook = hooking(in_repository(folder / "clone", size), "from the repository", **prompt)
    yield Row(f"prompt hook, {few} in .pumice/", hook, python, 2, rounds)
    read = {"hook_event_name": "PostToolUse", "tool_name": "Read", "tool_input": {"file_path": "x"}}
    bare = partial(small.time, sys.executable, "-c", "import json, sqlite3")
    yield Row(f"silent hook, {many}", hooking(large, "", **read), bare, 2, rounds)
    program = "import mcp.server; print('imported')"
    sdk = partial(small.time_to_answer, sys.executable, "-c", program, expect="imported")
    yield Row("MCP handshake", partial(handshake, small), sdk, 1.15, rounds)
    for name, options in (
        ("anchored remember", lambda n: ("--anchor", anchor(n))),
        ("remember with evidence", lambda n: ("--evidence", *quote(n).values())),
    ):
        for project, count in ((small, few), (large, many)):
            yield Row(f"{name}, {count}", remembering(project, options), python, 3, rounds)
    yield Row(f"recall, {many}, connected", connected(large, folder / "vault"), python, 3, rounds)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--size", type=int, default=1000, help="memories in the smaller project")
    parser.add_argument("--rounds", type=int, default=15, help="runs of each cold command")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="pumice-latency-") as folder:
        return 0 if report(rows(Path(folder), options.size, options.rounds)) else 1


if __name__ == "__main__":
    sys.exit(main())
