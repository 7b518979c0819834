"""The plugin, its marketplace and the extension, as the real hosts take them."""

import sys

import pytest
from e2e.real_hosts import CHECKOUT, CLAUDE_CODE, CODEX, GEMINI_CLI, HOSTS, Machine
from e2e.scripted_model import ANSWER

from pumice.agents.hooks import log

PLUGIN, EXTENSION = CHECKOUT / "plugins" / "pumice", CHECKOUT / "plugins" / "gemini"
MARKETPLACE = ("plugin", "marketplace", "add", CHECKOUT)
INSTALLATION = {
    CLAUDE_CODE: [MARKETPLACE, ("plugin", "install", "pumice@pumice")],
    CODEX: [MARKETPLACE, ("plugin", "add", "pumice@pumice")],
    GEMINI_CLI: [("extensions", "install", "--consent", EXTENSION)],
}
CENTS = "Prices are stored as integer cents, because floats drift when summed."
GRAMS = "Weights are whole grams."


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


@pytest.mark.parametrize("folder", [CHECKOUT, PLUGIN], ids=["marketplace", "plugin"])
def test_claude_codes_validator_accepts_the_manifest(folder, machine):
    assert "passed" in machine.host(CLAUDE_CODE, "plugin", "validate", "--strict", folder).output


def test_geminis_validator_accepts_the_extension(machine):
    assert "successfully" in machine.host(GEMINI_CLI, "extensions", "validate", EXTENSION).output


@pytest.mark.parametrize("host", HOSTS, ids=repr)
def test_an_installed_plugin_recalls_for_a_prompt_and_saves(host, machine):
    for command in INSTALLATION[host]:
        machine.host(host, *command)
    machine.pumice("setup")
    # A brief with no room leaves the memory to the prompt's hook.
    machine.pumice("config", "set", "brief.budget", "200")
    machine.pumice("remember", CENTS, "--title", "Money")
    server = {"server": "plugin_pumice_pumice"} if host is CLAUDE_CODE else {}
    save = {"call": host.remember(text=GRAMS, **server)}

    session = machine.session(host, "add a discount to the prices that we store in cents", [save])

    entries = log.recent(str(machine.pumice_home / "state"), 100)
    [reason] = [item["why"] for entry in entries for item in entry["injected"]]
    assert session.arrivals(CENTS) == [0] and "matches the prompt" in reason
    assert [entry["event"] for entry in entries].count("SessionStart") == 1
    assert GRAMS in [hit["body"] for hit in machine.pumice("list")["results"]]


def test_codex_can_be_asked_what_was_learned_with_no_server_in_its_settings(machine):
    machine.put_on_path(CODEX)
    program = (
        "import pathlib; from pumice.agents.learning.models import ask_host;"
        "print('Said:', ask_host('codex', '', 'Anything?', pathlib.Path('learning')))"
    )

    asked = machine.run(sys.executable, "-c", program, variables=CODEX.environment)

    assert f"Said: {ANSWER}" in asked.output
