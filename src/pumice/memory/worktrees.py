"""A path inside another worktree of the repository belongs to that worktree."""

from collections.abc import Sequence

from pumice.workspace.workspace import Workspace


def at_worktree_of(space: Workspace, targets: Sequence[object]) -> Workspace:
    """Have the workspace check the code of the worktree that holds all these typed paths."""
    paths = [t.strip().replace("\\", "/") for t in targets if isinstance(t, str) and t]
    if not paths or space.is_served:
        return space
    here = space.project.checkout
    for base in (space.start, here.root):
        owners = {here.holding(base / path) for path in paths}
        if len(owners) == 1 and here not in owners:
            space.start, space.project = base, space.project._replace(checkout=owners.pop())
            break
    return space
