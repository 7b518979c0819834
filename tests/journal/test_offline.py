import pytest
from support import snapshot

from pumice import Memory
from pumice.mcp.journal_tool import JournalTool

PASSWORD = "hunter2" + "Xk9mQ2vL7"


@pytest.fixture
def away(pumice, tmp_path):
    """The user's vault, out of reach."""
    (mine := tmp_path / "mine").mkdir()
    pumice.json("connect", mine, "--default")
    pumice.json("note", "new", "area", "Home")
    return mine.rename(tmp_path / "away")


def back(away):
    return away.rename(away.with_name("mine")) / "Pumice"


def read(file):
    return file.read_text(encoding="utf-8")


def inbox(pumice):
    return [item["text"] for item in pumice.json("inbox", "list")["items"]]


@pytest.mark.parametrize("then", [("retry",), ("scope", "Third")])
def test_edits_wait_for_the_vault_and_are_made_in_order(pumice, away, tmp_path, then):
    id = pumice.json("inbox", "add", "Prices are cents")["id"]
    for command in (
        ("note", "append", "Home", "Paint the door"),
        ("note", "new", "person", "Landlord", "--text", "Prefers email"),
        ("project", "track", "Plan"),
        ("project", "move", "Plan", "on-hold"),
        ("scope", "First"),
        ("scope", "Second"),
        ("inbox", "route", id[:6], "memory"),
    ):
        assert pumice.json(*command)["publication"] == "queued"
    assert pumice.json("status")["outbox"]["queued"] == 8
    root = back(away)
    (tmp_path / "other").mkdir()

    pumice.json(*then, "-C", tmp_path / "other")

    assert "Paint the door" in read(root / "Areas/home.md")
    assert "Prefers email" in read(root / "People/landlord.md")
    assert "status: on-hold" in read(root / "Projects/on-hold/plan.md")
    scopes = [focus["text"] for focus in pumice.json("scope")["history"]]
    assert scopes == [*then[1:], "Second", "First"]
    assert [found["body"] for found in pumice.json("list")["results"]] == ["Prices are cents"]
    assert pumice.json("list", "-C", tmp_path / "other")["results"] == []
    assert (inbox(pumice), pumice.json("status")["outbox"]["queued"]) == ([], 0)


def test_an_edit_is_reported_as_queued_and_then_as_published(pumice, away):
    assert pumice("note", "append", "Home", "Paint the door").out.startswith("Queued")
    back(away)

    done = pumice.json("retry")

    assert [result["publication"] for result in done["results"]] == ["published"]
    assert done["outbox"]["queued"] == 0


def test_the_text_of_an_edit_that_cannot_be_made_goes_to_the_inbox(pumice, away):
    text = "word " * 2399 + "last."
    pumice.json("note", "append", "Home", text, "--heading", "Garden")
    back(away)

    done = pumice.json("retry")

    assert "in the inbox" in done["diagnostics"][0]
    assert [(r["publication"], r["path"]) for r in done["results"]] == [("blocked", "")]
    [kept] = inbox(pumice)
    assert (text in kept, "no section 'Garden'" in kept) == (True, True)


def test_an_edit_outlives_the_worktree_that_it_was_made_in(pumice, away, repo, tmp_path):
    repo.git("commit", "--allow-empty", "-qm", "Start")
    repo.git("worktree", "add", "-q", str(tmp_path / "tree"))
    pumice.json("note", "append", "Home", "Paint the door", "-C", tmp_path / "tree")
    repo.git("worktree", "remove", str(tmp_path / "tree"))
    root = back(away)

    pumice.json("retry")

    assert "Paint the door" in read(root / "Areas/home.md")


def test_an_edit_is_not_made_in_another_vault(pumice, away, home):
    pumice.json("note", "new", "person", "Landlord", "--text", "Prefers email")
    pumice.json("disconnect", "--default")

    pumice.json("scope", "Anything")

    assert not list(home.rglob("landlord.md"))
    assert "Prefers email" in inbox(pumice)[0]


def test_what_waits_is_checked_and_filtered_first(pumice, away, home, repo):
    pumice.refusal("note", "new", "planet", "Mars")
    pumice.refusal("project", "move", "Plan", "sideways")
    assert "out of reach" in pumice.refusal("inbox", "route", "zzzz", "archive")
    pumice.json("scope", "Only a preview", "--dry-run")
    assert pumice.json("status")["outbox"]["queued"] == 0

    text = f"postgres://app:{PASSWORD}@db.example.com/app"
    call = JournalTool.parse({"action": "append", "name": "Home", "text": text})

    assert "Queued. Left out" in call.run(Memory(repo.root))
    assert not any(PASSWORD.encode() in data for data, _ in snapshot(home).values())


@pytest.mark.parametrize("destination", ["memory", "personal", "concept:Staging", "archive"])
@pytest.mark.parametrize("was_away", [False, True])
def test_a_capture_is_masked_in_the_vault_but_not_as_a_memory(pumice, away, was_away, destination):
    text = r"Staging is 10.20.30.40, with keys in /home/dana/keys and C:\Users\dana\keys."
    if not was_away:
        back(away)
    id = pumice.json("inbox", "add", text)["id"]
    if was_away:
        back(away)

    pumice.json("inbox", "route", id, destination)

    bodies = [memory["body"] for memory in pumice.json("list")["results"]]
    assert bodies == [text] * (destination in ("memory", "personal"))
    there = str(snapshot(away.with_name("mine")))
    assert "30.40" not in there and "30-40" not in there and "dana/keys" not in there
