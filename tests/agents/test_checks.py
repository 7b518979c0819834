import random
import shlex

import pytest

from pumice.agents.shell.checks import check_result
from pumice.agents.shell.effects import files_read, files_written, may_edit
from pumice.agents.shell.syntax import commands

PROOFS = r"""
pytest
.venv/bin/pytest -q tests/test_x.py -k 'a or b' 2>&1
.venv\Scripts\pytest.exe -q
python3.12 -m unittest discover
python -X dev -m pytest > out.txt
python3 test_money.py
python manage.py test shop
cd api && CI=1 A="b c" timeout 60 uv run --with pytest-cov --frozen pytest
time -p poetry run python -m mypy .
coverage run -m pytest
npm test -- --watch=false
npm -s test
npm --prefix web run test:unit
pnpm --filter web type-check
yarn jest
yarn workspace web lint
bun test
npx -y vitest@3 run
node --test
go vet ./... && echo fine
cargo +nightly clippy
./mvnw clean verify
./gradlew :app:integrationTest
make -C lib -j4 check
dotnet test
bundle exec rspec
ruff check .
bash ./run_tests.sh
/bin/bash -lc 'cd x && pytest -q'
(cd web && npm test)
set -o pipefail; pytest | tail -5
bash -o pipefail -c "go test ./... | tee log"
set -euo pipefail; pytest; echo done
echo y | pytest
pytest || exit 1
git pull || true && pytest;
pytest # | tail
bundle exec rake
./scripts/test
bash script/cibuild
bin/run-tests -v
.venv/bin/mypy
mvn -q package
make ci
"""
NO_PROOFS = """
pytest | tail -5
pytest 2>&1 |& tee log
set -o pipefail; set +o pipefail; pytest | tail
pytest || true
pytest || exit 0
true || pytest
pytest && echo yes || echo no
pytest; echo $?
pytest &
! pytest
(pytest; true)
(pytest) | tail
bash -lc 'pytest | head'
set -e; pytest && true; echo done
set -e; if false; then true; pytest; fi
echo pytest
echo "a && pytest"
echo $(true && pytest)
command -v pytest
pip install pytest
uv add pytest
npm install jest
yarn add jest
npm ci
npm run build
npm run test:watch
pytest --help
python -m pytest --version
pytest --collect-only
cargo test --no-run
mvn verify -DskipTests
make -n test
make -C test
ruff format .
python -c pytest
python contest.py
cat test_money.py
test -f money.py
/usr/bin/test -f money.py
rake -T
bundle exec rake db:migrate
./scripts/deploy
cat scripts/test
pytest 'open
A=1
"""


def proves_edits(command, extra=()):
    return check_result(command, True, "", extra)


@pytest.mark.parametrize("command", PROOFS.strip().splitlines())
def test_a_check_whose_status_is_the_lines_proves_edits(command):
    assert proves_edits(command)


@pytest.mark.parametrize("command", NO_PROOFS.strip().splitlines())
def test_a_line_that_can_exit_0_without_a_passing_check_proves_nothing(command):
    assert not proves_edits(command)


def test_a_here_document_is_not_a_command():
    assert not proves_edits("cat > run <<'EOF'\nit's\npytest\nEOF")
    assert proves_edits("cat > run <<'EOF'\nit's\nEOF\npytest \\\n -q\n")


def test_configured_prefixes_count_through_wrappers_and_not_through_pipes():
    extra = ["./ci/gate quick", "", "docker compose run web"]

    assert proves_edits("cd a && time ci/gate quick -v", extra)
    assert proves_edits("docker compose run web", extra)
    assert not proves_edits("./ci/gate quickest", extra)
    assert not proves_edits("./ci/gate quick | cat", extra)


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("cat a.py 'b c.py' a.py > out 2>/dev/null", ["a.py", "b c.py"]),
        ("bash -lc \"sed -n '1,80p' src/a.py\"", ["src/a.py"]),
        ("nl -ba a.py | sed -n -e 1,5p", ["a.py"]),
        ("head -n 20 a.py; tail -5 b.py && bat -r 1:9 c.py", ["a.py", "b.py", "c.py"]),
        ("cd src/ && less +5 a.py", ["src/a.py"]),
        ("sed -i s/a/b/ a.py", []),
        ("cat > a.py <<EOF\ncat b.py\nEOF", []),
        ("cat $FILE *.py - ; echo cat a.py", []),
    ],
)
def test_files_that_a_line_prints_are_found(command, files):
    assert files_read(command) == files


