"""Each real host does a piece of work in one repository, and then each starts a new session."""

import json
from itertools import permutations
from typing import NamedTuple

import pytest
import yaml
from e2e.real_hosts import CLAUDE_CODE, CODEX, GEMINI_CLI, HOSTS, Machine
from e2e.scripted_model import ANSWER, INPUT_TOKENS, OUTPUT_TOKENS, SUMMARY

from pumice.agents.hooks import log

each_host = pytest.mark.parametrize("host", HOSTS, ids=repr)
CENTS = "Prices are integer cents, because floats drift."
WORD_ON_LEARNING = "Checks have passed after edits"
SAVE_LASTING, SAVE_DOOMED, SAVE_PITFALL, READ, RED, EDIT, GREEN, LEARN = range(1, 9)


class Task(NamedTuple):
    module: str
    error: str
    lasting: str
    doomed: str
    pitfall: str
    learned: str


TASKS = {
    CLAUDE_CODE: Task(
        "prices",
        "ledger is out of balance",
        CENTS,
        "A coupon can be used once only.",
        "'ledger is out of balance' means that a refund was rounded twice.",
        "Two coupons may be stacked, as marketing promised that.",
    ),
    CODEX: Task(
        "parcels",
        "carrier manifest rejected",
        "Weights are whole grams, as the depot's scales report them.",
        "An order ships in a single box.",
        "'carrier manifest rejected' means that a postcode has lost its zero.",
        "Bulky goods travel apart from fragile ones, to halve breakage.",
    ),
    GEMINI_CLI: Task(
        "accounts",
        "session cookie has expired",
        "Email addresses are compared in lower case.",
        "A customer gets one attempt at signing in.",
        "'session cookie has expired' means that the fake clock was left running.",
        "A second try at a password is free, since typos are common.",
    ),
}


def script(host, task, file):
    def remember(text, *symbols, **more):
        anchors = [f"{file.name}::{symbol}" for symbol in symbols]
        return host.remember(text=text, title=f"About {task.module}", anchors=anchors, **more)

    check = host.shell(f"python3 test_{file.name}")
    calls = [
        remember(task.lasting, "unit"),
        remember(task.doomed, evidence=[{"file": file.name, "quote": "return 1"}]),
        remember(task.pitfall, kind="pitfall"),
        host.read(file),
        check,
        host.edit(file, "    return 1", "    return 1 + 1"),
        check,
    ]
    learn = {"when": WORD_ON_LEARNING, "call": remember(task.learned, "limit", learned=True)}
    return [*({"call": call} for call in calls), learn]


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    machine = Machine(tmp_path_factory.mktemp("hosts"))
    for task in TASKS.values():
        code = "def unit():\n    return 'whole'\n\n\ndef limit():\n    return 1\n"
        test = f"from {task.module} import limit\n\nassert limit() == 2, {task.error!r}\n"
        (machine.shop / f"{task.module}.py").write_text(code, encoding="utf-8")
        (machine.shop / f"test_{task.module}.py").write_text(test, encoding="utf-8")
    machine.pumice("setup")
    return machine


@pytest.fixture(scope="module")
def work(machine):
    return {
        host: machine.session(
            host, f"Mend {task.module}", script(host, task, machine.shop / f"{task.module}.py")
        )
        for host, task in TASKS.items()
    }


@pytest.fixture(scope="module")
def next_day(machine, work):
    return {host: machine.session(host, "Where were we?") for host in HOSTS}


@pytest.mark.parametrize(("saver", "reader"), list(permutations(HOSTS, 2)), ids=repr)
def test_a_memory_saved_through_one_host_reaches_another_once(saver, reader, next_day):
    assert next_day[reader].arrivals(TASKS[saver].lasting) == [0]


@each_host
def test_a_stale_memory_is_named_but_its_text_does_not_arrive(host, next_day):
    assert next_day[host].arrivals("withheld (source-changed") == [0] * len(TASKS)
    for task in TASKS.values():
        assert next_day[host].arrivals(task.doomed) == []


@each_host
def test_reading_a_file_brings_the_memory_anchored_to_it(host, work):
    assert work[host].arrivals(TASKS[host].lasting) == [SAVE_LASTING, READ]


@each_host
def test_a_failing_command_brings_its_pitfall(host, work):
    assert work[host].arrivals(TASKS[host].pitfall) == [SAVE_PITFALL, RED]


@each_host
def test_an_edit_that_breaks_a_quote_shows_the_memory_labelled(host, work):
    assert work[host].arrivals(TASKS[host].doomed) == [SAVE_DOOMED, READ, EDIT]
    assert work[host].arrivals("older than your edit") == [EDIT]
    assert work[host].arrivals(f"Evidence at {TASKS[host].module}.py:6") == [SAVE_DOOMED]


@each_host
def test_a_green_run_after_edits_leads_to_a_memory_for_the_next_session(host, work, next_day):
    assert work[host].arrivals(WORD_ON_LEARNING) == [GREEN]
    for session in next_day.values():
        assert session.arrivals(TASKS[host].learned) == [0]


