import json
from pathlib import Path

import fake_secrets
import pytest
from support import snapshot

import pumice as package

TEXT = "Prices are stored as integer cents."
SAVED = {"id", "memory", "path", "file", "publication", "duplicate", "redactions", "similar"}
HIT = {"id", "memory", "title", "body", "kind", "freshness", "anchors", "created", "path", "score"}
NAMED = {"id", "memory", "title", "reason"}


@pytest.fixture
def saved(pumice, shop):
    return pumice.json("remember", TEXT, "--anchor", "money.py::to_cents", "--tag", "money")


def bodies(answer):
    return [hit["body"] for hit in answer["results"]]


def test_remember_answers_with_the_documented_keys(saved, home):
    assert saved.keys() >= SAVED
    assert Path(saved["file"]) == home / "vault" / saved["path"]
    assert TEXT in Path(saved["file"]).read_text(encoding="utf-8")
    assert (saved["publication"], saved["duplicate"]) == ("local", False)


@pytest.mark.parametrize("command", [["recall", "how", "is a price stored?"], ["recall"], ["list"]])
def test_recall_and_list_answer_with_the_documented_keys(pumice, saved, command):
    answer = pumice.json(*command)

    [hit] = answer["results"]
    assert hit.keys() >= HIT
    assert (hit["id"], hit["body"], hit["freshness"]) == (saved["id"], TEXT, "anchored")
    assert (answer["withheld"], answer["diagnostics"]) == ([], [])


def test_no_results_is_no_failure(pumice):
    done = pumice("recall", "anything")

    assert done.status == 0
    assert "No memory matches." in done.out


@pytest.mark.parametrize(
    ("option", "fitting", "other"),
    [
        ("--file", "money.py", "other.py"),
        ("--kind", "decision", "fact"),
        ("--tag", "money", "time"),
        ("--since", "2020-01-01", "2999-01-01"),
        ("--until", "2999-01-01", "2020-01-01"),
    ],
)
def test_recall_narrows(pumice, saved, option, fitting, other):
    assert bodies(pumice.json("recall", option, fitting)) == [TEXT]
    assert bodies(pumice.json("recall", option, other)) == []


def test_recall_and_brief_keep_to_a_limit_and_a_budget(pumice):
    items = [{"body": f"Queue {n} is drained every night."} for n in range(9)]
    pumice.json("remember", "--input", "-", stdin=json.dumps(items))

    assert len(pumice.json("recall", "queue", "--limit", 2)["results"]) == 2
    assert pumice.json("recall", "queue", "--explain")["results"][0]["signals"]
    for command in ("recall", "brief"):
        text = pumice(command, "--budget", 450).out
        assert len(text.encode()) <= 450
        assert f"{9 - text.count('is drained')} more " in text


@pytest.mark.parametrize("by_file", [False, True])
def test_a_changed_memory_is_withheld_reviewed_and_confirmed(pumice, shop, saved, by_file):
    shop.edit("money.py", "100", "1000")

    [withheld] = pumice.json("recall", "prices")["withheld"]
    [item] = pumice.json("review")["items"]
    checked = pumice("review", "--check")
    confirmed = pumice.json("confirm", *(["--file", "money.py"] if by_file else [saved["id"][:5]]))

    assert withheld.keys() >= NAMED and item.keys() >= NAMED
    assert withheld["reason"] == item["reason"] == "source-changed"
    assert checked.status == 1
    assert "+    return round(amount * 1000)" in checked.out
    assert confirmed["confirmed"] == [saved["id"]]
    assert pumice("review", "--check").status == 0


def test_revise_inherits_what_is_not_given_and_keeps_history(pumice, saved):
    revised = pumice.json("revise", saved["id"][:5], "--text", "Prices are decimals.")

    shown = pumice.json("show", saved["id"][:5])
    assert revised.keys() >= SAVED
    assert (shown["id"], shown["tags"]) == (revised["id"], ["money"])
    assert shown["anchors"] == ["money.py::to_cents"]
    assert [side["body"] for side in shown["history"]] == [TEXT, "Prices are decimals."]
    assert TEXT in pumice("show", revised["id"]).out
    assert revised["id"] in pumice.refusal("revise", saved["id"], "--text", "Too late.")


