"""Records as Markdown. `reading` is the inverse."""

import re
from collections.abc import Sequence

from pumice.errors import LimitExceeded
from pumice.memory.guidance import title_digest
from pumice.memory.records import FORMAT_VERSION, MAX_FILE_BYTES, Mark, Revision
from pumice.notes.frontmatter import write_properties
from pumice.notes.hidden import escape_hidden
from pumice.notes.marked import write_marked
from pumice.privacy.credentials import redact


def render(record: Revision | Mark, replaced_paths: Sequence[str] = ()) -> bytes:
    """Return the note for a record, with links to the notes that it replaces."""
    text = _mark(record) if isinstance(record, Mark) else _revision(record, replaced_paths)
    data = text.encode()
    if len(data) > MAX_FILE_BYTES:
        raise LimitExceeded(
            f"The note would be over the limit of {MAX_FILE_BYTES // 1024} KiB for a memory file",
            hint="Shorten it, or retire the memory and save a new one.",
        )
    return data


def _revision(revision: Revision, replaced_paths: Sequence[str]) -> str:
    properties = write_properties(
        {
            "pumice": FORMAT_VERSION,
            "type": "memory",
            "kind": revision.kind,
            "id": revision.id,
            "memory": revision.memory,
            "replaces": revision.replaces,
            "adopts": revision.adopts,
            "project": revision.project,
            "title": revision.title,
            "status": revision.status,
            "created": revision.created,
            "expires": revision.expires,
            "author": revision.author,
            "agent": revision.agent,
            "commit": revision.commit,
            "anchors": revision.anchors,
            "tags": revision.tags,
            "key": revision.key,
            "value": revision.value,
            "document": revision.document,
            "part": revision.part or "",
            "context": revision.context,
            "occurred": revision.occurred,
            "metadata": revision.metadata,
            "local": revision.local or "",
            "learned": revision.learned or "",
            "agent_written": True,
            "auto_title": title_digest(revision.title) if revision.auto_title else "",
            "digest": revision.written_digest or revision.digest,
        }
    )
    names = (path.rpartition("/")[2][: -len(".md")] for path in replaced_paths)
    links = [f"[[{name}]]" for name in names if _can_be_linked(name)]
    history = f"Replaces {', '.join(links)}.\n\n" if links else ""
    return (
        f"{properties}# {escape_hidden(revision.title)}\n\n"
        f"{write_marked(revision.body)}\n{history}## Personal annotations\n"
    )


def _can_be_linked(name: str) -> bool:
    # A person may have given the note any name that their file system allows.
    odd = not name.isprintable() or re.search(r"[][#^|]|%%|<!--", name)
    return not odd and not redact(name).kinds


def _mark(mark: Mark) -> str:
    return write_properties(
        {
            "pumice": FORMAT_VERSION,
            "type": "mark",
            "mark": mark.mark,
            "id": mark.id,
            "memory": mark.memory,
            "project": mark.project,
            "revisions": mark.revisions,
            "replaces": mark.replaces,
            "created": mark.created,
            "author": mark.author,
            "agent": mark.agent,
            "commit": mark.commit,
            "anchors": mark.anchors,
            "agent_written": True,
        }
    )