@each_host
def test_the_session_note_has_the_right_counts(host, machine, work):
    module = TASKS[host].module
    [note] = machine.pumice_home.glob(f"vault/**/Sessions/*-{host.name}-mend-{module}--*.md")
    _, head, body = note.read_text(encoding="utf-8").split("---\n", 2)
    expected = {
        "agent_type": host.name,
        "title": f"Mend {module}",
        "outcome": "complete",
        "prompt_count": 1,
        "tool_calls": LEARN,
        "input_tokens": (LEARN + 1) * INPUT_TOKENS,
        "output_tokens": (LEARN + 1) * OUTPUT_TOKENS,
    }

    assert {name: yaml.safe_load(head).get(name) for name in expected} == expected
    assert f"## Files modified (1)\n- `{module}.py`" in body
    assert f"## Files read (1)\n- `{module}.py`" in body
    assert body.count(f"About {module}") == 4


def test_no_hook_failed_and_doctor_finds_nothing_wrong(machine, next_day):
    entries = log.recent(str(machine.pumice_home / "state"), 1000)

    assert {entry["host"] for entry in entries} == {host.name for host in HOSTS}
    assert [entry for entry in entries if entry["error"]] == []
    machine.pumice("doctor")


@pytest.fixture
def fresh(tmp_path):
    machine = Machine(tmp_path)
    machine.pumice("setup")
    return machine


@each_host
def test_a_resumed_session_gets_what_was_saved_meanwhile(host, fresh):
    fresh.session(host, "Begin the work")
    fresh.pumice("remember", CENTS, "--title", "Money")

    resumed = fresh.session(host, "Carry on", resume=True)

    assert resumed.arrivals("Begin the work") == resumed.arrivals(CENTS) == [0]


def test_claude_code_has_the_brief_once_after_compaction(fresh):
    fresh.pumice("remember", CENTS, "--title", "Money")
    fresh.session(CLAUDE_CODE, "Begin the work")
    fresh.host(CLAUDE_CODE, *CLAUDE_CODE.arguments("/compact", resume=True))

    assert fresh.session(CLAUDE_CODE, "Carry on", resume=True).arrivals(CENTS) == [0]


def test_codex_has_the_brief_once_after_compaction(fresh):
    fresh.pumice("remember", CENTS, "--title", "Money")
    fresh.session(CODEX, "Begin the work")
    limit = f"model_auto_compact_token_limit={INPUT_TOKENS}"

    compacted = fresh.host(CODEX, "-c", limit, *CODEX.arguments("Carry on", resume=True))

    assert "context compacted" in compacted.output
    assert compacted.requests[-1].count(CENTS) == 1


def test_gemini_has_the_brief_again_after_compression(fresh):
    fresh.pumice("remember", CENTS, "--title", "Money")
    fresh.session(GEMINI_CLI, "Begin the work", [{"call": GEMINI_CLI.shell("seq 900")}])
    file = fresh.home / ".gemini" / "settings.json"
    eager = {"model": {"compressionThreshold": 0.00001}}
    file.write_text(json.dumps(json.loads(file.read_bytes()) | eager), encoding="utf-8")

    resumed = fresh.session(GEMINI_CLI, "Go on", [{"call": GEMINI_CLI.shell("true")}], resume=True)

    [note] = fresh.pumice_home.glob("vault/**/Sessions/*.md")
    assert SUMMARY in resumed.requests[0] and resumed.arrivals(CENTS)[-1] == 1
    assert "prompt_count: 2\ntool_calls: 2\n" in note.read_text(encoding="utf-8")


@each_host
def test_a_shell_edit_breaks_an_anchor_and_the_hosts_own_model_learns_from_it(host, fresh):
    task = TASKS[host]
    (fresh.shop / "rules.py").write_text("def limit():\n    return 1\n", encoding="utf-8")
    (fresh.shop / "test_rules.py").touch()
    fresh.pumice("remember", task.doomed, "--anchor", "rules.py::limit")
    fresh.pumice("config", "set", "learning", "model")
    if host is GEMINI_CLI:
        # With no model named, it first asks another model which one to use.
        fresh.pumice("config", "set", "learning_model", "gemini-2.5-pro")
    fresh.put_on_path(host)
    rewrite = """python3 -c "open('rules.py', 'w').write('def limit(): return 2')" """
    calls = [host.shell(rewrite), host.shell("python3 test_rules.py"), ANSWER]
    decisions = json.dumps([{"text": task.learned, "anchor": "rules.py::limit"}])
    steps = [*({"call": call} for call in calls), {"when": "List the decisions", "call": decisions}]

    session = fresh.session(host, "Raise the limit", steps, lingering=90)

    [learned] = fresh.pumice("list")["results"]
    assert (learned["body"], learned["anchors"]) == (task.learned, ["rules.py::limit"])
    assert session.arrivals("older than your edit") == [1]
    assert task.doomed not in session.requests[-1] and "mcp__pumice" not in session.requests[-1]


@each_host
def test_a_prompt_goes_through_once_pumice_is_uninstalled(host, fresh):
    fresh.uninstall_pumice()

    assert fresh.session(host, "Is anyone there?").arrivals("Is anyone there?") == [0]
