"""What a transcript's records say, in terms that all hosts share."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from pumice.agents.events import text
from pumice.agents.typed_text import typed_part
from pumice.privacy.private_tags import without_private

type Record = Mapping[str, Any]
INTERRUPTED, FAILED, COMPLETE = "interrupted", "failed", "complete"


class Prompt(NamedTuple):
    """What a person typed, less its private parts. A host may repeat it under one `id`."""

    id: str
    text: str


class AgentReply(NamedTuple):
    text: str


class ToolCall(NamedTuple):
    """A use of a tool. Its files count once a ToolResult says that it worked."""

    id: str
    read: tuple[str, ...] = ()
    modified: tuple[str, ...] = ()
    may_save: bool = False


class ToolResult(NamedTuple):
    id: str
    worked: bool
    output: str = ""


class Usage(NamedTuple):
    """Tokens. A later count under the same `id` replaces the earlier one."""

    id: str
    input: int
    output: int
    cached: int


class Model(NamedTuple):
    name: str = ""
    provider: str = ""


class TurnEnd(NamedTuple):
    """How a turn ended."""

    name: str


class Replay(NamedTuple):
    """Old messages are written again under new ids, after a summary that looks like a prompt."""

    is_on: bool


type Fact = Prompt | AgentReply | ToolCall | ToolResult | Usage | Model | TurnEnd | Replay
type Reader = Callable[[Record], Iterator[Fact]]


def prompt(id: str, said: str) -> Iterator[Prompt]:
    """Yield the prompt, unless hooks or the host wrote all of it."""
    if typed := typed_part(said):
        yield Prompt(id, without_private(typed).strip())


def may_save(tool: str, command: str = "") -> bool:
    """Tell a call that can save a memory from one whose output may only quote such a call."""
    asked = command if "pumice" in command else tool
    return "remember" in asked or "revise" in asked


def objects(value: Any) -> list[Record]:
    """Return the objects in what should be a list of them."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def part(record: Any, *keys: str) -> Record:
    """Return the object under these nested keys, or an empty one."""
    for key in keys:
        record = record.get(key) if isinstance(record, dict) else None
    return record if isinstance(record, dict) else {}


def words(content: Any) -> str:
    """Return the text of a message, which is a string or a list of blocks."""
    if isinstance(content, str):
        return content
    return "\n".join(filter(None, (text(block, "text") for block in objects(content))))


def usage(id: str, counts: Record, *names: str) -> Iterator[Usage]:
    """Yield the counts, given this host's names for input, output and cached tokens."""
    if counts:
        found = (counts.get(name) for name in names)
        yield Usage(id, *(n if type(n) is int and 0 < n < 2**53 else 0 for n in found))
