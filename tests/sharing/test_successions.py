"""A revision that follows the code on one branch leaves the other branches their text."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from agent_machine import Agent
from sharing.machines import Machine, away, everything_in, new_folder
from support import edit

from pumice import PumiceError

CENTS, MILLS, FLOATS = "Prices are cents.", "Prices are mills.", "Prices are floats."
QUOTE_OF = {CENTS: "SCALE = 100", MILLS: "SCALE = 1000", FLOATS: "SCALE = 1.0"}


def write_code(machine, text):
    machine.repo.write("scale.py", f"{QUOTE_OF[text]}\n")


def commit_code(machine, text):
    write_code(machine, text)
    machine.repo.git("add", "-A")
    machine.repo.git("commit", "-qm", text)


def switch(machine, *branch):
    machine.repo.git("checkout", "-q", *branch)


def quoting(text):
    return {"evidence": [("scale.py", QUOTE_OF[text])]}


def member(folder, vault):
    machine = Machine(new_folder(folder))
    switch(machine, "-B", "main")
    commit_code(machine, CENTS)
    machine.connect(vault)
    return machine


@pytest.fixture
def team(tmp_path):
    return new_folder(tmp_path / "team")


@pytest.fixture
def dana(tmp_path, team):
    return member(tmp_path / "dana", team)


@pytest.fixture
def eli(tmp_path, team):
    return member(tmp_path / "eli", team)


@pytest.fixture
def cents(dana):
    return dana.remember(CENTS, **quoting(CENTS))


def follow_the_code(machine, text, branch, **options):
    """Change the code on a new branch off main, and revise the memory before committing."""
    switch(machine, "-b", branch, "main")
    write_code(machine, text)
    [item] = machine.review().items
    saved = machine.revise(item.id, text, **quoting(text), **options)
    commit_code(machine, text)
    return saved


def test_each_branch_is_told_its_own_text_until_the_merge(dana, eli, cents):
    saved = follow_the_code(dana, MILLS, "mills")
    assert "--everywhere" in " ".join(saved.hints)
    assert (dana.told(), eli.told()) == ([MILLS], [CENTS])

    switch(dana, "main")
    assert [hit.id for hit in dana.recall("are prices cents?").results] == [cents.id]
    assert [hit.body for hit in dana.recall(file="scale.py").results] == [CENTS]
    assert not dana.review().items

    dana.repo.git("merge", "-q", "mills")
    assert dana.told() == [MILLS]
    dana.repo.git("revert", "--no-edit", "HEAD")
    assert dana.told() == [CENTS]


def test_everywhere_makes_a_correction_for_good(dana, eli, cents):
    saved = follow_the_code(dana, MILLS, "mills", everywhere=True)
    assert (eli.told(), eli.reasons()) == ([], ["source-changed"])

    Path(saved.file).unlink()
    shutil.rmtree(eli.home / "cache")
    assert eli.told() == []


def test_a_succession_can_be_widened_later(dana, eli, cents):
    saved = follow_the_code(dana, MILLS, "mills")
    assert not dana.revise(saved.id, everywhere=True).duplicate
    assert (dana.told(), eli.told()) == ([MILLS], [])


def test_a_revision_made_while_the_text_held_is_a_correction(dana, eli, cents):
    dana.repo.write("other.py", "ROUND = True\n")
    dana.revise(cents.id, "Prices are rounded.", evidence=[("other.py", "ROUND = True")])
    assert (eli.told(), eli.reasons()) == ([], ["source-missing"])


@pytest.mark.parametrize(("everywhere", "left"), [(False, [CENTS]), (True, [])])
def test_retiring_after_the_code_moved_on(dana, eli, cents, everywhere, left):
    write_code(dana, MILLS)
    dana.retire(cents.id, everywhere=everywhere)
    assert (dana.reasons(), eli.told()) == (["retired"], left)


def test_corrections_on_either_branch_leave_the_other_alone(dana, eli, cents):
    mills = follow_the_code(dana, MILLS, "mills")
    dana.revise(mills.id, "Prices are whole mills.")
    eli.revise(cents.id, "Prices are whole cents.")
    assert (dana.told(), eli.told()) == (["Prices are whole mills."], ["Prices are whole cents."])

    eli.retire(eli.list().results[0].id)
    assert (dana.told(), eli.reasons()) == (["Prices are whole mills."], ["retired"])


def test_a_review_is_about_this_branchs_text(dana, cents):
    mills = follow_the_code(dana, MILLS, "mills")
    switch(dana, "main")
    write_code(dana, FLOATS)
    assert [item.id for item in dana.review().items] == [cents.id]
    with pytest.raises(PumiceError, match="not the current revision"):
        dana.confirm(mills.id, **quoting(FLOATS))

    switch(dana, "-f", "main")
    dana.repo.git("merge", "-q", "--squash", "mills")
    dana.repo.git("commit", "-qm", "Squashed")
    commit_code(dana, FLOATS)
    assert [item.id for item in dana.review().items] == [mills.id]


def test_code_that_was_never_committed_still_belongs_to_its_branch(dana, cents):
    write_code(dana, MILLS)
    mills = dana.revise(cents.id, MILLS, **quoting(MILLS))
    write_code(dana, FLOATS)
    assert [item.id for item in dana.review().items] == [mills.id]


def test_three_branches_have_three_texts(dana, cents):
    follow_the_code(dana, MILLS, "mills")
    follow_the_code(dana, FLOATS, "floats")
    for branch, text in (("main", CENTS), ("mills", MILLS), ("floats", FLOATS)):
        switch(dana, branch)
        assert dana.told() == [text]


def test_a_text_that_never_arrived_leaves_nothing_to_confirm(dana, eli, team):
    with away(team):
        dana.remember(CENTS, **quoting(CENTS))
        follow_the_code(dana, MILLS, "mills")
    dana.retry()
    assert (eli.reasons(), eli.review().items) == (["unavailable"], [])

    switch(dana, "main")
    dana.publish(all=True)
    assert eli.told() == [CENTS]


def test_another_branchs_text_is_shown_as_that(dana, cents):
    mills = follow_the_code(dana, MILLS, "mills")
    switch(dana, "main")
    sides = [(side.body, side.current, side.elsewhere) for side in dana.show(mills.id).history]
    assert sides == [(CENTS, True, False), (MILLS, False, True)]
    with pytest.raises(PumiceError, match="about other code"):
        dana.retire([mills.id])


def test_a_teammate_is_told_that_a_revision_is_another_branchs(dana, eli, cents):
    eli.repo.git("config", "user.name", "Eli")
    eli.revise(cents.id, tags=["money"])
    follow_the_code(dana, MILLS, "mills")
    text = eli.brief().text
    assert "on branch mills, not here" in text
    assert "are mills" not in text


def test_another_branchs_cues_bring_nothing(dana, cents):
    follow_the_code(dana, MILLS, "mills", applies_to=["*.sql"], when=["`mill_rate`"])

    def brought(session):
        with dana.active():
            by_literal = Agent(dana.repo, session=session).run("echo mill_rate")
        return bool(by_literal), bool(dana.recall(file="new.sql").results)

    assert brought("one") == (True, True)
    switch(dana, "main")
    assert brought("two") == (False, False)


def test_an_edit_that_brings_back_old_code_is_told_what_it_undid(dana, cents):
    follow_the_code(dana, MILLS, "mills")
    with dana.active():
        told = Agent(dana.repo).edit("1000", "100", "scale.py")
    assert f"no longer does. It said:\n{MILLS}" in told


def test_a_retirement_on_a_branch_does_not_silence_the_edit_hook_on_main(dana, cents):
    switch(dana, "-b", "mills")
    commit_code(dana, MILLS)
    dana.retire([cents.id])
    switch(dana, "main")
    with dana.active():
        assert f"It said:\n{CENTS}" in Agent(dana.repo).edit("100", "7", "scale.py")
        assert CENTS not in Agent(dana.repo, session="two").edit("7", "8", "scale.py")


def test_a_blocked_succession_withdraws_nothing(dana, eli, cents):
    write_code(dana, MILLS)
    saved = dana.revise(cents.id, "Prices at 10.4.7.9 are mills.", **quoting(MILLS))
    assert (saved.publication, eli.told()) == ("blocked", [CENTS])

    dana.revise(saved.id, everywhere=True)
    assert eli.told() == []


def test_a_hand_edit_to_the_earlier_text_wins(dana, cents):
    follow_the_code(dana, MILLS, "mills")
    switch(dana, "main")
    edit(cents.file, f"-->\n{CENTS}", "-->\nPrices are euro cents.")
    assert dana.told() == ["Prices are euro cents."]


def test_another_branchs_value_is_no_conflict(dana):
    first = dana.remember(CENTS, key="unit", value="cents", **quoting(CENTS))
    dana.remember("Invoices show cents.", key="unit", value="cents")
    write_code(dana, MILLS)
    dana.revise(first.id, MILLS, value="mills", **quoting(MILLS))
    assert dana.reasons() == ["conflict", "conflict"]

    write_code(dana, CENTS)
    assert dana.told() == ["Invoices show cents.", CENTS]


def test_saving_another_branchs_text_again_loses_nothing(dana, cents):
    follow_the_code(dana, MILLS, "mills")
    assert not dana.remember(CENTS).duplicate
    assert dana.told() == [CENTS, MILLS]


def test_an_export_has_the_text_of_every_branch(dana, eli, cents, tmp_path):
    follow_the_code(dana, MILLS, "mills")
    dana.disconnect()
    with dana.active():
        command = [sys.executable, "-m", "pumice", "export", tmp_path / "copy"]
        subprocess.run(command, cwd=dana.repo.root, check=True, capture_output=True)
    eli.disconnect()
    eli.connect(tmp_path / "copy")
    assert eli.told() == [CENTS]


def test_forget_erases_the_text_of_every_branch(dana, cents, team):
    mills = follow_the_code(dana, MILLS, "mills")
    dana.forget(mills.id)
    switch(dana, "main")
    assert dana.told() == []
    assert "prices are" not in everything_in(team) + everything_in(dana.home)
