import shutil
from pathlib import Path

import pytest
from memory_support import conflict_copy, holders
from support import Repo, edit, snapshot

from pumice import Memory
from pumice.errors import Conflict, Unavailable
from pumice.notes.links import link_targets, resolve_link


@pytest.fixture
def memory(shop):
    return Memory(shop.root)


@pytest.fixture
def vault(tmp_path, memory):
    (folder := tmp_path / "vault").mkdir()
    memory.connect(folder, project_id="git.example.com/acme/shop")
    return folder


def page_of(memory):
    return Path(memory.home().file).read_text(encoding="utf-8")


def test_the_page_links_memories_reviews_and_open_handoffs(memory, shop, vault):
    memory.remember("Floats drift.", title="Floats [[drift]] | 100%%", kind="pitfall")
    memory.remember("Labels are plain.", anchors="money.py::label")
    memory.remember("Use tabs.", key="indent", value="tabs")
    memory.remember("Use spaces.", key="indent", value="spaces")
    memory.retire(memory.remember("Prices are strings.").id)
    memory.handoff("Finish rounding", "Half done.", ["Finish."])
    memory.finish_handoff(memory.handoff("Old work", "Done.", ["Nothing."]).id)
    shop.edit("money.py", "return cents", "return str(cents)")

    page, path = page_of(memory), memory.home().path

    notes = [file.relative_to(vault).as_posix() for file in vault.rglob("*.md")]
    assert path == "Pumice/Projects/active/shop.md"
    assert len({resolve_link(target, path, notes) for target in link_targets(page)} - {None}) == 5
    assert "Floats ((drift))" in page.partition("### Pitfalls")[2]
    assert "Labels are plain]]: its code has changed" in page
    assert page.count("another value") == 2
    assert "Prices" not in page
    assert "Old work" not in page
    assert f"pumice connect VAULT --project-id {memory.status().project.key}\n" in page


def test_a_shared_page_holds_nothing_that_stayed_on_this_machine(memory, vault, tmp_path):
    memory.remember("Use tabs.", key="indent", value="tabs")
    memory.remember("Zebra spaces.", key="indent", value="spaces", local=True)
    memory.remember("Zebra is my editor.", personal=True)
    memory.remember("Zebra runs at 192.168.1.20.")
    memory.revise(memory.remember("Deploy daily.").id, "Zebra deploys from 10.0.0.7.")
    memory.handoff("Zebra", "It is at 192.168.1.20.", ["Unplug it."])

    page = page_of(memory)

    assert "Use tabs" in page.partition("## Current memories")[2]
    assert "Deploy daily" not in page
    for private in ("zebra", "example.com", str(tmp_path)):
        assert holders(vault / "Pumice/Projects", private) == []


def test_a_moved_and_annotated_page_is_refreshed_in_place_and_only_when_needed(memory, home):
    file = Path(memory.home().file)
    text = file.read_text(encoding="utf-8").replace("status: active", "status: on-hold") + "Mine\n"
    file.unlink()
    (moved := file.parent.parent / "on-hold/The shop.md").parent.mkdir()
    moved.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig") + b"\xe9")
    before = snapshot(home / "vault")
    assert not memory.home().changed
    assert snapshot(home / "vault") == before

    memory.remember("Money is cents.")

    assert memory.home().file == str(moved)
    assert b"Money is cents]]\r\n" in moved.read_bytes()
    assert moved.read_bytes().startswith(b"\xef\xbb\xbf---\r\n")
    assert moved.read_bytes().endswith(b"## Human notes\r\nMine\r\n\xe9")


def test_an_edit_to_the_generated_part_is_kept_and_reported(memory):
    file = memory.home().file
    edit(file, "None yet.", "My words.")

    with pytest.raises(Conflict, match="was edited"):
        memory.home()
    assert "My words." in Path(file).read_text(encoding="utf-8")


def test_two_projects_with_one_name_have_a_page_each(memory, tmp_path):
    other = Memory(Repo.create(tmp_path / "elsewhere/shop").root)
    other.remember("Theirs is euros.")

    assert memory.home().path != other.home().path
    assert "Theirs" in page_of(other)
    assert "Theirs" not in page_of(memory)


def test_forgetting_takes_the_title_off_every_copy_of_the_page_and_makes_none(memory, vault, home):
    saved = memory.remember("Zebra is the code name.")
    conflict_copy(memory.home().file)

    memory.forget(saved.id)

    assert holders(vault, "zebra") == []
    assert not (home / "vault/Pumice/Projects").exists()


def test_a_vault_that_is_gone_is_an_error_and_is_not_made_again(memory, vault):
    shutil.rmtree(vault)

    with pytest.raises(Unavailable):
        memory.home()
    assert not vault.exists()


def test_a_dry_run_shows_the_page_that_would_be_written(pumice):
    planned = pumice.json("home", "--dry-run")
    assert not Path(planned["file"]).exists()

    assert Path(pumice.json("home")["file"]).read_text(encoding="utf-8") == planned["preview"]
