"""Which program a command runs, behind any wrappers, and with which operands."""

lazy from collections.abc import Sequence

MAX_NESTING = 4
_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "pwsh", "powershell")
_PYTHONS = ("python", "pypy", "py")
_INTERPRETERS = (*_PYTHONS, *_SHELLS, "node", "tsx", "ts-node", "ruby", "php", "perl")
CHECKERS = (
    *("pytest", "py.test", "unittest", "doctest", "nose2", "tox", "nox", "mypy", "pyright"),
    *("basedpyright", "flake8", "pylint", "lint-imports", "jest", "vitest", "mocha", "ava", "tsc"),
    *("vue-tsc", "svelte-check", "eslint", "oxlint", "stylelint", "staticcheck", "gotestsum"),
    *("rspec", "rubocop", "phpunit", "pest", "phpstan", "psalm", "ctest", "bats", "shellcheck"),
    *("swiftlint", "busted", "prove"),
)
SCRIPT_RUNNERS = ("npm", "pnpm", "yarn", "bun", "composer", "hatch", "pdm", "pixi", "turbo", "nx")
TASKS = ("test", "tests", "check", "lint", "typecheck", "verify", "spec", "e2e", "mypy", "tsc")
_WRAPPERS = ("env", "time", "nice", "nohup", "exec", "command", "sudo", "xvfb-run", "timeout")
_LAUNCHERS = ("npx", "pnpx", "bunx", "uvx")
_ENVIRONMENTS = (
    *("uv", "poetry", "pipenv", "pipx", "rye", "conda", "mamba", "micromamba", "bundle"),
    *("coverage", *SCRIPT_RUNNERS),
)
_RUN_VERBS = ("run", "run-script", "exec", "dlx", "x", "tool")
_VALUED_OPTIONS = (
    *("-C", "-W", "-X", "-n", "-p", "-k", "-s", "-w", "-F", "-E", "--with", "--from", "--python"),
    *("--project", "--directory", "--extra", "--group", "--package", "--prefix", "--filter"),
    *("--cwd", "--dir", "--workspace", "--name", "--env-file", "--manifest-path", "--source"),
)


def unwrapped(words: list[str]) -> list[list[str]]:
    """Return the command, then what it runs, and so on: `uv run pytest`, then `pytest`."""
    forms: list[list[str]] = []
    while len(forms) <= 2 * MAX_NESTING:
        start = next((at for at, word in enumerate(words) if not _is_assignment(word)), len(words))
        if not (words := words[start:]):
            break
        forms.append(words)
        program, rest = program_of(words), past_options(words[1:])
        if program in _ENVIRONMENTS and rest and rest[0] in _RUN_VERBS:
            while rest and rest[0] in _RUN_VERBS:
                rest = past_options(rest[1:])
        elif program not in (*_WRAPPERS, *_LAUNCHERS, *_INTERPRETERS, "yarn", "pnpm", "bun"):
            break
        skipped = words[1 : len(words) - len(rest)]
        if inner_script(words) or (program == "command" and skipped) or "-c" in skipped:
            break
        words = rest[1:] if program == "timeout" else rest
    return forms


def inner_script(words: list[str]) -> str:
    if program_of(words) in _SHELLS and len(words) > 2:
        flag = words[-2].lower()
        if flag == "-command" or (flag[:1] == "-" and flag[1:].isalpha() and "c" in flag):
            return words[-1]
    return ""


def program_of(words: list[str]) -> str:
    name = words[0].replace("\\", "/").rpartition("/")[2].lower()
    name = name.removesuffix(".exe").removesuffix(".cmd").removesuffix(".bat")
    name = name.partition("@")[0]
    return bare if (bare := name.rstrip("0123456789.")) in _PYTHONS else name


def _is_assignment(word: str) -> bool:
    return "=" in word and word.partition("=")[0].isidentifier()


def past_options(words: list[str]) -> list[str]:
    at = 0
    while at < len(words) and words[at].startswith(("-", "+")):
        # A short option takes a value in some tools only, so a known program is never its value.
        following = words[at + 1] if at + 1 < len(words) else ""
        runs = following in (*CHECKERS, *TASKS, *_RUN_VERBS, *_ENVIRONMENTS, *_INTERPRETERS)
        at += 2 if words[at] in _VALUED_OPTIONS and (len(words[at]) > 2 or not runs) else 1
    return words[at:]


def operands(words: list[str], valued: Sequence[str]) -> list[str]:
    pairs = zip(["", *words], words, strict=False)
    return [word for before, word in pairs if before not in valued and word[:1] not in ("-", "+")]
