"""What an agent is told besides the newest memories, when it asks for nothing in particular."""

from pumice.privacy.credentials import redact
from pumice.privacy.fence import cost
from pumice.workspace.bank_connection import connected_bank
from pumice.workspace.workspace import Workspace
lazy from pumice.sharing.bank.brief import recalled_items


def project_and_bank(space: Workspace, room: int) -> str:
    """Name the project and its outside bank, with those of the bank's decisions that fit."""
    lines = [redact(f"Project: {space.project.id}").text]
    if bank := connected_bank(space):
        known = space.diagnostics()
        items = recalled_items(space)
        problems = [line for line in space.diagnostics() if line not in known]
        lines += [redact(f"Outside bank: {bank.bank}").text, *problems, *items]
    kept = []
    for line in lines:
        if cost(line) <= room:
            kept.append(line)
            room -= cost(line)
    if bank and kept and kept != lines:
        kept.append(f"And {len(lines) - len(kept)} more.")
    return "\n".join(kept)
