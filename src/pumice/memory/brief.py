"""What an agent is told when it starts."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, zip_longest

from pumice.memory import describe
from pumice.memory.abridge import LONG_BYTES, short_text
from pumice.memory.brief_layout import BriefSection, lay_out, share_of
from pumice.memory.earlier_projects import reminders
from pumice.memory.handoff_text import open_text
from pumice.memory.handoffs import described, open_files
from pumice.memory.instructions import loaded_memories
from pumice.memory.results import Brief, BriefContents
from pumice.memory.teammates import TeamNews
from pumice.memory.text import hit_text, title_text, withheld_text
from pumice.privacy.fence import cost, fence, overhead
from pumice.ranking.index import Filter
from pumice.records.model import PERSONAL
from pumice.records.reasons import AGENT_CAN_SETTLE
from pumice.records.verdict import Verdict
from pumice.workspace.connections import bank_table
from pumice.workspace.verdict_cache import UNJUDGED, cached_verdicts
from pumice.workspace.workspace import Workspace
lazy from pumice.memory.topics import topics_of
lazy from pumice.sharing.bank.brief import recalled_items

UNJUDGED_HEADING = "## Not checked yet"
_HANDOFF_HEADING = "## Open handoff (advice from an earlier session)"
_HANDOFF_WEIGHT = 6
_USER_HEADING, _PROJECT_HEADING = "## About the user", "## For any task in this project"
_OTHER_HEADING, _LEARNED_HEADING = "## Other memories", "## Learned by agents"
_MEMORY_HEADINGS = (_USER_HEADING, _PROJECT_HEADING, _OTHER_HEADING, _LEARNED_HEADING)
_NEWS_HEADING, _REVIEW_HEADING = "## Since you last worked here", "## Awaiting review"
_BANK_HEADING = "## From an outside bank (unverified: anyone with access may have written it)"
_MAX_AWAITING, _MAX_JUDGED, _FEW_ESSAYS = 3, 500, 3
# A rule up to this size is about as cheap as its title.
_SHORT_RULE_BYTES = 120
_EMPTY = "No memories are saved for this project yet. `pumice seed` lists what to start from."
_LABEL_BYTES = 40
_TOPICS_PERCENT = 4


def brief(
    space: Workspace,
    budget: int | None = None,
    more: Sequence[BriefSection] = (),
    session: str = "",
) -> BriefContents:
    """Return what applies to any task, then what else has room, then what can be asked for."""
    budget = space.setting("brief.budget") if budget is None else budget
    handoffs, verdicts, news = open_files(space), cached_verdicts(space), TeamNews(space, session)
    served = [verdict.ref for verdict in verdicts if not verdict.reason]
    known = loaded_memories(space)
    news_to_host = [ref for ref in served if ref not in known]
    waiting = [verdict.ref for verdict in verdicts if verdict.reason in AGENT_CAN_SETTLE]
    unjudged = sum(verdict.reason == UNJUDGED for verdict in verdicts)
    late = f"There was no time to check {unjudged} more against the code. `recall` finds them."
    of_user, of_project, others, learned = _in_tiers(space, news_to_host)
    earlier, from_bank = reminders(space), _from_bank(space)
    sections = [
        BriefSection(_NEWS_HEADING, 1, [news.line] * bool(news.line), pinned=1),
        _memories(space, _USER_HEADING, 3, of_user, budget),
        _memories(space, _PROJECT_HEADING, 6, of_project, budget),
        BriefSection("## Earlier memories (for the user to decide)", 1, earlier, pinned=1),
        _awaiting_review(space, waiting),
        BriefSection(UNJUDGED_HEADING, 1, [late] * bool(unjudged), pinned=1),
        *more,
        _memories(space, _OTHER_HEADING, 0, others, budget),
        BriefSection(_BANK_HEADING, 3, from_bank),
        BriefSection("## Diagnostics", 1, space.diagnostics(), pinned=1),
        _memories(space, _LEARNED_HEADING, 0, learned, budget),
    ]
    topics_room = budget * _TOPICS_PERCENT // 100
    longest_rest = _rest_line(len(served), " " * topics_room, len(waiting), len(from_bank))
    room = budget - overhead(longest_rest, tally=False)
    if handoffs:
        handoff = described(space, handoffs[0])
        text = open_text(handoff, _handoff_room(sections, room), others=len(handoffs) - 1)
        first = BriefSection(_HANDOFF_HEADING, _HANDOFF_WEIGHT, [text], pinned=1, ids=[handoff.id])
        sections.insert(0, first)
    laid_out = list(zip(sections, lay_out(sections, room), strict=True))
    counts = Counter({section.heading: len(picks) for section, picks in laid_out if picks})
    if not news.line or counts[_NEWS_HEADING]:
        news.mark_told()

    named = [section.ids[n] for section, picks in laid_out if section.ids for n in picks]
    shown = {ref for id in named for ref in space.index.find("id", id)}
    unseen = [ref for ref in news_to_host if ref not in shown]
    rest = _rest_line(
        len(unseen),
        topics_of(space, unseen, topics_room) if unseen else "",
        len(waiting) - counts[_REVIEW_HEADING],
        len(from_bank) - counts[_BANK_HEADING],
    )
    is_empty = not any(section.items for section in sections)
    footer = _EMPTY if is_empty and not served else rest
    text = fence(_blocks(laid_out), budget, footer=footer).text

    loaded, count = sum(counts[heading] for heading in _MEMORY_HEADINGS), len(served) + unjudged
    summary = _summary(loaded, count, len(waiting), bool(handoffs), space.diagnostics())
    summary += [f"{unjudged} not checked yet"] * bool(unjudged)
    summary += [f"{counts[_BANK_HEADING]} from the bank"] * bool(counts[_BANK_HEADING])
    summary += ["`pumice status` says where earlier memories are"] * bool(earlier)
    # A memory that was only named is still to be given when a prompt or a file calls for it.
    whole = [
        (section.heading, section.ids[n])
        for section, picks in laid_out
        for n in sorted(picks)
        if section.ids and picks[n] == section.items[n]
    ]
    return BriefContents(
        Brief(text, space.diagnostics(), f"{'; '.join(summary)}.", is_empty),
        ids=[id for heading, id in whole if heading != _REVIEW_HEADING],
        withheld=[id for heading, id in whole if heading == _REVIEW_HEADING],
        headings=list(counts),
    )


def _in_tiers(space: Workspace, served: Sequence[str]) -> tuple[list[str], ...]:
    """Return the user's rules, the project's, people's other memories, and what agents learned."""
    index = space.index
    pinned, untied = set(index.find("state", "pinned")), set(index.find("state", "untied"))
    learned = set(index.find("state", "learned")) - pinned
    kinds = (index.search.newest(Filter(kind)) for kind in ("preference", "convention"))
    rules = pinned.union(*kinds) - learned
    # No file would bring a memory that is tied to none.
    ordered = sorted(served, key=lambda ref: (ref not in pinned, ref not in untied))
    personal = [ref for ref in ordered if ref.startswith(PERSONAL)]
    of_project = [ref for ref in ordered if not ref.startswith(PERSONAL)]
    # They take turns, so that neither a long life's facts nor a large project's fill the room.
    turns = zip_longest(
        *(
            [r for r in refs if r not in rules and r not in learned]
            for refs in (of_project, personal)
        )
    )
    return (
        [ref for ref in personal if ref in rules],
        [ref for ref in of_project if ref in rules],
        sorted(filter(None, chain.from_iterable(turns)), key=lambda ref: ref not in untied),
        [ref for ref in ordered if ref in learned],
    )


