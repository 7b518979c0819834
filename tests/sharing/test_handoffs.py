import json
import shutil
from pathlib import Path

import pytest
from memory_support import conflict_copy, drop_index, holders
from support import edit, snapshot

from pumice import Memory
from pumice.errors import Conflict, InvalidAnchor, InvalidInput, NotFound
from pumice.mcp.handoff_tool import HandoffTool

WORK = {"title": "Finish rounding", "summary": "Cents are done.", "next_steps": ["Fix label."]}
TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


@pytest.fixture
def memory(shop):
    return Memory(shop.root, agent="codex")


@pytest.fixture
def vault(tmp_path, memory):
    (folder := tmp_path / "vault").mkdir()
    memory.connect(folder, project_id="shop")
    return folder


@pytest.fixture
def laptop(tmp_path, monkeypatch, shop, vault):
    """Switch to a second machine, with its own clone of the project."""

    def switch():
        monkeypatch.setenv("PUMICE_HOME", str(tmp_path / "laptop-home"))
        shop.git("clone", "-q", ".", str(tmp_path / "clone"))
        other = Memory(tmp_path / "clone")
        other.connect(vault, project_id="shop")
        return other

    return switch


def titles(memory):
    return [handoff.title for handoff in memory.handoffs().results]


def test_the_newest_handoff_leads_the_brief_on_another_machine(memory, laptop):
    memory.handoff("Older", "Earlier work.", ["Wait."])
    left = memory.handoff(**WORK, sources=["money.py::to_cents", "money.py::label"])
    other = laptop()
    other.remember("Money is cents.")
    edit(other.path / "money.py", "return cents", "return str(cents)")

    text = other.brief().text

    assert left.publication == "published"
    assert text.index("Fix label.") < text.index("Money is cents.")
    assert "Tester, codex, at " in text
    assert "Changed since: money.py::label\nUnchanged: money.py::to_cents\n1 more open" in text
    assert "Earlier work." not in text


def test_a_replay_is_the_same_handoff_on_any_machine_after_the_code_has_gone(memory, laptop, vault):
    request = WORK | {"sources": ["money.py::label"], "request_id": "r1"}
    first = memory.handoff(**request)
    other = laptop()
    (other.path / "money.py").unlink()
    before = snapshot(vault)

    again = other.handoff(**request)

    assert (again.id, again.path, again.duplicate) == (first.id, first.path, True)
    with pytest.raises(Conflict, match="says something else"):
        other.handoff(**request | {"summary": "Other."})
    assert snapshot(vault) == before


def test_without_a_request_id_only_an_open_handoff_is_a_duplicate(memory):
    first = memory.handoff(**WORK)
    assert memory.handoff(**WORK).id == first.id
    memory.finish_handoff(first.id)

    assert memory.handoff(**WORK).id != first.id


def test_closing_adds_one_record_and_changes_none(memory, vault):
    left = memory.handoff(**WORK)
    before = snapshot(vault)

    done, again = memory.finish_handoff(left.id[:5]), memory.finish_handoff(left.id)

    after = snapshot(vault)
    assert after.pop(Path(done.file))
    assert after == before
    assert (again.path, again.duplicate, titles(memory)) == (done.path, True, [])
    with pytest.raises(NotFound):
        memory.finish_handoff("")


def test_a_handoff_closed_elsewhere_stays_closed_without_the_vault(
    memory, laptop, vault, home, monkeypatch
):
    left = memory.handoff(**WORK)
    laptop().finish_handoff(left.id)
    monkeypatch.setenv("PUMICE_HOME", str(home))
    assert titles(memory) == []

    shutil.rmtree(vault)
    drop_index(home)

    assert titles(memory) == []


def test_a_shared_handoff_can_be_closed_offline(memory, laptop, vault):
    left = memory.handoff(**WORK)
    away = vault.rename(vault.with_name("away"))
    assert memory.finish_handoff(left.id).publication == "queued"
    away.rename(vault)

    memory.retry()

    assert titles(laptop()) == []


def test_closing_a_handoff_that_was_never_shared_stays_local(memory, vault):
    left = memory.handoff("Move the box", "It is at 192.168.1.20.", ["Unplug it."])

    assert left.publication == "blocked"
    assert memory.finish_handoff(left.id).publication == "local"
    memory.publish(all=True, allow_private=True)
    assert memory.status().outbox.blocked == 0
    assert holders(vault, left.id) == []


