"""A ForgeFlow project: its vault folder, and the learnings in its checkout."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from pumice.errors import InvalidInput, InvalidNote, PumiceError
from pumice.importers.items import (
    Family,
    ImportedHandoff,
    ImportedMemory,
    ImportItem,
    attempt,
    wrong_path,
)
from pumice.importers.sources.documents import (
    markdown_files,
    modified,
    read_file,
    read_text,
    unusable,
)
from pumice.importers.sources.forgeflow_notes import (
    ForgeFlowRevision,
    read_handoff,
    read_learning,
    read_note,
)
from pumice.memory.export import Skipped
from pumice.stores.folder import FolderStore
from pumice.workspace.workspace import Workspace

_ID = r"vm_[0-9a-f]{32}|plc_[0-9a-f]{16}"
_LOCAL = ".forgeflow"


def read(space: Workspace, path: Path) -> Iterator[ImportItem]:
    """Read the project that a vault, a project folder or a connected checkout stands for."""
    is_checkout = (path / _LOCAL).is_dir()
    checkout = path if is_checkout else space.project.checkout.root
    connection = _connection(checkout)
    vault = Path(connection["vault"]) if is_checkout and "vault" in connection else path
    folder = _project_folder(vault, [connection.get("project_id", ""), checkout.resolve().name])
    if folder is None and (vault != path or not is_checkout):
        raise wrong_path(
            vault,
            "a ForgeFlow vault",
            f"the folder that holds Forgeflow/Projects, or a checkout that holds {_LOCAL}",
        )
    learnings: dict[str, ImportedMemory] = {}
    for found in _learnings(checkout):
        if isinstance(found, Skipped):
            yield found
        else:
            learnings[found.identity] = found
    if folder is not None:
        store = FolderStore(folder)
        yield from _families(space, store, learnings)
        for source in _files(store, "Handoffs"):
            yield from attempt(source, _handoff, space, store, source)
    yield from learnings.values()


def _connection(checkout: Path) -> dict[str, str]:
    with suppress(PumiceError, RecursionError, ValueError, AttributeError):
        fields = json.loads(read_file(checkout / _LOCAL / "vault.json"))
        return {name: value for name, value in fields.items() if isinstance(value, str)}
    return {}


def _project_folder(path: Path, names: Sequence[str]) -> Path | None:
    def is_project(folder: Path) -> bool:
        return (folder / "Memories").is_dir() or (folder / "Handoffs").is_dir()

    holders = (path / "Forgeflow" / "Projects", path / "Projects", path)
    projects = {f.name: f for holder in holders for f in sorted(holder.glob("*")) if is_project(f)}
    projects = {name: f for name, f in projects.items() if f.resolve().parent.name == "Projects"}
    if not projects:
        return path if is_project(path) else None
    if name := next((name for name in names if name in projects), ""):
        return projects[name]
    first, *others = projects.values()
    if others or names[0]:
        raise InvalidInput(
            f"No project in {path} is known to be this checkout's: it has {', '.join(projects)}",
            hint=f"Name the project's folder, such as {first}.",
        )
    return first


def _files(store: FolderStore, folder: str) -> list[str]:
    return [f"{folder}/{name}" for name in markdown_files(store.root / folder) if "/" not in name]


def _handoff(space: Workspace, store: FolderStore, source: str) -> list[ImportedHandoff]:
    return [read_handoff(space, source, read_text(store, source), modified(store.file(source)))]


def _learnings(checkout: Path) -> Iterator[ImportedMemory | Skipped]:
    for file in sorted(checkout.glob(f"{_LOCAL}/*/project-learning-candidates.jsonl")):
        name = file.relative_to(checkout).as_posix()
        yield from attempt(name, _learnings_in, file, name)


def _learnings_in(file: Path, name: str) -> Iterator[ImportedMemory | Skipped]:
    lines, date = read_file(file).splitlines(), modified(file)
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                yield read_learning(f"{name}:{number}", line, date)
        except InvalidNote as error:
            yield Skipped(f"{name}:{number}", error.message)


def _families(
    space: Workspace, store: FolderStore, learnings: dict[str, ImportedMemory]
) -> Iterator[Family | Skipped]:
    """Yield each sound family, and take its learning out of `learnings`."""
    families: dict[str, list[ForgeFlowRevision]] = {}
    texts: dict[str, str] = {}
    doubts: dict[str, str] = {}
    for source in _files(store, "Memories"):
        try:
            text = read_text(store, source)
            note = read_note(space, source, text, store.root.name, modified(store.file(source)))
        except PumiceError as error:
            yield Skipped(source, error.message)
            # The unreadable file may correct or retire other revisions, so those are in doubt.
            doubts |= dict.fromkeys(_ids_in(store, source), f"{source} cannot be read")
            continue
        if (original := texts.setdefault(text, source)) != source:
            yield Skipped(source, f"It is a copy of {original}")
        else:
            families.setdefault(note.family, []).append(note)
    for family, notes in families.items():
        own = {note.item.identity for note in notes}
        for stranger in {parent for note in notes for parent in note.parents} - own:
            doubts[family] = doubts[stranger] = f"the parent {stranger} is not in its family"
    for family, notes in families.items():
        rival = learnings.pop(family, None)
        try:
            yield Family(family, _lineage(family, notes, doubts), rival)
        except InvalidNote as error:
            items = [*(note.item for note in notes), *filter(None, [rival])]
            yield from (Skipped(i.source, f"Its history is broken: {error.message}") for i in items)


def _ids_in(store: FolderStore, source: str) -> list[str]:
    """Return the ids that an unreadable note's name and bytes still show."""
    remains = ""
    with suppress(PumiceError):
        remains = store.read(source).replace(b"\0", b"").decode("ascii", "replace")
    return re.findall(_ID, f"{source} {remains}")


def _lineage(
    family: str, notes: Sequence[ForgeFlowRevision], doubts: Mapping[str, str]
) -> list[tuple[ImportedMemory, frozenset[str]]]:
    by_id = {note.item.identity: note for note in notes}
    if doubt := next((doubts[id] for id in (family, *by_id) if id in doubts), ""):
        raise unusable(doubt)
    if len(by_id) < len(notes):
        raise unusable("two different notes have the same id")
    roots = {id for id, note in by_id.items() if not note.parents}
    if roots - {family} and not family.startswith("plc_"):
        raise unusable("a first revision does not have the memory's id")
    try:
        order = list(TopologicalSorter({id: n.parents for id, n in by_id.items()}).static_order())
    except CycleError:
        raise unusable("its revisions replace each other in a circle") from None
    ancestors: dict[str, frozenset[str]] = {}
    for id in order:
        parents = by_id[id].parents
        ancestors[id] = frozenset(parents).union(*(ancestors[parent] for parent in parents))
    return [(by_id[id].item, ancestors[id]) for id in order]
