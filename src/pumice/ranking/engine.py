"""The one ranking behind `recall` and `search`."""

from collections.abc import Iterator, Sequence
from datetime import date

from pumice.ranking.gate import Gate, has_substance, relevance
from pumice.ranking.index import Document, Filter, Match, SearchIndex, analyse
from pumice.ranking.keywords import overlap
lazy from pumice.ranking.fusion import fused
lazy from pumice.ranking.periods import Period, named_period
lazy from pumice.ranking.query import Query, Signals

__all__ = ["Gate", "ranked", "similar"]

BY_KEYWORD, BY_MEANING = 30, 12
_SHORTLIST = 12
_JUDGED_MATCHES = 3
_NEAR_OVERLAP, _NEAR_COSINE = 0.55, 0.7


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
    entry_bar, bar = gate.value
    yielded: set[tuple[int, str]] = set()
    depth = max(BY_KEYWORD, page + page // 2)
    period = named_period(text[:1000], date.today())
    # If keywords fill the page and one note has every term, a search by meaning seldom adds to it.
    is_plain = gate is Gate.SEARCH and period is None
    shortlist = query.shortlist(where, max(_SHORTLIST, page + page // 5)) if is_plain else []
    while query.term_count:
        scored = _scored(query, shortlist or _gathered(query, where, period, depth), period)
        odds = [relevance(query, candidate) for candidate, _ in scored]
        opened = bool(yielded) or any(value >= entry_bar for value in odds[:_JUDGED_MATCHES])
        passed = 0
        for (candidate, signals), value in zip(scored, odds, strict=True):
            shares_a_word = gate is Gate.SEARCH and candidate.keywords.matched
            if not (shares_a_word or value >= (bar if opened else entry_bar)):
                continue
            passed += 1
            if (name := (candidate.source, candidate.entry.key)) not in yielded:
                yielded.add(name)
                yield _match(query, candidate, signals)
        if shortlist:
            shortlist = []
        elif passed < depth * 2 // 3:
            return
        else:
            depth *= 6


def similar(index: SearchIndex, document: Document, limit: int = 5) -> list[Match]:
    """Return other documents that say nearly the same, or its opposite, nearest first."""
    if not index.totals().documents:
        return []
    ours, query = analyse(document), Query([index], f"{document.title} {document.body}")
    near = []
    for candidate in query.gather(Filter(), 2 * limit, 2 * limit):
        signals = {
            "overlap": overlap(ours, candidate.entry.fields) / _NEAR_OVERLAP,
            "meaning": candidate.nearness.cosine * query.embedded / _NEAR_COSINE,
        }
        if max(signals.values()) >= 1 and candidate.entry.key != document.key:
            near.append(Match(candidate.entry.key, sum(signals.values()), signals))
    return sorted(near, key=lambda match: (-match.score, match.key))[:limit]


def _match(query: Query, candidate: Signals, signals: dict[str, float]) -> Match:
    """Point to the passage with the most of the query's words, else to the nearest in meaning."""
    passage = query.scorer.best_passage(candidate.entry.fields)
    passage = max(candidate.nearness.best_run - 1, 0) if passage is None else passage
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


def _scored(
    query: Query, found: Sequence[Signals], period: Period | None
) -> list[tuple[Signals, dict[str, float]]]:
    if not found:
        return []
    scored = zip(found, fused(found, query, period), strict=True)
    return sorted(scored, key=lambda pair: (-sum(pair[1].values()), pair[0].entry.key))
