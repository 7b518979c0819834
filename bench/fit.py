"""Fit the weights in ranking/fusion.py, gate.py and need.py, one set of each for all the data.

The last two build on the first. Each project's prompts are then judged with weights for need.py
that were fitted on the other projects only.

python bench/fit.py DATA
"""

import random
from contextlib import contextmanager
from itertools import islice, product

import numpy as np
from gate import (
    DATA,
    EVERYDAY,
    SIZES,
    at_most,
    document_of,
    index_of,
    labelled_trials,
    lines_of,
    memory_projects,
    memory_trials,
    other_genre,
)
from labelled import data_from_arguments, read_rows, sets_from_arguments
from replay_prompts import Task, shares_of
from replayed import sources_in

from pumice.ranking import engine, fusion, gate, need
from pumice.ranking.index import Document, Filter
from pumice.ranking.query import Query

SEED = 2  # not the seed that gate.py samples with
RIDGE = 0.01
CUED = {"cues": 1.0, "no cues": 0.0, "mixed": 0.5}


@contextmanager
def candidates_in(notes):
    """Yield a function from a query's text to the query and its candidates."""

    def gather(text):
        query = Query([index], text)
        return query, query.gather(Filter(), engine.BY_KEYWORD, engine.BY_MEANING)

    with index_of(map(document_of, notes)) as index:
        yield gather


def rankings(collections):
    """Return, for each query, the scaled signals and each candidate's share of the answer."""
    lists = []
    for notes, queries in collections:
        with candidates_in(notes) as gather:
            for text, relevant, _ in queries:
                query, found = gather(text)
                shares = [(match.entry.key in relevant) / len(relevant) for match in found]
                if found:
                    lists.append((np.array(fusion.scaled(found, query.embedded)), np.array(shares)))
    return lists


def fit_ranking(sets):
    """Newton's method on the softmax loss, with each set counting the same."""
    weights = np.zeros(sets[0][0][0].shape[1])
    for step in range(8):
        gradient, hessian = RIDGE * weights, RIDGE * np.eye(len(weights))
        for lists in sets:
            for signals, shares in lists:
                odds = np.exp((scores := signals @ weights) - scores.max())
                odds /= odds.sum()
                centred = signals - odds @ signals
                share = 1 / len(lists) / len(sets)
                gradient -= share * shares @ centred
                hessian += share * shares.sum() * (centred.T * odds) @ centred
        weights -= np.linalg.solve(hessian, gradient) * (0.5 if step < 3 else 1)
    return weights


