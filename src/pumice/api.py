"""`pumice.Memory`: the functions that the command line, the MCP server and programs all call."""

import builtins
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
lazy from datetime import date

from pumice.errors import InvalidInput, PumiceError
from pumice.memory.worktrees import at_worktree_of
from pumice.memory.write import write
from pumice.workspace.workspace import Workspace
lazy from pumice.journal.brief import brief
lazy from pumice.journal.retry import retry_all
lazy from pumice.memory import results
lazy from pumice.memory.bank import connect_bank, disconnect_bank, has_only_a_bank
lazy from pumice.memory.connect import ConnectRequest, connect, disconnect, is_url
lazy from pumice.memory.forget import forget
lazy from pumice.memory.handoffs import (
    HandedOver,
    OpenHandoffs,
    finish,
    leave,
    leave_many,
    open_handoffs,
)
lazy from pumice.memory.marks import Kept, confirm, confirm_file, keep, set_pinned
lazy from pumice.memory.project import adopt
lazy from pumice.memory.publish import publish
lazy from pumice.memory.recall import Question, list_memories, make_filter, recall
lazy from pumice.memory.remember import record_verified, remember, retire
lazy from pumice.memory.review import review, review_change, review_learned
lazy from pumice.memory.status import show, status
lazy from pumice.pages.home import HomePage, refresh_home
lazy from pumice.records.drafts import Draft, checked_evidence
lazy from pumice.records.json_drafts import drafts_from
lazy from pumice.records.model import REPOSITORY
lazy from pumice.sharing.results import Published
lazy from pumice.workspace.bank_connection import HINDSIGHT, MCP, BankConnection
lazy from pumice.workspace.connections import FOLDER, OBSIDIAN, SERVER

type Operation[T] = Callable[[Workspace], T]
Texts = str | Iterable[str]
Quotes = Mapping[str, Any] | Iterable[Mapping[str, Any] | tuple[str, str]]
Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


