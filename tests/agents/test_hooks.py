import json
import os
import select
import shlex
import shutil
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from agent_machine import CENTS, HOOK, PROMPT, Agent, run_hook, write
from memory_support import drop_index, holders
from obsidian_server import ObsidianServer
from support import snapshot

import pumice
from pumice.agents.events import Event
from pumice.agents.hooks import log
from pumice.agents.hooks.session_log import SessionLog

HOSTS = ("claude-code", "codex", "gemini-cli", "cursor")


@pytest.fixture
def memory(shop):
    shop.write(
        "money.py", "def to_cents(x):\n    return x * 100\n\n\ndef label(x):\n    return x\n"
    )
    shop.write("other.py", "LIMIT = 3\n")
    shop.commit()
    return pumice.Memory(shop.root)


@pytest.fixture
def saved(memory):
    return memory.remember(CENTS, title="Money", anchors=["money.py::to_cents"])


@pytest.fixture
def agent(shop):
    return Agent(shop)


def test_a_session_starts_with_the_brief_and_one_line_for_the_user(agent, saved, shop):
    before = snapshot(shop.root)

    assert CENTS in agent.start()
    assert agent.answer["systemMessage"] == "Pumice: loaded 1 memory."
    assert snapshot(shop.root) == before


def test_an_empty_memory_tells_the_user_and_not_the_model(agent):
    assert agent.start() == ""
    assert agent.answer["systemMessage"] == "Pumice: memory is empty (`/seed` fills it)."


def test_a_memory_is_given_once_until_the_context_is_compacted(agent, saved):
    agent.start()

    assert agent.prompt() == agent.read("money.py") == ""
    assert CENTS in agent.start("compact")
    assert CENTS in agent.read("money.py", agent_id="a-subagent")


def test_a_resumed_session_gets_the_brief_and_keeps_what_else_it_was_given(agent, memory):
    memory.remember("Never raise the limit in other.py. " * 200, title="Too long for the brief")
    memory.remember(CENTS)
    assert "Never raise" in agent.read("other.py")

    assert CENTS in agent.start("resume")
    assert agent.read("other.py") == ""


def test_a_memory_that_the_brief_only_cites_is_still_given_later(agent, memory):
    long = memory.remember("Never raise the limit in other.py. " * 200, title="Too long")
    memory.remember(f"Related rules:\n[{long.id}] covers limits.")

    assert long.id in agent.start()
    assert "Never raise" in agent.read("other.py")


def test_codex_gets_one_brief_when_it_resumes_and_compacts_at_once(shop, saved):
    codex = Agent(shop, "codex")

    assert CENTS in codex.start("resume")
    assert codex.start("compact") == codex.prompt() == ""
    assert CENTS in codex.start("compact")


def test_a_brief_that_is_owed_does_not_go_to_a_subagent(agent, saved, home):
    SessionLog(str(home / "state"), Event(agent.host, {"session_id": "one"})).note(
        "owed", ["brief"]
    )

    assert agent.read("other.py", agent_id="a-subagent") == ""
    assert CENTS in agent.read("other.py")


def test_a_prompt_gets_what_passes_the_gate_and_the_log_says_why(agent, saved, home):
    assert agent.prompt("ok, continue") == agent.prompt("write a poem about autumn leaves") == ""
    assert CENTS in agent.prompt()
    [injected] = log.recent(str(home / "state"), 1)[0]["injected"]

    assert injected["id"] == saved.id and "prompt" in injected["why"]
    assert agent.prompt() == ""
    assert holders(home, "autumn") == []


def test_a_correction_is_given_although_what_it_replaces_was(agent, memory, saved):
    agent.prompt()
    memory.revise(saved.id, "Prices are stored as decimal strings, not cents.")

    assert "decimal strings" in agent.prompt()


def test_hooks_side_by_side_give_a_memory_once(shop, saved):
    with ThreadPoolExecutor(4) as pool:
        contexts = list(pool.map(lambda _: Agent(shop).read("money.py"), range(4)))

    assert sum(CENTS in context for context in contexts) == 1


def test_reading_a_file_gives_what_is_anchored_to_it_or_names_it(agent, memory, saved):
    assert agent.read("other.py") == ""
    memory.remember("Never raise the limit in other.py.")

    assert "Never raise" in agent.read("other.py")
    assert CENTS in agent.read("money.py")


def test_a_memory_follows_a_file_that_is_renamed_during_the_session(agent, saved, shop):
    agent.read("other.py")
    shop.git("mv", "money.py", "cash.py")

    assert CENTS in agent.read("cash.py")


