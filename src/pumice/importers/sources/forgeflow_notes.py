"""ForgeFlow's revisions, handoffs and learnings, one at a time."""

import json
import re
from collections.abc import Iterable
from hashlib import sha256
from html import unescape
from typing import NamedTuple

from pumice.code.anchors import Anchor, require_anchorable
from pumice.code.checkout import is_commit
from pumice.errors import InvalidAnchor
from pumice.importers.items import ImportedHandoff, ImportedMemory
from pumice.importers.sources.documents import bullets, moment, unusable
from pumice.notes.annotations import without_annotations
from pumice.notes.frontmatter import list_of, read_properties, split_note, text_of
from pumice.notes.hidden import visible_text
from pumice.notes.markdown import first_heading, has_merge_markers, one_line
from pumice.privacy.credentials import redact
from pumice.records.drafts import Draft, checked_items
from pumice.records.format import commit_of, required
from pumice.records.model import MAX_ANCHORS
from pumice.syntax.fingerprints import SCHEME
from pumice.workspace.workspace import Workspace

_MARKER = r"(?m)^[ \t]*<!-- forgeflow:memory:(start|end) -->[ \t]*$"
_ENVELOPE = r"<!-- forgeflow-handoff:1 project=\S+ id=(\S+) sha256=([0-9a-f]{64}) -->\n"
_KINDS = {
    "recurring-pitfall": "pitfall",
    "risk-area": "pitfall",
    "stable-decision": "decision",
    "validation-pattern": "pattern",
    "recommended-approach": "convention",
}


class ForgeFlowRevision(NamedTuple):
    """One revision, and its place in a family."""

    item: ImportedMemory
    family: str
    parents: list[str]


def read_note(
    space: Workspace, source: str, text: str, project: str, fallback_date: str
) -> ForgeFlowRevision:
    block, rest = split_note(text)
    properties = read_properties(block or "") or {}
    if has_merge_markers(text):
        raise unusable("It holds merge markers")
    if text_of(properties, "schema_version") != "1":
        raise unusable("It is not a ForgeFlow note of schema version 1")
    if text_of(properties, "project_id") != project:
        raise unusable(f"It does not belong to the project {project}")
    dependencies = properties.get("dependencies")
    if not isinstance(dependencies, list) or not all(isinstance(d, dict) for d in dependencies):
        raise unusable("Its `dependencies` are not a list of paths and hashes")
    files = [d for d in dependencies if isinstance(d, dict)]
    key, value = text_of(properties, "conflict_key"), text_of(properties, "conflict_value")
    draft = Draft(_guidance(rest), required(properties, "title"), key=key, value=value)
    item = ImportedMemory(
        source,
        required(properties, "id"),
        _with_status(draft, required(properties, "status")),
        moment(text_of(properties, "created_at")) or fallback_date,
        _anchors(space, ((required(file, "path"), required(file, "sha256")) for file in files)),
        commit_of({"commit": text_of(properties, "source_commit")}),
    )
    return ForgeFlowRevision(
        item, required(properties, "memory_id"), list_of(properties, "parents")
    )


def read_handoff(space: Workspace, source: str, text: str, created: str) -> ImportedHandoff:
    envelope = re.match(_ENVELOPE, text)
    if envelope is None:
        raise unusable("It is not a ForgeFlow handoff")
    text = text[envelope.end() :]
    if sha256(text.encode()).hexdigest() != envelope[2]:
        raise unusable("It was edited after it was written, so ForgeFlow no longer accepts it")
    # ForgeFlow escapes every # in what a user wrote, so these headings are its own.
    _, *parts = re.split(r"(?m)^## (.*)\n", text)
    under = dict(zip(parts[::2], parts[1::2], strict=True))
    references = _unescaped(under.get("Source references", ""))
    commit = next(iter(re.findall(r"(?m)^Source commit: (\w+)", references)), "")
    request: dict[str, object] = {
        "title": _unescaped(first_heading(text)[0]),
        "summary": _unescaped(under.get("Summary", "")),
        "next_steps": list(map(_unescaped, bullets(under.get("Next steps", "")))),
        "blockers": list(map(_unescaped, bullets(under.get("Blockers", "")))),
    }
    anchors = _anchors(space, re.findall(r"(?m)^- (.+) \(SHA-256: (\w+)\)$", references))
    return ImportedHandoff(
        source, envelope[1], request, created, anchors, commit * is_commit(commit)
    )


def read_learning(source: str, line: bytes, fallback_date: str) -> ImportedMemory:
    """Return a learning with the title and the text that ForgeFlow gives its mirror."""
    try:
        fields = json.loads(line.decode("utf-8-sig"))
    except ValueError, RecursionError:
        raise unusable("It is not a line of JSON") from None

    def text(name: str) -> str:
        value = fields.get(name) if isinstance(fields, dict) else None
        return one_line(value).replace("|", "/") if isinstance(value, str) else ""

    if not (learning := text("learning")):
        raise unusable("It has no `learning`")
    named = "\n".join((text("category"), learning, text("source") or "Atlas"))
    id = text("id") or f"plc_{sha256(named.encode('utf-8', 'replace')).hexdigest()[:16]}"
    evidence = text("evidence") and f"Evidence reference: {text('evidence')}"
    draft = Draft(
        "\n\n".join(filter(None, (learning, text("application_guidance"), evidence))),
        redact(learning).text[:150],
        _KINDS.get(text("category"), "fact"),
        key=text("conflict_key").lower(),
        value=text("conflict_value").lower(),
        learned=True,
    )
    draft = _with_status(draft, text("status") or "active")
    return ImportedMemory(source, id, draft, moment(text("ts")) or fallback_date)


def _with_status(draft: Draft, status: str) -> Draft:
    if bool(draft.key) != bool(draft.value):
        raise unusable("It has only one of `conflict_key` and `conflict_value`")
    return draft._replace(status=status)


def _guidance(text: str) -> str:
    parts = re.split(_MARKER, text)
    if len(parts) == 1:
        return without_annotations(visible_text(first_heading(text)[1]))
    if parts[1::2] != ["start", "end"]:
        raise unusable("It does not have one start marker and then one end marker")
    return str(parts[2])


def _anchors(space: Workspace, hashes: Iterable[tuple[str, str]]) -> tuple[str, ...]:
    anchors = [str(_anchor(space, path, digest)) for path, digest in hashes]
    return tuple(checked_items("dependencies", anchors, MAX_ANCHORS))


def _anchor(space: Workspace, path: str, digest: str) -> Anchor:
    """Return an anchor on the code that ForgeFlow hashed, never on what has replaced that code."""
    require_anchorable(path)
    if not re.fullmatch("[0-9a-f]{64}", digest) or redact(path).kinds:
        raise unusable("One of its source files has no usable name and hash")
    # Our fingerprint of a whole file is the start of the same hash, unless it has a BOM or CRs.
    recorded = Anchor(path, fingerprint=SCHEME + digest[:16])
    root = space.project.checkout.root
    try:
        today = space.sources.anchor(path, root)
        is_same = sha256((root / today.path).read_bytes()).hexdigest() == digest
    except InvalidAnchor, OSError:
        return recorded
    return today if is_same else recorded


def _unescaped(text: str) -> str:
    return unescape(re.sub(r"\\([\\`*_{}\[\]()#!|])", r"\1", text))
