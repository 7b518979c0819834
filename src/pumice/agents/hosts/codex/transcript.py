"""Codex's rollout. Only its events are read: `response_item` records differ from model to model."""

import os
from collections.abc import Iterator

from pumice.agents.events import text
from pumice.agents.hosts.codex.payloads import folder_of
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

_TOKENS = ("input_tokens", "output_tokens", "cached_input_tokens")
_OUTCOMES = {"turn_aborted": facts.INTERRUPTED, "error": facts.FAILED}
_OTHER_TOOLS = ("WebSearch", "ImageView", "DynamicToolCall", "CollabAgentToolCall")


def read(record: Record) -> Iterator[Fact]:
    payload = facts.part(record, "payload")
    kind = text(payload, "type") if record.get("type") == "event_msg" else ""
    if record.get("type") in ("session_meta", "turn_context"):
        yield Model(text(payload, "model"), text(payload, "model_provider"))
    elif kind == "item_completed":
        yield from _from_item(facts.part(payload, "item"))
    elif kind == "token_count":
        yield from facts.usage("total", facts.part(payload, "info", "total_token_usage"), *_TOKENS)
    elif kind in _OUTCOMES:
        yield TurnEnd(_OUTCOMES[kind])


def _from_item(item: Record) -> Iterator[Fact]:
    id, kind, worked = text(item, "id"), item.get("type"), item.get("status") == "completed"
    if kind == "UserMessage":
        yield from facts.prompt(id, facts.words(item.get("content")))
    elif kind == "AgentMessage":
        yield AgentReply(facts.words(item.get("content")))
    elif kind == "CommandExecution":
        saves = facts.may_save("", str(item.get("command")))
        yield ToolCall(id, read=_files_read(item), may_save=saves)
        yield ToolResult(id, worked, text(item, "aggregated_output"))
    elif kind == "FileChange":
        changes = facts.part(item, "changes")
        moved = (text(change, "move_path") for change in changes.values())
        yield ToolCall(id, modified=(*changes, *moved))
        yield ToolResult(id, worked)
    elif kind == "McpToolCall":
        yield ToolCall(id, may_save=facts.may_save(text(item, "tool")))
        yield ToolResult(id, worked, facts.words(facts.part(item, "result").get("content")))
    elif kind in _OTHER_TOOLS:
        yield ToolCall(id)


def _files_read(item: Record) -> tuple[str, ...]:
    steps = facts.objects(item.get("parsed_cmd"))
    paths = [path for step in steps if step.get("type") == "read" and (path := text(step, "path"))]
    return tuple(os.path.join(folder_of(text(item, "cwd")), path) for path in paths)
