"""Saving, revising and confirming memories that quote their code."""

import pytest
from fake_secrets import token
from memory_support import drop_index, reasons, served

from pumice.errors import InvalidAnchor, InvalidInput, LimitExceeded

GITHUB = token()
TEXT = "Money is cents."
CENTS, EUR = ("money.py", "amount * 100"), ("money.py", "'EUR'")


def quotes(memory):
    return [evidence.quote for hit in memory.list().results for evidence in hit.evidence]


def test_a_quote_is_stored_as_text_and_shown_with_todays_line(memory, repo, home, pumice):
    saved = pumice.json("remember", TEXT, "--evidence", *CENTS)
    repo.edit("money.py", "def to_cents", "import math\n\n\ndef to_cents")
    drop_index(home)

    [hit] = pumice.json("recall", "money")["results"]

    assert hit["freshness"] == "anchored"
    assert hit["evidence"] == [
        {"file": "money.py", "quote": CENTS[1], "line": 5, "place": "to_cents"}
    ]
    assert "evidence at money.py:5" in pumice("recall", "money").out
    assert '- "money.py::to_cents: amount * 100"' in (home / "vault" / saved["path"]).read_text()


def test_every_quote_must_hold_and_anchors_only_say_where_it_applies(memory, repo):
    repo.write("other.py", "x = 1\n")
    memory.remember(TEXT, evidence=[CENTS, EUR], anchors="other.py")
    repo.write("other.py", "x = 2\n")
    assert [hit.body for hit in memory.recall(file="other.py").results] == [TEXT]

    repo.edit("money.py", "EUR", "USD")
    assert reasons(memory) == ["source-changed"]
    (repo.root / "money.py").unlink()
    assert reasons(memory) == ["source-missing"]


def test_confirming_accepts_the_proposed_quote_and_keeps_the_old_one(memory, repo):
    saved = memory.remember(TEXT, evidence=[CENTS, EUR])
    repo.edit("money.py", "amount * 100", "amount * 1e2")

    memory.confirm(saved.id)

    assert "amount * 1e2" in quotes(memory)[0] and quotes(memory)[1] == EUR[1]
    repo.edit("money.py", "amount * 1e2", "amount * 100")
    assert quotes(memory) == [CENTS[1], EUR[1]]


def test_code_that_is_gone_or_commented_out_needs_new_evidence(memory, repo):
    saved = memory.remember(TEXT, evidence=[CENTS, EUR])
    repo.edit("money.py", "return round(amount * 100)", "return minor(amount)  # amount * 100")
    for vouch in (memory.confirm, lambda id: memory.revise(id, "Money is minor units.")):
        with pytest.raises(InvalidAnchor, match="--evidence"):
            vouch(saved.id)

    memory.confirm(saved.id, evidence=[("money.py", "minor(amount)")])

    assert quotes(memory) == [EUR[1], "minor(amount)"]


def test_confirming_gives_evidence_to_a_memory_that_had_none(memory, repo):
    saved = memory.remember(TEXT)
    memory.confirm(saved.id, evidence=[CENTS])
    memory.revise(saved.id, tags="tax")
    assert quotes(memory) == [CENTS[1]]

    repo.edit("money.py", "100", "1000")

    assert reasons(memory) == ["source-changed"]


def test_only_new_text_or_evidence_revives_a_memory_whose_quote_broke(memory, repo):
    saved = memory.remember(TEXT, evidence=[CENTS])
    repo.edit("money.py", "100", "1000")
    saved = memory.revise(saved.id, anchors="money.py::to_cents")
    memory.remember(TEXT, anchors="money.py::label")
    assert reasons(memory) == ["source-changed"]

    memory.revise(saved.id, "Money is mills.")

    assert (served(memory), "1000" in quotes(memory)[0]) == (["Money is mills."], True)


def test_saying_it_again_with_evidence_leaves_one_memory_that_has_it(memory, repo):
    memory.remember(TEXT, anchors="money.py::to_cents")
    second = memory.remember(TEXT, evidence=[CENTS])
    repo.edit("money.py", "round", "int")

    assert memory.remember(TEXT, evidence=[CENTS]).id == second.id
    assert (served(memory), quotes(memory)) == ([TEXT], [CENTS[1]])


@pytest.mark.parametrize("line", ['"money.py: amount * 100"', "money.py: amount * 100"])
def test_a_typed_note_may_have_evidence(memory, repo, folder, line):
    (folder / "Money.md").write_bytes(f"---\nevidence:\n  - {line}\n---\n{TEXT}".encode())
    assert quotes(memory) == [CENTS[1]]

    repo.edit("money.py", "100", "100 + 1")

    assert reasons(memory) == ["source-changed"]


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"evidence": [CENTS] * 6}, LimitExceeded),
        ({"evidence": [("money.py", "x" * 501)]}, LimitExceeded),
        ({"evidence": ["money.py"]}, InvalidInput),
        ({"evidence": [{"file": "money.py"}]}, InvalidInput),
        ({"evidence": [("money.py", " ")]}, InvalidInput),
        ({"evidence": [CENTS], "personal": True}, InvalidInput),
        ({"evidence": [("money.py::label", CENTS[1])]}, InvalidAnchor),
        ({"evidence": [("../outside.py", "x")]}, InvalidAnchor),
        ({"evidence": [(".env", "MODE")]}, InvalidAnchor),
        ({"evidence": [("keys.py", f"KEY = '{GITHUB}'")]}, InvalidAnchor),
    ],
)
def test_bad_evidence_is_refused_and_nothing_is_saved(memory, repo, fields, error):
    repo.write(".env", "MODE=1\n")
    repo.write("keys.py", f"KEY = '{GITHUB}'\n")

    with pytest.raises(error) as refusal:
        memory.remember(TEXT, **fields)

    assert served(memory) == [] and GITHUB not in str(refusal.value)
