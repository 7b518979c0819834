"""Measure ranking on labelled sets, beside plain FTS5 BM25.

    python bench/retrieval.py DATA

DATA/retrieval/<set>/ holds `notes.jsonl` (id, title, body, collection) and `queries.jsonl`
(query, relevant, collection). A query is searched within its collection.
"""

import argparse
import json
import re
import sqlite3
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from statistics import fmean

from pumice.database import transaction
from pumice.search.english import STOP_WORDS
from pumice.search.index import SCHEMA, Document, SearchIndex

DEPTH = 50


def pumice(db, notes):
    """Index the notes with Pumice, and return a function from a query to ids, best first."""
    index = SearchIndex(db)
    with transaction(db):
        for statement in SCHEMA:
            db.execute(statement)
        index.put(Document(note["id"], note["title"], note["body"]) for note in notes)
    return lambda query: [match.key for match in index.rank(query, limit=DEPTH)]


def plain_bm25(db, notes):
    """Do the same with FTS5 as it comes: Porter stems, and any word that is no stop word."""
    with transaction(db):
        db.execute("CREATE VIRTUAL TABLE t USING fts5 (id UNINDEXED, title, body, tokenize=porter)")
        db.executemany("INSERT INTO t VALUES (:id, :title, :body)", notes)

    def search(query):
        words = sorted(set(re.findall(r"\w+", query.lower())) - STOP_WORDS)
        expression = " OR ".join(f'"{word}"' for word in words) or '""'
        rows = db.execute("SELECT id FROM t(?) ORDER BY rank LIMIT ?", (expression, DEPTH))
        return [note for (note,) in rows]

    return search


def by_collection(path):
    collections = defaultdict(list)
    with path.open(encoding="utf-8") as lines:
        for record in map(json.loads, lines):
            collections[record["collection"]].append(record)
    return collections


def judge(found, relevant):
    """Return one query's recall@5 and reciprocal rank."""
    ranks = [rank for rank, note in enumerate(found, 1) if note in relevant]
    return sum(rank <= 5 for rank in ranks) / len(relevant), 1 / ranks[0] if ranks else 0


def measure(engine, folder):
    """Return the mean recall@5 and reciprocal rank over one set."""
    notes = by_collection(folder / "notes.jsonl")
    results = []
    for collection, queries in by_collection(folder / "queries.jsonl").items():
        with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
            search = engine(db, notes[collection])
            results += [judge(search(query["query"]), set(query["relevant"])) for query in queries]
    return means(results)


def means(rows):
    return [fmean(column) for column in zip(*rows, strict=True)]


def show(name, figures):
    print(f"{name:16}" + "".join(f"{figure:>14.3f}" for figure in figures))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds retrieval/<set>/")
    data = parser.parse_args().data
    folders = sorted(path.parent for path in data.glob("retrieval/*/queries.jsonl"))
    if not folders:
        parser.error(f"{data} has no retrieval/<set>/queries.jsonl")
    columns = ("Pumice R@5", "Pumice MRR", "BM25 R@5", "BM25 MRR")
    print(f"{'set':16}" + "".join(f"{column:>14}" for column in columns))
    rows = []
    for folder in folders:
        rows.append(measure(pumice, folder) + measure(plain_bm25, folder))
        show(folder.name, rows[-1])
    show("mean", means(rows))


if __name__ == "__main__":
    main()
