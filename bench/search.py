"""Time search on a real vault beside qmd's keyword mode, or on generated vaults of growing size.

DATA holds obsidian-hub.tar.xz. Each tool has a scratch home, and they take turns on the same
queries. Neither needs a network; on Linux, `unshare -rn` before the command takes it away.
Exits 1 on a missed target. Needs Linux or macOS, which report a child's peak memory.

    python bench/search.py DATA [--qmd PATH]
    python bench/search.py DATA --scale [NOTES ...]
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import ExitStack, closing
from itertools import cycle, islice
from pathlib import Path
from statistics import median, quantiles

from clients import McpClient
from harness import PUMICE

from pumice.notes.frontmatter import split_note

ARCHIVE = "obsidian-hub.tar.xz"
SEED = 1
QUERY_WORDS = (1, 2, 3, 5, 8, 15)
COLD_QUERIES = 18
WARM_QUERIES = 240
WARM_UP = 12
FIRST_INDEXES = 3
SIZES = (10_000, 100_000)
# A file this new may change again within its timestamp, so a careful indexer reads it twice.
SETTLE_SECONDS = 3
RATIO = 0.5
P95_MS = 50
PEAK_MB = 500
GROWTH = 1.5


class Tool:
    """A program with a home of its own, to be used on one vault."""

    def __init__(self, program, vault, scratch):
        self.program, self.vault = program, vault
        self.home = tempfile.mkdtemp(dir=scratch)
        # npm puts a command beside the Node that installed it.
        path = os.pathsep.join([str(program.parent), os.environ["PATH"]])
        self.environment = {"PATH": path, "HOME": self.home, "PUMICE_HOME": f"{self.home}/pumice"}
        self.peak_mb = 0

    def start(self, *arguments):
        return subprocess.Popen(
            [self.program, *arguments],
            cwd=self.home,
            env=self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )

    def finish(self, process):
        """Return the rest of the process's output, and note its peak memory."""
        with process:
            process.stdin.close()
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args, output)
        self.peak_mb = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
        return output

    def run(self, *arguments):
        return self.finish(self.start(*arguments))


class Pumice(Tool):
    def index(self):
        self.search("plugin")

    def search(self, query):
        output = self.run("search", query, "--vault", self.vault, "--limit", "10", "--json")
        return json.loads(output)["results"]

    def serve(self):
        self.run("config", "set", "search.include", self.vault)
        return self.start("mcp")

    def tool_call(self, query):
        return {"name": "search", "arguments": {"query": query}}


class Qmd(Tool):
    def index(self):
        self.run("collection", "add", self.vault, "--name", "v")

    def search(self, query):
        return json.loads(self.run("search", query, "-n", "10", "--json"))

    def serve(self):
        return self.start("mcp")

    def tool_call(self, query):
        searches = [{"type": "lex", "query": query}]
        return {"name": "query", "arguments": {"searches": searches, "limit": 10, "rerank": False}}


class Session:
    """A tool's MCP server."""

    def __init__(self, tool):
        self.tool, self.client = tool, McpClient(tool.serve())

    def close(self):
        self.tool.finish(self.client.server)

    def search(self, query):
        """Tell whether the answer names a note."""
        return ".md" in str(self.client.request("tools/call", self.tool.tool_call(query)))


def timed(function, *arguments):
    """Return the milliseconds that a call took, and its result."""
    start = time.perf_counter()
    result = function(*arguments)
    return (time.perf_counter() - start) * 1000, result


def race(searchers, queries):
    """Return each searcher's times. Turns in shuffled order spread other load evenly."""
    rng, outcomes = random.Random(SEED), {searcher: [] for searcher in searchers}
    for query in queries:
        for searcher in rng.sample(searchers, len(searchers)):
            outcomes[searcher].append(timed(searcher.search, query))
    times = []
    for searcher, results in outcomes.items():
        # The queries are quotations, so a tool that finds little is fast for the wrong reason.
        answered = sum(bool(found) for _, found in results)
        if answered < len(queries) * 0.8:
            sys.exit(f"{type(searcher).__name__} answered {answered} of {len(queries)} queries")
        times.append([milliseconds for milliseconds, _ in results])
    return times


def warm_times(tools, queries):
    with ExitStack() as stack:
        sessions = [stack.enter_context(closing(Session(tool))) for tool in tools]
        return [times[WARM_UP:] for times in race(sessions, queries)]


def paragraphs_of(vault):
    """Return the distinct paragraphs that a reader sees, so that boilerplate counts once."""
    found = set()
    for path in vault.rglob("*.md"):
        _, body = split_note(path.read_text(encoding="utf-8", errors="replace"))
        visible = re.sub(r"(?s)%%.*?%%|<!--.*?-->|```.*?```", "", body)
        found.update(part.strip() for part in visible.split("\n\n"))
    return sorted(found - {""})


