"""What the Tab key offers. Each function takes the starting folder and what is typed so far."""

import os
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path

from click.shell_completion import CompletionItem

from pumice.records.reasons import Reason
from pumice.system.config import SETTINGS
lazy from pumice.code.source_file import language_of
lazy from pumice.journal.notes import KINDS as NOTE_KINDS
lazy from pumice.memory.describe import title
lazy from pumice.memory.earlier_projects import adoptable
lazy from pumice.memory.handoffs import open_handoffs
lazy from pumice.records.layout import STATES
lazy from pumice.records.model import KINDS
lazy from pumice.records.verdict import Verdict
lazy from pumice.syntax.outline import Outline
lazy from pumice.workspace.workspace import Workspace

Items = list[CompletionItem]
_MAX_MEMORIES = 200
_MAX_SOURCE_BYTES = 2 * 1024 * 1024


def memories(folder: Path, typed: str) -> Items:
    return _memories(folder, typed, lambda verdict: bool(typed) or verdict.reason != Reason.RETIRED)


def changed_memories(folder: Path, typed: str) -> Items:
    return _memories(folder, typed, lambda verdict: verdict.reason == Reason.SOURCE_CHANGED)


def pinned_memories(folder: Path, typed: str) -> Items:
    return _memories(folder, typed, lambda verdict: bool(verdict.history.pins))


def handoffs(folder: Path, typed: str) -> Items:
    found = _workspace(folder).read(open_handoffs).results
    return [CompletionItem(each.id, help=each.title) for each in found if each.id.startswith(typed)]


def settings(_: Path, typed: str) -> Items:
    names = (name for name in SETTINGS if name.startswith(typed))
    return [CompletionItem(name, help=SETTINGS[name].meaning) for name in names]


def kinds(_: Path, typed: str) -> Items:
    return _starting(KINDS, typed)


def note_kinds(_: Path, typed: str) -> Items:
    return _starting(NOTE_KINDS, typed)


def adoptable_ids(folder: Path, typed: str) -> Items:
    return _starting(adoptable(_workspace(folder)), typed)


def project_states(_: Path, typed: str) -> Items:
    return _starting(STATES, typed)


def files(folder: Path, typed: str) -> Items:
    return _starting(_paths(folder, typed), typed)


def folders(folder: Path, typed: str) -> Items:
    return _starting((path for path in _paths(folder, typed) if path.endswith("/")), typed)


def anchors(folder: Path, typed: str) -> Items:
    """Offer paths, and after `path::` the file's symbols."""
    path, separator, _ = typed.partition("::")
    if not separator:
        paths = _paths(folder, typed)
        return _starting([*paths, *(f"{path}::" for path in paths if language_of(path))], typed)
    file = folder / os.path.expanduser(path)
    if not (language_of(path) and file.is_file() and file.stat().st_size <= _MAX_SOURCE_BYTES):
        return []
    symbols = Outline(language_of(path), file.read_bytes()).symbols()
    return _starting((f"{path}::{name}" for name in sorted(symbols)), typed)


def _starting(words: Iterable[str], typed: str) -> Items:
    return [CompletionItem(word) for word in words if word.startswith(typed)]


def _paths(folder: Path, typed: str) -> list[str]:
    """List the folder that is being typed, with hidden names only once a dot is typed."""
    lead = typed[: typed.rfind("/") + 1]
    hides = not typed[len(lead) :].startswith(".")
    with os.scandir(folder / os.path.expanduser(lead)) as entries:
        shown = (entry for entry in entries if not (hides and entry.name.startswith(".")))
        return sorted(lead + entry.name + "/" * entry.is_dir() for entry in shown)


def _workspace(folder: Path) -> Workspace:
    # A key press neither writes nor waits for a remote vault that has answered before.
    return Workspace.for_folder(folder, dry_run=True, trust_remote=float("inf"))


def _memories(folder: Path, typed: str, fits: Callable[[Verdict], bool]) -> Items:
    def offer(space: Workspace) -> Items:
        named = dict.fromkeys(ref for _, ref in space.index.handles("id", typed)) if typed else ()
        verdicts = filter(None, map(space.verdict, named)) if typed else space.verdicts()
        return [
            CompletionItem(id, help=title(verdict))
            for verdict in islice(filter(fits, verdicts), _MAX_MEMORIES)
            for id in verdict.heads
            if id.startswith(typed)
        ]

    return _workspace(folder).read(offer)
