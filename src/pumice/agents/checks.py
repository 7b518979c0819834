"""What a shell command tells us: that a test or check passed, or that files were read."""

import os

from pumice.agents.shell import Command, commands

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_MAX_NESTING = 4
_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "pwsh", "powershell")
_PYTHONS = ("python", "pypy", "py")
_INTERPRETERS = (*_PYTHONS, *_SHELLS, "node", "tsx", "ts-node", "ruby", "php", "perl")
_SCRIPT_TYPES = ("py", "sh", "js", "mjs", "cjs", "ts", "rb", "php", "pl")
_CHECKERS = (
    *("pytest", "py.test", "unittest", "doctest", "nose2", "tox", "nox", "mypy", "pyright"),
    *("basedpyright", "flake8", "pylint", "lint-imports", "jest", "vitest", "mocha", "ava", "tsc"),
    *("vue-tsc", "svelte-check", "eslint", "oxlint", "stylelint", "staticcheck", "gotestsum"),
    *("rspec", "rubocop", "phpunit", "pest", "phpstan", "psalm", "ctest", "bats", "shellcheck"),
    *("swiftlint", "busted", "prove"),
)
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
_SCRIPT_RUNNERS = ("npm", "pnpm", "yarn", "bun", "composer", "hatch", "pdm", "pixi", "turbo", "nx")
_TARGET_RUNNERS = (
    *("make", "gmake", "just", "task", "ninja", "rake", "sbt", "mvn", "mvnw", "gradle", "gradlew"),
    *("xcodebuild", "zig"),
)
_TASKS = ("test", "tests", "check", "lint", "typecheck", "verify", "spec", "e2e", "mypy", "tsc")
_WRAPPERS = ("env", "time", "nice", "nohup", "exec", "command", "sudo", "xvfb-run", "timeout")
_LAUNCHERS = ("npx", "pnpx", "bunx", "uvx")
_ENVIRONMENTS = (
    *("uv", "poetry", "pipenv", "pipx", "rye", "conda", "mamba", "micromamba", "bundle"),
    *("coverage", *_SCRIPT_RUNNERS),
)
_RUN_VERBS = ("run", "run-script", "exec", "dlx", "x", "tool")
_VALUED_OPTIONS = (
    *("-C", "-W", "-X", "-n", "-p", "-k", "-s", "-w", "-F", "-E", "--with", "--from", "--python"),
    *("--project", "--directory", "--extra", "--group", "--package", "--prefix", "--filter"),
    *("--cwd", "--dir", "--workspace", "--name", "--env-file", "--manifest-path", "--source"),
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


def proves_edits(command: str, extra: "Sequence[str]" = ()) -> bool:
    """Tell whether a test or check passed, given that this command line exited with 0."""
    prefixes = [parsed[0].words for prefix in extra if (parsed := commands(prefix))]
    return _proves(command, prefixes, "", _MAX_NESTING)


def files_read(command: str) -> list[str]:
    """Return the files that a command line prints, relative to where it started."""
    return list(dict.fromkeys(_files_read(command, "", _MAX_NESTING)))


def _proves(line: str, prefixes: list[list[str]], options: str, nesting: int) -> bool:
    for words, in_force in _succeeded(commands(line), options):
        for form in _unwrapped(words):
            if nesting and (script := _inner_script(form)):
                if _proves(script, prefixes, _options(form[1:-1], in_force), nesting - 1):
                    return True
            elif _checks_nothing(form):
                break
            elif _is_check(form) or any(_starts_with(form, prefix) for prefix in prefixes):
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


def _unwrapped(words: list[str]) -> list[list[str]]:
    """Return the command, then what it runs, and so on: `uv run pytest`, then `pytest`."""
    forms: list[list[str]] = []
    while len(forms) <= 2 * _MAX_NESTING:
        start = next((at for at, word in enumerate(words) if not _is_assignment(word)), len(words))
        if not (words := words[start:]):
            break
        forms.append(words)
        program, rest = _program(words), _past_options(words[1:])
        if program in _ENVIRONMENTS and rest and rest[0] in _RUN_VERBS:
            while rest and rest[0] in _RUN_VERBS:
                rest = _past_options(rest[1:])
        elif program not in (*_WRAPPERS, *_LAUNCHERS, *_INTERPRETERS, "yarn", "pnpm", "bun"):
            break
        skipped = words[1 : len(words) - len(rest)]
        if _inner_script(words) or (program == "command" and skipped) or "-c" in skipped:
            break
        words = rest[1:] if program == "timeout" else rest
    return forms


def _is_check(words: list[str]) -> bool:
    program, rest = _program(words), _past_options(words[1:])
    if program in _SCRIPT_RUNNERS:
        if rest[:1] == ["workspace"]:
            rest = rest[2:]
        if rest[:1] in (["run"], ["run-script"]):
            rest = _past_options(rest[1:])
        return bool(rest) and (rest[0] == "t" or _is_task(rest[0]))
    if program in _TARGET_RUNNERS:
        return any(map(_is_task, _operands(words[1:], ("-C", "-f", "-p", "-pl", "-scheme"))))
    if program in _CHECKS_BY_FIRST_WORD:
        return bool(rest) and rest[0] in _CHECKS_BY_FIRST_WORD[program]
    name, _, extension = program.rpartition(".")
    if extension in _SCRIPT_TYPES:
        parts = name.replace("-", "_").replace(".", "_").split("_")
        return bool({parts[0], parts[-1]} & {"test", "tests", "spec", "runtests"}) or name in _TASKS
    return program in _CHECKERS or (program in ("node", "tsx") and "--test" in words)


def _is_task(name: str) -> bool:
    """Tell `test:unit`, `type-check` and `:app:integrationTest` from `build` and `test:watch`."""
    spaced = "".join(f" {c}" if c.isupper() else c if c.isalnum() else " " for c in name)
    parts = set(spaced.lower().split())
    idle = {"watch", "clean", "install", "setup", "build", "compile", "deps", "server", "data"}
    return "=" not in name and not parts & idle and not parts.isdisjoint(_TASKS)


def _checks_nothing(words: list[str]) -> bool:
    idle = (*_CHECKS_NOTHING, *_CHECKS_NOTHING_IN.get(_program(words), ()))
    return any(word.partition("=")[0] in idle and not word.endswith("=false") for word in words)


def _starts_with(words: list[str], prefix: list[str]) -> bool:
    return _program(words) == _program(prefix) and words[1 : len(prefix)] == prefix[1:]


def _files_read(line: str, folder: str, nesting: int) -> list[str]:
    files: list[str] = []
    for command in commands(line):
        words = (_unwrapped(command.words) or [command.words])[-1]
        program = _program(words)
        if nesting and (script := _inner_script(words)):
            files += _files_read(script, folder, nesting - 1)
        elif program == "cd":
            folder = os.path.join(folder, words[-1] if words[1:] else "~")
        elif program in _READERS:
            names = _operands(words[1:], _READERS[program])
            if program in ("sed", "awk"):
                if any(word.startswith(("-i", "--in-place")) for word in words):
                    continue
                given = any(word in _READERS["sed"] for word in words)
                names = names if given else names[1:]
            files += (os.path.join(folder, name) for name in names if name)
    # Only the shell knows what these stand for.
    return [file for file in files if not (any(c in file for c in "$`*?") or file[0] == "~")]


def _inner_script(words: list[str]) -> str:
    if _program(words) in _SHELLS and len(words) > 2:
        flag = words[-2].lower()
        if flag == "-command" or (flag[:1] == "-" and flag[1:].isalpha() and "c" in flag):
            return words[-1]
    return ""


def _program(words: list[str]) -> str:
    name = words[0].replace("\\", "/").rpartition("/")[2].lower()
    name = name.removesuffix(".exe").removesuffix(".cmd").removesuffix(".bat")
    name = name.partition("@")[0]
    return bare if (bare := name.rstrip("0123456789.")) in _PYTHONS else name


def _is_assignment(word: str) -> bool:
    return "=" in word and word.partition("=")[0].isidentifier()


def _past_options(words: list[str]) -> list[str]:
    at = 0
    while at < len(words) and words[at].startswith(("-", "+")):
        # One letter takes a value in one tool and none in the next, and no value is a program.
        following = words[at + 1] if at + 1 < len(words) else ""
        runs = following in (*_CHECKERS, *_TASKS, *_RUN_VERBS, *_ENVIRONMENTS, *_INTERPRETERS)
        at += 2 if words[at] in _VALUED_OPTIONS and (len(words[at]) > 2 or not runs) else 1
    return words[at:]


def _operands(words: list[str], valued: "Sequence[str]") -> list[str]:
    pairs = zip(["", *words], words, strict=False)
    return [word for before, word in pairs if before not in valued and word[:1] not in ("-", "+")]
