import json
import os
import subprocess
import time

import pytest
from agent_machine import CENTS, HOOK, PROMPT

PARSERS = {"tree_sitter", "pygments", "pumice.code.quotes.rules", "pumice.code.quotes.document"}
HEAVY = {"yaml", "msgspec", "mcp", "pyromark", *PARSERS}
PROFILING = {"PYTHONPROFILEIMPORTTIME": "1"}


def modules_in(profile):
    return {line.split("|")[-1].strip() for line in profile.splitlines()}


def imported(pumice_process, *arguments):
    done = pumice_process(*arguments, env=PROFILING)
    assert done.status == 0
    return modules_in(done.err), done.out


@pytest.mark.parametrize(
    ("tie", "parser"),
    [
        (("--anchor", "money.py::to_cents"), "tree_sitter"),
        (("--evidence", "money.py", "def to_cents"), "pygments"),
    ],
)
def test_a_recall_and_a_prompt_hook_on_a_warm_cache_import_nothing_heavy(
    pumice, pumice_process, shop, home, tie, parser
):
    saving, _ = imported(pumice_process, "remember", CENTS, *tie)
    # A file that has only just been written is not trusted to be unchanged.
    for path in [*(home / "vault").rglob("*"), shop.root / "money.py"]:
        os.utime(path, (time.time() - 60,) * 2)
    pumice.json("recall", "cents")
    event = {"hook_event_name": "UserPromptSubmit", "prompt": PROMPT, "cwd": str(shop.root)}

    recalling, answer = imported(pumice_process, "recall", "cents")
    hook = subprocess.run(
        [*HOOK, "claude-code"],
        input=json.dumps(event),
        env=os.environ | PROFILING,
        capture_output=True,
        text=True,
    )

    assert parser in saving
    assert CENTS in answer and "money.py" in answer and CENTS in hook.stdout
    assert not (recalling | modules_in(hook.stderr)) & HEAVY