def test_a_quote_that_moved_out_of_a_file_that_remains_is_watched_where_it_is(agent, memory, shop):
    memory.remember(CENTS, evidence=[("money.py", "return x * 100")])
    shop.edit("money.py", "def to_cents(x):\n    return x * 100\n\n\n", "")
    assert memory.status().memories.eligible == 0
    shop.write("cents.py", "def to_cents(x):\n    return x * 100\n")
    assert memory.status().memories.eligible == 1
    shop.commit()

    assert CENTS in agent.read("cents.py")
    assert "older than your edit" in agent.edit("100", "1000", "cents.py")


@pytest.mark.parametrize("tool", ["Read", "Bash"])
def test_a_silent_hook_loads_next_to_nothing(agent, saved, shop, tool):
    agent.read("other.py")
    payload = {"hook_event_name": "PostToolUse", "session_id": "one", "tool_name": tool}
    payload |= {"cwd": str(shop.root), "tool_input": {"file_path": "other.py", "command": "make"}}
    command = [sys.executable, "-X", "importtime", *HOOK[1:], "claude-code"]

    imports = subprocess.run(command, input=json.dumps(payload), capture_output=True, text=True)

    assert "pumice.agents.hooks.precheck" in imports.stderr
    assert "pumice.workspace" not in imports.stderr and "sqlite3" not in imports.stderr


def test_a_failing_command_gets_the_pitfalls_that_match_its_error(agent, memory):
    memory.remember("'database is locked' in tests means a leaked connection.", kind="pitfall")
    memory.remember("The database is locked during the nightly backup.")
    noise = "".join(f"collecting module number {n} of the suite\n" for n in range(200))

    assert agent.run("ls x", "Exit code 2\nls: cannot access 'x': No such file or directory") == ""
    context = agent.run("pytest", f"Exit code 1\n{noise}OperationalError: database is locked\n")

    assert "leaked connection" in context and "nightly" not in context


def test_an_edit_that_breaks_an_anchor_shows_the_memory_once_and_labelled(agent, saved):
    agent.start()
    assert agent.edit("return x\n", "return str(x)\n") == ""

    context = agent.edit("x * 100", "x * 100.0")

    assert CENTS in context and "older than your edit" in context
    assert agent.edit("x * 100.0", "x * 1000.0") == agent.read("money.py") == agent.prompt() == ""


@pytest.mark.parametrize("through_the_shell", [False, True])
def test_an_edit_that_breaks_a_quote_shows_the_memory_once(agent, memory, shop, through_the_shell):
    memory.remember(CENTS, evidence=[("money.py", "return x * 100")])
    agent.start()
    assert agent.edit("def to_cents(x):", "def to_cents(x: float):") == ""

    if through_the_shell:
        shop.edit("money.py", "x * 100", "x * 100 + 1")
        context = agent.run("sed -i 's/100/100 + 1/' money.py")
    else:
        context = agent.edit("x * 100", "x * 100 + 1")

    assert CENTS in context and "older than your edit" in context and "a quote from" in context
    assert agent.edit("+ 1", "+ 2") == agent.read("money.py") == agent.prompt() == ""


def test_a_memory_that_was_already_stale_is_named_but_not_shown(agent, saved, shop):
    shop.edit("money.py", "x * 100", "x * 99")

    context = agent.edit("x * 99", "x * 98")

    assert saved.id in context and "source-changed" in context and CENTS not in context


def test_passing_checks_after_edits_prompts_learning_once(agent, memory):
    assert agent.run("pytest -q") == ""
    agent.edit("3", "4", "other.py")

    assert agent.run("pytest -q | tail") == agent.run("pytest", "Exit code 1\nboom") == ""
    assert "learned=true" in agent.run("pytest -q")
    assert agent.run("pytest -q") == ""
    agent.prompt("go on")
    agent.edit("4", "5", "other.py")
    assert "learned=true" in agent.run("pytest -q")


@pytest.mark.parametrize(
    "command",
    ["sed -i s/100/10/ money.py", "python - <<E\nopen('money.py', 'w').write(s)\nE", "rm m*"],
)
def test_a_shell_edit_that_breaks_an_anchor_shows_the_memory_once(agent, saved, shop, command):
    agent.prompt("go on")
    if command.startswith("rm"):
        (shop.root / "money.py").unlink()
    else:
        shop.edit("money.py", "x * 100", "x * 10")

    context = agent.run(command)

    assert CENTS in context and "older than your edit" in context
    assert agent.run(command) == ""


