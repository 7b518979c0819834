"""Quotes and anchors follow their code to another file or name, and nothing else stands in."""

from pathlib import Path

import pytest

from pumice import Memory
from pumice.code.quotes.quote import Quote

TOTAL = "def total(items):\n    cents = sum(item.price for item in items)\n    return cents * 2\n"
REST = "".join(f"\n\ndef other_{n}():\n    return {n}\n" for n in range(8))
GATEWAY = "import stripe\nTIMEOUT = 30\ndef charge(card):\n    return stripe.charge(card)\n"
CRAWLER = "import httpx\nTIMEOUT = 30\ndef fetch(url):\n    return httpx.get(url)\n"


@pytest.fixture(params=["quote", "anchor"])
def tie_to(request, repo, code):
    """Return a function that ties a memory to a symbol, by a quote or by an anchor."""

    def tie(path, symbol, text):
        if request.param == "anchor":
            return code.anchor(f"{path}::{symbol}")
        return code.quote(Quote(path, text), repo.root)

    return tie


@pytest.fixture
def commit(repo):
    repo.write("cart.py", TOTAL + REST)
    repo.write("gateway.py", GATEWAY)
    repo.write("money.py", "import decimal\n")
    return repo.commit()


@pytest.fixture
def total(commit, tie_to):
    return tie_to("cart.py", "total", "cents * 2")


@pytest.fixture
def timeout(commit, tie_to):
    return tie_to("gateway.py", "TIMEOUT", "TIMEOUT = 30")


def held_in(code, tie, commit):
    check = code.check(tie, commit)
    return check.tie.path if check.holds else None


def carry(repo, old, new, text=TOTAL):
    repo.edit(old, text, "")
    file = Path(repo.root, new)
    repo.write(new, (file.read_text() if file.exists() else "") + text)


def settle(repo, how):
    if how == "staged":
        repo.git("add", "-A")
    if how == "committed":
        repo.commit()


@pytest.mark.parametrize("how", ["unstaged", "staged", "committed"])
def test_code_is_followed_over_several_hops(repo, code, commit, total, how):
    carry(repo, "cart.py", "money.py")
    repo.commit()
    assert held_in(code, total, commit) == "money.py"
    repo.git("mv", "money.py", "cash.py")
    repo.commit()
    carry(repo, "cash.py", "sums.py")
    settle(repo, how)

    assert held_in(code, total, commit) == "sums.py"
    assert held_in(code, total, "f" * 40) == "sums.py"
    code.cache_file.unlink()
    assert held_in(code, total, commit) == "sums.py"


def test_moved_code_that_is_then_edited_is_changed_at_its_new_path(repo, code, commit, total):
    carry(repo, "cart.py", "money.py")
    repo.commit()
    repo.edit("money.py", "* 2", "* 3")

    check = code.check(total, commit)
    assert (check.state, check.tie.path) == ("changed", "money.py")


@pytest.mark.parametrize("where", ["never committed", "outside git"])
def test_code_that_git_never_had_is_followed_but_not_to_a_twin(repo, code, tie_to, where):
    commit = repo.commit()
    if where == "outside git":
        (repo.root / ".git").rename(repo.root.parent / "old-git")
    repo.write("cart.py", TOTAL + REST)
    repo.write("twin.py", TOTAL + REST)
    repo.write("money.py", "import decimal\n")
    tie = tie_to("cart.py", "total", "cents = sum(item.price for item in items)")

    carry(repo, "cart.py", "money.py")
    assert held_in(code, tie, commit) == "money.py"
    repo.edit("money.py", TOTAL, "")
    assert held_in(code, tie, commit) is None


@pytest.mark.parametrize("how", ["unstaged", "committed"])
def test_code_that_is_copied_first_and_deleted_later_is_followed(repo, code, commit, total, how):
    repo.write("sums.py", TOTAL + REST[:60])
    repo.commit()
    repo.edit("cart.py", TOTAL, "")
    settle(repo, how)

    assert held_in(code, total, commit) == "sums.py"


