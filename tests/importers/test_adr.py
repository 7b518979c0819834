import random

import pytest
from support import snapshot


def nygard(status="Accepted", decision="We use SQLite.", context="We need storage.", number=1):
    return (
        f"# {number}. Choose store {number}\n\nDate: 2019-02-03\n\n## Status\n\n{status}\n\n"
        f"## Context\n\n{context}\n\n## Decision\n\n{decision}\n\n## Consequences\n\nNone.\n"
    )


@pytest.fixture
def run(pumice):
    return lambda *flags: pumice.json("import", "adr", ".", *flags)


def state(pumice):
    listed = pumice.json("list", "--all")
    return ["active"] * len(listed["results"]) + [found["reason"] for found in listed["withheld"]]


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (nygard(), ["active"]),
        (nygard("Superceded by [2. Next](0002-next.md)"), ["retired"]),
        (nygard("Accepted\n\nSuperseded by [2. Next](0002-next.md)"), ["retired"]),
        (nygard("Accepted\n\nAmended by [2. Drop deprecated API](0002-x.md)"), ["active"]),
        (nygard("**Deprecated**"), ["retired"]),
        (nygard("Proposed"), []),
        ("---\nstatus: rejected\n---\n# T\n\n## Decision Outcome\n\nChosen: A", ["retired"]),
        ("# T\n\n* Status: superseded by ADR-0005\n\n## Decision Outcome\n\nA", ["retired"]),
        ("T\n=\n\n**Status:** Rejected\n\nDecision\n--------\nA", ["retired"]),
        ("# T\n\n## Decision Outcome\n\nChosen: A", ["active"]),
        (nygard("Accepted. Deprecated endpoints go in the next release."), ["active"]),
        (nygard("Accepted, superseded in part by ADR 7"), ["active"]),
        (nygard("Accepted but later superseded by ADR 7"), ["retired"]),
        (nygard("This decision has been deprecated."), ["retired"]),
        (nygard("2019-02-03 proposed\n\n2019-03-01 accepted"), ["active"]),
        (nygard("Proposed → Accepted → Superseded"), ["retired"]),
        (nygard("Proposed (to be accepted in March)"), []),
        (nygard("- [ ] Proposed\n- [x] Accepted\n- [ ] Rejected"), ["active"]),
        (nygard("Proposed | Accepted | Deprecated | Superseded"), []),
        (nygard("Rejected").replace(" ", "\xa0"), ["retired"]),
        ("# T\n\n| Status | Date |\n|:--|:--|\n| Rejected | 2020-01-02 |\n\nA", ["retired"]),
        ("# T\n\nDate | Status | By\n--- | --- | ---\n2020-01-02 | Draft | Us\n\nA", []),
        ("# T\n\n| Status | Rejected |\n|---|---|\n| Date | 2020-01-02 |\n\nA", ["retired"]),
        ("# T\n\n| Field | Value |\n|---|---|\n| **Status**    | Draft |\n\nA", []),
        ("# T\n\nDate: 2020-01-02 · Status: Deprecated\n\nA", ["retired"]),
        ("# T\n\n## Options\n\n### Files\nStatus: rejected\n\n## Decision\nA", ["active"]),
        ("# T\n\n```yaml\nstatus: deprecated\n```\n\n## Decision\nA", ["active"]),
        ("---\nstatus: rejected\ndeciders: @us\nwhy: Cost: high\n---\n# T\n\nA", ["retired"]),
        ("# T\n\n## Status: Superseded by ADR-4\n\n## Decision\nA", ["retired"]),
        ("# T\n\n## Status\nAccepted\n\n### Old way\nDeprecated.", ["active"]),
        ("# T\n\n**Status**: ~~Accepted~~ → **rolled-back**\n\nA", ["retired"]),
        ("# T\n\n> **Deprecated:** see the wiki.\n\n## Status\nAccepted", ["retired"]),
        ("# T\n\n> [!NOTE]\n> This ADR is superseded by 9.\n\n## Status\nAccepted", ["retired"]),
        ("# T\n\n> Deprecated endpoints must go.\n\n## Status\nAccepted", ["active"]),
        ("# T\n\n* Superseded by: none\n\n## Status\nAccepted", ["active"]),
        (nygard("On hold"), []),
        (nygard("Accepted, but on hold"), []),
        (nygard("Accepted → Mothballed"), []),
        (nygard("Accepted?"), []),
        (nygard("Final review"), []),
        ("# T\n\n- Estado: reemplazado por `0002`\n\n## Decisión\n\nA", []),
        ("# T\n\n- Estado: aceptado\n\n## Decisión\n\nA", ["active"]),
        ("# T\n\n- Estado: aceptado, luego reemplazado\n\n## Decisión\n\nA", []),
        ("# T\n\n- Tila: korvattu\n\n## Decision\n\nA", []),
        ("# T\n\n## Tila\n\nKorvattu\n\n## Decision\n\nA", []),
        ("# T\n\n| Stage | Parked |\n|---|---|\n\n## Decision\n\nA", []),
        ("---\nlifecycle: sunset\n---\n# T\n\n## Decision\n\nA", []),
        ("---\nState: superseded\n---\n# T\n\n## Decision\n\nA", ["retired"]),
        ("# T\n\nWe no longer do this.\n\n## Decision\n\nA", []),
        ("# T\n\n## Decision stage\nParked\n\n## Decision\nA", []),
        ("# T\n\n## Decision\nA\n\n**Lifecycle:** dropped", []),
        ("# T\n\n## Decision Outcome\nA\n\n## More Information\nSee B.", ["active"]),
        ("# T\n\nWe might use Redis.", []),
        ("# T\n\n* Date: 2020-01-02\n\n## Context\nB\n\n## Decision\nA", ["active"]),
        ("\ufeff" + nygard("Rejected").replace("\n", "\r\n"), ["retired"]),
    ],
)
def test_the_status_decides_what_a_record_becomes(pumice, repo, run, record, expected):
    repo.write("docs/adr/0001-store.md", record)
    run()

    assert state(pumice) == expected


