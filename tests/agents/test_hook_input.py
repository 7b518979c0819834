"""Every host's every event, with values that no host would send."""

import json
import random
import time
from importlib import import_module
from pathlib import Path

import pytest
from agent_machine import CENTS, PROMPT, context_in, mangled, run_hook

import pumice
from pumice.agents import install
from pumice.agents.events import Reaction
from pumice.agents.hook import HOSTS
from pumice.agents.hooks.dispatch import react
from pumice.agents.hosts.cursor import payloads

TOOLS = {
    "claude-code": ["Read", "Edit", "Bash"],
    "codex": ["Bash", "apply_patch"],
    "gemini-cli": ["read_file", "replace", "run_shell_command"],
    "cursor": ["Read", "Write", "Shell"],
}
PATCH = "*** Update File: money.py\n*** Move to: cash.py\n@@\n-a\n\n+b\n*** End Patch"


@pytest.fixture(autouse=True)
def memories(shop, monkeypatch):
    monkeypatch.chdir(shop.root)
    memory = pumice.Memory(shop.root)
    memory.remember(CENTS, anchors=["money.py::to_cents"])
    memory.remember("'database is locked' means a leak.", kind="pitfall", anchors=["money.py"])
    shop.edit("money.py", "return cents", "return str(cents)")


def payload_for(host, event, root, chance):
    sample = Path(__file__).with_name("transcripts") / f"{host}.jsonl"
    arguments = {"file_path": "money.py", "old_string": "cents", "new_string": "str(cents)"}
    arguments["command"] = chance.choice(["cd . && cat money.py", "touch a; pytest", PATCH])
    failure = "Error: database is locked"
    result = {"llmContent": f"Output: {failure}\nExit Code: 1", "originalFile": "x = 1"}
    fields = {
        **dict.fromkeys(("session_id", "conversation_id"), str(chance.randrange(9))),
        **dict.fromkeys(("error", "error_message"), failure),
        "cwd": root,
        "workspace_roots": [root],
        "transcript_path": str(sample),
        "source": chance.choice(["startup", "resume", "compact"]),
        "model": "m",
        "prompt": PROMPT,
        "tool_name": chance.choice(TOOLS[host]),
        "tool_use_id": "call",
        "tool_input": arguments,
        "tool_response": chance.choice([result, failure]),
        "tool_output": json.dumps({"exitCode": chance.randrange(2), "stdout": failure}),
    }
    return {key: mangled(value, chance, 0.15) for key, value in fields.items()} | {
        "hook_event_name": event
    }


@pytest.mark.parametrize("host", HOSTS)
def test_no_odd_value_raises_or_spoils_the_answer(host, shop):
    module, chance = (
        import_module(f"pumice.agents.hosts.{host.replace('-', '_')}.payloads"),
        random.Random(3),
    )
    contexts = []
    for name in [*install.HOSTS[host].hooks.events] * 15:
        payload = payload_for(host, name, str(shop.root), chance)
        event = module.event(payload | {"cwd": str(shop.root), "workspace_roots": [str(shop.root)]})

        reaction = react(event, time.monotonic() + 60, Reaction())

        contexts.append(context_in(module.answer(event, reaction.context, reaction.notice), name))
    assert CENTS in "".join(contexts)


@pytest.mark.parametrize("host", HOSTS)
def test_the_process_exits_0_with_a_valid_answer_or_none(host, shop):
    chance = random.Random(4)
    for name in install.HOSTS[host].hooks.events:
        payload = payload_for(host, name, str(shop.root), chance) | {"transcript_path": None}
        payload["cwd"] = mangled(payload["cwd"], chance, 0.5)

        context_in(run_hook([host], json.dumps(payload).encode(), shop.root), name)


def test_cursors_spelling_of_a_windows_path_is_understood():
    payload = {"hook_event_name": "postToolUse", "workspace_roots": ["/c:/my shop"]}
    payload |= {"tool_name": "Read", "tool_input": {"path": "/c:/my shop/a.py"}}

    event = payloads.event(payload)

    assert (event.cwd, event.read) == ("c:/my shop", ("c:/my shop/a.py",))