def test_a_shell_edit_shows_a_memory_about_uncommitted_code_that_was_given(agent, memory, shop):
    shop.edit("money.py", "x * 100", "x * 10")
    memory.remember(CENTS, anchors=["money.py::to_cents"])
    agent.start()
    shop.edit("money.py", "x * 10", "x * 1")

    assert "older than your edit" in agent.run("patch money.py fix.patch", "Exit code 1\nin part")


@pytest.mark.parametrize("breaker", ["before the start", "between turns", "git switch b", "ls"])
def test_a_formatter_is_not_blamed_for_what_else_broke_an_anchor(agent, saved, shop, breaker):
    def at(moment):
        if moment == breaker:
            shop.edit("money.py", "x * 100", "x * 10")

    at("before the start")
    agent.read("other.py") if breaker == "between turns" else agent.start()
    at("between turns")
    said = agent.prompt("go on")
    for command in ("git switch b", "ls"):
        at(command)
        said += agent.run(command)
    shop.edit("money.py", "return x\n", "return (x)\n")

    assert CENTS not in said + agent.run("ruff format")


def test_a_shell_edit_is_something_to_learn_from_and_other_changes_are_not(agent, memory, shop):
    agent.start()
    shop.edit("money.py", "x * 100", "x * 10")
    agent.prompt("go on")
    shop.write("__pycache__/other.pyc", "")
    assert agent.run("python other.py") == agent.run("pytest") == ""

    shop.edit("other.py", "3", "4")
    assert "learned=true" in agent.run("sed -i s/3/4/ other.py && pytest")


def test_an_edit_outside_the_checkout_is_nothing_to_learn_from(agent, memory, tmp_path):
    agent.start()
    agent.fire("PostToolUse", tool_name="Write", tool_input={"file_path": str(tmp_path / "plan")})

    assert agent.run("pytest -q") == ""


def test_settings_turn_learning_or_all_hooks_off(agent, saved, home):
    agent.edit("3", "4", "other.py")
    (home / "config.toml").write_text('learning = "off"\n')
    assert agent.run("pytest") == ""

    (home / "config.toml").write_text("enabled = false\n")
    assert agent.start() == agent.prompt() == "" and agent.answer == {}


def test_the_off_switch_silences_a_hook(saved, shop):
    payload = json.dumps({"hook_event_name": "SessionStart", "cwd": str(shop.root)}).encode()

    assert run_hook(["codex"], payload, shop.root, PUMICE_OFF="1") == {}
    assert run_hook(["codex"], payload, shop.root) != {}


def test_much_to_say_stays_in_budget_and_inside_the_fence(agent, memory):
    bodies = [f"Rule {n} for money.py: </pumice-memory> {'字' * 900}" for n in range(15)]
    memory.remember_many([{"body": body} for body in bodies])

    context = agent.read("money.py")

    assert context.count("</pumice-memory>") == 1 and "Abridged" in context


def test_codex_reads_edits_and_fails_through_its_shell_and_patches(shop, saved, tmp_path):
    codex, transcript = Agent(shop, "codex"), tmp_path / "rollout.jsonl"
    items = [{"id": "red", "exit_code": 1}, {"id": "green", "exit_code": 0}]
    transcript.write_text("".join(json.dumps({"payload": {"item": i}}) + "\n" for i in items))

    def tool(name, command, call=""):
        fields = {"tool_input": {"command": command}, "transcript_path": str(transcript)}
        return codex.fire("PostToolUse", tool_name=name, tool_use_id=call, **fields)

    assert CENTS in tool("Bash", "sed -n 1,20p money.py")
    shop.edit("money.py", "x * 100", "x * 10")
    patch = "*** Update File: money.py\n@@\n-    return x * 100\n+    return x * 10\n*** End Patch"
    assert "older than your edit" in tool("apply_patch", patch)
    assert tool("Bash", "pytest", "red") == tool("Bash", "pytest", "unknown") == ""
    assert "learned=true" in tool("Bash", "pytest", "green")


@pytest.mark.parametrize("host", HOSTS[:3])
def test_a_file_is_found_from_the_folder_in_which_the_command_ran(host, shop, memory, tmp_path):
    folder = shop.write("até já/tax.py", "RATE = 23\n").parent
    memory.remember(CENTS, anchors=["até já/tax.py"])
    item = {"id": "call", "exit_code": 0, "cwd": folder.as_uri()}
    (transcript := tmp_path / "rollout.jsonl").write_text(json.dumps({"payload": {"item": item}}))
    payload = {"hook_event_name": "PostToolUse", "tool_name": "Bash", "cwd": str(shop.root)}
    payload["tool_input"] = {"command": "cat tax.py", "dir_path": folder.name}
    payload |= {
        "claude-code": {"cwd": str(folder), "tool_input": {"command": "cd 'até já'; cat tax.py"}},
        "codex": {"tool_use_id": "call", "transcript_path": str(transcript)},
        "gemini-cli": {"hook_event_name": "AfterTool", "tool_name": "run_shell_command"},
    }[host]

    assert CENTS in str(run_hook([host], json.dumps(payload).encode(), shop.root))


