"""A changed origin or a reused path is a new project, until the user adopts the earlier one."""

import json
import shutil
import time
from pathlib import Path

import pytest
from memory_support import holders, served
from support import Repo

from pumice import Memory
from pumice.code.identity.creation_time import birth_of
from pumice.errors import NotFound
from pumice.memory.project import set_project_id

TEXT, NEW = "Refunds need a manager.", "The margin is 42 percent."
CRM, SHOP = "example.com/acme/crm", "example.com/rival/shop"


def repository(root, origin=""):
    repo = Repo.create(root)
    if origin:
        repo.git("remote", "add", "origin", f"https://{origin}.git")
    repo.commit(f"{root} {origin}")
    return repo


def folder(root):
    root.mkdir()
    return Repo(root)


def repoint(repo, origin=SHOP):
    repo.git("remote", "set-url", "origin", f"https://{origin}.git")


def files_in(vault):
    return {file: file.read_bytes() for file in vault.rglob("*") if file.is_file()}


def as_first_released(home, repo, ids):
    """Leave the state as 0.1.0 did for a folder that had had these ids, the last one first."""
    fields = {"ids": ids, "source": "path", "commit": "", "origin": "", "git_config_stamp": ""}
    if (repo.root / ".git").exists():
        fields |= {"source": "origin", "origin": ids[0], "git_config_stamp": "0"}
    (home / "state/folders.json").unlink()
    (home / "state/projects.json").write_text(json.dumps({str(repo.root): fields}))


@pytest.fixture
def births(tmp_path):
    if not birth_of(tmp_path):
        pytest.skip("This file system does not say when a folder was made")


@pytest.fixture
def team(tmp_path):
    return folder(tmp_path / "team").root


@pytest.fixture
def crm(tmp_path, team):
    repo = repository(tmp_path / "crm", CRM)
    Memory(repo.root).connect(team)
    Memory(repo.root).remember(TEXT)
    Memory(repo.root).handoff("Refund form", "Half done.", ["Finish it."])
    return repo


@pytest.mark.parametrize("by_way_of_none", [False, True])
def test_a_changed_origin_inherits_nothing(crm, team, pumice, by_way_of_none):
    memory = Memory(crm.root)
    pumice.json("-C", str(crm.root), "config", "set", "--project", "recall.limit", "1")
    before = files_in(team)
    if by_way_of_none:
        crm.git("remote", "remove", "origin")
        assert served(memory) == []
        crm.git("remote", "add", "origin", "https://example.com/rival/shop")
    repoint(crm)

    assert (served(memory), memory.handoffs().results) == ([], [])
    assert memory.workspace().setting("recall.limit") == 10
    memory.remember(NEW)
    memory.forget(all=True)
    assert files_in(team) == before

    repoint(crm, CRM)
    assert (served(memory), memory.status().connection.target) == ([TEXT], str(team))


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize("second", [folder, repository, lambda root: repository(root, SHOP)])
@pytest.mark.parametrize("first", [folder, Repo.create, repository])
def test_a_reused_path_inherits_nothing(births, tmp_path, team, first, second, named):
    memory = Memory(first(tmp_path / "work").root)
    memory.connect(team, project_id="client-a" if named else None)
    memory.remember(TEXT)
    old = memory.status().project.id
    shutil.rmtree(memory.path)
    second(memory.path)

    assert (served(memory), memory.status().project.adoptable) == ([], [old])
    memory.remember(NEW)
    assert (served(memory), holders(team, NEW)) == ([NEW], [])
    assert memory.adopt(old).memories == 1


def test_an_id_that_was_left_behind_can_be_given_again(births, tmp_path):
    memory = Memory(repository(tmp_path / "work").root)
    set_project_id(memory.workspace(), "billing")
    memory.remember(TEXT)
    shutil.move(memory.path, tmp_path / "away")
    repository(memory.path)
    assert served(memory) == []

    set_project_id(memory.workspace(), "billing")

    assert served(memory) == [TEXT]


