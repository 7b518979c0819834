"""Cursor's transcript, which has no tool results, times or token counts."""

from collections.abc import Iterator

from pumice.agents.events import text
from pumice.agents.transcripts import facts
from pumice.agents.transcripts.facts import AgentReply, Fact, Record, ToolCall, ToolResult, TurnEnd

_READERS = ("Read", "ReadFile")
_EDITORS = ("Write", "StrReplace", "Edit", "Delete")
_OUTCOMES = {"aborted": facts.INTERRUPTED, "error": facts.FAILED}


def read(record: Record) -> Iterator[Fact]:
    content = facts.part(record, "message").get("content")
    said = facts.words(content)
    if record.get("type") == "turn_ended":
        yield TurnEnd(_OUTCOMES.get(text(record, "status"), facts.COMPLETE))
    elif record.get("role") == "user":
        yield from facts.prompt("", said.split("<user_query>", 1)[-1].partition("</user_query>")[0])
    elif record.get("role") == "assistant":
        if said:
            yield AgentReply(said)
        for block in facts.objects(content):
            if block.get("type") == "tool_use":
                tool = text(block, "name")
                file = (text(block, "input", "path") or text(block, "input", "file_path"),)
                yield ToolCall("", file * (tool in _READERS), file * (tool in _EDITORS))
                yield ToolResult("", worked=True)
