import pytest
from sharing.machines import everything_in
from support import edit

from pumice import Memory
from pumice.journal.brief import brief

NEWS = "Since you last worked here"


@pytest.fixture(autouse=True)
def authors(desktop, laptop):
    desktop.repo.git("config", "user.name", "Dana")
    laptop.repo.git("config", "user.name", "Lee")


def start(machine, session):
    with machine.active():
        return Memory(machine.repo.root).read(lambda s: brief(s, None, session)).brief.text


def test_a_session_hears_what_teammates_changed_for_as_long_as_it_lasts(desktop, laptop, vault):
    deploys = desktop.remember("Deploy on Fridays.")
    floats = desktop.remember("Prices are floats.")
    assert "by Dana" in (first := start(laptop, "one")) and NEWS not in first
    revised = desktop.revise(deploys.id, "Deploy on Tuesdays.")
    retired = desktop.retire(floats.id)
    before = everything_in(vault)

    assert NEWS in laptop.brief().text
    text = start(laptop, "two")

    assert f'Dana revised [{revised.id}] "Deploy on Tuesdays' in text
    assert f"Dana retired [{retired.id}]" in text
    assert "Fridays" not in text and "floats" not in text
    assert start(laptop, "two") == text
    assert NEWS not in start(laptop, "three")
    assert NEWS not in start(desktop, "own")
    assert everything_in(vault) == before


def test_a_first_brief_tells_only_of_changes_to_what_the_user_wrote(desktop, laptop):
    own = laptop.remember("Deploy on Fridays.")
    desktop.revise(own.id, "Deploy on Tuesdays.")
    desktop.revise(desktop.remember("Prices are floats.").id, "Prices are cents.")

    assert start(laptop, "one").count("Dana revised") == 1


def test_the_users_other_machine_is_no_teammate(desktop, laptop):
    laptop.repo.git("config", "user.name", "Dana")
    saved = laptop.remember("Deploy on Fridays.")
    desktop.revise(saved.id, "Deploy on Tuesdays.")

    assert NEWS not in start(laptop, "one")


def test_each_edit_by_hand_is_told_once(desktop, laptop, vault):
    saved = laptop.remember("Deploy on Fridays.", title="Deploys")
    start(laptop, "one")
    [note] = vault.rglob(f"*{saved.id}*.md")

    for old, new in (("Fridays", "Tuesdays"), ("Tuesdays", "Mondays")):
        edit(note, old, new)
        assert f'Someone edited the note of [{saved.id}] "Deploys"' in start(laptop, new)
        assert NEWS not in start(laptop, f"after {new}")
