"""What in a repository may be worth a memory. Each function gives its leads best first."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pumice.code.anchors import mentioned_paths
from pumice.code.checkout import Checkout
from pumice.code.instruction_files import is_instruction_file
from pumice.code.quotes.document import is_prose
from pumice.importers.items import ImportedMemory
from pumice.importers.seed.statements import LINK, statements_in
from pumice.importers.sources import adr
from pumice.records.model import ACTIVE, derived_id
from pumice.workspace.workspace import Workspace

STATEMENT, RECORD, REVERT, FIX, BUSY_FILE = "statement", "record", "revert", "fix", "file"
WHOLE_FILE = range(1, 10**9)
_COMMITS = 1000
_BUSY_FILES, _MIN_CHANGES = 10, 5
_MIN_EXPLANATION = 80
_STATEMENTS_A_SIGN = 6
# A commit that touches more is a sweep, such as a formatter's, and says nothing of any one file.
_MAX_TOUCHED = 30
_FIX = r"(?i)\b(?:(?:hot|bug)?fix(?:e[sd])?|regression|work ?around|prevent|avoid)\b"
_WARNING = r"(?i)\b(?:never|not|don't|must|always|only|instead|otherwise|fails?|breaks?)\b"
_TRAILER = r"(?im)^(?:[\w-]+-(?:by|id|session)|refs?|closes|fixes|resolves):? +(?:.*<.*>|\S+) *$"
_ROUTINE_FILE = (
    r"(?i)(?:^|[/_.-])(?:tests?|specs?|lock|sum|snap|version|changelog|changes)(?:$|[/_.-])"
    r"|(?:package\.json|pyproject\.toml|setup\.py|go\.mod|Cargo\.toml|pom\.xml)$"
)


class Lead(NamedTuple):
    id: str
    """The same in every clone, until what the lead says changes."""
    kind: str
    source: str
    text: str
    file: str = ""
    lines: range = WHOLE_FILE
    """A memory that quotes these lines of `file` is about the lead."""


class _PastChange(NamedTuple):
    commit: str
    day: str
    subject: str
    body: str
    files: list[str]


def all_leads(space: Workspace) -> list[Lead]:
    """A subproject of a monorepo has its own folder's leads, and the instructions above it."""
    checkout, worktree = space.project.checkout, space.sources.worktree
    folder = space.sources.relative(str(space.project.folder), checkout.root) or "."
    listed = checkout.git("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    paths = listed.decode(errors="replace").split("\0")[:-1] if listed else worktree.walk()
    # These folders are often ignored by git, and a walk skips them too.
    for name in (".serena", ".cursor", ".github", ".claude/rules"):
        found = (checkout.root / name).rglob("*.md*")
        paths += sorted(file.relative_to(checkout.root).as_posix() for file in found)
    instructions = [p for p in paths if is_instruction_file(p) and _bears_on(p, folder)]
    return [
        *_statements(space, instructions, _code_names(paths)),
        *_records(space),
        *_from_history(_past_changes(checkout, folder, set(paths))),
    ]


def _scope(path: str) -> str:
    """Return the folder that an instruction file speaks of, with its slash; "" for the root."""
    return re.sub(
        r"(?:(?<![^/])\.(?:cursor|claude|serena|github)/(?!workflows/).*|[^/]*)\Z",
        "",
        path,
        count=1,
    )


def _bears_on(path: str, folder: str) -> bool:
    return folder == "." or path.startswith(f"{folder}/") or f"{folder}/".startswith(_scope(path))


def _statements(space: Workspace, paths: Sequence[str], code: set[str]) -> list[Lead]:
    """Rank the statements by worth, which falls within each file so that none fills the list."""
    root = space.project.checkout.root
    leads: dict[tuple[str, str], Lead] = {}
    # CLAUDE.md is often a link to AGENTS.md, or a copy of it.
    resolved = {space.sources.relative(path, root) or "" for path in paths}
    for file in filter(
        None, map(space.sources.worktree.get, sorted(resolved, key=lambda p: (p.count("/"), p)))
    ):
        for lines, under, text in statements_in(file.document.text):
            span = f"{lines[0]}-{lines[-1]}" if len(lines) > 1 else lines[0]
            source = f"{file.path}:{span}" + f", under {under}" * bool(under)
            id = _id(STATEMENT, *re.sub(r"\A\s*(?:[-*+]|\d+[.)]) ", "", text).split())
            leads[file.path, id] = Lead(id, STATEMENT, source, text, file.path, lines)
    # A statement that several files make has the rank that the first gives it.
    firsts = {lead.id: lead for lead in reversed(leads.values())}
    ranks = {lead.id: float(-_worth(firsts[lead.id], code)) for lead in leads.values()}
    had = Counter[str]()
    for id in sorted(ranks, key=ranks.__getitem__):
        ranks[id] += had[firsts[id].file] / _STATEMENTS_A_SIGN
        had[firsts[id].file] += 1
    return sorted(leads.values(), key=lambda lead: ranks[lead.id])


def _worth(statement: Lead, code: set[str]) -> int:
    """Count the signs that code can bear it out, that it warns, and that it applies everywhere."""
    words = re.sub(LINK, "", statement.text)
    signs = (
        not code.isdisjoint(mentioned_paths(words)),
        "`" in words,
        re.search(_WARNING, words),
        not _scope(statement.file),
    )
    return sum(map(bool, signs))


def _code_names(paths: Sequence[str]) -> set[str]:
    """Return each path that is no prose, and its endings, as people shorten paths."""
    split = (path.split("/") for path in paths if not is_prose(path))
    return {"/".join(parts[start:]) for parts in split for start in range(len(parts))}


def _records(space: Workspace) -> Iterator[Lead]:
    items = adr.records_in(space, space.project.folder)
    current = [i for i in items if isinstance(i, ImportedMemory) and i.draft.status == ACTIVE]
    for record in sorted(current, key=lambda record: record.created, reverse=True):
        if not record.doubt:
            text = f"{record.draft.title}\n{record.draft.body}".rpartition("\n\nRecorded in ")[0]
            yield Lead(_id(RECORD, *text.split()), RECORD, record.identity, text, record.identity)


def _past_changes(checkout: Checkout, folder: str, present: set[str]) -> list[_PastChange]:
    """Return the latest commits, each with those of its files that remain and are no prose."""
    options = ("--no-merges", "--no-renames", "--no-show-signature", "--name-only", "-z")
    fields = "--format=%x00%x00%H%x00%as%x00%s%x00%b"
    log = checkout.git("log", f"-{_COMMITS}", *options, fields, "--", f":(literal){folder}") or b""
    changes = []
    for entry in re.split(r"\0\0(?=[0-9a-f]{40,64}\0)", log.decode(errors="replace"))[1:]:
        commit, day, subject, body, *names = entry.split("\0")
        files = [f for name in names if (f := name.strip()) in present and not is_prose(f)]
        if files and len(names) <= _MAX_TOUCHED:
            changes.append(
                _PastChange(commit, day, subject, re.sub(_TRAILER, "", body).strip(), files)
            )
    return changes


def _from_history(changes: Sequence[_PastChange]) -> Iterator[Lead]:
    for commit, day, subject, body, files in changes:
        is_revert = re.match(r"(?i)revert", subject)
        if is_revert or (re.search(_FIX, subject) and len(body) >= _MIN_EXPLANATION):
            source = f"commit {commit[:10]}, {day}, in {', '.join(files[:3])}"
            # A rebase changes a commit's hash, but not its day or its subject.
            kind = REVERT if is_revert else FIX
            yield Lead(_id(kind, day, subject, body), kind, source, f"{subject}\n{body}")
    counts = Counter(f for c in changes for f in c.files if not re.search(_ROUTINE_FILE, f))
    for path, count in counts.most_common(_BUSY_FILES):
        if count >= _MIN_CHANGES:
            latest = [f"- {c.commit[:10]} {c.subject}" for c in changes if path in c.files][:3]
            text = "\n".join([f"Changed in {count} commits, lately:", *latest])
            yield Lead(_id(BUSY_FILE, path), BUSY_FILE, path, text, path)


def _id(*parts: str) -> str:
    return derived_id(*parts)[:8]
