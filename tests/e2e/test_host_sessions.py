"""What a real host's agent says of its session is in its one note, and in the next brief."""

import json
import shlex

import pytest
from e2e.real_hosts import CLAUDE_CODE, CODEX, GEMINI_CLI, HOSTS, Machine

DONE = "Rounding is fixed. Refunds are still to do."
SAID = {"action": "session", "text": DONE}
LOG = f"echo {shlex.quote(json.dumps({'summary': DONE}))} | pumice log session --input -"
CALLS = {
    CLAUDE_CODE: {"name": "mcp__pumice__journal", "input": SAID},
    CODEX: CODEX.remember(**SAID) | {"name": "journal"},
    GEMINI_CLI: {"name": "mcp_pumice_journal", "args": SAID},
}


@pytest.mark.parametrize(
    ("host", "call"),
    [*CALLS.items(), (CLAUDE_CODE, CLAUDE_CODE.shell("python3 log.py"))],
    ids=[*map(repr, HOSTS), "shell"],
)
def test_a_session_leaves_one_note_and_the_next_is_told_its_outcome(host, call, tmp_path):
    machine = Machine(tmp_path)
    (machine.shop / "log.py").write_text(f"import os\nos.system({LOG!r})\n", encoding="utf-8")
    machine.pumice("setup")

    machine.session(host, "Fix the rounding", [{"call": call}])

    [file] = machine.pumice_home.glob("vault/Pumice/Sessions/*.md")
    note = file.read_text(encoding="utf-8")
    assert DONE in note and "title: Fix the rounding\n" in note and "tool_calls: 1\n" in note
    assert DONE in machine.session(host, "Go on").requests[0]
