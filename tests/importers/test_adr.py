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
