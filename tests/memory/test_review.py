"""What a review shows, in which order, and what confirming then accepts."""

import pytest
from support import snapshot

from pumice import Memory
from pumice.errors import Conflict, InvalidAnchor

FETCH = """\
MAX_TRIES = 3
MAX_SIZE = 3


def fetch(url, session):
    started = clock()
    headers = {"Accept": "text/html"}
    reply = session.get(url, headers=headers, verify=CA_BUNDLE)
    log("fetched", url)
    count("requests")
    measure(started)
    return reply
"""
VERIFIES = "Fetching always verifies against CA_BUNDLE, through the session."
TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"


@pytest.fixture
def memory(repo, pumice):
    repo.write("net.py", FETCH)
    repo.commit()
    return Memory(repo.root)


def quoting(memory, quote, text="We try three times.", file="net.py"):
    return memory.remember(text, evidence=[{"file": file, "quote": quote}]).id


def edit_around_the_request(repo):
    for old, new in [("clock()", "now()"), ('"fetched"', '"got"'), ("count(", "tally(")]:
        repo.edit("net.py", old, new)
    repo.edit("net.py", "measure(", "observe(")


def test_a_quote_is_shown_beside_its_successor_which_confirming_takes(memory, repo, pumice):
    id = quoting(memory, "MAX_TRIES = 3", "Tries are limited.")
    repo.edit("net.py", "TRIES = 3", "TRIES = 5")

    shown, reply = pumice("review").out, pumice("confirm", id).out

    assert "net.py:1\n-MAX_TRIES = 3\n+MAX_TRIES = 5\nProposed: `MAX_TRIES = 5`" in shown
    assert f"{id} now quotes `MAX_TRIES = 5` in net.py" in reply
    assert [e.quote for e in memory.show(id).evidence] == ["MAX_TRIES = 5"]


@pytest.mark.parametrize("is_committed", [True, False])
@pytest.mark.parametrize(
    ("before", "quote", "after"),
    [
        ("MAX_TRIES = 3\nMAX_SIZE = 3\n", "MAX_TRIES = 3", "MAX_SIZE = 3\n"),
        ("MAX_TRIES = 3\n", "MAX_TRIES = 3", "MAX_SIZE = 3\n"),
        ("MAX_TRIES = 3\n", "MAX_TRIES = 3", "# MAX_TRIES = 3\n"),
        ("MAX_TRIES = 3\n", "MAX_TRIES = 3", "# MAX_TRIES = 4\n"),
        ("use(id='black')\n", "id='black'", "use(id='ruff')\nuse(id='mypy')\n"),
        (
            "def a():\n    wait(3)\ndef b():\n    wait(3)\n",
            "net.py::a",
            "def a():\n    pass\ndef b():\n    wait(3)\n",
        ),
        (
            "password = read_secret()\n",
            "password = read_secret()",
            f"password = read_secret('{TOKEN}')\n",
        ),
    ],
)
def test_nothing_unrelated_is_proposed(memory, repo, before, quote, after, is_committed):
    repo.write("net.py", before)
    if is_committed:
        repo.commit()
    id = quoting(memory, "wait(3)", file=quote) if "::" in quote else quoting(memory, quote)
    repo.write("net.py", after)

    [item] = memory.review().items

    assert (item.changes[0].proposal, item.changes[0].can_confirm) == (None, False)
    assert TOKEN not in str(item)
    with pytest.raises(InvalidAnchor):
        memory.confirm(id)


@pytest.mark.parametrize(
    ("before", "quote", "after", "proposed"),
    [
        ("wait = 30\n", "wait = 30", "wait = 30 * 60\n", "wait = 30 * 60"),
        ("mode = 'strict'\n", "mode = 'strict'", "mode = 'lax'\n", "mode = 'lax'"),
        (
            "if is_ok(a):\n    go()\n",
            "is_ok(a)",
            "if not is_ok(a):\n    go()\n",
            "if not is_ok(a):",
        ),
    ],
)
def test_a_proposal_holds_all_that_changed(memory, repo, before, quote, after, proposed):
    repo.write("net.py", before)
    repo.commit()
    quoting(memory, quote)
    repo.write("net.py", after)

    assert memory.review().items[0].changes[0].proposal.quote == proposed


@pytest.mark.parametrize("ties", ["evidence", "anchors"])
def test_code_that_changed_after_it_was_shown_is_shown_before_it_is_accepted(memory, repo, ties):
    tie = {"file": "net.py", "quote": "MAX_TRIES = 3"} if ties == "evidence" else "net.py:1"
    id = memory.remember("Tries are limited.", **{ties: [tie]}).id
    repo.edit("net.py", "TRIES = 3", "TRIES = 5")
    memory.review()
    repo.edit("net.py", "TRIES = 5", "TRIES = 0")

    with pytest.raises(Conflict, match="MAX_TRIES = 0"):
        memory.confirm(id)

    assert memory.list().results == []
    assert memory.confirm(id).confirmed == [id]


