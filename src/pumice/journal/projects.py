"""A project's lifecycle. Its page's folder and its `status` say the same."""

import re
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from pumice.errors import Conflict, InvalidInput, NotFound
from pumice.journal.note_types import title_of, value_of
from pumice.journal.notes import blank_note, find_notes
from pumice.journal.project_links import relink
from pumice.journal.vault import Edited, OwnVault, admitted, edit_note, file_of, pages_of
from pumice.notes.appending import in_style_of
from pumice.notes.frontmatter import split_note
from pumice.notes.names import original_name
from pumice.notes.property_edits import with_properties
from pumice.pages import project_pages
from pumice.pages.links import comparable, file_name
from pumice.pages.project_pages import ACTIVE, in_state, read_page
from pumice.privacy.credentials import redact
from pumice.records.layout import STATES, Mount
from pumice.records.model import MAX_TITLE, digest_of
from pumice.stores.port import NoSuchNote, NoteExists


class TrackedProject(NamedTuple):
    name: str
    status: str
    path: str
    file: str
    changed: bool = False
    relinked: Sequence[str] = ()
    """The notes whose links were pointed at the page's new place."""
    redactions: Sequence[str] = ()
    preview: str = ""
    publication: str = ""
    diagnostics: Sequence[str] = ()


class TrackedProjects(NamedTuple):
    projects: list[TrackedProject]
    diagnostics: list[str]


def queued_project(vault: OwnVault, name: str, state: str = ACTIVE) -> TrackedProject:
    """Return the result of an edit to a project that is queued until its vault is back."""
    return TrackedProject(name, _state_named(state), "", f"Projects/{_state_named(state)}", True)


def track_project(vault: OwnVault, name: str, state: str = ACTIVE) -> TrackedProject:
    """Return the project's page, which starts in `state` if there was none."""
    mount, state = pages_of(vault), _state_named(state)
    name, redactions = admitted(vault, "name", name, MAX_TITLE, line=True)
    key = vault.space.project.key if _is_own(vault, name) else ""
    if path := _found(vault, name):
        # Two checkouts may share a name, and each has a page of its own.
        owner = value_of(read_page(mount, path) or "", "project")
        if not key or owner in ("", *vault.space.project.keys):
            return _repaired(vault, path)._replace(redactions=redactions)
    page = blank_note(vault, "project", name, {"project": key, "status": state}, ())
    path = f"{mount.root}/Projects/{state}/{file_name(name)}.md"
    if key:
        path = in_state(
            mount, project_pages.new_path(mount, project_pages.listed(mount), key), state
        )
    edited = edit_note(vault, path, lambda old: old or page)
    _remember_state(vault, path)
    return TrackedProject(name, state, path, edited.file, True, (), redactions, edited.preview)


def move_project(vault: OwnVault, name: str, state: str) -> TrackedProject:
    """Change a project's folder and status together, and keep the links to it alive."""
    state = _state_named(state)
    name, _ = admitted(vault, "name", name, MAX_TITLE, line=True)
    if not (path := _found(vault, name)):
        raise NotFound(
            f"There is no project {name!r}",
            hint="See `pumice project list`, or start one with `pumice project track`.",
        )
    return _moved(vault, path, state)


def list_projects(vault: OwnVault) -> TrackedProjects:
    """Return every project, having repaired each whose folder and status disagree."""
    mount = pages_of(vault)
    paths = [path for path in sorted(project_pages.listed(mount)) if is_project_page(mount, path)]
    mount.store.read_ahead(paths)
    projects, diagnostics = [], []
    for path in paths:
        try:
            projects.append(_repaired(vault, path))
        except Conflict as error:
            projects.append(_described(mount, path, read_page(mount, path) or ""))
            diagnostics.append(str(error))
    return TrackedProjects(sorted(projects, key=lambda p: STATES.index(p.status)), diagnostics)


def is_project_page(mount: Mount, path: str) -> bool:
    return bool(state_of(mount, path)) and original_name(path) == path


def state_of(mount: Mount, path: str) -> str:
    """Return the state that a page's folder stands for, or ""."""
    folder = path.removeprefix(f"{mount.root}/Projects/").partition("/")[0].lower()
    return folder if folder in STATES else ""


