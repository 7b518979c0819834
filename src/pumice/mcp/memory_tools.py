"""The tools about memory. None of them can erase anything."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

import msgspec

from pumice.api import Memory
from pumice.errors import InvalidInput
from pumice.mcp.tool import MIN_BUDGET, Budget, Tool, about, with_argument_names
from pumice.memory.overview import project_and_bank
from pumice.memory.recall import within_budget
from pumice.memory.results import Saved
from pumice.memory.review_text import confirmed_lines, review_blocks
from pumice.memory.text import evidence_line, recalled_text, saved_lines
from pumice.privacy.fence import cost, fence, unfenced
from pumice.records.reasons import AGENT_CAN_SETTLE

Kind = Literal["decision", "pitfall", "convention", "fact", "preference", "pattern"]
_QUOTE_SCHEMA = {
    "items": {
        "type": "object",
        "properties": {"file": {"type": "string"}, "quote": {"type": "string"}},
    }
}
Quotes = Annotated[list[Any], msgspec.Meta(extra_json_schema=_QUOTE_SCHEMA)]
_WHAT_TO_QUOTE = (
    "1 to 3 short exact quotes of code or config. Choose the least that MUST change if this"
    " becomes false, and nothing that could change while it holds. Part of a line is fine."
    " Omit if no file shows it"
)
_WHEN_NEEDED = (
    "2-4 tasks, symptoms or errors that need it, in a newcomer's words. `cmd` matches literally"
)
_TEXT_GUESSES = {
    **dict.fromkeys(("body", "content"), "text"),
    **dict.fromkeys(("anchor", "file", "files"), "anchors"),
    **dict.fromkeys(("quote", "quotes"), "evidence"),
    "tag": "tags",
    "type": "kind",
}
_ROOM_FOR_FULL_DIFFS = 4


class RecallTool(Tool):
    """Find saved decisions, pitfalls and conventions that still hold.

    Use it before you design or change code. No arguments: the newest.
    """

    guesses: ClassVar[Mapping[str, str]] = {"q": "query", "path": "file", "tag": "tags"}
    query: str = ""
    file: str | None = None
    kind: Kind | None = None
    tags: list[str] | None = None
    limit: int | None = None
    budget: Budget | None = None

    def run(self, memory: Memory) -> str:
        recalled = memory.recall(**self.given("budget"))
        named = [item for item in recalled.withheld if item.reason in AGENT_CAN_SETTLE]
        budget, query = budget_of(memory, self.budget), self.query or self.file or ""
        is_overview = not any(self.given("budget", "limit").values())
        note = memory.read(lambda s: project_and_bank(s, budget // 3)) if is_overview else ""
        fitting = within_budget(recalled._replace(withheld=named), budget - cost(note), query)
        return recalled_text(fitting, budget, note).text


class RememberTool(Tool):
    """Save one lasting decision, pitfall or convention, with its reason.

    Give `evidence`: it is withheld once that is gone. No task status or secrets.
    """

    writes: ClassVar[bool] = True
    guesses: ClassVar[Mapping[str, str]] = _TEXT_GUESSES
    text: str
    evidence: Annotated[Quotes, about(_WHAT_TO_QUOTE)] | None = None
    when: Annotated[list[str], about(_WHEN_NEEDED)] | None = None
    applies_to: list[str] | None = None
    title: str | None = None
    kind: Kind | None = None
    anchors: Annotated[list[str], about("path::Symbol, path:10-24 or path")] | None = None
    tags: list[str] | None = None
    key: Annotated[str, about("What it settles; another value is a conflict")] | None = None
    value: str | None = None
    expires: Annotated[str, about("YYYY-MM-DD")] | None = None
    personal: Annotated[bool, about("True of the user in every project")] = False
    local: Annotated[bool, about("Never share it")] = False
    learned: Annotated[bool, about("The user did not ask")] = False

    def run(self, memory: Memory) -> str:
        return _saved_text(memory, memory.remember(**self.given()), self.title or self.text)


class ReviseTool(Tool):
    """Correct a memory, confirm that it holds for today's code, or retire it.

    What you leave out is kept. If a quote broke, give new `evidence`.
    """

    writes: ClassVar[bool] = True
    guesses: ClassVar[Mapping[str, str]] = {**_TEXT_GUESSES, "id": "ids"}
    ids: Annotated[list[str], about("All its current revisions")]
    action: Literal["correct", "confirm", "retire"] = "correct"
    text: str | None = None
    evidence: Quotes | None = None
    when: list[str] | None = None
    applies_to: list[str] | None = None
    reason: str | None = None
    title: str | None = None
    kind: Kind | None = None
    anchors: list[str] | None = None
    no_evidence: bool = False
    no_anchors: bool = False
    no_cues: bool = False
    tags: list[str] | None = None
    key: str | None = None
    value: str | None = None
    expires: Annotated[str, about("YYYY-MM-DD or never")] | None = None
    everywhere: bool = False

    def run(self, memory: Memory) -> str:
        flags = ("no_evidence", "no_anchors", "no_cues", "everywhere")
        dropped = {"evidence": self.no_evidence, "anchors": self.no_anchors}
        dropped |= dict.fromkeys(("when", "applies_to"), self.no_cues)
        changes: dict[str, Any] = {name: [] for name, is_dropped in dropped.items() if is_dropped}
        changes |= self.given("ids", "action", "reason", *flags)
        allowed = [("retire", "text"), *[("confirm", "evidence")] * bool(self.evidence)]
        unused = [name for name in changes if (self.action, name) not in allowed]
        if self.action != "correct" and unused:
            raise InvalidInput(
                f"To {self.action} a memory does not change its {', '.join(unused)}",
                hint="Leave that out, or set `action` to correct.",
            )
        if self.action == "retire":
            reason = self.reason or self.text
            retired = memory.retire_many(self.ids, reason, everywhere=self.everywhere)
            return unfenced([f"Retired as {saved.id}: its history stays." for saved in retired])
        if self.action == "confirm":
            done = memory.confirm(self.ids, evidence=self.evidence or ())
            lines = confirmed_lines(done)
            if self.evidence:
                lines[1:] = [evidence_line(memory.show(done.confirmed[0]).evidence)]
            if not (done.diagnostics or (done.accepted and not self.evidence)):
                return unfenced([" ".join(lines)])
            return fence([" ".join(lines), *done.diagnostics]).text
        if not (changes or self.everywhere):
            raise InvalidInput(
                "There is nothing to correct",
                hint="Give `text` or `evidence`, or set `action` to confirm or retire."
                " `no_evidence`, `no_anchors` and `no_cues` empty those lists.",
            )
        return _saved_text(
            memory,
            memory.revise(self.ids, everywhere=self.everywhere, **changes),
            self.title or self.text,
        )


class ReviewTool(Tool):
    """List withheld memories, most doubtful first, with what changed. Settle them with `revise`."""

    guesses: ClassVar[Mapping[str, str]] = {"id": "ids"}
    ids: Annotated[list[str], about("Show only these, in full")] | None = None
    budget: Budget | None = None

    def run(self, memory: Memory) -> str:
        review = memory.review(self.ids or ())
        blocks, advice = review_blocks(review.items, full=bool(self.ids))
        footer = advice if review.items else "Nothing needs review."
        items = [*blocks, *review.diagnostics]
        budget = self.budget or budget_of(memory, None) * (_ROOM_FOR_FULL_DIFFS if self.ids else 1)
        return fence(items, budget, footer=footer).text


def budget_of(memory: Memory, asked: int | None) -> int:
    return asked or max(MIN_BUDGET, int(memory.workspace().setting("recall.budget")))


def _saved_text(memory: Memory, saved: Saved, given: str | None) -> str:
    """Only an answer that shows more than the words that the caller has `given` is fenced."""
    outcome, *advice = saved_lines(saved._replace(hints=[*map(with_argument_names, saved.hints)]))
    is_own_title = saved.title.removesuffix("…") in " ".join((given or "").split())
    is_held_up = saved.publication in ("queued", "blocked")
    if is_own_title and not (saved.duplicate or saved.similar or saved.diagnostics or is_held_up):
        return unfenced([outcome, *advice])
    # The outcome is outside the budget: the write has happened, and the caller must learn its id.
    budget = budget_of(memory, None) + cost(outcome)
    return fence([outcome, "\n".join(advice), *saved.diagnostics], budget).text
