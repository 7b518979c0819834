"""`health`: checks for what goes wrong in a vault over time, and their monthly report."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from functools import cache
from typing import NamedTuple

from pumice.errors import InvalidInput, NotFound
from pumice.journal.derived.note_facts import NAMED_FOLDERS
from pumice.journal.inbox import InboxItem, list_inbox
from pumice.journal.note_types import value_of
from pumice.journal.open_vault import own_vault
from pumice.journal.projects import is_project_page, state_of
from pumice.journal.text import safe_line
from pumice.journal.vault import edit_note, own_mounts
from pumice.memory.describe import current_id
from pumice.notes.annotations import without_annotations
from pumice.notes.appending import outline
from pumice.notes.dates import day_in_path, parse_day
from pumice.notes.hidden import visible_text
from pumice.notes.links import link_targets, linked_headings, linked_names, note_name, resolve_link
from pumice.notes.names import original_name
from pumice.notes.pages import (
    GATHERED,
    HUMAN_HEADING,
    has_block,
    inline_text,
    link,
    new_page,
    refreshed,
)
from pumice.notes.property_edits import frontmatter
from pumice.notes.sections import Section, find_section
from pumice.pages.links import comparable
from pumice.pages.project_pages import ACTIVE, name_of, read_page
from pumice.privacy.credentials import redact
from pumice.records.layout import STATES, Mount
from pumice.records.model import FORMAT_VERSION, PERSONAL
from pumice.records.reasons import NEEDS_REVIEW
from pumice.search.memories import other_projects
from pumice.workspace.workspace import Workspace

IDLE_DAYS = 30
_ATTACHMENT = r"(?i)\.(?!md\Z)[a-z][a-z0-9]{1,5}\Z"
_OWN_HEADING = rf"(?m)^{HUMAN_HEADING}\s*$"
# iCloud and Windows number their copies. Such a name is one only if the original is there too.
_NUMBERED = r"(?: [2-9]| \(\d\))(?=\.md\Z)"


class Finding(NamedTuple):
    check: str
    path: str
    """The note at fault, or "" for a memory."""
    detail: str


def idle_projects(mount: Mount, notes: Mapping[str, str]) -> Iterator[Finding]:
    """Activity is a dated entry on the page, or a note of the project or that links to it."""
    today, latest = date.today(), dict[str, date]()
    for path, note in notes.items():
        if not path.startswith((f"{mount.root}/Projects/", f"{mount.root}/Reviews/")):
            day = parse_day(value_of(note, "created")) or day_in_path(path)
            for name in {value_of(note, "project"), *linked_names(note)} - {""} if day else ():
                latest[name] = max(filter(None, (day, latest.get(name))))
    for path, page in notes.items():
        if is_project_page(mount, path) and state_of(mount, path) == ACTIVE:
            written = [value_of(page, "updated") or value_of(page, "created")]
            written += re.findall(r"(?m)^[-*#]+ (\d{4}-\d\d-\d\d)", page)
            days = [*map(parse_day, written), latest.get(note_name(path))]
            days.append(latest.get(value_of(page, "project")))
            last = max((d for d in days if d and d <= today), default=None) or _saved(mount, path)
            if last and (today - last).days > IDLE_DAYS:
                yield Finding("idle-project", path, f"nothing since {last}")


def misfiled_projects(mount: Mount, notes: Mapping[str, str]) -> Iterator[Finding]:
    for path in (path for path in notes if is_project_page(mount, path)):
        status = comparable(value_of(notes[path], "status"))
        if status in STATES and status != state_of(mount, path):
            yield Finding("misfiled-project", path, f"its status is {status}")


def duplicate_names(mount: Mount, notes: Mapping[str, str]) -> Iterator[Finding]:
    namesakes: dict[str, list[str]] = {}
    for path in notes:
        if path.startswith(tuple(f"{mount.root}/{folder}/" for folder in NAMED_FOLDERS)):
            namesakes.setdefault(comparable(note_name(path)), []).append(path)
    for first, *others in namesakes.values():
        for path in others:
            yield Finding("duplicate-name", path, f"has the name of {first}")


def missing_headings(mount: Mount, notes: Mapping[str, str]) -> Iterator[Finding]:
    """Pages that we add to need the heading under which a person's own text is safe."""
    for path, note in notes.items():
        is_ours = is_project_page(mount, path) and value_of(note, "pumice")
        has_heading = re.search(_OWN_HEADING, note) or without_annotations(note) != note
        if (is_ours or has_block(note)) and not has_heading:
            yield Finding("missing-heading", path, "has no heading for your own notes")
        if has_block(note) != ("<!-- pumice:generated end -->" in note):
            yield Finding("missing-heading", path, "has lost one end of its generated part")


