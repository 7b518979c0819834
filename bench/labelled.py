"""Labelled sets: collections of notes, and queries that name their relevant notes.

DATA/retrieval/<set>/ holds `notes.jsonl` (id, title, body, collection, and perhaps date) and
`queries.jsonl` (query, relevant, category, collection). A query is searched within its collection.
"""

import argparse
import json
import sys
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple


class Note(NamedTuple):
    id: str
    title: str
    body: str
    date: str = ""
    cues: tuple[str, ...] = ()


class Query(NamedTuple):
    text: str
    relevant: frozenset[str]
    category: str


class Collection(NamedTuple):
    notes: list[Note]
    queries: list[Query]


def data_from_arguments(description):
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds retrieval/<set>/")
    return parser.parse_args().data


def sets_from_arguments(description):
    """Return the collections of each set in the folder that the command line names."""
    data = data_from_arguments(description)
    folders = sorted(path.parent for path in data.glob("retrieval/*/queries.jsonl"))
    if not folders:
        sys.exit(f"{data} has no retrieval/<set>/queries.jsonl")
    return {folder.name: read_set(folder) for folder in folders}


def read_set(folder):
    collections = defaultdict(lambda: Collection([], []))
    for row in read_rows(folder / "notes.jsonl"):
        note = Note(row["id"], row["title"], row["body"], row.get("date") or "")
        collections[row["collection"]].notes.append(note)
    for row in read_rows(folder / "queries.jsonl"):
        query = Query(row["query"], frozenset(row["relevant"]), row["category"])
        collections[row["collection"]].queries.append(query)
    return [collection for collection in collections.values() if collection.queries]


def read_rows(path):
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]
