"""A project as a bank, read from: which project a bank is, and what it recalls and lists."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from typing import Literal, NamedTuple

from pumice.bank_api.retain import parts_of, stored_tags
from pumice.code.identity.project import valid_id
from pumice.code.identity.remotes import normalise_remote
from pumice.errors import InvalidInput
from pumice.memory import describe
from pumice.memory.abridge import LONG_BYTES, trimmed
from pumice.memory.text import titled
from pumice.privacy.credentials import redact
from pumice.privacy.disguises import defused
from pumice.privacy.fence import printable
from pumice.ranking.analysis import query_terms
from pumice.ranking.engine import Gate, ranked
from pumice.ranking.excerpts import Excerpter
from pumice.ranking.index import Filter
from pumice.records.model import LEARNED_LABEL, PERSONAL, Revision
from pumice.records.verdict import Verdict
from pumice.workspace.verdict_cache import cached_verdicts
from pumice.workspace.workspace import Workspace

TagsMatch = Literal["any", "all", "any_strict", "all_strict", "exact"]
Effort = Literal["low", "mid", "high"]
TagTest = Callable[[Collection[str]], bool]

_MOST_MATCHES = {"low": 5, "mid": 10, "high": 100}
# tsforge asks for 800 tokens and cuts its brief at 2,400 characters, so nothing is cut.
_BYTES_A_TOKEN = 3
_MOST_PASSED_OVER = 20
# In a smaller bank, the wider gate would answer one unrelated query in ten.
_LARGE_BANK = 300
_WHAT_IS_KEPT = "decisions decided conventions memories remember know knowledge overview context"
_NO_SUBJECT = """
    all agreed architecture architectural best codebase code current design durable earlier
    engineering everything existing facts far general give important key lasting latest list made
    main major most new newest notes past prefer previous prior product project recent relevant repo
    repository rules show stable summarise summarize summary team technical tell
"""


class Unit(NamedTuple):
    """A memory, with the text that a bank's client is given."""

    revision: Revision
    text: str
    labels: str = ""
    """The end of the text, which says how far to trust it."""


def project_of(bank: str, known: Callable[[], Collection[str]]) -> str:
    """Return the project that a bank id names. `known` gives the ids of the existing ones."""
    if (name := bank.strip().removeprefix("tsforge:")) == bank.strip():
        return valid_id(name)
    if name.startswith("path:") and name not in (ids := known()):
        # tsforge hashes the root's real path as Pumice does, but keeps more digits.
        start = f"local:{name.removeprefix('path:')[:12]}/"
        name = next((id for id in ids if id.startswith(start)), name)
    elif "/" in name:
        name = normalise_remote(f"https://{name}")
    return valid_id(name)


def storable_id(project_id: str) -> str:
    """Refuse a new project's id if it holds a credential, as a folder would be named after it."""
    if redact(project_id).kinds:
        raise InvalidInput("The project's id holds a credential", hint="Choose another id.")
    return project_id


def tag_test(tags: Sequence[str], match: TagsMatch = "any") -> TagTest:
    """Return whether a memory's tags pass. The plain `any` and `all` let the untagged through."""
    wanted = set(stored_tags(tags))

    def passes(has: Collection[str]) -> bool:
        if match == "exact":
            return wanted == set(has)
        if not wanted or not has:
            return not wanted or not match.endswith("strict")
        return wanted <= set(has) if match.startswith("all") else not wanted.isdisjoint(has)

    return passes


def recall(
    space: Workspace, query: str, passes: TagTest, max_tokens: int, effort: Effort
) -> list[Unit]:
    """Return the best memories that fit. A query with no subject gets the current ones."""
    if not query.strip():
        raise InvalidInput("The query is empty", hint="Ask a question, or list the bank.")
    if _asks_for_an_overview(query):
        verdicts, most = _overview(space), max_tokens
    else:
        search = space.index.search
        gate = Gate.BANK if search.totals().documents >= _LARGE_BANK else Gate.RECALL
        matches = ranked([search], query, Filter(), gate)
        verdicts, most = (space.verdict(match.key) for match in matches), _MOST_MATCHES[effort]
    found: dict[str, Unit] = {}
    room, passed_over = max_tokens * _BYTES_A_TOKEN, 0
    for unit in units(space, verdicts, passes):
        if _size(unit) > room and len(unit.revision.body.encode()) > LONG_BYTES:
            unit = _abridged(unit, query, room)
        if (size := _size(unit)) > room:
            passed_over += 1
        elif unit.text not in found:
            found[unit.text], room = unit, room - size
        if len(found) + passed_over >= most or passed_over == _MOST_PASSED_OVER:
            break
    return _kept_apart(list(found.values()))


