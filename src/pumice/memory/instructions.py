"""Memories that repeat an instruction file."""

from pumice.code.instruction_files import lines_named, loaded_files, standing_instructions
from pumice.code.quotes.quote import Quote, parse_quote
from pumice.records.model import Revision
from pumice.records.verdict import Verdict
from pumice.workspace.time_limit import in_time
from pumice.workspace.workspace import Workspace


def is_loaded(space: Workspace, verdict: Verdict) -> bool:
    """Tell whether a memory quotes a file that the calling host has in its context already."""
    return _quotes_any(verdict, _files(space))


def loaded_memories(space: Workspace) -> set[str]:
    files = _files(space)
    refs = {ref for path in files for ref in space.index.find("anchor", path)}
    return {ref for ref in in_time(refs) if _quotes_any(space.verdict(ref), files)}


def without_old_instructions(space: Workspace, revision: Revision, old: Verdict) -> Revision:
    """Drop from a new text's evidence the instructions that still say what the old text did.

    If they stayed, the hosts that load the wrong line would never be given the correction.
    """
    if not (standing := standing_instructions(old.code.checks)):
        return revision
    space.notice(f"The revision no longer quotes {lines_named(standing)}. Correct that if need be.")
    dropped = {check.tie.identity for check in standing}
    kept = (stored for stored in revision.evidence if parse_quote(stored).identity not in dropped)
    return revision._replace(evidence=tuple(kept))


def _files(space: Workspace) -> list[str]:
    if space.is_served:
        return []
    root = space.project.checkout.root
    return loaded_files(space.agent, space.sources.worktree, root, space.start)


def _quotes_any(verdict: Verdict | None, files: list[str]) -> bool:
    ties = [check.tie for check in verdict.code.checks] if verdict else []
    return any(isinstance(tie, Quote) and tie.path in files for tie in ties)
