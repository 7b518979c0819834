"""The memories in one vault, as a machine would judge them that has seen nothing else."""

from collections.abc import Iterable
from datetime import date
from typing import Any

from pumice.code.sources import Check
from pumice.memory.eligibility import Verdict, World, judge, rivals_among
from pumice.memory.history import History, Knowledge, settle
from pumice.memory.mounts import Mount
from pumice.memory.pages.project_pages import page_bytes, read_page
from pumice.memory.pages.whereabouts import Whereabouts
from pumice.memory.reading import read_record
from pumice.memory.records import PERSONAL, Copy, Record, Revision, digest_of, reference
from pumice.notes.dates import parse_day

KNOWLEDGE = "knowledge personal"


class Holdings:
    """Only ids and dates are indexed, so text that has left the vault cannot reach a page."""

    def __init__(self, mount: Mount, seen: Whereabouts) -> None:
        self._mount, self._seen = mount, seen
        self._histories: dict[str, History | None] = {}

    def survey(self, *, thorough: bool = False) -> None:
        self._seen.survey(self._mount, "Memories", self._describe, thorough=thorough)
        self._histories.clear()

    def refs(self, topic: str) -> list[str]:
        """Return the memories that have a file on this topic."""
        return sorted({fact["ref"] for fact in self._seen.facts(self._mount.id, topic).values()})

    def days(self, ref: str) -> set[str]:
        """Return the days on which a memory, or one that shares its key, was saved or revised."""
        facts = self._seen.facts(self._mount.id, f"memory {ref}").values()
        rivals = {other for fact in facts for other in self.refs(fact["key"])}
        return {
            fact["day"]
            for other in {ref, *rivals}
            for fact in self._seen.facts(self._mount.id, f"memory {other}").values()
            if fact["day"]
        }

    def verdicts(self, refs: Iterable[str]) -> list[Verdict]:
        """Judge these memories. A page belongs to no checkout, so their anchors count as whole."""
        today = date.today().isoformat()

        def rivals(revision: Revision) -> list[str]:
            return rivals_among(revision, self._known(self.refs(key_topic(revision))), today)

        world = World(today, [self._mount.id], (), (), rivals, lambda a, _: Check("match", a))
        return [verdict for history in self._known(refs) if (verdict := judge(history, world))]

    def _known(self, refs: Iterable[str]) -> list[History]:
        return [history for ref in refs if (history := self._history(ref))]

    def _history(self, ref: str) -> History | None:
        if ref not in self._histories:
            mount = self._mount
            copies = [
                Copy(mount.id, path, record)
                for path in self._seen.facts(mount.id, f"memory {ref}")
                if (record := self._record(path, read_page(mount, path) or ""))
            ]
            blanks = (History(r.memory, r.project, (), Knowledge()) for _, _, r in copies)
            self._histories[ref] = settle(next(blanks), copies) if copies else None
        return self._histories[ref]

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
        topics = [f"memory {fact['ref']}", f"revision {record.id}", key, day and f"day {day}"]
        topics += [KNOWLEDGE] if record.project == PERSONAL else []
        return dict.fromkeys(filter(None, topics), fact | {"digest": digest_of(text)})


def key_topic(revision: Revision) -> str:
    return f"key {digest_of(revision.project, revision.key)}"
