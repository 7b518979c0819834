"""Whether a match is relevant at all. Ranking cannot say: something always comes first."""

import re
from enum import Enum
from math import log

from pumice.ranking.analysis import IDENTIFIER, query_terms
from pumice.ranking.english import FILLER
lazy from pumice.ranking.query import Query, Signals

# A logistic model's log-odds, fitted by `bench/fit.py`, in the order of `features`.
# The size of the index counts for a little more than fitted, so that every size is 98% silent.
WEIGHTS = (19.07, 10.1, -0.86, 2.34, -0.92, -0.21, -1.83, 5.6)
_CUE_WEIGHTS = (5.0, -2.16)
# Sizes are capped at those it was fitted on, or a huge index would silence clear matches.
_LARGEST_FITTED = 1000
_MIN_PROMPT_WORDS = 2
_FOREIGN_COVERAGE = 0.05
_FOREIGN_PROMPT_BAR = 2.0
BEYOND_DOUBT = 4.0


class Gate(Enum):
    """The log-odds that one of the first matches needs, and that each of the others then needs."""

    SEARCH = (0.0, -1.0)
    RECALL = (1.0, 0.0)
    # For a large bank, whose client asks for a budget's worth of candidates to judge itself.
    BANK = (-1.0, -3.0)
    # A prompt's memory must also be needed, which is the harder test.
    PROMPT = (-1.0, -1.0)
    # For what a task may need later, once the files that it touches say more than its prompt did.
    LEANING = (-3.0, -3.0)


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
        match.has_cues * match.nearness.echo,
        match.has_cues,
    )


def relevance(query: Query, match: Signals) -> float:
    """Return the log-odds that the match is about what the query is about."""
    weighed = zip((*WEIGHTS, *_CUE_WEIGHTS), features(query, match), strict=True)
    odds = sum(weight * value for weight, value in weighed)
    coverage = match.keywords.coverage
    if query.foreign >= 0.5:
        # The embeddings say nothing of this script, so keywords alone decide.
        odds = log((coverage + 1e-3) / _FOREIGN_COVERAGE) + log(match.keywords.matched or 1)
    # Whatever holds every word of the query was asked for.
    return max(odds, Gate.RECALL.value[0]) if match.keywords.is_complete else odds


def is_asked_for(query: Query, match: Signals, odds: float, *, leads: bool) -> bool:
    """Tell whether a prompt brings this match, whatever its odds of being needed.

    It `leads` if it ranks first, or holds more of the prompt's words than any other.
    """
    if query.foreign >= 0.5:
        return odds >= _FOREIGN_PROMPT_BAR
    # A word that no memory has, as "often" in "how often is a payment retried?", rules none out.
    matched = match.keywords.matched
    if leads and odds >= 0 and matched == query.known_terms and 2 * matched > query.term_count:
        return True
    fields = match.entry.fields
    # The body's last line has the anchors, quotes and cues. A name that is only there, such as
    # `TypeError`, is seldom what a memory is about unless that memory leads the others.
    labels = fields.title + fields.body.rpartition("\n")[2] * leads
    return match.keywords.is_complete or any(f" {name} " in labels for name in query.rare_names)


def has_substance(prompt: str) -> bool:
    """Tell a prompt about something from "ok, continue"."""
    if re.search(IDENTIFIER, prompt):
        return True
    return len(set(query_terms(prompt)) - set(query_terms(FILLER))) >= _MIN_PROMPT_WORDS
