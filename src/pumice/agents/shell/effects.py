"""What a command line does to files: which it prints or writes, and whether it may edit any."""

import os
lazy import re

from pumice.agents.shell.checks import is_check
from pumice.agents.shell.programs import (
    MAX_NESTING,
    inner_script,
    operands,
    program_of,
    unwrapped,
)
from pumice.agents.shell.syntax import Command, commands

_MAX_PATH = 4096
# Each reader, with the options that take the next word as their value.
_READERS = {
    **dict.fromkeys(("cat", "tac", "less", "more", "view"), ()),
    **dict.fromkeys(("head", "tail"), ("-n", "-c", "--lines", "--bytes")),
    **dict.fromkeys(("bat", "batcat"), ("-r", "-l", "-H", "--line-range", "--language", "--style")),
    **dict.fromkeys(("get-content", "gc"), ("-TotalCount", "-Tail", "-Head", "-Encoding")),
    "nl": ("-b", "-w", "-s", "-v", "-n", "-i"),
    "sed": ("-e", "-f", "--expression", "--file"),
    "awk": ("-F", "-v", "-f"),
}
_LOOKERS = (
    *("cd", "pwd", "ls", "tree", "stat", "wc", "du", "file", "which", "echo", "printf", "sleep"),
    *("grep", "egrep", "rg", "ag", "find", "fd", "diff", "cut", "tr", "jq", "true", "false"),
    *("set", "export", "exit", "test", "[", "get-childitem", "select-string", *_READERS),
)
_EDITING_OPTIONS = ("--fix", "--write", "--apply", "--autocorrect", "--in-place", "--exec")
_EDITING_OPTIONS_IN = {
    "sed": tuple(f"-{flags}i" for flags in ("", "E", "r", "n", "z", "s", "nE", "En", "Ez")),
    "perl": ("-i", "-pi", "-0pi", "-ni"),
    "awk": ("-i",),
    "find": ("-exec", "-delete"),
    "fd": ("-x", "-X"),
    "pre-commit": ("run",),
}
_WRITERS = ("rm", "mv", "tee", "truncate", "patch", "set-content", "add-content", "remove-item")
_SCRIPT_WRITES = (".write(", ".write_text(", "writeFile", "file_put_contents(", "\n+++ ")
_SWAP = r"[\d,]*s([^\w\s.\\-])((?:(?:\\.|(?!\1)[^\\])*+\1){2})[gIi\d]*"
_PATTERN_SYNTAX = r"\\.|\[[^]]*]|\{[\d,]*\\?}"
_GIT_EDITS = ("apply", "mv", "rm")
_GIT_MOVES = (
    *("checkout", "switch", "restore", "reset", "stash", "pull", "merge", "rebase", "cherry-pick"),
    *("revert", "am", "bisect"),
)


def files_read(line: str) -> list[str]:
    """Return the files that a command line prints, relative to where it started."""
    files: list[str] = []
    for command, folder in _simple_commands(line, "", MAX_NESTING):
        words, program = command.words, program_of(command.words)
        if program in _READERS and not _has_editing_option(words):
            names = operands(words[1:], _READERS[program])
            if program in ("sed", "awk") and not any(word in _READERS["sed"] for word in words):
                names = names[1:]
            files += (os.path.join(folder, name) for name in names if name)
    # Only the shell knows what these stand for.
    return [f for f in dict.fromkeys(files) if not (any(c in f for c in "$`*?") or f[0] == "~")]


def lines_read(line: str) -> list[range]:
    """Return the lines that `sed -n 10,40p` or `head -n 40` picks out, if either is run."""
    spans: list[range] = []
    for command, _ in _simple_commands(line, "", MAX_NESTING):
        program, given = program_of(command.words), " ".join(command.words[1:])
        if program == "sed":
            found = re.findall(r"\b([0-9]{1,9})(?:,([0-9]{1,9}))?p\b", given)
            spans += (range(int(first), int(last or first) + 1) for first, last in found)
        elif program == "head" and (count := re.match(r"-(?:n ?)?([0-9]{1,9})\b", given)):
            spans.append(range(1, int(count[1]) + 1))
    return spans


def may_edit(line: str) -> bool:
    """Tell whether files that change during this are the agent's edits (not so for a checkout)."""
    found = [command for command, _ in _simple_commands(line, "", MAX_NESTING)]
    if any(_git_verb(command.words) in _GIT_MOVES for command in found):
        return False
    return not found or not all(map(_only_looks, found))


def files_written(line: str, nesting: int = MAX_NESTING) -> list[str]:
    """Return the names and globs that a line itself gives of the files that it writes."""
    names: list[str] = []
    for command in commands(line):
        names += command.writes
        forms = unwrapped(command.words)
        if nesting and forms and (script := inner_script(forms[-1])):
            names += files_written(script, nesting - 1)
        elif any(map(_writes_operands, forms)):
            names += operands(command.words[1:], ())
        elif forms and program_of(forms[-1]) == "cp":
            names += forms[-1][-1:]
    # A script or a patch that is given in the line names its files somewhere in its text.
    if any(sign in line for sign in _SCRIPT_WRITES):
        names += re.findall(r"""(?:["']|\n\+\+\+ (?:b/)?)([\w./-]+)(?=["'\s])""", line)
    return names


def substituted_words(line: str) -> set[str]:
    """Return the words in a line's `s/old/new/` scripts, if it edits in no other way.

    A script that has no word, or takes one from the shell, could do anything, and gives none.
    """
    words: set[str] = set()
    for command, _ in _simple_commands(line, "", MAX_NESTING):
        if _only_looks(command):
            continue
        swaps = [found for word in command.words if (found := re.fullmatch(_SWAP, word))]
        literal = [re.findall(r"\w+", re.sub(_PATTERN_SYNTAX, " ", swap[2])) for swap in swaps]
        is_whole = not command.writes and len(swaps) >= max(1, command.words.count("-e"))
        if not (is_whole and all(literal)) or re.search(r"\$[\w{(]", line):
            return set()
        words.update(word.lower() for found in literal for word in found)
    return words


def _writes_operands(words: list[str]) -> bool:
    is_writer = program_of(words) in _WRITERS or _git_verb(words) in _GIT_EDITS
    return is_writer or _has_editing_option(words)


def _simple_commands(line: str, folder: str, nesting: int) -> list[tuple[Command, str]]:
    """Return what is run in the end, each with the folder that it runs in."""
    found: list[tuple[Command, str]] = []
    for command in commands(line):
        command.words = words = (unwrapped(command.words) or [["true"]])[-1]
        if nesting and (script := inner_script(words)):
            found += _simple_commands(script, folder, nesting - 1)
            command.words = ["true"]
        elif program_of(words) == "cd":
            folder = os.path.join(folder, words[-1] if words[1:] else "~")[:_MAX_PATH]
        found.append((command, folder))
    return found


def _only_looks(command: Command) -> bool:
    words = command.words
    if command.writes or _has_editing_option(words):
        return False
    if verb := _git_verb(words):
        return verb not in _GIT_EDITS
    return program_of(words) in _LOOKERS or is_check(words)


def _has_editing_option(words: list[str]) -> bool:
    options = (*_EDITING_OPTIONS, *_EDITING_OPTIONS_IN.get(program_of(words), ()))
    return any(word.startswith(options) for word in words[1:])


def _git_verb(words: list[str]) -> str:
    if program_of(words) == "gh":
        return "checkout" if "checkout" in words else "view"
    rest = operands(words[1:], ("-C", "-c")) if program_of(words) == "git" else []
    return rest[0] if rest else ""
