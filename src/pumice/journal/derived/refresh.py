"""Bringing one vault's pages up to date with that vault's records."""

import re
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from functools import partial
from itertools import islice

from pumice.errors import Conflict
from pumice.journal.derived import blocks
from pumice.journal.derived.entries import LINK, PageEntry, entries_in
from pumice.journal.derived.memories import KNOWLEDGE, VaultMemories
from pumice.journal.derived.note_facts import NAMED_FOLDERS, RECORD_FOLDERS, scan
from pumice.journal.note_types import values_of
from pumice.notes.links import note_name
from pumice.notes.pages import GATHERED, block_of, has_block, link, new_page, refreshed
from pumice.notes.property_edits import Property, frontmatter, with_properties
from pumice.pages.edit import edit_page
from pumice.pages.links import Linker
from pumice.pages.project_pages import read_page
from pumice.pages.purge import KNOWLEDGE_PAGES
from pumice.records.layout import Mount
from pumice.records.model import FORMAT_VERSION
from pumice.records.verdict import Verdict
from pumice.workspace.index.notes import NoteIndex

Page = tuple[str, str]
"""A path and its text."""

# The oldest are kept, so that the list stops changing.
_MAX_SOURCES = 20
# Read a few more than are shown, as some may be a sync service's conflict copies.
_MENTIONS_READ = blocks.MENTIONS + 10


