"""The tools about notes. Neither can leave this project's scope."""

from collections.abc import Mapping
from typing import Annotated, ClassVar

import msgspec

from pumice.api import Memory
from pumice.mcp.tool import Budget, Tool, about
from pumice.search.text import found_text, reading_text
from pumice.vault import Vault

# Agents search in bursts, and asking for file events takes a millisecond each time.
_LAG_SECONDS = 0.1
Day = Annotated[str, about("YYYY-MM-DD")]


class SearchTool(Tool):
    """Search this project's memories, handoffs and sessions, and the user's own notes.

    Returns paths and excerpts; open one with `read`.
    """

    guesses: ClassVar[Mapping[str, str]] = {"q": "query", "text": "query", "tag": "tags"}
    query: str
    tags: list[str] | None = None
    since: Day | None = None
    until: Day | None = None
    limit: Annotated[int, msgspec.Meta(ge=1, le=50)] | None = None

    def run(self, memory: Memory) -> str:
        return found_text(Vault(project=memory.path, lag=_LAG_SECONDS).search(**self.given()))


class ReadTool(Tool):
    """Read a note by its path or a memory by its id, or one section, with links and backlinks."""

    guesses: ClassVar[Mapping[str, str]] = {"file": "path", "note": "path", "heading": "section"}
    path: str
    section: Annotated[str, about("A heading, or Parent#Heading")] | None = None
    offset: Annotated[int, about("Where to go on")] | None = None
    budget: Budget | None = None

    def run(self, memory: Memory) -> str:
        return reading_text(Vault(project=memory.path).read(**self.given()))