def test_a_retired_memory_is_listed_only_with_all(pumice, saved):
    assert pumice.json("retire", saved["id"], "--reason", "We use decimals.").keys() >= SAVED

    listed = pumice.json("list")
    assert listed["results"] == listed["withheld"] == []
    assert [item["reason"] for item in pumice.json("list", "--all")["withheld"]] == ["retired"]


def test_a_pinned_memory_leads_the_brief_until_unpinned(pumice, saved):
    pumice.json("remember", "Deploy on weekdays.")

    pumice.json("pin", saved["id"])
    text = pumice.json("brief")["text"]
    pumice.json("unpin", saved["id"])

    assert text.index(TEXT) < text.index("Deploy")
    assert not pumice.json("show", saved["id"])["pinned"]


@pytest.mark.parametrize("everything", [False, True])
def test_forget_needs_consent_and_then_leaves_no_text(pumice, saved, home, everything):
    target = "--all" if everything else saved["id"]
    assert "--yes" in pumice.refusal("forget", target)
    assert bodies(pumice.json("list")) == [TEXT]

    assert pumice.json("forget", target, "--yes")["forgotten"] == [saved["memory"]]
    assert not [path for path, (data, _) in snapshot(home).items() if b"integer" in data]


@pytest.mark.parametrize(
    "line",
    [
        "remember New",
        "revise ID --text New",
        "retire ID",
        "confirm ID",
        "pin ID",
        "unpin ID",
        "forget ID",
        "project set-id acme",
        "config set author Someone",
        "config unset author",
    ],
)
def test_a_dry_run_writes_nothing_and_says_so(pumice, shop, saved, home, line):
    shop.edit("money.py", "100", "1000")
    before = snapshot(home)

    done = pumice(*line.replace("ID", saved["id"]).split(), "--dry-run")

    assert (done.status, done.out.split()[0]) == (0, "Would")
    assert snapshot(home) == before


def test_a_first_dry_run_creates_no_home(pumice, home):
    assert TEXT in pumice.json("remember", TEXT, "--dry-run")["preview"]
    assert not home.exists()


def test_dash_c_moves_the_project_the_anchors_and_the_input(pumice, shop, tmp_path, monkeypatch):
    shop.write("sub/in.json", json.dumps({"body": TEXT, "anchors": ["../money.py::label"]}))
    monkeypatch.chdir(tmp_path / "user")

    pumice.json("-C", shop.root / "sub", "remember", "--input", "in.json")

    assert pumice.json("list", "-C", "../shop")["results"][0]["anchors"] == ["money.py::label"]
    assert bodies(pumice.json("list")) == []


def test_a_personal_memory_follows_the_user_outside_git(pumice, tmp_path):
    pumice.json("remember", "I like tabs.", "--personal")

    assert bodies(pumice.json("-C", tmp_path / "user", "list")) == ["I like tabs."]


def test_a_credential_reaches_neither_a_file_nor_an_error(pumice, home):
    token = fake_secrets.token()

    assert pumice.json("remember", "-", stdin=f"Deploy with {token}.")["redactions"]
    assert token not in pumice.refusal("remember", "Text", "--kind", token)
    assert not [path for path, (data, _) in snapshot(home).items() if token.encode() in data]


def test_status_points_to_review_only_when_review_has_something(pumice, shop, saved):
    pumice.json("remember", "The freeze lasts a week.", "--expires", "2020-01-01")
    status = pumice.json("status")

    assert status.keys() >= {"project", "connection", "memories", "outbox", "diagnostics"}
    assert (status["memories"]["eligible"], status["memories"]["withheld"]) == (1, 1)
    assert "review" not in pumice("status").out.splitlines()[-1]
    shop.edit("money.py", "100", "1000")
    assert "pumice review" in pumice("status").out


def test_python_refuses_ids_beside_a_wider_choice(shop, saved):
    memory = package.Memory(shop.root)

    with pytest.raises(package.PumiceError, match="Both"):
        memory.forget(saved["id"], all=True)
    with pytest.raises(package.PumiceError, match="Both"):
        memory.confirm(saved["id"], file="money.py")
    assert [hit.body for hit in memory.recall("prices").results] == [TEXT]


def test_the_demo_recalls_withholds_and_confirms_in_a_home_of_its_own(pumice, home):
    steps = pumice.json("demo")["steps"]

    recalls = [step["output"] for step in steps if step["command"].startswith("pumice recall")]
    assert ["integer cents" in output for output in recalls] == [True, True, False, True]
    assert "source-changed" in recalls[2]
    assert not home.exists()