def test_a_record_is_retired_by_the_one_that_supersedes_it(pumice, repo, run):
    repo.write("doc/adr/0001-a.md", nygard())
    run()
    repo.write("doc/adr/0002-b.md", nygard("Accepted\n\nSupersedes [1. A](0001-a.md)", number=2))

    assert run()["imported"] == 2
    assert [found["title"] for found in pumice.json("list")["results"]] == ["Choose store 2"]


@pytest.mark.parametrize("status", ["On hold", "Proposed"])
def test_a_record_that_is_no_longer_known_to_be_current_is_retired(pumice, repo, run, status):
    for written, expected in (("Accepted", "active"), (status, "retired"), ("Accepted", "active")):
        repo.write("adr/0001-a.md", nygard(written))
        assert (run()["imported"], run()["imported"]) == (1, 0)
        assert state(pumice) == [expected]


def test_what_is_left_out_is_named_with_the_next_step(repo, run):
    repo.write("adr/0001-a.md", nygard("On hold"))
    repo.write("adr/0002-b.md", "# B\n\nRedis, perhaps.")

    step = "If it is current, give it the status `accepted` and import again"
    assert {found["source"]: found["reason"] for found in run()["skipped"]} == {
        "adr/0001-a.md": f"Its status, 'On hold', is not understood. {step}",
        "adr/0002-b.md": f"No status was found in it. {step}",
    }


def active(pumice):
    return sorted(found["title"] for found in pumice.json("list")["results"])


@pytest.mark.parametrize(
    ("claim", "left"),
    [
        ("- Status: Accepted (supersedes ADR-0001 and ADR-0002)", "C"),
        ("- Status: accepted\n- **Supersedes:** [one](./0001-a.md), 2", "C"),
        ("## Links\n\n- Supersedes [[0002-b]]", "AC"),
        ("---\nsupersedes: [ADR-1]\n---", "BC"),
        ("Status: Accepted (supersedes ADR-1 storage model)", "ABC"),
        ("Status: Accepted, supersedes [one](0001-a.md) in part", "ABC"),
        ("Status: Proposed\n\nSupersedes 1", "AB"),
        ("Status: On hold\n\nSupersedes 1", "AB"),
        ("Status: Rejected\n\nSupersedes 1", "AB"),
        ("## Links\n\n- Superseded by [two](0002-b.md)", "AB"),
        ("---\nsuperseded-by: 0002-b.md\n---", "AB"),
        ("Superseded by: none", "ABC"),
    ],
)
def test_a_record_is_superseded_only_whole_and_by_a_decision(pumice, repo, run, claim, left):
    repo.write("adr/0001-a.md", "# A\n\n## Decision\nFirst.")
    repo.write("adr/0002-b.md", "# B\n\n## Decision\nSecond.")
    parts = [claim, "# C"] if claim.startswith("---") else ["# C", claim]
    repo.write("adr/0003-c.md", "\n\n".join([*parts, "## Decision\nThird."]))
    run()

    assert active(pumice) == list(left)


def test_records_of_one_day_are_told_apart(pumice, repo, run):
    repo.write(".log4brains.yml", "project:\n  adrFolder: ./docs/why\n")
    repo.write("docs/why/20200925-a.md", "# A\n\n- Status: accepted")
    repo.write("docs/why/20200925-b.md", "# B\n\n- Status: accepted\n- Tags: x")
    repo.write(
        "docs/why/20200925-c.md",
        "# C\n\nStatus: accepted\n\n## Links\n\n- Supersedes [a](20200925-a.md)",
    )
    run()

    assert active(pumice) == ["B", "C"]


