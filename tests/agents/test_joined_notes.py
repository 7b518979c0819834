"""What an agent says of its session joins its hooks' note, and a held lock loses neither."""

import json
import shutil
from pathlib import Path

import anyio
import pytest
from agent_machine import Agent
from mcp import Client
from mcp.types import Implementation
from support import edit

from pumice.agents.events import TURN_END, Event
from pumice.agents.hooks.session_notes import update
from pumice.mcp.server import build_server
from pumice.system.database import exclusive

DONE = "Rounding is fixed. Refunds are still to do."


class Chat(Agent):
    def turn(self, prompt, seconds=30):
        """End a turn in this process, where a busy machine cannot make the hook run out of time."""
        file = self.repo.root.parent / f"{self.session}.jsonl"
        with file.open("a", encoding="utf-8") as transcript:
            transcript.write(json.dumps({"type": "user", "message": {"content": prompt}}) + "\n")
        payload = {"session_id": self.session, "transcript_path": str(file)}
        event = Event(self.host, payload | {"cwd": str(self.repo.root)})
        event.kind = TURN_END
        update(event, seconds)

    def journal(self, text, *, with_hook=True):
        if with_hook:
            self.fire("PreToolUse", tool_name="mcp__pumice__journal", tool_use_id=self.session)

        async def call():
            info = Implementation(name=self.host, version="1")
            async with Client(build_server(self.repo.root), client_info=info) as client:
                meta = {"claudecode/toolUseId": self.session}
                return await client.call_tool(
                    "journal", {"action": "session", "text": text}, meta=meta
                )

        assert not anyio.run(call).is_error


@pytest.fixture
def chat(repo):
    return Chat(repo)


@pytest.fixture
def notes(home):
    def read(vault=home / "vault"):
        return [f.read_text(encoding="utf-8") for f in vault.glob("Pumice/Sessions/*.md")]

    return read


def log(pumice, **fields):
    return pumice.json("log", "session", "--input", "-", stdin=json.dumps(fields))


@pytest.mark.parametrize("agent_first", [True, False])
def test_a_summary_joins_the_hooks_note_and_stays(chat, notes, pumice, home, tmp_path, agent_first):
    (mine := tmp_path / "mine").mkdir()
    pumice.json("connect", mine, "--default", "--root", "Pumice")
    steps = [lambda: chat.turn("Fix the okapi rounding"), lambda: chat.journal("Found the cause.")]
    for step in reversed(steps) if agent_first else steps:
        step()
    for [note] in (notes(), notes(mine)):
        assert "title: Fix the okapi rounding\n" in note and "prompt_count: 1\n" in note

    chat.journal(DONE)
    shutil.rmtree(home / "cache")
    chat.turn("Thanks")

    for [note] in (notes(), notes(mine)):
        assert f"> Found the cause.\n\n> {DONE}" in note and "prompt_count: 2\n" in note
    assert not any(b"Fix the okapi" in f.read_bytes() for f in home.glob("state/whereabouts*"))
    Chat(chat.repo, session="later").turn("What time is it?")
    assert DONE in Chat(chat.repo, session="next").start()


def test_two_open_sessions_keep_their_own_summaries(repo, notes):
    chats = [Chat(repo, session=name) for name in ("okapi", "zebra")]
    for chat in chats:
        chat.turn(f"Feed the {chat.session}")
    for chat in chats:
        chat.journal(f"The {chat.session} is fed.")

    assert sorted(("okapi is fed" in n, "zebra" in n) for n in notes()) == [
        (False, True),
        (True, False),
    ]


