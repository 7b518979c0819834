import sqlite3
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from sharing.machines import PRIVATE, away, broken_settings, everything_in, new_folder
from support import edit, snapshot

DAMAGE = [lambda text: text.replace('kind = "folder"', "kind = 3"), lambda _: "[[ not TOML"]


def test_only_a_write_sends_what_is_queued(desktop, laptop, vault):
    with away(vault):
        assert desktop.remember("Money is cents.").publication == "queued"
    desktop.recall("money"), desktop.brief(), desktop.retry(dry_run=True)
    assert (desktop.waiting(), laptop.told()) == ((1, 0), [])

    desktop.remember("Deploy on Mondays.")

    assert (desktop.waiting(), len(laptop.told())) == ((0, 0), 2)


def test_a_revision_seen_from_another_machine_can_be_revised_offline(desktop, laptop, vault):
    first = laptop.remember("Money is floats.")
    desktop.told()
    with away(vault):
        second = desktop.revise(first.id, "Money is cents.")
    [sent] = desktop.retry().results

    assert (sent.id, laptop.told()) == (second.id, ["Money is cents."])
    assert f"[[{Path(first.file).stem}]]" in Path(sent.file).read_text(encoding="utf-8")


@pytest.mark.parametrize("is_back", [False, True])
@pytest.mark.parametrize("was_shared", [False, True])
@pytest.mark.parametrize("ending", ["revise", "retire"])
def test_text_that_was_taken_back_before_it_left_is_never_sent(
    desktop, laptop, vault, ending, was_shared, is_back
):
    earlier = [desktop.remember("Money is floats.").id] if was_shared else []
    with away(vault):
        extras = {"tags": "ocelot", "key": "pay", "value": "ocelot"} if ending == "retire" else {}
        text = "Ocelot pays 90k."
        wrong = (
            desktop.revise(earlier, text, **extras) if earlier else desktop.remember(text, **extras)
        )
        if not is_back:
            getattr(desktop, ending)(wrong.id, "Money is cents.")
    if is_back:
        getattr(desktop, ending)(wrong.id, "Money is cents.")
    desktop.retry(), desktop.publish(all=True), desktop.home_page()

    assert "ocelot" not in everything_in(vault) and desktop.waiting() == (0, 0)
    assert laptop.told() == ["Money is cents."] * (ending == "revise")
    assert laptop.reasons() == ["retired"] * (was_shared and ending == "retire")


@pytest.mark.parametrize("named", [False, True])
def test_publishing_a_note_retired_by_hand_sends_none_of_its_text(desktop, laptop, vault, named):
    first = desktop.remember("Money is floats.")
    with away(vault):
        wrong = desktop.revise(first.id, "Ocelot pays 90k.")
    edit(wrong.file, "status: active", "status: retired")
    desktop.retry()

    desktop.publish(wrong.id) if named else desktop.publish(all=True)

    assert "ocelot" not in everything_in(vault)
    assert (laptop.reasons(), desktop.waiting()) == (["retired"], (0, 0))


def test_a_handoff_that_was_closed_before_it_left_is_never_sent(desktop, vault):
    with away(vault):
        desktop.finish_handoff(desktop.handoff("Ocelot", "Ocelot pays 90k.", ["Ask."]).id)
    desktop.retry(), desktop.publish(all=True), desktop.home_page()

    assert "ocelot" not in everything_in(vault) and desktop.waiting() == (0, 0)


def test_a_handoff_that_was_edited_before_it_left_goes_as_edited(desktop, laptop, vault):
    with away(vault):
        left = desktop.handoff("Ocelot", "Ocelot pays 90k.", ["Ask."])
    edit(left.file, "Ocelot", "Walrus")
    assert "edited" in desktop.retry().results[0].reason

    desktop.publish(left.id)

    assert "ocelot" not in everything_in(vault) and desktop.waiting() == (0, 0)
    assert [handoff.title for handoff in laptop.handoffs().results] == ["Walrus"]


