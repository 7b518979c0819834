"""Whether a command line's success means that a test or check passed."""

lazy from collections.abc import Sequence

from pumice.agents.shell.programs import (
    CHECKERS,
    MAX_NESTING,
    SCRIPT_RUNNERS,
    TASKS,
    inner_script,
    operands,
    past_options,
    program_of,
    unwrapped,
)
from pumice.agents.shell.syntax import Command, commands

_SCRIPT_TYPES = ("py", "sh", "js", "mjs", "cjs", "ts", "rb", "php", "pl")
_CHECKS_BY_FIRST_WORD = {
    **dict.fromkeys(("dotnet", "swift", "bazel", "playwright", "rails", "meson"), ("test",)),
    **dict.fromkeys(("manage.py", "django-admin", "cabal", "stack", "lein"), ("test", "check")),
    **dict.fromkeys(("ruff", "ty", "pyrefly", "biome", "deno"), ("check", "lint", "test", "ci")),
    **dict.fromkeys(("golangci-lint", "pre-commit", "cypress"), ("run",)),
    **dict.fromkeys(("dart", "flutter"), ("test", "analyze")),
    **dict.fromkeys(("ng", "artisan"), ("test", "lint")),
    "go": ("test", "vet"),
    "cargo": ("test", "t", "check", "clippy", "nextest"),
    "mix": ("test", "credo", "dialyzer"),
    "terraform": ("validate", "test"),
}
_TARGET_RUNNERS = (
    *("make", "gmake", "just", "task", "ninja", "rake", "sbt", "mvn", "mvnw", "gradle", "gradlew"),
    *("xcodebuild", "zig"),
)
_CHECKS_NOTHING = (
    *("--help", "-h", "--version", "-V", "--collect-only", "--co", "--fixtures", "--markers"),
    *("--list", "-list", "--listTests", "--list-tests", "--showConfig", "--init", "--no-run"),
    *("--dry-run", "--exit-zero", "--notest", "--watch", "--watchAll", "--setup-plan"),
    *("-DskipTests", "-Dmaven.test.skip"),
)
_CHECKS_NOTHING_IN = {
    **dict.fromkeys(("make", "gmake"), ("-n", "-i", "--just-print", "--ignore-errors")),
    **dict.fromkeys(("gradle", "gradlew"), ("-x", "-m")),
    **dict.fromkeys(("tox", "nox"), ("-l", "-a", "list")),
    **dict.fromkeys(("tsc", "eslint", "rspec", "rubocop"), ("-v",)),
    "ctest": ("-N",),
    "vitest": ("list",),
}


def proves_edits(command: str, extra: Sequence[str] = ()) -> bool:
    """Tell whether a test or check passed, given that this command line exited with 0."""
    prefixes = [parsed[0].words for prefix in extra if (parsed := commands(prefix))]
    return _proves(command, prefixes, "", MAX_NESTING)


def _proves(line: str, prefixes: list[list[str]], options: str, nesting: int) -> bool:
    for words, in_force in _succeeded(commands(line), options):
        for form in unwrapped(words):
            if nesting and (script := inner_script(form)):
                if _proves(script, prefixes, _options(form[1:-1], in_force), nesting - 1):
                    return True
            elif _checks_nothing(form):
                break
            elif is_check(form) or any(_starts_with(form, prefix) for prefix in prefixes):
                return True
    return False


def _succeeded(found: list[Command], options: str) -> list[tuple[list[str], str]]:
    """Return the commands that must have run and succeeded, each with its shell's options."""
    certain: list[tuple[list[str], str]] = []
    chain: list[tuple[list[str], str]] = []
    pipeline: list[tuple[list[str], str]] = []
    joint, branches = ";", False
    for command in found:
        pipeline.append((command.words, options))
        if command.operator == "|":
            continue
        first = pipeline[0][0]
        branches = branches or first[0] in ("if", "case", "while", "until")
        if joint == "||":
            chain = chain if _always_fails(first) else []
        elif first[0] != "!":
            chain += pipeline if "p" in options else pipeline[-1:]
        if command.operator in (";", "&"):
            stops = "e" in options and joint == ";" and not branches
            if command.operator == ";" and (command is found[-1] or stops):
                certain += chain
            chain = []
        if first[0] == "set":
            options = _options(first[1:], options)
        pipeline, joint = [], command.operator
    return certain


def _options(words: list[str], options: str) -> str:
    """Follow a shell's flags: "e" stands for errexit, and "p" for pipefail."""
    sign = ""
    for word in words:
        if word.startswith(("-", "+")) and not word.startswith("--"):
            sign, option = word[0], "e" * ("e" in word)
        else:
            option = {"pipefail": "p", "errexit": "e"}.get(word, "")
        options = options.replace(option, "") + option * (sign == "-")
    return options


def _always_fails(words: list[str]) -> bool:
    return words == ["false"] or (words[0] == "exit" and words[1:] != ["0"])


def is_check(words: list[str]) -> bool:
    program, rest = program_of(words), past_options(words[1:])
    if program in SCRIPT_RUNNERS:
        if rest[:1] == ["workspace"]:
            rest = rest[2:]
        if rest[:1] in (["run"], ["run-script"]):
            rest = past_options(rest[1:])
        return bool(rest) and (rest[0] == "t" or _is_task(rest[0]))
    if program in _TARGET_RUNNERS:
        return any(map(_is_task, operands(words[1:], ("-C", "-f", "-p", "-pl", "-scheme"))))
    if program in _CHECKS_BY_FIRST_WORD:
        return bool(rest) and rest[0] in _CHECKS_BY_FIRST_WORD[program]
    name, _, extension = program.rpartition(".")
    if extension in _SCRIPT_TYPES:
        parts = name.replace("-", "_").replace(".", "_").split("_")
        return bool({parts[0], parts[-1]} & {"test", "tests", "spec", "runtests"}) or name in TASKS
    return program in CHECKERS or (program in ("node", "tsx") and "--test" in words)


def _is_task(name: str) -> bool:
    """Tell `test:unit`, `type-check` and `:app:integrationTest` from `build` and `test:watch`."""
    spaced = "".join(f" {c}" if c.isupper() else c if c.isalnum() else " " for c in name)
    parts = set(spaced.lower().split())
    idle = {"watch", "clean", "install", "setup", "build", "compile", "deps", "server", "data"}
    return "=" not in name and not parts & idle and not parts.isdisjoint(TASKS)


def _checks_nothing(words: list[str]) -> bool:
    idle = (*_CHECKS_NOTHING, *_CHECKS_NOTHING_IN.get(program_of(words), ()))
    return any(word.partition("=")[0] in idle and not word.endswith("=false") for word in words)


def _starts_with(words: list[str], prefix: list[str]) -> bool:
    return program_of(words) == program_of(prefix) and words[1 : len(prefix)] == prefix[1:]
