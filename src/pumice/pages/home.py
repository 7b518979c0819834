"""A project's home page, which says nothing that its own vault does not hold."""

import shlex
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pumice.errors import PumiceError, Unavailable
from pumice.notes.pages import GATHERED, has_block, inline_text, link, new_page, refreshed
from pumice.notes.property_edits import with_properties
from pumice.pages import project_pages
from pumice.pages.project_pages import page_bytes, replace_page
from pumice.pages.purge import drop_erased
from pumice.records.eligibility import Verdict, judge, rivals_among
from pumice.records.history import History, Knowledge, settle
from pumice.records.layout import BUILT_IN, DEFAULT_ROOT, Mount
from pumice.records.model import KINDS, PERSONAL, Copy
from pumice.records.reasons import NEEDS_REVIEW, Reason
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
    """Where the page is. `path` and `file` are empty if there is none and none was to be made."""

    path: str
    file: str
    changed: bool
    preview: str
    """In a dry run, the page."""
    diagnostics: list[str]


def refresh_home(space: Workspace, *, only_if_present: bool = False) -> HomePage:
    """Bring the project's page up to date, in its connection or else in the built-in vault.

    With `only_if_present`, refresh every copy of the page in every vault in reach, and create
    none. What stands in the way is then a diagnostic.
    """
    if only_if_present:
        return _refresh_present(space)
    mount = space.destination(space.project.key) or space.built_in
    if mount.id not in space.world.reachable:
        raise space.scan.unreachable[mount.id]
    paths = project_pages.listed(mount)
    pages = project_pages.among(mount, paths, space.project.keys)
    pages = pages or project_pages.unclaimed(mount, paths, space.project.key)
    path = next(iter(pages), "") or project_pages.new_path(mount, paths, space.project.key)
    return _write(space, mount, path, pages.get(path))


def _refresh_present(space: Workspace) -> HomePage:
    drop_erased(space)
    result = HomePage("", "", False, "", [])
    for mount in (mount for mount in space.mounts if mount.id in space.world.reachable):
        try:
            pages = project_pages.among(mount, project_pages.listed(mount), space.project.keys)
        except PumiceError as error:
            space.notice(f"The home page was not refreshed: {error}")
            continue
        for path, page in reversed(pages.items()):
            is_ours = has_block(page) and GATHERED not in page
            try:
                result = _write(space, mount, path, page) if is_ours else result
            except PumiceError as error:
                space.notice(f"The home page may still show erased titles: {error}")
    return result._replace(diagnostics=space.diagnostics())


def _write(space: Workspace, mount: Mount, path: str, old: str | None) -> HomePage:
    head, content = project_pages.head(space.project.key), _content(space, mount)
    page = new_page(head, content) if old is None else refreshed(old, content, path)
    if project_pages.is_unclaimed(page):
        page = with_properties(page, {"project": space.project.key}, ())
    if page != old and not space.dry_run:
        if old is None:
            mount.store.create({path: page.encode()})
        else:
            replace_page(mount, path, old, page)
    preview = page_bytes(page).decode("utf-8-sig", "replace") if space.dry_run else ""
    file = str(mount.store.file(path) or path)
    return HomePage(path, file, page != old, preview, space.diagnostics())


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
    """Judge the vault's files as a machine would that has seen nothing else."""
    memories: dict[str, list[Copy]] = {}
    for copy in space.index.copies_in(mount.id):
        if copy.record.memory and copy.record.project != PERSONAL:
            memories.setdefault(copy.record.memory, []).append(copy)
    histories = [
        settle(History(memory, copies[0].record.project, (), Knowledge()), copies)
        for memory, copies in memories.items()
    ]
    by_key: dict[str, list[History]] = {}
    for history in histories:
        for key in {version.revision.key for version in history.versions}:
            by_key.setdefault(key, []).append(history)
    world = space.world._replace(
        rivals=lambda revision: rivals_among(revision, by_key[revision.key], space.world.today)
    )
    return [verdict for history in histories if (verdict := judge(history, world))]


def _links(verdict: Verdict) -> str:
    """Link each current text of a memory, or else the files that should hold one."""
    history = verdict.history
    links = [
        link(copies[0].path, revision.title)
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
