"""Evidence as a model gives it."""

import json
import re

import anyio
import pytest
from mcp import Client

from pumice import Memory
from pumice.mcp.server import build_server

TEXT = "Money is cents."
CENTS = {"file": "money.py", "quote": "amount * 100"}


@pytest.fixture
def call(shop):
    async def ask(tool, arguments):
        async with Client(build_server(shop.root)) as client:
            return (await client.call_tool(tool, arguments)).content[0].text

    return lambda tool, **arguments: anyio.run(ask, tool, arguments)


def id_in(text):
    return re.search(r" as (\w+):", text)[1]


@pytest.mark.parametrize(
    "given",
    [
        {"evidence": [CENTS]},
        {"evidence": CENTS},
        {"quotes": [CENTS | {"line": 7}]},
        {"evidence": json.dumps([CENTS])},
        {"evidence": json.dumps(CENTS)},
        {"evidence": [{"path": "money.py:2", "snippet": "amount * 100"}]},
        {"evidence": [["money.py::to_cents", "amount * 100"]]},
        {"evidence": "money.py: amount * 100"},
    ],
)
def test_the_shapes_that_models_guess_are_taken(call, given):
    assert "Evidence at money.py:2." in call("remember", text=TEXT, **given)


def test_a_blank_quote_is_none_and_a_bare_one_is_refused(call):
    assert '{"file": ..., "quote": ...}' in call("remember", text=TEXT, evidence="amount * 100")
    assert "Saved as" in call("remember", text=TEXT, evidence=[{"file": "", "quote": ""}])


def test_a_misquote_shows_the_line_to_copy(call, shop):
    shop.write("run.sh", "echo `tool --text x`\n")

    told = call("remember", text=TEXT, evidence=[{"file": "run.sh", "quote": "tool --txt"}])

    assert "line 1: `echo `tool --text x``" in told and "try again" in told


def test_cues_are_taken_and_never_shown(call, shop):
    id = id_in(call("remember", text=TEXT, when=["zebra totals"], applies_to="*.sql"))
    id = id_in(call("revise", ids=id, when="okapi totals"))
    [hit] = Memory(shop.root).list().results
    assert (hit.when, hit.applies_to) == (["okapi totals"], ["*.sql"])

    answers = call("recall", file="a.sql"), call("search", query=TEXT), call("read", path=hit.path)

    assert all(TEXT in answer and "okapi" not in answer for answer in answers)


def test_hints_name_arguments_and_evidence_confirms_corrects_and_is_dropped(call, shop):
    told = call("remember", text=TEXT, anchors=["money.py::to_cents"])
    assert "with `evidence`." in told
    id = id_in(call("revise", ids=id_in(told), evidence=[CENTS]))
    shop.edit("money.py", "round(amount * 100)", "minor(price)")

    refusal = call("revise", ids=id, action="confirm")
    assert "`evidence`" in refusal and "--" not in refusal
    new = CENTS | {"quote": "minor(price)"}
    assert "Evidence at money.py:2." in call("revise", ids=id, action="confirm", evidence=new)
    assert "evidence at money.py:2" in call("recall", query="money")

    call("revise", ids=id, no_evidence=True, no_anchors=True)
    assert [hit.freshness for hit in Memory(shop.root).list().results] == ["unverified"]


@pytest.mark.parametrize("everywhere", [False, True])
@pytest.mark.parametrize("way_in", ["tool", "command"])
def test_a_retirement_reaches_the_old_code_only_when_asked(call, shop, pumice, way_in, everywhere):
    id = id_in(call("remember", text=TEXT, evidence=[CENTS]))
    shop.edit("money.py", "amount * 100", "amount * 1000")
    if way_in == "tool":
        call("revise", ids=id, action="retire", everywhere=everywhere)
    else:
        pumice.json("retire", id, *["--everywhere"] * everywhere)

    shop.edit("money.py", "amount * 1000", "amount * 100")
    assert bool(Memory(shop.root).list().results) != everywhere


def test_cues_are_emptied_only_on_purpose(call, shop):
    def cues_after(**arguments):
        call("revise", ids=Memory(shop.root).list().results[0].id, **arguments)
        [hit] = Memory(shop.root).list().results
        return hit.when, hit.applies_to

    call("remember", text=TEXT, when=["totals"], applies_to="*.sql")

    assert cues_after(title="Money", when=[], applies_to=[]) == (["totals"], ["*.sql"])
    assert cues_after(no_cues=True, when=["sums"]) == (["sums"], [])
    assert cues_after(no_cues=True) == ([], [])