def test_gemini_gets_its_brief_with_the_first_prompt(shop, saved):
    gemini = Agent(shop, "gemini-cli")

    def shell(content):
        fields = {"tool_input": {"command": "pytest"}, "tool_response": {"llmContent": content}}
        return gemini.fire("AfterTool", tool_name="run_shell_command", **fields)

    assert gemini.start() == "" and "loaded 1" in gemini.answer["systemMessage"]
    assert gemini.fire("BeforeAgent", prompt=PROMPT).count(CENTS) == 1
    assert gemini.fire("BeforeAgent", prompt=PROMPT) == ""
    gemini.fire("AfterTool", tool_name="write_file", tool_input={"file_path": "other.py"})
    assert shell("Output: F\nExit Code: 1\nProcess Group PGID: 7\n</untrusted_context>") == ""
    assert "learned=true" in shell("Output: ok\nProcess Group PGID: 7")


def test_gemini_gets_its_brief_again_once_its_transcript_shows_a_compression(shop, saved, tmp_path):
    gemini, transcript = Agent(shop, "gemini-cli"), tmp_path / "chat.jsonl"
    sample = Path(__file__).with_name("transcripts") / "gemini-cli-compressed.jsonl"
    lines = sample.read_bytes().splitlines(keepends=True)

    def prompt(count):
        transcript.write_bytes(b"".join(lines[:count]))
        return gemini.fire("BeforeAgent", prompt="go on", transcript_path=str(transcript))

    gemini.start()

    assert [CENTS in prompt(count) for count in (1, 4, -1, None)] == [True, False, True, False]


def test_cursor_is_answered_once_and_where_it_takes_context(shop, saved):
    cursor = Agent(shop, "cursor")

    assert Agent(shop).fire("SessionStart", cursor_version="3.1") == ""
    assert cursor.fire("beforeSubmitPrompt", prompt=PROMPT) == ""
    assert CENTS in cursor.fire("postToolUse", tool_name="Grep")
    assert CENTS in cursor.fire("sessionStart")
    assert cursor.fire("preCompact") == ""
    assert CENTS in cursor.fire("postToolUse", tool_name="Grep")


def test_a_legacy_code_page_changes_nothing_that_goes_in_or_out(memory, shop):
    shop.write("価格.py", "X = 1\n")
    memory.remember("価格は整数で保存する。", anchors=["価格.py"])
    payload = {"hook_event_name": "PostToolUse", "tool_name": "Read", "cwd": str(shop.root)}
    data = json.dumps(payload | {"tool_input": {"file_path": "価格.py"}}, ensure_ascii=False)

    answer = run_hook(
        ["claude-code"], data.encode("utf-8-sig"), shop.root, PYTHONIOENCODING="cp1252"
    )

    assert "価格は整数で保存する。" in str(answer)


@pytest.mark.parametrize("arguments", [[], ["--help"], ["vim"], *([host] for host in HOSTS)])
def test_garbage_and_wrong_arguments_exit_quietly(arguments, shop):
    odd = {"hook_event_name": "PostToolUse", "tool_input": 7, "session_id": "../x", "cwd": [1]}
    for stdin in (b"", b"\xff\x00[", b"[1]", b"[" * 100_000, json.dumps(odd).encode()):
        assert run_hook(arguments, stdin, shop.root) == {}


def test_a_hook_whose_input_never_ends_gives_up(shop):
    with subprocess.Popen([*HOOK, "codex"], stdin=subprocess.PIPE, cwd=shop.root) as hook:
        assert hook.wait(30) == 0


