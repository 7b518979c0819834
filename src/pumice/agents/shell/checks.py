"""Whether a command line ran a test or check, and how that went."""

import os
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
lazy from pumice.agents.shell.closing_lines import ran_no_tests, result_in

_SCRIPT_TYPES = ("py", "sh", "js", "mjs", "cjs", "ts", "rb", "php", "pl")
_SCRIPT_NAMES = (*TASKS, "ci", "cibuild")
# These print nothing when all is well, and these filters hide no complaint.
_QUIET_CHECKS = ("tsc", "vue-tsc", "eslint", "stylelint", "flake8", "shellcheck", "staticcheck")
_PLAIN_FILTERS = ("cd", "tail", "head", "cat", "tee")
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
_BUILDS_THAT_TEST = {
    **dict.fromkeys(("mvn", "mvnw"), ("package", "install")),
    **dict.fromkeys(("gradle", "gradlew"), ("build",)),
}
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
    "rake": ("-T", "-D", "-P", "-n", "--tasks"),
    "vitest": ("list",),
}


def check_result(
    command: str, succeeded: bool | None, output: str, extra: Sequence[str] = ()
) -> bool | None:
    """Return whether the line's checks passed, or None if it ran none or there is no telling.

    `succeeded` is whether the line exited with 0. `extra` holds the user's own check commands.
    """
    prefixes = [parsed[0].words for prefix in extra if (parsed := commands(prefix))]
    run = _commands_run(command, "", MAX_NESTING)
    checks = [is_certain for words, is_certain in run if _counts(words, prefixes)]
    if not checks or succeeded is False:
        return False if checks else None
    if succeeded and all(checks):
        return None if ran_no_tests(output) else True
    programs = [(unwrapped(words) or [["true"]])[-1] for words, _ in run]
    if succeeded and not output.strip() and all(map(_is_quiet, programs)):
        # Complaints that went to a file are not in the output.
        return None if any(found.writes for found in commands(command)) else True
    result = result_in(output, has_end=all(program_of(words) != "head" for words in programs))
    if result is None and succeeded and any(checks) and not ran_no_tests(output):
        return True
    return result


def _commands_run(line: str, options: str, nesting: int) -> list[tuple[list[str], bool]]:
    """Return each command, and whether it must have succeeded if the line did."""
    found, run = commands(line), []
    certain = {id(words): in_force for words, in_force in _succeeded(found, options)}
    for command in found:
        is_certain = id(command.words) in certain
        form = (unwrapped(command.words) or [["true"]])[-1]
        if nesting and (script := inner_script(form)):
            in_force = _options(form[1:-1], certain.get(id(command.words), ""))
            inner = _commands_run(script, in_force, nesting - 1)
            run += [(words, is_certain and is_inner) for words, is_inner in inner]
        else:
            run.append((command.words, is_certain))
    return run


def _counts(words: list[str], prefixes: list[list[str]]) -> bool:
    for form in unwrapped(words):
        if _checks_nothing(form):
            return False
        if is_check(form) or any(_starts_with(form, prefix) for prefix in prefixes):
            return True
    return False


def _is_quiet(words: list[str]) -> bool:
    return program_of(words) in (*_QUIET_CHECKS, *_PLAIN_FILTERS) or words[:2] == ["go", "vet"]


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
        targets = operands(words[1:], ("-C", "-f", "-p", "-pl", "-scheme"))
        building = _BUILDS_THAT_TEST.get(program, ())
        # By convention, rake's default task runs the tests.
        is_default = program == "rake" and not targets
        return is_default or any(_is_task(name) or name in (*building, "ci") for name in targets)
    if program in _CHECKS_BY_FIRST_WORD:
        return bool(rest) and rest[0] in _CHECKS_BY_FIRST_WORD[program]
    name, extension = os.path.splitext(program)
    # `scripts/test` is a project's own, unlike `test -f` and `/usr/bin/test`.
    is_own = "/" in words[0] and not words[0].startswith(("/bin/", "/usr/"))
    if extension[1:] in _SCRIPT_TYPES or (is_own and not extension):
        parts = name.replace("-", "_").replace(".", "_").split("_")
        is_test = {parts[0], parts[-1]} & {"test", "tests", "spec", "runtests"}
        if is_test or name in _SCRIPT_NAMES:
            return True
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
