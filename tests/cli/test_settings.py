import sqlite3
import subprocess
from contextlib import closing

import pytest
from support import PUMICE


def value(pumice, *arguments):
    return pumice.json("config", "get", *arguments)["value"]


def write_config(home, text):
    home.mkdir()
    (home / "config.toml").write_bytes(text.encode())


def test_a_projects_own_value_wins_there_until_it_is_unset(pumice, tmp_path):
    pumice.json("config", "set", "recall.limit", 3)
    assert value(pumice, "recall.limit", "--project") is None

    pumice.json("config", "set", "recall.limit", 5, "--project")
    assert value(pumice, "recall.limit") == 5
    assert value(pumice, "recall.limit", "-C", tmp_path / "user") == 3
    assert pumice.json("config", "list", "--project") == {"recall.limit": 5}
    assert "has its own" in pumice("config", "set", "recall.limit", 4).err

    pumice.json("config", "unset", "recall.limit", "--project")
    assert pumice.json("config", "list")["recall.limit"] == 4


@pytest.mark.parametrize(
    "table", ["", "projects = {}\r\n", "recall.budget = 900\r\n", "[recall]\r\nbudget = 900\r\n"]
)
def test_setting_a_value_keeps_what_a_person_wrote(pumice, home, table):
    write_config(home, f'\ufeffauthor = "Zoë"  # me\r\n{table}')

    pumice.json("config", "set", "recall.limit", 3)
    pumice.json("config", "set", "brief.budget", 800, "--project")

    assert (value(pumice, "recall.limit"), value(pumice, "brief.budget")) == (3, 800)
    saved = (home / "config.toml").read_bytes()
    assert saved.startswith('\ufeffauthor = "Zoë"  # me\r\n'.encode())
    assert saved.count(b"\n") == saved.count(b"\r\n")


@pytest.mark.parametrize(
    "arguments", [("nope", "1"), ("recall.limit", "0"), ("recall.limit", "x"), ("author", "\udcff")]
)
def test_a_bad_setting_is_refused(pumice, home, arguments):
    pumice.refusal("config", "set", *arguments)
    assert not (home / "config.toml").exists()


def test_a_broken_config_is_left_alone_and_does_not_stop_recall(pumice, home):
    write_config(home, "author = ")

    assert "not valid TOML" in pumice.refusal("config", "set", "author", "Someone")
    assert "config.toml" in pumice.json("recall")["diagnostics"][0]
    assert (home / "config.toml").read_bytes() == b"author = "


def test_naming_the_project_keeps_its_memories(pumice):
    pumice.json("remember", "Deploy on weekdays.")

    pumice.json("project", "set-id", "acme/crm")

    assert "acme/crm, because it was set" in pumice("project", "show").out
    assert len(pumice.json("list")["results"]) == 1


def test_simultaneous_changes_are_all_kept(pumice):
    wanted = {"brief.budget": 900, "recall.budget": 800, "recall.limit": 7, "learning_daily_cap": 6}
    lines = [["config", "set", name, str(number)] for name, number in wanted.items()]

    running = [subprocess.Popen([*PUMICE, *line]) for line in [*lines, ["project", "set-id", "a"]]]

    assert [process.wait(120) for process in running] == [0] * 5
    assert pumice.json("config", "list").items() >= wanted.items()
    assert pumice.json("project", "show")["id"] == "a"


@pytest.mark.parametrize("line", [["config", "set", "author", "A"], ["project", "set-id", "a"]])
def test_a_change_is_written_under_the_write_lock(pumice, home, monkeypatch, line):
    written = []

    def write(file, data):
        other = sqlite3.connect(home / "state" / "write.lock", timeout=0)
        with closing(other), pytest.raises(sqlite3.OperationalError, match="locked"):
            other.execute("BEGIN IMMEDIATE")
        written.append(file)

    monkeypatch.setattr("pumice.system.config.write_file", write)
    pumice.json(*line)

    assert written == [home / "config.toml"]


def test_a_misspelt_setting_is_pointed_out(pumice, home):
    write_config(home, '"recall.limit" = 3\nauthor = "A"\n[brief]\nbugdet = 1\n')
    pumice.json("project", "set-id", "acme/crm")

    warnings = pumice("config", "list").err.splitlines()

    assert [line.split(" has ")[1].split(",")[0] for line in warnings] == [
        '"recall.limit"',
        "brief.bugdet",
    ]
    assert pumice.refusal("config", "get", "limit").endswith("Use recall.limit.\n")


@pytest.mark.parametrize(
    "text",
    ["a = " + "[" * 5000, "a = " + "9" * 5000, "#" * 2**21],
    ids=["nested", "long number", "huge"],
)
def test_an_absurd_config_costs_a_diagnostic(pumice, home, text):
    write_config(home, text)

    assert "config.toml" in pumice.json("recall")["diagnostics"][0]
