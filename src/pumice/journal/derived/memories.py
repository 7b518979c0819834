"""The memories that a vault's pages list, found through the index of its notes."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from typing import Any

from pumice.code.ties import unchecked
from pumice.notes.dates import parse_day
from pumice.pages.project_pages import page_bytes, read_page
from pumice.pages.verdicts import judge_alone
from pumice.records.format import read_record
from pumice.records.layout import Mount
from pumice.records.model import PERSONAL, Copy, Record, Revision, digest_of, reference
from pumice.records.verdict import Verdict, World
from pumice.workspace.index.notes import NoteIndex

KNOWLEDGE = "knowledge personal"


class VaultMemories:
    """Only ids and dates are indexed, so text that has left the vault cannot reach a page."""

    def __init__(self, mount: Mount, index: NoteIndex) -> None:
        self._mount, self._index = mount, index
        self._files: dict[str, list[Copy]] = {}

    def scan(self, *, thorough: bool = False) -> None:
        self._index.scan(self._mount, "Memories", self._describe, thorough=thorough)
        self._files.clear()

    def refs(self, topic: str) -> list[str]:
        """Return the memories that have a file on this topic."""
        return sorted({fact["ref"] for fact in self._index.facts(self._mount.id, topic).values()})

    def days(self, ref: str) -> set[str]:
        """Return the days on which a memory, or one that shares its key, was saved or revised."""
        facts = self._index.facts(self._mount.id, f"memory {ref}").values()
        rivals = {other for key in {fact["key"] for fact in facts} for other in self.refs(key)}
        return {
            fact["day"]
            for other in {ref, *rivals}
            for fact in self._index.facts(self._mount.id, f"memory {other}").values()
            if fact["day"]
        }

    def current(self, facts: Iterable[Mapping[str, Any]]) -> Iterator[Verdict]:
        """Yield the memories whose current revision is among these facts, newest first."""
        revisions = {(fact["order"], fact["ref"]) for fact in facts if "ref" in fact}
        for order, ref in sorted(revisions, reverse=True):
            for verdict in self.verdicts([ref]):
                if not verdict.reason and _order(verdict.revision) == order:
                    yield verdict

    def verdicts(self, refs: Iterable[str]) -> list[Verdict]:
        """Judge these memories. A page belongs to no checkout, so their anchors count as whole."""
        today, vaults = date.today().isoformat(), [self._mount.id]
        world = World(today, vaults, (), (), lambda _: [], unchecked)
        return judge_alone(refs, world, self._files_of, lambda found: self.refs(key_topic(found)))

    def _files_of(self, ref: str) -> list[Copy]:
        if ref not in self._files:
            self._files[ref] = list(self._copies(ref))
        return self._files[ref]

    def _copies(self, ref: str) -> Iterator[Copy]:
        """Yield a memory's files, newest first. What a newer one replaces need not be read."""
        facts, replaced = self._index.facts(self._mount.id, f"memory {ref}"), set[str]()
        for path in sorted(facts, key=lambda path: facts[path]["order"], reverse=True):
            if facts[path]["order"].partition(" ")[2] in replaced:
                continue
            if record := self._record(path, read_page(self._mount, path) or ""):
                replaced.update(record.replaces if isinstance(record, Revision) else ())
                yield Copy(self._mount.id, path, record)

    def _record(self, path: str, text: str) -> Record | None:
        folder, _, name = path.removeprefix(f"{self._mount.root}/Memories/").partition("/")
        project = PERSONAL if folder == "Personal" else folder
        return read_record(path, page_bytes(text), project) if name else None

    def _describe(self, path: str, text: str) -> dict[str, Any]:
        record = self._record(path, text)
        if record is None or not record.memory:
            return {}
        revision = record if isinstance(record, Revision) else Revision("", "", "", "", "")
        day, key = str(parse_day(revision.created) or ""), revision.key and key_topic(revision)
        fact = {"type": "memory", "ref": reference(record), "day": day, "key": key}
        fact["order"] = _order(revision)
        topics = [f"memory {fact['ref']}", f"revision {record.id}", key, day and f"day {day}"]
        topics += [KNOWLEDGE] if record.project == PERSONAL else []
        return dict.fromkeys(filter(None, topics), fact | {"digest": digest_of(text)})


def _order(revision: Revision) -> str:
    return f"{revision.created} {revision.id}"


def key_topic(revision: Revision) -> str:
    return f"key {digest_of(revision.project, revision.key)}"
