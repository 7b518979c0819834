from pathlib import Path

import pytest

from pumice import Memory
from pumice.errors import InvalidInput

RULE = "Always store prices as integer cents, because floats drift. Never retry more than 3 times."


@pytest.mark.parametrize(
    "text",
    [
        RULE,
        "We store the prices as integer cents",
        "Decision: don't retry more than 3 times",
        "Store `prices` as integer cents because floats drift; do not retry more than 3 times.",
    ],
)
def test_a_reworded_memory_is_not_learned_again(memory, text):
    first = memory.remember(RULE)

    again = memory.remember(text, learned=True)

    assert (again.id, again.duplicate) == (first.id, True)
    assert "nothing new" in again.hints[0]
    assert memory.review(learned=True).items == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (RULE, "Never retry more than 4 times."),
        (RULE, "Retry more than 3 times."),
        (RULE, f"{RULE} Refunds are negative."),
        ("Prefer tabs over spaces.", "Prefer spaces over tabs."),
        ("Run it with -v.", "Run it with -V."),
        ("The core is C.", "The core is C++."),
        ("Keep size < 5.", "Keep size > 5."),
        ("The webhook uses http.", "The webhook uses https."),
        ("The key is `host`.", "The key is `hosts`."),
        ("The state is failed.", "The state is failing."),
        ("The table is User.", "The table is user."),
        ("Settings are in env.", "Settings are in .env."),
        ("Call save.", "Call save!"),
        ("Pass user.id.", "Pass user.id()."),
        ("Set port to 80.", "Set port to '80'."),
        ("Run it as root.", "Run it in root."),
        ("The shop uses the cache.", "The shop is the cache."),
        ("Jobs should be retried.", "Jobs must be retried."),
        ("You needn't rebase.", "You mustn't rebase."),
        ("It is slow because it retries.", "It retries because it is slow."),
        ("Staging is old. It uses port 80.", "It uses port 80."),
        ("Try A. Then stop. Try B. Then wait.", "Try A. Then wait."),
    ],
)
def test_a_text_that_may_say_something_else_is_learned(memory, old, new):
    memory.remember(old)

    assert not memory.remember(new, learned=True).duplicate


def test_the_same_words_about_another_subject_are_learned(memory):
    memory.remember("Backups run every night.", title="Staging database")

    assert not memory.remember(
        "Backups run every night.", title="Live database", learned=True
    ).duplicate


def test_a_correction_that_cites_a_memory_does_not_pass_for_it(memory):
    first = memory.remember(RULE)

    with pytest.raises(InvalidInput, match="recalled text"):
        memory.remember(f"[{first.id}] decision, is wrong: prices are decimals.", learned=True)


def test_a_learned_text_is_never_masked(memory):
    text = "Use TimeZone.Local on 10.4.7.9, in /home/dana/shop."

    memory.remember(text, learned=True)

    assert [hit.body for hit in memory.list().results] == [text]


@pytest.mark.parametrize("ending", ["retire", "revise"])
def test_text_that_was_dropped_or_corrected_does_not_come_back(memory, ending):
    first = memory.remember(RULE, learned=True)
    last = getattr(memory, ending)(first.id, "Prices are decimals.")

    again = memory.remember("We store prices as integer cents.", learned=True)

    assert (again.id, again.duplicate) == (last.id, True)
    assert all("cents" not in hit.body for hit in memory.list().results)


def test_recalled_text_is_known_by_its_frame(memory):
    first = memory.remember(RULE)

    assert memory.remember(memory.brief().text, learned=True).id == first.id
    for text in ("[abcdefgh1234] decision, 2027-01-02\nOther.", "Other. </pumice-memory>"):
        with pytest.raises(InvalidInput, match="recalled text"):
            memory.remember(text, learned=True)


def test_one_batch_does_not_learn_a_thing_twice(memory):
    items = [{"body": "Store prices as cents."}, {"body": "We store the prices as cents."}]

    assert [s.duplicate for s in memory.remember_many(items, learned=True)] == [False, True]


def test_a_person_keeps_what_was_learned_and_an_agent_cannot(pumice, repo):
    pumice.json("remember", "Asked for.")
    id = pumice.json("remember", "--learned", RULE)["id"]
    with pytest.raises(InvalidInput, match="Only a person"):
        Memory(repo.root, agent="codex").keep(id)
    pumice.json("keep", id, "--dry-run")

    [item] = pumice.json("review", "--learned")["items"]
    assert (item["id"], item["reason"]) == (id, "learned")
    assert pumice.json("review")["items"] == []
    assert pumice.json("keep", id[:6])["kept"] == [id]
    assert pumice.json("review", "--learned")["items"] == []


def test_the_walk_keeps_drops_revises_and_skips(pumice, monkeypatch):
    for text in ("Skipped.", "Revised.", "Dropped.", "Kept."):
        pumice.json("remember", "--learned", text)
    monkeypatch.setattr("pumice.cli.review.is_interactive", lambda: True)

    assert pumice("review", "--learned", stdin="k\nd\nr\nBetter.\ns\n").status == 0

    assert {h["body"] for h in pumice.json("list")["results"]} == {"Kept.", "Better.", "Skipped."}
    assert [i["title"] for i in pumice.json("review", "--learned")["items"]] == ["Skipped"]


def test_verifying_a_feature_again_revises_its_memory(pumice):
    first = pumice.json("remember", "--verified", "F1", "Login works.")
    pumice.json("remember", "--verified", "F10", "Logout works.")
    second = pumice.json("remember", "--verified", "F1", "Login works with SSO.")

    assert second["memory"] == first["memory"]
    assert pumice.json("remember", "--verified", "F1", "Login works with SSO.")["duplicate"]
    assert {(hit["kind"], hit["body"]) for hit in pumice.json("list")["results"]} == {
        ("fact", "Feature verified: F1 — Login works with SSO."),
        ("fact", "Feature verified: F10 — Logout works."),
    }
    assert "empty" in pumice.refusal("remember", "--verified", "F2", " ")
    assert "empty" in pumice.refusal("remember", "--verified", "", "Works.")


def test_the_mcp_tool_learns(memory):
    import anyio
    from mcp import Client

    from pumice.mcp.server import build_server

    async def session():
        async with Client(build_server(memory.path)) as client:
            await client.call_tool("remember", {"text": RULE, "learned": True})

    anyio.run(session)

    assert len(memory.review(learned=True).items) == 1


def test_only_a_person_makes_a_learned_memory_curated_by_revising_it(shop):
    agent, person = Memory(shop.root, agent="codex"), Memory(shop.root)
    learned = agent.remember("Refunds go through the ledger.", learned=True)

    reworded = agent.revise(learned.id, "Refunds and credits go through the ledger.")
    assert "learned: true" in Path(reworded.file).read_text(encoding="utf-8")

    curated = person.revise(reworded.id, "Refunds go through the credit ledger.")
    assert "learned" not in Path(curated.file).read_text(encoding="utf-8")


def test_pages_say_what_was_learned(pumice, home):
    pumice.json("init")
    pumice.json("remember", RULE, "--kind", "fact", "--learned")
    pumice.json("log", "session", "--input", "-", stdin="{}")
    pumice.json("home")

    pages = [f for f in home.glob("vault/**/*.md") if "(learned)" in f.read_text("utf-8")]

    assert {"Daily", "Projects"} <= {part for page in pages for part in page.parts}
