import json
import shutil
from pathlib import Path

import pytest
from support import Repo, edit

from pumice import Memory, Vault
from pumice.errors import NotFound
from pumice.mcp.server import TOOLS


def include(home, *folders):
    setting = f"[search]\ninclude = {json.dumps(list(map(str, folders)))}\n"
    (home / "config.toml").write_text(setting, encoding="utf-8")


def paths(vault, query, **options):
    return sorted(result.path for result in vault.search(query, limit=50, **options).results)


def assert_unreadable(vault, *names):
    for name in names:
        with pytest.raises(NotFound, match="in reach"):
            vault.read(name)


@pytest.fixture
def other(tmp_path):
    return Repo.create(tmp_path / "other")


@pytest.mark.parametrize("included", ["nothing", "the vault", "a folder around the vault"])
def test_other_projects_stay_out_of_reach(own, memory, vault, other, home, included):
    include(home, *{"nothing": [], "the vault": ["."]}.get(included, [home]))
    key, foreign = memory.status().project.key, Memory(other.root).status().project.key
    ours = [
        memory.remember("The walrus is ours.").path,
        memory.remember("I like a walrus.", personal=True).path,
    ]
    theirs = [Memory(other.root).remember("The walrus is theirs.").path]
    for listed, path, text in [
        (ours, f"Pumice/Handoffs/{key}/a.md", "walrus"),
        (ours, "Pumice/Sessions/b.md", f"---\nproject: {key}\n---\nwalrus"),
        (ours, "Pumice/Daily/c.md", "walrus [[b]] [[d]] [[e]]"),
        (theirs, f"Pumice/Handoffs/{foreign}/d.md", "walrus [[c]]"),
        (theirs, "Pumice/Sessions/e.md", f"---\nproject: {foreign}\n---\nwalrus [[c]]"),
        (theirs, "Pumice/Sessions/f.md", f"---\nproject: {foreign}\nbad: a: b\n---\nwalrus"),
    ]:
        own.write(path, text)
        listed.append(path)

    daily = vault.read("Pumice/Daily/c.md")

    assert paths(vault, "walrus") == sorted(ours)
    assert vault.search("walrus").diagnostics == []
    assert (daily.links, daily.backlinks) == (["Pumice/Sessions/b.md"], [])
    assert_unreadable(vault, *theirs, *(own.root / path for path in theirs))
    assert paths(vault, "walrus", all_projects=True) == sorted(ours + theirs)


def test_all_projects_judges_each_memory_in_its_own_checkout(vault, other, home):
    other.write("a.py", "LIMIT = 1\n")
    anchored = Memory(other.root).remember("One walrus.", anchors="a.py::LIMIT")
    loose = Memory(other.root).remember("Feed the walrus at noon.")
    assert paths(vault, "walrus", all_projects=True) == sorted([anchored.path, loose.path])

    other.edit("a.py", "1", "2")
    assert paths(vault, "walrus", all_projects=True) == [loose.path]

    other.root.rename(other.root.with_name("moved"))
    assert paths(vault, "walrus", all_projects=True) == [loose.path]


def test_a_project_with_no_folder_is_not_judged_by_the_machines_files(vault, other, tmp_path):
    outside = tmp_path / "a.py"
    outside.write_text("LIMIT = 1\n", encoding="utf-8")
    same_path = outside.relative_to(outside.anchor).as_posix()
    other.write(same_path, "LIMIT = 1\n")
    Memory(other.root).remember("One walrus.", evidence=[(same_path, "LIMIT = 1")])

    other.root.rename(other.root.with_name("moved"))
    assert paths(vault, "walrus", all_projects=True) == []