def broken_links(mount: Mount, notes: Mapping[str, str]) -> Iterator[Finding]:
    """A link may lead anywhere in the vault, but only the notes given are read."""
    named: dict[str, list[str]] = {}
    for path in mount.store.list(""):
        named.setdefault(note_name(path), []).append(path)

    @cache
    def resolved(target: str, folder: str) -> str | None:
        return resolve_link(target, f"{folder}/", named.get(note_name(target), ()))

    @cache
    def sections(path: str) -> list[Section]:
        return outline(notes[path])

    @cache
    def has(path: str, heading: str) -> bool:
        return _has(sections(path), heading)

    for path, note in notes.items():
        folder = path.rpartition("/")[0]
        shown = visible_text(note) if "[[" in note or "](" in note else ""
        for target in link_targets(shown):
            # A store lists only notes, so attachments cannot be checked.
            if not resolved(target, folder) and not re.search(_ATTACHMENT, target):
                yield Finding("broken-link", path, f"links to {target}, which is not there")
        for target, heading in linked_headings(shown):
            other = resolved(target, folder) if target else path
            if other in notes and not has(other, heading):
                yield Finding(
                    "missing-heading", path, f"links to {target}#{heading}, which is gone"
                )


def conflict_copies(mount: Mount, notes: Mapping[str, str]) -> Iterator[Finding]:
    for path, note in notes.items():
        original, shorter = original_name(path), re.sub(_NUMBERED, "", path)
        if shorter != path and shorter in notes and _is_copy(note, notes[shorter]):
            original = shorter
        if original != path:
            yield Finding("conflict-copy", path, f"is a copy of {original}")


CHECKS = (
    idle_projects,
    misfiled_projects,
    duplicate_names,
    missing_headings,
    broken_links,
    conflict_copies,
)


def notes_of(mount: Mount, skipped: Sequence[str]) -> dict[str, str]:
    """Return the notes beneath the root folder, less those whose paths start like these."""
    paths = sorted(p for p in mount.store.list(mount.root) if not p.startswith(tuple(skipped)))
    mount.store.read_ahead(paths)
    return {path: read_page(mount, path) or "" for path in paths}


def _is_copy(note: str, other: str) -> bool:
    """`Part 2` is no copy of `Part`, as their titles differ."""
    titles = [re.search(r"(?m)^# .*\S", text) for text in (note, other)]
    return note == other or bool(titles[0] and titles[1] and titles[0][0] == titles[1][0])


def _has(sections: Sequence[Section], heading: str) -> bool:
    try:
        with suppress(InvalidInput):
            find_section(sections, heading)
    except NotFound:
        return False
    return True


def _saved(mount: Mount, path: str) -> date | None:
    file = mount.store.file(path)
    return date.fromtimestamp(file.stat().st_mtime) if file and file.exists() else None


_OLD_DAYS = 14
_MAX_LISTED = 100
TOPICS = {
    "idle-project": (
        f"Active projects idle for {IDLE_DAYS} days",
        "Put one on hold with `pumice project move NAME on-hold`.",
    ),
    "misfiled-project": ("Projects in the wrong folder", "`pumice project list` repairs them."),
    "old-capture": (f"Captures older than {_OLD_DAYS} days", "Use `pumice inbox route`."),
    "duplicate-name": ("Duplicate names", "Merge the notes, or rename one."),
    "missing-heading": ("Missing headings", "Put the heading back, or mend the link."),
    "broken-link": ("Broken links", "Mend the link, or create the note."),
    "conflict-copy": ("Sync conflict copies", "Keep what you need from the copy, then delete it."),
    "awaiting-review": ("Memories awaiting review", "Run `pumice review` in the project."),
}
"""Each check's heading, and what to do about its findings."""


