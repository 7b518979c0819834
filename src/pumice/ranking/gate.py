"""Whether a match is relevant at all. Ranking cannot say: something always comes first."""

import re
from enum import Enum
from math import log

from pumice.ranking.analysis import query_terms
from pumice.ranking.english import FILLER
lazy from pumice.ranking.query import Query, Signals

# A logistic model's log-odds, fitted by `bench/fit.py`, in the order of `features`.
# The size of the index counts for a little more than fitted, so that every size is 98% silent.
_WEIGHTS = (19.07, 10.1, -0.86, 2.34, -0.92, -0.21, -1.83, 5.6)
# Sizes are capped at those it was fitted on, or a huge index would silence clear matches.
_LARGEST_FITTED = 1000
_MIN_PROMPT_WORDS = 2
_FOREIGN_COVERAGE = 0.05


class Gate(Enum):
    """The log-odds that one of the first matches needs, and that each of the others then needs."""

    SEARCH = (0.0, -1.0)
    RECALL = (1.0, 0.0)
    # For a large bank, whose client asks for a budget's worth of candidates to judge itself.
    BANK = (-1.0, -3.0)
    PROMPT = (2.0, 1.5)


def features(query: Query, match: Signals) -> tuple[float, ...]:
    """Include the sizes: among more or longer documents, one looks near by chance more often."""
    return (
        match.nearness.cosine,
        match.nearness.window_match,
        match.keywords.coverage,
        log(1 + match.keywords.matched),
        log(min(query.documents, _LARGEST_FITTED)),
        log(query.term_count),
        log(len(match.entry.fields.body) + 200),
        1.0,
    )


def relevance(query: Query, match: Signals) -> float:
    """Return the log-odds that the match is about what the query is about."""
    odds = sum(w * value for w, value in zip(_WEIGHTS, features(query, match), strict=True))
    coverage = match.keywords.coverage
    if query.foreign >= 0.5:
        # The embeddings say nothing of this script, so keywords alone decide.
        odds = log((coverage + 1e-3) / _FOREIGN_COVERAGE) + log(match.keywords.matched or 1)
    # Whatever holds every word of the query was asked for.
    return max(odds, Gate.RECALL.value[0]) if match.keywords.is_complete else odds


def has_substance(prompt: str) -> bool:
    """Tell a prompt about something from "ok, continue"."""
    if re.search(r"[A-Za-z]{2}[_/.][A-Za-z]{2}|[a-z]{2}[A-Z][a-z]|`\w", prompt):
        return True
    return len(set(query_terms(prompt)) - set(query_terms(FILLER))) >= _MIN_PROMPT_WORDS
