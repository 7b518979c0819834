import json
from pathlib import Path

import pytest
from memory_support import holders, served
from obsidian_server import KEY, ObsidianServer
from sharing.machines import Machine

from pumice import Memory, PumiceError
from pumice.records.cues import covers, fires, literal_of

RULE = "Dependencies go through uv."
CUES = ["`pip install`", "ModuleNotFoundError: no module named zebra"]
SECRET = "ghp_" + "a1B2" * 9


@pytest.fixture
def saved(memory):
    return memory.remember(RULE, when=CUES, applies_to="okapi/*.toml")


def cues_of(memory):
    [hit] = memory.list().results
    return hit.when, hit.applies_to


def test_a_revision_inherits_cues_until_others_are_given(memory, saved):
    revised = memory.revise(saved.id, "Dependencies go through uv, always.")
    assert cues_of(memory) == (CUES, ["okapi/*.toml"])

    memory.revise(revised.id, when="add a package", applies_to=[])

    assert cues_of(memory) == (["add a package"], [])


def test_a_repeat_merges_cues_and_says_when_some_did_not_fit(memory, saved):
    assert memory.remember(RULE, when=CUES[:1]).id == saved.id

    again = memory.remember(RULE, when=["a", "b", "c", "d"], applies_to="uv.lock")

    assert cues_of(memory) == ([*CUES, "a", "b", "c"], ["okapi/*.toml", "uv.lock"])
    assert again.duplicate and any("no room for 1" in hint for hint in again.hints)


def test_the_command_line_takes_shows_and_drops_cues(pumice, repo, tmp_path):
    file = tmp_path / "input.json"
    file.write_text(json.dumps({"body": RULE, "when": CUES}))
    id = pumice.json("remember", "--input", str(file), "--applies-to", "*.toml")["id"]
    shown = pumice.json("show", id)
    assert (shown["when"], shown["applies_to"]) == (CUES, ["*.toml"])

    pumice.json("revise", id, "--when", "")

    assert cues_of(Memory(repo.root)) == ([], ["*.toml"])


@pytest.mark.parametrize(
    ("given", "problem"),
    [
        ({"when": list("abcdef")}, "limit is 5"),
        ({"when": "x" * 301}, "limit is 300"),
        ({"when": [3]}, "is int"),
        ({"applies_to": "../other/*.py"}, "outside the checkout"),
    ],
)
def test_bad_cues_are_refused(memory, given, problem):
    with pytest.raises(PumiceError, match=problem):
        memory.remember(RULE, **given)


def test_an_absolute_glob_is_stored_from_the_root(memory, repo):
    memory.remember(RULE, applies_to=f"{repo.root}/**/*.toml")

    assert cues_of(memory) == ([], ["**/*.toml"])


def test_changing_cues_vouches_for_no_code(memory, repo):
    saved = memory.remember("Money is cents.", anchors="money.py::to_cents")
    repo.edit("money.py", "100", "1000")

    memory.revise(saved.id, when="the total is off", applies_to="*.py")
    memory.remember("Money is cents.", when="rounding")

    assert served(memory) == []


def test_credentials_leave_cues_at_the_door(memory, home):
    assert memory.remember(RULE, when=f"`login {SECRET}`").redactions
    assert holders(home, SECRET) == []


def test_a_private_place_in_a_cue_blocks_publication(memory, tmp_path):
    (vault := tmp_path / "team").mkdir()
    memory.connect(str(vault))

    saved = memory.remember(RULE, when="10.1.2.3 refuses the connection")
    assert saved.publication == "blocked"
    memory.retire(saved.id)

    assert holders(vault, "10.1.2.3") == []


def test_a_retirement_holds_no_cue_and_forgetting_leaves_none(memory, saved, home):
    retired = memory.retire(saved.id)
    assert not any(word in Path(retired.file).read_text() for word in ("zebra", "okapi"))

    memory.forget(retired.id)

    assert holders(home, "zebra") == holders(home, "okapi") == []


def test_an_export_keeps_cues(pumice, saved, tmp_path):
    pumice.json("export", str(tmp_path / "out"))

    assert holders(tmp_path / "out", "zebra") and holders(tmp_path / "out", "okapi")


def test_a_typed_note_has_cues_and_faulty_ones_do_not_damage_it(memory, folder):
    when = f"when:\n  - TypeError: not callable\n  - [nested]\n  - use {SECRET}\n"
    (folder / "uv.md").write_text(f"---\n{when}applies_to: '*.toml'\n---\n{RULE}\n")

    assert cues_of(memory) == (["TypeError: not callable", "use [redacted]"], ["*.toml"])


def test_a_glob_brings_a_memory_for_a_file_that_need_not_exist(memory, saved):
    assert [hit.body for hit in memory.recall(file="okapi/new.toml").results] == [RULE]
    assert memory.recall(file="money.py").results == []


def test_recall_by_lines_or_symbol_has_their_memories_first(memory):
    cents = memory.remember("Money is cents.", anchors="money.py::to_cents")
    euros = memory.remember("Labels are euros.", anchors="money.py::label")

    assert memory.recall(file="money.py:1-2").results[0].id == cents.id
    assert memory.recall(file="money.py::label").results[0].id == euros.id


@pytest.mark.parametrize(
    ("glob", "path", "expected"),
    [
        ("*.sql", "db/migrations/1.sql", True),
        ("db/*.sql", "db/migrations/1.sql", False),
        ("db/*.sql", "old/db/1.sql", False),
        ("./db/**/*.sql", "db/1.sql", True),
        ("db/**", "db/a/b/1.sql", True),
        ("migrations/", "db/migrations/1.sql", True),
        ("{src,lib}/*.{ts,tsx}", "lib/a.tsx", True),
        ("app/[id]/*.tsx", "app/[id]/page.tsx", True),
        ("app/[id]/*.tsx", "app/i/page.tsx", False),
        ("db\\*.sql", "db/1.sql", True),
        ("**/" * 90 + "x", "a/" * 90 + "y", False),
    ],
)
def test_what_a_glob_covers(glob, path, expected):
    assert covers(glob, path) is expected


@pytest.mark.parametrize(
    ("cue", "text", "expected"),
    [
        ("`pip install`", "python -m pip install x", True),
        ("`rm`", "ruff format", False),
        ("`rm`", "ruff format && rm x", True),
        ("`Timeout`", "ReadTimeoutError", True),
        ("`.now(`", "datetime.now(utc)", True),
        ("`接続`", "接続できません", True),
        ("`a` or `b`", "a` or `b", False),
        ("pip install", "pip install", False),
    ],
)
def test_what_a_cue_fires_on(cue, text, expected):
    assert bool((literal := literal_of(cue)) and fires(literal, text)) is expected


def test_cues_travel_through_obsidians_api(tmp_path):
    first, second = (Machine(tmp_path / name) for name in ("first", "second"))
    with ObsidianServer(tmp_path / "far") as server:
        for machine in (first, second):
            machine.connect(obsidian=server.url, key=KEY)
        first.remember(RULE, when=CUES, applies_to="okapi/*.toml")

        assert cues_of(second) == (CUES, ["okapi/*.toml"])
        assert [hit.body for hit in second.recall(CUES[1]).results] == [RULE]
