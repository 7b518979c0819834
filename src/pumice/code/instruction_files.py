"""The files in which people instruct agents, and which of them each host loads by itself."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from pumice.code.quotes.quote import Quote
from pumice.code.ties import Check
from pumice.code.worktree import Worktree

OUTDATED = "the instruction at"
"""Opens the last clause of a withheld memory's detail, if it quotes an instruction file."""
_INSTRUCTION_FILE = (
    r"(?:.*/)?(?:(?:AGENTS(?:\.override)?|CLAUDE|GEMINI)\.md|\.cursorrules"
    r"|\.(?:cursor|claude)/rules/.+\.mdc?|\.serena/memories/.+\.md"
    r"|\.github/(?:copilot-instructions|instructions/.+\.instructions)\.md)"
)
# In each folder, a host loads the first of its groups of which a file exists.
_LOADED = {
    "claude-code": (("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"), ("AGENTS.md",)),
    "codex": (("AGENTS.override.md",), ("AGENTS.md",)),
    "cursor": (("AGENTS.md",),),
    "gemini-cli": (("GEMINI.md",),),
    "opencode": (("AGENTS.md",), ("CLAUDE.md",)),
}
# A host's folder of rules, and how one begins that is loaded whatever the task.
_RULES = {
    "claude-code": (".claude/rules/**/*.md", r"(?!---\n(?:(?!---).*\n)*?paths:)"),
    "cursor": (".cursor/rules/**/*.mdc", r"---\n(?:(?!---).*\n)*?alwaysApply: *true"),
}
_IMPORT_DEPTHS = {"claude-code": 4, "gemini-cli": 4}
_CODEX_BYTES = 32 * 1024


def is_instruction_file(path: str) -> bool:
    return re.fullmatch(_INSTRUCTION_FILE, path) is not None


def standing_instructions(checks: Iterable[Check]) -> list[Check]:
    """Return the quotes of instruction files that those files still have."""
    quotes = (check for check in checks if check.holds and isinstance(check.tie, Quote))
    return [check for check in quotes if is_instruction_file(check.tie.path)]


def lines_named(checks: Iterable[Check]) -> str:
    """Return `AGENTS.md:12, CLAUDE.md:3`. A server may not have looked for the lines."""
    places = (f"{c.tie.path}:{c.line}" if c.line else c.tie.path for c in checks)
    return ", ".join(dict.fromkeys(places))


def outdated_instructions(checks: Sequence[Check]) -> str:
    """Name the instructions that still stand, although the code that was quoted with them broke."""
    has_broken = any(not (check.holds or is_instruction_file(check.tie.path)) for check in checks)
    lines = lines_named(standing_instructions(checks)) if has_broken else ""
    return lines and f"{OUTDATED} {lines} may now be out of date"


def loaded_files(host: str, worktree: Worktree, root: Path, start: Path) -> list[str]:
    """Return the files that a host started in `start` surely has in its context, links resolved."""

    def existing(paths: Iterable[Path]) -> list[str]:
        inside = (worktree.relative(str(path), root) for path in paths if os.path.isfile(path))
        return [path for path in inside if path and worktree.get(path)]

    def text(path: str) -> str:
        return worktree.read(path).content.decode(errors="replace")

    def imports(path: str) -> Iterator[Path]:
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", text(path))
        return ((root / path).parent / name for name in re.findall(r"(?<!\S)@(\S+)", prose))

    files: list[str] = []
    for folder in (f for f in (*reversed(start.parents), start) if f.is_relative_to(root)):
        groups = (existing(folder / name for name in group) for group in _LOADED.get(host, ()))
        files += next(filter(None, groups), [])
    for _ in range(_IMPORT_DEPTHS.get(host, 0)):
        files = [*dict.fromkeys([*files, *(p for f in files for p in existing(imports(f)))])]
    if host in _RULES:
        glob, opening = _RULES[host]
        files += (path for path in existing(root.glob(glob)) if re.match(opening, text(path)))
    while host == "codex" and sum(len(worktree.read(f).content) for f in files) > _CODEX_BYTES:
        files.pop()
    return files
