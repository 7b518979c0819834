"""One score from many signals: each is scaled by its spread among the candidates, then weighed."""

from collections.abc import Sequence
from math import log

import numpy as np

from pumice.ranking.periods import Period
from pumice.ranking.query import Query, Signals

# Weights are fitted by `bench/fit.py`. A spread never counts as less than its floor, or the
# least difference between two candidates would weigh as much as the greatest.
SIGNALS = {
    "keywords": (0.46, 0.3),
    "phrases": (0.13, 0.3),
    "title": (0.38, 0.1),
    "opening": (0.1, 0.3),
    "meaning": (0.28, 0.03),
    "lead": (0.2, 0.03),
    "passage": (0.28, 0.03),
    "window": (0.41, 0.03),
    # Most other signals include the title, so a negative weight offsets the double counting.
    "title overlap": (-0.29, 0.03),
    "brevity": (0.08, 0.5),
}
_SEMANTIC = ("meaning", "lead", "passage", "window", "title overlap")
_DATE_WEIGHT = 1.5
_EXACT_WEIGHT = 6.0
_LONGEST = 1e7


def scaled(candidates: Sequence[Signals], embedded: float) -> list[list[float]]:
    """Return a row for each candidate, with a column for each of SIGNALS."""
    rows = np.array(
        [
            (
                *(c.keywords.bm25, c.keywords.phrases, c.keywords.title, c.keywords.opening),
                *c.nearness[:5],
                log(_LONGEST / (len(c.entry.fields.body) + 50)),
            )
            for c in candidates
        ]
    )
    floors = np.array([floor for _, floor in SIGNALS.values()])
    trust = np.array([embedded if name in _SEMANTIC else 1.0 for name in SIGNALS])
    table: list[list[float]] = (rows * trust / np.hypot(rows.std(axis=0), floors)).tolist()
    return table


def fused(
    candidates: Sequence[Signals], query: Query, period: Period | None
) -> list[dict[str, float]]:
    """Return the parts of each candidate's score."""
    weights = [(name, weight) for name, (weight, _) in SIGNALS.items()]
    parts = [
        {name: weight * value for (name, weight), value in zip(weights, row, strict=True)}
        for row in scaled(candidates, query.embedded)
    ]
    for signals, candidate in zip(parts, candidates, strict=True):
        if exactness := candidate.keywords.names * candidate.keywords.coverage:
            # Whoever types an exact name wants that name, not something like it.
            signals["exact"] = _EXACT_WEIGHT * exactness**2
        if period is not None:
            signals["date"] = _DATE_WEIGHT * period.nearness(candidate.entry.date)
    return parts