def test_a_fresh_clone_at_the_same_path_keeps_its_id(tmp_path):
    memory = Memory(repository(tmp_path / "work", CRM).root)
    set_project_id(memory.workspace(), "billing")
    memory.remember(TEXT)
    shutil.move(memory.path, tmp_path / "away")
    repository(memory.path, CRM)

    assert (memory.status().project.id, served(memory)) == ("billing", [TEXT])


@pytest.mark.parametrize("make", [folder, repository])
def test_a_disk_that_is_copied_whole_keeps_its_projects(tmp_path, home, make):
    memory = Memory(make(tmp_path / "work").root)
    memory.remember(TEXT)
    for place in (home, memory.path):
        shutil.copytree(place.rename(tmp_path / f"old-{place.name}"), place)

    assert served(memory) == [TEXT]


@pytest.mark.parametrize("make", [folder, repository, lambda root: repository(root, CRM)])
def test_a_move_is_told_of_until_it_is_adopted(births, tmp_path, pumice, make):
    repo = make(tmp_path / "old")
    Memory(repo.root).remember(TEXT)
    old = Memory(repo.root).status().project.id
    if old == CRM:
        repoint(repo)
    moved = str(repo.root.rename(tmp_path / "new"))

    for command in (["status"], ["list"], ["project", "show"], ["brief"]):
        said = pumice("-C", moved, *command).out
        assert f"pumice project adopt {old}" in said and TEXT not in said
    assert Memory(repository(tmp_path / "unrelated").root).status().project.adoptable == []
    assert pumice.json("-C", moved, "project", "adopt", old, "--dry-run")["memories"] == 1
    assert served(Memory(moved)) == []

    assert pumice.json("-C", moved, "project", "adopt", old)["project"]["adoptable"] == []
    assert served(Memory(moved)) == [TEXT]


def test_the_brief_stops_telling_but_status_does_not(crm, monkeypatch):
    repoint(crm)
    assert CRM in Memory(crm.root).brief().text
    later = time.time() + 15 * 24 * 3600
    monkeypatch.setattr(time, "time", lambda: later)

    assert CRM not in Memory(crm.root).brief().text
    assert Memory(crm.root).status().project.adoptable == [CRM]


@pytest.mark.parametrize("change", ["revise", "retire", "pin", "forget"])
def test_adopting_never_reaches_the_old_team(crm, team, tmp_path, change):
    old_clone, memory = Memory(repository(tmp_path / "clone", CRM).root), Memory(crm.root)
    repoint(crm)
    before = files_in(team)
    memory.adopt(CRM)
    [hit] = memory.list().results
    assert (len(memory.handoffs().results), memory.status().connection) == (1, None)

    getattr(memory, change)(hit.id, *[NEW] * (change == "revise"))
    memory.remember("Ship on Tuesdays.")
    memory.retry()
    assert (TEXT in served(memory)) == (change == "pin")
    old_clone.remember("A write tidies up.", local=True)
    old_clone.publish(all=True)

    assert files_in(team) == before
    assert sorted(served(old_clone)) == ["A write tidies up.", TEXT]


def test_adopted_memories_go_to_a_new_vault_only_on_request(crm, tmp_path):
    memory, vault = Memory(crm.root), folder(tmp_path / "vault").root
    repoint(crm)
    memory.connect(vault)
    memory.adopt(CRM)
    memory.remember(NEW)
    assert holders(vault, TEXT) == []

    memory.publish(all=True)

    assert holders(vault, TEXT) != []


def test_an_unknown_id_is_refused_with_the_one_to_use(crm):
    repoint(crm)
    with pytest.raises(NotFound, match=CRM):
        Memory(crm.root).adopt("example.com/acme/typo")