def test_a_move_on_a_merged_branch_is_followed(repo, code, commit, tie_to):
    repo.git("switch", "-qc", "refactor")
    carry(repo, "cart.py", "money.py")
    repo.commit()
    repo.git("switch", "-q", "main")
    later = repo.commit()
    tie = tie_to("cart.py", "total", "cents * 2")
    repo.git("merge", "-q", "--no-edit", "refactor")

    assert held_in(code, tie, later) == "money.py"


def test_a_short_constant_is_followed_to_where_it_is_imported_from(repo, code, commit, timeout):
    repo.edit("gateway.py", "TIMEOUT = 30", "from limits import TIMEOUT")
    repo.write("limits.py", "TIMEOUT = 30\n")
    repo.write("CHANGELOG.md", "Moved:\n\nTIMEOUT = 30\n")

    assert held_in(code, timeout, commit) == "limits.py"


@pytest.mark.parametrize("when", ["before", "with", "after"])
@pytest.mark.parametrize("how", ["unstaged", "committed"])
def test_the_same_line_in_unrelated_code_is_no_move(repo, code, commit, timeout, when, how):
    steps = [lambda: repo.write("crawler.py", CRAWLER), (repo.root / "gateway.py").unlink]
    first, second = steps[::-1] if when == "after" else steps
    first()
    if when != "with":
        repo.commit()
    second()
    settle(repo, how)

    assert held_in(code, timeout, commit) is None


def test_code_that_was_deleted_is_not_revived_by_a_later_copy(repo, code, commit, total):
    repo.edit("cart.py", TOTAL, "")
    repo.commit()
    repo.write("legacy.py", TOTAL)

    assert held_in(code, total, commit) is None
    repo.commit()
    assert held_in(code, total, commit) is None


def test_prose_that_quotes_deleted_code_is_no_move(repo, code, commit, total):
    carry(repo, "cart.py", "MIGRATION.md")

    assert held_in(code, total, commit) is None


def test_an_edit_is_not_hidden_by_a_copy_of_the_old_text(repo, code, commit, timeout):
    repo.edit("gateway.py", "30", "60")
    repo.write("legacy.py", GATEWAY)

    assert held_in(code, timeout, commit) is None


def test_a_twin_that_is_renamed_as_the_file_is_deleted_is_no_move(repo, code, commit, tie_to):
    repo.write("eu/gateway.py", GATEWAY + "REGION = 'eu'\n")
    commit = repo.commit()
    tie = tie_to("gateway.py", "TIMEOUT", "TIMEOUT = 30")
    repo.git("rm", "-q", "gateway.py")
    repo.git("mv", "eu", "europe")

    assert held_in(code, tie, commit) is None


@pytest.mark.parametrize("how", ["unstaged", "committed"])
@pytest.mark.parametrize("path", ["cart.py", "money.py"])
def test_an_anchor_follows_a_symbol_that_is_renamed(repo, code, commit, path, how):
    anchor = code.anchor("cart.py::total")
    carry(repo, "cart.py", path)
    repo.edit(path, "def total", "def doubled")
    settle(repo, how)

    assert code.check(anchor, commit)[:2] == ("match", code.anchor(f"{path}::doubled"))
    repo.edit(path, "* 2", "* 3")
    assert not code.check(anchor, commit).holds


def test_an_anchor_follows_a_method_whose_class_is_renamed(repo, code):
    repo.write("cart.js", "class Cart {\n  size() { return 1 }\n}\n")
    commit = repo.commit()
    anchor = code.anchor("cart.js::Cart.size")
    repo.edit("cart.js", "Cart", "Basket")

    assert code.check(anchor, commit)[:2] == ("match", code.anchor("cart.js::Basket.size"))