def test_no_line_without_a_check_proves_anything_or_raises():
    rng = random.Random(5)
    pieces = [*"'\"`()\\|&;<>#!\n", "''", "<<", "A=1", "sh -c", "cat", "cd", "uv run", "-n", "set"]
    for _ in range(3000):
        line = "".join(rng.choice(pieces) + rng.choice(["", " "]) for _ in range(rng.randrange(9)))
        assert not proves_edits(line), line
        assert all(files_read(line)), line
        assert may_edit(f"{line}\n") == may_edit(line) or "\\" in line, line


def test_quoted_words_come_back_as_they_were_whatever_they_hold():
    rng = random.Random(6)
    pieces = [*"'\"`()\\|&;<>#$ \n\té", "&&", "<<", "pytest", "a"]
    for _ in range(1000):
        script = [
            [
                [
                    "".join(rng.choices(pieces, k=rng.randrange(5)))
                    for _ in range(rng.randint(1, 3))
                ],
                rng.choice([";", "&", "&&", "||", "|"]),
            ]
            for _ in range(rng.randint(1, 3))
        ]
        line = " ".join(f"{shlex.join(words)} {operator}" for words, operator in script)

        assert [[command.words, command.operator] for command in commands(line)] == script, line


@pytest.mark.parametrize(
    "command",
    [
        "sed -i s/a/b/ a.py",
        "sed -Ei.bak s/a/b/ a.py",
        "sed -ni 1,5p a.py",
        "cd web && npx prettier --write .",
        "uv run ruff check --fix",
        "git -C api apply fix.patch",
        "cat >> a.py <<EOF\nx\nEOF",
        "(echo a; echo b) > a.py",
        "bash -lc 'ls | xargs rm'",
        "find . -name '*.py' -delete",
        "echo 'unclosed",
    ],
)
def test_a_line_that_can_change_files_may_edit(command):
    assert may_edit(command)


@pytest.mark.parametrize(
    "command",
    [
        "sed -n 1,5p a.py | grep -i x 2>/dev/null",
        "A=1; git status && git diff 2>&1",
        "uv run pytest -q | tail",
        "git stash && make && git stash pop",
        "gh pr checkout 7",
    ],
)
def test_looking_checking_and_changing_branch_are_no_edits(command):
    assert not may_edit(command)