def _memories(
    space: Workspace, heading: str, weight: int, refs: Sequence[str], budget: int
) -> BriefSection:
    """A section with a share of its own holds rules, and names by title those that do not fit."""
    longest = _SHORT_RULE_BYTES if weight else LONG_BYTES
    hits = describe.hits(space, _shortlist(space, refs, budget, longest))
    passages = [short_text(hit, "") for hit in hits]
    titles = [
        title_text(hit) if len(hit.body.encode()) > longest else hit_text(hit) for hit in hits
    ]
    pins, ids = sum(hit.pinned for hit in hits), [hit.id for hit in hits]
    return BriefSection(heading, weight, [*map(hit_text, hits)], pins, ids, [titles, passages])


def _awaiting_review(space: Workspace, refs: Sequence[str]) -> BriefSection:
    verdicts = filter(None, map(space.verdict, refs[:_MAX_AWAITING]))
    named = [describe.withheld(v) for v in verdicts if v.reason in AGENT_CAN_SETTLE]
    # What changed is for `review` to say.
    items = [withheld_text(item._replace(detail="")) for item in named]
    return BriefSection(_REVIEW_HEADING, 1, items, ids=[item.id for item in named])


def _shortlist(space: Workspace, refs: Sequence[str], room: int, longest: int) -> list[Verdict]:
    """Judge memories until they would fill the room. One over `longest` counts as its title."""
    verdicts: list[Verdict] = []
    essays: list[Verdict] = []
    for verdict in filter(None, map(space.verdict, refs[:_MAX_JUDGED])):
        if verdict.reason:
            continue
        title, body = verdict.revision.title, verdict.revision.body.encode()
        if len(body) > LONG_BYTES and not verdict.history.pins:
            essays.append(verdict)
            # The titles of many long memories must not keep out older ones that fit whole.
            if len(essays) > _FEW_ESSAYS:
                continue
        verdicts.append(verdict)
        room -= _LABEL_BYTES + len(title if len(body) > longest else body)
        if room <= 0:
            return verdicts
    return verdicts + essays[_FEW_ESSAYS:][: room // _LABEL_BYTES]


def _from_bank(space: Workspace) -> list[str]:
    if bank_table(space.config, space.project.ids) is None:
        return []
    return recalled_items(space)


def _summary(
    shown: int, count: int, waiting: int, handoff: bool, problems: Sequence[str]
) -> list[str]:
    """Return the clauses of the line that tells the user what was loaded."""
    amount = str(count) if shown == count else f"{shown} of {count}"
    loaded = f"loaded {amount} {'memory' if count == 1 else 'memories'}"
    parts = [
        loaded if count else "memory is empty" + " (`/seed` fills it)" * (not waiting),
        "a handoff is open" * handoff,
        f"{waiting} to review" * bool(waiting),
        "some is unavailable, so run `pumice doctor`" * bool(problems),
    ]
    return list(filter(None, parts))


def _rest_line(memories: int, topics: str, waiting: int, from_bank: int) -> str:
    about = f" about {topics}" * bool(topics)
    parts = [
        f"{memories} more{about} (ask with `recall`)" * bool(memories),
        f"{waiting} awaiting `review`" * bool(waiting),
        f"{from_bank} from the bank" * bool(from_bank),
    ]
    return f"Not shown: {'; '.join(filter(None, parts))}." if any(parts) else ""


def _blocks(laid_out: Sequence[tuple[BriefSection, dict[int, str]]]) -> list[str]:
    return [
        f"{section.heading}\n" * (n == min(picks)) + picks[n]
        for section, picks in laid_out
        for n in sorted(picks)
    ]


def _handoff_room(others: Sequence[BriefSection], room: int) -> int:
    """Return the bytes for the handoff's text: its share, or all that the other shares leave."""
    sections = [*others, BriefSection(_HANDOFF_HEADING, _HANDOFF_WEIGHT, [""])]
    needed = 0
    for section in filter(lambda section: section.items, others):
        # A long handoff can be read in full, so it leaves some room for people's memories.
        weight = _HANDOFF_WEIGHT // 2 if section.heading == _OTHER_HEADING else section.weight
        wanted = sum(map(cost, (section.heading, *section.items)))
        needed += min(share_of(weight, sections, room), wanted)
    return room - needed - cost(_HANDOFF_HEADING)
