"""Claude Code's auto memory: an index, `MEMORY.md`, and one file for each fact."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from pumice.importers.items import ImportedMemory, ImportItem, short_title, wrong_path
from pumice.importers.sources.documents import SourceNote, each_document, markdown_files
from pumice.importers.splitting import has_text
from pumice.ranking.english import STOP_WORDS
from pumice.records.drafts import Draft
from pumice.workspace.workspace import Workspace

_INDEX = "MEMORY.md"
_KINDS = {"user": "preference", "feedback": "convention"}
_OPENS_WITH_LINK = (
    r"(?m)^[-* ]{0,8}"
    r"(?:\[[^][\n]*\]\((?P<file>[^()\n]*\.md)\)|\[\[(?P<note>[^][|#\n]+)[^][\n]*\]\])(?P<rest>.*)\n?"
)


def read(space: Workspace, path: Path) -> Iterator[ImportItem]:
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

    # The index comes first, as its lines may add to the files that they point to.
    paths = sorted(markdown_files(folder), key=lambda path: path.casefold() != _INDEX.casefold())
    summaries: dict[str, list[str]] = {_name(path): [] for path in paths}

    def convert(document: SourceNote) -> list[ImportedMemory]:
        if document.path.casefold() == _INDEX.casefold():
            return [_index(document, summaries)]
        return [_fact(document, space.project.key, summaries[_name(document.path)])]

    return each_document(folder, paths, convert)


def _is_memory_folder(folder: Path) -> bool:
    return folder.name == "memory" and bool(markdown_files(folder))


def _name(path: str) -> str:
    return PurePosixPath(path).name.casefold().removesuffix(".md")


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.casefold())) - (STOP_WORDS - {"no", "not"})


def _fact(document: SourceNote, project: str, summaries: list[str]) -> ImportedMemory:
    metadata = document.properties.get("metadata")
    nested = metadata.get("type") if isinstance(metadata, dict) else None
    type = nested if isinstance(nested, str) else document.text("type")
    description, personal = document.text("description"), type == "user"
    title = short_title(description or document.text("name")) or document.title
    body = document.body or description
    said = _words(f"{title} {body} {document.heading} {document.stem}")
    news = [summary for summary in dict.fromkeys(summaries) if _words(summary) - said]
    draft = Draft("\n\n".join([body, *news]).strip(), title, _KINDS.get(type, "fact"))
    # Every project's folder may have a user_role.md of its own.
    identity = f"{project}/{document.path}" if personal else document.path
    draft = draft._replace(personal=personal, learned=True)
    return ImportedMemory(document.path, identity, draft, document.created)


def _index(index: SourceNote, summaries: dict[str, list[str]]) -> ImportedMemory:
    """Return the index's own text. What a line says of a file goes to `summaries`, by its name."""

    def unless_pointer(line: re.Match[str]) -> str:
        target, rest = unquote(line["file"] or line["note"]), line["rest"].strip("*_ ")
        is_topic = _name(target) in summaries and "://" not in target
        is_label = is_topic and re.match(r"[-–—:(]", rest)
        if is_label:
            summaries[_name(target)].append(re.sub(r"^[-–—:]+\s+|^:", "", rest))
        return "" if is_label or (not rest and "://" not in target) else line[0]

    text = re.sub(_OPENS_WITH_LINK, unless_pointer, index.body)
    doubt = "" if has_text(text) else "It is only an index"
    draft = Draft(text, kind="fact", learned=True)
    return ImportedMemory(_INDEX, _INDEX, draft, index.created, by_heading=True, doubt=doubt)
