"""What can go wrong in a vault over time. These only read."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from functools import cache
from typing import NamedTuple

from pumice.errors import InvalidInput, NotFound
from pumice.journal.labels import value_of
from pumice.journal.projects import is_project_page, state_of
from pumice.journal.surveying import NAMED_FOLDERS
from pumice.memory.mounts import Mount
from pumice.memory.pages.linking import comparable
from pumice.memory.pages.project_pages import ACTIVE, STATES, read_page
from pumice.notes.annotations import without_annotations
from pumice.notes.appending import outline
from pumice.notes.dates import day_in_path, parse_day
from pumice.notes.hidden import visible_text
from pumice.notes.links import link_targets, linked_headings, linked_names, note_name, resolve_link
from pumice.notes.names import original_name
from pumice.notes.pages import HUMAN_HEADING, has_block
from pumice.notes.sections import Section, find_section

IDLE_DAYS = 30
_ATTACHMENT = r"(?i)\.(?!md\Z)[a-z][a-z0-9]{1,5}\Z"
_OWN_HEADING = rf"(?m)^{HUMAN_HEADING}\s*$"
# iCloud's and Windows' copies, which only a note of the shorter name gives away.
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
