"""Which of a project's memories a task needs, when many of them are about its subject."""

from collections.abc import Sequence
from math import log

from pumice.ranking.query import Query, Signals

Scored = tuple[Signals, dict[str, float]]
"""A candidate, with the parts of its score."""

# A logistic model's log-odds, fitted by `bench/fit.py`.
WEIGHTS = {
    "above the crowd": 0.43,
    "below the best": 0.18,
    "shared words": 1.55,
    "echo": 4.8,
    "no cues": 0.99,
    "few rivals": 2.71,
    "length": 0.53,
    "bias": -7.91,
}
# These tell one memory from another, and so are parts of its score.
_OWN = ("shared words", "echo", "no cues")
CROWD = 12
_LONGEST_FITTED = 40
# The log-odds that a prompt's first memory needs. One that comes later needs more, and so does one
# without cues, for which the model is wrong more often.
_BAR, _LATER, _UNCUED = -1.8, 0.9, 0.4


def features(query: Query, scored: Sequence[Scored]) -> list[dict[str, float]]:
    """Return each candidate's values for WEIGHTS, given the candidates best first."""
    scores = [sum(parts.values()) for _, parts in scored]
    crowd = scores[:CROWD]
    return [
        {
            "above the crowd": score - sum(crowd) / len(crowd),
            "below the best": score - scores[0],
            "shared words": log(1 + match.keywords.bm25 / query.greatest_rarity),
            "echo": match.nearness.echo * query.embedded,
            # Cues give a memory more chances to match, which one without them is not blamed for.
            "no cues": not match.has_cues,
            "few rivals": 1 / len(crowd),
            "length": log(min(query.term_count, _LONGEST_FITTED)),
            "bias": 1.0,
        }
        for (match, _), score in zip(scored, scores, strict=True)
    ]


def by_need(query: Query, scored: Sequence[Scored]) -> tuple[list[Scored], list[bool]]:
    """Put the most needed first, and say of each if it is worth giving unasked."""
    slope = WEIGHTS["above the crowd"] + WEIGHTS["below the best"]
    weighed = []
    for (match, parts), values in zip(scored, features(query, scored), strict=True):
        own = {name: WEIGHTS[name] * values[name] / slope for name in _OWN}
        odds = sum(WEIGHTS[name] * value for name, value in values.items())
        weighed.append((odds, match, parts | own))
    weighed.sort(key=lambda row: -row[0])
    return [(match, parts) for _, match, parts in weighed], [
        odds >= _BAR + _LATER * (place > 0) + _UNCUED * (not match.has_cues)
        for place, (odds, match, _) in enumerate(weighed)
    ]