def gate_cases(trials, off_topic, rng):
    """Return the gate's features for relevant matches, and for the best of off-topic queries."""
    hits, misses = [], []
    for notes, queries in trials:
        with candidates_in(notes) as gather:
            noise = [(text, None) for text in at_most(1 + 200 // len(trials), off_topic, rng)]
            for text, relevant, *_ in (*queries, *noise):
                query, found = gather(text)
                scores = fusion.fused(found, query, None) if found else []
                order = sorted(range(len(found)), key=lambda n: -sum(scores[n].values()))
                best = [found[n] for n in order[: 5 if relevant else 1]]
                best = [match for match in best if not relevant or match.entry.key in relevant]
                cases = hits if relevant else misses
                cases += [gate.features(query, match) for match in islice(best, 1)]
    return np.array(hits), np.array(misses)


def logistic(features, labels, shares, ridge, known=0.0):
    """Return the weights of a logistic regression, on top of log-odds that are already known."""
    weights = np.zeros(features.shape[1])
    for _ in range(15):
        odds = 1 / (1 + np.exp(-features @ weights - known))
        gradient = (shares * (odds - labels)) @ features + ridge * weights
        hessian = (features.T * shares * odds * (1 - odds)) @ features
        weights -= np.linalg.solve(hessian + ridge * np.eye(len(weights)), gradient)
    return weights


def fit_gate(groups, settled=()):
    """Fit the weights after the settled ones, with each group's hits and misses counting alike."""
    parts = [part for group in groups for part in group]
    features = np.concatenate(parts)
    labels = np.concatenate([np.full(len(part), 1.0 - n % 2) for n, part in enumerate(parts)])
    shares = np.concatenate([np.full(len(part), 1 / len(part)) for part in parts])
    known, unknown = np.hsplit(features, [len(settled)])
    return logistic(unknown, labels, shares, RIDGE / 10, known @ np.array(settled))


def gate_groups(sets):
    rng, groups = random.Random(SEED), {}
    for size in SIZES:
        for name, collections in sets.items():
            trials = labelled_trials(collections, size, rng)
            groups[name, size] = gate_cases(trials, other_genre(name, sets), rng)
        groups["memories", size] = memory_cases(size, rng, cued=False)
    return groups


def memory_cases(size, rng, *, cued):
    trials = memory_trials(memory_projects(cued=cued), size)
    return gate_cases(trials, lines_of("unrelated.txt")[:EVERYDAY], rng)


def documents_of(memories, cued, rng):
    """Return the memories as they are indexed once saved, with cues for this share of them."""
    return [
        Document(
            memory["key"],
            memory["title"],
            memory["text"],
            tags=tuple(memory["tags"]),
            paths=(*dict.fromkeys(item["file"] for item in evidence), *memory["anchors"]),
            properties=" ".join(item["quote"] for item in evidence),
            cues=tuple(memory["when"]) if rng.random() < cued else (),
        )
        for memory in memories
        for evidence in [memory.get("evidence", [])]
    ]


def prompt_trials(folder, rng):
    """Yield a project's documents with its prompts: all of them, and then a few for each prompt."""
    memories, prompts = read_rows(folder / "memories.jsonl"), read_rows(folder / "prompts.jsonl")
    for cued in CUED.values():
        yield documents_of(memories, cued, rng), prompts
    for size, row in product(SIZES[1:], prompts):
        hand = rng.sample(memories, len(memories))
        # By chance alone, a project of one or two would hardly ever have what a prompt needs.
        if rng.random() < 0.5:
            hand.insert(0, hand.pop(np.argmax([m["key"] in row["relevant"] for m in hand])))
        yield documents_of(hand[:size], CUED["mixed"], rng), [row]


def need_cases(folder, rng):
    """Return a row for each of a prompt's best candidates: its features, and if it is relevant."""
    cases = []
    for documents, prompts in prompt_trials(folder, rng):
        with index_of(documents) as index:
            for row in prompts:
                query = Query([index], row["prompt"])
                found = query.gather(Filter(), engine.BY_KEYWORD, engine.BY_MEANING)
                best = engine.best_first(query, found, None)[: need.CROWD]
                for (match, _), values in zip(best, need.features(query, best), strict=True):
                    cases.append([*values.values(), match.entry.key in row["relevant"]])
    return np.array(cases, float)


def fit_need(cases):
    rows = np.concatenate(cases)
    weights = logistic(rows[:, :-1], rows[:, -1], 1.0, RIDGE)
    return dict(zip(need.WEIGHTS, weights.round(2).tolist(), strict=True))


def tasks_of(folder, cued):
    """Yield what each prompt brings, straight from the engine."""
    documents = documents_of(read_rows(folder / "memories.jsonl"), cued, random.Random(SEED))
    with index_of(documents) as index:
        for row in read_rows(folder / "prompts.jsonl"):
            prompted, first = (
                {m.key for m in islice(engine.ranked([index], row["prompt"], Filter(), how), limit)}
                for how, limit in ((gate.Gate.PROMPT, 3), (gate.Gate.RECALL, 1))
            )
            yield Task(set(row["relevant"]), prompted, first, prompted)


def fit_and_check_need(groups):
    rng = random.Random(SEED)
    cases = {folder: need_cases(folder, rng) for folders in groups.values() for folder in folders}
    print("need:", fit_need(list(cases.values())))
    for (name, folders), way in product(groups.items(), CUED):
        tasks = []
        for folder in folders:
            need.WEIGHTS |= fit_need([rows for other, rows in cases.items() if other != folder])
            tasks += tasks_of(folder, CUED[way])
        shares = list(shares_of(tasks).items())[:-1]
        print(f"{name}, {way}:", ", ".join(f"{figure} {share:.1%}" for figure, share in shares))


def main():
    sets = sets_from_arguments(__doc__)
    weights = fit_ranking([rankings(collections) for collections in sets.values()])
    print("fusion:", dict(zip(fusion.SIGNALS, weights.round(2).tolist(), strict=True)))
    weights = fit_gate(list(gate_groups(sets).values()))[: len(gate.WEIGHTS)]
    print("gate:", tuple(weights.round(2).tolist()))
    cued = [memory_cases(size, random.Random(SEED), cued=True) for size in SIZES]
    print("gate, for cues:", tuple(fit_gate(cued, gate.WEIGHTS).round(2).tolist()))
    replayed = sources_in(data_from_arguments(__doc__))
    fit_and_check_need({"replayed": replayed, "ours": sorted(DATA.glob("projects/*"))})


if __name__ == "__main__":
    main()
