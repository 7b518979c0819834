"""Claude Code's transcript."""

from collections.abc import Iterator

from pumice.agents.events import text
from pumice.agents.transcripts import facts
from pumice.agents.transcripts.facts import (
    AgentReply,
    Fact,
    Model,
    Record,
    ToolCall,
    ToolResult,
    TurnEnd,
)

_EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_NOT_TYPED = ("isMeta", "isCompactSummary", "isSidechain")
_TOKENS = ("input_tokens", "output_tokens", "cache_read_input_tokens")


def read(record: Record) -> Iterator[Fact]:
    if record.get("type") == "user":
        yield from _from_user(record)
    elif record.get("isApiErrorMessage"):
        yield TurnEnd(facts.FAILED)
    elif record.get("type") == "assistant":
        yield from _from_assistant(facts.part(record, "message"))


def _from_user(record: Record) -> Iterator[Fact]:
    content = facts.part(record, "message").get("content")
    results = [block for block in facts.objects(content) if block.get("type") == "tool_result"]
    for block in results:
        output = facts.words(block.get("content"))
        yield ToolResult(text(block, "tool_use_id"), not block.get("is_error"), output)
    said = facts.words(content)
    if said.startswith("[Request interrupted by user"):
        yield TurnEnd(facts.INTERRUPTED)
    elif not (results or any(map(record.get, _NOT_TYPED))):
        yield from facts.prompt(text(record, "uuid"), _as_typed(said))


def _as_typed(said: str) -> str:
    """A skill's slash command is recorded as markup."""
    if not said.startswith("<command-message>"):
        return said
    tags = ("command-name", "command-args")
    return " ".join(said.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0] for tag in tags)


def _from_assistant(message: Record) -> Iterator[Fact]:
    if text(message, "model") == "<synthetic>":
        return
    yield Model(text(message, "model"))
    yield from facts.usage(text(message, "id"), facts.part(message, "usage"), *_TOKENS)
    if said := facts.words(message.get("content")):
        yield AgentReply(said)
    for block in facts.objects(message.get("content")):
        if block.get("type") == "tool_use":
            tool = text(block, "name")
            file = (text(block, "input", "file_path") or text(block, "input", "notebook_path"),)
            saves = facts.may_save(tool, text(block, "input", "command"))
            yield ToolCall(
                text(block, "id"), file * (tool == "Read"), file * (tool in _EDITORS), saves
            )
