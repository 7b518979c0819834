"""Getting memories back: by question, by file, or all of them."""

import os
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from math import inf
from typing import NamedTuple

from pumice.code.anchors import Anchor, parse_target
from pumice.errors import InvalidAnchor, InvalidInput
from pumice.memory import describe
from pumice.memory.abridge import within_room
from pumice.memory.by_file import about_lines, applying_to
from pumice.memory.earlier_projects import reminders
from pumice.memory.results import Recalled
from pumice.memory.text import recalled_text
from pumice.notes.dates import checked_day
from pumice.privacy.fence import overhead
from pumice.ranking.engine import Gate, ranked
from pumice.ranking.index import Filter, Match
from pumice.records.model import KINDS
from pumice.records.reasons import Reason
from pumice.records.verdict import Verdict
from pumice.workspace.time_limit import in_time, seconds_left
from pumice.workspace.workspace import Workspace
lazy from pumice.memory.instructions import is_loaded
lazy from pumice.workspace.verdict_cache import all_verdicts, cached_verdicts, moved_memories

_FILE_RANKING_DEPTH = 100
_PEOPLE_FIRST_DEPTH = 100


class Question(NamedTuple):
    """What to recall. With no query, the newest come first."""

    query: str = ""
    file: str = ""
    where: Filter = Filter()
    limit: int | None = None
    budget: int | None = None
    explain: bool = False
    gate: Gate = Gate.RECALL
    among: Sequence[str] | None = None
    """The memories to choose from, in order, where the caller has found them already."""
    only_news: bool = False
    """Leave out what the host has read in its own instruction files."""


def recall(space: Workspace, question: Question) -> Recalled:
    """Return the best memories that hold in this checkout, and name relevant ones that do not."""
    limit = space.setting("recall.limit") if question.limit is None else question.limit
    if limit < 1:
        raise InvalidInput(f"A limit of {limit} leaves room for nothing", hint="Give 1 or more.")
    served: dict[tuple[str, ...], tuple[Verdict, Match]] = {}
    held_back: list[Verdict] = []
    for match in _people_first(space, _candidates(space, question, limit), limit):
        verdict = space.verdict(match.key)
        if verdict is None or verdict.reason == Reason.RETIRED:
            continue
        if verdict.reason:
            held_back.append(verdict)
            continue
        if question.only_news and is_loaded(space, verdict):
            continue
        # Two machines may each have saved the same guidance.
        revision = verdict.revision
        title = "" if revision.auto_title else revision.title
        served.setdefault((title, revision.body, revision.key, revision.value), (verdict, match))
        if len(served) == limit:
            break
    hits = describe.hits(space, [verdict for verdict, _ in served.values()])
    results = [
        hit._replace(score=round(match.score, 4), signals=match.signals if question.explain else {})
        for hit, (_, match) in zip(hits, served.values(), strict=True)
    ]
    named = [describe.withheld(verdict) for verdict in held_back[:limit]]
    recalled = Recalled(results, named, space.diagnostics())
    return within_budget(recalled, question.budget, question.query or question.file)


def list_memories(space: Workspace, *, retired: bool = False) -> Recalled:
    """Return every memory of the project, and the personal ones."""
    verdicts = [v for v in all_verdicts(space) if retired or v.reason != Reason.RETIRED]
    results = describe.hits(space, [verdict for verdict in verdicts if not verdict.reason])
    named = [describe.withheld(verdict) for verdict in verdicts if verdict.reason]
    return Recalled(results, named, space.diagnostics(), reminders=reminders(space))


def within_budget(recalled: Recalled, budget: int | None, query: str) -> Recalled:
    """Abridge, then drop, the items that an agent's text of this size has no room for."""
    if budget is None:
        return recalled
    if len(recalled_text(recalled).text.encode()) > budget:
        room = budget - overhead()
        recalled = recalled._replace(results=within_room(recalled.results, query, room))
    kept = set(recalled_text(recalled, budget).kept)
    results = [hit for n, hit in enumerate(recalled.results) if n in kept]
    named = [w for n, w in enumerate(recalled.withheld, len(recalled.results)) if n in kept]
    omitted = len(recalled.results) + len(recalled.withheld) - len(results) - len(named)
    return Recalled(results, named, recalled.diagnostics, omitted)


