"""Measure `pumice serve` through Hindsight's API, on loopback.

First the `decisions` set, beside the Hindsight server at --hindsight if one is given. Then many
projects under concurrent clients. Exits 1 if a target is missed.

    python bench/server.py DATA [--hindsight URL] [--prepared FOLDER]
"""

import argparse
import http.client
import json
import random
import sys
import tempfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import fmean, median, quantiles
from typing import NamedTuple
from urllib.parse import urlsplit

from clients import HttpClient, pumice_server
from harness import NOUNS, guidance
from labelled import read_set
from retrieval import judge

CLIENTS = 8
RECALL_TARGET = 0.85
P95_TARGET_MS = 100


class Client(HttpClient):
    """Speaks to banks."""

    def call(self, method, route, body=None):
        return json.loads(self.fetch(method, f"v1/default/banks/{route}", body))

    def retain(self, bank, items, batch):
        for start in range(0, len(items), batch):
            self.call("POST", f"{bank}/memories", {"items": items[start : start + batch]})

    def recall(self, bank, query):
        """Return the milliseconds that it took, and the results."""
        start = time.perf_counter()
        body = {"query": query, "budget": "mid", "max_tokens": 4096}
        results = self.call("POST", f"{bank}/memories/recall", body)["results"]
        return (time.perf_counter() - start) * 1000, results


class Load(NamedTuple):
    times: list[float]
    errors: int
    per_second: float


class Figures(NamedTuple):
    recall: float
    p50: float
    load: Load


@contextmanager
def serving(home):
    """Yield the base URL, with a token in it, and the process."""
    with pumice_server(home) as (url, token, process):
        yield f"{url}/t/{token}", process


def under_load(url, questions, seconds):
    """Have each client ask (bank, query) pairs, one after another, until the time is up."""

    def ask(seed):
        chance, times, errors = random.Random(seed), [], 0
        with closing(Client(url)) as client:
            while time.perf_counter() < start + seconds:
                try:
                    times.append(client.recall(*chance.choice(questions))[0])
                except OSError, http.client.HTTPException:
                    errors += 1
                    client.close()
        return times, errors

    start = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        each, errors = zip(*pool.map(ask, range(CLIENTS)), strict=True)
    times = [ms for own in each for ms in own]
    return Load(times, sum(errors), len(times) / (time.perf_counter() - start))


def on_decisions(url, collections, options):
    banks = {f"bench-{uuid.uuid4().hex}": collection for collection in collections}
    queries = [(bank, query) for bank, collection in banks.items() for query in collection.queries]
    queries = random.Random(0).sample(queries, min(options.queries, len(queries)))
    with closing(Client(url)) as client:
        for bank, (notes, _) in banks.items():
            items = [{"content": f"{n.title}\n\n{n.body}", "document_id": n.id} for n in notes]
            client.retain(bank, items, batch=50)
        times, recalls = [], []
        for bank, query in queries:
            ms, results = client.recall(bank, query.text)
            found = dict.fromkeys(result["document_id"] for result in results)
            times.append(ms)
            recalls.append(judge(found, query.relevant)[0])
    load = under_load(url, [(bank, query.text) for bank, query in queries], options.seconds)
    with closing(Client(url)) as client:
        for bank in banks:
            client.call("DELETE", bank)
    return Figures(fmean(recalls), median(times), load)


def compare(scratch, options):
    """Print the figures of each server, and yield the targets that are missed."""

    def measure(name, url):
        recall, p50, load = figures = on_decisions(url, collections, options)
        print(f"| {name} | {recall:.3f} | {p50:.1f} ms | {load.per_second:.0f} | {load.errors} |")
        return figures

    collections = read_set(options.data / "retrieval" / "decisions")
    print(f"| Server | recall@5 | p50 | Requests/s, {CLIENTS} clients | Errors |\n{'|---' * 5}|")
    with serving(scratch / "decisions") as (url, _):
        ours = measure("Pumice", url)
    if ours.recall < RECALL_TARGET or ours.load.errors:
        yield f"recall@5 of {RECALL_TARGET} with no errors"
    if options.hindsight:
        theirs = measure("Hindsight", options.hindsight)
        if ours.p50 > theirs.p50 / 2:
            yield "half of Hindsight's latency"
        if ours.load.per_second < theirs.load.per_second * 2:
            yield "twice Hindsight's throughput"


def at_scale(home, options):
    """Print the figures for many projects, and yield the targets that are missed."""
    banks = [f"project-{n}" for n in range(options.projects)]
    chance = random.Random(0)
    questions = [
        (chance.choice(banks), "how is a {} handled by the {}?".format(*chance.sample(NOUNS, 2)))
        for _ in range(5000)
    ]
    with serving(home) as (url, _), closing(Client(url)) as client:
        for number, bank in enumerate(banks):
            held = client.call("GET", f"{bank}/memories/list?limit=0")["total"]
            wanted = range(number * 1_000_000, number * 1_000_000 + options.memories)
            client.retain(bank, [{"content": guidance(n)} for n in wanted[held:]], batch=1000)
    # A new process, so that the peak is that of serving.
    with serving(home) as (url, process):
        with closing(Client(url)) as client:
            first = [client.recall(bank, "when is an invoice retried?") for bank in banks]
        load = under_load(url, questions, options.seconds)
        peak = peak_memory(process)
    p95 = quantiles(load.times, n=20)[-1]
    print(
        f"\n{len(banks)} projects of {options.memories:,} memories, {CLIENTS} clients:"
        f" p50 {median(load.times):.0f} ms, p95 {p95:.0f} ms, {load.per_second:.0f} requests/s,"
        f" {load.errors} errors, peak memory {peak}."
        f" A project's first recall after a start: {median(ms for ms, _ in first):.0f} ms."
    )
    if p95 >= P95_TARGET_MS or load.errors or not all(results for _, results in first):
        yield f"answers at a p95 under {P95_TARGET_MS} ms with no errors"


def peak_memory(process):
    """Add up the peaks of the server's processes."""
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
    if not children.exists():
        return "not measured on this system"
    ids = [process.pid, *children.read_text(encoding="utf-8").split()]
    statuses = (Path(f"/proc/{id}/status").read_text(encoding="utf-8") for id in ids)
    return f"{sum(int(text.partition('VmHWM:')[2].split()[0]) for text in statuses) // 1024} MiB"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds retrieval/decisions/")
    parser.add_argument("--hindsight", metavar="URL", help="a Hindsight server on loopback")
    parser.add_argument("--prepared", type=Path, help="a folder to keep the many projects in")
    parser.add_argument("--queries", type=int, default=300, help="0 skips the decisions")
    parser.add_argument("--projects", type=int, default=100, help="0 skips the many projects")
    parser.add_argument("--memories", type=int, default=1000)
    parser.add_argument("--seconds", type=float, default=10)
    options = parser.parse_args()
    if options.hindsight and urlsplit(options.hindsight).hostname not in ("localhost", "127.0.0.1"):
        parser.error("--hindsight must be on loopback, as this puts it under load")
    misses = []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        if options.queries:
            misses += compare(Path(scratch), options)
        if options.projects:
            misses += at_scale((options.prepared or Path(scratch, "many")).absolute(), options)
    if misses:
        sys.exit(f"Missed: {'; '.join(misses)}")


if __name__ == "__main__":
    main()