def listed(
    space: Workspace, passes: TagTest, containing: str = "", document: str = ""
) -> list[Unit]:
    """Return the memories that hold, newest first; those of one document in its order."""
    return _containing(units(space, _within(space, document), passes), containing)


def listed_page(space: Workspace, page: slice) -> tuple[list[Unit], int]:
    """Return a part of the whole list, and its length, without judging the rest."""
    verdicts = (v for v in cached_verdicts(space) if not v.ref.startswith(f"{PERSONAL}/"))
    refs = [ref for ref, reason, _ in verdicts if not reason]
    return _containing(units(space, map(space.verdict, refs[page]), tag_test(())), ""), len(refs)


def withheld(space: Workspace, passes: TagTest, containing: str, document: str) -> list[Unit]:
    """Like `listed`, for those that do not hold: each is its title and the reason, not its text."""
    found = (
        Unit(verdict.revision, _as_data(f"{describe.title(verdict)} (withheld: {verdict.reason})"))
        for verdict in _within(space, document)
        if verdict.reason and verdict.versions and passes(verdict.revision.tags)
    )
    return _containing(found, containing)


def units(space: Workspace, verdicts: Iterable[Verdict | None], passes: TagTest) -> Iterator[Unit]:
    """Describe those of the memories that hold, belong to the project, and pass."""
    for verdict in verdicts:
        if verdict is None or verdict.reason or verdict.history.project == PERSONAL:
            continue
        if not passes((revision := verdict.revision).tags):
            continue
        text = revision.body if revision.auto_title else titled(revision.title, revision.body)
        if revision.key:
            text += f" ({revision.key} = {revision.value})"
        labels = f" ({LEARNED_LABEL})" * verdict.history.awaits_keeping
        if describe.freshness(space, verdict) == "unchecked":
            places = ", ".join(anchor.target for anchor in verdict.code.ties)
            labels += f" (about {places}; unchecked against the code)"
        yield Unit(revision, _as_data(text + labels), labels)


def _size(unit: Unit) -> int:
    return len(f"- {unit.text}\n".encode())


def _abridged(unit: Unit, query: str, room: int) -> Unit:
    """Return the title and as much of the matching passage as has room."""
    revision = unit.revision

    def with_passage(passage: str) -> Unit:
        ending = f"{unit.labels} (abridged from memory {revision.id})"
        return unit._replace(text=_as_data(titled(revision.title, passage) + ending))

    short = with_passage(passage := Excerpter(query).best_excerpt(revision.body))
    excess = _size(short) - room
    return with_passage(trimmed(passage, query, excess)) if excess > 0 else short


def _within(space: Workspace, document: str) -> Iterable[Verdict]:
    return parts_of(space, document) if document else space.verdicts()


def _containing(found: Iterable[Unit], text: str) -> list[Unit]:
    return _kept_apart([unit for unit in found if text.casefold() in unit.text.casefold()])


def _asks_for_an_overview(query: str) -> bool:
    terms = set(query_terms(query[:1000]))
    kept = _terms(_WHAT_IS_KEPT)
    return not terms.isdisjoint(kept) and terms <= kept | _terms(_NO_SUBJECT)


@cache
def _terms(words: str) -> frozenset[str]:
    return frozenset(term for word in words.split() for term in query_terms(word))


def _overview(space: Workspace) -> Iterator[Verdict | None]:
    """Yield pins, decisions, the rest, then what agents learned, each newest first."""
    rest = []
    pinned = map(space.verdict, space.index.find("state", "pinned"))
    for verdict in chain(filter(None, pinned), space.verdicts()):
        is_decided = not verdict.reason and not verdict.history.awaits_keeping
        if verdict.history.pins or (is_decided and verdict.revision.kind == "decision"):
            yield verdict
        else:
            rest.append(verdict)
    yield from sorted(rest, key=lambda verdict: verdict.history.awaits_keeping)


def _as_data(text: str) -> str:
    """Return text that can close neither tsforge's block nor our own fence."""
    return defused(defused(printable(text), "projectdecisions"))


def _kept_apart(units: list[Unit]) -> list[Unit]:
    """Guard against one text beginning a tag that the next finishes, once they are joined."""
    whole = "\n".join(unit.text for unit in units)
    if _as_data(whole) == whole:
        return units
    return [unit._replace(text=f"Saved: {unit.text}") for unit in units]
