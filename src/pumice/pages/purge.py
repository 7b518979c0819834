"""Taking erased and replaced memories off pages, ahead of the pages' next refresh."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import date
from functools import cache, partial

from pumice.errors import PumiceError
from pumice.notes.dates import parse_day
from pumice.notes.pages import GATHERED, PageEdited, block_of, has_block, refreshed
from pumice.pages import project_pages
from pumice.pages.edit import edit_page
from pumice.pages.home import write_home
from pumice.pages.project_pages import read_page
from pumice.pages.replaceable_records import locate
from pumice.records.layout import Mount, ids_in_name
from pumice.records.model import PERSONAL, Revision
from pumice.records.reasons import STALE
from pumice.workspace.journal_state import NoteState
from pumice.workspace.workspace import Workspace

KNOWLEDGE_PAGES = {"fact": "Facts", "preference": "Preferences", "pattern": "Patterns"}
_FOLDERS = ("Knowledge", "Daily", "Reviews")
_LINE = r"(?m)^- \[\[([^\[\]|\n]++)\|.*\n"


def review_names(day: date) -> dict[str, str]:
    """Return the names of the reviews that cover a day, by period."""
    year, week, _ = day.isocalendar()
    return {
        "weekly": f"{year}-W{week:02}",
        "monthly": f"{day:%Y-%m}",
        "quarterly": f"{day.year}-Q{(day.month + 2) // 3}",
        "annual": f"{day.year}",
    }


def drop_replaced(space: Workspace, revisions: Collection[Revision]) -> None:
    """Take these revisions off the few pages that can list them. Needs the write lock."""
    pages = sorted({page for revision in revisions for page in _pages_listing(revision)})
    memories = {revision.memory for revision in revisions}
    for mount in _own_vaults(space):
        with _noticed(space):
            _drop(space, mount, [f"{mount.root}/{page}.md" for page in pages], memories)


def purge(space: Workspace, ids: Collection[str]) -> None:
    """Take the titles and file names of these erased revisions off every page in reach."""
    _unlink_from_own_notes(space, ids)
    _drop_erased(space)
    _refresh_home_pages(space)


def _unlink_from_own_notes(space: Workspace, ids: Collection[str]) -> None:
    with closing(NoteState(space.home.state, scratch=True)) as state:
        mentions = [
            (mount, id, record, state.records(mount.id).get(record))
            for mount in space.mounts
            for id in ids
            for record in state.mentions(mount.id).get(id) or ()
        ]
    for mount, id, record, last in mentions:
        if last:
            with _noticed(space, "A session's note may still show the title"):
                path, note = locate(mount, record, last[0])
                edit_page(mount, path, note, partial(_unlinked, id, path))


def _unlinked(id: str, path: str, old: str | None) -> str | None:
    """Return the note with the bare id in place of each link to that revision."""
    link = rf"(?m)^- \[[^\r\n]{{0,1000}}-{id}\b[^\r\n]{{0,1000}}?(?:\]\]|\.md\))"
    if old is None or (note := re.sub(link, f"- `{id}`", old)) == old:
        return None
    return _resealed(path, old, block, note) if (block := block_of(note)) else note


def _resealed(path: str, old: str, content: str, spliced: str) -> str:
    """Give the block its new content. If a person has edited it, return `spliced` instead.

    Splicing an untouched block would make it look edited, and it would never be refreshed again.
    """
    try:
        return refreshed(old, content, path)
    except PageEdited:
        return spliced


def _refresh_home_pages(space: Workspace) -> None:
    """Refresh each copy of the project's page that `pumice home` wrote, and create none."""
    for mount in (mount for mount in space.mounts if mount.id in space.world.reachable):
        with _noticed(space, "The home page was not refreshed"):
            pages = project_pages.among(mount, project_pages.listed(mount), space.project.keys)
            for path, page in reversed(pages.items()):
                if has_block(page) and GATHERED not in page:
                    with _noticed(space, "The home page may still show erased titles"):
                        write_home(space, mount, path, page)


def _drop_erased(space: Workspace) -> None:
    """Go through every page, as a renamed one or a sync service's copy must lose the text too."""
    for mount in _own_vaults(space):
        with _noticed(space):
            paths = [path for name in _FOLDERS for path in mount.store.list(f"{mount.root}/{name}")]
            _drop(space, mount, paths)


def _pages_listing(revision: Revision) -> Iterator[str]:
    if revision.project == PERSONAL and revision.kind in KNOWLEDGE_PAGES:
        yield f"Knowledge/{KNOWLEDGE_PAGES[revision.kind]}"
    if day := parse_day(revision.created):
        yield f"Daily/{day}"
        yield from (f"Reviews/{name}" for name in review_names(day).values())


def _own_vaults(space: Workspace) -> list[Mount]:
    reachable = (mount for mount in space.mounts if space.is_reachable(mount.id))
    return [mount for mount in reachable if PERSONAL in mount.projects and not space.dry_run]


@contextmanager
def _noticed(
    space: Workspace, risk: str = "The journal may still show an old memory"
) -> Iterator[None]:
    try:
        yield
    except PumiceError as error:
        space.notice(f"{risk}: {error}")


def _drop(
    space: Workspace, mount: Mount, paths: Sequence[str], memories: Collection[str] | None = None
) -> None:
    """Drop the lines about revisions that are no longer current: of these memories, or of any."""

    @cache
    def is_current(target: str) -> bool:
        ids = ids_in_name(target)
        is_other = ids is not None and memories is not None and ids[0] not in memories
        return is_other or _is_current(space, mount, target)

    mount.store.read_ahead(paths)
    for path in paths:
        edit_page(mount, path, read_page(mount, path), partial(_without_lines, is_current, path))


def _without_lines(is_current: Callable[[str], bool], path: str, old: str | None) -> str | None:
    block = block_of(old or "")
    if old is None or GATHERED not in block:
        return None

    def kept(line: re.Match[str]) -> str:
        return line[0] if is_current(line[1]) else ""

    if (content := re.sub(_LINE, kept, block)) == block:
        return None
    page = re.sub(_LINE, lambda line: kept(line) if line[0].rstrip() in block else line[0], old)
    return _resealed(path, old, re.sub(r"(?m)^## Memories\n(?:\n|\Z)", "", content), page)


def _is_current(space: Workspace, mount: Mount, target: str) -> bool:
    if not (ids := ids_in_name(target)):
        path = f"{target.removesuffix('.md')}.md"
        return not path.startswith(f"{mount.root}/Memories/") or bool(read_page(mount, path))
    verdicts = list(map(space.verdict, space.index.find("id", ids[0])))
    # Keep the line if the memory is another project's, which cannot be judged here, or if
    # only its code has changed, which may not be so in another checkout.
    return not verdicts or any(
        v and ids[1] in v.heads and (not v.reason or v.reason in STALE) for v in verdicts
    )
