"""Our client against the real Hindsight. Only `make test-hindsight` names this file."""

import json
import os
import time
from urllib.parse import quote

import pytest

from pumice.system.http import Remote

CENTS, FLOATS = "Money is stored as integer cents.", "Prices are floats in the shop."
THEIRS = "The company field is a native select."


class Bank:
    """The bank as another client sees it."""

    def __init__(self, id):
        self._remote = Remote(os.environ["HINDSIGHT_URL"], hint="Run `make test-hindsight`.")
        self._prefix = f"/v1/default/banks/{quote(id, safe='')}"

    def add(self, text):
        body = json.dumps({"async": True, "items": [{"content": text}]}).encode()
        headers = {"Content-Type": "application/json"}
        reply = self._remote.request("POST", f"{self._prefix}/memories", headers=headers, body=body)
        assert reply.status == 200

    def comes_to_hold(self, *texts):
        end = time.monotonic() + 60
        while (held := self._texts()) != sorted(texts) and time.monotonic() < end:
            time.sleep(0.2)
        assert held == sorted(texts)

    def _texts(self):
        reply = json.loads(self._remote.request("GET", f"{self._prefix}/memories/list").body)
        return sorted(item["text"] for item in reply.get("items", []))


@pytest.fixture
def bank(pumice, repo, tmp_path):
    repo.git("remote", "add", "origin", f"git@example.com:acme/{tmp_path.name}.git")
    connected = pumice.json("connect", "--hindsight", os.environ["HINDSIGHT_URL"])
    assert connected["bank"] == f"tsforge:example.com/acme/{tmp_path.name}"
    assert connected["diagnostics"] == []
    return Bank(connected["bank"].replace("/", ":"))


def test_an_unknown_bank_is_ready(pumice, bank):
    assert pumice.json("brief")["diagnostics"] == []
    assert pumice.json("status")["bank"]["state"] == "connected"
    assert pumice.json("forget", "--all", "--yes")["diagnostics"] == []


def test_corrections_and_retirements_arrive(pumice, bank):
    first = pumice.json("remember", FLOATS)
    bank.comes_to_hold(FLOATS)
    second = pumice.json("revise", first["id"], "--text", CENTS)
    bank.comes_to_hold(CENTS)
    assert pumice.json("retire", second["id"])["publication"] == "published"
    bank.comes_to_hold()
    assert pumice.json("retry")["diagnostics"] == []


def test_quick_corrections_leave_the_last_text(pumice, bank):
    saved = pumice.json("remember", FLOATS)
    for number in range(5):
        saved = pumice.json("revise", saved["id"], "--text", f"Prices have {number} decimals.")

    bank.comes_to_hold("Prices have 4 decimals.")


def test_publishing_sends_history_in_batches(pumice, bank):
    texts = [f"Service {number} listens on port {9000 + number}." for number in range(30)]
    pumice.json("disconnect")
    pumice.json("remember", "--input", "-", stdin=json.dumps([{"body": text} for text in texts]))
    pumice.json("connect", "--hindsight", os.environ["HINDSIGHT_URL"])

    assert pumice.json("publish", "--all")["outbox"]["queued"] == 0

    bank.comes_to_hold(*texts)


def test_the_brief_has_another_clients_text_and_forgetting_removes_it(pumice, bank):
    saved = pumice.json("remember", CENTS)
    bank.add(THEIRS)
    bank.comes_to_hold(CENTS, THEIRS)

    brief = pumice.json("brief")

    assert f"- (unverified) {THEIRS}" in brief["text"]
    assert (brief["text"].count(CENTS), brief["diagnostics"]) == (1, [])
    pumice.json("forget", saved["id"], "--yes")
    bank.comes_to_hold(THEIRS)
    pumice.json("forget", "--all", "--yes")
    bank.comes_to_hold()
