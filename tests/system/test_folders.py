"""One built-in vault, whichever app started the process."""

import errno
import os
import shutil
import sqlite3
import sys
from pathlib import Path

import pytest

from pumice.system.folders import user_places

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="These are Linux's conventions")

FLATPAK = ".var/app/com.visualstudio.code"
APPS = {
    "classic snap": {"XDG_DATA_HOME": "snap/code/182/.local/share"},
    "snap with its own home": {"HOME": "snap/code/182"},
    "flatpak": {f"XDG_{name.upper()}_HOME": f"{FLATPAK}/{name}" for name in ("data", "config")},
}


@pytest.fixture
def user(shop, monkeypatch):
    monkeypatch.delenv("PUMICE_HOME")
    (Path.home() / "snap/code/182").mkdir(parents=True)
    (Path.home() / "snap/code/current").symlink_to("182")
    return Path.home()


@pytest.fixture(params=APPS)
def app(request, user):
    return {name: str(user / path) for name, path in APPS[request.param].items()}


def told(pumice_process, **options):
    return sorted(hit["body"] for hit in pumice_process.json("list", **options)["results"])


def save_in_the_apps_folder(pumice_process, app):
    data = app.get("XDG_DATA_HOME") or f"{app['HOME']}/.local/share"
    pumice_process.json("remember", "From the editor.", env={"PUMICE_HOME": f"{data}/pumice"})
    return Path(data, "pumice/vault")


def test_an_editors_terminal_shares_the_vault_and_the_settings(pumice_process, user, app):
    pumice_process.json("remember", "From the editor.", env=app)
    pumice_process.json("config", "set", "author", "Dana", env=app)
    pumice_process.json("remember", "From outside.")

    assert told(pumice_process, env=app) == ["From outside.", "From the editor."]
    assert pumice_process.json("status")["vault"] == str(user / ".local/share/pumice/vault")
    assert "Dana" in (user / ".config/pumice/config.toml").read_text(encoding="utf-8")


def test_a_vault_in_an_apps_folder_is_found_from_everywhere(pumice_process, user, app):
    save_in_the_apps_folder(pumice_process, app)
    pumice_process.json("remember", "From outside.")

    assert told(pumice_process, env=app) == ["From outside.", "From the editor."]
    assert not (user / ".local/share/pumice/vault").exists()


def test_of_two_vaults_each_stays_in_use_and_status_names_the_other(pumice_process, user, app):
    pumice_process.json("remember", "From outside.")
    private = save_in_the_apps_folder(pumice_process, app)

    assert told(pumice_process, env=app) == ["From the editor."]
    assert told(pumice_process) == ["From outside."]
    for options in ({}, {"env": app}):
        assert pumice_process.json("list", **options)["withheld"] == []
        [line] = pumice_process.json("status", **options)["diagnostics"]
        assert f"Move the notes in {private} into {user}/.local/share/pumice/vault" in line

    shutil.copytree(private, user / ".local/share/pumice/vault", dirs_exist_ok=True)
    shutil.rmtree(private)
    assert told(pumice_process, env=app) == ["From outside.", "From the editor."]
    assert pumice_process.json("status", env=app)["diagnostics"] == []


def test_the_users_own_data_folder_holds_inside_an_app_too(user, monkeypatch):
    (user / "snap/code/182/.local/share/pumice/vault").mkdir(parents=True)
    monkeypatch.setenv("XDG_DATA_HOME", str(user / "data"))
    outside = user_places()
    monkeypatch.setenv("HOST_XDG_DATA_HOME", str(user / "data"))
    monkeypatch.setenv("XDG_DATA_HOME", str(user / FLATPAK / "data"))

    assert user_places() == outside
    assert outside[1] == str(user / "data/pumice/vault")


@pytest.mark.parametrize(
    "earlier",
    [None, "pumice", "Packages/Python.3.12/LocalCache/Local/pumice"],
)
def test_windows_starts_outside_appdata_and_keeps_what_is_there(user, monkeypatch, earlier):
    expected = user / "Local" / earlier if earlier else user / ".local/share/pumice"
    if earlier:
        (expected / "vault").mkdir(parents=True)
    with monkeypatch.context() as patch:
        patch.setenv("LOCALAPPDATA", str(user / "Local"))
        patch.setattr(sys, "platform", "win32")
        config, vault, *_ = user_places()

    assert (config, vault) == (str(expected / "config.toml"), str(expected / "vault"))


@pytest.mark.parametrize("command", [["remember", "Cents."], ["inbox", "add", "Call Dana."]])
@pytest.mark.parametrize("number", [errno.EROFS, errno.EPERM, errno.EACCES, None])
def test_a_write_that_a_sandbox_refuses_points_to_the_mcp_tools(
    pumice, shop, monkeypatch, command, number
):
    def refuse(*_, **__):
        if number is None:
            raise sqlite3.OperationalError("unable to open database file")
        raise OSError(number, os.strerror(number))

    pumice.json("remember", "Deploy on Mondays.")
    monkeypatch.setattr(*((os, "fsync") if number else (sqlite3, "connect")), refuse)

    line = pumice.refusal(*command)

    assert "MCP tools" in line and "PUMICE_HOME" not in line
