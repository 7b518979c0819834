"""Gemini CLI's chat log, in which a message is written again whenever it changes."""

from collections.abc import Iterator

from pumice.agents.events import text
from pumice.agents.hosts.gemini_cli.payloads import AFTER_SUMMARY
from pumice.agents.transcripts import facts
from pumice.agents.transcripts.facts import (
    AgentReply,
    Fact,
    Model,
    Record,
    Replay,
    ToolCall,
    ToolResult,
    TurnEnd,
)
from pumice.agents.typed_text import without_injected

_EDITORS = ("replace", "write_file")
_TOKENS = ("input", "output", "cached")


def read(record: Record) -> Iterator[Fact]:
    id, kind = text(record, "id"), record.get("type")
    if "$patch" in record or "$set" in record:
        yield Replay(is_on=False)
    elif record.get("content") == [{"text": AFTER_SUMMARY}] and kind == "gemini":
        yield Replay(is_on=True)
    elif kind == "user":
        yield from facts.prompt(id, _typed(record))
    elif kind == "error":
        yield TurnEnd(facts.FAILED)
    elif kind == "gemini":
        yield Model(text(record, "model"))
        yield from facts.usage(id, facts.part(record, "tokens"), *_TOKENS)
        if said := facts.words(record.get("content")):
            yield AgentReply(said)
        for call in facts.objects(record.get("toolCalls")):
            yield from _from_call(call)


def _typed(record: Record) -> str:
    sent, shown = (
        without_injected(facts.words(record.get(key))) for key in ("content", "displayContent")
    )
    if not sent or not shown:
        return sent
    # When a hook makes the model continue, its reason is logged as a prompt that nobody typed.
    # A typed prompt differs from its display only if it has a /command or an @file.
    return shown if shown in sent or shown.startswith("/") or "@" in shown else ""


def _from_call(call: Record) -> Iterator[Fact]:
    id, tool, file = text(call, "id"), text(call, "name"), (text(call, "args", "file_path"),)
    saves = facts.may_save(tool, text(call, "args", "command"))
    yield ToolCall(id, file * (tool == "read_file"), file * (tool in _EDITORS), saves)
    if call.get("status") in ("success", "error", "cancelled"):
        parts = facts.objects(call.get("result"))
        output = "\n".join(text(part, "functionResponse", "response", "output") for part in parts)
        yield ToolResult(id, call["status"] == "success", output)