def test_a_confirmation_waits_for_its_blocked_revision(desktop, laptop, vault):
    with away(vault):
        saved = desktop.remember("Money is cents.", anchors="money.py::to_cents")
        desktop.repo.edit("money.py", "100", "200")
        desktop.confirm(saved.id)
    desktop.repo.edit("money.py", "200", "300")
    assert desktop.retry().outbox.blocked == 1

    desktop.confirm(saved.id)
    laptop.repo.edit("money.py", "100", "200")

    assert (laptop.told(), desktop.waiting()) == (["Money is cents."], (0, 0))


def test_a_private_correction_is_blocked_until_allowed(desktop, laptop, vault):
    second = desktop.revise(desktop.remember("Staging is gone.").id, PRIVATE)
    assert second.publication == "blocked" and "--allow-private" in second.hints[0]
    desktop.retry(), desktop.publish(second.id), desktop.publish(all=True)
    assert laptop.told() == [] and "10.4.7.9" not in everything_in(vault)

    desktop.publish(second.id, allow_private=True)

    assert (laptop.told(), desktop.waiting()) == ([PRIVATE], (0, 0))


def test_a_correction_blocked_offline_is_withdrawn_by_the_next_write(desktop, laptop, vault):
    first = desktop.remember("Staging is gone.")
    with away(vault):
        desktop.revise(first.id, PRIVATE)

    desktop.remember("Money is cents.")

    assert laptop.told() == ["Money is cents."]


def test_changed_code_blocks_until_it_is_confirmed(desktop, laptop, vault):
    with away(vault):
        saved = desktop.remember("Money is cents.", anchors="money.py::to_cents")
    desktop.repo.edit("money.py", "100", "1000")
    assert "code" in desktop.retry().results[0].reason
    assert laptop.reasons() == laptop.told() == []

    desktop.confirm(saved.id)
    laptop.repo.edit("money.py", "100", "1000")

    assert (laptop.told(), desktop.waiting()) == (["Money is cents."], (0, 0))


def test_a_changed_history_blocks_until_the_fork_is_resolved(desktop, laptop, vault):
    first = desktop.remember("Money is floats.")
    with away(vault):
        mine = desktop.revise(first.id, "Money is decimals.")
    theirs = laptop.revise(first.id, "Money is strings.")
    assert "history changed" in desktop.retry().results[0].reason

    desktop.revise([mine.id, theirs.id], "Money is cents.")

    assert (laptop.told(), desktop.waiting()) == (["Money is cents."], (0, 0))


def test_switching_mirroring_off_blocks_a_queued_learning(desktop, laptop, vault):
    desktop.connect(vault, publish_learnings=True)
    with away(vault):
        saved = desktop.remember("Money is cents.", learned=True)
    desktop.connect(vault)
    assert "no longer mirrored" in desktop.retry().results[0].reason

    desktop.publish(saved.id)

    assert laptop.told() == ["Money is cents."]


def test_text_edited_away_while_queued_is_not_published(desktop, laptop, vault):
    with away(vault):
        saved = desktop.remember("Money is floats.", title="Money")
    edit(saved.file, "is floats", "is cents")
    assert "edited" in desktop.retry().results[0].reason

    desktop.publish(saved.id)

    assert laptop.told() == ["Money is cents."] and "floats" not in everything_in(vault)


@pytest.mark.parametrize("change", ["disconnect", "move"])
def test_a_queued_correction_is_blocked_by_a_changed_connection(desktop, laptop, vault, change):
    first = desktop.remember("Money is floats.")
    with away(vault):
        second = desktop.revise(first.id, "Money is cents.")
    if change == "disconnect":
        desktop.disconnect()
        desktop.retry()
    else:
        vault = vault.rename(vault.with_name("moved"))
        laptop.connect(vault)
    desktop.connect(vault)
    assert desktop.waiting() == (0, 1)

    desktop.remember("Deploy on Mondays.")
    assert laptop.told() == ["Deploy on Mondays."]
    desktop.publish(second.id)
    assert "Money is cents." in laptop.told()


def test_a_correction_made_while_disconnected_withdraws_the_old_text_later(desktop, laptop, vault):
    first = desktop.remember("Money is floats.")
    desktop.disconnect()
    assert desktop.revise(first.id, "Ocelot cents.").publication == "local"
    assert desktop.waiting() == (0, 0)
    desktop.connect(vault)

    desktop.retry()

    assert laptop.told() == [] and "ocelot" not in everything_in(vault)


