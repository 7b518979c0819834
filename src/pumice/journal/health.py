"""The month's report on what in the vault needs a person's attention."""

from collections.abc import Collection, Iterator, Sequence
from datetime import date
from typing import NamedTuple

from pumice.journal.checks import CHECKS, IDLE_DAYS, Finding, notes_of
from pumice.journal.editing import edit_note, own_mounts
from pumice.journal.inbox import list_inbox
from pumice.journal.own_vault import own_vault
from pumice.journal.phrasing import safe_line
from pumice.library.memories import other_projects
from pumice.memory.eligibility import NEEDS_REVIEW
from pumice.memory.mounts import Mount
from pumice.memory.pages.project_pages import name_of, read_page
from pumice.memory.records import FORMAT_VERSION, PERSONAL
from pumice.memory.views import current_id
from pumice.memory.workspace import Workspace
from pumice.notes.pages import GATHERED, inline_text, link, new_page, refreshed
from pumice.notes.property_edits import frontmatter
from pumice.privacy.credentials import redact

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
    # A report names what was broken, and what it links to is meant to go away.
    notes = {p: "" if p.endswith("-health.md") else note for p, note in notes.items()}
    findings = [
        *(finding for check in CHECKS for finding in check(mount, notes)),
        *(
            Finding("old-capture", item.path, f"{item.age} days: {item.title} ({item.id})")
            for item in inbox.items
            if item.age > _OLD_DAYS
        ),
        *space.read(lambda _: list(_awaiting_review(space, personal=True))),
    ]
    for other in other_projects(space):
        findings += other.read(lambda opened: list(_awaiting_review(opened, personal=False)))
    findings = [finding._replace(detail=safe_line(finding.detail, [])) for finding in findings]
    findings.sort(key=lambda finding: list(TOPICS).index(finding.check))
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
