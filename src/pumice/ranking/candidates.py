"""Which documents are worth scoring, found with bounded work however large the index is."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate

# FTS5 scores every row that matches, so this is what a query's time depends on.
_SCORED_ROWS = 3000
_COMMON_TERMS = 6
# A term that most documents hold has no weight in FTS5's score, so scoring more rows tells nothing.
_WEIGHTLESS_ROWS, _WEIGHTLESS_TERMS = 400, 3


def candidates(
    db: sqlite3.Connection,
    holders: Mapping[str, int],
    condition: str,
    values: Sequence[bytes],
    limit: int,
    documents: int,
) -> list[int]:
    """Return the ids of promising documents that meet the condition: `limit` at most.

    `holders` maps each term to the number of documents that hold it, rarest first.
    """
    join = f"CROSS JOIN search_documents ON id = search_text.rowid AND {condition}" * bool(values)
    statement = f"""
        SELECT found FROM (
            SELECT search_text.rowid AS found, bm25(search_text, 4, 2, 1) AS cost
            FROM search_text {join}
            WHERE search_text MATCH ? ORDER BY search_text.rowid DESC LIMIT ?
        ) ORDER BY cost, found DESC LIMIT ?"""
    found: dict[int, None] = {}
    for expression, scored in dict(_attempts(holders, documents)).items():
        rows = db.execute(statement, [*values, expression, max(limit, scored), limit])
        found.update((row, None) for (row,) in rows)
        if len(found) >= limit:
            break
    return list(found)[:limit]


def _attempts(holders: Mapping[str, int], documents: int) -> Iterator[tuple[str, int]]:
    """Yield each FTS5 query to try, with the most rows that it may score."""
    weighty = {term: count for term, count in holders.items() if 2 * count < documents}
    if weighty == holders or sum(holders.values()) <= _SCORED_ROWS:
        yield from ((expression, _SCORED_ROWS) for expression in _expressions(holders))
        return
    yield from ((expression, _SCORED_ROWS) for expression in _expressions(weighty))
    weightless = [(term, count) for term, count in holders.items() if term not in weighty]
    rest = _expressions(dict(weightless[:_WEIGHTLESS_TERMS]))
    yield from ((expression, _WEIGHTLESS_ROWS) for expression in rest)
    yield _any(f'"{term}"' for term, _ in weightless), _WEIGHTLESS_ROWS


def _expressions(holders: Mapping[str, int]) -> Iterator[str]:
    """Yield FTS5 queries, from the most telling to the one that every match meets."""
    terms = [f'"{term}"' for term in holders]
    affordable = sum(rows <= _SCORED_ROWS for rows in accumulate(holders.values()))
    rare, common = terms[:affordable], terms[affordable : affordable + _COMMON_TERMS]
    if rare and common:
        # Only the rare terms admit a document, but the common ones count towards its place.
        yield f"{_any(rare)} AND {_any(rare + common)}"
    if common:
        # A broad query scores only the newest rows, so narrower ones go first to reach old notes.
        yield f"title : ({' AND '.join(common)})"
    if len(common) > 1:
        yield " AND ".join(common)
    if terms:
        yield _any(terms)


def _any(terms: Iterable[str]) -> str:
    return f"({' OR '.join(terms)})"
