"""Keeping links alive when a project's page moves, as Obsidian does only for moves in the app."""

import posixpath
from collections.abc import Collection
from datetime import date
from functools import partial

from pumice.journal.derived.note_facts import scan, top_folder
from pumice.journal.vault import OwnVault, edit_note, pages_of
from pumice.notes.links import note_name, resolve_link, retargeted
from pumice.pages.links import comparable
from pumice.pages.project_pages import in_state, read_page
from pumice.records.layout import STATES, Mount
from pumice.stores.port import NoSuchNote
from pumice.system.files import explained


def relink(vault: OwnVault, source: str, target: str) -> list[str]:
    """Point links to a page at where it is going, and return the notes that changed."""
    mount = pages_of(vault)
    moves = vault.state.moves(mount.id).get() or {}
    moves.pop(source, None)
    vault.state.moves(mount.id).put(moves | {target: date.today().isoformat()})
    return _mend(vault, ({source} | _vacant(mount, target)) - {target}, target)


def finish_moves(vault: OwnVault, *, today_too: bool = False) -> None:
    """Mend again after a move, once the folders have been listed whole.

    A move does not list a large folder, so it misses a link that was typed there the same day.
    """
    mount, today = pages_of(vault), date.today().isoformat()
    moves = vault.state.moves(mount.id).get() or {}
    for path in [path for path in moves if today_too or moves[path] != today]:
        if read_page(mount, path) is not None:
            _mend(vault, _vacant(mount, path), path)
        del moves[path]
        vault.state.moves(mount.id).put(moves)


def _vacant(mount: Mount, page: str) -> set[str]:
    """Return the page's paths in the other states, less those that another page has."""
    others = {in_state(mount, page, state) for state in STATES} - {page}
    return {path for path in others if read_page(mount, path) is None}


def _mend(vault: OwnVault, old_paths: Collection[str], new_path: str) -> list[str]:
    mount, index = pages_of(vault), vault.index
    folders, loose = _top_level(mount)
    scan(mount, index, folders)
    namesakes = index.facts(mount.id, f"name {comparable(note_name(new_path))}")
    candidates = {*old_paths, *namesakes}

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

    paths = sorted({*old_paths, *loose, *index.may_link(mount, new_path)})
    mount.store.read_ahead(paths)
    changed = []
    for path in paths:
        note = read_page(mount, path) or ""
        if rewritten(path, note) != note:
            changed.append(edit_note(vault, path, partial(rewritten, path)).path)
    return changed


def _top_level(mount: Mount) -> tuple[set[str], list[str]]:
    """Return the folders and the notes that lie directly in the root."""
    if (root := mount.store.file(mount.root)) is None:
        tops = {path: top_folder(mount, path) for path in mount.store.list(mount.root)}
        return set(tops.values()) - {""}, [path for path in tops if not tops[path]]
    with explained("list", root):
        files = [f for f in root.iterdir() if not (f.name.startswith(".") or f.is_symlink())]
    notes = [f"{mount.root}/{file.name}" for file in files if file.suffix.lower() == ".md"]
    return {file.name for file in files if file.is_dir()}, notes


def _relative(path: str, source: str) -> str:
    relative = posixpath.relpath(f"/{path}", f"/{posixpath.dirname(source)}")
    return relative if relative.startswith("../") else f"./{relative}"
