"""Taking memories that no longer stand off the journal's pages, ahead of their next refresh."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import date
from functools import cache

from pumice.errors import PumiceError
from pumice.notes.dates import parse_day
from pumice.notes.pages import GATHERED, PageEdited, block_of, refreshed
from pumice.pages.project_pages import read_page, replace_page
from pumice.records.layout import Mount, ids_in_name
from pumice.records.model import PERSONAL, Revision
from pumice.records.reasons import STALE
from pumice.workspace.index.notes import NoteIndex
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


def drop_erased(space: Workspace) -> None:
    """Go through every page, as a renamed one or a sync service's copy must lose the text too."""
    for mount in _own_vaults(space):
        with _noticed(space):
            paths = [path for name in _FOLDERS for path in mount.store.list(f"{mount.root}/{name}")]
            _drop(space, mount, paths)
            if paths:
                with closing(NoteIndex(space.home.state, scratch=False)) as seen:
                    seen.scrub(mount, "Memories", mount.store.list(f"{mount.root}/Memories"))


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
def _noticed(space: Workspace) -> Iterator[None]:
    try:
        yield
    except PumiceError as error:
        space.notice(f"The journal may still show an old memory: {error}")


def _drop(
    space: Workspace, mount: Mount, paths: Sequence[str], memories: Collection[str] | None = None
) -> None:
    """Judge the lines about these memories, or else all lines."""

    @cache
    def stands(target: str) -> bool:
        ids = ids_in_name(target)
        is_other = ids is not None and memories is not None and ids[0] not in memories
        return is_other or _stands(space, mount, target)

    mount.store.read_ahead(paths)
    for path in paths:
        _drop_from(mount, path, stands)


def _drop_from(mount: Mount, path: str, stands: Callable[[str], bool]) -> None:
    old = read_page(mount, path) or ""
    block = block_of(old)
    if GATHERED not in block:
        return

    def kept(line: re.Match[str]) -> str:
        return line[0] if stands(line[1]) else ""

    if (content := re.sub(_LINE, kept, block)) == block:
        return
    # A block that was ours stays ours. One that a person edited just loses the lines.
    page = re.sub(_LINE, lambda line: kept(line) if line[0].rstrip() in block else line[0], old)
    with suppress(PageEdited):
        page = refreshed(old, re.sub(r"(?m)^## Memories\n(?:\n|\Z)", "", content), path)
    replace_page(mount, path, old, page)


def _stands(space: Workspace, mount: Mount, target: str) -> bool:
    if not (ids := ids_in_name(target)):
        path = f"{target.removesuffix('.md')}.md"
        return not path.startswith(f"{mount.root}/Memories/") or bool(read_page(mount, path))
    verdicts = list(map(space.verdict, space.index.find("id", ids[0])))
    # Another project's memory is not known here, and changed code is one checkout's affair.
    return not verdicts or any(
        v and ids[1] in v.heads and (not v.reason or v.reason in STALE) for v in verdicts
    )