def test_a_server_joins_the_session_that_started_it_only_until_that_ends(chat, notes, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", chat.session)
    chat.start()
    chat.turn("Fix the rounding")
    chat.journal(DONE, with_hook=False)
    assert len(notes()) == 1

    chat.fire("SessionEnd", reason="clear")
    chat.journal("Other work.", with_hook=False)

    assert sorted(DONE in note for note in notes() if "Other work." in note) == [False]


def test_a_shell_joins_its_session_unless_it_means_another(chat, notes, pumice, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", chat.session)
    chat.start()
    log(pumice, goal="Found the cause.")
    log(pumice, summary=DONE, outcome="degraded", key_topics=["money"])
    chat.turn("Fix the rounding")
    [note] = notes()
    for kept in ("Found the cause.", DONE, "outcome: degraded", "money", "prompt_count: 1"):
        assert kept in note

    log(pumice, goal="By another agent", agent_type="codex")
    log(pumice, goal="On another day", date="2026-03-01")
    monkeypatch.setenv("CODEX_SESSION_ID", "nested")
    log(pumice, goal="By one of two")

    assert len(notes()) == 4 and note in notes()


@pytest.mark.parametrize("command", [["retry"], ["inbox", "add", "Call Dana"]])
def test_a_note_outlasts_a_held_lock(chat, notes, pumice, home, tmp_path, command):
    chat.turn("Fix the rounding")
    with exclusive(home / "state" / "write.lock"):
        chat.turn("And refunds", seconds=1)
        chat.turn("And tax", seconds=1)
    (chat.repo.root.parent / "one.jsonl").unlink()
    [before] = notes()

    pumice.json("-C", tmp_path / "user", *command)

    expected = before.replace("prompt_count: 1", "prompt_count: 3").split("\n---\n")[0]
    [note] = notes()
    assert note.startswith(expected) and note.split("## Links")[1] == before.split("## Links")[1]
    assert not list(home.glob("state/delayed-sessions/*"))


def test_words_and_file_names_are_read_back_from_the_note(chat, notes, pumice, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", chat.session)
    chat.start()
    summary = "1. Fixed `a_b` \\* [c]\n\n## Files read (1)\n> - `d`"
    files = {"files_modified": ["`odd`.py", "a b.py"], "files_read": ["c_d.py"]}
    log(pumice, goal="Tidy *all* <b>", summary=summary, stats=files)
    [before] = notes()

    chat.turn("Fix the rounding")
    chat.turn("Thanks")

    [note] = notes()
    assert "prompt_count: 2" in note and note.split("## Goal")[1] == before.split("## Goal")[1]


@pytest.mark.parametrize("is_connected", [False, True])
def test_a_deleted_notes_words_do_not_come_back(chat, pumice, home, tmp_path, is_connected):
    pumice.json("init")
    vault = home / "vault"
    if is_connected:
        (vault := tmp_path / "mine").mkdir()
        pumice.json("connect", vault, "--default", "--root", "Pumice")
    chat.turn("Fix the rounding")
    chat.journal("The zebra is fed.")
    assert not any(b"zebra" in f.read_bytes() for f in home.glob("state/whereabouts*"))
    [note] = vault.glob("Pumice/Sessions/*.md")

    note.unlink()

    assert "zebra" not in Chat(chat.repo, session="next").start()
    chat.turn("Thanks")
    assert "zebra" not in Chat(chat.repo, session="last").start()
    assert not any("zebra" in f.read_text("utf-8") for f in tmp_path.rglob("*.md"))


def test_a_deleted_note_leaves_its_pages(pumice, home):
    note = Path(log(pumice, goal="Feed the zebra", key_topics=["money"])["file"])
    [day] = home.glob("vault/Pumice/Daily/2*.md")
    edit(day, "source_notes:\n", "source_notes:\n  - Mine.md\n")

    note.unlink()
    log(pumice, goal="Other work")

    assert [f for f in home.glob("vault/**/*.md") if "zebra" in f.read_text("utf-8")] == []
    assert "Mine.md" in day.read_text("utf-8")


def test_an_edit_to_one_copy_costs_the_other_no_summary(chat, notes, pumice, home, tmp_path):
    (mine := tmp_path / "mine").mkdir()
    pumice.json("connect", mine, "--default", "--root", "Pumice")
    chat.turn("Fix the rounding")
    edit(next(home.glob("vault/Pumice/Sessions/*.md")), "## Goal", "## Aim")

    chat.journal(DONE)
    chat.turn("Thanks")

    [note] = notes(mine)
    assert DONE in note and "prompt_count: 2" in note


def test_the_next_brief_has_a_session_whose_note_is_delayed(chat, home):
    Chat(chat.repo, session="earlier").turn("What time is it?")
    with exclusive(home / "state" / "write.lock"):
        chat.turn("Fix the rounding", seconds=1)

        assert "Fix the rounding" in Chat(chat.repo, session="next").start()
        assert "Fix the rounding" not in chat.start()
