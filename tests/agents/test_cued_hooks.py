import json
import subprocess
import sys

import pytest
from agent_machine import HOOK, Agent
from memory_support import holders

import pumice

RULE = "Dependencies go through uv."
NAMES = ("alpha", "bravo", "charlie", "delta", "echo", "foxtrot", "golf", "hotel")
SHELLS = {
    "claude-code": lambda output: (
        "PostToolUse",
        {"tool_name": "Bash", "tool_response": {"stdout": output}},
    ),
    "codex": lambda output: ("PostToolUse", {"tool_name": "Bash", "tool_response": output}),
    "gemini-cli": lambda output: (
        "AfterTool",
        {"tool_name": "run_shell_command", "tool_response": {"llmContent": f"Output: {output}"}},
    ),
    "cursor": lambda output: (
        "postToolUse",
        {"tool_name": "Shell", "tool_output": json.dumps({"exitCode": 0, "stdout": output})},
    ),
}


@pytest.fixture
def memory(shop):
    return pumice.Memory(shop.root)


@pytest.fixture
def agent(shop):
    return Agent(shop)


@pytest.fixture
def functions(shop, memory):
    """A file of eight functions, each of ten lines and with a memory."""
    bodies = (
        f"def {name}():\n    pass\n\n\n\n    return {n}00\n\n\n\n\n"
        for n, name in enumerate(NAMES, 1)
    )
    shop.write("many.py", "".join(bodies))
    shop.commit()
    for n, name in enumerate(NAMES, 1):
        memory.remember(f"Mind {name}.", evidence=[("many.py", f"return {n}00")])


def run(agent, command, output=""):
    event, fields = SHELLS[agent.host](output)
    return agent.fire(event, tool_input={"command": command}, **fields)


def minded(context):
    return sorted((name for name in NAMES if f"Mind {name}" in context), key=context.index)


@pytest.mark.parametrize("host", SHELLS)
def test_a_literal_cue_fires_once_on_a_command_or_its_output(shop, memory, host):
    memory.remember(RULE, when=["`pip install`", "add a zebra"])
    memory.remember("That warning means an old lock file.", when="`is deprecated`")
    agent = Agent(shop, host)
    assert run(agent, "npm install", "add a zebra") == ""

    context = run(agent, "pip  install x")

    assert RULE in context and "zebra" not in context and "pip install" not in context
    assert run(agent, "pip install y") == ""
    assert "old lock file" in run(agent, "make", "warning: left-pad is deprecated\n")


def test_a_cue_fires_although_the_brief_had_the_memory(agent, memory):
    memory.remember(RULE, kind="convention", when="`pip install`")
    assert RULE in agent.start()

    assert agent.run("pip install x", "Exit code 1\nno network").count(RULE) == 1
    assert agent.run("pip install x") == ""


def test_cursor_is_told_of_a_failed_command_at_the_next_tool(shop, memory):
    memory.remember(RULE, when="`pip install`")
    cursor = Agent(shop, "cursor")
    cursor.fire("postToolUseFailure", tool_name="Shell", tool_input={"command": "pip install x"})

    assert run(cursor, "pip install x").count(RULE) == 1
    assert run(cursor, "pip install x") == ""


def test_a_cue_fires_on_an_added_line_and_not_on_one_that_was_there(agent, memory, shop):
    memory.remember("Times carry a zone.", when="`datetime.utcnow(`")
    shop.write("clock.py", "a = datetime.utcnow()\nb = datetime.now()\nc = 1\n")

    assert agent.edit("c = 1", "c = 2", "clock.py") == ""
    assert agent.edit("a = datetime.utcnow()\n", "", "clock.py") == ""
    assert "carry a zone" in agent.edit("now()", "utcnow()", "clock.py")


def test_a_cue_fires_on_a_file_that_a_patch_adds(shop, memory):
    memory.remember(RULE, when="`pip install`")
    shop.write("Dockerfile", "RUN pip install x\n")
    patch = {"command": "*** Begin Patch\n*** Add File: Dockerfile\n+RUN pip install x\n"}

    codex = Agent(shop, "codex")

    assert RULE in codex.fire("PostToolUse", tool_name="apply_patch", tool_input=patch)