def test_another_constant_with_the_same_value_is_no_new_name(repo, code, commit):
    anchor = code.anchor("gateway.py::TIMEOUT")
    repo.write("gateway.py", GATEWAY.replace("TIMEOUT = 30\n", "") + "RETRIES = 30\n")

    assert code.check(anchor, commit).state == "missing"


def test_code_whose_file_is_gone_is_searched_for_once(repo, code, commit, total, git_calls):
    repo.git("rm", "-q", "cart.py")
    for _ in range(6):
        repo.commit()
    assert held_in(code, total, commit) is None
    git_calls()

    assert held_in(code, total, commit) is None
    assert git_calls() == 0
    assert b"cents" not in code.cache_file.read_bytes()


def test_a_function_is_followed_to_a_file_that_has_one_of_its_lines(repo, code, commit, total):
    repo.write("money.py", "def tip(cents):\n    return cents * 2\n")
    repo.commit()
    carry(repo, "cart.py", "money.py")

    assert held_in(code, total, commit) == "money.py"


def test_a_short_line_is_followed_to_a_file_that_gained_little_else(repo, code, commit, timeout):
    carry(repo, "gateway.py", "money.py", "TIMEOUT = 30\n")

    assert held_in(code, timeout, commit) == "money.py"


def test_a_search_that_git_could_not_finish_is_not_kept(repo, code, commit, total, monkeypatch):
    repo.commit()
    carry(repo, "cart.py", "money.py")
    repo.commit()
    with monkeypatch.context() as patch:
        patch.setenv("GIT_CONFIG_COUNT", "not a number")
        code.check(total, commit)

    assert held_in(code, total, commit) == "money.py"


@pytest.mark.parametrize("is_watched", [False, True])
@pytest.mark.parametrize("how", ["unstaged", "staged", "committed"])
def test_a_file_that_is_added_after_its_deletion_is_followed(
    repo, code, commit, timeout, how, is_watched
):
    (repo.root / "gateway.py").rename(repo.root / "cards.py")
    for _ in range(2):
        repo.git("commit", "-qam", "Move", "--allow-empty")
        assert not is_watched or held_in(code, timeout, commit) == "cards.py"
    settle(repo, how)

    assert held_in(code, timeout, commit) == "cards.py"
    repo.edit("cards.py", "30", "60")
    assert held_in(code, timeout, commit) is None


@pytest.mark.parametrize("how", ["unstaged", "committed"])
def test_a_file_that_comes_back_much_later_is_no_move(repo, code, commit, timeout, how):
    repo.git("rm", "-q", "gateway.py")
    for _ in range(6):
        repo.commit()
    repo.write("cards.py", GATEWAY)
    settle(repo, how)

    assert held_in(code, timeout, commit) is None


def test_a_twin_that_is_renamed_after_the_deletion_is_no_move(repo, code, commit, tie_to):
    repo.write("eu/gateway.py", GATEWAY)
    commit = repo.commit()
    tie = tie_to("gateway.py", "TIMEOUT", "TIMEOUT = 30")
    repo.git("rm", "-q", "gateway.py")
    repo.commit()
    repo.git("mv", "eu", "europe")

    assert held_in(code, tie, commit) is None


def test_a_symbol_is_followed_among_many_new_ones_of_its_name(repo, code, commit):
    anchor = code.anchor("cart.py::total")
    for n in range(60):
        repo.write(f"a{n}.py", f"def total():\n    return {n}\n")
    carry(repo, "cart.py", "sums.py")

    assert held_in(code, anchor, commit) == "sums.py"


def test_recall_by_file_finds_code_that_came_from_a_file_that_remains(repo, commit):
    memory = Memory(repo.root)
    saved = memory.remember("Totals are doubled.", evidence=[("cart.py", "cents * 2")])
    carry(repo, "cart.py", "money.py")

    assert [hit.id for hit in memory.recall(file="money.py").results] == [saved.id]
