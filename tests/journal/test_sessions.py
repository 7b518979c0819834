import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import yaml
from support import edit, snapshot

from pumice import Vault
from pumice.notes.links import link_targets
from pumice.stores.folder import FolderStore

SESSION = {
    "agent_type": "claude-code",
    "session_id": "abc-123",
    "provider": "anthropic",
    "model": "claude-opus-4-6",
    "goal": "Fix the login",
    "outcome": "complete",
    "date": "2026-03-01",
    "stats": {
        "duration_minutes": 45.3,
        "prompt_count": 12,
        "tool_call_count": 87,
        "files_modified": ["auth.py", "lib.rs"],
        "files_read": ["config.py"],
        "estimated_tokens": 15000,
        "aao_quality": "high",
        "aao_confidence": 0.85,
        "aao_device_score": 0.912,
    },
    "project_refs": ["comp-core", "shop"],
    "key_topics": ["authentication", "graph kernel"],
    "source": "session_end_hook",
}


@pytest.fixture
def log(pumice):
    def run(*flags, **changes):
        payload = json.dumps(SESSION | changes)
        return pumice.json("log", "session", "--input", "-", *flags, stdin=payload)

    return run


@pytest.fixture
def mine(pumice, tmp_path):
    (tmp_path / "mine").mkdir()
    pumice.json("connect", tmp_path / "mine", "--default", "--root", "Agents")
    return tmp_path / "mine"


def text(file):
    return Path(file).read_bytes().decode()


def properties(file):
    return yaml.safe_load(text(file).split("---\n")[1])


def test_a_note_has_all_of_the_payload_and_its_links_resolve(log, mine, home, pumice):
    written = log()

    assert written["path"].startswith("Agents/Sessions/2026-03-01-")
    found = properties(written["file"])
    names = ("agent_type", "session_id", "provider", "model", "outcome", "source", "project_refs")
    assert all(found[name] == SESSION[name] for name in names)
    names = ("duration_minutes", "estimated_tokens", "aao_confidence", "aao_device_score")
    assert all(found[name] == SESSION["stats"][name] for name in names)
    assert (found["tool_calls"], found["tags"]) == (87, ["authentication", "graph-kernel"])
    assert (found["agent_written"], found["source_notes"]) == (True, [])
    for vault in (mine, home / "vault"):
        links = [to for file in vault.rglob("*.md") for to in link_targets(text(file))]
        assert {(vault / f"{to}.md").is_file() for to in links} == {True}
    assert len(link_targets(text(written["file"]))) == 4
    assert pumice.json("home")["path"] == "Agents/Projects/active/shop.md"


def test_existing_pages_are_linked_in_any_folder_or_case(tmp_path, repo):
    pages = ["Pumice/Projects/on-hold/Comp Core", "Pumice/Concepts/Authentication"]
    FolderStore(tmp_path / "v").create({f"{page}.md": b"Mine." for page in pages})
    topics = ["authentication", "C++", "C#", "c++"]

    written = Vault(tmp_path / "v", project=repo.root).write_agent_session(
        {"project_refs": ["comp-core"], "key_topics": topics}
    )

    links = link_targets(text(written.file))
    assert (links[:2], len(links)) == (pages, 4)
    assert len(list((tmp_path / "v").glob("Pumice/Concepts/*.md"))) == 3


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("name", ["Archive/{}", "Sessions/The login day.md"])
def test_a_persons_bytes_survive_in_a_renamed_note(log, mine, newline, name):
    first = Path(log()["file"])
    edit(first, "tags:\n", "zip:   01234  # mine\n\n# why\ntags:\n  - starred\n")
    before = "\ufeff" + (text(first) + "Went *well*  \n").replace("\n", newline)
    first.unlink()
    moved = mine / "Agents" / name.format(first.name)
    moved.parent.mkdir(exist_ok=True)
    moved.write_bytes(before.encode())

    assert log(outcome="failed")["file"] == str(moved)
    assert text(moved).count("failed") == 2
    log()
    assert text(moved) == before


def test_an_edited_block_is_not_overwritten(log, pumice):
    file = log()["file"]
    edit(file, "## Goal", "## My goal")

    refusal = pumice.refusal("log", "session", "--input", "-", stdin=json.dumps(SESSION))

    assert "Personal annotations" in refusal
    assert "## My goal" in text(file)


@pytest.mark.parametrize("command", [("retry",), ("remember", "Prices are cents.")])
def test_updates_coalesce_while_the_vault_is_away(log, mine, pumice, command):
    file = log()["file"]
    away = mine.rename(mine.with_name("away"))
    assert [log(goal=goal)["publication"] for goal in ("Second", "Third")] == ["queued"] * 2
    assert pumice.json("status")["outbox"]["queued"] == 1
    away.rename(mine)

    pumice.json(*command)

    assert properties(file)["title"] == "Third"
    assert pumice.json("status")["outbox"]["queued"] == 0


def test_a_teams_vault_gets_no_session(log, pumice, tmp_path):
    (team := tmp_path / "team").mkdir()
    pumice.json("connect", team)
    before = snapshot(team)

    assert log()["publication"] == "local"
    assert snapshot(team) == before


def test_another_machine_does_not_replace_the_note(tmp_path, monkeypatch, repo):
    vault = Vault(tmp_path / "v", project=repo.root)
    first = vault.write_agent_session(SESSION)
    monkeypatch.setenv("PUMICE_HOME", str(tmp_path / "other"))

    vault.write_agent_session(SESSION | {"outcome": "failed"})

    assert properties(first.file)["outcome"] == "complete"


def test_text_stays_text_and_credentials_are_removed(log, home):
    odd = "no | [[a]] `b`\n---\n%% <!-- pumice:generated end --> #c"
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    fields = {"goal": f"{token} {odd}", "model": odd, "agent_type": odd, "session_id": "1.10"}
    for _ in range(2):
        written = log(
            **fields, key_topics=[odd, token], project_refs=["../x"], stats={"files_read": [odd]}
        )

    found = yaml.safe_load(text(written["file"]).split("\n---\n")[0])
    assert (found["model"], found["session_id"]) == (" ".join(odd.split()), "1.10")
    links = link_targets(text(written["file"]).split("\n---\n", 1)[1])
    assert [(home / f"vault/{to}.md").is_file() for to in links] == [True] * 3
    assert written["redactions"]
    assert not any(token in f"{path}{data}" for path, (data, _) in snapshot(home).items())


@pytest.mark.parametrize(
    "bad",
    [
        [],
        {"date": "2026-02-30"},
        {"outcome": "meh"},
        {"stats": {"aao_confidence": 2}},
        {"gaol": ""},
    ],
)
def test_a_batch_with_a_bad_item_writes_nothing(pumice, home, bad):
    refusal = pumice.refusal("log", "session", "--input", "-", stdin=json.dumps([{}, bad]))

    assert "Item 2" in refusal
    assert not (home / "vault").exists()


def test_a_dry_run_shows_the_note_and_writes_nothing(log, mine, home):
    before = snapshot(mine), snapshot(home / "vault")

    assert "Fix the login" in log("--dry-run")["preview"]
    assert (snapshot(mine), snapshot(home / "vault")) == before


def test_concurrent_writers_lose_nothing(repo, home):
    sessions = [SESSION | {"session_id": str(n % 8)} for n in range(16)]
    with ThreadPoolExecutor(16) as pool:
        written = list(pool.map(Vault(project=repo.root).write_agent_session, sessions))

    assert len({note.path for note in written}) == 8
    assert len(list(home.glob("vault/Pumice/Sessions/*.md"))) == 8