def test_a_cue_does_not_bring_the_text_of_a_withheld_memory(agent, memory):
    memory.remember(RULE, title="Packages", when="`pip install`", expires="2020-01-01")

    assert RULE not in agent.run("pip install x")


def test_a_command_that_matches_no_cue_opens_nothing(agent, memory, shop):
    memory.remember(RULE, when="`pip install`", applies_to="*.toml")
    agent.run("ls")
    payload = {"hook_event_name": "PostToolUse", "session_id": "one", "tool_name": "Bash"}
    payload |= {"cwd": str(shop.root), "tool_input": {"command": "npm install ./money.py"}}
    command = [sys.executable, "-X", "importtime", *HOOK[1:], "claude-code"]

    imports = subprocess.run(command, input=json.dumps(payload), capture_output=True, text=True)

    assert "pumice.agents.hooks.precheck" in imports.stderr and "sqlite3" not in imports.stderr


def test_forgetting_leaves_no_cue_with_the_hooks(agent, memory, home):
    saved = memory.remember(RULE, when="`zebra install`", applies_to="okapi/*")
    assert RULE in agent.run("zebra install x")

    memory.forget(saved.id)

    assert holders(home, "zebra") == holders(home, "okapi") == []


@pytest.mark.parametrize("how", ["read", "edit", "shell"])
def test_a_glob_brings_a_memory_with_its_files(agent, memory, shop, how):
    memory.remember("Migrations can be undone.", applies_to="migrations/*.sql")
    shop.write("query.sql", "select 1")
    assert agent.read("query.sql") == ""
    shop.write("migrations/1.sql", "drop table a")

    context = {
        "read": lambda: agent.read("migrations/1.sql"),
        "edit": lambda: agent.edit("drop", "create", "migrations/1.sql"),
        "shell": lambda: run(agent, "make migration", "Created migrations/1.sql\n"),
    }[how]()

    assert "can be undone" in context


def test_a_whole_file_gives_four_memories_and_says_that_there_are_more(agent, functions):
    context = agent.read("many.py")

    assert len(minded(context)) == 4 and "`recall`" in context
    assert agent.read("many.py") == ""


def test_a_file_brings_the_prompts_best_memory_from_its_folder(agent, memory, shop, functions):
    for name in ("mail/send.py", "mail/new.py", "mail/other.py", "web/page.py"):
        shop.write(name, "x = 1\n")
    memory.remember("Newsletters go out in batches of fifty.", anchors=["mail/send.py"])
    assert agent.read("mail/new.py") == ""
    assert "Newsletters" not in agent.prompt("make golf return fifty")
    assert agent.read("web/page.py") == ""

    assert "batches of fifty" in agent.read("mail/new.py")
    assert agent.read("mail/other.py") == ""


def test_a_files_memories_are_chosen_by_the_prompt(agent, functions):
    context = agent.prompt("tidy up golf, and perhaps delta, before the release on Friday")

    assert {"golf", "delta"} <= set(minded(context + agent.read("many.py")))


@pytest.mark.parametrize(
    ("host", "event", "tool", "arguments"),
    [
        ("claude-code", "PostToolUse", "Read", {"offset": 61, "limit": 9}),
        ("cursor", "postToolUse", "Read", {"offset": 61, "limit": 9}),
        ("gemini-cli", "AfterTool", "read_file", {"start_line": 61, "end_line": 69}),
        ("codex", "PostToolUse", "Bash", {"command": "nl -ba many.py | sed -n '61,69p'"}),
    ],
)
def test_reading_some_lines_gives_their_memory_first(shop, functions, host, event, tool, arguments):
    arguments = {"file_path": "many.py", **arguments}

    given = minded(Agent(shop, host).fire(event, tool_name=tool, tool_input=arguments))

    assert given[0] == "golf" and len(given) == 3


def test_an_edit_gives_the_memory_of_its_function_first(agent, functions):
    given = minded(agent.edit("def foxtrot():", "def foxtrot(x=1):", "many.py"))

    assert given[0] == "foxtrot" and len(given) == 3