class Health(NamedTuple):
    findings: list[Finding]
    path: str
    file: str
    diagnostics: list[str]
    preview: str = ""


def check_health(space: Workspace) -> Health:
    """Run every check, and write the month's report. Only the writing holds the lock."""
    mount = own_mounts(space)[-1]
    path, inbox = _report_path(mount), list_inbox(space)
    notes = notes_of(mount, [f"{mount.root}/Templates/"])
    # Skip earlier reports: they link to notes that the user was told to delete or rename.
    notes = {p: "" if p.endswith("-health.md") else note for p, note in notes.items()}
    findings = _findings(space, mount, notes, inbox.items)
    content = _content(findings, notes)
    head = frontmatter(
        {"pumice": FORMAT_VERSION, "type": "health", "agent_written": True, "source_notes": []}
    )
    fresh = new_page(f"{head}# Vault health, {date.today():%B %Y}\n", content)
    with own_vault(space) as vault:
        edited = edit_note(vault, path, lambda old: refreshed(old, content, path) if old else fresh)
    return Health(findings, path, edited.file, inbox.diagnostics, edited.preview)


def check_monthly(space: Workspace) -> None:
    """Write the month's report, unless some machine has, or there is no journal to check."""
    mount = own_mounts(space)[-1]
    if space.setting("enabled") and read_page(mount, _report_path(mount)) is None:
        folders = (f"{mount.root}/{folder}" for folder in ("Projects", "Inbox", "Sessions"))
        if any(mount.store.list(folder) for folder in folders):
            check_health(space)


def _findings(
    space: Workspace, mount: Mount, notes: Mapping[str, str], inbox: Sequence[InboxItem]
) -> list[Finding]:
    findings = [
        *(finding for check in CHECKS for finding in check(mount, notes)),
        *(
            Finding("old-capture", item.path, f"{item.age} days: {item.title} ({item.id})")
            for item in inbox
            if item.age > _OLD_DAYS
        ),
        *space.read(lambda _: list(_awaiting_review(space, personal=True))),
    ]
    for other in other_projects(space):
        findings += other.read(lambda opened: list(_awaiting_review(opened, personal=False)))
    findings = [finding._replace(detail=safe_line(finding.detail, [])) for finding in findings]
    return sorted(findings, key=lambda finding: list(TOPICS).index(finding.check))


def _awaiting_review(space: Workspace, *, personal: bool) -> Iterator[Finding]:
    """Give ids and no titles, as `forget` must leave none behind."""
    for verdict in space.verdicts():
        is_personal = verdict.history.project == PERSONAL
        if verdict.reason in NEEDS_REVIEW and (personal or not is_personal):
            owner = PERSONAL if is_personal else name_of(space.project.key)
            yield Finding(
                "awaiting-review", "", f"{current_id(verdict)} in {owner}: {verdict.reason}"
            )


def _content(findings: Sequence[Finding], notes: Collection[str]) -> str:
    parts, clear = [GATHERED], []
    for check, (heading, advice) in TOPICS.items():
        found = [finding for finding in findings if finding.check == check]
        lines = [_line(finding, notes) for finding in found[:_MAX_LISTED]]
        if more := found[_MAX_LISTED:]:
            lines.append(f"- and {len(more):,} more, which `pumice health --json` lists")
        if lines:
            parts.append("\n".join([f"## {heading}", advice, "", *lines]))
        else:
            clear.append(heading.lower())
    if clear:
        parts.append(f"## All clear\nNone found: {'; '.join(clear)}.")
    return "\n\n".join(parts)


def _line(finding: Finding, notes: Collection[str]) -> str:
    name = finding.path.rpartition("/")[2][: -len(".md")]
    is_linkable = finding.path in notes and not redact(finding.path).kinds
    note = link(finding.path, name) if is_linkable else inline_text(redact(name).text)
    return f"- {': '.join(filter(None, (note, inline_text(finding.detail))))}"


def _report_path(mount: Mount) -> str:
    return f"{mount.root}/Reviews/{date.today():%Y-%m}-health.md"
