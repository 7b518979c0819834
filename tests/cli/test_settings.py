import pytest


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
    assert 'author = "Zoë"  # me\r\n'.encode() in (home / "config.toml").read_bytes()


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