# How each runner closes when it passes, when it fails, and when it finds no tests.
CLOSINGS = {
    "pytest": (
        "\x1b[32m==== 3 passed, 1 xfailed, 2 warnings in 61.05s (0:01:01) ====\x1b[0m",
        "15 passed, 1 error in 0.05s",
        "1 deselected in 0.02s",
    ),
    "python -m unittest": (
        "Ran 12 tests in 0.000s\r\n\r\nOK (skipped=1)",
        "Ran 2 tests in 0.1s\n\nFAILED (failures=1)",
        "Ran 1 test in 0.000s\n\nOK (skipped=1)",
    ),
    "npx jest": (
        "Test Suites: 1 passed, 1 total\nTests:       1 skipped, 4 passed, 5 total",
        "Test Suites: 1 failed, 1 passed, 2 total\nTests:       4 passed, 4 total",
        "No tests found, exiting with code 0",
    ),
    "npx vitest run": (
        " Test Files  1 passed (1)\n      Tests  2 passed | 1 skipped (3)",
        "      Tests  2 passed (2)\n     Errors  1 error",
        "      Tests  3 skipped (3)",
    ),
    "npx mocha": ("  2 passing (4ms)", "  1 passing (4ms)\n  1 failing", "  0 passing (1ms)"),
    "node --test": ("ℹ pass 1\nℹ fail 0", "# pass 1\n# fail 1", "ℹ pass 0\nℹ fail 0"),
    "go test ./...": (
        "?   \tshop/cmd\t[no test files]\nok  \tshop/cart\t(cached)",
        "ok  \tshop/cart\t0.01s\nFAIL",
        "ok  \tshop/cart\t0.002s [no tests to run]",
    ),
    "cargo test": (
        "test result: ok. 1 passed; 0 failed\ntest result: ok. 0 passed; 0 failed",
        "test result: ok. 1 passed; 0 failed\nerror: test failed, to rerun pass `--lib`",
        "test result: ok. 0 passed; 0 failed; 0 ignored; 0 measured; 4 filtered out",
    ),
    "rspec": ("3 examples, 0 failures", "3 examples, 1 failure", "0 examples, 0 failures"),
    "bundle exec rake": (
        "4 runs, 9 assertions, 0 failures, 0 errors, 0 skips",
        "4 runs, 9 assertions, 0 failures, 1 errors, 0 skips",
        "0 runs, 0 assertions, 0 failures, 0 errors, 0 skips",
    ),
    "mvn test": (
        "[INFO] BUILD SUCCESS",
        "[ERROR] Re-run Maven using the -X switch to enable full debug logging.",
        "[INFO] No tests to run.\n[INFO] BUILD SUCCESS",
    ),
    "./gradlew test": (
        "BUILD SUCCESSFUL in 2s",
        "BUILD FAILED in 2s",
        "> Task :test NO-SOURCE\n\nBUILD SUCCESSFUL in 1s",
    ),
    "dotnet test": (
        "Passed!  - Failed:     0, Passed:     3, Skipped:     0, Total:     3",
        "Failed!  - Failed:     1, Passed:     2, Skipped:     0, Total:     3",
        "No test is available in Shop.dll.",
    ),
    "vendor/bin/phpunit": ("OK (3 tests, 5 assertions)", "FAILURES!", "No tests executed!"),
    "ruff check": ("Found 1 error (1 fixed, 0 remaining).", "Found 2 errors.", None),
    "mypy .": ("Success: no issues found in 2 source files", "Found 1 error in 1 file", None),
    "pyright": ("0 errors, 1 warning, 0 informations", "2 errors, 0 warnings", None),
    "npx eslint .": ("", "✖ 2 problems (1 error, 1 warning)", None),
    "npx tsc": ("\n", "t.ts(1,5): error TS2322: Type 'string' is not assignable", None),
}


@pytest.mark.parametrize("runner", CLOSINGS)
def test_behind_a_pipe_the_runners_closing_line_decides(runner):
    passed, failed, no_tests = CLOSINGS[runner]
    piped = f"cd app && {runner} 2>&1 | tail -20"

    assert check_result(piped, True, passed) is True
    assert check_result(piped, True, failed) is False
    assert check_result(piped, True, "sh: 1: not found") is None
    assert check_result("tail old.log", True, passed) is None
    if no_tests:
        assert check_result(piped, True, no_tests) is check_result(runner, True, no_tests) is None


def test_output_that_may_hide_a_failure_is_no_pass():
    assert not check_result("go test ./... | head -1", True, "ok  \tshop/cart\t0.01s")
    assert not check_result("tsc | grep cart", True, "")
    assert not check_result("tsc > errors.txt | tail", True, "")
    assert check_result("pytest | tail && ruff check", True, "1 failed in 1s") is False
    assert check_result("mypy .; pytest", True, "Found 1 error\n2 passed in 1s") is False


@pytest.mark.parametrize(
    ("command", "is_written"),
    [
        ("cd src && sed -i s/a/b/ a.py", True),
        ("perl -pi -e s/a/b/ a.py", True),
        ("bash -lc 'cat > a.py' <<E\nx\nE", True),
        ("python - <<E\np = Path('a.py')\np.write_text('')\nE", True),
        ("git apply <<E\n--- a/a.py\n+++ b/a.py\nE", True),
        ("cp b.py a.py", True),
        ("cp a.py b.py", False),
        ("python a.py > out.txt", False),
        ("cat 'a.py' && npm install", False),
    ],
)
def test_a_line_writes_the_files_that_it_names_as_targets(command, is_written):
    assert ("a.py" in files_written(command)) == is_written
