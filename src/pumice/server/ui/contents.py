"""What each page shows. Nothing here knows of HTTP."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pumice.memory import describe
from pumice.memory.handoffs import described, open_files
from pumice.memory.recall import Question, make_filter, recall
from pumice.memory.results import Change
from pumice.memory.review import review_item, review_learned
from pumice.memory.status import show
from pumice.ranking.gate import Gate
from pumice.records.model import digest_of
from pumice.records.reasons import NEEDS_REVIEW, Reason
from pumice.server.ui.sessions import session_files, session_note
from pumice.workspace.lookup import find
from pumice.workspace.verdict_cache import cached_verdicts, in_review
from pumice.workspace.workspace import Workspace

Content = dict[str, Any]
PAGE_SIZE = 25
# Ranking depends on how many are asked for, so every page of a search asks for the same number.
_MATCHES = 200


class PageQuery(NamedTuple):
    """What a page's URL asks for."""

    id: str = ""
    q: str = ""
    kind: str = ""
    retired: str = ""
    side: str = ""
    """The revision whose text the editor starts from."""
    page: int = 1


class Paging(NamedTuple):
    number: int
    last: int
    total: int

    def of[T](self, items: Sequence[T]) -> Sequence[T]:
        return items[(self.number - 1) * PAGE_SIZE : self.number * PAGE_SIZE]


def frame(space: Workspace) -> Content:
    """Return what surrounds every page of a project."""
    return {"has_code": space.has_code, "name": space.project.id, "notices": space.diagnostics()}


def memories(space: Workspace, query: PageQuery) -> Content:
    where = make_filter(query.kind, (), "", "")
    if query.q.strip():
        found = recall(space, Question(query.q, where=where, limit=_MATCHES, gate=Gate.SEARCH))
        matches = [*found.withheld, *found.results]
        paging = _paging(matches, query)
        return {"rows": paging.of(matches), "paging": paging}
    of_kind = set(space.index.search.newest(where)) if query.kind else None
    cached = cached_verdicts(space)
    listed = [
        ref
        for ref, reason, _ in cached
        if (reason == Reason.RETIRED) == bool(query.retired) and (of_kind is None or ref in of_kind)
    ]
    paging = _paging(listed, query)
    verdicts = list(filter(None, map(space.verdict, paging.of(listed))))
    hits = iter(describe.hits(space, [verdict for verdict in verdicts if not verdict.reason]))
    rows = [describe.withheld(verdict) if verdict.reason else next(hits) for verdict in verdicts]
    waiting = sum(verdict.reason in NEEDS_REVIEW for verdict in cached)
    return {"rows": rows, "paging": paging, "waiting": waiting}


def memory(space: Workspace, query: PageQuery) -> Content:
    shown, item = show(space, query.id), review_item(space, find(space, query.id).verdict)
    texts = [side for side in shown.history if side.status == "active"]
    chosen = [side for side in texts if side.id == query.side]
    current = [side for side in texts if side.current]
    start = next(reversed(chosen or current or texts), None)
    return {"shown": shown, "item": item, "start": start}


def review(space: Workspace, query: PageQuery) -> Content:
    waiting = in_review(space)
    paging = _paging(waiting, query)
    # Each diff costs a call to git, so only this page's are made.
    return {"items": [review_item(space, v) for v in paging.of(waiting)], "paging": paging}


def learned(space: Workspace, query: PageQuery) -> Content:
    items = review_learned(space).items
    paging = _paging(items, query)
    return {"items": paging.of(items), "paging": paging}


def handoffs(space: Workspace, query: PageQuery) -> Content:
    files = open_files(space)
    paging = _paging(files, query)
    return {"handoffs": [described(space, found) for found in paging.of(files)], "paging": paging}


def sessions(space: Workspace, query: PageQuery) -> Content:
    files = session_files(space)
    paging = _paging(files, query)
    return {"sessions": [session_note(*found) for found in paging.of(files)], "paging": paging}


def changes_digest(changes: Sequence[Change]) -> str:
    """Name the state of the code that a page showed."""
    return digest_of(*map(str, changes))


def _paging(items: Sequence[object], query: PageQuery) -> Paging:
    last = max(1, -(-len(items) // PAGE_SIZE))
    return Paging(min(query.page, last), last, len(items))
