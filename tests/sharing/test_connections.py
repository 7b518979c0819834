import errno
import json
import os
import re
import stat
import sys
import time
from pathlib import Path

import pytest
from obsidian_server import KEY, VERSIONS, ObsidianServer
from sharing.machines import ORIGIN, Machine, away, broken_settings, everything_in, new_folder
from support import edit, snapshot

from pumice.errors import Conflict, InvalidInput, PumiceError
from pumice.system.files import stage


def assert_works_locally(machine):
    saved = machine.remember("Deploy on Mondays.")
    recalled = machine.recall("deploy mondays")
    assert [hit.id for hit in recalled.results] == [saved.id]
    assert (len(saved.diagnostics), len(recalled.diagnostics)) == (1, 1)
    return saved


def test_a_second_machine_is_told_which_projects_the_vault_holds(desktop, vault, tmp_path):
    desktop.remember("Money is cents.")
    other = Machine(tmp_path / "other", "elsewhere.example/fork")

    [key] = other.connect(vault, dry_run=True).projects
    other.connect(vault, project_id=key)

    assert other.told() == ["Money is cents."]


def test_changing_the_project_id_needs_a_disconnect_which_keeps_every_note(desktop, vault):
    desktop.remember("Money is cents.")
    before = snapshot(vault)
    with pytest.raises(Conflict, match="disconnect"):
        desktop.connect(vault, project_id="billing")

    desktop.disconnect()
    desktop.connect(vault, project_id="billing")

    assert (snapshot(vault), desktop.told()) == (before, ["Money is cents."])


def test_clones_that_spell_the_origin_differently_share_the_connection(desktop):
    desktop.repo = Machine(desktop.home.parent / "clone", ORIGIN.upper()).repo

    assert desktop.remember("Money is cents.").publication == "published"


def test_the_root_folder_may_not_be_the_repository(unconnected):
    checkout = unconnected.repo.root
    with pytest.raises(InvalidInput, match="inside the repository"):
        unconnected.connect(checkout.parent, root=checkout.name)


def test_without_a_target_obsidians_vaults_are_offered(pumice, vault, monkeypatch):
    assert "no vault" in pumice.refusal("connect")
    settings = Path.home() / ".config/obsidian/obsidian.json"
    settings.parent.mkdir(parents=True)
    listed = {"a": {"path": str(vault), "ts": 1}, "b": {"path": str(vault / "gone"), "ts": 2}}
    settings.write_text(json.dumps({"vaults": listed}), encoding="utf-8")
    assert str(vault) in pumice.refusal("connect")

    monkeypatch.setattr("pumice.cli.connect.is_interactive", lambda: True)
    assert pumice("connect", stdin="1\n").status == 0
    assert pumice.json("status")["connection"]["target"] == str(vault)


@pytest.mark.parametrize("mount_point", [False, True])
def test_an_absent_vault_is_neither_recreated_nor_taken_for_deletion(desktop, vault, mount_point):
    desktop.remember("Money is cents.")
    with away(vault):
        if mount_point:
            vault.mkdir()
        assert assert_works_locally(desktop).publication == "queued"
        with pytest.raises(PumiceError):
            desktop.connect(vault)
        desktop.retry(), desktop.publish(all=True)
        assert desktop.reasons() == []
        if mount_point:
            vault.rmdir()
        assert not vault.exists()


def test_a_newer_format_is_refused_and_left_alone(desktop, vault):
    edit(vault / "Pumice/Vault.md", "pumice: 1", "pumice: 2")
    before = snapshot(vault)

    assert "Upgrade" in assert_works_locally(desktop).diagnostics[0]
    with pytest.raises(PumiceError, match="newer"):
        desktop.connect(vault)
    assert snapshot(vault) == before


def test_a_read_only_vault_is_still_read_and_forget_finishes_later(desktop, vault, monkeypatch):
    def read_only(change):
        # File modes do not bind root, so the refusal comes from here.
        def refusing(path, *arguments, **options):
            if path.is_relative_to(vault):
                raise OSError(errno.EROFS, os.strerror(errno.EROFS))
            return change(path, *arguments, **options)

        return refusing

    first = desktop.remember("Ocelot one.")
    with monkeypatch.context() as patch:
        patch.setattr("pumice.stores.folder.stage", read_only(stage))
        patch.setattr(Path, "unlink", read_only(Path.unlink))
        saved = desktop.remember("Money is cents.")
        assert (saved.publication, len(saved.diagnostics)) == ("queued", 1)
        assert desktop.told() == ["Money is cents.", "Ocelot one."]
        assert "still has the text" in " ".join(desktop.forget(first.id).diagnostics)
        assert desktop.told() == ["Money is cents."]
    desktop.retry()

    assert "ocelot" not in everything_in(vault) and "cents" in everything_in(vault)


