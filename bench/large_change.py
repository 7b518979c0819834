"""Check that hooks still answer, and every process stays small, after a very large commit.

    python bench/large_change.py

A checkout of 30,000 files has 5,000 memories. One commit touches 2,000 of their files, deletes 400
and adds 400 others. Each case starts from the caches as they were before it. Needs Linux or macOS.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from clients import McpClient
from harness import HOOK, PUMICE, Project, guidance

FILES, MEMORIES, TOUCHED, DELETED = 30_000, 5000, 2000, 400
MEMORIES_A_FILE, METHODS_A_FILE = 2, 60
MAX_MEGABYTES = 300
WANTED = "Chargebacks are disputed by the treasurer."
PROMPT = {"hook_event_name": "UserPromptSubmit", "prompt": "how are chargebacks disputed?"}
START = {"hook_event_name": "SessionStart", "source": "startup"}
CUT_OFF_SECONDS = 1


class Checkout(Project):
    """`ties` is "evidence" or "anchors". Every count is divided by `shrink`."""

    def __init__(self, folder, ties, shrink):
        super().__init__(folder, 1)
        self.memories, self.touched, self.deleted = (
            count // shrink for count in (MEMORIES, TOUCHED, DELETED)
        )
        tied = self.memories // MEMORIES_A_FILE
        for n in range(FILES // shrink):
            self.write(n, METHODS_A_FILE if n < tied else 5)
        self.commit()
        lines = (json.dumps(memory(n, ties)) for n in range(self.memories))
        self.input.write_text("\n".join(lines), encoding="utf-8")
        self._unused_number = FILES // shrink

    def write(self, n, methods):
        code = "".join(f"    def f{m}(self, a):\n        {line(n, m)}\n" for m in range(methods))
        (file := self.root / path(n)).parent.mkdir(exist_ok=True)
        file.write_text(f"class C{n}:\n{code}", encoding="utf-8")

    def change(self):
        for n in range(self.touched):
            with open(self.root / path(n), "a", encoding="utf-8") as file:
                file.write("# SPDX-License-Identifier: MIT\n")
        for n in range(self.deleted):
            (self.root / path(self.touched + n)).unlink()
            self.write(self._unused_number + n, METHODS_A_FILE)
        self.commit()
        shutil.copytree(self.home / "cache", self.home.with_name("cache before"))

    def forget_the_change(self):
        shutil.rmtree(self.home / "cache")
        shutil.copytree(self.home.with_name("cache before"), self.home / "cache")

    def start(self, *command):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        return subprocess.Popen(command, cwd=self.root, env=self.environment, **pipes)

    def hook(self, session, event):
        process = self.start(HOOK, "claude-code")
        process.stdin.write(json.dumps({"session_id": session, "cwd": str(self.root), **event}))
        process.stdin.close()
        return process


def path(n):
    return f"src/package_{n // 100}/module_{n}.py"


def line(n, method):
    return f"return send(a + {method}, [{n}])"


def memory(n, ties):
    """The oldest is the one that the prompt asks for, so that no brief holds it."""
    file, method = n // MEMORIES_A_FILE, METHODS_A_FILE - 1 - n % MEMORIES_A_FILE
    quote = {"file": path(file), "quote": line(file, method)}
    tie = quote if ties == "evidence" else f"{path(file)}::C{file}.f{method}"
    return {"body": guidance(n) if n else WANTED, ties: [tie]}


def cases(checkout):
    """Yield each case's name, its running process, and text that it must answer with."""
    yield (
        "`remember --input`",
        checkout.start(PUMICE, "remember", "--input", checkout.input),
        "Saved as",
    )
    checkout.time(PUMICE, "status")
    checkout.change()
    yield "first prompt", checkout.hook("a", PROMPT), WANTED
    checkout.forget_the_change()
    yield "session start", checkout.hook("b", START), "## Other memories"
    yield "prompt after it", checkout.hook("b", PROMPT), WANTED
    checkout.forget_the_change()
    with checkout.hook("c", START) as start:
        time.sleep(CUT_OFF_SECONDS)
        start.kill()
    yield "prompt after a start that was cut off", checkout.hook("c", PROMPT), WANTED
    held = checkout.memories - checkout.deleted * MEMORIES_A_FILE
    for command, proof in (("status", f'"eligible": {held}'), ("list", WANTED), ("review", "gone")):
        checkout.forget_the_change()
        yield f"`{command}`", checkout.start(PUMICE, command, "--json"), proof
    checkout.forget_the_change()
    client = McpClient(server := checkout.start(PUMICE, "mcp"))
    for tool, arguments in (("review", {}), ("recall", {"query": PROMPT["prompt"]})):
        answer = client.request("tools/call", {"name": tool, "arguments": arguments})
    if WANTED not in str(answer):
        sys.exit(f"The MCP server did not recall the memory: {answer}")
    yield "`mcp`, review and recall", server, ""


def finish(process):
    """Return a process's output, its seconds of processor time, and its peak megabytes."""
    with process:
        process.stdin.close()
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{process.args} failed:\n{output[-2000:]}")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return output, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--shrink", type=int, default=1, help="divide every count by this")
    options = parser.parse_args()
    print(
        "| Memories have | Case | Processor | Peak memory | Answered | Met |\n" + "|---" * 6 + "|"
    )
    met = []
    for ties in ("evidence", "anchors"):
        with tempfile.TemporaryDirectory(prefix="pumice-change-") as folder:
            for name, process, proof in cases(Checkout(Path(folder), ties, options.shrink)):
                output, seconds, megabytes = finish(process)
                met.append(proof in output and megabytes <= MAX_MEGABYTES)
                print(
                    f"| {ties} | {name} | {seconds:.1f} s | {megabytes:.0f} MB"
                    f" | {'yes' if proof in output else 'NO'} | {'yes' if met[-1] else 'NO'} |",
                    flush=True,
                )
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
