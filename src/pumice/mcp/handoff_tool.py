"""The tool that passes work on to the next session."""

from collections.abc import Mapping
from typing import Annotated, ClassVar

from pumice.api import Memory
from pumice.errors import InvalidInput
from pumice.mcp.memory_tools import budget_of
from pumice.mcp.tool import Budget, Tool, about
from pumice.memory.handoff_text import handoff_lines, open_text
from pumice.privacy.fence import cost, fence, overhead, unfenced


class HandoffTool(Tool):
    """Leave unfinished work for the next session.

    It needs title, summary and next_steps. Close one with `done`.
    No arguments: the open ones.
    """

    writes: ClassVar[bool] = True
    guesses: ClassVar[Mapping[str, str]] = {
        "steps": "next_steps",
        "next_step": "next_steps",
        "anchors": "sources",
        "files": "sources",
    }
    title: str | None = None
    summary: str | None = None
    next_steps: list[str] | None = None
    blockers: list[str] | None = None
    sources: Annotated[list[str], about("path::Symbol, path:10-24 or path")] | None = None
    request_id: Annotated[str, about("Makes a repeat safe")] | None = None
    done: Annotated[str, about("The id of a finished handoff")] | None = None
    budget: Budget | None = None

    def run(self, memory: Memory) -> str:
        fields = self.given("done", "budget")
        budget = budget_of(memory, self.budget)
        if self.done and fields:
            raise InvalidInput(
                "A call cannot both close a handoff and leave one", hint="Make two calls."
            )
        if not self.done and not fields:
            return _listing(memory, budget)
        result = memory.finish_handoff(self.done) if self.done else memory.handoff_many([fields])[0]
        outcome = "\n".join(handoff_lines(result, closing=bool(self.done)))
        if not (self.done or result.duplicate or result.reason or result.diagnostics):
            return unfenced([outcome])
        # The write has happened, and the caller must learn its id whatever the budget.
        return fence([outcome, *result.diagnostics], budget + cost(outcome)).text


def _listing(memory: Memory, budget: int) -> str:
    handoffs, diagnostics = memory.handoffs()
    items = [open_text(handoff, budget - overhead()) for handoff in handoffs]
    return fence([*items, *diagnostics], budget, footer="" if items else "No handoff is open.").text