@pytest.mark.parametrize("target", ['""', '"notes"', '"~no-such-user/x"', '"/a\\u0000"', "[1]"])
def test_an_unusable_target_costs_one_diagnostic(desktop, target):
    with broken_settings(
        desktop, lambda t: re.sub("target = .*", lambda _: f"target = {target}", t)
    ):
        assert "cannot be used" in assert_works_locally(desktop).diagnostics[0]


def test_a_person_may_rename_retitle_tag_annotate_and_edit_a_note(desktop, laptop):
    file = Path(desktop.remember("Money is floats.", title="Money").file)
    edit(file, "title: Money\n", "title: Prices\ntags: [billing]\n")
    edit(file, "is floats", "is cents")
    edit(file, "## Personal annotations\n", "## Personal annotations\nOcelot.\n")
    file.rename(file.with_name("Prices.md"))

    for machine in (desktop, laptop):
        [hit] = machine.list().results
        assert (hit.title, hit.body, hit.tags) == ("Prices", "Money is cents.", ["billing"])


def test_a_typed_note_is_a_memory_and_a_deleted_one_can_be_published_again(desktop, laptop):
    saved = desktop.remember("Money is cents.")
    file = Path(saved.file)
    file.with_name("Deploys.md").write_text("Deploy on Mondays.\n", encoding="utf-8")
    file.unlink()
    assert (desktop.told(), desktop.reasons()) == (["Deploy on Mondays."], ["deleted"])

    desktop.publish(saved.id)

    assert laptop.told() == ["Deploy on Mondays.", "Money is cents."]


@pytest.mark.parametrize("version", VERSIONS)
def test_memory_is_shared_over_rest(unconnected, laptop, vault, version):
    with ObsidianServer(vault, version) as server:
        unconnected.connect(obsidian=server.url, key=KEY)
        first = laptop.remember("Ocelot floats.")
        second = unconnected.revise(first.id, "Ocelot cents.")
        assert (second.publication, laptop.told()) == ("published", ["Ocelot cents."])
        unconnected.forget(second.id)

    assert "ocelot" not in everything_in(vault)


def test_a_wrong_key_is_refused_and_the_right_one_is_kept_in_one_private_file(unconnected, vault):
    with ObsidianServer(vault, tls=True) as server:
        address = {"obsidian": server.url, "certificate": server.certificate}
        with pytest.raises(PumiceError, match="key") as refusal:
            unconnected.connect(key="wrong-ocelot", **address)
        assert "ocelot" not in str(refusal.value) and not unconnected.config.exists()
        unconnected.connect(key=KEY, **address)
        unconnected.remember("Money is cents.")

    files = snapshot(unconnected.home) | snapshot(vault)
    [holder] = [file for file, (data, _) in files.items() if KEY.encode() in data]
    assert sys.platform == "win32" or stat.S_IMODE(holder.stat().st_mode) == 0o600
    unconnected.disconnect()
    assert not holder.exists()


def test_an_unchanged_vault_costs_one_listing_and_the_marker(unconnected, laptop, vault):
    laptop.remember("Money is cents.")
    for file in snapshot(vault):
        os.utime(file, (1_600_000_000, 1_600_000_000))
    with ObsidianServer(vault) as server:
        unconnected.connect(obsidian=server.url, key=KEY)
        unconnected.recall("money")
        server.requests.clear()

        assert len(unconnected.recall("money").results) == 1
        assert [method for method, _ in server.requests] == ["GET", "POST"]


@pytest.mark.parametrize("fault", [("hang", True), ("drip", "head"), ("drip", "body")])
def test_a_stalling_server_is_tried_once_a_command(unconnected, tmp_path, monkeypatch, fault):
    with ObsidianServer(new_folder(tmp_path / "served")) as server:
        unconnected.connect(obsidian=server.url, key=KEY)
        calls = []
        monkeypatch.setattr(server, "verify_request", lambda *_: not calls.append(1))
        monkeypatch.setattr("pumice.system.http.CALL_SECONDS", 0.3)
        setattr(server, *fault)

        assert assert_works_locally(unconnected).publication == "queued"
        unconnected.brief()

        assert len(calls) == 3


def test_a_slow_server_delays_a_write_only_so_long_and_retry_waits_for_it(
    unconnected, laptop, vault, monkeypatch
):
    with ObsidianServer(vault) as server:
        unconnected.connect(obsidian=server.url, key=KEY)
        monkeypatch.setattr("pumice.system.http.CALL_SECONDS", 0.7)
        server.before = lambda method, _: time.sleep(0.4 * (method != "POST"))
        assert unconnected.remember("Money is cents.").publication == "queued"
        unconnected.retry()

    assert (laptop.told(), unconnected.waiting()) == (["Money is cents."], (0, 0))


def test_pumices_own_folder_is_not_taken_for_a_vault(desktop, vault):
    with pytest.raises(InvalidInput, match="within a vault"):
        desktop.connect(vault / "Pumice")
