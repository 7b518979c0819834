"""Taking memories that no longer stand off the journal's pages, ahead of their next refresh."""

import re
from contextlib import closing, suppress

from pumice.errors import PumiceError
from pumice.memory.mounts import Mount, ids_in_name
from pumice.memory.project_pages import page_bytes, read_page
from pumice.memory.records import PERSONAL
from pumice.memory.whereabouts import Whereabouts
from pumice.memory.workspace import Workspace
from pumice.notes.pages import GATHERED, PageEdited, block_of, refreshed

_FOLDERS = ("Knowledge", "Daily", "Reviews")
_LINE = r"(?m)^- \[\[([^\[\]|\n]++)\|.*\n"


def drop_withheld(space: Workspace) -> None:
    """Remove each line about a memory that was revised, retired or erased. Needs the write lock."""
    for mount in space.mounts:
        if space.dry_run or PERSONAL not in mount.projects or mount.id in space.survey.unreachable:
            continue
        try:
            paths = [path for name in _FOLDERS for path in mount.store.list(f"{mount.root}/{name}")]
            mount.store.read_ahead(paths)
            for path in paths:
                _drop_from(space, mount, path)
            if paths:
                with closing(Whereabouts(space.home.state, scratch=False)) as seen:
                    seen.scrub(mount, "Memories", mount.store.list(f"{mount.root}/Memories"))
        except PumiceError as error:
            space.notice(f"The journal may still show an old memory: {error}")


def _drop_from(space: Workspace, mount: Mount, path: str) -> None:
    old = read_page(mount, path) or ""
    block = block_of(old)
    if GATHERED not in block:
        return

    def kept(line: re.Match[str]) -> str:
        return line[0] if _stands(space, mount, line[1]) else ""

    if (content := re.sub(_LINE, kept, block)) == block:
        return
    # A block that was ours stays ours. One that a person edited just loses the lines.
    page = re.sub(_LINE, lambda line: kept(line) if line[0].rstrip() in block else line[0], old)
    with suppress(PageEdited):
        page = refreshed(old, re.sub(r"(?m)^## Memories\n(?:\n|\Z)", "", content), path)
    mount.store.replace(path, page_bytes(old), page_bytes(page))


def _stands(space: Workspace, mount: Mount, target: str) -> bool:
    if not (ids := ids_in_name(target)):
        path = f"{target.removesuffix('.md')}.md"
        return not path.startswith(f"{mount.root}/Memories/") or bool(read_page(mount, path))
    verdicts = list(map(space.verdict, space.catalog.find("id", ids[0])))
    # Another project's memory is not known here, and changed code is one checkout's affair.
    return not verdicts or any(
        v and ids[1] in v.heads and (not v.reason or v.reason.startswith("source-"))
        for v in verdicts
    )
