import os
import subprocess
import time

import pytest
from support import PUMICE

from pumice import Memory
from pumice.banks.child import windows_program
from pumice.system import http

CENTS, FLOATS = "Money is stored as integer cents.", "Prices are floats in the shop."
posix_only = pytest.mark.skipif(os.name == "nt", reason="It asks `ps`")


def eventually(condition):
    end = time.monotonic() + 20
    while not condition() and time.monotonic() < end:
        time.sleep(0.02)
    return condition()


def have_ended(pids):
    command = ["ps", "-o", "stat=", "-p", ",".join(map(str, pids))]
    states = subprocess.run(command, capture_output=True, encoding="utf-8").stdout.split()
    return all(state.startswith("Z") for state in states)


def test_a_bank_that_can_only_add_is_told_what_no_longer_holds(pumice, mcp):
    assert pumice.json("connect", "--mcp", mcp.command)["state"] == "connected"
    assert pumice.json("brief")["diagnostics"] == []
    second = pumice.json("revise", pumice.json("remember", FLOATS)["id"], "--text", CENTS)
    pumice.json("retire", second["id"])

    lead = "No longer true, so disregard the earlier note:"
    assert mcp.texts == [FLOATS, f'{lead} "{FLOATS[:-1]}"\n{CENTS}', f'{lead} "{CENTS[:-1]}"']
    assert "outside bank" not in pumice.json("brief")["text"]


def test_forgetting_one_memory_never_calls_the_tool_that_clears(pumice, mcp):
    pumice.json("connect", "--mcp", mcp.command)
    saved = pumice.json("remember", FLOATS)

    forgotten = pumice.json("forget", saved["id"], "--yes")

    assert "cannot delete one text" in forgotten["diagnostics"][0]
    assert mcp.texts == [FLOATS]
    assert "floats" not in pumice.json("brief")["text"]
    pumice.json("forget", "--all", "--yes")
    assert mcp.texts == []


def test_a_bank_with_documents_is_corrected_in_place(pumice, mcp):
    mcp.behave("documents")
    pumice.json("connect", "--mcp", mcp.command)
    second = pumice.json("revise", pumice.json("remember", FLOATS)["id"], "--text", CENTS)
    assert mcp.texts == [CENTS]

    pumice.json("retire", second["id"])

    assert mcp.texts == []


def test_the_server_gets_the_key_and_its_recall_joins_the_brief(pumice, mcp, monkeypatch):
    monkeypatch.setenv("PUMICE_TOKEN", "sesame")
    pumice.json("connect", "--mcp", f"{mcp.command} ; echo $HOME > stray")
    monkeypatch.delenv("PUMICE_TOKEN")
    (mcp.folder / "texts").write_text('{"0": "Deploy on Tuesdays."}', encoding="utf-8")

    assert "- (unverified) * Note: Deploy on Tuesdays." in pumice.json("brief")["text"]
    assert mcp.read("key") == "sesame" and not os.path.exists("stray")


def test_a_text_that_gets_a_protocol_error_does_not_hold_up_the_rest(repo, mcp):
    memory = Memory(repo.root)
    memory.connect_bank(mcp=mcp.command)
    memory.remember("This is poison.")

    assert (memory.remember(CENTS).publication, mcp.texts) == ("published", [CENTS])


def test_a_variable_before_the_command_is_refused_and_never_shown(pumice, home):
    assert "sesame" not in pumice.refusal("connect", "--mcp", "API_KEY=sesame npx server")
    assert not (home / "config.toml").exists()


def test_on_windows_a_program_is_never_taken_from_the_checkout(repo, tmp_path, monkeypatch):
    for file in ("shop/npx.cmd", "shop/own.cmd", "bin/npx", "bin/npx.cmd", "start/tools/a.exe"):
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / file).touch()
    monkeypatch.chdir(repo.root)
    path = os.pathsep.join([".", str(tmp_path / "bin")])
    where = str(tmp_path / "start"), {"PATH": path, "PATHEXT": ".EXE;.CMD;"}

    assert os.path.samefile(windows_program("npx", *where), tmp_path / "bin/npx.cmd")
    assert os.path.samefile(windows_program("tools/a.exe", *where), tmp_path / "start/tools/a.exe")
    with pytest.raises(FileNotFoundError):
        windows_program("own", *where)


def test_a_missing_program_or_tool_costs_one_warning(pumice, mcp):
    missing = pumice.json("connect", "--mcp", (mcp.folder.parent / "absent").as_posix())
    misnamed = pumice.json("connect", "--mcp", mcp.command, "--retain-tool", "add")

    assert "cannot be started" in missing["diagnostics"][0]
    assert "--retain-tool" in misnamed["diagnostics"][0]
    assert pumice.json("remember", CENTS)["publication"] == "queued"


@pytest.mark.parametrize("mode", ["hung", "flooding", "crashing", "failing"])
def test_a_sick_server_costs_one_warning_and_disables_nothing(repo, mcp, mode):
    memory = Memory(repo.root)
    memory.connect_bank(mcp=mcp.command)
    mcp.behave(mode)
    with http.deadline(0.7):
        brief = memory.brief()
    mcp.behave("")

    assert len(brief.diagnostics) == 1 and "Something broke" not in brief.text
    assert memory.remember(CENTS).publication == "published"


@posix_only
@pytest.mark.parametrize("abruptly", [False, True])
def test_no_process_outlives_the_command(pumice, repo, mcp, abruptly):
    pumice.json("connect", "--mcp", mcp.command)
    mcp.behave("hung")

    with subprocess.Popen([*PUMICE, "brief"], cwd=repo.root, stdout=subprocess.DEVNULL) as brief:
        pids = eventually(lambda: mcp.read("pids"))
        assert not have_ended(pids)
        if abruptly:
            brief.kill()

    assert eventually(lambda: have_ended(pids))
