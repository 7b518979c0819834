import json
import time
from pathlib import Path

import pytest
import yaml

from pumice.agents.events import SESSION_END, TURN_END, Event
from pumice.agents.hooks.session_notes import update
from pumice.notes.links import link_targets


class Chat:
    """A Claude Code session."""

    def __init__(self, root, file, home):
        self.root, self.file, self.home, self.calls = root, file, home, 0

    def add(self, kind, content):
        with self.file.open("a", encoding="utf-8") as file:
            file.write(json.dumps({"type": kind, "message": {"content": content}}) + "\n")

    def use(self, tool, arguments, output="", failed=False):
        self.calls += 1
        id = f"t{self.calls}"
        self.add("assistant", [{"type": "tool_use", "id": id, "name": tool, "input": arguments}])
        result = {"type": "tool_result", "tool_use_id": id, "content": output, "is_error": failed}
        self.add("user", [result])

    def hook(self, kind=TURN_END, seconds=30):
        payload = {"session_id": "s1", "cwd": str(self.root), "transcript_path": str(self.file)}
        event = Event("claude-code", payload)
        event.kind = kind
        update(event, seconds)

    def notes(self, vault=None):
        files = (vault or self.home / "vault").glob("Pumice/Sessions/*.md")
        return [file.read_text(encoding="utf-8") for file in files]


@pytest.fixture
def chat(repo, tmp_path, home):
    return Chat(repo.root, tmp_path / "transcript.jsonl", home)


def test_a_real_session_gets_one_note_that_only_its_project_finds(chat, pumice, tmp_path):
    sample = (Path(__file__).parent / "transcripts/claude-code.jsonl").read_text(encoding="utf-8")
    records = sample.replace("/home/dev/shop", chat.root.as_posix()).splitlines(keepends=True)
    for part in (records[:12], records):
        chat.file.write_text("".join(part), encoding="utf-8")
        chat.hook()

    [note] = chat.notes()
    found = yaml.safe_load(note.split("---\n")[1])
    assert (found["prompt_count"], found["tool_calls"], found["input_tokens"]) == (3, 8, 1200)
    assert (found["provider"], found["outcome"]) == ("anthropic", "complete")
    assert "## Files modified (2)\n- `NOTES.md`\n- `cart.py`" in note
    assert len(pumice.json("search", "cart total")["results"]) == 1
    assert pumice.json("-C", tmp_path / "user", "search", "cart total")["results"] == []


def test_a_missing_or_idle_transcript_writes_nothing(chat):
    chat.hook(SESSION_END)
    chat.add("user", "<command-name>/clear</command-name>")
    chat.hook(SESSION_END)

    assert chat.notes() == []


def test_nothing_is_kept_of_a_conversation_but_a_filtered_goal(chat, home):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    prompt = f"Deploy to 10.1.2.3 from /home/dev/x {'word ' * 12}{token} {'more ' * 9}zebra"
    chat.add("user", f"<pumice-memory>zebra</pumice-memory>{prompt}")
    chat.use("Read", {"file_path": str(chat.root.parent / "zebra.txt")}, "zebra")
    chat.use("Edit", {"file_path": "zebra.py"}, failed=True)
    chat.add("user", "zebra")
    chat.hook()

    [note] = chat.notes()
    title = yaml.safe_load(note.split("---\n")[1])["title"]
    assert title.startswith("Deploy to [private address] from ~/x word")
    assert len(title) <= 120
    assert "ghp_" not in note
    assert "zebra" not in note
    assert not any(b"Deploy" in file.read_bytes() for file in home.glob("cache/transcripts/*"))


@pytest.mark.parametrize(
    "prompt",
    [
        "Fix the <private>zebra</private>form",
        "<PRIVATE>zebra\nzebra</Private>Fix the form<private why='x'>zebra</private >",
        "Fix the <private>zebra <private>zebra</private> zebra</private>form",
        "Fix the form <private>zebra",
        f"Fix <private>{'zebra ' * 3000}</private>the form",
    ],
    ids=range(5),
)
def test_what_is_marked_private_is_kept_nowhere(chat, home, pumice, prompt):
    chat.add("user", prompt)
    chat.hook()
    pumice.json("log", "session", "--input", "-", stdin=json.dumps({"goal": prompt[:200]}))

    assert any("title: Fix the form\n" in note for note in chat.notes())
    for file in filter(Path.is_file, home.rglob("*")):
        assert b"zebra" not in file.name.encode() + file.read_bytes()


def test_saved_memories_are_linked_only_in_vaults_that_hold_them(chat, pumice, tmp_path, home):
    (mine := tmp_path / "mine").mkdir()
    pumice.json("connect", mine, "--default", "--root", "Pumice")
    shared = pumice("remember", "Prices are cents.").out
    local = pumice("remember", "Okapi stays here.", "--local", "--json").out
    chat.add("user", "Go")
    chat.use("mcp__pumice__remember", {}, shared)
    chat.use("Bash", {"command": "pumice remember --json x"}, local)
    chat.use("Bash", {"command": "cat log"}, "Saved as aaaaaaaaaaaa: quoted")
    chat.hook()

    for vault, links in ((home / "vault", 3), (mine, 2)):
        [note] = chat.notes(vault)
        assert [(vault / f"{to}.md").is_file() for to in link_targets(note)] == [True] * links
        assert "aaaaaaaaaaaa" not in note
    assert "okapi" not in chat.notes(mine)[0].lower()


def test_an_erased_memory_leaves_the_note_which_is_still_updated(chat, pumice):
    saved = pumice.json("remember", "Okapi is the plan.")
    chat.add("user", "Go")
    chat.use("Bash", {"command": "pumice remember --json x"}, json.dumps(saved))
    chat.hook()
    assert "Okapi" in chat.notes()[0]

    pumice.json("forget", saved["id"], "--yes")
    assert "okapi" not in chat.notes()[0].lower()

    chat.add("user", "More")
    chat.hook()
    assert "prompt_count: 2" in chat.notes()[0]


@pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)
def test_a_child_finishes_what_the_last_hook_had_no_time_for(chat):
    for number in range(50):
        chat.add("user", f"Step {number}")
    chat.hook(seconds=0)
    assert chat.notes() == []

    chat.hook(SESSION_END, seconds=0)

    give_up = time.monotonic() + 30
    while not chat.notes() and time.monotonic() < give_up:
        time.sleep(0.05)
    assert "prompt_count: 50" in chat.notes()[0]
    assert "outcome: interrupted" in chat.notes()[0]
