"""Claude Code's auto memory: an index, `MEMORY.md`, and one file for each fact."""

import re
from collections.abc import Iterator
from pathlib import Path

from pumice.importers.documents import Document, each_document, markdown_files, short_title
from pumice.importers.findings import Finding, Item, wrong_path
from pumice.memory.drafts import Draft
from pumice.memory.sharing.exporting import Skipped
from pumice.memory.workspace import Workspace

_INDEX = "MEMORY.md"
_KINDS = {"user": "preference", "feedback": "convention"}
_POINTER = r"(?m)^[-* ]{0,8}(\[[^][\n]*\]\([^()\n]*\.md\)|\[\[[^][\n]*\]\]).*\n?"


def read(space: Workspace, path: Path) -> Iterator[Finding]:
    """Read a memory folder, which may be named by any folder from `~/.claude` down."""
    slug = re.sub("[^A-Za-z0-9]", "-", str(space.project.checkout.root))
    below = (path / "projects" / slug / "memory", path / slug / "memory", path / "memory")
    holders = (path, *below)
    folder = next((f for f in holders if (f / _INDEX).is_file() or _is_memory_folder(f)), None)
    if folder is None:
        raise wrong_path(
            path,
            "a folder with Claude Code's memory of this project",
            f"the folder that holds {_INDEX}, such as ~/.claude/projects/{slug}/memory",
        )

    def convert(document: Document) -> list[Item | Skipped]:
        if document.path.casefold() == _INDEX.casefold():
            return [*_written_in_index(document)] or [Skipped(_INDEX, "It is only an index")]
        return [_fact(document, space.project.key)]

    return each_document(folder, markdown_files(folder), convert)


def _is_memory_folder(folder: Path) -> bool:
    return folder.name == "memory" and bool(markdown_files(folder))


def _fact(document: Document, project: str) -> Item:
    metadata = document.properties.get("metadata")
    nested = metadata.get("type") if isinstance(metadata, dict) else None
    type = nested if isinstance(nested, str) else document.text("type")
    description, personal = document.text("description"), type == "user"
    title = short_title(description or document.text("name")) or document.title
    draft = Draft(document.body or description, title, _KINDS.get(type, "fact"))
    # Every project's folder may have a user_role.md of its own.
    identity = f"{project}/{document.path}" if personal else document.path
    draft = draft._replace(personal=personal, learned=True)
    return Item(document.path, identity, draft, document.created)


def _written_in_index(index: Document) -> Iterator[Item]:
    """Yield what was written into the index itself, heading by heading."""
    for name, text in index._replace(body=re.sub(_POINTER, "", index.body)).parts():
        place = f"{_INDEX}#{name}".rstrip("#")
        yield Item(
            place, place, Draft(text, short_title(name), "fact", learned=True), index.created
        )
