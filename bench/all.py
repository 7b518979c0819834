"""Run every benchmark in turn, and exit 1 if any of them misses a target."""

import argparse
import subprocess
import sys
from pathlib import Path


def commands(data, qmd, hindsight):
    yield from (["sweep.py"], ["latency.py"], ["journal.py"], ["importing.py"], ["anchors.py"])
    yield from (["large_change.py"], ["check.py"])
    if data:
        yield from (["replay.py", data], ["replay_prompts.py", data])
        yield from (["retrieval.py", data], ["gate.py", data], ["search.py", data, "--scale"])
        yield ["search.py", data, *["--qmd", qmd] * bool(qmd)]
        yield ["server.py", data, *["--hindsight", hindsight] * bool(hindsight)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="the folder with the labelled sets and the real vault")
    parser.add_argument("--qmd", help="qmd's command")
    parser.add_argument("--hindsight", help="the URL of a Hindsight server on loopback")
    options = parser.parse_args()
    missed = []
    for script, *arguments in commands(**vars(options)):
        print(f"\n## {(name := ' '.join([script, *arguments]))}\n", flush=True)
        if subprocess.call([sys.executable, Path(__file__).with_name(script), *arguments]):
            missed.append(name)
    for name in (name for name, given in vars(options).items() if not given):
        print(f"Left out: what needs {name.upper()}. See docs/benchmarks.md.")
    if missed:
        sys.exit(f"Missed a target, or failed: {'; '.join(missed)}")


if __name__ == "__main__":
    main()
