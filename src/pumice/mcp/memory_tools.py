"""The tools about memory. None of them can erase anything."""

from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal

from pumice.api import Memory
from pumice.errors import InvalidInput
from pumice.mcp.tool import MIN_BUDGET, Budget, Tool, about
from pumice.memory.results import Saved
from pumice.memory.text import recalled_text, review_text, saved_lines
from pumice.privacy.fence import cost, fence
from pumice.records.reasons import AGENT_CAN_SETTLE

Kind = Literal["decision", "pitfall", "convention", "fact", "preference", "pattern"]
Anchors = Annotated[
    list[str], about("The code it describes: path::Symbol (best), path:10-24, path")
]
_TEXT_GUESSES = {
    **dict.fromkeys(("body", "content"), "text"),
    **dict.fromkeys(("anchor", "file", "files"), "anchors"),
    "tag": "tags",
    "type": "kind",
}


class RecallTool(Tool):
    """Find saved decisions, pitfalls and conventions that still match this project's code.

    Use it before you design or change something. With no arguments it lists the newest.
    """

    guesses: ClassVar[Mapping[str, str]] = {"q": "query", "path": "file", "tag": "tags"}
    query: str = ""
    file: Annotated[str, about("Only memories anchored to this file or naming it")] | None = None
    kind: Kind | None = None
    tags: list[str] | None = None
    limit: int | None = None
    budget: Budget | None = None

    def run(self, memory: Memory) -> str:
        recalled = memory.recall(**self.given("budget"))
        named = [item for item in recalled.withheld if item.reason in AGENT_CAN_SETTLE]
        return recalled_text(recalled._replace(withheld=named), budget_of(memory, self.budget)).text


class RememberTool(Tool):
    """Save one lasting decision, pitfall or convention, with its reason.

    Anchor it, and it is withheld once that code changes. Do not save task status or secrets.
    """

    writes: ClassVar[bool] = True
    guesses: ClassVar[Mapping[str, str]] = _TEXT_GUESSES
    text: str
    title: str | None = None
    kind: Kind | None = None
    anchors: Anchors | None = None
    tags: list[str] | None = None
    key: Annotated[str, about("What it settles; another value is a conflict")] | None = None
    value: str | None = None
    expires: Annotated[str, about("YYYY-MM-DD")] | None = None
    personal: Annotated[bool, about("True of the user in every project")] = False
    local: Annotated[bool, about("Never share it")] = False
    learned: Annotated[bool, about("You chose to save it; the user did not ask")] = False

    def run(self, memory: Memory) -> str:
        return _saved_text(memory, memory.remember(**self.given()))


class ReviseTool(Tool):
    """Correct a memory, confirm that it holds for today's code, or retire it. History is kept.

    A correction inherits what you leave out.
    """

    writes: ClassVar[bool] = True
    guesses: ClassVar[Mapping[str, str]] = {**_TEXT_GUESSES, "id": "ids"}
    ids: Annotated[list[str], about("Its current revision; all of them, if it is forked")]
    action: Literal["correct", "confirm", "retire"] = "correct"
    text: Annotated[str, about("The corrected text")] | None = None
    reason: Annotated[str, about("Why it is retired")] | None = None
    title: str | None = None
    kind: Kind | None = None
    anchors: Anchors | None = None
    no_anchors: Annotated[bool, about("Drop its anchors")] = False
    tags: list[str] | None = None
    key: str | None = None
    value: str | None = None
    expires: Annotated[str, about("YYYY-MM-DD or never")] | None = None

    def run(self, memory: Memory) -> str:
        changes = self.given("ids", "action", "reason", "no_anchors")
        if self.no_anchors:
            changes.setdefault("anchors", [])
        unused = [name for name in changes if (self.action, name) != ("retire", "text")]
        if self.action != "correct" and unused:
            raise InvalidInput(
                f"To {self.action} a memory does not change its {', '.join(unused)}",
                hint="Leave that out, or set `action` to correct.",
            )
        if self.action == "retire":
            retired = memory.retire_many(self.ids, self.reason or self.text)
            return fence([f"Retired as {saved.id}: {saved.title}" for saved in retired]).text
        if self.action == "confirm":
            return fence([f"Confirmed {', '.join(memory.confirm(self.ids).confirmed)}."]).text
        if not changes:
            raise InvalidInput(
                "There is nothing to correct",
                hint="Give `text`, or set `action` to confirm or retire.",
            )
        return _saved_text(memory, memory.revise(self.ids, **changes))


class ReviewTool(Tool):
    """List withheld memories with their text and the code diff, to settle them with `revise`."""

    budget: Budget | None = None

    def run(self, memory: Memory) -> str:
        review = memory.review()
        items = [*map(review_text, review.items), *review.diagnostics]
        footer = "" if review.items else "Nothing needs review."
        return fence(items, budget_of(memory, self.budget), footer=footer).text


def budget_of(memory: Memory, asked: int | None) -> int:
    return asked or max(MIN_BUDGET, int(memory.workspace().setting("recall.budget")))


def _saved_text(memory: Memory, saved: Saved) -> str:
    outcome, *advice = saved_lines(saved)
    # The outcome is outside the budget: the write has happened, and the caller must learn its id.
    budget = budget_of(memory, None) + cost(outcome)
    return fence([outcome, "\n".join(advice), *saved.diagnostics], budget).text
