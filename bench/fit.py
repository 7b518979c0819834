"""Fit the weights in search/fusion.py and search/gate.py, one set of each for all the data.

python bench/fit.py DATA
"""

import random
import sqlite3
from contextlib import closing, contextmanager
from itertools import islice

import numpy as np
from gate import (
    EVERYDAY,
    SIZES,
    at_most,
    labelled_trials,
    lines_of,
    memory_projects,
    memory_trials,
    other_genre,
)
from labelled import sets_from_arguments

from pumice.ranking import engine, fusion, gate
from pumice.ranking.index import SCHEMA, Document, Filter, SearchIndex
from pumice.ranking.query import Query
from pumice.system.database import transaction

SEED = 2  # not the seed that gate.py samples with
RIDGE = 0.01


@contextmanager
def candidates_in(notes):
    """Yield a function from a query's text to the query and its candidates."""

    def gather(text):
        query = Query([index], text)
        return query, query.gather(Filter(), engine.BY_KEYWORD, engine.BY_MEANING)

    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        with transaction(db):
            for statement in SCHEMA:
                db.execute(statement)
            index = SearchIndex(db)
            index.put(Document(note.id, note.title, note.body) for note in notes)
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


def fit_gate(groups):
    """Logistic regression, with each group's hits and misses counting the same."""
    parts = [part for group in groups for part in group]
    features = np.concatenate(parts)
    labels = np.concatenate([np.full(len(part), 1.0 - n % 2) for n, part in enumerate(parts)])
    shares = np.concatenate([np.full(len(part), 1 / len(part)) for part in parts])
    weights, ridge = np.zeros(features.shape[1]), RIDGE / 10
    for _ in range(15):
        odds = 1 / (1 + np.exp(-features @ weights))
        gradient = (shares * (odds - labels)) @ features + ridge * weights
        hessian = (features.T * shares * odds * (1 - odds)) @ features
        weights -= np.linalg.solve(hessian + ridge * np.eye(len(weights)), gradient)
    return weights


def gate_groups(sets):
    rng, groups = random.Random(SEED), {}
    for size in SIZES:
        for name, collections in sets.items():
            trials = labelled_trials(collections, size, rng)
            groups[name, size] = gate_cases(trials, other_genre(name, sets), rng)
        everyday = lines_of("unrelated.txt")[:EVERYDAY]
        groups["memories", size] = gate_cases(memory_trials(memory_projects(), size), everyday, rng)
    return groups


def main():
    sets = sets_from_arguments(__doc__)
    weights = fit_ranking([rankings(collections) for collections in sets.values()])
    print("fusion:", dict(zip(fusion.SIGNALS, weights.round(2).tolist(), strict=True)))
    print("gate:", tuple(fit_gate(list(gate_groups(sets).values())).round(2).tolist()))


if __name__ == "__main__":
    main()