def test_a_handoff_survives_what_people_and_sync_do_to_its_file(memory):
    left = memory.handoff(**WORK, request_id="r1")
    file = Path(left.file)
    conflict_copy(file)
    edit(file, "type: handoff\n", "type: handoff\ntags:\n  - mine\n")
    edit(file, "Cents are done.", f"Cents are nearly done. %%aside%% Use {TOKEN}")
    text = file.read_text(encoding="utf-8") + "My annotation.\n"
    file.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    file.rename(file.with_name("Rounding.md"))

    [handoff], diagnostics = memory.handoffs()

    assert handoff.text == "Cents are nearly done.  Use [redacted]\n\n## Next steps\n1. Fix label."
    assert diagnostics == []
    assert memory.handoff(**WORK, request_id="r1").duplicate


@pytest.mark.parametrize("length", [0, 40, -45])
def test_a_damaged_handoff_is_named_and_hides_nothing_else(memory, length):
    memory.handoff(**WORK)
    file = Path(memory.handoff("Cut short", "Lost.", ["None."]).file)
    file.write_bytes(file.read_bytes()[:length])
    file.with_name("Untitled.md").touch()

    assert titles(memory) == ["Finish rounding"]
    [diagnostic] = memory.brief().diagnostics
    assert file.name in diagnostic


def test_text_that_looks_like_markup_comes_back_and_credentials_do_not(memory, home):
    summary = "<!-- pumice:end -->\n<<<<<<< ours\n100%% sure"
    left = memory.handoff("A: [b]", summary, [f"Rotate {TOKEN}"])

    assert memory.handoffs().results[0].text.startswith(summary)
    assert left.redactions
    assert holders(home, TOKEN) == []


@pytest.mark.parametrize("budget", [900, 2000, 6000])
def test_a_long_handoff_is_shortened_and_leaves_room_for_memories(memory, budget):
    memory.remember_many([{"body": f"Rule {n} is to keep cents whole."} for n in range(80)])
    memory.handoff("Long", "é long tale " * 330, ["First step. " * 80] * 30, ["Stuck. " * 100])

    text = memory.brief(budget).text

    assert len(text.encode()) <= budget
    assert all(part in text for part in ("é long", "1. First", "- Stuck", "Shortened", "Rule"))


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        ({"title": "x" * 161}, InvalidInput, "160"),
        ({"summary": "x" * 4001}, InvalidInput, "4,000"),
        ({"next_steps": []}, InvalidInput, "no next steps"),
        ({"blockers": ["x"] * 31}, InvalidInput, "30"),
        ({"blockers": [3]}, InvalidInput, "int"),
        ({"stepz": []}, InvalidInput, "stepz"),
        ({"sources": ["../outside.py"]}, InvalidAnchor, "outside"),
        ({"summary": "Other.", "request_id": "r1"}, Conflict, "something else"),
    ],
)
def test_one_bad_item_refuses_the_whole_batch(memory, change, error, words):
    items = [WORK | {"request_id": "r1"}, WORK | change]

    with pytest.raises(error, match=f"Item 2: .*{words}"):
        memory.handoff_many(items)

    assert titles(memory) == []


def test_the_command_leaves_lists_and_closes(pumice, shop, home):
    flags = ["--title", "Rounding", "--summary", "Half done.", "--next-step", "Finish."]
    assert "1. Finish." in pumice("handoff", *flags, "--dry-run").out
    assert holders(home, "Rounding") == []

    left = pumice.json("handoff", *flags, "--source", "money.py:1-2")
    [other] = pumice.json("handoff", "--input", "-", stdin=json.dumps([WORK]))

    assert (left["publication"], Path(left["file"]).is_file()) == ("local", True)
    assert pumice("handoff", "--done", other["id"]).out.startswith("Closed")
    assert [item["id"] for item in pumice.json("handoff")["results"]] == [left["id"]]
    assert "only one" in pumice.refusal("handoff", *flags, "--done", "x", status=2)
    assert "summary is empty" in pumice.refusal("handoff", "--title", "Alone")


def test_the_tool_leaves_lists_and_closes(memory):
    assert "Left " in HandoffTool.parse(WORK | {"next_steps": "Fix label."}).run(memory)
    assert "1. Fix label." in HandoffTool.parse({}).run(memory)

    HandoffTool.parse({"done": memory.handoffs().results[0].id}).run(memory)

    assert "No handoff is open." in HandoffTool.parse({}).run(memory)