def quotations(paragraphs, number, rng):
    """Return runs of words from the vault: qmd finds only notes that have every word."""
    prose = re.compile(r"(?<!\S)[A-Za-z]+(?: [A-Za-z]+)*(?![^\s.,])")
    runs = [run.lower().split() for text in paragraphs for run in prose.findall(text)]
    pools = {length: [run for run in runs if len(run) >= length] for length in QUERY_WORDS}
    queries = {}
    for length in islice(cycle(QUERY_WORDS), number):
        query = ""
        # No query comes twice, as a cache would answer it, and each has a word of some substance.
        while query in queries or not re.search(r"\w{6}", query):
            words = rng.choice(pools[length])
            start = rng.randrange(len(words) - length + 1)
            query = " ".join(words[start : start + length])
        queries[query] = None
    return list(queries)


def recombine(paragraphs, size, folder, rng):
    """Write `size` distinct notes of three to eight paragraphs, a thousand to a folder."""
    for number, title in enumerate(rng.choices(quotations(paragraphs, 3000, rng), k=size)):
        path = folder / f"{number // 1000:03}" / f"{number:06}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        body = "\n\n".join(rng.sample(paragraphs, rng.randint(3, 8)))
        path.write_text(f"# {title} {number}\n\n{body}\n", encoding="utf-8")


def compare(programs, vault, queries, scratch):
    """Print the median times on the real vault, and return the misses."""
    time.sleep(SETTLE_SECONDS)
    indexing = []
    for _ in range(FIRST_INDEXES):
        tools = [kind(program, vault, scratch) for kind, program in programs.items()]
        indexing.append([timed(tool.index)[0] for tool in tools])
    rows = {
        "first index": zip(*indexing, strict=True),
        "cold search": race(tools, queries[:COLD_QUERIES]),
        "warm search": warm_times(tools, queries),
    }
    print(f"{'median ms':12}" + "".join(f"{tool.program.name:>10}" for tool in tools))
    misses = []
    for name, times in rows.items():
        ours, *peers = medians = [median(column) for column in times]
        ratios = "".join(f"   ratio {ours / peer:.2f}, target {RATIO}" for peer in peers)
        print(f"{name:12}" + "".join(f"{figure:>10.1f}" for figure in medians) + ratios)
        misses += [f"{name} is over {RATIO} of qmd's" for peer in peers if ours > peer * RATIO]
    return misses


def scale(program, sizes, paragraphs, queries, scratch):
    """Print the costs at each size, and return the misses."""
    columns = ("notes", "index ms/note", "warm p50 ms", "warm p95 ms", "indexer MB", "server MB")
    print("".join(f"{column:>15}" for column in columns))
    misses, costs = [], []
    for size in sorted(sizes):
        tool = Pumice(program, scratch / f"notes-{size}", scratch)
        recombine(paragraphs, size, tool.vault, random.Random(SEED + size))
        time.sleep(SETTLE_SECONDS)
        costs.append(timed(tool.index)[0] / size)
        indexer_mb = tool.peak_mb
        [times] = warm_times([tool], queries)
        p95 = quantiles(times, n=20)[-1]
        figures = (costs[-1], median(times), p95, indexer_mb, tool.peak_mb)
        print(f"{size:>15,}" + "".join(f"{figure:>15.2f}" for figure in figures), flush=True)
        limits = {
            "index time a note, against the smallest vault,": (costs[-1] / costs[0], GROWTH),
            "warm p95 in ms": (p95, P95_MS),
            "peak memory in MB": (max(indexer_mb, tool.peak_mb), PEAK_MB),
        }
        misses += [
            f"{size:,} notes: {name} is {figure:.1f}, over {limit}"
            for name, (figure, limit) in limits.items()
            if figure > limit
        ]
    return misses


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help=f"the folder that holds {ARCHIVE}")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--qmd", type=Path, help="qmd's command, with Node 22 beside it or on PATH")
    mode.add_argument("--scale", type=int, nargs="*", metavar="NOTES", help=f"default: {SIZES}")
    arguments = parser.parse_args()
    for path in (arguments.data / ARCHIVE, arguments.qmd):
        if path and not path.is_file():
            parser.error(f"{path} is not a file")
    return arguments


def main():
    arguments = parse_arguments()
    programs = {Pumice: Path(PUMICE)}
    if arguments.qmd:
        programs[Qmd] = arguments.qmd.absolute()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        vault = scratch / "vault"
        with tarfile.open(arguments.data / ARCHIVE) as archive:
            archive.extractall(vault, filter="data")
        paragraphs = paragraphs_of(vault)
        queries = quotations(paragraphs, WARM_UP + WARM_QUERIES, random.Random(SEED))
        if arguments.scale is None:
            misses = compare(programs, vault, queries, scratch)
        else:
            misses = scale(programs[Pumice], arguments.scale or SIZES, paragraphs, queries, scratch)
    if misses:
        sys.exit("\n".join(["Missed:", *misses]))


if __name__ == "__main__":
    main()
