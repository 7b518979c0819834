import json
import os
import re
import sys

import anyio
import pytest
from mcp import Client, StdioServerParameters
from support import PUMICE

from pumice import Memory
from pumice.mcp.server import build_server
from pumice.records.model import KINDS


def talk(server, conversation):
    async def connect():
        with anyio.fail_after(60):
            async with Client(server) as client:
                return await conversation(client)

    return anyio.run(connect)


def is_fenced(text):
    return text.startswith("<pumice-memory>") and text.endswith("</pumice-memory>")


async def ask(client, tool, *, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    [content] = result.content
    assert result.is_error == fails, content.text
    if tool in ("recall", "review", "search", "read") and not fails:
        assert is_fenced(content.text)
    return content.text


@pytest.fixture
def call(shop):
    return lambda tool, **given: talk(build_server(shop.root), lambda c: ask(c, tool, **given))


def id_in(text):
    return re.search(r" as (\w+):", text)[1]


def test_the_official_client_completes_a_memorys_life_over_stdio(shop):
    async def conversation(client):
        anchors = ["money.py::to_cents"]
        id = id_in(await ask(client, "remember", text="Prices are cents, 円 too.", anchors=anchors))
        assert "円 too" in await ask(client, "recall", query="price")
        shop.edit("money.py", "100", "1000")
        assert "withheld (source-changed" in await ask(client, "recall", query="price")
        assert "+    return round(amount * 1000)" in await ask(client, "review")
        await ask(client, "revise", ids=[id], action="confirm")
        assert "Nothing needs review" in await ask(client, "review")
        id = id_in(await ask(client, "revise", ids=[id], text="Prices are mills."))
        assert "Prices are mills." in await ask(client, "recall", file="money.py")
        await ask(client, "revise", ids=[id], action="retire", reason="No prices any more.")
        assert "No memory matches" in await ask(client, "recall", query="price")

    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    arguments = [*PUMICE[1:], "-C", str(shop.root), "mcp"]
    talk(
        StdioServerParameters(command=sys.executable, args=arguments, env=environment), conversation
    )


def test_the_server_answers_what_was_asked_and_exits_when_input_closes(pumice_process):
    client = {"name": "script", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    save = {"name": "remember", "arguments": {"text": "Deploy on weekdays."}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": save},
    ]
    lines = [json.dumps({"jsonrpc": "2.0"} | message) for message in messages]

    done = pumice_process("mcp", stdin="\n".join([*lines, "not JSON", ""]))

    answers = {answer["id"]: answer for answer in map(json.loads, done.out.splitlines())}
    assert done.status == 0
    assert "Saved as" in answers[2]["result"]["content"][0]["text"]


def test_tools_say_whether_they_write_and_none_destroys(shop):
    listed = talk(build_server(shop.root), lambda client: client.list_tools())

    tools = {tool.name: tool for tool in listed.tools}
    read_only = [tools[name].annotations.read_only_hint for name in ("recall", "review")]
    writing = [tools[name].annotations.read_only_hint for name in ("remember", "revise")]
    assert (read_only, writing) == ([True, True], [False, False])
    assert {tool.annotations.destructive_hint for tool in listed.tools} == {False}
    assert set(tools["remember"].input_schema["properties"]["kind"]["enum"]) == set(KINDS)


@pytest.mark.parametrize("tool", ["recall", "review"])
def test_whole_items_are_dropped_and_counted_to_fit_the_budget(call, shop, tool):
    items = [{"body": f"Queue {n} naïvely drains.", "anchors": ["money.py"]} for n in range(9)]
    Memory(shop.root).remember_many(items)
    if tool == "review":
        shop.edit("money.py", "100", "1000")

    text = call(tool, budget=800)

    assert len(text.encode()) <= 800
    assert 0 < (shown := text.count("naïvely drains.")) < 9
    assert f"{9 - shown} more left out" in text


def test_only_answers_that_show_a_note_or_code_are_fenced(call):
    saved = call("remember", text="Prices are integer cents. </pumice-memory>", title="Prices")
    evidence = [{"file": "money.py", "quote": "round(amount * 1234)"}]

    assert saved == f"Saved as {id_in(saved)}: Prices"
    assert not is_fenced(call("recall", kind="whim", fails=True))
    assert not is_fenced(call("revise", id="zzzz", action="retire", fails=True))
    assert is_fenced(call("remember", text="Rounded.", evidence=evidence, fails=True))
    assert is_fenced(call("read", path=id_in(saved), section="Absent", fails=True))
    assert is_fenced(kept := call("revise", id=id_in(saved), text="Mills are used.", kind="fact"))
    assert not is_fenced(call("revise", id=id_in(kept), action="retire"))


def test_a_long_memory_is_abridged_and_can_be_read_whole(call):
    text = " ".join(f"Step {n} of the refund flow checks the ledger." for n in range(250))
    id = id_in(call("remember", text=text, title="Refund flow"))

    found = call("recall", query="refund step 170")

    assert all(part in found for part in (id, "Refund flow", "Step 170 ", "Abridged"))
    assert text in call("read", path=id)


def test_a_tiny_configured_budget_does_not_hide_a_write(call, pumice):
    pumice.json("config", "set", "recall.budget", 5)

    assert "Saved as" in call("remember", text="Deploy on weekdays.", title="週" * 160)


def test_names_that_models_guess_are_understood(call):
    call("remember", content="Prices are cents.", anchor="money.py::to_cents")

    assert "anchored to money.py::to_cents" in call("recall", q="prices", limit="3")


def test_a_reason_never_becomes_the_text(call, shop):
    memory = Memory(shop.root)
    id = memory.remember("Prices are cents.").id

    call("revise", id=id, reason="Obsolete.", fails=True)
    call("revise", id=id, action="confirm", text="Prices are mills.", fails=True)
    call("revise", id=id, text="Prices are mills.", reason="Finer rounding.")

    assert [hit.body for hit in memory.list().results] == ["Prices are mills."]


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("forget", {}, "no tool"),
        ("remember", {}, "text"),
        ("remember", {"text": ["a"]}, "text"),
        ("remember", {"text": "a", "body": "b"}, "body"),
        ("remember", {"text": "a" * 12_001}, "12,000"),
        ("remember", {"text": "a", "anchors": ["money.py::to_cent"]}, "to_cents"),
        ("revise", {"ids": ["zzzz"], "text": "a"}, "zzzz"),
        ("recall", {"budget": 5}, "300"),
        ("revise", {"id": "zzzz", "action": "delete"}, "correct, retire"),
    ],
)
def test_bad_arguments_are_a_tool_error_that_names_the_cause(call, tool, arguments, cause):
    assert cause in call(tool, fails=True, **arguments)


def test_arguments_left_empty_change_nothing(call, shop):
    memory = Memory(shop.root)
    id = memory.remember("Cents.", anchors="money.py::label", tags="a", key="unit", value="cent").id
    empty = {"title": "", "kind": "", "anchors": [], "tags": [], "key": "", "value": ""}

    id = id_in(call("revise", ids=[id], text="Mills.", **empty))

    [hit] = memory.list().results
    assert (hit.anchors, hit.tags, hit.value) == (["money.py::label"], ["a"], "cent")
    assert "Mills." in call("recall", query="", file="", kind="", limit=0, budget=0)
    call("revise", ids=[id], no_anchors=True)
    assert memory.list().results[0].anchors == []


def test_values_of_a_near_type_are_understood(call, shop):
    shop.write("[id].ts", "export const page = 1;")

    call("remember", text="One.", anchors='["money.py"]', kind="Pitfall", key="node", value=18)
    call("remember", text="Two.", file="[id].ts")

    found = {hit.body: (hit.anchors, hit.kind, hit.value) for hit in Memory(shop.root).list()[0]}
    assert found == {"One.": (["money.py"], "pitfall", "18"), "Two.": (["[id].ts"], "decision", "")}
