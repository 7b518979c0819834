import json
from hashlib import sha256

import pytest
from support import MONEY, edit, snapshot


class Project:
    """A ForgeFlow project folder. Revisions are numbered."""

    def __init__(self, vault, name="shop"):
        self.vault, self.name = vault, name
        self.folder = vault / "Forgeflow" / "Projects" / name
        (self.folder / "Memories").mkdir(parents=True)

    def note(self, number, body, *, family=None, parents=(), files=None, **fields):
        hashes = [{"path": p, "sha256": sha256(c).hexdigest()} for p, c in (files or {}).items()]
        properties = {
            "schema_version": 1,
            "project_id": self.name,
            "id": vm(number),
            "memory_id": family if isinstance(family, str) else vm(family or number),
            "parents": [vm(parent) for parent in parents],
            "created_at": f"2025-04-{number:02}T08:00:00.250Z",
            "title": body.partition("\n")[0],
            "status": "active",
            "source_commit": "",
            "dependencies": hashes,
        } | fields
        block = "".join(f"{name}: {json.dumps(value)}\n" for name, value in properties.items())
        marked = f"<!-- forgeflow:memory:start -->\n{body}\n<!-- forgeflow:memory:end -->"
        file = self.folder / "Memories" / f"note--{vm(number)}.md"
        file.write_bytes(f"---\n{block}---\n\n{marked}\n\n## Personal annotations\nMine\n".encode())
        return file


def vm(number):
    return f"vm_{number:032x}"


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "vault")


@pytest.fixture
def run(pumice, project):
    return lambda *flags: pumice.json("import", "forgeflow", project.vault, *flags)


def standing(pumice):
    listed = pumice.json("list", "--all")
    usable = {found["title"]: found["freshness"] for found in listed["results"]}
    return usable | {found["title"]: found["reason"] for found in listed["withheld"]}


def learn(repo, *lines):
    text = "\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines)
    repo.write(".forgeflow/shop/project-learning-candidates.jsonl", text)


def test_histories_forks_retirements_and_conflicts_arrive_as_they_stood(pumice, project, run):
    project.note(1, "Ship on Monday")
    project.note(2, "Ship on Tuesday", family=1, parents=[1])
    project.note(3, "Ship on Friday", family=1, parents=[2])
    project.note(4, "Use vans")
    project.note(5, "Use bikes", family=4, parents=[4])
    project.note(6, "Use bikes", family=4, parents=[4], status="stale")
    project.note(7, "Fax orders")
    project.note(8, "Fax orders", family=7, parents=[7], status="superseded")
    project.note(9, "Tax is 7%", conflict_key="tax", conflict_value="7")
    project.note(10, "Tax is 9%", conflict_key="tax", conflict_value="9")
    before = snapshot(project.vault)

    assert (run()["imported"], run()["unchanged"]) == (10, 10)
    assert standing(pumice) == {
        "Ship on Friday": "unverified",
        "Use bikes": "forked",
        "Fax orders": "retired",
        "Tax is 7%": "conflict",
        "Tax is 9%": "conflict",
    }
    (usable,) = pumice.json("list")["results"]
    assert (usable["body"], usable["created"]) == ("Ship on Friday", "2025-04-03T08:00:00Z")
    assert "Ship on Monday" in pumice("show", usable["id"], "--json").out
    assert snapshot(project.vault) == before


def test_stale_code_is_never_fingerprinted_afresh(pumice, shop, project, run):
    old, crlf = MONEY.replace("100", "10").encode(), b"\xef\xbb\xbfa\r\nb\r\n"
    shop.write("rates.txt", crlf)
    project.note(1, "Matches", files={"money.py": MONEY.encode(), "rates.txt": crlf})
    project.note(2, "Changed", files={"money.py": old})
    project.note(3, "Gone", files={"gone.py": b"x"})
    run()

    assert standing(pumice) == {
        "Matches": "anchored",
        "Changed": "source-changed",
        "Gone": "source-missing",
    }
    shop.write("money.py", old)
    assert run()["unchanged"] == 3
    assert standing(pumice)["Changed"] == "anchored"
    assert standing(pumice)["Matches"] == "source-changed"


