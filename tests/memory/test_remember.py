from pathlib import Path

import pytest
from memory_support import reasons, served

from pumice.errors import Conflict, InvalidInput, NotFound

TEXT = "Money is integer cents."
ANCHOR = "money.py::to_cents"


def test_a_memory_is_withheld_only_while_its_own_code_differs(memory, repo):
    memory.remember(TEXT, anchors=ANCHOR)
    repo.edit("money.py", "EUR", "USD")
    assert served(memory, "cents") == [TEXT]

    repo.edit("money.py", "100", "1000")
    assert (served(memory, "cents"), reasons(memory)) == ([], ["source-changed"])
    assert "+    return round(amount * 1000)" in memory.review().items[0].changes[0].diff

    repo.edit("money.py", "to_cents", "to_mills")
    assert reasons(memory) == ["source-missing"]
    repo.git("restore", ".")
    assert served(memory, "cents") == [TEXT]


@pytest.mark.parametrize(
    "file", ["tax/vat  rates.py::rate", "tax/vat  rates.py:1-2", "tax", "tax/", "."]
)
def test_a_file_may_be_given_as_an_anchor_or_by_its_folder(memory, repo, file):
    repo.write("tax/vat  rates.py", "def rate():\n    return 20\n")
    memory.remember("VAT is a whole percentage.", anchors="tax/vat  rates.py::rate")
    memory.remember("Deploy on Tuesdays.")

    assert [hit.body for hit in memory.recall(file=file).results] == ["VAT is a whole percentage."]
    assert memory.recall(file="ta").results == []


def test_a_folder_is_followed_through_a_rename(memory, repo):
    repo.write("tax/vat.py", "def rate():\n    return 20\n")
    repo.git("add", ".")
    repo.git("commit", "-qm", "Add VAT")
    memory.remember("VAT is a whole percentage.", anchors="tax/vat.py::rate")
    repo.git("mv", "tax", "levies")

    assert [hit.anchors for hit in memory.recall(file="levies").results] == [
        ["levies/vat.py::rate"]
    ]


def test_a_memory_confirmed_on_a_branch_is_still_served_on_main(memory, repo):
    saved = memory.remember(TEXT, anchors=ANCHOR)
    repo.git("switch", "-qc", "mills")
    repo.edit("money.py", "100", "1000")
    repo.commit()

    assert memory.confirm(file="money.py").confirmed == [saved.id]
    assert served(memory) == [TEXT]
    repo.git("switch", "-q", "main")
    assert served(memory) == [TEXT]
    repo.edit("money.py", "100", "10")
    assert served(memory) == []


def test_a_rename_is_followed_committed_or_not(memory, repo):
    memory.remember(TEXT, anchors=ANCHOR)
    (repo.root / "money.py").rename(repo.root / "cash.py")

    assert memory.list().results[0].anchors == ["cash.py::to_cents"]
    repo.commit()
    assert memory.recall(file="cash.py").results[0].anchors == ["cash.py::to_cents"]


def test_a_revision_inherits_what_is_not_given_and_takes_todays_code(memory, repo):
    first = memory.remember(TEXT, title="Money", kind="pitfall", anchors=ANCHOR, tags="billing")
    repo.edit("money.py", "100", "1000")

    memory.revise(first.id[:8], "Money is integer mills.")

    [hit] = memory.list().results
    assert (hit.title, hit.kind, hit.anchors) == ("Money", "pitfall", [ANCHOR])
    assert (hit.tags, hit.memory) == (["billing"], first.memory)
    with pytest.raises(Conflict, match="not the current"):
        memory.revise(first.id, "Money is a float.")


@pytest.mark.parametrize("retired", [False, True])
def test_a_default_title_does_not_outlive_its_text(memory, retired):
    saved = memory.remember(TEXT)
    if retired:
        saved = memory.retire(saved.id, "We moved on.")
        assert (saved.title, reasons(memory)) == ("Money is integer cents", ["retired"])

    assert memory.revise(saved.id, "Money is a Decimal.").title == "Money is a Decimal"


def test_rival_values_of_a_key_are_withheld_until_one_goes(memory):
    memory.remember("I like SQLite.", key="database", value="sqlite", personal=True)
    memory.remember("We use Postgres.", key="database", value="postgres")
    rival = memory.remember("We use MySQL.", key="database", value="mysql")

    assert "another value" in rival.hints[0]
    assert (served(memory), reasons(memory)) == (["I like SQLite."], ["conflict"] * 2)
    memory.retire(rival.id)
    assert served(memory) == ["I like SQLite.", "We use Postgres."]


@pytest.mark.parametrize("bring_back", ["revise", "remember"])
def test_an_expired_memory_comes_back_with_its_anchors(memory, bring_back):
    saved = memory.remember(TEXT, anchors=ANCHOR, expires="2020-01-01")
    assert "expired" in saved.hints[0]
    assert (served(memory), reasons(memory)) == ([], ["expired"])

    memory.revise(saved.id) if bring_back == "revise" else memory.remember(TEXT)

    assert [(hit.memory, hit.anchors) for hit in memory.list().results] == [(saved.id, [ANCHOR])]


def test_saving_the_same_guidance_again_leaves_one_file(memory):
    first = memory.remember(TEXT)

    again = memory.remember(" money is  integer\r\ncents")

    assert (first.duplicate, again.duplicate, again.id) == (False, True, first.id)
    assert len(list(Path(first.file).parent.iterdir())) == 1


def test_a_repeat_keeps_what_it_adds(memory):
    memory.remember_many([{"body": TEXT, "tags": ["a"]}, {"body": TEXT, "tags": ["b"]}])

    assert memory.remember(TEXT, anchors=ANCHOR).duplicate
    assert [(hit.tags, hit.anchors) for hit in memory.list().results] == [(["a", "b"], [ANCHOR])]


