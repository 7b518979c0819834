import pytest
from memory_support import holders
from sharing.machines import Machine, new_folder

from pumice import Memory, Vault

TEXT = "Wrap errors with their context."


@pytest.mark.parametrize(
    ("options", "is_one"),
    [
        ({"local": True}, True),
        ({"local": True, "tags": "go"}, False),
        ({"tags": "10.1.2.3"}, False),
    ],
)
def test_a_repeat_that_cannot_be_shared_leaves_the_shared_text(desktop, laptop, options, is_one):
    laptop.remember(TEXT)

    saved, again = (desktop.remember(TEXT, **options) for _ in range(2))

    assert (laptop.told(), laptop.reasons()) == ([TEXT], [])
    assert (saved.duplicate, again.duplicate, again.id) == (is_one, True, saved.id)


@pytest.mark.parametrize("personal", [False, True])
def test_a_forgotten_text_leaves_every_index_of_both_machines(tmp_path, personal):
    vault = new_folder(tmp_path / "vault")
    desktop, laptop = machines = [Machine(tmp_path / name) for name in ("desktop", "laptop")]
    for machine in machines:
        machine.connect(vault, default=True)
    saved = desktop.remember("The pangolin account is closing.", title="Wombat", personal=personal)
    for machine in machines:
        with machine.active():
            Memory(machine.repo.root).home()
            Vault(project=machine.repo.root).write_daily_summary()
            assert Vault(project=machine.repo.root).search("wombat").results
            Vault(vault).search("wombat")

    desktop.forget(saved.id)
    laptop.remember("Deploy on Tuesdays.")

    assert holders(tmp_path, "pangolin") == holders(tmp_path, "wombat") == []