def test_records_are_found_by_their_names_and_lose_their_numbers(pumice, repo, run):
    headings = ("# ADR 001: A", "# [ADR-002] B", "# 3) C {#adr_0003}", "0004 - D\n===", "# 3D maps")
    for number, heading in enumerate(headings, 1):
        repo.write(f"docs/architecture/adr-00{number}-x.md", f"{heading}\n\n## Decision\n{number}")
    for name in ("adr000-template", "overview", "superseded/adr-009-old"):
        repo.write(f"docs/architecture/{name}.md", f"# Other\n\n{name}")
    run()

    assert active(pumice) == ["3D maps", "A", "B", "C", "D"]


def test_a_long_record_says_that_part_of_it_is_superseded(pumice, repo, run):
    repo.write("adr/0001-a.md", nygard("Partially superseded by 2", context="History. " * 300))
    repo.write("adr/0002-b.md", nygard("Accepted\n\nSupersedes 1", number=2))
    run()

    bodies = [found["body"] for found in pumice.json("list")["results"]]
    assert any(body.startswith("Status: Partially superseded by 2\n\nWe use") for body in bodies)


def test_any_mix_of_a_records_parts_is_imported_or_reported(repo, run):
    chance = random.Random(8)
    pieces = "\n|\n\n|## Status\n|Status: |Supersedes |superseded by |accepted|ADR-|1|[|](|)|[[|]]"
    pieces = [*pieces.split("|"), "|", "|-|-|\n", "---\n", "```", "# ", "\xa0", "../", ".md", "%"]
    for number in range(150):
        text = "".join(chance.choices(pieces, k=chance.randrange(25)))
        repo.write(f"adr/{number}-a.md", "---\nstatus: accepted\n---\n" * (number % 3 > 0) + text)

    result = run("--dry-run")

    assert result["imported"] + result["unchanged"] + len(result["skipped"]) == 150
    assert result["imported"] > 75


def test_a_long_record_is_reduced_to_its_decision(pumice, repo, run):
    repo.write("docs/decisions/0001-a.md", nygard(context="History. " * 3000))
    run()

    (found,) = pumice.json("list")["results"]
    assert found["body"] == "We use SQLite.\n\nRecorded in docs/decisions/0001-a.md."
    assert found["created"] == "2019-02-03"


def test_the_repository_and_the_folder_are_one_source(pumice, repo, run):
    repo.write(".adr-dir", "notes/why\n")
    repo.write("notes/why/0001-a.md", nygard())

    assert run()["imported"] == 1
    assert pumice.json("import", "adr", "notes/why")["unchanged"] == 1


def test_odd_files_are_reported_and_stop_nothing(repo, run):
    repo.write("adr/0001-a.md", nygard())
    repo.write("adr/0002-b.md", b"\xff\xfe#")
    repo.write("adr/0003-c.md", "")
    repo.write("adr/README.md", "# Records\n\nSee the files.")
    repo.write("adr/template.md", nygard())
    repo.write("adr/0004-d.rst", "Title")

    result = run()

    assert (result["imported"], len(result["skipped"])) == (1, 5)


def test_a_preview_writes_nothing(repo, run, home):
    repo.write("adr/0001-a.md", nygard())

    assert run("--dry-run")["titles"] == ["Choose store 1"]
    assert snapshot(home) == {}


def test_a_changed_record_becomes_a_revision_and_can_change_back(pumice, repo, run):
    memories = set()
    for decision in ("We use SQLite.", "We use files.", "We use SQLite."):
        repo.write("adr/0001-a.md", nygard(decision=decision))
        assert (run()["imported"], run()["imported"]) == (1, 0)
        (found,) = pumice.json("list")["results"]
        assert decision in found["body"]
        memories.add(found["memory"])

    assert len(memories) == 1


@pytest.mark.parametrize("change", [("retire",), ("forget", "--yes"), ("revise", "--text", "No.")])
def test_what_was_changed_here_does_not_come_back(pumice, repo, run, change):
    repo.write("adr/0001-a.md", nygard())
    run()
    pumice.json(*change, pumice.json("list")["results"][0]["id"])

    assert run()["imported"] == 0
    repo.write("adr/0001-a.md", nygard(decision="We use SQLite 3."))
    assert len(run()["skipped"]) == 1
    assert "SQLite" not in pumice("list").out


