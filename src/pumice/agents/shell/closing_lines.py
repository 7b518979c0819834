"""What test runners, linters and type checkers say of their own result."""

import re

_MAX_READ = 20_000
_SOME = r"[1-9]\d*"
_PYTEST = r"=* ?(?:\d+ [a-z ]+, )*{}(?:, \d+ [a-z ]+)* in \d[\d.]*s\b"
# Each pattern is matched at the start of a line, less its indentation.
_FAILED = (
    _PYTEST.format(rf"{_SOME} (?:failed|errors?)"),
    r"!+ (?:Interrupted|KeyboardInterrupt)",  # pytest
    r"FAILED \(",  # unittest
    rf"(?:Tests|Test Suites|Test Files|Errors):? +{_SOME} (?:failed|errors?)",  # jest, vitest
    rf"{_SOME} (?:fail|failing|failed)$",  # mocha, bun, playwright
    rf"[ℹ#] (?:fail|cancelled) {_SOME}$|✖ failing tests:",  # node
    r"(?:--- )?FAIL\b",  # go, jest, vitest
    r"test result: FAILED|error(?:\[E\d+\])?: (?:test failed|could not compile|\d+ targets? fail)",
    rf"\d+ (?:examples?|runs?|tests?), .*\b{_SOME} (?:failures?|errors?)",  # rspec, minitest, mix
    r"Failed examples:|rspec \./\S+ #|rake aborted!",
    r"(?:\[\w+\] )?BUILD FAIL|\[ERROR\] (?:Tests run:|Re-run Maven|\[Help 1\])",  # Maven, Gradle
    r"Failed! +- |Test Run Failed|Build FAILED|Test summary: total: \d+, failed: [1-9]",  # dotnet
    r"FAILURES!|ERRORS!|\[ERROR\] Found \d+ error",  # phpunit, phpstan
    rf"Found {_SOME} errors?\b(?! \(\d+ fixed, 0 remaining)",  # ruff, mypy, tsc, biome
    rf"{_SOME} errors?, \d+ warnings?|✖ \d+ problems? \({_SOME} error",  # pyright, eslint
    rf"\d+ files? inspected, {_SOME} offenses? detected(?!, \d+ offenses? corrected)",  # rubocop
    r".*\berror TS\d+: |\S+\.py:\d+:\d+: [A-Z]+\d+|(?:vet: )?\S+\.go:\d+:\d+: ",  # tsc, flake8, vet
    r"g?make(?:\[\d+\])?: \*\*\* |npm (?:error|ERR!) |ELIFECYCLE|error Command failed",
    r"ERROR: Coverage failure|FAIL Required test coverage|Jest: .*threshold.* not met",
)
_TESTS_PASSED = (
    _PYTEST.format(rf"{_SOME} passed"),
    rf"Ran ({_SOME}) tests? in .*\s+OK(?! \(skipped=\1\))",  # unittest
    rf"Tests:? +(?:\d+ \w+, )*{_SOME} passed",  # jest, vitest, pest
    rf"{_SOME} (?:pass$|(?:passing|passed) \(\d)",  # bun, mocha, playwright
    rf"[ℹ#] pass {_SOME}\s+[ℹ#] fail 0",  # node
    rf"{_SOME} (?:examples?|tests?|runs?, \d+ assertions?), 0 failures",  # rspec, mix, minitest
    rf"(?:Passed! +- Failed: +0, Passed: +|Test summary: .* failed: 0, succeeded: ){_SOME}",
    rf"OK \({_SOME} tests?|OK, but ",  # phpunit
)
# Go, cargo and Maven close each package by itself, and a later one may yet fail.
_PACKAGE_PASSED = (
    r"ok +\t\S+\s+(?:\(cached\)|[\d.]+s)(?!.*no tests to run)",
    rf"test result: ok\. {_SOME} passed",
    rf"\[\w+\] Tests run: {_SOME}, Failures: 0, Errors: 0",
)
_NO_TESTS = (
    r"=* ?(?:no tests ran|(?:\d+ (?:skipped|deselected|warnings?)(?:, )?)+) in \d",  # pytest
    r"Ran \d+ tests? in ",  # unittest, unless some passed
    r"(?:\[INFO\] )?No tests? (?:found|files found|to run|executed|is available|matches)",
    r"Tests:? +\d+ (?:skipped|todo)|0 passing|[ℹ#] pass 0$|0 (?:examples|runs|tests),",
    r".*\[no test(?: files|s to run)\]$|test result: ok\. 0 passed",  # go, cargo
    r"\[INFO\] Tests (?:run: 0,|are skipped)|> Task :test NO-SOURCE",
)
_NO_FAULTS = (
    r"All checks passed!|Success: no issues found|Found \d+ errors? \(\d+ fixed, 0 remaining",
    r"0 errors, \d+ warnings?|✖ \d+ problems? \(0 errors|0 issues\.|\[OK\] No errors",
    r"\d+ files? inspected, no offenses|Your code has been rated at 10\.00/10",
    r"Contracts: \d+ kept, 0 broken|congratulations :\)|svelte-check found 0 errors",
    r"(?:\[INFO\] )?BUILD SUCCESS|Finished `?dev`? .*target",
)


def ran_no_tests(output: str) -> bool:
    return _says(output, _NO_TESTS) and not _says(output, _TESTS_PASSED + _PACKAGE_PASSED)


def result_in(output: str, has_end: bool) -> bool | None:
    """Return whether the checks that printed this passed, or None if it does not say."""
    if _says(output, _FAILED):
        return False
    if ran_no_tests(output):
        return None
    return _says(output, _TESTS_PASSED + _NO_FAULTS + _PACKAGE_PASSED * has_end) or None


def _says(output: str, patterns: tuple[str, ...]) -> bool:
    plain = re.sub(r"\x1b\[[\d;]*[A-Za-z]", "", output[-_MAX_READ:])
    lines = "\n".join(line.strip() for line in plain.splitlines())
    return bool(lines and re.search(f"(?m)^(?:{'|'.join(patterns)})", lines))
