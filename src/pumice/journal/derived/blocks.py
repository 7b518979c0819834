"""The generated part of each page, from entries and memories. Pure."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from pumice.journal.derived.entries import (
    CONNECTIONS,
    IDEAS,
    LINK,
    SESSION,
    SUMMARY,
    SYNTHESIS,
    PageEntry,
    of_type,
)
from pumice.journal.text import agent_name, counted, duration, section, shortened
from pumice.notes.links import note_name
from pumice.notes.markdown import one_line
from pumice.notes.pages import inline_text, link
from pumice.pages.project_pages import name_of
from pumice.records.verdict import Verdict

MENTIONS = 30
# An import can put thousands of memories on one day, whose page every session then refreshes.
DAILY_MEMORIES, REVIEW_MEMORIES = 50, 500
_GUIDANCE_LENGTH = 300


def daily(entries: Sequence[PageEntry], memories: Sequence[Verdict]) -> list[str]:
    summaries: dict[str, dict[str, None]] = {}
    for entry in of_type(entries, SUMMARY):
        for heading, lines in entry.lines.items():
            quote = "\n".join(lines) + "\n"
            items = [quote] if quote.startswith(">") else lines
            summaries.setdefault(heading, {}).update(dict.fromkeys(items))
    return [
        _tally(entries),
        *(
            part.rstrip()
            for heading, lines in summaries.items()
            for part in section(heading, lines)
        ),
        *section("Sessions", (f"- {_mention(e)}" for e in of_type(entries, SESSION))),
        *section("Syntheses", (f"- {_mention(e)}" for e in of_type(entries, SYNTHESIS))),
        *_memories(memories, DAILY_MEMORIES),
        *section("Projects", _projects(entries)),
    ]


def review(
    entries: Sequence[PageEntry], memories: Sequence[Verdict], days: Mapping[str, str]
) -> list[str]:
    """`days` are the paths of the daily pages, by date."""
    by_day: dict[str, list[PageEntry]] = {day: [] for day in days}
    by_agent: dict[str, list[PageEntry]] = {}
    for entry in entries:
        by_day[entry.day].append(entry)
    for entry in of_type(entries, SESSION):
        by_agent.setdefault(agent_name(entry.agent), []).append(entry)
    agents = (f"- {inline_text(name)}: {_tally(own)}" for name, own in sorted(by_agent.items()))
    tallies = ((link(days[day], day), _tally(own)) for day, own in by_day.items())
    return [
        _tally(entries),
        *section("Projects", _projects(entries)),
        *section("Agents", agents),
        *_memories(memories, REVIEW_MEMORIES),
        *section("Days", (f"- {': '.join(filter(None, tally))}" for tally in tallies)),
    ]


def subject(name: str, entries: Sequence[PageEntry]) -> list[str]:
    """Return what the records say of the entity, concept or project with this `note_name`."""

    def lines(heading: str) -> list[str]:
        # Records spell one page's name in different ways.
        found = (line for entry in entries for line in entry.lines.get(heading, ()))
        alike = {re.sub(LINK, lambda m: note_name(m[1]), line).casefold(): line for line in found}
        return [re.sub(LINK, emphasised, line) for _, line in sorted(alike.items())]

    def emphasised(found: re.Match[str]) -> str:
        return f"**{inline_text(found[2] or name)}**" if note_name(found[1]) == name else found[0]

    mentions = [f"- {entry.day} {_mention(entry)}" for entry in entries[::-1][:MENTIONS]]
    if len(entries) > MENTIONS:
        mentions.append("- and earlier ones, among this page's backlinks")
    return [
        *section("Idea", lines(IDEAS)),
        *section("Relations", lines(CONNECTIONS)),
        *section("Activity", mentions),
    ]


def knowledge(memories: Sequence[Verdict]) -> list[str]:
    def line(verdict: Verdict) -> str:
        title, body = verdict.revision.title, one_line(verdict.revision.body)
        said = "" if body.rstrip(".") == title.rstrip(".") else shortened(body, _GUIDANCE_LENGTH)
        return ": ".join(filter(None, (f"- {_memory_link(verdict)}", inline_text(said))))

    ordered = sorted(memories, key=lambda v: (v.revision.title.casefold(), v.revision.id))
    return ["\n".join(map(line, ordered))]


def _tally(entries: Sequence[PageEntry]) -> str:
    sessions, syntheses = of_type(entries, SESSION), of_type(entries, SYNTHESIS)
    minutes = sum(entry.minutes or 0 for entry in sessions)
    outcomes = Counter(entry.outcome for entry in sessions if entry.outcome not in ("", "complete"))
    mishaps = ", ".join(f"{n:,} {inline_text(outcome)}" for outcome, n in sorted(outcomes.items()))
    parts = [
        counted(len(sessions), "session") + (mishaps and f" ({mishaps})") if sessions else "",
        duration(minutes or None),
        counted(len(syntheses), "synthesis", "syntheses") if syntheses else "",
    ]
    return " · ".join(filter(None, parts))


def _mention(entry: PageEntry) -> str:
    outcome = "" if entry.outcome == "complete" else entry.outcome
    facts = ", ".join(filter(None, (agent_name(entry.agent), duration(entry.minutes), outcome)))
    return link(entry.path, entry.title or "Session") + (
        f" ({inline_text(facts)})" if facts else ""
    )


def _projects(entries: Sequence[PageEntry]) -> list[str]:
    projects: dict[str, tuple[str, list[PageEntry]]] = {}
    for entry in entries:
        for written in entry.projects:
            name = re.sub(LINK, lambda found: note_name(found[1]), written)
            projects.setdefault(name, (written, []))[1].append(entry)
    busiest = sorted(projects.values(), key=lambda project: (-len(project[1]), project[0]))
    return [f"- {written}: {_tally(own)}" for written, own in busiest]


def _memories(memories: Sequence[Verdict], most: int) -> list[str]:
    more = ["- earlier ones, which `pumice list` shows, and then:"] * (len(memories) > most)
    return section("Memories", [*more, *map(_memory, memories[-most:])])


def _memory(verdict: Verdict) -> str:
    where = name_of(verdict.revision.project) or "personal"
    return f"- {_memory_link(verdict)} ({verdict.revision.kind}, {inline_text(where)})"


def _memory_link(verdict: Verdict) -> str:
    label = " (learned)" * verdict.history.awaits_keeping
    return link(verdict.versions[0].copies[0].path, verdict.revision.title) + label
