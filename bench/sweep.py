"""Time every feature through each interface, in worlds of growing size.

Size 1 has 100 memories, 1,000 notes, 100 journal notes and a history of 10 revisions. CLI and hook
are new processes; Python, MCP and HTTP are warm. Exits 1 if anything grows faster than its world
between the two largest sizes, or if a command or a tool was left out.

    python bench/sweep.py [--sizes 1 10 100] [--rounds 3] [--only TEXT]
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import click
from features import FEATURES
from world import World

from pumice.cli.main import pumice

INTERFACES = ("cli", "python", "mcp", "hook", "http")
# Linear work still outgrows the processor's caches, and one run of it is noisy.
SLACK = 1.5
FLOOR = ("-c", "import json, sqlite3, numpy")


def milliseconds(world, feature, call):
    case = feature.prepare(world)
    world.reconnect_http()
    start = time.perf_counter()
    answer = call(world, case)
    elapsed = time.perf_counter() - start
    if getattr(case, "proof", "").lower() not in str(answer).lower():
        sys.exit(f"{feature.name} did not answer with {case.proof!r}:\n{str(answer)[:2000]}")
    return elapsed * 1000


def floor(world):
    start = time.perf_counter()
    world.run(sys.executable, "-P", *FLOOR)
    return (time.perf_counter() - start) * 1000


def measure(world, features, rounds):
    """Yield each row's name, its median time, and that of starting Python beside it."""
    for feature in features:
        for interface in INTERFACES:
            if call := getattr(feature, interface):
                if not feature.bulk:
                    milliseconds(world, feature, call)
                runs = range(1 if feature.bulk else rounds)
                times = [milliseconds(world, feature, call) for _ in runs]
                yield (feature.name, interface), median(times), min(floor(world), floor(world))


def left_out(world):
    """Return the commands and tools that no feature ran."""
    context, offered = click.Context(pumice), {f"tool {name}" for name in world.tools()}
    for name in pumice.list_commands(context):
        command = pumice.get_command(context, name)
        inner = command.list_commands(context) if isinstance(command, click.Group) else ()
        offered |= {f"{name} {subcommand}" for subcommand in inner} or {name}
    return sorted(offered - world.used)


def report(sizes, times, floors):
    """Print the table, and return the rows that grow too fast."""
    columns = ["Feature", "Through", *(f"Size {size}, ms" for size in sizes), "Starts", "Growth"]
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    allowed, misses = SLACK * sizes[-1] / sizes[-2:][0], []
    for row, figures in times.items():
        growth = figures[-1] / figures[-2:][0]
        cells = [*row, *(f"{ms:,.0f}" for ms in figures), f"{figures[-1] / floors:.2f}"]
        print(f"| {' | '.join(cells)} | {growth:.1f}x |")
        if growth > allowed:
            misses.append(f"{', '.join(row)} grows {growth:.1f}x, over {allowed:g}x")
    print(f"\nStarts is the largest size's time over that of `python -c {FLOOR[1]!r}`", end="")
    print(f", {floors:.0f} ms. Growth is between the two largest sizes.")
    return misses


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 10, 100])
    parser.add_argument("--rounds", type=int, default=3, help="runs of each feature")
    parser.add_argument("--only", default="", metavar="TEXT", help="features with this in the name")
    options = parser.parse_args()
    features = [feature for feature in FEATURES if options.only in feature.name]
    sizes, times = sorted(options.sizes), {}
    for size in sizes:
        scratch, floors = tempfile.TemporaryDirectory(ignore_cleanup_errors=True), []
        with scratch as folder, World(Path(folder).resolve(), size) as world:
            for row, ms, start in measure(world.open(), features, options.rounds):
                print(f"size {size}: {', '.join(row)}: {ms:,.0f} ms", file=sys.stderr)
                times.setdefault(row, []).append(ms)
                floors.append(start)
            missing = [] if options.only else left_out(world)
    misses = report(sizes, times, median(floors)) + [f"{name} is not timed" for name in missing]
    if misses:
        sys.exit("\n".join(["Missed:", *misses]))


if __name__ == "__main__":
    main()
