import random
import shlex

import pytest

from pumice.agents.shell.checks import proves_edits
from pumice.agents.shell.effects import files_read, may_edit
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
pytest 'open
A=1
"""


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