def test_the_first_releases_ids_follow_only_a_first_remote(tmp_path, home):
    repo = repository(tmp_path / "work")
    memory = Memory(repo.root)
    memory.remember(TEXT)
    local = memory.status().project.id
    repo.git("remote", "add", "origin", f"https://{CRM}")
    as_first_released(home, repo, [CRM, local])
    assert served(memory) == [TEXT]

    repoint(repo)
    as_first_released(home, repo, [SHOP, CRM, local])
    assert (served(memory), memory.status().project.adoptable) == ([], [CRM])
    assert memory.adopt(CRM).memories == 1


def test_a_plain_folder_of_the_first_release_is_known_once_it_is_read(births, tmp_path, home):
    work = folder(tmp_path / "work")
    memory = Memory(work.root)
    memory.remember(TEXT)
    as_first_released(home, work, [memory.status().project.id])
    assert served(memory) == [TEXT]

    work.root.rmdir()
    work.root.mkdir()

    assert served(memory) == []


@pytest.mark.parametrize("upgraded", [False, True])
def test_what_was_under_an_aliases_id_stays_reachable(tmp_path, home, team, upgraded):
    repo = Repo.create(tmp_path / "work")
    repo.git("remote", "add", "origin", "work:acme/crm.git")
    memory = Memory(repo.root)
    memory.connect(team)
    memory.remember(TEXT)
    (Path.home() / ".ssh").mkdir()
    (Path.home() / ".ssh/config").write_text("Host work\n HostName example.com\n")
    if upgraded:
        as_first_released(home, repo, ["work/acme/crm"])
    else:
        assert served(memory) == [TEXT]

    clone = Memory(repository(tmp_path / "clone", CRM).root)

    assert served(clone) == served(memory) == [TEXT]
    assert clone.remember(NEW).publication == "published"
    assert len(list(team.glob("Pumice/Memories/*"))) == 1


def test_a_new_clone_joins_a_team_that_shares_under_its_spelling(tmp_path, team, monkeypatch):
    spelled = "example.com/scm/acme/crm"
    teammate = Memory(repository(tmp_path / "theirs").root)
    teammate.connect(team, project_id=spelled)
    teammate.remember(TEXT)
    monkeypatch.setenv("PUMICE_HOME", str(tmp_path / "another-machine"))
    memory = Memory(repository(tmp_path / "ours", spelled).root)
    assert memory.status().project.id == CRM

    memory.connect(team)

    assert served(memory) == [TEXT]


@pytest.mark.parametrize("back", ["set-id", "origin"])
@pytest.mark.parametrize("by_way_of_none", [False, True])
@pytest.mark.parametrize("subfolder", ["", "billing"])
def test_a_given_id_ends_with_its_origin(tmp_path, team, subfolder, by_way_of_none, back):
    repo = repository(tmp_path / "work", CRM)
    (repo.root / subfolder).mkdir(exist_ok=True)
    memory = Memory(repo.root / subfolder)
    set_project_id(memory.workspace(), "billing")
    memory.connect(team)
    memory.remember(TEXT)
    if by_way_of_none:
        repo.git("remote", "remove", "origin")
        assert served(memory) == [TEXT]
        repo.git("remote", "add", "origin", f"https://{SHOP}")
    repoint(repo)

    assert (served(memory), memory.status().project.adoptable) == ([], ["billing"])
    memory.remember(NEW)
    assert holders(team, NEW) == []

    if back == "origin":
        repoint(repo, CRM)
        assert served(memory) == [TEXT]
    else:
        set_project_id(memory.workspace(), "billing")
    assert TEXT in served(memory)
    assert memory.remember("Ship on Tuesdays.").publication == "published"


def test_a_given_id_stays_through_a_first_origin_and_its_other_spellings(tmp_path, team):
    repo = repository(tmp_path / "work")
    memory = Memory(repo.root)
    memory.connect(team, project_id="billing")
    repo.git("remote", "add", "origin", f"https://{CRM}")
    assert memory.status().project.id == "billing"

    repo.git("remote", "set-url", "origin", "git@example.com:acme/crm.git")

    assert memory.status().project.id == "billing"
