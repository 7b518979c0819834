"""Anchors in the many states that a git checkout can be in."""

import subprocess
import unicodedata

import pytest
from support import MONEY, Repo

from pumice.errors import InvalidAnchor

SPEC = "money.py::to_cents"


def cloned(repo, code, *options):
    """Move `code` to a fresh clone, with the cache that it had."""
    repo.git("config", "uploadpack.allowFilter", "true")
    code.root = repo.root.with_name("clone")
    repo.git("clone", "-q", *options, repo.root.as_uri(), str(code.root))
    return Repo(code.root)


def place(code, anchor, commit):
    state, now = code.check(anchor, commit)[:2]
    return state, now.path


def add_empty_commits(repo, count):
    commit = "commit refs/heads/main\ncommitter T <t@example.com> 4000000000 +0000\ndata 0\n"
    stream = f"{commit}from refs/heads/main^0\n{commit * (count - 1)}"
    subprocess.run(
        ["git", "fast-import", "--quiet"], cwd=repo.root, input=stream.encode(), check=True
    )


@pytest.mark.parametrize("state", ["detached", "packed", "worktree", "autocrlf", "rebased"])
def test_a_rename_and_an_edit_are_seen_in_any_checkout(shop, code, state):
    commit, anchor = shop.commit("Anchored"), code.anchor(SPEC)
    if state == "detached":
        shop.git("switch", "-q", "--detach")
    elif state == "worktree":
        code.root = shop.root.with_name("tree")
        shop.git("worktree", "add", "-q", str(code.root))
        shop = Repo(code.root)
    elif state == "autocrlf":
        shop = cloned(shop, code, "-c", "core.autocrlf=true")
        assert b"\r\n" in (shop.root / "money.py").read_bytes()
    elif state == "rebased":
        shop.git("commit", "-q", "--amend", "--allow-empty", "-m", "Reworded")
    shop.git("mv", "money.py", "cash.py")
    shop.commit()
    if state == "packed":
        shop.git("pack-refs", "--all")

    assert place(code, anchor, commit) == ("match", "cash.py")
    shop.edit("cash.py", "100", "1000")
    assert code.diff(anchor, commit).splitlines()[-2:] == [
        "-    return round(amount * 100)",
        "+    return round(amount * 1000)",
    ]


def test_an_old_rename_is_followed_when_the_anchors_commit_was_squashed(shop, code, git_calls):
    anchor = code.anchor(SPEC)
    shop.git("mv", "money.py", "cash.py")
    shop.commit()
    add_empty_commits(shop, 320)

    assert place(code, anchor, "f" * 40) == ("match", "cash.py")
    git_calls()
    assert place(code, anchor, "f" * 40) == ("match", "cash.py")
    assert git_calls() == 0


def test_a_shallow_clone_follows_a_rename_from_before_its_history(shop, code):
    commit, anchor = shop.commit(), code.anchor(SPEC)
    shop.git("mv", "money.py", "cash.py")
    shop.commit()
    clone = cloned(shop, code, "--depth=1")

    assert place(code, anchor, commit) == ("match", "cash.py")
    clone.git("fetch", "-q", "--unshallow")
    clone.edit("cash.py", "100", "1000")
    assert place(code, anchor, commit) == ("changed", "cash.py")


def test_a_clone_without_old_contents_follows_a_rename(shop, code):
    commit, anchor = shop.commit(), code.anchor(SPEC)
    shop.git("mv", "money.py", "cash.py")
    shop.edit("cash.py", "return cents", "return str(cents)")
    shop.commit()
    cloned(shop, code, "--filter=blob:none")

    assert place(code, anchor, commit) == ("match", "cash.py")


def test_a_file_that_a_sparse_checkout_leaves_out_is_judged_as_committed(repo, code):
    for folder in ("web", "billing"):
        repo.write(f"{folder}/money.py", MONEY)
    commit = repo.commit()
    web, billing = code.anchor(f"web/{SPEC}"), code.anchor(f"billing/{SPEC}")
    repo.edit("billing/money.py", "100", "1000")
    repo.commit()
    repo.git("sparse-checkout", "set", "docs")

    assert code.check(web, commit)[:2] == ("match", web)
    assert code.check(billing, commit).state == "changed"
    assert "+    return round(amount * 1000)" in code.diff(billing, commit)
    repo.git("sparse-checkout", "set", "web")
    (repo.root / "web/money.py").unlink()
    assert code.check(web, commit).state == "missing"


def test_code_in_a_submodule_is_checked_from_the_outer_checkout(shop, code, tmp_path):
    outer = Repo.create(tmp_path / "outer")
    outer.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(shop.root), "lib")
    code.root, commit = outer.root, outer.commit()
    anchor = code.anchor(f"lib/{SPEC}")

    assert code.check(anchor, commit).state == "match"
    outer.edit("lib/money.py", "100", "1000")
    assert code.check(anchor, commit).state == "changed"
    outer.git("submodule", "deinit", "-q", "-f", "lib")
    assert code.check(anchor, commit).state == "missing"


@pytest.mark.parametrize("fault", ["missing", "refusing"])
def test_anchors_work_when_git_does_not(shop, code, monkeypatch, fault):
    commit = shop.commit()
    if fault == "missing":
        monkeypatch.setenv("PATH", str(shop.root))
    else:
        # Git then treats the checkout as another user's, which `safe.directory` refuses.
        monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    anchor = code.anchor(SPEC)
    (shop.root / "money.py").rename(shop.root / "cash.py")

    assert place(code, anchor, commit) == ("match", "cash.py")
    shop.write("money.py", MONEY.replace("100", "1000"))
    assert (code.check(anchor, commit).state, code.diff(anchor, commit))[:2] == ("changed", "")
    assert code.distances([commit, "f" * 40]) == {commit: 0}


def test_a_rename_in_case_alone_is_followed(shop, code):
    commit, anchor = shop.commit(), code.anchor(SPEC)
    shop.git("mv", "money.py", "Money.py")

    assert code.check(anchor, commit).state == "match"


@pytest.mark.parametrize(("on_disk", "typed"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_a_name_is_found_in_either_unicode_form(repo, code, on_disk, typed):
    name, other = (unicodedata.normalize(form, "café/größe.py") for form in (on_disk, typed))
    repo.write(name, MONEY)
    commit = repo.commit()
    anchor = code.anchor(f"{other}::to_cents")

    assert anchor.path == name
    assert code.check(anchor._replace(path=other), commit).state == "match"


def test_another_spelling_does_not_open_an_environment_file(repo, code):
    repo.write(".env", "A=1\n")

    with pytest.raises(InvalidAnchor, match="environment file"):
        code.anchor(".ENV")