def test_a_repeat_without_anchors_does_not_vouch_for_changed_code(memory, repo):
    memory.remember(TEXT, anchors=ANCHOR)
    repo.edit("money.py", "100", "1000")

    assert "withheld" in memory.remember(TEXT).hints[0]
    assert served(memory) == []
    assert memory.remember(TEXT, anchors=ANCHOR).duplicate
    assert served(memory) == [TEXT]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Retry failed uploads 3 times.", "Retry failed uploads 5 times."),
        ("Do retry failed uploads.", "Do not retry failed uploads."),
        ("Pin the parser library to 1.10", "Pin the parser library to 1.1"),
        ("Run the linter with -v.", "Run the linter with -V."),
        ("if ready:\n    send()\n    log()", "if ready:\n    send()\nlog()"),
    ],
)
def test_near_texts_are_pointed_out_and_never_merged(memory, first, second):
    one = memory.remember(first)
    memory.remember(TEXT)

    other = memory.remember(second)

    assert not other.duplicate
    assert [near.id for near in other.similar] == [one.id]


@pytest.mark.parametrize(
    ("text", "titles"),
    [
        (TEXT, ("Money", "How prices are stored")),
        ("Run the migrations before the 2 workers start.", ("Migrations", "Release steps")),
        ("The timeout is 30 seconds.", ("Timeout", "Request timeout")),
    ],
)
def test_one_text_under_two_titles_is_one_memory(memory, text, titles):
    first, second = (memory.remember(text, title=title) for title in titles)

    assert (second.duplicate, second.id, second.title) == (True, first.id, titles[0])
    assert "keeps its title" in second.hints[0]


@pytest.mark.parametrize(
    ("text", "titles", "anchors"),
    [
        ("It needs a restart after every deploy.", ("Billing worker", "Mail worker"), ((), ())),
        ("Port 8080.", ("Staging", "Production"), ((), ())),
        ("Deploys need two approvals.", ("Staging", "Production"), ((), ())),
        ("部署需要两个人批准。", ("测试环境", "生产环境"), ((), ())),
        ("Queues are drained before a deploy.", ("Service 1", "Service 2"), ((), ())),
        ("Drain the queues before a deploy.", ("Do", "Do not"), ((), ())),
        ("Callers rely on the return type.", ("Rounding", "Labels"), (ANCHOR, "money.py::label")),
    ],
)
def test_titles_that_change_what_a_text_says_keep_it_apart(memory, text, titles, anchors):
    pairs = [*zip(titles, anchors, strict=True)] * 2
    saved = [memory.remember(text, title=title, anchors=anchor) for title, anchor in pairs]

    assert [each.duplicate for each in saved] == [False, False, True, True]


def test_a_whole_file_anchor_gets_a_hint_at_the_symbol_that_the_text_names(memory):
    assert ANCHOR in memory.remember("`to_cents` rounds half to even.", anchors="money.py").hints[0]
    [hint] = memory.remember("Keep this file small.", anchors="money.py").hints
    assert "::" not in hint


@pytest.mark.parametrize(
    "bad",
    [
        {"body": " "},
        {"body": "x" * 12_001},
        {"body": "a\0b"},
        {"body": 3},
        {"title": "x" * 161},
        {"kind": "rumour"},
        {"key": "alone"},
        {"expires": "2027-02-30"},
        {"anchors": ["money.py::to_cent"]},
        {"anchors": ["../outside.py"]},
        {"anchors": ["money.py"], "personal": True},
        {"colour": "red"},
    ],
)
def test_one_bad_item_refuses_the_whole_batch(memory, home, bad):
    with pytest.raises(InvalidInput, match="Item 2"):
        memory.remember_many([{"body": TEXT}, {"body": "Other.", **bad}])

    assert not (home / "vault").exists()


@pytest.mark.parametrize("id", ["", "zzzzzzzzzzzz", "%"])
def test_an_unknown_id_is_refused(memory, id):
    memory.remember(TEXT)

    with pytest.raises(NotFound):
        memory.retire(id)


@pytest.mark.parametrize(
    "change",
    [
        {"tags": "tax"},
        {"title": "Rounding"},
        {"kind": "fact"},
        {"key": "unit", "value": "cents"},
        {"expires": "2999-01-01"},
        {"local": True},
        {"text": "Money is  cents"},
        {},
    ],
)
def test_a_revision_with_no_new_text_vouches_for_no_code(memory, repo, change):
    saved = memory.remember("Money is cents.", anchors="money.py::to_cents")
    repo.edit("money.py", "100", "1000")

    revised = memory.revise(saved.id, **change)

    assert reasons(memory) == ["source-changed"]
    assert "Confirm it if it is still true" in revised.hints[0]
    assert "* 100)" in memory.review().items[0].changes[0].diff
    repo.edit("money.py", "1000", "100")
    assert reasons(memory) == []


def test_a_new_tag_keeps_every_state_of_the_code_that_was_confirmed(memory, repo):
    saved = memory.remember("Money is cents.", anchors="money.py::to_cents")
    repo.edit("money.py", "round", "int")
    memory.confirm(saved.id)

    memory.revise(saved.id, tags="tax")

    assert served(memory) == ["Money is cents."]
    repo.edit("money.py", "int", "round")
    assert served(memory) == ["Money is cents."]


def test_a_new_tag_leaves_an_unverified_memory_as_old_as_it_was(memory, repo):
    saved = memory.remember("Money is cents.")
    repo.commit()

    memory.revise(saved.id, tags="tax")

    assert memory.list().results[0].commits_since == 1
