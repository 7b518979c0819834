from pathlib import Path

import pytest
from sharing.machines import (
    ORIGIN,
    PRIVATE,
    Machine,
    away,
    broken_settings,
    everything_in,
    new_folder,
)
from support import edit, snapshot

import pumice
from pumice.errors import Conflict, NotFound


def test_connecting_exports_nothing_and_publishing_only_the_current_text(unconnected, vault):
    first = unconnected.remember("Zebra is the old plan.")
    unconnected.revise(first.id, "Money is cents.")
    unconnected.remember("Walrus is mine.", personal=True)
    unconnected.remember("Ocelot stays here.", local=True)
    unconnected.retire(unconnected.remember("Ibis was dropped.").id)

    unconnected.connect(vault)
    assert [file.name for file in snapshot(vault)] == ["Vault.md"]
    unconnected.publish(all=True)

    shared = everything_in(vault)
    assert "money is cents" in shared
    assert not [w for w in ("zebra", "walrus", "ocelot", "ibis", "internal-host") if w in shared]


def test_a_local_memory_and_its_revisions_never_leave(desktop, vault):
    before = snapshot(vault)
    first = desktop.remember("Ocelot one.", local=True)
    second = desktop.revise(first.id, "Ocelot two.")
    desktop.pin(second.id)
    with pytest.raises(Conflict, match="never leaves"):
        desktop.publish(second.id, allow_private=True)
    desktop.retire(second.id)
    desktop.publish(all=True)
    desktop.forget(second.id)

    assert snapshot(vault) == before


def test_a_local_correction_withdraws_the_shared_text(desktop, laptop, vault):
    first = desktop.remember("Money is floats.")

    assert desktop.revise(first.id, "Ocelot cents.", local=True).publication == "local"

    assert (laptop.told(), laptop.reasons()) == ([], ["unavailable"])
    assert "ocelot" not in everything_in(vault)


def test_learned_memories_are_mirrored_only_on_request(desktop, laptop, vault):
    assert desktop.remember("Ocelot was learned.", learned=True).publication == "local"
    desktop.publish(all=True)
    desktop.connect(vault, publish_learnings=True)
    desktop.remember("Money is cents.", learned=True)

    assert laptop.told() == ["Money is cents."]


@pytest.mark.parametrize("options", [{"learned": True}, {}])
def test_retiring_what_was_never_shared_does_not_share_its_title(desktop, vault, options):
    saved = desktop.remember(PRIVATE, title="Ocelot", **options)

    assert desktop.retire(saved.id).publication == "local"

    assert "ocelot" not in everything_in(vault)
    assert desktop.waiting() == (0, 0)


def test_retiring_a_blocked_correction_does_not_share_its_title(desktop, laptop, vault):
    first = desktop.remember("Money is floats.")
    with away(vault):
        desktop.retire(desktop.revise(first.id, PRIVATE, title="Ocelot").id)
    desktop.retry()

    assert "ocelot" not in everything_in(vault)
    assert laptop.told() == []


def test_a_revision_does_not_link_to_one_meant_for_another_vault(desktop, vault, tmp_path):
    with away(vault):
        first = desktop.remember("Ocelot was for the old vault.")
    desktop.connect(other := new_folder(tmp_path / "other"))

    assert desktop.revise(first.id, "Money is cents.").publication == "published"

    assert "ocelot" not in everything_in(other)


def test_a_revision_does_not_link_to_a_private_one_that_was_never_checked(desktop, vault):
    first = desktop.remember("Money is floats.")
    with broken_settings(desktop, lambda _: "[["):
        second = desktop.revise(first.id, f"Ocelot. {PRIVATE}")

    assert desktop.revise(second.id, "Money is cents.").publication == "published"

    assert "ocelot" not in everything_in(vault)


def test_a_revision_does_not_name_a_typed_note_that_the_vault_lacks(unconnected, vault):
    folder = Path(unconnected.remember("Money is cents.").file).parent
    (folder / "Ocelot plan.md").write_text("Deploy on Fridays.\n", encoding="utf-8")
    typed = next(hit for hit in unconnected.list().results if "Fridays" in hit.body)
    unconnected.connect(vault)

    unconnected.revise(typed.id, "Deploy on Mondays.", title="Deploys")

    assert "mondays" in everything_in(vault)
    assert "ocelot" not in everything_in(vault)


def test_a_personal_memory_never_goes_to_the_projects_vault(desktop, vault):
    saved = desktop.remember("Walrus is mine.", personal=True)
    with pytest.raises(NotFound, match="your own vault"):
        desktop.publish(saved.id)

    assert (saved.publication, "walrus" in everything_in(vault)) == ("local", False)