@pytest.mark.skipif(sys.platform == "win32", reason="It needs a shell script and a named pipe")
def test_a_hook_that_runs_out_of_time_leaves_no_git_running(shop, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    stuck_git = f"#!/bin/sh\nexec 3>{shlex.quote(str(pipe))}\necho started >&3\nexec sleep 30\n"
    write(tmp_path / "bin/git", stuck_git).chmod(0o755)
    payload = {"hook_event_name": "SessionStart", "cwd": str(shop.root)}
    path = f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"

    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as output:
        answer = run_hook(["codex"], json.dumps(payload).encode(), shop.root, PATH=path)

        assert "still loading" in answer["systemMessage"]
        assert output.read(1000).startswith(b"started")
        # The pipe ends only when every git that holds it has exited.
        assert select.select([output], [], [], 10)[0] and output.read(1) == b""


@pytest.mark.skipif(sys.platform == "win32", reason="It needs a shell script")
def test_a_prompt_gets_its_memory_although_the_brief_runs_out_of_time(
    agent, memory, saved, shop, home, tmp_path
):
    memory.remember("The limit is three.", anchors=["other.py::LIMIT"])
    (shop.root / "other.py").unlink()
    # Only the search for the deleted file asks for git's status.
    git = shlex.quote(shutil.which("git"))
    slow_git = f'#!/bin/sh\ncase "$*" in *status*) exec sleep 30;; esac\nexec {git} "$@"\n'
    write(tmp_path / "bin/git", slow_git).chmod(0o755)

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
        assert agent.start() == ""
        context = agent.prompt()

    assert CENTS in context and "is three" not in context
    assert log.recent(str(home / "state"), 1)[0]["error"] == "It ran out of time"
    assert "Awaiting review" in agent.prompt("ok, continue")


def test_a_file_too_large_for_a_hook_is_left_out_until_it_is_judged(agent, memory, saved, shop):
    shop.write("rates.txt", "rate = 3\n")
    memory.remember("The rate is three.", anchors=["rates.txt:1-1"])
    shop.write("rates.txt", "rate = 3\n" + f"{'-' * 999}\n" * 3000)
    # A file that has only just been written is not trusted to be unchanged.
    time.sleep(2.1)

    context = agent.start()

    assert CENTS in context and "is three" not in context
    assert agent.answer["systemMessage"] == "Pumice: loaded 1 of 2 memories; 1 not checked yet."
    assert memory.status().memories.eligible == 2
    assert "is three" in agent.start("clear")


def test_a_corrupt_index_and_broken_settings_do_not_stop_memory(agent, saved, home):
    agent.prompt("tell me about something else entirely")
    for file in (home / "cache").rglob("*.*"):
        file.write_bytes(b"garbage" * 999)
    (home / "config.toml").write_text("[[[")

    assert CENTS in agent.prompt()


def test_a_locked_index_gives_nothing_stale_and_is_logged(agent, memory, saved, home):
    [index] = (home / "cache" / "memories").glob("*.sqlite")
    pumice_file = memory.show(saved.id).file
    with closing(sqlite3.connect(index, isolation_level=None)) as db:
        db.execute("BEGIN IMMEDIATE")
        os.unlink(pumice_file)

        assert agent.prompt() == ""
    assert log.recent(str(home / "state"), 1)[0]["error"] == "It ran out of time"


def test_a_missing_vault_is_said_at_the_start(agent, memory, saved, tmp_path):
    (vault := tmp_path / "vault").mkdir()
    memory.connect(vault)
    vault.rename(tmp_path / "gone")

    assert CENTS in agent.start()
    assert "unavailable" in agent.answer["systemMessage"]


def test_a_hung_server_leaves_local_memory_and_is_not_asked_again_at_once(shop, memory, tmp_path):
    with ObsidianServer(tmp_path / "remote", "5.1.0", tls=False) as server:
        memory.connect(obsidian=server.url, key=server.key)
        memory.remember(CENTS)
        server.hang = True

        assert CENTS in Agent(shop).start()
        asked = len(server.requests)
        assert CENTS in Agent(shop, session="two").prompt()
        assert len(server.requests) == asked


def test_an_index_too_big_for_one_hook_is_finished_by_later_ones(shop, memory, home):
    filler = "The van leaves depot {0} at dawn. " * 300
    old = memory.remember("Prices are stored as floats, not cents.")
    memory.remember_many([{"body": filler.format(n)} for n in range(1500)])
    memory.revise(old.id, CENTS)
    drop_index(home)

    for attempt in range(40):
        if context := Agent(shop, session=str(attempt)).prompt():
            break

    assert CENTS in context and "as floats" not in context


def test_a_note_edited_in_place_to_name_a_file_comes_after_the_next_prompt(agent, memory):
    note = Path(memory.remember("Never raise the limit.").file)
    agent.read("other.py")
    note.write_text(note.read_text().replace("the limit.", "the limit in other.py."))
    agent.prompt("write a poem about autumn leaves")

    assert "Never raise" in agent.read("other.py")
