"""Quotes travel with their memory, and never further than its text."""

from sharing.machines import everything_in
from support import edit

from pumice.memory.export import export

TEXT = "Staging has one host."
CENTS, HOST = ("money.py", "amount * 100"), ("hosts.py", "STAGING = '10.4.7.9'")


def test_a_teammate_checks_the_quotes_and_the_confirmations(desktop, laptop):
    saved = desktop.remember("Money is cents.", evidence=[CENTS])
    assert laptop.told() == ["Money is cents."]
    for machine in (laptop, desktop):
        machine.repo.edit("money.py", "amount * 100", "minor(amount)")
    assert laptop.reasons() == ["source-changed"]

    desktop.confirm(saved.id, evidence=[("money.py", "minor(amount)")])

    assert laptop.told() == ["Money is cents."]


def test_a_private_quote_blocks_a_revision_and_its_retirement_leaks_none(desktop, vault):
    desktop.repo.write(*HOST)
    blocked = desktop.revise(desktop.remember(TEXT).id, evidence=[HOST])
    assert blocked.publication == "blocked"

    desktop.retire(blocked.id)

    assert "10.4.7.9" not in everything_in(vault)


def test_a_private_quote_blocks_a_confirmation_until_it_is_allowed(desktop, vault):
    desktop.repo.write(*HOST)
    saved = desktop.remember(TEXT)

    [warning] = desktop.confirm(saved.id, evidence=[HOST]).diagnostics
    desktop.retry()
    desktop.publish(saved.id)

    assert f"pumice publish {saved.id} --allow-private" in warning
    assert ("10.4.7.9" in everything_in(vault), desktop.waiting()) == (False, (0, 1))
    desktop.publish(saved.id, allow_private=True)
    assert ("10.4.7.9" in everything_in(vault), desktop.waiting()) == (True, (0, 0))


def test_a_retirement_made_in_an_editor_is_published_without_its_quotes(unconnected, vault):
    saved = unconnected.remember("Money is cents.", evidence=[CENTS])
    edit(saved.file, "status: active", "status: retired")
    unconnected.connect(vault)

    unconnected.publish(saved.id)

    assert CENTS[1] not in everything_in(vault)


def test_an_export_has_the_quotes_of_its_texts_and_no_others(unconnected, tmp_path):
    unconnected.repo.write(*HOST)
    first = unconnected.remember(TEXT)
    unconnected.confirm(first.id, evidence=[HOST])
    second = unconnected.revise(first.id, "Money is cents.", evidence=[CENTS])
    unconnected.confirm(second.id, evidence=[("money.py", "round(")])

    with unconnected.active():
        export(unconnected.workspace(), tmp_path / "out")

    written = everything_in(tmp_path / "out")
    assert [quote in written for quote in (CENTS[1], "round(", "10.4.7.9")] == [True, True, False]
