import json

import pytest
from support import snapshot

ONE, TWO = json.dumps({"body": "Café opens."}, ensure_ascii=False), '{"body": "Two shifts."}'


def test_one_object_is_answered_with_one(pumice):
    assert pumice.json("remember", "--input", "-", stdin=ONE)["title"] == "Café opens"


@pytest.mark.parametrize(
    "text", [f"[{ONE}, {TWO}]", f"{ONE}\n{TWO}\n", f"\ufeff{ONE}\r\n\r\n{TWO}\r\n"]
)
def test_an_array_or_lines_are_answered_in_order(pumice, repo, text):
    answer = pumice.json("remember", "--input", repo.write("in.json", text))

    assert [saved["title"] for saved in answer] == ["Café opens", "Two shifts"]


def test_forgeflows_names_mean_the_same(pumice, shop):
    item = {"body": "Cents.", "dependencies": ["money.py"], "conflict_key": "unit"}
    pumice.json("remember", "--input", "-", stdin=json.dumps(item | {"conflict_value": "cent"}))

    [hit] = pumice.json("list")["results"]
    assert (hit["anchors"], hit["key"], hit["value"]) == (["money.py"], "unit", "cent")


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ('{"body": ', "not valid JSON"),
        ('{"body": 7}', "body"),
        ('{"body": "a", "body": "b"}', "'body' twice"),
        ('{"body": "a", "tags": [1]}', "tags"),
        ('{"body": "a", "remarks": ""}', "remarks"),
        ('{"body": "a", "anchors": ["gone.py"]}', "gone.py"),
        ('{"body": "a", "supersedes": ["zzzz"]}', "zzzz"),
        ('{"body": "\\ud800"}', "not text"),
        ("null", "Item 2"),
        pytest.param(json.dumps({"body": "a" * 12_001}), "12,000", id="oversized"),
        pytest.param("[" * 100_000, "nested", id="nested"),
        pytest.param("[" + "{}," * 2_000_000, "3,000,000", id="crowded"),
    ],
)
def test_one_bad_item_refuses_the_whole_batch(pumice, home, bad, cause):
    assert cause in pumice.refusal("remember", "--input", "-", stdin=f"{ONE}\n{bad}")
    assert snapshot(home / "vault") == {}


@pytest.mark.parametrize(("data", "cause"), [(b"", "empty"), (ONE.encode("utf-16"), "UTF-8")])
def test_unreadable_input_is_refused(pumice, data, cause):
    assert cause in pumice.refusal("remember", "--input", "-", stdin=data)


@pytest.mark.parametrize(
    "command", ["show", "revise", "confirm", "pin", "unpin", "retire", "forget"]
)
def test_an_unknown_id_is_refused(pumice, command):
    assert "pumice list" in pumice.refusal(command, "zzzz")
    done = pumice(command, "zzzz", "--json")
    assert (done.status, done.json["error"]["code"]) == (1, "not-found")
    assert done.json["error"].keys() == {"code", "message", "hint"}


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["remeber"], "Did you mean `remember`?"),
        (["add", "x"], "Did you mean `remember`?"),
        (["--dry-run", "forget"], "after the command"),
        (["revise", "abc", "New text."], "Put --text before"),
        (["retire", "abc", "Not true."], "Put --reason before"),
        (["list", "pitfall"], "pumice list --help"),
        (["recall", "--limit", "9" * 30], "whole number"),
        (["remember"], "TEXT or --input"),
        (["remember", "two", "words"], "quotes"),
        (["remember", "-v is verbose"], "Put `--`"),
        (["recall", "--limit", "0"], "pumice recall --help"),
        (["confirm"], "ids or --file"),
        (["forget", "abc", "--all"], "ids or --all"),
        (["revise", "abc", "--anchor", "a", "--no-anchors"], "--no-anchors"),
    ],
)
def test_wrong_usage_exits_2_with_advice(pumice, arguments, advice):
    assert advice in pumice.refusal(*arguments, status=2)
    assert pumice(*arguments, "--json").json["error"]["code"] == "usage"


def test_json_after_two_dashes_is_text(pumice):
    assert "'--json'" in pumice.refusal("show", "--", "--json")


@pytest.mark.parametrize("command", ["list", "mcp"])
def test_a_missing_folder_is_refused(pumice, command):
    assert "not a folder" in pumice.refusal("-C", "nowhere", command)