@pytest.mark.parametrize("damage", DAMAGE)
def test_corrections_made_with_broken_settings_arrive(desktop, laptop, damage):
    first = desktop.remember("Money is floats.")
    with broken_settings(desktop, damage):
        second = desktop.revise(first.id, "Money is decimals.")
        third = desktop.revise(second.id, "Money is cents.")
        assert (third.publication, len(third.diagnostics)) == ("queued", 1)
        assert desktop.told() == ["Money is cents."]
    desktop.retry()

    assert laptop.told() == ["Money is cents."]


def test_publishing_under_a_new_project_id_leaves_nothing_behind(desktop, vault, tmp_path):
    old_key = desktop.status().project.key
    with away(vault):
        saved = desktop.remember("Money is cents.")
        desktop.pin(saved.id)
    desktop.disconnect()
    desktop.connect(other := new_folder(tmp_path / "other"), project_id="billing")

    desktop.publish(saved.id)

    assert desktop.waiting() == (0, 0)
    assert "cents" in everything_in(other) and old_key not in everything_in(other)


def test_saying_an_unshared_memory_again_tells_how_to_share_it(unconnected, vault):
    saved = unconnected.remember("Money is cents.")
    unconnected.connect(vault)

    assert f"pumice publish {saved.id}" in unconnected.remember("Money is cents.").hints[0]


def test_dry_runs_write_nothing(desktop, vault, tmp_path):
    shared = desktop.remember("Money is floats.")
    with away(vault):
        queued = desktop.remember("Deploy on Mondays.")
    other = new_folder(tmp_path / "other")
    before = snapshot(tmp_path)

    assert desktop.revise(shared.id, PRIVATE, dry_run=True).publication == "blocked"
    assert desktop.publish(queued.id, dry_run=True).results[0].publication == "published"
    desktop.forget(shared.id, dry_run=True)
    desktop.connect(other, default=True, dry_run=True)
    desktop.disconnect(dry_run=True)

    assert snapshot(tmp_path) == before


def test_a_live_lock_holder_is_waited_for_and_a_dead_one_is_not(desktop):
    hold = (
        "import sys, pumice\n"
        "with pumice.Memory().workspace().locked(): print(flush=True); sys.stdin.read()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": desktop.repo.root}
    writer = threading.Thread(target=desktop.remember, args=["Money is cents."], daemon=True)
    with desktop.active(), subprocess.Popen([sys.executable, "-c", hold], **pipes) as holder:
        holder.stdout.readline()
        writer.start()
        writer.join(0.5)
        assert writer.is_alive()
        holder.kill()
        writer.join(30)

    assert desktop.told() == ["Money is cents."]


def test_the_work_of_a_batch_grows_in_step_with_its_size(desktop, vault, monkeypatch):
    ticks, connect = [], sqlite3.connect

    def counted(*arguments, **options):
        db = connect(*arguments, **options)
        db.set_progress_handler(lambda: ticks.append(1), 1000)
        return db

    def work(size):
        ticks.clear()
        with away(vault):
            desktop.remember_many([{"body": f"Rule {size} {n} holds."} for n in range(size)])
        assert len(desktop.retry().results) == size
        return len(ticks)

    monkeypatch.setattr(sqlite3, "connect", counted)
    assert work(110) * 8 > work(440)


def test_retiring_a_fork_whose_own_side_is_blocked_reaches_the_others(desktop, laptop, vault):
    first = desktop.remember("Money is floats.")
    theirs = laptop.revise(first.id, "Money is decimals.")
    with away(vault):
        ours = desktop.revise(first.id, "Money is cents.")
    assert desktop.retry().outbox.blocked == 1

    with away(vault):
        assert desktop.retire([ours.id, theirs.id]).publication == "queued"
    desktop.retry()

    assert [item.reason for item in laptop.list(all=True).withheld] == ["retired"]


def test_a_revision_that_left_with_another_write_can_be_retired_offline(desktop, laptop, vault):
    with away(vault):
        queued = desktop.remember("Money is floats.")
    desktop.remember("Deploy on Mondays.")

    with away(vault):
        assert desktop.retire(queued.id).publication == "queued"
    desktop.retry()

    assert laptop.told() == ["Deploy on Mondays."]
