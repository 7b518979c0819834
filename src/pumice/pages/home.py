"""A project's home page, which says nothing that its own vault does not hold."""

import shlex
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pumice.errors import Unavailable
from pumice.notes.pages import inline_text, link, new_page, refreshed
from pumice.notes.property_edits import with_properties
from pumice.pages import project_pages
from pumice.pages.edit import edit_page, preview_of
from pumice.pages.verdicts import judge_alone
from pumice.records.layout import BUILT_IN, DEFAULT_ROOT, Mount
from pumice.records.model import KINDS, PERSONAL, Copy, Revision
from pumice.records.reasons import NEEDS_REVIEW, Reason
from pumice.records.verdict import Verdict
from pumice.workspace.handoffs import Filed, filed_in, still_open
from pumice.workspace.workspace import Workspace

_REASONS = {
    Reason.DAMAGED: "it, or a note beside it, cannot be read",
    Reason.DELETED: "its current text is gone",
    Reason.FORKED: "it has several current texts",
    Reason.CONFLICT: "another memory gives its key another value",
    Reason.SOURCE_CHANGED: "its code has changed",
    Reason.SOURCE_MISSING: "its code is gone",
}


class HomePage(NamedTuple):
    """Where the page is, and whether it had to change."""

    path: str
    file: str
    changed: bool
    preview: str
    """In a dry run, the page."""
    diagnostics: list[str]


def refresh_home(space: Workspace) -> HomePage:
    """Bring the project's page up to date, in its connection or else in the built-in vault."""
    mount = space.destination(space.project.key) or space.built_in
    if mount.id not in space.world.reachable:
        raise space.scan.unreachable[mount.id]
    paths = project_pages.listed(mount)
    pages = project_pages.among(mount, paths, space.project.keys)
    pages = pages or project_pages.unclaimed(mount, paths, space.project.key)
    path = next(iter(pages), "") or project_pages.new_path(mount, paths, space.project.key)
    return write_home(space, mount, path, pages.get(path))


def write_home(space: Workspace, mount: Mount, path: str, old: str | None) -> HomePage:
    """Write the project's page at this path, which held `old` when the caller read it."""
    head, content = project_pages.head(space.project.key), _content(space, mount)

    def change(old: str | None) -> str:
        page = new_page(head, content) if old is None else refreshed(old, content, path)
        if project_pages.is_unclaimed(page):
            page = with_properties(page, {"project": space.project.key}, ())
        return page

    page, changed = edit_page(mount, path, old, change, dry_run=space.dry_run)
    file, preview = str(mount.store.file(path) or path), preview_of(page) if space.dry_run else ""
    return HomePage(path, file, changed, preview, space.diagnostics())


def _content(space: Workspace, mount: Mount) -> str:
    filed = filed_in(space, mount)
    if not all(found.in_reach for found in filed):
        raise Unavailable("The vault's handoffs cannot be read", hint="Run `pumice status`.")
    verdicts = _verdicts(space, mount)
    current = [verdict for verdict in verdicts if not verdict.reason]
    by_kind = {
        f"### {kind.capitalize()}s": sorted(
            (f"- {_links(verdict)}" for verdict in current if verdict.revision.kind == kind),
            key=lambda line: (line.partition("|")[2].casefold(), line),
        )
        for kind in KINDS
    }
    waiting = [f"- {_links(v)}: {_REASONS[v.reason]}" for v in verdicts if v.reason in NEEDS_REVIEW]
    return _sections(
        {
            "## Open handoffs": [*map(_handoff_line, still_open(filed))] or ["None."],
            "## Needs review": sorted(waiting) or ["Nothing."],
            "## Current memories": [_sections(by_kind) or "None yet."],
            "## Continue on another computer": _directions(space, mount),
        }
    )


def _sections(sections: Mapping[str, Sequence[str]]) -> str:
    return "\n\n".join("\n".join([title, *lines]) for title, lines in sections.items() if lines)


def _verdicts(space: Workspace, mount: Mount) -> list[Verdict]:
    files: dict[str, list[Copy]] = {}
    by_key: dict[str, set[str]] = {}
    for copy in space.index.copies_in(mount.id):
        if (record := copy.record).memory and record.project != PERSONAL:
            files.setdefault(record.memory, []).append(copy)
            if isinstance(record, Revision):
                by_key.setdefault(record.key, set()).add(record.memory)
    return judge_alone(files, space.world, files.__getitem__, lambda revision: by_key[revision.key])


def _links(verdict: Verdict) -> str:
    """Link each current text of a memory, or else the files that should hold one."""
    history = verdict.history
    links = [
        link(copies[0].path, revision.title) + " (learned)" * history.awaits_keeping
        for revision, copies in verdict.versions[: None if verdict.reason else 1]
        if not history.erasers(revision.id, revision.replaces)
    ]
    return ", ".join(links) or link(history.copies[0].path, f"Memory {history.memory}")


def _handoff_line(found: Filed) -> str:
    note = found.note
    facts = inline_text(", ".join(filter(None, (note.created[:10], note.author, note.agent))))
    return f"- {link(found.path, note.title)} ({facts}) `{note.id}`"


def _directions(space: Workspace, mount: Mount) -> list[str]:
    root = "" if mount.root == DEFAULT_ROOT else f" --root {shlex.quote(mount.root)}"
    connect = f"    pumice connect VAULT{root} --project-id {space.project.key}"
    if mount.id == BUILT_IN:
        lead = (
            "This vault stays on one computer. With the folder of a synced vault in place of "
            "VAULT, run this in the project's checkout on both:"
        )
        return [lead, "", connect, "", "Then run `pumice publish --all` here."]
    lead = "In the project's checkout there, run this with this vault in place of VAULT:"
    return [lead, "", connect, "", "`pumice brief` then starts with the newest open handoff."]
