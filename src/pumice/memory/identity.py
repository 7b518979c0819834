"""Naming a project by hand."""

from pumice.code.project import valid_id
from pumice.config import Config
from pumice.memory.inspection import project_info
from pumice.memory.results import ProjectInfo
from pumice.memory.sharing.connecting import require_unconnected
from pumice.memory.workspace import Workspace


def set_project_id(space: Workspace, id: str) -> ProjectInfo:
    """Name the project of the starting folder. In a subfolder, this splits a repository."""
    id = valid_id(id)
    config = Config.load(space.home.config)
    if space.start in (space.project.folder, space.project.checkout.root):
        require_unconnected(space, config, id)
    explicit = {**config.folder_ids(), str(space.start): id}
    if not space.dry_run:
        config.store(["folders", str(space.start)], id)
    space.identify(explicit)
    return project_info(space.project)
