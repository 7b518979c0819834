import json
import subprocess
from hashlib import sha256
from itertools import count

import pytest
from support import PUMICE, Repo

GENERIC = "Stable product and architecture decisions for this codebase. Prefer latest."


@pytest.fixture
def tsforge(shop):
    """Call a tool as tsforge does, and return its one text, or the JSON-RPC error."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    ids = count()

    def send(**message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

    def request(method, **params):
        send(id=(id := next(ids)), method=method, params=params)
        reply = json.loads(server.stdout.readline())
        assert reply["id"] == id
        return reply

    def call(name, **arguments):
        reply = request("tools/call", name=name, arguments=arguments)
        if "error" in reply:
            return reply["error"]
        [part] = reply["result"]["content"]
        return part["text"]

    with subprocess.Popen([*PUMICE, "mcp", "--hindsight-tools"], cwd=shop.root, **pipes) as server:
        client = {"name": "tsforge", "version": "0"}
        hello = request(
            "initialize", protocolVersion="2024-11-05", capabilities={}, clientInfo=client
        )
        assert hello["result"]["protocolVersion"] == "2024-11-05"
        send(method="notifications/initialized")
        tools = request("tools/list")["result"]["tools"]
        assert [tool["name"] for tool in tools] == ["retain", "recall", "forget", "list"]
        yield call


def test_a_bank_named_by_its_path_is_the_checkouts_memory(tsforge, shop, pumice):
    bank = f"tsforge:path:{sha256(bytes(shop.root.resolve())).hexdigest()[:32]}"
    assert tsforge("recall", bank_id=bank, query=GENERIC) == ""
    pumice.json("remember", "Prices are cents.", "--anchor", "money.py::to_cents")
    pumice.json("remember", "I like short names.", "--personal")

    tsforge("retain", bank_id=bank, content="MCP tool names are nouns.")

    assert json.loads(tsforge("list", bank_id=bank)) == [
        "MCP tool names are nouns.",
        "Prices are cents.",
    ]
    assert pumice.json("recall", "tool names")["results"][0]["agent"] == "tsforge"
    shop.edit("money.py", "100", "1000")
    assert tsforge("recall", bank_id=bank, query=GENERIC) == "- MCP tool names are nouns."
    assert "code" in tsforge("forget", bank_id=bank, id="only-this-one")
    assert tsforge("forget", bank_id=bank) == "Retired 2."
    assert [hit["body"] for hit in pumice.json("list")["results"]] == ["I like short names."]


def test_a_bank_does_not_follow_a_clone_to_another_origin(tsforge, tmp_path, pumice):
    clone = Repo.create(tmp_path / "crm")
    clone.git("remote", "add", "origin", "git@github.com:acme/crm.git")
    pumice.json("list", "-C", str(clone.root))
    clone.git("remote", "set-url", "origin", "git@github.com:rival/shop.git")

    tsforge("retain", bank_id="tsforge:github.com/acme/crm", content="Company FK is a select.")

    assert pumice.json("list", "-C", str(clone.root))["results"] == []


def test_other_banks_stay_apart_and_failures_are_protocol_errors(tsforge, tmp_path, pumice):
    bank = "tsforge:github.com/acme/crm"
    tsforge("retain", bank_id=bank, content="Company FK is a select.")
    clone = Repo.create(tmp_path / "crm")
    clone.git("remote", "add", "origin", "git@github.com:acme/crm.git")

    assert pumice.json("list")["results"] == []
    assert len(pumice.json("list", "-C", str(clone.root))["results"]) == 1
    assert tsforge("recall", bank_id=bank, query=GENERIC) == "- Company FK is a select."
    assert "query" in tsforge("recall", bank_id=bank)["message"]
    assert "no tool" in tsforge("reflect", bank_id=bank)["message"]
