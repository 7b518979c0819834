"""Measure `Vault.search` on labelled sets, beside plain FTS5 BM25.

Each collection becomes a folder of notes whose file names say nothing. Exits 1 if mean recall@5
is under the target, or if a set is clearly below BM25.

    python bench/retrieval.py DATA
"""

import os
import re
import sqlite3
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import fmean

from labelled import sets_from_arguments

import pumice
from pumice.notes.frontmatter import write_properties
from pumice.ranking.english import STOP_WORDS

DEPTH = 10
TARGET = 0.845
# The least sampling error of one set's recall.
CLEARLY = 0.02


@contextmanager
def vault_search(notes):
    """Save the notes as a vault, and yield a function from a query to ids, best first."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        os.environ["PUMICE_HOME"] = str(Path(scratch, "home"))
        folder = Path(scratch, "vault")
        folder.mkdir()
        ids = {}
        for number, note in enumerate(notes):
            name = f"n{number:06}.md"
            ids[name] = note.id
            properties = write_properties({"title": note.title, "date": note.date})
            (folder / name).write_text(properties + note.body, encoding="utf-8")
        vault = pumice.Vault(folder)
        yield lambda query: [ids[hit.path] for hit in vault.search(query, limit=DEPTH).results]


@contextmanager
def plain_bm25(notes):
    """Do the same with FTS5 as it comes: Porter stems, and any word that is no stop word."""

    def search(query):
        # Quoted whole, an identifier with underscores would match only as a phrase.
        words = [word for word in re.findall(r"[^\W_]+", query.lower()) if word not in STOP_WORDS]
        expression = " OR ".join(f'"{word}"' for word in words) or '""'
        rows = db.execute("SELECT id FROM t(?) ORDER BY rank LIMIT ?", (expression, DEPTH))
        return [note for (note,) in rows]

    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE t USING fts5 (id UNINDEXED, title, body, tokenize=porter)")
        db.executemany("INSERT INTO t VALUES (?, ?, ?)", ((n.id, n.title, n.body) for n in notes))
        yield search


def judge(found, relevant):
    """Return one query's recall@5 and reciprocal rank."""
    ranks = [rank for rank, note in enumerate(found, 1) if note in relevant]
    return sum(rank <= 5 for rank in ranks) / len(relevant), 1 / ranks[0] if ranks else 0


def measure(engine, collections):
    """Return the mean recall@5 and reciprocal rank over one set."""
    results = []
    for notes, queries in collections:
        with engine(notes) as search:
            results += [judge(search(query.text), query.relevant) for query in queries]
    return means(results)


def means(rows):
    return [fmean(column) for column in zip(*rows, strict=True)]


def show(name, figures):
    print(f"{name:16}" + "".join(f"{figure:>15.3f}" for figure in figures), flush=True)


def main():
    sets = sets_from_arguments(__doc__)
    columns = ("Pumice R@5", f"Pumice MRR@{DEPTH}", "BM25 R@5", f"BM25 MRR@{DEPTH}")
    print(f"{'set':16}" + "".join(f"{column:>15}" for column in columns))
    rows, misses = [], []
    for name, collections in sets.items():
        ours, plain = measure(vault_search, collections), measure(plain_bm25, collections)
        rows.append(ours + plain)
        show(name, rows[-1])
        if ours[0] < plain[0] - CLEARLY:
            misses.append(f"{name} is clearly below BM25")
    show("mean", means(rows))
    if means(rows)[0] < TARGET:
        misses.append(f"mean recall@5 is under {TARGET}")
    if misses:
        sys.exit(f"Missed: {'; '.join(misses)}")


if __name__ == "__main__":
    main()
