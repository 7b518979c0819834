"""Naming a project by hand, and giving it the memories of another id."""

from shlex import quote

from pumice.code.identity.project import valid_id
from pumice.errors import NotFound
from pumice.memory.connect import name_folder, require_unconnected
from pumice.memory.earlier_projects import adoptable, connected_id, has_notes
from pumice.memory.results import Adopted, ProjectInfo
from pumice.memory.status import project_info
from pumice.records.reasons import Reason
from pumice.system.config import Config
from pumice.workspace.verdict_cache import cached_verdicts
from pumice.workspace.workspace import Workspace


def set_project_id(space: Workspace, id: str) -> ProjectInfo:
    """Name the project of the starting folder. In a subfolder, this splits a repository."""
    id = valid_id(id)
    config = Config.load(space.home.config)
    if space.start in (space.project.folder, space.project.checkout.root):
        require_unconnected(space, config, id)
    name_folder(space, config, space.start, id)
    return project_info(space)


def adopt(space: Workspace, id: str) -> Adopted:
    """Read another id's notes in the user's own vaults as this project's. No file is changed."""
    ids = space.projects.ids_of(valid_id(id))
    connected = connected_id(space, ids)
    if not (connected or has_notes(space, ids) or ids[0] in space.projects.known_ids()):
        offered = " or ".join(adoptable(space))
        raise NotFound(
            f"No memories on this machine are under {ids[0]}",
            hint=f"Use {offered}."
            if offered
            else "Give the id, or its folder's name in the vault.",
        )
    explicit = Config.load(space.home.config).folder_ids()
    before = space.read(_memories)
    if new := [id for id in ids if id not in space.project.ids]:
        space.projects.adopt(space.project, new, dry_run=space.dry_run)
        space.identify(explicit)
        space.claim_folder()
    gained = space.read(_memories) - before
    if connected in new and space.destination(space.project.key) is None:
        space.notice(
            f"The connection of {connected} is not adopted, nor what only its vault holds. To go on"
            f" sharing with that team, run `pumice project set-id {quote(connected)}`."
        )
    return Adopted(ids[0], len(gained), project_info(space), space.diagnostics())


def _memories(space: Workspace) -> set[str]:
    return {cached.ref for cached in cached_verdicts(space) if cached.reason != Reason.RETIRED}
