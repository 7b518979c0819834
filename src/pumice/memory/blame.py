"""Which of the memories that need review are the doing of one change."""

from pumice.code.merge_base import BaseSources
from pumice.records.model import reference
from pumice.records.reasons import NEEDS_REVIEW, STALE
from pumice.records.verdict import Verdict, judge
from pumice.workspace.workspace import Workspace


def is_broken_since(space: Workspace, base: BaseSources, verdict: Verdict) -> bool:
    """Tell whether a memory would need no review, had the change not been made."""
    history = space.index.history(reference(verdict.history)) or verdict.history
    then = judge(history, space.world._replace(check=base.check, last_held=base.last_held))
    if then is None or then.reason not in STALE:
        return then is None or then.reason not in NEEDS_REVIEW
    # It may have been saved on this branch, about code that the base never had.
    return all(base.came_later(tie, then.code.commit) for tie, _ in then.code.broken)