def test_two_machines_that_import_apart_agree(pumice, repo, run, tmp_path, monkeypatch):
    repo.write("adr/0001-a.md", nygard())
    first = run() and pumice.json("list")["results"][0]["id"]
    monkeypatch.setenv("PUMICE_HOME", str(tmp_path / "second"))

    assert (run() and pumice.json("list")["results"][0]["id"]) == first


def test_a_credential_reaches_no_file(repo, run, home):
    secret = "ghp_" + "aB3dE6gH9" * 4
    repo.write("adr/0001-a.md", nygard(decision=f"Use {secret}.").replace("store 1", secret))

    assert run()["redactions"]
    assert not any(secret.encode() in data for data, _ in snapshot(home).values())


@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize("how", ["restated", "appended", "deleted", "filed"])
def test_ending_a_record_withholds_its_memory_with_no_import(repo, pumice, run, how, is_committed):
    record = "docs/adr/0001-store.md"
    repo.write(record, nygard())
    repo.commit()
    run()
    assert state(pumice) == ["active"]

    if how in ("deleted", "filed"):
        (repo.root / record).unlink()
    if how == "filed":
        repo.write("docs/adr/superseded/0001-store.md", nygard())
    elif how != "deleted":
        repo.write(record, nygard("Accepted\n\n" * (how == "appended") + "Superseded by 2"))
    if is_committed:
        repo.commit()

    assert state(pumice) == ["source-missing" if how in ("deleted", "filed") else "source-changed"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("We need storage", "We need some storage", "active"),
        ("None.", "None.\n\n## Notes\n\nIt went well.", "active"),
        ("We use SQLite", "We use\nSQLite", "active"),
        ("We use SQLite", "We use Postgres", "source-changed"),
        ("Accepted", "On hold", "source-changed"),
        ("None.", "None.\n\nUpdate: this is no longer valid.", "source-changed"),
    ],
)
def test_only_its_status_or_its_decision_withholds_a_record(repo, pumice, run, old, new, expected):
    repo.write("docs/adr/0001-store.md", nygard())
    run()
    repo.edit("docs/adr/0001-store.md", old, new)

    assert state(pumice) == [expected]


def test_importing_again_accepts_an_edit_that_left_the_decision_alone(repo, pumice, run):
    repo.write("docs/adr/0001-store.md", nygard(context="Words. " * 400))
    run()
    repo.write("docs/adr/0001-store.md", nygard(context="Deprecated words. " * 400))
    assert state(pumice) == ["source-changed"]

    assert (run()["imported"], run()["imported"], state(pumice)) == (1, 0, ["active"])


def test_a_renamed_record_is_not_imported_twice(repo, pumice, run):
    repo.write("docs/adr/0001-store.md", nygard())
    repo.commit()
    run()
    repo.git("mv", "docs/adr/0001-store.md", "docs/adr/0001-database.md")

    assert (run()["imported"], state(pumice)) == (0, ["active"])


def test_a_successor_withholds_a_record_once_it_is_accepted(repo, pumice, run):
    repo.write("docs/adr/0001-store.md", nygard())
    repo.commit()
    run()
    status = "Proposed\n\nSupersedes [1. Choose store 1](0001-store.md)"
    repo.write("docs/adr/0002-next.md", nygard(status, "We use Postgres.", number=2))
    assert (state(pumice), pumice("review", "--check").status) == (["active"], 0)

    repo.edit("docs/adr/0002-next.md", "Proposed", "Accepted")

    [item] = pumice.json("review")["items"]
    assert "is superseded" in pumice("review", "--base", "HEAD").out
    assert "import adr" in pumice("confirm", item["id"]).err
    run()
    assert state(pumice) == ["active", "retired"]


@pytest.mark.parametrize(
    ("opening", "title", "day"),
    [
        ("## 1. Choose a store\n\nDate: 2019-02-03", "Choose a store", "2019-02-03"),
        ("Choose a store\n---\n\n* Date: 3rd February 2019", "Choose a store", "2019-02-03"),
        ("## Store\n\n## Date\n\nFeb 3, 2019", "Store", "2019-02-03"),
        ("# Store\n\nDate: 2019/02/03", "Store", "2019-02-03"),
        ("## Context and Problem Statement\n\nWe need one.", "0001-store", "2018-05-06"),
    ],
)
def test_a_record_keeps_its_title_and_its_date(repo, pumice, run, opening, title, day):
    repo.write("adr/0001-store.md", f"{opening}\n\n## Status\n\nAccepted\n\n## Decision\n\nSQLite.")
    repo.git("add", "-A")
    repo.git("commit", "-m", "Decide", "--date", "2018-05-06T12:00:00")
    run()

    [memory] = pumice.json("list")["results"]
    assert (memory["title"], memory["created"][:10]) == (title, day)
