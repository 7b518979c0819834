"""The tools that tsforge calls on a memory bank."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

import msgspec
from mcp import types
from mcp.server import Server

from pumice.api import Memory
from pumice.bank_api import recall, retain
from pumice.code.identity.project import Projects, key_of
from pumice.mcp.roots import Roots
from pumice.mcp.server import Caller, named, outcome, server_of
from pumice.mcp.tool import Tool, about, by_name
from pumice.stores.folder import FolderStore
from pumice.system.config import Home
from pumice.workspace.workspace import Workspace


class BankTool(Tool, forbid_unknown_fields=False, kw_only=True):
    """Hindsight has many options that mean nothing without a model, so others are ignored."""

    bank_id: Annotated[str, about("The project, if not the current one")] = ""


class BankRetainTool(BankTool, kw_only=True):
    """Save a lasting decision in the bank. Saving it again leaves one memory."""

    writes: ClassVar[bool] = True
    content: str
    context: str = ""
    tags: list[str] | None = None
    timestamp: str = ""
    metadata: dict[str, str] | None = None
    document_id: Annotated[str, about("Replaces what was saved under this id")] = ""
    update_mode: Literal["replace", "append"] = "replace"

    def run(self, memory: Memory) -> str:
        item = retain.RetainedItem(
            *(self.content, self.tags or (), self.document_id, self.update_mode == "append"),
            *(self.context, self.timestamp, self.metadata or {}),
        )
        retention = retain.admit_items([item])
        saved = memory.write(lambda space: retain.retain(space, retention))
        return f"Retained as {saved[0].id}."


class BankRecallTool(BankTool, kw_only=True):
    """Find the bank's memories that answer a question and still hold."""

    query: str
    tags: list[str] | None = None
    tags_match: recall.TagsMatch = "any"
    max_tokens: Annotated[int, msgspec.Meta(ge=0)] = 800
    budget: recall.Effort = "mid"

    def run(self, memory: Memory) -> str:
        passes = recall.tag_test(self.tags or (), self.tags_match)
        units = memory.read(
            lambda space: recall.recall(space, self.query, passes, self.max_tokens, self.budget)
        )
        # Without the dash, tsforge could take a text for JSON or for one of its own errors.
        return "\n".join(f"- {unit.text}" for unit in units)


class BankForgetTool(BankTool, kw_only=True, forbid_unknown_fields=True):
    """Retire every memory in the bank. Their history stays, so a person can undo it."""

    writes: ClassVar[bool] = True
    sweeps: ClassVar[bool] = True

    def run(self, memory: Memory) -> str:
        return f"Retired {memory.write(retain.clear)}."


class BankListTool(BankTool, kw_only=True):
    """List the bank's memories that still hold, newest first, as a JSON array."""

    q: Annotated[str, about("Only those with this text")] = ""
    limit: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 100
    offset: Annotated[int, msgspec.Meta(ge=0)] = 0

    def run(self, memory: Memory) -> str:
        units = memory.read(lambda s: recall.listed(s, recall.tag_test(()), self.q))
        page = units[self.offset : self.offset + self.limit]
        return json.dumps([unit.text for unit in page], ensure_ascii=False)


BANK_TOOLS = by_name(BankRetainTool, BankRecallTool, BankForgetTool, BankListTool)


def build_bank_server(folder: Path) -> Server[Any]:
    """Return a server whose banks are this user's projects, with `folder`'s as the default."""

    def answer(caller: Caller, name: str, arguments: Mapping[str, Any]) -> types.CallToolResult:
        def run() -> str:
            tool = named(BANK_TOOLS, name).parse(arguments)
            here = Memory(caller.folder, agent=caller.agent)
            return tool.run(_memory_of(here, getattr(tool, "bank_id", "")))

        # tsforge ignores `isError`, and would take the error's text for the project's decisions.
        return outcome(run, raising=True)

    return server_of(BANK_TOOLS, answer, None, roots=Roots(folder))


class _WithoutCheckout(Memory):
    def __init__(self, home: Home, project_id: str, agent: str) -> None:
        super().__init__(agent=agent)
        self._home, self._project_id = home, project_id

    def workspace(self) -> Workspace:
        store = FolderStore(self._home.vault)
        return Workspace.for_store(self._home, [self._project_id], store, agent=self.agent)


def _memory_of(here: Memory, bank: str) -> Memory:
    """Return the bank's project in a checkout if there is one, so that anchors are checked."""
    if not bank.strip():
        return here
    space = here.workspace()
    known = Projects(space.home.state).folders()
    folders = [(str(here.path), space.project.ids), *known.items()]
    project_id = recall.project_of(bank, lambda: [id for _, ids in folders for id in ids])
    for folder, ids in folders:
        if key_of(project_id) in map(key_of, ids) and os.path.isdir(folder):
            memory = Memory(folder, agent=here.agent)
            # The folder may have become another project since it was last seen.
            if key_of(project_id) in map(key_of, memory.workspace().project.ids):
                return memory
    return _WithoutCheckout(space.home, recall.storable_id(project_id), here.agent)
