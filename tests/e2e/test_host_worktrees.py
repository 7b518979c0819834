"""Claude Code moves to a worktree, and leaves its MCP servers in the main checkout."""

import json

import pytest
from e2e.real_hosts import CHECKOUT, CLAUDE_CODE, Machine

OLD, NEW = "A coupon can be used once only.", "Two coupons may be stacked."
RECALL = {"name": "mcp__pumice__recall", "input": {"query": "coupon used once"}}
WORK = [
    CLAUDE_CODE.shell("python3 stack.py"),
    RECALL,
    CLAUDE_CODE.remember(text=NEW, anchors=["prices.py::limit"]),
]
STACKED = "def limit():\n    return 2\n"


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path)
    (machine.shop / "prices.py").write_text("def limit():\n    return 1\n", encoding="utf-8")
    script = f"open('prices.py', 'w').write({STACKED!r})\n"
    (machine.shop / "stack.py").write_text(script, encoding="utf-8")
    machine.run("git", "add", ".")
    machine.run("git", "-c", "user.name=Dana", "-c", "user.email=d@example.com", "commit", "-m1")
    machine.pumice("remember", OLD, "--anchor", "prices.py::limit")
    machine.pumice("setup")
    return machine


def play(machine, calls):
    return machine.session(CLAUDE_CODE, "Go on", [{"call": call} for call in calls])


def served(machine):
    return [hit["body"] for hit in machine.pumice("list")["results"]]


def assert_the_new_memory_waits_for_the_merge(machine):
    assert served(machine) == [OLD]
    (machine.shop / "prices.py").write_text(STACKED, encoding="utf-8")
    assert served(machine) == [NEW]


@pytest.mark.parametrize("hooks", [True, False], ids=["with hooks", "by roots alone"])
def test_the_tools_follow_a_session_into_its_worktree(machine, hooks):
    file = machine.home / ".claude/settings.json"
    settings = json.loads(file.read_bytes()) | {"disableAllHooks": not hooks}
    file.write_text(json.dumps(settings), encoding="utf-8")

    run = play(machine, [{"name": "EnterWorktree", "input": {"name": "task"}}, *WORK])

    assert 3 in run.arrivals("withheld (source-changed")
    assert_the_new_memory_waits_for_the_merge(machine)


def test_a_session_note_names_a_file_as_its_worktree_does(machine):
    machine.run("git", "worktree", "add", "task")

    play(machine, [CLAUDE_CODE.read(machine.shop / "task/prices.py")])

    [note] = machine.pumice_home.glob("vault/Pumice/Sessions/*.md")
    text = note.read_text(encoding="utf-8")
    assert "prices.py" in text and "task/" not in text


@pytest.mark.parametrize("server", ["pumice", "plugin_pumice_pumice"])
def test_a_subagents_calls_are_about_its_worktree_and_its_parents_are_not(machine, server):
    if server != "pumice":
        machine.pumice("setup", "--remove")
        machine.host(CLAUDE_CODE, "plugin", "marketplace", "add", CHECKOUT)
        machine.host(CLAUDE_CODE, "plugin", "install", "pumice@pumice")
        machine.pumice("setup")
    task = {"description": "Stack coupons", "prompt": "Go on", "subagent_type": "general-purpose"}
    task |= {"isolation": "worktree", "run_in_background": False}
    calls = json.dumps([{"name": "Agent", "input": task}, *WORK, "Done.", RECALL])

    run = play(machine, json.loads(calls.replace("mcp__pumice__", f"mcp__{server}__")))

    assert 3 in run.arrivals("withheld (source-changed")
    assert run.requests[-1].count(OLD) > run.requests[-2].count(OLD)
    assert_the_new_memory_waits_for_the_merge(machine)
