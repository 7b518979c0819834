"""A query's best notes and memories, in one ranking."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from pumice.notes.names import original_name
from pumice.ranking.engine import Gate, ranked
from pumice.ranking.excerpts import Excerpter
from pumice.ranking.index import Filter, Match
from pumice.search.memories import VisibleNote
from pumice.search.reach import Reach
from pumice.search.results import Found, SearchResult

# How far down the ranking the original of a conflict copy is looked for.
_LOOK_AHEAD = 200


class _Hit(NamedTuple):
    match: Match
    shown: VisibleNote


def search(reach: Reach, query: str, where: Filter, limit: int, explain: bool) -> Found:
    """Return what matches and is in reach. With no query, each source's newest come first."""
    indexes = [space.index.search for space in reach.memories.spaces]
    indexes += [place.notes.rows.search for place in reach.places]
    if query.strip():
        matches = ranked(indexes, query, where, Gate.SEARCH, limit)
    else:
        matches = (
            Match(key, 0.0, {}, source)
            for source, index in enumerate(indexes)
            for key in index.newest(where)
        )
    hits = _originals_first(reach, list(islice(_in_reach(reach, matches), limit)), matches)
    excerpter = Excerpter(query)
    results = [
        SearchResult(
            path=shown.path,
            title=shown.title,
            excerpt=excerpter.excerpt(shown.body, match.passage),
            score=round(match.score, 4),
            file=shown.file,
            memory=shown.memory,
            learned=shown.learned,
            signals=match.signals if explain else {},
        )
        for match, shown in hits[:limit]
    ]
    return Found(results, reach.diagnostics())


def _in_reach(reach: Reach, matches: Iterable[Match]) -> Iterator[_Hit]:
    included = set()
    for match in matches:
        position = match.source - len(reach.memories.spaces)
        if position < 0:
            shown = reach.memories.served(match.source, match.key)
        else:
            shown = reach.note(reach.places[position], match.key)
        # A record lies in two vaults once it is published, and two machines may save one memory.
        if shown and (identity := ("" if shown.memory else shown.path, shown.body)) not in included:
            included.add(identity)
            yield _Hit(match, shown)


def _originals_first(reach: Reach, hits: list[_Hit], rest: Iterator[Match]) -> list[_Hit]:
    """Put the original of each conflict copy before it, with its score, if that matches too."""
    copies = [hit for hit in hits if original_name(hit.match.key) != hit.match.key]
    wanted = {(match.source, original_name(match.key)) for match, _ in copies}
    if not wanted:
        return hits
    later = (match for match in islice(rest, _LOOK_AHEAD) if (match.source, match.key) in wanted)
    waiting = {(hit.match.source, hit.match.key): hit for hit in (*hits, *_in_reach(reach, later))}
    ordered = []
    for match, _ in hits:
        for key in (original_name(match.key), match.key):
            if hit := waiting.pop((match.source, key), None):
                ordered.append(hit._replace(match=hit.match._replace(score=match.score)))
    return ordered
