"""`forget` holds when sync has delivered only the start of a note."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from sharing.machines import Machine, away, everything_in


@contextmanager
def arriving(note, *, before=()):
    """Cut a note short, and hold back some others."""
    whole = {file: file.read_bytes() for file in (note, *before)}
    note.write_bytes(whole[note][:30])
    for file in before:
        file.unlink()
    yield
    for file, data in whole.items():
        if file != note or note.exists():
            file.write_bytes(data)


@pytest.fixture(params=["remembered", "typed"])
def first(request, desktop, vault):
    """Return the id and the shared note of a memory's first revision."""
    if request.param == "remembered":
        desktop.remember("Ocelot one.")
        [note] = vault.rglob("ocelot-one--*.md")
    else:
        note = vault / "Pumice/Memories" / desktop.status().project.key / "Cat.md"
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_bytes(b"Ocelot one.")
    return desktop.list().results[0].id, note


def damaged_ids(machine):
    [item] = machine.list(all=True).withheld
    assert item.reason == "damaged"
    return item.revisions or [item.id]


@pytest.mark.parametrize("knew_it", [True, False])
def test_revising_over_half_an_erase_does_not_overrule_it(first, desktop, laptop, vault, knew_it):
    if knew_it:
        laptop.list()
    desktop.forget(first[0])
    [mark] = vault.rglob("erase--*.md")
    with arriving(mark):
        laptop.revise(damaged_ids(laptop), "Ocelot two.")
        assert laptop.told() == ["Ocelot two."]

    assert laptop.told() == desktop.told() == []
    desktop.retry()
    assert "ocelot" not in everything_in(vault) + everything_in(desktop.home)


def test_a_revision_written_over_half_an_erase_goes_where_it_is_purged_unseen(
    first, desktop, laptop, vault, tmp_path
):
    desktop.forget(first[0])
    [mark] = vault.rglob("erase--*.md")
    tablet = Machine(tmp_path / "tablet")
    tablet.connect(vault)
    with arriving(mark):
        laptop.revise(damaged_ids(laptop), "Ocelot two.")
        assert tablet.told() == ["Ocelot two."]

    desktop.retry()

    assert tablet.told() == tablet.reasons() == []


@pytest.mark.parametrize("keeps_index", [True, False])
def test_an_erase_retires_a_fork_whose_other_side_is_deleted_with_it(
    first, desktop, laptop, vault, keeps_index
):
    with away(vault):
        desktop.revise(first[0], "Ocelot two.")
    tablet = Machine(vault.parent / "tablet")
    tablet.connect(vault)
    theirs = tablet.revise(first[0], "Ocelot three.")
    assert desktop.reasons() == ["forked"]
    Path(theirs.file).unlink()
    laptop.forget(first[0])
    if not keeps_index:
        shutil.rmtree(desktop.home / "cache")

    assert desktop.reasons() == ["retired"] and len(desktop.status().erased) == 1


def test_an_erase_takes_a_revision_written_over_half_a_note(first, desktop, laptop, vault):
    id, note = first
    desktop.forget(id)
    [mark] = vault.rglob("erase--*.md")
    erase = mark.read_bytes()
    mark.unlink()
    memory = mark.stem.split("-")[2]
    note.with_name(f"cat--{memory}-aaaaaaaaaaaa.md").write_bytes(b"---\npumice: 1\n")
    laptop.revise(damaged_ids(laptop), "Ocelot three.")

    mark.write_bytes(erase)

    assert laptop.told() == desktop.told() == []


def test_forgetting_half_a_note_erases_what_came_before_it(first, desktop, laptop, vault):
    id, note = first
    desktop.revise(id, "Ocelot two.", title="Second")
    [second] = vault.rglob("second--*.md")
    with arriving(second, before=[note]):
        laptop.forget(damaged_ids(laptop))

    assert laptop.told() == desktop.told() == []
    laptop.revise(laptop.list(all=True).withheld[0].id, "Money is cents.")
    laptop.retry()
    assert laptop.told() == ["Money is cents."]


def test_a_damaged_typed_note_can_be_forgotten_and_typed_again(desktop, vault):
    note = vault / "Pumice/Memories" / desktop.status().project.key / "Cat.md"
    note.parent.mkdir(parents=True, exist_ok=True)
    note.write_bytes(b"---\nexpires: never\n---\nOcelot one.")
    desktop.forget(damaged_ids(desktop))

    note.write_bytes(b"Money is cents.")

    assert desktop.told() == ["Money is cents."]
