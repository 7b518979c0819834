"""Reading and replacing pages, and how a project's page is found or named."""

import re
from collections.abc import Sequence

from pumice.errors import Conflict, InvalidNote
from pumice.notes.frontmatter import list_of, read_properties, split_note
from pumice.notes.names import original_name
from pumice.notes.pages import has_block
from pumice.notes.property_edits import frontmatter
from pumice.records.layout import Mount
from pumice.records.model import FORMAT_VERSION
from pumice.stores.port import NoSuchNote, NoteTooLarge

ACTIVE = "active"


def read_page(mount: Mount, path: str) -> str | None:
    """Return a note, if it is there. Bytes that are not UTF-8 pass through unchanged."""
    try:
        return _decoded(mount.store.read(path))
    except NoSuchNote, NoteTooLarge:
        return None


def page_to_edit(mount: Mount, path: str) -> str | None:
    """Like `read_page`, but a note that is there and cannot be used is an error."""
    try:
        page = _decoded(mount.store.read(path))
    except NoSuchNote:
        return None
    require_utf8(path, page)
    return page


def _decoded(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def page_bytes(page: str) -> bytes:
    return page.encode("utf-8", "surrogateescape")


def require_utf8(path: str, page: str) -> None:
    """Refuse UTF-16, in which none of a page's lines can be read and any added would be noise."""
    if page.startswith(("\udcff\udcfe", "\udcfe\udcff")):
        raise Conflict(f"{path} is saved as UTF-16", hint="Save it as UTF-8.")


def in_state(mount: Mount, path: str, state: str) -> str:
    """Return the path that a project's page has in a lifecycle folder."""
    folder = f"{mount.root}/Projects"
    return f"{folder}/{state}/{path.removeprefix(f'{folder}/').partition('/')[2]}"


def listed(mount: Mount) -> list[str]:
    """Return the paths of all projects' pages, in every lifecycle folder."""
    return list(mount.store.list(f"{mount.root}/Projects"))


def among(mount: Mount, paths: Sequence[str], keys: Sequence[str]) -> dict[str, str]:
    """Return the project's pages by path: the page itself first, then any copies of it."""
    mount.store.read_ahead(paths)
    pages = {}
    for path in paths:
        page = read_page(mount, path) or ""
        if any(key in page and _is_home(page, key) for key in keys):
            pages[path] = page
    order = sorted(pages, key=lambda p: (not has_block(pages[p]), original_name(p) != p, len(p), p))
    return {path: pages[path] for path in order}


def has_key(page: str) -> bool:
    return re.search(r"(?m)^project:.{0,200}--[0-9a-f]{8}", page) is not None


def unclaimed(mount: Mount, paths: Sequence[str], key: str) -> dict[str, str]:
    """Return the pages that the journal started under this project's name, not knowing its key."""
    named = (path for path in sorted(paths) if path.endswith(f"/{name_of(key)}.md"))
    pages = {path: read_page(mount, path) or "" for path in named}
    return {path: page for path, page in pages.items() if is_unclaimed(page)}


def name_of(key: str) -> str:
    return key.rpartition("--")[0]


def new_path(mount: Mount, paths: Sequence[str], key: str) -> str:
    taken = {path.rpartition("/")[2].casefold() for path in paths}
    names = (name_of(key), key, *(f"{key}-{n}" for n in range(2, len(taken) + 2)))
    name = next(name for name in names if f"{name}.md".casefold() not in taken)
    return f"{mount.root}/Projects/{ACTIVE}/{name}.md"


def properties(key: str) -> dict[str, str | int]:
    return {"pumice": FORMAT_VERSION, "type": "project", "project": key, "status": ACTIVE}


def head(key: str) -> str:
    own = frontmatter({**properties(key), "agent_written": True, "source_notes": []})
    return f"{own}# {name_of(key)}\n"


def is_unclaimed(page: str) -> bool:
    return "\nagent_written: true" in page and not has_key(page)


def _is_home(page: str, key: str) -> bool:
    # The generated block names the key too, so mangled properties do not lose the page.
    if has_block(page) and re.search(rf"(?m)^    pumice connect .* {key}\s*$", page):
        return True
    try:
        found = read_properties(split_note(page)[0] or "") or {}
        return "project" in list_of(found, "type") and key in list_of(found, "project")
    except InvalidNote:
        return False