def make_filter(kind: str, tags: Sequence[str], since: str, until: str) -> Filter:
    """Check the narrowing options that recall and search share."""
    if kind and kind not in KINDS:
        raise InvalidInput(f"There is no kind {kind!r}", hint=f"Use {', '.join(KINDS)}.")
    return Filter(kind, tuple(tags), since and checked_day(since), until and checked_day(until))


def anchored_to(space: Workspace, path: str) -> list[str]:
    """Return the memories anchored in this file or folder, under today's name or an earlier one."""

    def is_within(file: str) -> bool:
        return path == "." or f"{file}/".startswith(f"{path}/")

    root, found = space.project.checkout.root, []
    paths: dict[str, list[str]] = {}
    for anchored, ref in space.index.handles("anchor"):
        paths.setdefault(anchored, []).append(ref)
    elsewhere = sorted(moved_memories(space))
    for anchored, refs in paths.items():
        if is_within(anchored):
            found += refs
        elif not os.path.lexists(f"{root}/{anchored}"):
            elsewhere += refs
    for ref in in_time(dict.fromkeys(elsewhere)):
        verdict = space.verdict(ref)
        if verdict and any(is_within(check.tie.path) for check in verdict.code.checks):
            found.append(ref)
    return list(dict.fromkeys(found))


def relative_path(space: Workspace, file: str) -> str:
    if (path := space.sources.relative(file, space.start)) is None:
        root = space.project.checkout.root if not space.is_served else "the project"
        raise InvalidInput(f"{file} is outside the checkout", hint=f"Name a file in {root}.")
    return path


def _candidates(space: Workspace, question: Question, limit: int) -> Iterable[Match]:
    search, query, where = space.index.search, question.query, question.where
    if question.among is not None:
        return (Match(ref, 0.0, {}) for ref in in_time(question.among))
    if not question.file:
        if query.strip():
            return in_time(ranked([search], query, where, question.gate, limit))
        return (Match(ref, 0.0, {}) for ref in search.newest(where))
    if seconds_left() == inf:
        # Code may have come here from a file that remains. A hook makes do with what is known.
        cached_verdicts(space)
    target = _target_in(question.file)
    refs = concerning(space, path := relative_path(space, target.path))
    # On a server, the order would tell a token where the owner's symbols lie.
    if (target.symbol or target.lines) and not space.is_served:
        rows = space.sources.lines_of(target._replace(path=path))
        lines = [range(rows[0], rows[-1] + 1)] if rows else []
        refs = list(dict.fromkeys([*about_lines(space, refs, path, lines), *refs]))
    if refs and where != Filter():
        allowed = set(search.newest(where))
        refs = [ref for ref in refs if ref in allowed]
    matches = {ref: Match(ref, 0.0, {}) for ref in refs}
    if query.strip() and len(matches) > 1:
        best = islice(ranked([search], query, where, page=_FILE_RANKING_DEPTH), _FILE_RANKING_DEPTH)
        matches |= {match.key: match for match in best if match.key in matches}
    return sorted(matches.values(), key=lambda match: -match.score)


def _people_first(space: Workspace, matches: Iterable[Match], limit: int) -> Iterable[Match]:
    """Put what agents learned, and nobody kept, after what people decided."""
    learned = set(space.index.find("state", "learned"))
    if not (learned := learned.difference(space.index.find("state", "pinned"))):
        return matches
    rest = iter(matches)
    first = list(islice(rest, max(limit, _PEOPLE_FIRST_DEPTH)))
    ordered = sorted(first, key=lambda match: match.key in learned)
    # The best answer of all keeps the last place, or no question could reach it.
    if first and first[0].score and ordered.index(first[0]) >= limit > 1:
        ordered.remove(first[0])
        ordered.insert(limit - 1, first[0])
    return chain(ordered, rest)


def _target_in(target: str) -> Anchor:
    """A file may be given as an anchor is, with a symbol or lines."""
    try:
        return parse_target(target)
    except InvalidAnchor:
        return Anchor(target)


def concerning(space: Workspace, path: str) -> list[str]:
    """Return the memories that are tied to a file, apply to it or name it."""
    parts = path.split("/")
    names = ("/".join(parts[start:]) for start in range(len(parts)))
    mentions = [ref for name in names for ref in space.index.find("mention", name)]
    return list(dict.fromkeys([*anchored_to(space, path), *applying_to(space, path), *mentions]))