def _found(vault: OwnVault, name: str) -> str:
    mount = pages_of(vault)
    if _is_own(vault, name):
        paths = [path for path in project_pages.listed(mount) if is_project_page(mount, path)]
        if pages := project_pages.among(mount, paths, vault.space.project.keys):
            return next(iter(pages))
    found = find_notes(vault, name.rpartition("/")[2].removesuffix(".md"), ["Projects"])
    found = [p for p in found if p.endswith(name)] or find_notes(vault, name, ["Projects"])
    if len(found := [path for path in found if state_of(mount, path)]) > 1:
        raise InvalidInput(
            f"{len(found)} projects go by {name!r}",
            hint=f"Choose from {', '.join(found)}.",
            quotes=True,
        )
    return found[0] if found else ""


def _is_own(vault: OwnVault, name: str) -> bool:
    key = vault.space.project.key
    return comparable(name) in (comparable(key), comparable(project_pages.name_of(key)))


def _repaired(vault: OwnVault, path: str) -> TrackedProject:
    """Follow whichever of the folder and the status a person has changed."""
    mount = pages_of(vault)
    page = read_page(mount, path) or ""
    folder, status = state_of(mount, path), comparable(value_of(page, "status"))
    last = vault.state.project_states(mount.id).get(_state_key(mount, path))
    # A status in a person's own words, or none, is no mismatch.
    if status == folder or status not in STATES:
        if last != folder:
            _remember_state(vault, path)
        return _described(mount, path, page)
    # Follow the one that differs from the last known state. A page new to us began as active.
    was_dragged = (last or ACTIVE) == status
    return _moved(vault, path, folder if was_dragged else status)


def _moved(vault: OwnVault, path: str, state: str) -> TrackedProject:
    mount = pages_of(vault)
    target = path if state_of(mount, path) == state else in_state(mount, path, state)
    if target != path and read_page(mount, target) is not None:
        raise NoteExists(target)
    # The status goes first and the move last, so that `_repaired` can finish a crashed move.
    _remember_state(vault, path)
    edited = _with_status(vault, path, state)
    relinked = relink(vault, path, target) if edited.changed or target != path else []
    page = edited.preview or read_page(mount, path) or ""
    if target != path and not vault.space.dry_run:
        with vault.index.writing(mount, [path, target]):
            mount.store.move(path, target)
    _remember_state(vault, target)
    changed = edited.changed or target != path
    project = _described(mount, target, page)
    return project._replace(changed=changed, relinked=relinked, preview=edited.preview)


def _with_status(vault: OwnVault, path: str, state: str) -> Edited:
    def change(old: str | None) -> str:
        if old is None:
            raise NoSuchNote(path)
        if value_of(old, "status") == state:
            return old
        block, body = split_note(old)
        # Properties that lack a fence must not be given a second block.
        if not (block or re.match(r"\s*---\s+[\w-]+:", body)):
            mark = "\ufeff" * old.startswith("\ufeff")
            return mark + in_style_of(old, f"---\nstatus: {state}\n---\n") + body
        new = with_properties(old, {"status": state, "updated": date.today().isoformat()}, ())
        if value_of(new, "status") != state:
            raise Conflict(
                f"The properties of {path} cannot be edited", hint="Make them plain YAML."
            )
        return new

    return edit_note(vault, path, change)


def _described(mount: Mount, path: str, page: str) -> TrackedProject:
    name = redact(title_of(page) or path.rpartition("/")[2][: -len(".md")]).text
    return TrackedProject(name, state_of(mount, path), path, file_of(mount, path))


def _state_named(word: str) -> str:
    if (state := comparable(word)) not in STATES:
        raise InvalidInput(f"There is no state {word!r}", hint=f"Use {', '.join(STATES)}.")
    return state


def _remember_state(vault: OwnVault, path: str) -> None:
    mount = pages_of(vault)
    vault.state.project_states(mount.id).put(state_of(mount, path), _state_key(mount, path))


def _state_key(mount: Mount, path: str) -> str:
    return digest_of(in_state(mount, path, ACTIVE))