@pytest.mark.parametrize(
    "damage",
    [
        lambda p: p.note(2, "Orphan", family=1, parents=[9]),
        lambda p: p.note(2, "Second root", family=1),
        lambda p: p.note(2, "Own parent", family=1, parents=[2]),
        lambda p: p.note(2, "Stranger's child", parents=[1]),
        lambda p: p.note(2, "Same id", family=1, id=vm(1)),
        lambda p: p.note(2, "Odd status", family=1, parents=[1], status="maybe"),
        lambda p: p.note(2, "Outside", family=1, parents=[1], files={"../key": b""}),
        lambda p: edit(p.note(2, "Bad YAML", family=1, parents=[1]), "title:", "title: ["),
    ],
)
def test_a_broken_family_is_reported_and_none_of_it_is_served(pumice, project, run, damage):
    project.note(1, "Perhaps corrected")
    project.note(5, "Sound")
    damage(project)

    assert len(run()["skipped"]) == 2
    assert standing(pumice) == {"Sound": "unverified"}


def test_later_revisions_and_hand_edits_follow(pumice, project, run):
    edited = project.note(1, "Ship on Monday")
    run()
    edit(edited, "Monday", "Sunday")
    assert (run()["imported"], standing(pumice)) == (1, {"Ship on Sunday": "unverified"})
    project.note(2, "Ship on Friday", family=1, parents=[1])
    assert (run()["imported"], standing(pumice)) == (1, {"Ship on Friday": "unverified"})
    assert run()["imported"] == 0


def test_a_retirement_made_here_outlasts_a_new_revision_there(pumice, project, run):
    project.note(1, "Ship on Monday")
    run()
    pumice.json("retire", pumice.json("list")["results"][0]["id"])
    project.note(2, "Ship on Friday", family=1, parents=[1])

    assert "changed here" in run()["skipped"][0]["reason"]
    assert standing(pumice) == {"Ship on Monday": "retired"}


def test_the_last_line_of_a_learning_wins(pumice, repo, run):
    first = {"category": "risk-area", "learning": "Refunds  round down", "ts": "2025-01-05T10:00Z"}
    learn(repo, first, "{cut", {"learning": "Old", "status": "stale"}, first | {"evidence": "CI"})

    assert [skipped["source"][-2:] for skipped in run()["skipped"]] == [":2"]
    (found,) = pumice.json("list")["results"]
    assert (found["kind"], found["created"]) == ("pitfall", "2025-01-05T10:00:00Z")
    assert found["body"] == "Refunds round down\n\nEvidence reference: CI"


@pytest.mark.parametrize(("status", "expected"), [("active", "unverified"), ("stale", "forked")])
def test_a_learning_that_contradicts_its_mirror_forks(pumice, repo, project, run, status, expected):
    project.note(1, "Refunds round down", family="plc_" + "a" * 16)
    learn(repo, {"id": "plc_" + "a" * 16, "learning": "Refunds round down", "status": status})
    run()

    assert run()["unchanged"] == 2
    assert standing(pumice) == {"Refunds round down": expected}


def test_a_handoff_is_unescaped_and_stays_closed(pumice, shop, project, run):
    text = (
        "# Fix a\\_b\n\n## Summary\n\nTom &amp; \\(co\\)\n\n## Next steps\n\n1. Test.\n\n"
        "## Blockers\n\nNone recorded.\n\n## Source references\n\nSource commit: uncommitted\n\n"
        f"- money.py (SHA-256: {'0' * 64})\n"
    )
    digest = sha256(text.encode()).hexdigest()
    envelope = f"<!-- forgeflow-handoff:1 project=shop id=vh_1 sha256={digest} -->\n"
    (project.folder / "Handoffs").mkdir()
    (project.folder / "Handoffs/vh_1.md").write_bytes((envelope + text).encode())
    (project.folder / "Handoffs/vh_2.md").write_bytes(f"{envelope}{text}Edit".encode())

    assert "edited" in run()["skipped"][0]["reason"]
    (handoff,) = pumice.json("handoff")["results"]
    assert handoff["title"] == "Fix a_b"
    assert handoff["text"] == "Tom & (co)\n\n## Next steps\n1. Test."
    assert handoff["sources"] == [{"anchor": "money.py", "state": "changed"}]
    pumice.json("handoff", "--done", handoff["id"])
    assert (run()["unchanged"], pumice.json("handoff")["results"]) == (1, [])


def test_one_of_several_projects_must_be_named(pumice, tmp_path):
    first, _ = Project(tmp_path / "v", "alpha"), Project(tmp_path / "v", "beta")
    first.note(1, "Alpha's")

    assert "alpha, beta" in pumice.refusal("import", "forgeflow", first.vault)
    assert pumice.json("import", "forgeflow", first.folder)["imported"] == 1
