import shutil
from pathlib import Path

import pytest
from agent_machine import install, write
from support import edit

from pumice.agents.hooks import log


@pytest.fixture(autouse=True)
def programs(pumice, tmp_path, monkeypatch):
    folder = install(tmp_path / "bin", monkeypatch)
    pumice.json("setup", "--host", "claude-code")
    return folder


def problems(pumice):
    done = pumice("doctor", "--json")
    found = {c["name"]: f"{c['detail']} {c['fix']}" for c in done.json["checks"] if c["fix"]}
    assert done.status == bool(found)
    return found


def test_a_sound_machine_passes_even_with_a_host_left_out(pumice):
    (Path.home() / ".cursor").mkdir()
    pumice.json("remember", "Money is integer cents.")

    done = pumice("doctor")

    assert done.status == 0 and "1 memory in use" in done.out and "not set up" in done.out


def test_a_missing_hook_is_found_and_the_named_fix_works(pumice):
    edit(Path.home() / ".claude/settings.json", '"Stop"', '"Notification"')

    assert "`pumice setup --host claude-code`" in problems(pumice)["claude-code"]
    pumice.json("setup", "--host", "claude-code")
    assert not problems(pumice)


def test_a_git_that_refuses_the_repository_is_found(pumice, programs):
    write(programs / "git", "#!/bin/sh\nexit 128\n").chmod(0o755)

    assert "`git status`" in problems(pumice)["git"]


def test_no_wired_host_is_a_problem(pumice):
    pumice.json("setup", "--remove")
    (Path.home() / ".codex").mkdir()

    assert "`pumice setup`" in problems(pumice)["agents"]


def test_a_hook_that_does_not_run_is_found(pumice, programs):
    write(programs / "pumice-hook", "#!/bin/sh\necho No module named pumice >&2; exit 1\n")

    assert "No module named pumice" in problems(pumice)["claude-code"]


def test_hooks_that_are_turned_off_are_found(pumice):
    write(Path.home() / ".claude/settings.json", '{"disableAllHooks": true}')
    pumice.json("setup")
    pumice.json("config", "set", "enabled", "false")

    found = problems(pumice)

    assert "disableAllHooks" in found["claude-code"] and "enabled true" in found["settings"]


def test_broken_settings_are_named_once_each(pumice, home):
    write(home / "config.toml", "= nonsense")
    write(Path.home() / ".claude/settings.json", "{")

    assert problems(pumice).keys() == {"claude-code", "settings"}


def test_a_missing_vault_and_its_queue_are_found(pumice, tmp_path):
    (tmp_path / "vault").mkdir()
    pumice.json("connect", tmp_path / "vault")
    shutil.rmtree(tmp_path / "vault")
    pumice.json("remember", "Money is integer cents.")

    assert problems(pumice).keys() == {"connection", "outbox"}


def test_the_log_gives_failures_timings_and_injections(pumice, home):
    run = {"host": "codex", "event": "UserPromptSubmit", "session": "s"}
    log.append(str(home / "state"), run | {"ms": 2000, "error": "Out of time"})
    with (home / "state" / "hooks.log").open("ab") as file:
        file.write(b'{}\n[1]\n{"cut": \n')
    assert "Out of time" in problems(pumice)["codex"]
    for ms in (40, 60):
        log.append(str(home / "state"), run | {"ms": ms, "injected": [{"id": "k3", "why": "pin"}]})

    done = pumice("doctor")

    assert done.status == 0
    assert "60 ms typically, 2000 ms at most" in done.out
    assert "Out of time" in done.out and "k3 (pin)" in done.out
