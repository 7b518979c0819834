"""A server checks its owner's quotes, and tells a token nothing by checking the token's."""

import re

import pytest
from serving import serving
from sharing.machines import Machine

from pumice import Memory

PROJECT = "example.com/acme/shop"
CENTS = ("money.py", "amount * 100")


@pytest.fixture
def owner(shop):
    shop.git("remote", "add", "origin", f"https://{PROJECT}.git")
    (memory := Memory(shop.root)).remember("Deploy on Tuesdays.")
    return memory


@pytest.fixture
def server(owner):
    with serving() as running:
        yield running


@pytest.fixture
def told(server):
    def call(tool, **arguments):
        params = {"name": tool, "arguments": arguments}
        body = {"jsonrpc": "2.0", "id": 0, "method": "tools/call", "params": params}
        accept = "application/json, text/event-stream"
        answer = server.request("POST", f"/mcp/{PROJECT}", body, Accept=accept)
        return answer.json["result"]["content"][0]["text"]

    return call


def id_in(text):
    return re.search(r" as (\w+):", text)[1]


def test_a_tokens_cues_reach_the_owner(told, owner):
    told("remember", text="Use uv.", when=["`pip install`"], applies_to=["*.toml"])

    assert [hit.when for hit in owner.recall(file="a.toml").results] == [["`pip install`"]]


def test_a_right_guess_and_a_wrong_one_get_the_same_answers(told, owner):
    def answers(quote):
        saved = told("remember", text="Money is cents.", evidence=[("money.py", quote)])
        id = id_in(saved)
        said = [saved, told("recall", query="money"), told("review")]
        said.append(told("revise", ids=id, action="confirm", evidence=[("money.py", quote)]))
        said.append(told("revise", ids=id, text="Money is minor units."))
        owner.forget(id)
        return re.sub(r"\b[a-z0-9]{12}\b", "ID", "\n".join(said))

    right = answers("amount * 100")

    assert right == answers("amount * 777")
    assert "evidence at money.py, unchecked against the code" in right


def test_a_quote_that_came_through_the_store_is_checked_only_in_clones(server, told, tmp_path):
    teammate = Machine(tmp_path / "teammate", PROJECT)
    teammate.connect(server.url, key=server.token)
    teammate.repo.edit("money.py", "100", "777")
    teammate.remember("Money is odd.", evidence=[("money.py", "amount * 777")])
    teammate.remember("Money is rounded.", evidence=[("money.py", "round(")])

    assert told("recall", query="money").count("money.py, unchecked against the code") == 2
    assert [hit.freshness for hit in teammate.recall("money").results] == ["anchored"] * 2


def test_the_owners_quotes_are_checked_and_their_successors_are_not_told(told, owner, shop):
    saved = owner.remember("Money is cents.", evidence=[CENTS])
    id = id_in(told("revise", ids=saved.id, tags=["tax"]))
    assert "evidence at money.py:2\n" in told("recall", query="money")
    shop.edit("money.py", "amount * 100", "okapi * 100")

    said = [
        told("revise", ids=id, action="confirm"),
        told("revise", ids=id, text="Money is minor units."),
        told("review"),
        told("recall", query="money"),
    ]

    assert "withheld (source-changed" in said[-1] and "okapi" not in "".join(said)


def test_a_confirmation_with_a_private_quote_is_not_served(server, owner, shop, tmp_path):
    shop.write("hosts.py", "STAGING = '10.4.7.9'\n")
    saved = owner.remember("Staging has one host.")
    owner.confirm(saved.id, evidence=[("hosts.py", "'10.4.7.9'")])
    teammate = Machine(tmp_path / "teammate", PROJECT)
    teammate.connect(server.url, key=server.token)

    assert teammate.show(saved.id).evidence == []


def test_only_the_owners_names_are_looked_for(server, told, owner, shop, tmp_path):
    teammate = Machine(tmp_path / "teammate", PROJECT)
    teammate.connect(server.url, key=server.token)
    teammate.repo.write("plans.py", "def okapi_launch():\n    pass\n")
    teammate.remember("Call okapi_launch last.")
    owner.remember("Call to_cents first.")
    shop.edit("money.py", "to_cents", "minor")

    assert "withheld" not in told("recall", query="okapi_launch")
    assert "withheld (source-missing" in told("recall", query="to_cents")


def test_an_anchor_that_came_through_the_store_tests_no_guess(server, told, tmp_path):
    teammate = Machine(tmp_path / "teammate", PROJECT)
    teammate.connect(server.url, key=server.token)
    teammate.remember("Money is right.", anchors=["money.py:2"])
    teammate.repo.edit("money.py", "100", "777")
    wrong = teammate.remember("Money is wrong.", anchors=["money.py:2"])
    assert told("recall", query="money").count("unchecked against the code") == 2

    revised = id_in(told("revise", ids=wrong.id, text="Money is odd."))

    # Today's fingerprint, which would let the token test guesses at home, is not handed out.
    assert revised in [hit.id for hit in teammate.recall("money").results]


def test_the_owners_anchor_is_checked_and_gets_no_new_fingerprint(told, owner, shop):
    saved = owner.remember("Money is cents.", anchors=["money.py:2"])
    shop.edit("money.py", "100", "777")

    assert "do this in a checkout" in told("revise", ids=saved.id, action="confirm")
    assert "withheld (source-changed" in told("recall", query="money")


def test_a_glob_tells_a_token_nothing_of_where_the_checkout_is(told, shop):
    def answer(folder):
        said = told("remember", text="Use uv.", applies_to=[f"{folder}/*.toml"])
        return said.replace(str(folder), "")

    assert answer(shop.root) == answer(shop.root.with_name("wrong"))
    assert "outside the checkout" in answer(shop.root)


def test_recall_by_symbol_tells_a_token_nothing_of_where_it_is(told, owner, shop):
    shop.write("plans.py", "def okapi():\n    return 17\n\n\ndef zebra():\n    return 29\n")
    for number in (17, 29):
        owner.remember(f"One plan is {number}.", evidence=[("plans.py", f"return {number}")])
    targets = [f"plans.py::{name}" for name in ("okapi", "zebra", "absent")]

    assert len({owner.recall(file=target).results[0].id for target in targets[:2]}) == 2
    assert len({told("recall", file=target) for target in targets}) == 1
