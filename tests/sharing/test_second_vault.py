"""A project with a connection of its own, for a user who also has a default one."""

import shutil
from pathlib import Path

import pytest
from sharing.machines import Machine, away, everything_in, new_folder
from support import edit, snapshot

OLD, NEW = "Ocelot is the plan.", "Walrus is the plan."


@pytest.fixture
def own(tmp_path):
    return new_folder(tmp_path / "own")


@pytest.fixture
def tablet(tmp_path, own):
    """A machine that has only the default connection."""
    machine = Machine(tmp_path / "tablet")
    machine.connect(own, default=True)
    return machine


@pytest.fixture
def earlier(tablet, desktop, own):
    """A memory from before the project had its connection, which the desktop never wrote."""
    desktop.connect(own, default=True)
    return tablet.remember(OLD)


def test_earlier_notes_are_still_read_and_go_to_the_team_only_on_request(earlier, desktop, laptop):
    desktop.remember("Money is cents.")
    assert (desktop.told(), laptop.told()) == (["Money is cents.", OLD], ["Money is cents."])

    desktop.publish(all=True)
    Path(earlier.file).unlink()

    assert desktop.told() == laptop.told() == ["Money is cents.", OLD]


def test_deleting_an_earlier_note_that_the_team_lacks_withholds_it(earlier, desktop):
    assert desktop.told() == [OLD]
    Path(earlier.file).unlink()

    assert desktop.reasons() == ["deleted"]


def test_a_correction_withdraws_the_earlier_note_once_its_vault_is_back(
    earlier, desktop, tablet, own, vault
):
    desktop.list()
    with away(own):
        assert desktop.revise(earlier.id, NEW).publication == "published"
        assert desktop.waiting() == (1, 0)
    desktop.retry()

    assert (tablet.told(), desktop.told(), desktop.waiting()) == ([], [NEW], (0, 0))
    assert "ocelot" not in everything_in(vault) and "walrus" not in everything_in(own)


@pytest.mark.parametrize("ending", ["revise", "retire", "forget"])
def test_what_a_teammate_ends_is_withdrawn_from_the_own_vault_by_the_next_write(
    earlier, desktop, laptop, tablet, own, ending
):
    desktop.publish(all=True)
    getattr(laptop, ending)(earlier.id, *[NEW] * (ending != "forget"))

    desktop.remember("Money is cents."), desktop.retry(), tablet.retry()

    assert tablet.told() == [] and len([*own.rglob("withdraw--*")]) == 1
    assert "walrus" not in everything_in(own) and "ocelot" in everything_in(tablet.home / "vault")


def test_closing_an_earlier_handoff_closes_it_in_the_own_vault(earlier, desktop, tablet):
    left = tablet.handoff("Rounding", "Cents are done.", ["Fix label."])

    desktop.finish_handoff(left.id)

    assert tablet.handoffs().results == []


@pytest.mark.parametrize("offline", [False, True])
def test_forget_erases_the_earlier_notes_everywhere(earlier, desktop, tablet, own, vault, offline):
    desktop.list()
    if offline:
        with away(own):
            assert "still has the text" in " ".join(desktop.forget(earlier.id).diagnostics)
        desktop.retry()
    else:
        forgotten = desktop.forget(earlier.id)
        assert (forgotten.shared, forgotten.diagnostics) == ([str(own.resolve())], [])
    tablet.remember("Money is cents.")

    for folder in (own, vault, desktop.home, tablet.home):
        assert "ocelot" not in everything_in(folder)


def test_only_an_erase_that_came_through_the_own_vault_is_the_users(desktop, laptop, own, tmp_path):
    for machine in (desktop, laptop):
        machine.connect(own, default=True)
    first, second = desktop.remember(OLD), desktop.remember(NEW)
    namesake = Machine(tmp_path / "namesake")
    namesake.connect(desktop.status().connection.target)

    namesake.forget(first.id)
    laptop.forget(second.id)
    desktop.remember("Money is cents.")

    assert desktop.told() == ["Money is cents."]
    kept = everything_in(desktop.home)
    assert "ocelot" in kept and "walrus" not in kept


def test_the_users_erase_cannot_be_turned_on_another_memory(desktop, laptop, vault, own):
    for machine in (desktop, laptop):
        machine.connect(own, default=True)
    first, second = desktop.remember(OLD), desktop.remember(NEW)
    laptop.forget(first.id)
    [mark] = vault.rglob("erase--*.md")
    copy = shutil.copy(mark, mark.with_name(mark.name.replace(first.id, second.id)))
    edit(copy, first.id, second.id)

    desktop.remember("Money is cents.")

    kept = everything_in(desktop.home / "vault")
    assert "walrus" in kept and "ocelot" not in kept


def test_an_erase_that_is_not_provably_the_users_spares_local_text(desktop, laptop):
    first = desktop.remember(OLD)
    desktop.revise(first.id, NEW, local=True)
    laptop.forget(first.id)

    desktop.remember("Money is cents.")

    assert desktop.told() == ["Money is cents."]
    assert "walrus is the plan" in everything_in(desktop.home / "vault")


def test_forgetting_what_was_never_shared_tells_neither_vault(desktop, own, vault):
    desktop.connect(own, default=True)
    before = snapshot(own), snapshot(vault)

    desktop.forget(desktop.remember(OLD, local=True).id)

    assert (snapshot(own), snapshot(vault)) == before
