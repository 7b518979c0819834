"""Does the relevance gate keep true hits, and stay silent when nothing is relevant?

    found        queries with a relevant note in the first five, with no gate
    kept         of those, the ones whose note passes recall's gate
    off-topic    silence of that gate on queries from the other genre, technical or everyday
    contentless  silence of the hooks' gate on prompts like "ok, continue"

Each is measured on whole collections and on projects of 1, 2 and 10 notes. Exits 1 if, at any size,
the mean of the labelled sets or the model-labelled memories in bench/data, with their cues, miss a
target. For the memories, each style of query is also shown, and silence on coding prompts that
concern none.

    python bench/gate.py DATA
"""

import math
import random
import sqlite3
import sys
from collections import defaultdict
from contextlib import closing, contextmanager
from itertools import cycle, islice, product
from pathlib import Path
from statistics import fmean
from types import SimpleNamespace

from labelled import Collection, Note, Query, read_rows, sets_from_arguments

from pumice.ranking.engine import Gate, ranked
from pumice.ranking.index import SCHEMA, Document, Filter, SearchIndex
from pumice.records.memory_text import default_title
from pumice.system.database import transaction

DATA = Path(__file__).with_name("data")
TARGETS = {"kept": 0.90, "off-topic": 0.98, "contentless": 0.90}
# Even `Gate.SEARCH` drops weak matches, which would then not count as lost.
UNGATED = SimpleNamespace(value=(-math.inf, -math.inf))
SHARES = ("found", *TARGETS)
STYLES = ("question", "paraphrase", "task")
CONVERSATIONAL = {"locomo_session", "longmemeval_s"}
# unrelated.txt has this many everyday questions, and then its coding prompts.
EVERYDAY = 40
WHOLE = "all"
SIZES = (WHOLE, 10, 2, 1)
SEED = 1
SAMPLE = 100
WHOLE_COLLECTIONS = 20
SMALL_PROJECTS = 50


def lines_of(name):
    return (DATA / name).read_text(encoding="utf-8").splitlines()


def memory_projects(*, cued):
    projects = defaultdict(lambda: Collection([], []))
    for number, row in enumerate(read_rows(DATA / "memories.jsonl")):
        note = Note(str(number), default_title(row["body"]), row["body"])
        note = note._replace(cues=tuple(row["when"]) if cued else ())
        notes, queries = projects[row["project"]]
        notes.append(note)
        for text, style in zip(row["queries"], STYLES, strict=True):
            queries.append(Query(text, frozenset([note.id]), style))
    return list(projects.values())


def at_most(count, items, rng):
    return rng.sample(items, min(count, len(items)))


def project_around(query, notes, size, rng):
    """Return `size` of the notes, of which exactly one is relevant to the query."""
    wanted = rng.choice([note for note in notes if note.id in query.relevant])
    others = [note for note in notes if note.id not in query.relevant]
    return Collection([wanted, *at_most(size - 1, others, rng)], [query])


def labelled_trials(collections, size, rng):
    if size == WHOLE:
        chosen = at_most(WHOLE_COLLECTIONS, collections, rng)
        each = SAMPLE // len(chosen)
        return [Collection(notes, at_most(each, queries, rng)) for notes, queries in chosen]
    asked = [(query, notes) for notes, queries in collections for query in queries]
    return [project_around(*pair, size, rng) for pair in at_most(SMALL_PROJECTS, asked, rng)]


def memory_trials(projects, size):
    """Deal every memory, with its queries, into projects of the size."""
    notes = [note for project in projects for note in project.notes]
    queries = [query for project in projects for query in project.queries]
    step = len(notes) if size == WHOLE else size
    hands = (notes[start : start + step] for start in range(0, len(notes), step))
    return [
        Collection(hand, [q for q in queries if any(note.id in q.relevant for note in hand)])
        for hand in hands
    ]


def document_of(note):
    return Document(note.id, note.title, note.body, date=note.date, cues=note.cues)