class DerivedPages:
    """Writes one vault's daily, review, knowledge and subject pages."""

    def __init__(self, mount: Mount, index: NoteIndex, *, dry_run: bool = False) -> None:
        self._mount, self._index, self._dry_run = mount, index, dry_run
        self._memories = VaultMemories(mount, index)
        self._linker = Linker(mount, index, "")

    def scan(self, *, thorough: bool = False) -> None:
        folders = {*RECORD_FOLDERS, *(NAMED_FOLDERS if thorough else ())}
        scan(self._mount, self._index, sorted(folders), thorough=thorough)
        self._memories.scan(thorough=thorough)

    def catch_up(self, limit: int | None = None, *, thorough: bool = False) -> list[str]:
        """Refresh the pages whose records have changed, and return what stood in the way."""
        index, vault, diagnostics = self._index, self._mount.id, []
        self.scan(thorough=thorough)
        index.recall_topics(self._mount)
        facts = f"{self._mount.root}/Knowledge/Facts.md"
        if thorough or read_page(self._mount, facts) is None:
            index.mark_stale(vault, KNOWLEDGE)
        for topic in index.stale(vault, "memory "):
            for day in self._memories.days(topic.removeprefix("memory ")):
                index.mark_stale(vault, f"day {day}")
            index.mark_fresh(vault, topic)
        for kind in ("knowledge ", "day ", "page "):
            for topic in index.stale(vault, kind)[:limit]:
                diagnostics += self._refresh(topic)
        return diagnostics

    def day(self, day: str) -> Page:
        entries, memories = self._records_of([day], blocks.DAILY_MEMORIES)
        when = date.fromisoformat(day)
        properties: dict[str, Property] = {"type": "daily", "date": day}
        title = f"{when:%A} {when.day} {when:%B %Y}"
        parts = blocks.daily(entries, memories)
        return self._page(self._daily(day), properties, title, parts, [e.path for e in entries])

    def review(self, name: str, title: str, period: str, days: Sequence[str]) -> Page:
        entries, memories = self._records_of(days, blocks.REVIEW_MEMORIES)
        active = {entry.day for entry in entries} | set(filter(self._is_active, days))
        pages = {day: self._daily(day) for day in sorted(active)}
        for day, path in pages.items():
            if read_page(self._mount, path) is None:
                self.day(day)
        properties: dict[str, Property] = {"type": "review", "period": period}
        properties |= {"date": days[0], "until": days[-1]}
        path = f"{self._mount.root}/Reviews/{name}.md"
        parts = blocks.review(entries, memories, pages)
        return self._page(path, properties, title, parts, list(pages.values()))

    def _refresh(self, topic: str) -> list[str]:
        kind, _, name = topic.partition(" ")
        problems = []
        drawn, count = (
            self._index.state.drawn(self._mount.id),
            self._index.count(self._mount.id, topic),
        )
        # Only a new note brings back a deleted page. To a new index, every note looks new.
        has_grown = count > (drawn.get(topic) or 0)
        for part in KNOWLEDGE_PAGES if topic == KNOWLEDGE else [name]:
            try:
                if topic == KNOWLEDGE:
                    self._knowledge(part)
                elif kind == "page":
                    self._subject(part)
                elif read_page(self._mount, self._daily(part)) or (
                    has_grown and self._is_active(part)
                ):
                    self.day(part)
            except Conflict as error:
                problems.append(str(error))
        # A page that a person has edited stays stale, so that it is refreshed once they undo that.
        if not problems:
            drawn.put(count, topic)
            self._index.mark_fresh(self._mount.id, topic)
        return problems

    def _records_of(self, days: Sequence[str], most: int) -> tuple[list[PageEntry], list[Verdict]]:
        """Return the entries, and the newest memories: one more than `most` if there are more."""
        facts = {
            p: f for d in days for p, f in self._index.facts(self._mount.id, f"day {d}").items()
        }
        newest = islice(self._memories.current(facts.values()), most + 1)
        return entries_in(facts), list(newest)[::-1]

    def _is_active(self, day: str) -> bool:
        return any(self._records_of([day], 0))

    def _knowledge(self, kind: str) -> None:
        verdicts = self._memories.verdicts(self._memories.refs(KNOWLEDGE))
        memories = [v for v in verdicts if not v.reason and v.revision.kind == kind]
        title = KNOWLEDGE_PAGES[kind]
        # A memory's file name is its title, which `source_notes` would keep after it is forgotten.
        path = f"{self._mount.root}/Knowledge/{title}.md"
        self._page(path, {"type": "knowledge"}, title, blocks.knowledge(memories), [])

    def _subject(self, name: str) -> None:
        facts = self._index.facts(self._mount.id, f"about {name}")
        # Records' names sort by time, and a page draws on only the oldest and the newest.
        for folder in RECORD_FOLDERS:
            facts |= self._index.ends(self._mount, folder, f"page {name}", _MENTIONS_READ)
        entries = entries_in(facts)

        def change(path: str, old: str | None) -> str | None:
            # The block that `pumice home` writes takes precedence.
            if old is None or (has_block(old) and GATHERED not in block_of(old)):
                return None
            content = self._content(blocks.subject(name, entries))
            return self._updated(path, old, content, [entry.path for entry in entries])

        for path in self._linker.by_file_name(name):
            self._edit(path, partial(change, path))

    def _daily(self, day: str) -> str:
        return f"{self._mount.root}/Daily/{day}.md"

    def _content(self, parts: Sequence[str]) -> str:
        text = "\n\n".join(filter(None, parts)) or "Nothing yet."
        return f"{GATHERED}\n\n{re.sub(LINK, self._current_link, text)}"

    def _current_link(self, found: re.Match[str]) -> str:
        """A record's link to a project is out of date once the project has changed folder."""
        if not found[1].startswith(f"{self._mount.root}/Projects/"):
            return found[0]
        paths = self._linker.by_file_name(note_name(found[1]))
        moved = [path for path in paths if path.startswith(f"{self._mount.root}/Projects/")]
        return link(moved[0], found[2] or "") if len(moved) == 1 else found[0]

    def _page(
        self,
        path: str,
        properties: Mapping[str, Property],
        title: str,
        parts: Sequence[str],
        sources: list[str],
    ) -> Page:
        content = self._content(parts)
        own: dict[str, Property] = {
            "agent_written": True,
            "source_notes": sorted(sources[:_MAX_SOURCES]),
        }

        def change(old: str | None) -> str:
            if old is not None:
                return self._updated(path, old, content, sources)
            head = frontmatter({"pumice": FORMAT_VERSION, **properties, **own})
            return new_page(f"{head}# {title}\n", content)

        return path, self._edit(path, change)

    def _edit(self, path: str, change: Callable[[str | None], str | None]) -> str:
        old = read_page(self._mount, path)
        return edit_page(self._mount, path, old, change, self._index, dry_run=self._dry_run).text

    def _updated(self, path: str, old: str, content: str, sources: list[str]) -> str:
        page = refreshed(old, content, path)
        if not re.search(r"(?m)^source_notes:", old):
            return page
        # A record's file name has its first words, which must not outlast it.
        records = rf"{re.escape(self._mount.root)}/(?:{'|'.join(RECORD_FOLDERS)})/[^.\\]+\.md"
        gone = [
            source
            for source in set(values_of(old, "source_notes")).difference(sources)
            if re.fullmatch(records, source) and read_page(self._mount, source) is None
        ]
        return with_properties(page, {"source_notes": sources[:_MAX_SOURCES]}, (), gone)
