"""What a reply says about evidence, and where a person or an agent can read it."""

import pytest
from fake_secrets import token
from memory_support import reasons, served

from pumice.errors import InvalidAnchor

TEXT = "Money is cents."
CENTS = ("money.py", "amount * 100")


@pytest.mark.parametrize(
    ("text", "fields", "advice"),
    [
        (TEXT, {"evidence": [CENTS]}, None),
        ("Deploy on Tuesdays, from GitHub.", {}, None),
        ("I like `black`.", {"personal": True}, None),
        (TEXT, {"anchors": "money.py::to_cents"}, "last longer with a quote"),
        ("to_cents rounds.", {}, "checked by a quote"),
        (TEXT, {"evidence": [("README.md", "in cents")]}, "only prose or comments"),
        (TEXT, {"evidence": [("notes.py", "in cents")]}, "only prose or comments"),
        (TEXT, {"evidence": [("notes.py", "in cents"), CENTS]}, None),
        (TEXT, {"evidence": [("notes.py", "ship()")]}, "in notes.py 5 times"),
    ],
)
def test_a_reply_says_when_a_quote_would_help_or_is_weak(memory, repo, text, fields, advice):
    repo.write("README.md", "We count in cents.\n")
    repo.write("notes.py", "# We count in cents.\n" + "ship()\n" * 5)

    hints = memory.remember(text, **fields).hints

    assert [advice in hint for hint in hints] == [True] if advice else hints == []


def test_saving_showing_and_reading_give_the_file_and_line(memory, pumice):
    assert "Evidence at money.py:2." in pumice("remember", TEXT, "--evidence", *CENTS).out
    [hit] = memory.list().results

    assert "evidence money.py:2  amount * 100" in pumice("show", hit.id).out
    assert "Evidence at money.py:2: amount * 100" in pumice("read", hit.path).out


def test_the_lines_beside_a_misquote_hold_no_part_of_a_credential(memory, repo):
    secret = token()
    repo.write("api.py", f"client = connect(host,{' ' * 160}'{secret}')\n")

    with pytest.raises(InvalidAnchor, match=r"line 1: `client = connect\(host") as refusal:
        memory.remember(TEXT, evidence=[("api.py", "client = connect(url")])

    assert secret[:10] not in str(refusal.value)


def test_dropping_the_evidence_lets_the_anchors_decide(memory, repo, pumice):
    saved = memory.remember(TEXT, evidence=[CENTS], anchors="money.py::to_cents")
    repo.edit("money.py", "100", "1000")
    assert pumice("revise", saved.id, "--no-evidence", "--evidence", *CENTS).status == 2

    pumice.json("revise", saved.id, "--no-evidence", "--text", "Money is mills.")

    assert (served(memory), memory.show(saved.memory).evidence) == (["Money is mills."], [])
    repo.edit("money.py", "round", "int")
    assert reasons(memory) == ["source-changed"]


@pytest.mark.parametrize(("written", "typed"), [("e\u0301", "\xe9"), ("\xe9", "e\u0301")])
def test_a_quote_is_stored_with_the_accents_of_its_file(memory, repo, written, typed):
    repo.write("menu.py", f"NAME = 'caf{written}'\n")

    saved = memory.remember(TEXT, evidence=[("menu.py", f"'caf{typed}'")])

    assert (saved.evidence[0].quote, served(memory)) == (f"'caf{written}'", [TEXT])
