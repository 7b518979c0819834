"""The one ranking behind `recall` and `search`."""

from collections.abc import Iterator, Sequence
from datetime import date

from pumice.ranking.gate import BEYOND_DOUBT, Gate, has_substance, is_asked_for, relevance
from pumice.ranking.index import Filter, Match, SearchIndex
lazy from pumice.ranking.fusion import fused
lazy from pumice.ranking.need import CROWD, Scored, by_need
lazy from pumice.ranking.periods import Period, named_period
lazy from pumice.ranking.query import Query, Signals
lazy from pumice.ranking.similar import similar

__all__ = ["Gate", "ranked", "similar"]

BY_KEYWORD, BY_MEANING = 30, 12
_SHORTLIST = 12
_JUDGED_MATCHES = 3


def ranked(
    indexes: Sequence[SearchIndex],
    text: str,
    where: Filter,
    gate: Gate = Gate.SEARCH,
    page: int = 10,
) -> Iterator[Match]:
    """Yield matches, best first, for as long as the caller asks: any number may be withheld."""
    if (gate is Gate.PROMPT and not has_substance(text)) or not any(
        i.totals().documents for i in indexes
    ):
        return
    query = Query(indexes, text)
    yielded: set[tuple[int, str]] = set()
    depth = max(BY_KEYWORD, page + page // 2)
    period = named_period(text[:1000], date.today())
    # If keywords fill the page and one note has every term, a search by meaning seldom adds to it.
    is_plain = gate is Gate.SEARCH and period is None
    shortlist = query.shortlist(where, max(_SHORTLIST, page + page // 5)) if is_plain else []
    while query.term_count:
        scored = best_first(query, shortlist or _gathered(query, where, period, depth), period)
        passed = list(_passing(query, scored, gate, is_open=bool(yielded)))
        for candidate, signals in passed:
            if (name := (candidate.source, candidate.entry.key)) not in yielded:
                yielded.add(name)
                yield _match(query, candidate, signals)
        if shortlist:
            shortlist = []
        elif len(passed) < depth * 2 // 3:
            return
        else:
            depth *= 6


def _passing(query: Query, scored: list[Scored], gate: Gate, *, is_open: bool) -> Iterator[Scored]:
    """Yield the candidates that the gate lets through, in the order for its caller."""
    needs = [False] * len(scored)
    if gate not in (Gate.SEARCH, Gate.BANK):
        scored, needs = by_need(query, scored)
    odds = [relevance(query, match) for match, _ in scored]
    entry_bar, bar = gate.value
    is_open |= any(value >= entry_bar for value in odds[:_JUDGED_MATCHES])
    fullest = max((match for match, _ in scored), key=lambda m: m.keywords.coverage, default=None)
    # Of dozens that all answer a question, none stands out, and yet silence would be wrong.
    is_tied = 2 * sum(value >= BEYOND_DOUBT for value in odds) >= min(len(odds), CROWD)
    for place, (match, signals) in enumerate(scored):
        passes = odds[place] >= (bar if is_open else entry_bar)
        if gate is Gate.PROMPT:
            passes &= needs[place]
            leads = place == 0 or match is fullest
            passes |= is_asked_for(query, match, odds[place], leads=leads)
            passes |= leads and is_tied and odds[place] >= BEYOND_DOUBT
        elif gate in (Gate.SEARCH, Gate.LEANING):
            passes |= match.keywords.matched > 0
        elif len(scored) >= CROWD:
            # To stand out among a few says nothing, but among many it makes up for a weak match.
            passes |= needs[place] and odds[place] >= Gate.PROMPT.value[0]
        if passes:
            yield match, signals


def _match(query: Query, candidate: Signals, signals: dict[str, float]) -> Match:
    """Point to the passage with the most of the query's words, else to the nearest in meaning."""
    passage = query.scorer.best_passage(candidate.entry.fields)
    if passage is None:
        # The runs after the last passage are cues, which are never shown.
        run = candidate.nearness.best_run
        passage = run - 1 if 0 < run <= candidate.entry.fields.body.count("\n") else 0
    return Match(candidate.entry.key, sum(signals.values()), signals, candidate.source, passage)


def _gathered(query: Query, where: Filter, period: Period | None, depth: int) -> list[Signals]:
    found = query.gather(where, depth, depth * BY_MEANING // BY_KEYWORD)
    if period is not None and not (where.since or where.until):
        dated = where._replace(since=period.first.isoformat(), until=period.last.isoformat())
        found += query.gather(dated, BY_MEANING, BY_MEANING)
        found = list(
            {(candidate.source, candidate.entry.key): candidate for candidate in found}.values()
        )
    return found


def best_first(query: Query, found: Sequence[Signals], period: Period | None) -> list[Scored]:
    """Return the candidates in order, each with the parts of its score."""
    if not found:
        return []
    scored = zip(found, fused(found, query, period), strict=True)
    return sorted(scored, key=lambda pair: (-sum(pair[1].values()), pair[0].entry.key))
