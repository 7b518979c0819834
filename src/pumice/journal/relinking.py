"""Keeping links alive when a note moves, as Obsidian does only for moves made in the app."""

import posixpath
from collections.abc import Collection
from functools import partial
from urllib.parse import unquote

from pumice.journal.editing import edit_note, pages_of
from pumice.journal.own_vault import OwnVault
from pumice.memory.pages.project_pages import read_page
from pumice.notes.links import note_name, resolve_link, retargeted
from pumice.stores.port import NoSuchNote


def relink(vault: OwnVault, old_paths: Collection[str], new_path: str) -> list[str]:
    """Point links to any of the old paths at the new one, and return the notes that changed."""
    mount, name = pages_of(vault), note_name(new_path)
    listing = mount.store.list(mount.root)
    candidates = {*old_paths, *(path for path in listing if note_name(path) == name)}
    # Only among the projects can a relative link leave out the folder's name.
    nearby = (path for path in listing if path.startswith(f"{mount.root}/Projects/"))
    paths = sorted({*nearby, *vault.seen.may_link(mount, listing, new_path)})

    def rewritten(source: str, note: str | None) -> str:
        if note is None:
            raise NoSuchNote(source)

        def new_target(target: str) -> str:
            is_relative = target.startswith(("./", "../"))
            # A bare name finds the note wherever it is.
            if "/" in target and resolve_link(target, source, candidates) in old_paths:
                path = new_path if target.lower().endswith(".md") else new_path[: -len(".md")]
                return _relative(path, source) if is_relative else path
            if target.startswith("./") and source in old_paths:
                path = posixpath.normpath(posixpath.join(posixpath.dirname(source), target))
                return _relative(path, new_path)
            return target

        return retargeted(note, new_target)

    mount.store.read_ahead(paths)
    changed = []
    for path in paths:
        note = read_page(mount, path) or ""
        may_link = path in old_paths or name in note_name(unquote(note).replace("/", " "))
        if may_link and rewritten(path, note) != note:
            changed.append(edit_note(vault, path, partial(rewritten, path)).path)
    return changed


def _relative(path: str, source: str) -> str:
    relative = posixpath.relpath(f"/{path}", f"/{posixpath.dirname(source)}")
    return relative if relative.startswith("../") else f"./{relative}"