@contextmanager
def index_of(documents):
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        with transaction(db):
            for statement in SCHEMA:
                db.execute(statement)
            index = SearchIndex(db)
            index.put(documents)
        yield index


@contextmanager
def indexed(notes):
    """Yield a function from a query and a gate to the first five ids."""

    def first_five(query, gate):
        return {match.key for match in islice(ranked([index], query, Filter(), gate=gate), 5)}

    with index_of(map(document_of, notes)) as index:
        yield first_five


def measure(trials, noise, rng):
    """Return each share. `noise` maps a share's name to prompts that deserve silence."""
    outcomes = defaultdict(list)
    supply = {name: cycle(at_most(SAMPLE, prompts, rng)) for name, prompts in noise.items()}
    for notes, queries in trials:
        with indexed(notes) as first_five:
            for text, relevant, category in queries:
                hits = relevant & first_five(text, UNGATED)
                outcomes["found"].append(bool(hits))
                if hits:
                    kept = bool(hits & first_five(text, Gate.RECALL))
                    outcomes["kept"].append(kept)
                    outcomes[f"kept: {category}"].append(kept)
            for name, prompts in supply.items():
                gate = Gate.PROMPT if name == "contentless" else Gate.RECALL
                for prompt in islice(prompts, math.ceil(SAMPLE / len(trials))):
                    outcomes[name].append(not first_five(prompt, gate))
    # A share with no cases is 0, so an engine that finds nothing does not pass.
    return defaultdict(float, {name: fmean(results) for name, results in outcomes.items()})


def other_genre(name, sets):
    return [
        query.text
        for other, collections in sets.items()
        if (other in CONVERSATIONAL) != (name in CONVERSATIONAL)
        for collection in collections
        for query in collection.queries
    ]


def show(name, size, shares, columns=SHARES):
    figures = "".join(f"{shares[column]:>{len(column) + 3}.1%}" for column in columns)
    print(f"{name:16}{size:>5}{figures}", flush=True)


def heading(columns):
    print(f"\n{'':16}notes" + "".join(f"   {column}" for column in columns))


def misses_of(name, size, shares):
    return [
        f"{name}, {size} notes: {share} is {shares[share]:.1%}, under {target:.0%}"
        for share, target in TARGETS.items()
        if shares[share] < target
    ]


def judge_labelled(sets, rng):
    misses = []
    for size in SIZES:
        heading(SHARES)
        rows = []
        for name, collections in sets.items():
            noise = {
                "off-topic": other_genre(name, sets),
                "contentless": lines_of("contentless.txt"),
            }
            rows.append(measure(labelled_trials(collections, size, rng), noise, rng))
            show(name, size, rows[-1])
        mean = {share: fmean(row[share] for row in rows) for share in SHARES}
        show("mean", size, mean)
        misses += misses_of("labelled sets", size, mean)
    return misses


def judge_memories(rng):
    unrelated = lines_of("unrelated.txt")
    noise = {
        "off-topic": unrelated[:EVERYDAY],
        "other coding": unrelated[EVERYDAY:],
        "contentless": lines_of("contentless.txt"),
    }
    columns = (*SHARES, *(f"kept: {style}" for style in STYLES), "other coding")
    heading(columns)
    misses = []
    for cued, size in product((False, True), SIZES):
        shares = measure(memory_trials(memory_projects(cued=cued), size), noise, rng)
        show("with cues" if cued else "without cues", size, shares, columns)
        misses += misses_of("memories with cues", size, shares) if cued else []
    return misses


def main():
    sets = sets_from_arguments(__doc__)
    if not all(other_genre(name, sets) for name in sets):
        sys.exit("Off-topic queries need both a technical set and a conversational one")
    misses = judge_labelled(sets, random.Random(SEED)) + judge_memories(random.Random(SEED))
    if misses:
        sys.exit("\n".join(["\nMissed:", *misses]))


if __name__ == "__main__":
    main()
