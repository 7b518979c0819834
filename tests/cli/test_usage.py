import click
import pytest
from support import snapshot

from pumice.cli.main import pumice as root

READ_ONLY = {
    *("recall", "brief", "list", "show", "search", "read", "status", "doctor", "completion"),
    *("inbox list", "project show", "config get", "config list", "token list"),
    *("ui", "mcp", "serve", "demo"),
}


def commands(group=root, lead=""):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from commands(command, f"{name} ")
        else:
            yield lead + name, command


def test_every_command_takes_json_and_every_writing_one_dry_run():
    flags = {name: {o for p in command.params for o in p.opts} for name, command in commands()}

    assert all({"--json", "-C"} <= options for options in flags.values())
    assert {name for name, options in flags.items() if "--dry-run" not in options} == READ_ONLY


@pytest.mark.parametrize("place", range(4))
def test_json_and_dash_c_stand_anywhere(pumice, tmp_path, place):
    pumice.json("-C", tmp_path / "user", "config", "set", "author", "Elsewhere", "--project")
    words = ["config", "get", "author"]

    done = pumice(*words[:place], "--json", "-C", "..", "-C", "user", *words[place:])

    assert done.json["value"] == "Elsewhere"


def test_a_tilde_that_no_shell_expanded_is_the_home_folder(pumice, tmp_path):
    (tmp_path / "user" / "in.json").write_bytes(b'{"body": "Tabs."}')

    pumice.json("-C", "..", "remember", "--input=~/in.json", "-C", "~")

    assert len(pumice.json("-C", tmp_path / "user", "list")["results"]) == 1


@pytest.mark.parametrize("group", ["", "config", "inbox", "log", "note", "project", "token"])
def test_help_cuts_no_summary_short(pumice, group):
    done = pumice("help", *group.split())

    assert (done.status, done.out) == (0, pumice(*group.split(), "--help").out)
    assert not [line for line in done.out.splitlines()[1:] if line.endswith("...")]


WRITTEN = {"path", "file"}
ANSWERS = {
    "init --name Someone": set(),
    "handoff --title T --summary S --next-step N": {"id", "publication", *WRITTEN},
    "home": WRITTEN,
    "log session --input session.json": WRITTEN,
    "log daily": WRITTEN,
    "report weekly": WRITTEN,
    "inbox add Thought": {"id"},
    "note new concept Backpressure": WRITTEN,
    "project track Website": WRITTEN,
    "scope Billing": set(),
    "health": WRITTEN,
    "import adr .": {"imported", "unchanged", "skipped"},
    "export ../exported": set(),
    "connect ../team": set(),
    "token create --read-only": {"token"},
    "setup --host codex": set(),
}


@pytest.mark.parametrize("line", ANSWERS)
def test_a_dry_run_answers_like_the_real_one_and_writes_nothing(pumice, shop, tmp_path, line):
    (tmp_path / "team").mkdir()
    shop.write("session.json", '{"agent_type": "codex", "goal": "Fix the login"}')
    shop.write(
        "docs/adr/0001-cents.md", "# Use cents\n\n## Status\n\nAccepted\n\n## Decision\n\nYes."
    )
    pumice.json("remember", "Deploy on weekdays.")
    before = snapshot(tmp_path)

    planned = pumice.json(*line.split(), "--dry-run")
    assert snapshot(tmp_path) == before
    done = pumice.json(*line.split())

    assert planned.keys() == done.keys() >= ANSWERS[line]
    assert snapshot(tmp_path) != before