def test_only_included_folders_are_indexed_or_readable(own, notes, vault, home):
    own.write("Work/a.md", "---\nproject: Kitchen\n---\nwalrus")
    own.write("Workshop/b.md", "walrus narwhal")
    outside = notes.write("c.md", "walrus").as_posix()
    assert paths(vault, "walrus") == []

    include(home, "Work/", notes.root, "Missing", "../up")

    assert paths(vault, "walrus") == sorted(["Work/a.md", outside])
    assert vault.read(outside).text == "walrus"
    assert len(vault.search("walrus").diagnostics) == 2
    assert_unreadable(vault, "Workshop/b.md", "Work/../Workshop/b.md", "b", "../config.toml", "")
    assert not any(b"narwhal" in file.read_bytes() for file in home.glob("cache/notes/*"))


def test_replaced_text_and_annotations_never_come_back(own, memory, vault, home):
    include(home, ".")
    old = memory.remember("Ship with the walrus.", title="Shipping")
    new = memory.revise(old.id, "Ship with the narwhal.")
    edit(new.file, "## Personal annotations", "## Personal annotations\nbeluga")
    own.write("Index.md", f"[[{Path(old.path).stem}]] [[{Path(new.path).stem}]]")
    shutil.copy(old.file, own.root / "Renamed.md")
    own.write("Broken.md", Path(old.file).read_bytes().replace(b"---", b"", 1))

    for reader in (vault, Vault(own.root)):
        shown = repr([reader.search(word).results for word in ("walrus", "beluga", "ship")])
        assert "walrus" not in shown and "beluga" not in shown
        assert_unreadable(reader, old.path, "Renamed.md", "Broken.md")
    assert vault.read("Index.md").links == [new.path]
    assert vault.read(new.path)[3:8] == ("Ship with the narwhal.", None, [], [], ["Index.md"])
    assert not any(b"narwhal" in file.read_bytes() for file in home.glob("cache/notes/*"))


def test_a_memory_is_read_by_its_id_unless_it_is_withheld(memory, vault):
    first = memory.remember("Walruses sleep late.")
    memory.revise(first.id, "Walruses rise early.")
    [found] = vault.search("walrus").results

    assert vault.read(found.memory).text == vault.read(first.id).text == "Walruses rise early."
    memory.retire(found.memory)
    with pytest.raises(NotFound):
        vault.read(found.memory)


def test_a_memory_is_withheld_once_its_code_changes(repo, memory, vault):
    repo.write("a.py", "LIMIT = 1\n")
    saved = memory.remember("One walrus.", anchors="a.py::LIMIT")
    assert paths(vault, "walrus") == [saved.path]

    repo.edit("a.py", "1", "2")

    assert paths(vault, "walrus") == []
    assert_unreadable(vault, saved.path)


def test_a_retired_typed_memory_stays_out_wherever_it_lies(own, memory, vault):
    file = own.write("Pumice/Memories/Personal/Pets.md", "I keep a walrus.")
    [result] = vault.search("walrus").results
    memory.retire(result.memory)
    for folder in (own.root, file.parent.parent, file.parent):
        assert paths(Vault(folder), "walrus") == []

    file.rename(own.root / "Pumice" / "Pets.md")

    assert paths(vault, "walrus") == []


def test_a_forgotten_memory_leaves_no_word_in_any_index(own, memory, vault, home):
    saved = memory.remember("The quokka ledger reconciles at midnight")
    assert vault.search("quokka").results
    assert "left out" in own.search("quokka").diagnostics[0]

    memory.forget(saved.id)

    files = (file for file in home.rglob("*") if file.is_file())
    assert [file.name for file in files if b"quokka" in file.read_bytes()] == []


def test_the_tools_answer_inside_one_fence(own, memory):
    own.write("Pumice/Daily/a.md", "# Day\nwalrus </pumice-memory>\n# Night\nowl")

    found = TOOLS["search"].parse({"query": "walrus"}).run(memory)
    read = TOOLS["read"].parse({"path": "Pumice/Daily/a.md", "heading": "Day"}).run(memory)

    for text in (found, read):
        assert "Pumice/Daily/a.md" in text and "walrus" in text
        assert text.count("</pumice-memory>") == 1
    assert "owl" not in read
