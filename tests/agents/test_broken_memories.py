"""What an agent hears of the memories that its edits break, and when its checks pass."""

import json

import pytest
from agent_machine import CENTS, PROMPT, Agent

import pumice

PIPED = "pytest -q 2>&1 | tail -5"


@pytest.fixture
def memory(shop):
    shop.write("money.py", "def to_cents(x):\n    return x * 100\n")
    shop.write("other.py", "LIMIT = 3\n")
    shop.commit()
    return pumice.Memory(shop.root)


@pytest.fixture
def saved(memory):
    return memory.remember(CENTS, title="Money", anchors=["money.py::to_cents"])


@pytest.fixture
def agent(shop):
    return Agent(shop)


def shell(agent, command, output=""):
    """Report a command that exited with 0, as the agent's host does."""
    event, tool, result = {
        "claude-code": ("PostToolUse", "Bash", {"tool_response": {"stdout": output}}),
        "codex": ("PostToolUse", "Bash", {"tool_response": output}),
        "gemini-cli": (
            "AfterTool",
            "run_shell_command",
            {"tool_response": {"llmContent": f"Output: {output}\nProcess Group PGID: 7"}},
        ),
        "cursor": (
            "postToolUse",
            "Shell",
            {"tool_output": json.dumps({"exitCode": 0, "output": output})},
        ),
    }[agent.host]
    return agent.fire(event, tool_name=tool, tool_input={"command": command}, **result)


def sed(agent, old, new):
    agent.repo.edit("money.py", old, new)
    return shell(agent, f"sed -i s/{old}/{new}/ money.py")


@pytest.mark.parametrize("edit", [Agent.edit, sed])
def test_each_break_is_reported_and_no_edit_in_between(agent, memory, saved, shop, edit):
    agent.start()
    assert CENTS in edit(agent, "100", "101")
    assert edit(agent, "101", "102") == ""

    edit(agent, "102", "100")
    assert CENTS in edit(agent, "100", "101")

    shop.git("checkout", "money.py")
    agent.run("git checkout money.py")
    assert CENTS in edit(agent, "100", "103")

    memory.confirm(saved.id)
    assert CENTS in edit(agent, "103", "104")
    assert edit(agent, "104", "105") == ""

    memory.revise(saved.id, "Prices have a surcharge.")
    assert "surcharge" in edit(agent, "105", "106")


def test_a_memory_stale_at_the_start_is_reported_once_confirmed(agent, memory, saved, shop):
    shop.edit("money.py", "100", "101")
    agent.start()
    memory.confirm(saved.id)

    assert CENTS in sed(agent, "101", "102")


def test_a_persons_harmless_save_does_not_hide_the_agents_break(agent, saved, shop):
    agent.start()
    shop.edit("money.py", "def ", "# Money\ndef ")
    agent.prompt("go on")

    assert CENTS in sed(agent, "100", "101")


def test_one_patch_that_breaks_two_files_of_a_memory_reports_it(shop, memory):
    memory.remember(CENTS, evidence=[("money.py", "return x * 100"), ("other.py", "LIMIT = 3")])
    shop.edit("money.py", "100", "10")
    shop.edit("other.py", "3", "4")
    patch = (
        "*** Update File: money.py\n-    return x * 100\n+    return x * 10\n"
        "*** Update File: other.py\n-LIMIT = 3\n+LIMIT = 4"
    )

    said = Agent(shop, "codex").fire(
        "PostToolUse", tool_name="apply_patch", tool_input={"command": patch}
    )

    assert said.count(CENTS) == 1 and "undoing" in said


@pytest.mark.parametrize("command", ["npm install", "python money.py", "sed -i s/3/4/ other.py"])
def test_a_change_that_may_be_a_persons_is_only_named(agent, saved, shop, command):
    agent.start()
    shop.edit("money.py", "100", "101")

    said = agent.run(command)

    assert saved.id in said and CENTS not in said
    assert "undo" not in said and "your edit" not in said
    assert sed(agent, "101", "102") == ""
    assert saved.id not in agent.run("pytest")


@pytest.mark.parametrize("host", ["claude-code", "codex", "gemini-cli", "cursor"])
def test_a_piped_check_brings_a_pitfall_or_one_reminder(shop, memory, saved, host):
    memory.remember("'database is locked' in tests means a leaked connection.", kind="pitfall")
    agent = Agent(shop, host)
    shell(agent, "ls")
    assert "undo" not in (broken := sed(agent, "100", "101")) and CENTS in broken

    failed = shell(agent, PIPED, "OperationalError: database is locked\n1 failed in 0.1s")
    assert "leaked connection" in failed and saved.id not in failed
    assert shell(agent, PIPED, "no tests ran in 0.1s") == ""

    passed = shell(agent, PIPED, "2 passed in 0.1s")
    assert saved.id in passed and "learned=true" in passed and CENTS not in passed
    assert shell(agent, PIPED, "2 passed in 0.1s") == ""


@pytest.mark.parametrize("is_settled", [False, True])
def test_the_reminder_is_of_what_is_unsettled_even_with_learning_off(
    agent, memory, saved, home, is_settled
):
    (home / "config.toml").write_text('learning = "off"\n')
    agent.edit("100", "101")
    if is_settled:
        memory.confirm(saved.id)

    assert (saved.id in agent.run("./scripts/test")) != is_settled


def test_a_type_checker_that_prints_nothing_has_passed_in_gemini(shop, saved):
    gemini = Agent(shop, "gemini-cli")
    shell(gemini, "ls")
    sed(gemini, "100", "101")

    assert saved.id in shell(gemini, "npx tsc | head", "(empty)")


def test_a_notification_brings_no_memory_and_starts_no_turn(agent, saved):
    agent.edit("3", "4", "other.py")
    assert "learned=true" in agent.run("pytest")

    assert agent.prompt(f"<task-notification>{PROMPT}</task-notification>\n{PROMPT}") == ""
    agent.edit("4", "5", "other.py")
    assert agent.run("pytest") == ""
    assert CENTS in agent.prompt(f"<system-reminder>Be brief.</system-reminder>{PROMPT}")


@pytest.mark.parametrize(
    "tie", [{"anchors": ["money.py"]}, {"evidence": [("money.py", "x * 100")]}]
)
@pytest.mark.parametrize(
    ("command", "is_own"),
    [
        ("sed -i 's/Money/Prices/g' money.py", False),
        ("cd . && perl -pi -e 's|\\bMoney|Prices|' money.py && pytest", False),
        ("sed -i -E 's/[0-9]+/101/' money.py", True),
        ("sed -i -e s/Money/Prices/ -e 2d money.py", True),
        ("sed -i 's/Money/Prices/;2d' money.py", True),
        ('sed -i "s/$old/$new/" money.py', True),
    ],
)
def test_a_substitution_is_not_blamed_for_lines_without_its_words(
    agent, memory, shop, tie, command, is_own
):
    saved = memory.remember(CENTS, title="Cents", **tie)
    agent.start()
    shop.edit("money.py", "100", "101")

    said = shell(agent, command)

    assert saved.id in said and (CENTS in said, "your edit" in said) == (is_own, is_own)


def test_a_report_says_that_a_memory_was_only_learned(agent, memory):
    memory.remember(CENTS, evidence=[("money.py", "x * 100")], learned=True)

    assert "It said (learned by an agent, not reviewed)" in agent.edit("100", "101")
