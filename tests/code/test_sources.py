"""Anchors as the checkout moves on: lines, renames, diffs, distances and the cache."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from support import snapshot

from pumice.errors import InvalidAnchor

TOTAL = "def total(items):\n    cents = sum(items)\n    return cents * 2\n"
CART = TOTAL + "".join(f"\n\ndef other_{n}():\n    return {n}\n" for n in range(8))
SPECS = ["cart.py", "cart.py:1-3", "cart.py::total"]


@pytest.fixture
def commit(repo):
    repo.write("cart.py", CART)
    return repo.commit()


def move(repo, old, new):
    (repo.root / new).parent.mkdir(exist_ok=True)
    (repo.root / old).rename(repo.root / new)


def place(code, anchor, commit):
    state, now = code.check(anchor, commit)[:2]
    return state, now.path


@pytest.mark.parametrize("spec", SPECS)
def test_line_endings_and_a_byte_order_mark_change_nothing(repo, code, commit, spec):
    anchor = code.anchor(spec)
    repo.write("cart.py", "\ufeff" + CART.replace("\n", "\r\n"))

    assert code.check(anchor, commit)[:2] == ("match", anchor)


def test_lines_are_followed_within_their_file(repo, code, commit):
    anchor = code.anchor("cart.py:2-3")
    repo.write("cart.py", "import os\n\n" + CART.replace("* 2", "* 2  "))

    assert code.check(anchor, commit)[:2] == ("match", anchor._replace(lines=(4, 5)))


def test_a_twin_does_not_stand_in_for_edited_lines(repo, code):
    repo.write("a.ini", "[a]\nretries = 3\n[b]\nretries = 3\n")
    anchor = code.anchor("a.ini:2")

    repo.write("a.ini", "\n[a]\nretries = 3\n[b]\nretries = 3\n")
    assert code.check(anchor, "")[:2] == ("match", anchor._replace(lines=(3, 3)))
    repo.write("a.ini", "[a]\nretries = 4\n[b]\nretries = 3\n")
    assert code.check(anchor, "").state == "changed"


@pytest.mark.parametrize("spec", SPECS)
@pytest.mark.parametrize("how", ["unstaged", "staged", "committed"])
def test_a_chain_of_renames_is_followed(repo, code, commit, spec, how):
    anchor = code.anchor(spec)
    move(repo, "cart.py", "basket.py")
    repo.commit()
    move(repo, "basket.py", "new shop/größe.py")
    if how != "unstaged":
        repo.git("add", "-A")
    if how == "committed":
        repo.commit()

    for known in (commit, "", "f" * 40, "--output=oops"):
        assert place(code, anchor, known) == ("match", "new shop/größe.py")


@pytest.mark.parametrize("how", ["unstaged", "staged", "committed"])
def test_a_renamed_file_whose_symbol_changed_is_changed_at_its_new_path(repo, code, commit, how):
    anchor = code.anchor("cart.py::total")
    move(repo, "cart.py", "basket.py")
    repo.edit("basket.py", "* 2", "* 3")
    if how != "unstaged":
        repo.git("add", "-A")
    if how == "committed":
        repo.commit()

    assert place(code, anchor, commit) == ("changed", "basket.py")
    assert "+    return cents * 3" in code.diff(anchor, commit)
    assert code.refresh(anchor, commit) == code.anchor("basket.py::total")


def test_a_rename_is_followed_when_the_rest_of_the_file_was_rewritten(repo, code, commit):
    anchor = code.anchor("cart.py::total")
    repo.git("rm", "-q", "cart.py")
    repo.write("basket.py", TOTAL)
    repo.commit()
    move(repo, "basket.py", "bag.py")

    assert place(code, anchor, commit) == ("match", "bag.py")


def test_a_file_that_was_never_committed_is_followed(repo, code, commit):
    repo.write("draft.py", "def draft(): pass\n")
    anchor = code.anchor("draft.py::draft")
    move(repo, "draft.py", "final.py")

    assert place(code, anchor, commit) == ("match", "final.py")
    repo.commit()
    assert place(code, anchor, commit) == ("match", "final.py")


@pytest.mark.parametrize("twin", ["committed", "untracked", "outside git"])
def test_a_file_that_already_held_the_same_code_is_no_rename(repo, code, commit, twin):
    repo.write("twin.py", CART)
    if twin == "committed":
        commit = repo.commit()
    if twin == "outside git":
        (repo.root / ".git").rename(repo.root.parent / "old-git")
    anchor = code.anchor("cart.py::total")

    move(repo, "cart.py", "lib/basket.py")
    assert place(code, anchor, commit) == ("match", "lib/basket.py")
    (repo.root / "lib/basket.py").unlink()
    assert place(code, anchor, commit) == ("missing", "cart.py")


def test_a_twin_that_is_renamed_later_is_still_no_rename(repo, code, commit):
    repo.write("twin.py", TOTAL)
    commit = repo.commit()
    anchor = code.anchor("cart.py::total")
    repo.git("rm", "-q", "cart.py")
    repo.commit()
    repo.git("mv", "twin.py", "sibling.py")

    assert code.check(anchor, commit).state == "missing"


def test_many_missing_anchors_share_a_few_git_calls(repo, code, git_calls):
    anchors = []
    for number in range(15):
        repo.write(f"{number}.py", f"N = {number}\n")
        anchors.append((code.anchor(f"{number}.py::N"), repo.commit()))
    for file in repo.root.glob("*.py"):
        file.unlink()
    git_calls()

    with code.open() as sources:
        assert {sources.check(*pair).state for pair in anchors} == {"missing"}
    assert 0 < git_calls() <= 4


def test_the_diff_shows_only_the_anchored_code(repo, code, commit):
    anchor = code.anchor("cart.py::total")
    repo.write("cart.py", "import os\n" + CART.replace("2", "3"))

    assert code.diff(anchor, commit).splitlines()[3:] == [
        " def total(items):",
        "     cents = sum(items)",
        "-    return cents * 2",
        "+    return cents * 3",
    ]


def test_the_diff_finds_text_that_was_committed_after_it_was_anchored(repo, code, commit):
    repo.edit("cart.py", "* 2", "* 3")
    anchor = code.anchor("cart.py::total")
    repo.edit("cart.py", "* 3", "* 4")
    assert code.diff(anchor, commit) == ""

    repo.edit("cart.py", "* 4", "* 3")
    repo.commit()
    (repo.root / "cart.py").unlink()
    assert "-    return cents * 3" in code.diff(anchor, commit)


def test_refreshing_changed_lines_maps_them_through_the_diff(repo, code, commit):
    anchor = code.anchor("cart.py:2-3")
    repo.write("cart.py", "import os\n" + CART.replace("return cents * 2", "log()\n    return 0"))

    assert code.refresh(anchor, commit) == code.anchor("cart.py:3-5")


@pytest.mark.parametrize("spec", SPECS[1:])
def test_code_that_is_gone_cannot_be_refreshed(repo, code, commit, spec):
    anchor = code.anchor(spec)
    repo.edit("cart.py", TOTAL, "")

    with pytest.raises(InvalidAnchor, match=r"is gone.*--anchor"):
        code.refresh(anchor, commit)


def test_distances_agree_with_git_across_branches_and_merges(repo, code, commit, git_calls):
    commits = [commit]
    for branch in ("merged", "unmerged"):
        repo.git("switch", "-qc", branch)
        commits += [repo.commit(f"{branch} {n}") for n in range(3)]
        repo.git("switch", "-q", "main")
        commits.append(repo.commit(f"After {branch}"))
    repo.git("merge", "-q", "--no-edit", "merged")
    head = repo.commit()
    expected = {c: int(repo.git("rev-list", "--count", f"{c}..HEAD")) for c in commits}
    asked = [*commits, "f" * 40, "", "--all"]
    git_calls()

    assert code.distances(asked) == expected
    assert git_calls() == 3
    assert code.distances([*asked, head]) == expected | {head: 0}
    assert git_calls() == 0


def test_a_warm_check_needs_neither_the_parser_nor_git(repo, code, commit):
    anchors = [str(code.anchor(spec)) for spec in SPECS]
    script = (
        "import sys; from pathlib import Path\n"
        "from pumice.code import anchors, checkout, sources\n"
        "code = sources.Sources(checkout.find_checkout(Path()), Path(sys.argv[1]))\n"
        "print({code.check(anchors.parse_anchor(a), '').state for a in sys.argv[2:]},\n"
        "      {'tree_sitter', 'subprocess', 'difflib'} & set(sys.modules))\n"
        "code.close()"
    )
    command = [sys.executable, "-c", script, code.cache_file, *anchors]

    assert subprocess.check_output(command, cwd=repo.root).strip() == b"{'match'} set()"
    assert b"cents" not in code.cache_file.read_bytes()


@pytest.mark.parametrize("fault", ["corrupt", "locked", "locked for writing", "blocked"])
def test_answers_are_right_whatever_ails_the_cache(repo, code, commit, fault):
    anchor = code.anchor("cart.py::total")
    with closing(sqlite3.connect(code.cache_file, isolation_level=None)) as other:
        if fault == "corrupt":
            code.cache_file.write_bytes(b"not a database" * 99)
        elif fault == "blocked":
            code.cache_file = repo.root / "cart.py" / "anchors.db"
        else:
            other.execute(f"PRAGMA locking_mode = {'EXCLUSIVE' if fault == 'locked' else 'NORMAL'}")
            other.execute("BEGIN EXCLUSIVE")

        assert code.check(anchor, commit).state == "match"
        repo.edit("cart.py", "* 2", "* 3")
        assert code.check(anchor, commit).state == "changed"


def test_a_scratch_run_writes_nothing(repo, code, commit, tmp_path):
    anchor = code.anchor("cart.py::total")
    move(repo, "cart.py", "basket.py")
    before = snapshot(tmp_path)

    with code.open(scratch=True) as sources:
        assert sources.check(anchor, commit).state == "match"
    assert snapshot(tmp_path) == before