class Memory:
    """The memory of the project that a folder belongs to.

    Every call sees the vaults and the working tree as they are at that moment. With `dry_run`,
    calls return what they would do and write nothing. Each imports only what it needs.
    """

    def __init__(
        self, path: str | os.PathLike[str] = ".", *, agent: str = "", dry_run: bool = False
    ) -> None:
        self.path = Path(os.path.expanduser(path)).absolute()
        self.agent = agent
        self.dry_run = dry_run

    def __repr__(self) -> str:
        return f"Memory({str(self.path)!r})"

    def workspace(self) -> Workspace:
        return Workspace.for_folder(self.path, agent=self.agent, dry_run=self.dry_run)

    def read[T](
        self,
        operation: Operation[T],
        *,
        thorough: bool = False,
        at: Iterable[Any] = (),
        searches: bool = True,
    ) -> T:
        """Run a function of `pumice.memory`, in the worktree that the paths in `at` lie in."""
        space = self._at(at)
        space.searches = searches
        return space.read(operation, thorough=thorough)

    def write[T](
        self, operation: Operation[T], *, thorough: bool = False, at: Iterable[Any] = ()
    ) -> T:
        """Like `read`, for one that changes something."""
        return write(self._at(at), operation, thorough=thorough)

    def remember(
        self,
        text: str,
        *,
        title: str | None = None,
        kind: str | None = None,
        evidence: Quotes | None = None,
        when: Texts | None = None,
        applies_to: Texts | None = None,
        anchors: Paths | None = None,
        tags: Texts | None = None,
        key: str | None = None,
        value: str | None = None,
        expires: str | date | None = None,
        personal: bool = False,
        local: bool = False,
        learned: bool = False,
    ) -> results.Saved:
        """Save guidance. Saving it again leaves one memory."""
        draft = _draft(text, title, kind, anchors, tags, key, value, expires, evidence=evidence)
        draft = draft._replace(when=_listed(when), applies_to=_listed(applies_to))
        return self._save([draft._replace(personal=personal, local=local, learned=learned)])[0]

    def remember_many(
        self, items: Iterable[Mapping[str, Any]], **defaults: Any
    ) -> builtins.list[results.Saved]:
        """Save objects with the keys of `remember --input`: all of them, or none."""
        return self._save(drafts_from(_listed(items), _draft(**defaults)))

    def verified(self, feature: str, text: str, **fields: Any) -> results.Saved:
        """Record that a feature works, with the options of `remember`. One memory a feature."""
        draft = _draft(body=text, **fields)
        return self.write(
            lambda space: record_verified(space, feature, draft),
            at=[draft.anchors, _files_of(draft.evidence)],
        )

    def revise(
        self,
        ids: Texts,
        text: str | None = None,
        *,
        title: str | None = None,
        kind: str | None = None,
        evidence: Quotes | None = None,
        when: Texts | None = None,
        applies_to: Texts | None = None,
        anchors: Paths | None = None,
        tags: Texts | None = None,
        key: str | None = None,
        value: str | None = None,
        expires: str | date | None = None,
        personal: bool = False,
        local: bool = False,
        everywhere: bool = False,
    ) -> results.Saved:
        """Replace the current revisions. What is not given is inherited.

        If the code has changed, branches with the old code keep the old text unless `everywhere`.
        """
        draft = _draft(text, title, kind, anchors, tags, key, value, expires, evidence=evidence)
        draft = draft._replace(when=_listed(when), applies_to=_listed(applies_to))
        draft = draft._replace(supersedes=_required(ids), everywhere=everywhere)
        return self._save([draft._replace(personal=personal, local=local)])[0]

    def retire(
        self, ids: Texts, reason: str | None = None, *, everywhere: bool = False
    ) -> results.Saved:
        """Say that a memory is no longer true. Its history stays."""
        draft = _draft(reason or None, supersedes=_required(ids), status="retired")
        return self._save([draft._replace(everywhere=everywhere)])[0]

    def retire_many(
        self, ids: Texts, reason: str | None = None, *, everywhere: bool = False
    ) -> builtins.list[results.Saved]:
        """Retire each of the memories that the ids name."""
        named = _listed(ids)
        return self.write(lambda space: retire(space, named, reason, everywhere=everywhere))

    def confirm(
        self, ids: Texts = (), *, file: str | os.PathLike[str] | None = None, evidence: Quotes = ()
    ) -> results.Confirmed:
        """Say that memories, or those anchored to a file, are still true of today's code."""
        if ids and file is not None:
            raise InvalidInput("Both ids and a file were given", hint="Give one or the other.")
        if evidence and file is not None:
            raise InvalidInput("Evidence is for one memory", hint="Name it by its id.")
        if file is not None:
            return self.write(lambda space: confirm_file(space, os.fspath(file)), at=[file])
        named, quotes = _listed(ids), _listed(evidence)
        return self.write(lambda space: confirm(space, named, quotes), at=[_files_of(quotes)])

    def keep(self, ids: Texts) -> Kept:
        """Accept, as a person, what an agent learned."""
        named = _listed(ids)
        return self.write(lambda space: keep(space, named))

    def pin(self, id: str) -> results.Pinned:
        """Keep a memory in the brief."""
        return self.write(lambda space: set_pinned(space, id, pinned=True))

    def unpin(self, id: str) -> results.Pinned:
        """Undo `pin`."""
        return self.write(lambda space: set_pinned(space, id, pinned=False))

    def forget(
        self, ids: Texts = (), *, all: bool = False, clear_bank: bool = False
    ) -> results.Forgotten:
        """Erase memories and handoffs for good. `all` means the project's, not the personal ones.

        `all`, like `clear_bank`, also asks the project's outside bank to drop all that it holds.
        """
        if ids and all:
            raise InvalidInput("Both ids and `all` were given", hint="Give one or the other.")
        named = None if all else _listed(ids)
        return self.write(
            lambda space: forget(space, named, clear_bank=all or clear_bank), thorough=True
        )

    def recall(
        self,
        query: str = "",
        *,
        file: str | os.PathLike[str] | None = None,
        kind: str | None = None,
        tags: Texts = (),
        since: str | date | None = None,
        until: str | date | None = None,
        limit: int | None = None,
        budget: int | None = None,
        explain: bool = False,
    ) -> results.Recalled:
        """Return the memories that answer a question or concern a file, and still hold."""
        where = make_filter(kind or "", _listed(tags or ()), str(since or ""), str(until or ""))
        question = Question(query or "", os.fspath(file or ""), where, limit, budget, explain)
        return self.read(lambda space: recall(space, question), at=[file])

    def brief(self, budget: int | None = None) -> results.Brief:
        """Return what an agent is told when it starts."""
        return self.read(lambda space: brief(space, budget)).brief

    def list(self, *, all: bool = False) -> results.Recalled:
        """Return every memory of the project and the personal ones. `all` adds the retired."""
        return self.read(lambda space: list_memories(space, retired=all), thorough=True)

    def show(self, id: str) -> results.Shown:
        """Return a memory's text, anchors and history."""
        return self.read(lambda space: show(space, id))

    def review(
        self, ids: Texts = (), *, learned: bool = False, base: str | None = None
    ) -> results.Review:
        """Return what needs a decision, or with `learned` what no person has kept yet.

        With `ids`, only those memories are returned, with their whole diffs. With `base`, a branch
        or a commit, only those that were broken since the merge base are.
        """
        # A dry run's index is thrown away, so nothing need be embedded for it.
        named, read = _listed(ids), partial(self.read, thorough=True, searches=not self.dry_run)
        if base is None:
            listing = review_learned if learned else review
            return read(lambda space: listing(space, named))
        if learned:
            raise InvalidInput("A learned memory has no base", hint="Give --learned or --base.")
        return read(lambda space: review_change(space, base, named))

    def status(self) -> results.Status:
        """Return the project, the count of its memories, and anything that is wrong."""
        return self.read(status, thorough=True)

    def adopt(self, id: str) -> results.Adopted:
        """Take over the memories of an earlier id, but not its connection, bank or settings."""
        space = self.workspace()
        with space.locked():
            return adopt(space, id)

    def connect(
        self,
        folder: str | os.PathLike[str] | None = None,
        *,
        obsidian: str | None = None,
        repo: bool = False,
        key: str = "",
        certificate: str = "",
        default: bool = False,
        project_id: str | None = None,
        publish_learnings: bool = False,
        root: str | None = None,
    ) -> results.Connected:
        """Share new memories through a folder, a server's URL, Obsidian or the repository."""
        if bool(folder) + bool(obsidian) + repo != 1:
            raise InvalidInput("One vault is needed", hint="Give a folder, `obsidian` or `repo`.")
        kind, target = (OBSIDIAN, obsidian) if obsidian else (FOLDER, os.fspath(folder or ""))
        kind = REPOSITORY if repo else SERVER if is_url(folder) else kind
        request = ConnectRequest(kind, target, default, project_id, publish_learnings, root)
        space = self.workspace()
        with space.locked():
            return connect(space, request._replace(certificate=certificate, key=key))

    def connect_bank(
        self,
        *,
        hindsight: str | None = None,
        mcp: str | None = None,
        bank: str = "",
        key: str = "",
        retain_tool: str = "retain",
        recall_tool: str = "recall",
        forget_tool: str = "forget",
    ) -> results.BankConnected:
        """Use an outside bank: a Hindsight server's URL, or the command of an MCP server."""
        if (hindsight is None) == (mcp is None):
            raise InvalidInput("One bank is needed", hint="Give either `hindsight` or `mcp`.")
        kind, target = (MCP, mcp or "") if hindsight is None else (HINDSIGHT, hindsight)
        connection = BankConnection(kind, target, bank, retain_tool, recall_tool, forget_tool)
        space = self.workspace()
        with space.locked():
            return connect_bank(space, connection, key)

    def disconnect(self, *, default: bool = False, bank: bool = False) -> results.Disconnected:
        """Stop sharing through the vault, or the bank if there is no vault. Every note stays."""
        if default and bank:
            raise InvalidInput("A bank belongs to one project", hint="Leave out `default`.")
        space = self.workspace()
        with space.locked():
            if bank or (not default and has_only_a_bank(space)):
                return disconnect_bank(space)
            return disconnect(space, default=default)

    def publish(
        self, ids: Texts = (), *, all: bool = False, allow_private: bool = False
    ) -> Published:
        """Share memories or handoffs that are local or blocked, or were deleted from the vault."""
        if ids and all:
            raise InvalidInput("Both ids and `all` were given", hint="Give one or the other.")
        named = None if all else _listed(ids)
        return self.write(
            lambda space: publish(space, named, allow_private=allow_private), thorough=True
        )

    def retry(self) -> Published:
        """Try again to publish what waits in the outbox."""
        return retry_all(self.workspace())

    def handoff(
        self,
        title: str,
        summary: str,
        next_steps: Texts,
        blockers: Texts = (),
        sources: Paths = (),
        request_id: str | None = None,
    ) -> HandedOver:
        """Leave word for the next session, on this machine or another."""
        steps, obstacles, anchors = map(_listed, (next_steps, blockers, sources))
        return self.write(
            lambda space: leave(space, title, summary, steps, obstacles, anchors, request_id),
            at=[anchors],
        )

    def handoff_many(self, items: Iterable[Mapping[str, Any]]) -> builtins.list[HandedOver]:
        """Leave handoffs given as objects with the keys of `handoff --input`."""
        listed = _listed(items)
        sources = [item.get("sources") for item in listed if isinstance(item, Mapping)]
        return self.write(lambda space: leave_many(space, listed), at=sources)

    def finish_handoff(self, id: str) -> HandedOver:
        """Close a handoff."""
        return self.write(lambda space: finish(space, id))

    def handoffs(self) -> OpenHandoffs:
        """Return the open handoffs, newest first."""
        return self.read(open_handoffs)

    def home(self) -> HomePage:
        """Refresh the project's page in its vault."""
        return self.write(refresh_home, thorough=True)

    def _save(self, drafts: Sequence[Draft]) -> builtins.list[results.Saved]:
        anchors = [
            paths for draft in drafts for paths in (draft.anchors, _files_of(draft.evidence))
        ]
        return self.write(lambda space: remember(space, drafts), at=anchors)

    def _at(self, paths: Iterable[Any]) -> Workspace:
        """Return the workspace, in the worktree that these paths or lists of paths lie in."""
        lists = [listed for listed in map(_listed, paths) if isinstance(listed, list)]
        return at_worktree_of(self.workspace(), [path for listed in lists for path in listed])


def _draft(*values: Any, **fields: Any) -> Draft:
    draft = Draft(*values, **fields)
    expires = None if draft.expires is None else str(draft.expires)
    draft = draft._replace(evidence=_listed(draft.evidence))
    return draft._replace(anchors=_listed(draft.anchors), tags=_listed(draft.tags), expires=expires)


def _files_of(evidence: Any) -> list[str]:
    # Saving refuses what is malformed, and says which item of a batch it is in.
    with suppress(PumiceError):
        return [quoted.file for quoted in checked_evidence(evidence or ())]
    return []


def _listed(given: Any) -> Any:
    """Take one item or many. Whatever is neither is left for the rules to refuse by name."""
    if isinstance(given, str | os.PathLike | Mapping):
        given = [given]
    if not isinstance(given, Iterable):
        return given
    return [os.fspath(item) if isinstance(item, os.PathLike) else item for item in given]


def _required(ids: Texts) -> Any:
    # A draft that replaces nothing would be saved as a new memory.
    if not (listed := _listed(ids)):
        raise InvalidInput("No id was given", hint="Run `pumice list` to see the ids.")
    return listed
