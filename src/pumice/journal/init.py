"""`init`: creating or repairing the user's own vaults."""

from typing import NamedTuple

from pumice.journal.derived.refresh import DerivedPages
from pumice.journal.open_vault import own_vault
from pumice.journal.project_links import finish_moves
from pumice.journal.scaffold import Operator, Scaffolded, operator, scaffold
from pumice.journal.text import safe_line
from pumice.journal.vault import pages_of
from pumice.privacy.admit import checked_text
from pumice.records.layout import Mount, check_format
from pumice.records.model import MAX_TITLE
from pumice.workspace.workspace import Workspace


class Initialised(NamedTuple):
    """`path` and `file` are the root folder, in the connected vault if that is in reach."""

    path: str
    file: str
    name: str
    role: str
    created: list[str]
    diagnostics: list[str]


def initialise(space: Workspace, name: str = "", role: str = "") -> Initialised:
    """Add whatever is missing. A name or role that is not given stays as it was."""
    known = operator(space)
    who = Operator(
        safe_line(checked_text("name", name, MAX_TITLE), []) or known.name,
        safe_line(checked_text("role", role, MAX_TITLE), []) or known.role,
    )
    with own_vault(space) as vault:

        def repair(mount: Mount) -> Scaffolded:
            if not space.dry_run:
                check_format(mount)
                vault.diagnostics += DerivedPages(mount, vault.index).catch_up(thorough=True)
            return scaffold(mount, who, dry_run=space.dry_run)

        mount, done = vault.in_each(repair)[-1]
        if mount is pages_of(vault) and not space.dry_run:
            finish_moves(vault, today_too=True)
    diagnostics = dict.fromkeys([*done.diagnostics, *vault.diagnostics])
    file = str(mount.store.file(mount.root) or mount.label)
    return Initialised(mount.root, file, who.name, who.role, done.created, list(diagnostics))
