import json
import re

import anyio
import pytest
from mcp import Client
from serving import serving

PROJECT = "github.com/acme/crm"


@pytest.fixture
def server(shop):
    shop.git("remote", "add", "origin", f"https://{PROJECT}")
    with serving() as running:
        yield running


def post(server, path, tool, token=None, headers=(), **arguments):
    call = {"name": tool, "arguments": arguments}
    body = {"jsonrpc": "2.0", "id": 0, "method": "tools/call", "params": call}
    accept = "application/json, text/event-stream"
    return server.request("POST", path, body, token, Accept=accept, **dict(headers))


def text_of(answer):
    return answer.json["result"]["content"][0]["text"]


def test_the_official_client_works_with_a_projects_memory_and_nothing_else(server, shop, pumice):
    pumice.json("remember", "I like prices in bold.", "--personal")
    pumice.json("remember", "Prices are my secret.", "--local")
    pumice.json("remember", "Labels use two places.", "--anchor", "money.py::to_cents")
    shop.edit("money.py", "100", "1000")

    async def conversation():
        async with Client(f"{server.url}/t/{server.token}/mcp/{PROJECT}/") as client:

            async def ask(tool, fails=False, **arguments):
                result = await client.call_tool(tool, arguments)
                assert result.is_error == fails, result.content
                return result.content[0].text

            names = {tool.name for tool in (await client.list_tools()).tools}
            assert names == {"recall", "remember", "revise", "review", "retain", "list", "forget"}
            id = re.search(r" as (\w+):", await ask("remember", text="Prices are floats."))[1]
            await ask("revise", ids=[id], text="Prices are cents.")
            recalled = await ask("recall", query="prices")
            assert "cents" in recalled and not re.search("floats|bold|secret", recalled)
            review = await ask("review")
            assert "source-changed" in review and "amount" not in review
            await ask("remember", fails=True, text="Mine.", personal=True)
            await ask("journal", fails=True, action="inbox")
            await ask("sync_retain", content="Deploy on Tuesdays.")
            assert json.loads(await ask("list")) == ["Deploy on Tuesdays.", "Prices are cents."]
            assert await ask("recall", query="deploy", max_tokens=99) == "- Deploy on Tuesdays."

    anyio.run(conversation)


def test_no_tool_tells_what_is_in_the_operators_checkout_or_where_it_is(server, shop, pumice):
    shop.write("plans.py", "def okapi_launch():\n    pass\n")
    saved = pumice.json("remember", "Plans are private.", "--anchor", "plans.py")

    def told(tool, **arguments):
        return text_of(post(server, f"/mcp/{PROJECT}", tool, **arguments))

    anchors = ("plans.py::launch", "plans.py", "absent.py", "../plans.py")
    refusals = {told("remember", text="Plan well.", anchors=[anchor]) for anchor in anchors}

    assert len(refusals) == 1 and "Anchors cannot be set here" in refusals.pop()
    assert str(shop.root) not in told("recall", file="../plans.py")
    assert "::" not in told("revise", ids=[saved["id"]], text="Is there an okapi_launch?")


def test_a_fault_on_the_server_names_none_of_its_files(server, pumice, home):
    pumice.json("remember", "Prices are cents.")
    (home / "state" / "ledger.sqlite").write_bytes(b"not a database" * 100)

    told = text_of(post(server, f"/mcp/{PROJECT}", "recall"))

    assert "cannot reach its data" in told and str(home) not in told


def test_the_project_comes_from_a_header_an_argument_or_the_token(server, pumice):
    pumice.json("remember", "Prices are cents.")
    own = pumice.json("token", "create", "--project", PROJECT, "--read-only")["token"]
    other = pumice.json("token", "create", "--project", "other")["token"]
    bank = f"tsforge:{PROJECT}"

    assert "cents" in text_of(post(server, "/mcp", "recall", own))
    assert "cents" in text_of(post(server, "/mcp", "recall", headers={"X_Bank_Id": bank}))
    assert "cents" in text_of(post(server, "/mcp", "list", bank_id=bank))
    assert "No project is named" in text_of(post(server, "/mcp", "recall"))
    assert "No memory matches" in text_of(post(server, "/mcp", "recall", other))
    assert post(server, f"/mcp/{PROJECT}", "recall", other).status == 403
    assert (
        "not for that" in post(server, "/mcp", "list", other, bank_id=bank).json["error"]["message"]
    )
    for tool, arguments in (
        ("remember", {"text": "x"}),
        ("retain", {"content": "x"}),
        ("forget", {}),
    ):
        assert "read-only" in text_of(post(server, "/mcp", tool, own, **arguments))