def test_only_the_lines_that_bear_on_the_text_are_shown_unless_it_is_named(memory, repo, pumice):
    id = memory.remember(VERIFIES, anchors=["net.py::fetch"]).id
    other = quoting(memory, "MAX_TRIES = 3")
    edit_around_the_request(repo)
    repo.edit("net.py", "CA_BUNDLE", "False")
    repo.edit("net.py", "TRIES = 3", "TRIES = 5")

    brief, full = pumice("review").out, pumice("review", id).out

    assert "net.py:8" in brief and "verify=False" in brief and "tally(" not in brief
    assert "tally(" in full and other not in full


def test_the_likeliest_to_be_wrong_come_first_and_a_long_queue_is_cut(memory, repo, pumice):
    repo.write("a.py", "".join(f"def f{n}():\n    return g{n}(1)\n" for n in range(4)))
    repo.commit()
    wrong = memory.remember(VERIFIES, anchors=["net.py::fetch"]).id
    for n in range(4):
        memory.remember(f"Long words {n}.", title=f"Title {n}", anchors=[f"a.py::f{n}"])
        repo.edit("a.py", f"g{n}(1)", f"h{n}(1)")
    repo.edit("net.py", "CA_BUNDLE", "False")

    shown = pumice("review").out

    assert shown.startswith(f"[{wrong}] {VERIFIES}")
    assert "Title 2\na.py:6\n-return g2(1)\n+return h2(1)" in shown and "Long words" not in shown


def test_a_renamed_and_edited_symbol_is_proposed_as_the_new_place(memory, repo):
    id = memory.remember(VERIFIES, anchors=["net.py::fetch"]).id
    repo.edit("net.py", "def fetch(", "def download(")
    repo.edit("net.py", "clock()", "now()")

    assert memory.review().items[0].changes[0].new_anchor == "net.py::download"
    assert memory.confirm(id).accepted == [f"{id} is now anchored to net.py::download."]
    assert memory.show(id).state == "anchored"


def test_a_line_that_the_change_spared_is_offered_as_evidence(memory, repo):
    id = memory.remember(VERIFIES, anchors=["net.py::fetch"]).id
    edit_around_the_request(repo)

    lasting = memory.review().items[0].changes[0].lasting
    memory.confirm(id, evidence=[{"file": lasting.file, "quote": lasting.quote}])
    repo.edit("net.py", "tally(", "add(")

    assert (lasting.line, "verify=CA_BUNDLE" in lasting.quote) == (8, True)
    assert memory.show(id).state == "anchored"


def test_one_rename_in_several_files_is_one_group(memory, repo):
    for name in "abc":
        repo.write(f"{name}.py", f"{name} = load_config(path, strict)\n")
    repo.commit()
    ids = [quoting(memory, "load_config(path, strict)", f"Of {n}.", f"{n}.py") for n in "abc"]
    repo.edit("a.py", "load_config", "read_config")
    repo.edit("b.py", "strict", "lenient")
    repo.edit("c.py", "load_config", "read_config")

    groups = {item.id: item.group for item in memory.review().items}

    assert groups[ids[0]] == groups[ids[2]] != groups[ids[1]]


@pytest.mark.parametrize("anchor", ["new.py", "new.py:2-3", "new.py::pay"])
def test_old_text_that_was_never_committed_is_kept_until_it_is_forgotten(
    memory, repo, home, anchor
):
    repo.write("new.py", f"KEY = '{TOKEN}'\ndef pay():\n    return okapi(1)\n")
    id = memory.remember("Paying is direct.", anchors=[anchor]).id
    repo.edit("new.py", "okapi(1)", "zebra(1)")

    diff = memory.review().items[0].changes[0].diff
    kept = b"".join(data for data, _ in snapshot(home).values())
    memory.forget(id)

    assert "-    return okapi(1)\n+    return zebra(1)" in diff
    assert TOKEN not in diff and TOKEN.encode() not in kept
    assert not any(b"okapi" in data for data, _ in snapshot(home).values())


def test_new_text_takes_no_other_quote_than_the_review_showed(memory, shop):
    saved = memory.remember("Money is cents.", evidence=[("money.py", "amount * 100")])
    shop.edit("money.py", "100", "1000")
    memory.review()
    shop.edit("money.py", "1000", "7")

    with pytest.raises(Conflict, match=r"(?s)since it was reviewed.*amount \* 7"):
        memory.revise(saved.id, "Money is mills.")
    revised = memory.revise(saved.id, "Money is sevenths.")

    assert [evidence.quote for evidence in revised.evidence] == ["amount * 7"]


def test_a_quote_of_which_no_word_is_left_is_shown_beside_its_line(memory, shop):
    shop.write("deny.rb", "def deny\n  respond [403, HEADERS]\nend\n")
    shop.commit()
    memory.remember("Blocked requests are forbidden.", evidence=[("deny.rb", "403")])
    shop.edit("deny.rb", "403", "451")

    (item,) = memory.review().items

    assert "+  respond [451, HEADERS]" in item.changes[0].diff
    assert "with new evidence" in item.next_step
