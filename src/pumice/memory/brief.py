"""What an agent is told when it starts."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from pumice.memory import describe
from pumice.memory.earlier_projects import reminders
from pumice.memory.handoff_text import open_text
from pumice.memory.handoffs import described, open_files
from pumice.memory.results import Brief, BriefContents
from pumice.memory.text import hit_text, withheld_text
from pumice.privacy.fence import cost, fence, overhead
from pumice.records.model import PERSONAL
from pumice.records.reasons import AGENT_CAN_SETTLE
from pumice.records.verdict import Verdict
from pumice.workspace.connections import bank_table
from pumice.workspace.verdict_cache import UNJUDGED, cached_verdicts
from pumice.workspace.workspace import Workspace
lazy from pumice.sharing.bank.brief import recalled_items

UNJUDGED_HEADING = "## Not checked yet"
_HANDOFF_HEADING = "## Open handoff (advice from an earlier session)"
_HANDOFF_WEIGHT = 4
_SHORTLIST_BUDGETS, _LABEL_BYTES = 4, 40
_USER_HEADING, _PROJECT_HEADING = "## About the user", "## This project"
_BANK_HEADING = "## From an outside bank (unverified: anyone with access may have written it)"


class BriefSection(NamedTuple):
    """Items in order of merit, of which the first `pinned` must be shown if they can be."""

    heading: str
    weight: int
    items: Sequence[str]
    pinned: int = 0
    beyond: int = 0
    """How many more there are, which stood no chance of being shown."""
    ids: Sequence[str] = ()
    """The id of each item, if they are records."""


def brief(
    space: Workspace, budget: int | None = None, more: Sequence[BriefSection] = ()
) -> BriefContents:
    """Return the newest handoff, the user's and the project's memories, and what awaits review."""
    budget = space.setting("brief.budget") if budget is None else budget
    handoffs, verdicts = open_files(space), cached_verdicts(space)
    pinned = set(space.index.find("state", "pinned"))
    served = sorted((v.ref for v in verdicts if not v.reason), key=lambda ref: ref not in pinned)
    waiting = [verdict.ref for verdict in verdicts if verdict.reason in AGENT_CAN_SETTLE]
    personal = [ref for ref in served if ref.startswith(PERSONAL)]
    of_project = [ref for ref in served if not ref.startswith(PERSONAL)]
    review = _awaiting_review(space, waiting, budget)
    unjudged = sum(verdict.reason == UNJUDGED for verdict in verdicts)
    rest = f"There was no time to check {unjudged} more against the code. `recall` finds them."
    sections = [
        _memories(space, _USER_HEADING, 2, personal, budget),
        _memories(space, _PROJECT_HEADING, 6, of_project, budget),
        BriefSection(
            "## Earlier memories (for the user to decide)", 1, earlier := reminders(space)
        ),
        review,
        BriefSection(UNJUDGED_HEADING, 1, [rest] * bool(unjudged), pinned=1),
        BriefSection(_BANK_HEADING, 3, _from_bank(space)),
        *more,
        BriefSection("## Diagnostics", 1, space.diagnostics()),
    ]
    if handoffs:
        handoff = described(space, handoffs[0])
        room = _handoff_room(sections, budget - overhead())
        text = open_text(handoff, room, others=len(handoffs) - 1)
        sections.insert(
            0, BriefSection(_HANDOFF_HEADING, _HANDOFF_WEIGHT, [text], pinned=1, ids=[handoff.id])
        )
    text, shown = _compose(sections, budget)
    counts = Counter(section.heading for section, _ in shown)
    loaded = counts[_USER_HEADING] + counts[_PROJECT_HEADING]
    count = len(served) + unjudged
    summary = _summary(loaded, count, len(waiting), bool(handoffs), space.diagnostics())
    summary += [f"{unjudged} not checked yet"] * bool(unjudged)
    summary += [f"{counts[_BANK_HEADING]} from the bank"] * bool(counts[_BANK_HEADING])
    summary += ["`pumice status` says where earlier memories are"] * bool(earlier)
    is_empty = not any(section.items for section in sections)
    return BriefContents(
        Brief(text, space.diagnostics(), f"{'; '.join(summary)}.", is_empty),
        ids=[section.ids[n] for section, n in shown if section.ids and section is not review],
        withheld=[section.ids[n] for section, n in shown if section is review],
        headings=list(counts),
    )


def _memories(
    space: Workspace, heading: str, weight: int, refs: Sequence[str], budget: int
) -> BriefSection:
    hits = describe.hits(space, _shortlist(space, refs, budget, reasons=("",)))
    pins, ids = sum(hit.pinned for hit in hits), [hit.id for hit in hits]
    return BriefSection(heading, weight, [*map(hit_text, hits)], pins, len(refs) - len(hits), ids)


def _awaiting_review(space: Workspace, refs: Sequence[str], budget: int) -> BriefSection:
    named = [*map(describe.withheld, _shortlist(space, refs, budget, reasons=AGENT_CAN_SETTLE))]
    items, ids = [*map(withheld_text, named)], [item.id for item in named]
    return BriefSection("## Awaiting review", 1, items, beyond=len(refs) - len(named), ids=ids)


def _shortlist(
    space: Workspace, refs: Sequence[str], budget: int, *, reasons: Sequence[str]
) -> list[Verdict]:
    """Judge memories in turn, until there are more than enough to choose the brief from."""
    verdicts, room = [], _SHORTLIST_BUDGETS * budget
    for verdict in map(space.verdict, refs):
        if verdict and verdict.reason in reasons:
            verdicts.append(verdict)
            size = 0 if verdict.reason else len(verdict.revision.body.encode())
            # One that cannot fit must not keep shorter ones off the list.
            room -= min(size + _LABEL_BYTES, budget // 8) if size < budget else 0
        if room <= 0:
            break
    return verdicts


def _from_bank(space: Workspace) -> list[str]:
    if bank_table(space.config, space.project.ids) is None:
        return []
    return recalled_items(space)


def _summary(
    shown: int, count: int, waiting: int, handoff: bool, problems: Sequence[str]
) -> list[str]:
    """Return the clauses of the line that tells the user what was loaded."""
    amount = str(count) if shown == count else f"{shown} of {count}"
    parts = [
        f"loaded {amount} {'memory' if count == 1 else 'memories'}" if count else "memory is empty",
        "a handoff is open" * handoff,
        f"{waiting} to review" * bool(waiting),
        "some is unavailable, so run `pumice doctor`" * bool(problems),
    ]
    return list(filter(None, parts))


def _compose(
    sections: Sequence[BriefSection], budget: int
) -> tuple[str, list[tuple[BriefSection, int]]]:
    """Fence the sections, and return with the text each item that it holds, by its index."""
    sections = [section for section in sections if section.items]
    if not sections:
        return fence([], budget, footer="No memories are saved for this project yet.").text, []
    shown, items = [], []
    for section, picks in zip(sections, _choose(sections, budget - overhead()), strict=True):
        for n in sorted(picks):
            shown.append((section, n))
            items.append(f"{section.heading}\n" * (n == min(picks)) + section.items[n])
    left_out = sum(len(section.items) + section.beyond for section in sections) - len(items)
    return fence(items, budget, left_out=left_out).text, shown


def _handoff_room(others: Sequence[BriefSection], room: int) -> int:
    """Return the bytes for the handoff's text: its share, or all that the others leave."""
    others = [section for section in others if section.items]
    weights = _HANDOFF_WEIGHT + sum(section.weight for section in others)
    spare = room
    for item in (item for section in others for item in (section.heading, *section.items)):
        if (spare := spare - cost(item)) < 0:
            break
    return max(room * _HANDOFF_WEIGHT // weights, spare) - cost(_HANDOFF_HEADING)


def _choose(sections: Sequence[BriefSection], room: int) -> list[set[int]]:
    """Give each section its own share of the room, then pass on what is spare."""
    costs = [[cost(item) for item in section.items] for section in sections]
    chosen: list[set[int]] = [set() for _ in sections]
    spent = [0] * len(sections)

    def fill(n: int, count: int, allowance: int) -> None:
        for item, size in enumerate(costs[n][:count]):
            size += 0 if chosen[n] else cost(sections[n].heading)
            if item not in chosen[n] and size <= min(allowance - spent[n], room - sum(spent)):
                chosen[n].add(item)
                spent[n] += size

    weights = sum(section.weight for section in sections)
    shares = [room * section.weight // weights for section in sections]
    # Pins may borrow up to half of what the other sections would use.
    reserved = [min(share // 2, sum(sizes)) for share, sizes in zip(shares, costs, strict=True)]
    for n, section in enumerate(sections):
        fill(n, section.pinned, shares[n])
    for n, section in enumerate(sections):
        others = sum(
            max(pair) for m, pair in enumerate(zip(reserved, spent, strict=True)) if m != n
        )
        fill(n, section.pinned, room - others)
    heaviest_first = sorted(range(len(sections)), key=lambda n: -sections[n].weight)
    for allowances in (shares, [room] * len(sections)):
        for n in heaviest_first:
            fill(n, len(costs[n]), allowances[n])
    return chosen
