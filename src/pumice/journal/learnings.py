"""The facts, preferences and patterns of a synthesis, as personal memories."""

from collections.abc import Sequence
from typing import Any

from pumice.journal.derived.memories import VaultMemories, key_topic
from pumice.journal.input import as_line, as_list, as_text
from pumice.journal.text import shortened
from pumice.journal.vault import OwnVault
from pumice.pages.links import MEMORY, Linker, Target
from pumice.records.drafts import Draft, admit_draft
from pumice.records.format import render
from pumice.records.layout import check_format
from pumice.records.model import MAX_BODY, MAX_TITLE, PERSONAL
from pumice.records.reasons import Reason
from pumice.records.verdict import Verdict
from pumice.workspace.authorship import sign
from pumice.workspace.workspace import Workspace
lazy from pumice.memory.next_revision import first_revision, next_revision
lazy from pumice.memory.remember import remember

_KINDS = {"facts": "fact", "preferences": "preference", "patterns": "pattern"}


def lessons_in(learnings: Any) -> tuple[list[Draft], Any]:
    """Return the memories to save, and whatever of the field cannot be one."""
    if not isinstance(learnings, dict):
        return [], learnings
    drafts: dict[str, Draft] = {}
    rest: dict[str, list[Any]] = {}
    for field, given in learnings.items():
        is_table = isinstance(given, dict) and not {"key", "value"} & given.keys()
        items = [{"key": k, "value": v} for k, v in given.items()] if is_table else as_list(given)
        for item in items:
            pair = item if isinstance(item, dict) else {"value": item}
            key, body = as_line(pair.get("key")), as_text(pair.get("value"))
            if field not in _KINDS or not 0 < len(body) <= MAX_BODY or len(key) > MAX_TITLE:
                rest.setdefault(field, []).append(item)
                continue
            value = key and shortened(as_line(body), MAX_TITLE)
            draft = Draft(body, key or None, _KINDS[field], key=key, value=value, personal=True)
            drafts[key or body] = draft
            if more := {name: v for name, v in pair.items() if name not in ("key", "value")}:
                rest.setdefault(field, []).append({"key": key, **more} if key else more)
    return list(drafts.values()), rest


def learn(vault: OwnVault, drafts: Sequence[Draft]) -> list[Target]:
    """Save the drafts, each in place of the memory that has its key, and return links to them."""
    if not drafts:
        return []
    if vault.local in vault.space.mounts:
        return vault.space.read(lambda space: _remember(space, drafts))
    return vault.space.read(lambda _: _save_in_folder(vault, drafts))


def _remember(space: Workspace, drafts: Sequence[Draft]) -> list[Target]:
    def revising(draft: Draft) -> Draft:
        refs = space.index.find("key", draft.key or "")
        verdicts = filter(None, map(space.verdict, refs))
        old = _latest([v for v in verdicts if v.history.project == PERSONAL])
        return draft._replace(supersedes=old.heads) if old else draft

    saved = remember(space, list(map(revising, drafts)))
    return [Target(MEMORY, memory.id, (space.project.key,)) for memory in saved]


def _save_in_folder(vault: OwnVault, drafts: Sequence[Draft]) -> list[Target]:
    """A vault that is not connected has no index of memories, so judge by its own files."""
    space, mount, signature = vault.space, vault.local, sign(vault.space)
    check_format(mount)
    memories = VaultMemories(mount, vault.index)
    memories.scan()
    revisions, notes = [], {}
    for draft, _ in map(admit_draft, drafts):
        new = first_revision(space, draft, signature)
        old = _latest(memories.verdicts(memories.refs(key_topic(new))))
        if (
            old
            and not old.reason
            and (old.revision.body, old.revision.kind) == (new.body, new.kind)
        ):
            revisions.append(old.revision)
            continue
        new = next_revision(space, old, draft._replace(anchors=()), signature) if old else new
        revisions.append(new)
        notes[mount.path_for(new)] = render(new)
    if not space.dry_run:
        Linker(mount, vault.index, "").create(notes)
        memories.scan()
    return [Target(MEMORY, revision.id, (), revision.title) for revision in revisions]


def _latest(verdicts: Sequence[Verdict]) -> Verdict | None:
    current = [v for v in verdicts if v.versions and v.reason != Reason.RETIRED]
    return max(current, key=lambda verdict: verdict.revision.created, default=None)
