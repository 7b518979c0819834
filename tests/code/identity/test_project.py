import shutil

import pytest
from fake_secrets import password
from memory_support import holders, served
from support import Repo

from pumice import Memory
from pumice.code.identity.project import key_of
from pumice.errors import InvalidInput, NotFound
from pumice.memory.project import set_project_id

TEXT = "Money is integer cents."
CRM = "git@github.com:acme/crm.git"


def project(folder):
    return Memory(folder).status().project


def set_id(folder, id):
    set_project_id(Memory(folder).workspace(), id)


def with_origin(root, url):
    repo = Repo.create(root)
    repo.git("remote", "add", "origin", url)
    repo.commit(url)
    return repo


def test_a_key_ignores_case_and_reveals_no_host():
    assert key_of("github.com/Acme/CRM") == key_of("github.com/acme/crm") != key_of("b.org/a/crm")
    assert key_of("github.com/acme/crm").partition("--")[0] == "crm"


@pytest.mark.parametrize("has_origin", [False, True])
def test_subfolders_worktrees_and_local_clones_agree(repo, tmp_path, has_origin):
    if has_origin:
        repo.git("remote", "add", "origin", CRM)
    repo.write("src/a.py", "")
    repo.commit()
    repo.git("worktree", "add", "-q", str(tmp_path / "tree"))
    repo.git("clone", "-q", ".", str(tmp_path / "clone"))

    Memory(tmp_path / "tree/src").remember(TEXT)

    for folder in (repo.root, repo.root / "src", tmp_path / "clone"):
        assert served(Memory(folder)) == [TEXT]


def test_clones_agree_and_a_remotes_password_is_stored_nowhere(tmp_path, home):
    url = f"https://me:{password()}@github.com/acme/crm"
    Memory(with_origin(tmp_path / "one", url).root).remember(TEXT)

    assert served(Memory(with_origin(tmp_path / "two", CRM).root)) == [TEXT]
    assert holders(home, password()) == []


def test_projects_of_one_name_share_only_personal_memories(repo, tmp_path):
    saved = Memory(repo.root).remember(TEXT)
    Memory(repo.root).remember("I like tabs.", personal=True)
    other = Memory(Repo.create(tmp_path / "elsewhere/shop").root)

    assert served(other) == ["I like tabs."]
    with pytest.raises(NotFound):
        other.show(saved.id)


def test_memories_stay_reachable_as_the_id_changes(repo):
    memory = Memory(repo.root)
    repo.commit()
    saved = memory.remember(TEXT)
    repo.git("remote", "add", "origin", CRM)
    assert (project(repo.root).id, served(memory)) == ("github.com/acme/crm", [TEXT])

    memory.revise(saved.id, "Money is a Decimal.")
    set_id(repo.root, "billing")

    assert (project(repo.root).source, served(memory)) == ("explicit", ["Money is a Decimal."])


@pytest.mark.parametrize("writer", ["here", "elsewhere"])
def test_another_repository_in_the_same_folder_inherits_nothing(tmp_path, writer):
    here = with_origin(tmp_path / "here", CRM).root
    with_origin(tmp_path / "elsewhere", CRM)
    Memory(tmp_path / writer).remember(TEXT)
    assert served(Memory(here)) == [TEXT]
    shutil.move(here, tmp_path / "gone")

    with_origin(here, "git@github.com:rival/shop.git")

    assert served(Memory(here)) == []


def test_a_run_without_git_does_not_fix_the_wrong_id(tmp_path, monkeypatch):
    root = with_origin(tmp_path / "crm", CRM).root
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(tmp_path))
        Memory(root).remember(TEXT)

    assert (project(root).id, served(Memory(root))) == ("github.com/acme/crm", [TEXT])


def test_set_id_splits_a_monorepo_in_every_worktree(repo, tmp_path):
    repo.write("billing/src/a.py", "")
    repo.commit()
    repo.git("worktree", "add", "-q", str(tmp_path / "tree"))
    Memory(repo.root).remember("Deploy on Tuesdays.")

    set_id(repo.root / "billing", "billing")
    Memory(repo.root / "billing/src").remember(TEXT, anchors="a.py")

    assert served(Memory(tmp_path / "tree/billing")) == [TEXT]
    assert served(Memory(repo.root)) == ["Deploy on Tuesdays."]


@pytest.mark.parametrize("id", ["", "a\nb", "x" * 201])
def test_a_bad_id_is_refused(repo, id):
    with pytest.raises(InvalidInput):
        set_id(repo.root, id)


def test_a_folder_outside_git_is_a_project_with_its_subfolders(tmp_path):
    plain = Repo(tmp_path / "plain")
    plain.write("docs/a.txt", "one\n")
    memory = Memory(plain.root)
    memory.remember(TEXT, anchors="docs/a.txt")

    assert served(Memory(plain.root / "docs")) == [TEXT]
    assert served(Memory(tmp_path)) == []
    plain.git("init", "-q")
    assert served(memory) == [TEXT]