@pytest.mark.parametrize("one_vault", [False, True])
def test_each_memory_goes_through_its_own_connection(desktop, laptop, vault, tmp_path, one_vault):
    own = vault if one_vault else new_folder(tmp_path / "own")
    desktop.connect(own, default=True)
    mine = desktop.remember("Walrus is mine.", personal=True)
    ours = desktop.remember("Money is cents.")

    assert Path(mine.file).is_relative_to(own) and Path(ours.file).is_relative_to(vault)
    assert laptop.told() == ["Money is cents."]
    laptop.connect(own, default=True)
    assert laptop.told() == desktop.told() == ["Money is cents.", "Walrus is mine."]
    assert laptop.status().diagnostics == []


def test_search_and_read_keep_to_this_project_and_the_personal_notes(desktop, vault, tmp_path):
    desktop.connect(new_folder(tmp_path / "own"), default=True)
    desktop.remember("Ledger walrus is mine.", personal=True)
    ours = desktop.remember("Ledger money is cents.")
    colleague = Machine(tmp_path / "colleague", f"{ORIGIN}-other")
    colleague.connect(vault, default=True)
    theirs = [colleague.remember(f"Ledger ocelot {p}.", personal=p).path for p in (True, False)]
    (vault / "Diary.md").write_text("Ledger ocelot diary.\n", encoding="utf-8")

    with desktop.active():
        notes = pumice.Vault(project=desktop.repo.root)
        found = notes.search("ledger").results
        assert "cents" in str(notes.read(ours.path))
        for path in [*theirs, "Diary.md"]:
            with pytest.raises(pumice.PumiceError):
                notes.read(path)

    assert len(found) == 2 and "ocelot" not in str(found)


def test_forget_reaches_the_vault_and_the_users_other_machine(desktop, laptop, vault, tmp_path):
    own = new_folder(tmp_path / "own")
    for machine in (desktop, laptop):
        machine.connect(own, default=True)
    first = laptop.remember("Ocelot one.")
    second = desktop.revise(first.id, "Ocelot two.")
    with away(vault):
        assert "still has the text" in " ".join(desktop.forget(second.id).diagnostics)
    desktop.retry()
    laptop.remember("Money is cents.")

    for folder in (vault, desktop.home, laptop.home):
        assert "ocelot" not in everything_in(folder)


def test_forget_while_disconnected_says_so_and_finishes_after_reconnecting(desktop, laptop, vault):
    saved = desktop.remember("Ocelot one.")
    desktop.disconnect()
    assert "may still have the text" in desktop.forget(saved.id).diagnostics[0]
    desktop.connect(vault)
    desktop.retry()

    assert "ocelot" not in everything_in(vault)
    assert list(vault.rglob("erase--*.md"))


def test_status_offers_to_forget_a_handoff_that_was_erased_elsewhere(desktop, laptop):
    left = desktop.handoff("Ocelot", "Cents are done.", ["Fix label."])
    laptop.forget(left.id)
    desktop.retry()
    assert desktop.status().erased == [left.id]

    desktop.forget(left.id)

    assert "ocelot" not in everything_in(desktop.home) and desktop.status().erased == []


@pytest.mark.parametrize("was_revised", [False, True])
def test_an_erase_under_the_same_git_identity_only_retires_the_memory_here(
    desktop, laptop, vault, was_revised
):
    saved = desktop.remember("Ocelot one.")
    desktop.retire(desktop.remember("Money is floats.").id)
    laptop.forget(laptop.revise(saved.id, "Ocelot two.").id if was_revised else saved.id)
    desktop.remember("Money is cents.")
    desktop.publish(all=True)

    assert (desktop.told(), desktop.reasons()) == (["Money is cents."], ["retired"] * 2)
    assert "ocelot one" in everything_in(desktop.home / "vault")
    assert "ocelot" not in everything_in(vault) and desktop.waiting() == (0, 0)
    assert desktop.status().erased == [saved.memory]

    desktop.forget(saved.memory)

    assert "ocelot" not in everything_in(desktop.home) and desktop.status().erased == []


@pytest.mark.parametrize("change", [("Ocelot one.", "Ocelot two."), ("kind: decision", "kind: [")])
def test_forget_reaches_copies_that_were_edited_away_or_damaged(desktop, laptop, vault, change):
    saved = desktop.remember("Ocelot one.")
    edit(saved.file, *change)
    changed = Path(saved.file).read_bytes()
    desktop.list()
    laptop.forget(saved.id)
    desktop.forget(desktop.status().erased)
    assert "ocelot" not in everything_in(desktop.home)

    Path(saved.file).write_bytes(changed)
    desktop.retry()

    assert "ocelot" not in everything_in(vault) + everything_in(desktop.home)
