import os
import re

import pytest
from support import Repo


def test_claude_memory_keeps_the_user_apart_and_publishes_nothing(pumice, repo, tmp_path):
    slug = re.sub("[^A-Za-z0-9]", "-", str(repo.root.resolve()))
    folder = Repo(tmp_path / ".claude" / "projects" / slug / "memory")
    folder.write("MEMORY.md", "# Memory\n- [Role](role.md) — who\n\n## Build\nRun make twice.\n")
    folder.write("role.md", "---\ndescription: Likes Go\nmetadata:\n  type: user\n---\nWrites Go.")
    folder.write("db.md", "---\nname: No mocks\ntype: feedback\n---\nTest on a real database.")
    (tmp_path / "team").mkdir()
    pumice.json("connect", tmp_path / "team")

    assert pumice.json("import", "claude-memory", tmp_path / ".claude")["imported"] == 3
    assert pumice.json("import", "claude-memory", folder.root)["unchanged"] == 3
    found = {
        m["title"]: (m["kind"], "Personal" in m["path"]) for m in pumice.json("list")["results"]
    }
    assert found == {
        "Likes Go": ("preference", True),
        "No mocks": ("convention", False),
        "Build": ("fact", False),
    }
    assert not list((tmp_path / "team").glob("Pumice/Memories/*/*.md"))


def test_a_basic_memory_note_is_followed_by_its_permalink(pumice, tmp_path):
    project = Repo(tmp_path / "basic-memory")
    head = "---\ntitle: Queues\npermalink: queues\ntags: a, b\ncreated: 2024-05-06\n---\n"
    project.write("old.md", f"{head}- [decision] One queue\n")
    project.write("schema.md", "---\ntype: schema\n---\nFields.")
    assert len(pumice.json("import", "basic-memory", project.root)["skipped"]) == 1
    (project.root / "old.md").unlink()
    project.write("new.md", f"{head}- [decision] Two queues\n")

    assert pumice.json("import", "basic-memory", project.root)["imported"] == 1
    (found,) = pumice.json("recall", "queues", "--tag", "b")["results"]
    assert found["body"] == "- [decision] Two queues"
    assert (found["kind"], found["created"]) == ("decision", "2024-05-06")


@pytest.mark.parametrize("path", ["missing", "empty", "empty/file.txt"])
@pytest.mark.parametrize(
    "tool",
    ["forgeflow", "adr", "claude-memory", "basic-memory", "kimi", "quicksilver", "vault-writer"],
)
def test_a_wrong_path_says_what_was_expected(pumice, repo, tool, path):
    repo.write("empty/file.txt", "Just some text, of a length that no database would have.")

    assert ". Name " in pumice.refusal("import", tool, path)


def test_a_value_that_yaml_would_need_quoted_is_read_as_text(pumice, tmp_path):
    head = "---\ndescription: Tests: never `mock` it\nmetadata:\n  type: feedback\n---\n"
    Repo(tmp_path).write("memory/db.MD", f"{head}Use a real database.")

    pumice.json("import", "claude-memory", tmp_path / "memory")

    [found] = pumice.json("list")["results"]
    assert (found["title"], found["kind"]) == ("Tests: never `mock` it", "convention")


@pytest.mark.parametrize(
    ("tool", "name"),
    [("forgeflow", ".forgeflow/x/project-learning-candidates.jsonl"), ("adr", "adr/0001-a.md")],
)
def test_a_file_past_the_limit_is_reported(pumice, repo, tool, name):
    os.truncate(repo.write(name, ""), 11 * 2**20)

    [skipped] = pumice.json("import", tool, ".")["skipped"]

    assert "over the limit" in skipped["reason"]


def bodies(pumice):
    return [found["body"] for found in pumice.json("list")["results"]]


def facts(count, between, start=0):
    return between.join(f"Restart worker w{n} after a schema change." for n in range(start, count))


def topics(count, start=0):
    return "".join(
        f"## Pitfall {n}\n{facts(n * 9 + 9, ' ', n * 9)}\n\n" for n in range(start, count)
    )


def workers(text):
    return sorted(re.findall(r"w\d+", text))


@pytest.fixture
def topic(pumice, tmp_path):
    """Write one topic file of Claude Code's, and import it."""

    def run(text):
        Repo(tmp_path).write("memory/debugging.md", f"# Debugging\n\n{text}")
        return pumice.json("import", "claude-memory", tmp_path / "memory")

    return run


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(topics(40), id="sections"),
        pytest.param(f"Ask w0.\n\n## A\n{topics(40).replace('##', '###')}", id="subsections"),
        pytest.param(f"## A\nw0\n## A\n{facts(400, chr(10) * 2)}", id="long section"),
        pytest.param(facts(400, "\n- "), id="list"),
        pytest.param(facts(400, " "), id="one line"),
        pytest.param(f"```\n{facts(400, chr(10))}\n```", id="code"),
    ],
)
def test_a_long_file_comes_in_whole_and_once(pumice, topic, text):
    assert topic(text)["skipped"] == []
    assert workers(" ".join(bodies(pumice))) == workers(text)
    assert topic(text)["imported"] == 0

    edited = f"Ask w9000. {facts(9060, ' ', 9001)}\n\n{text.replace('w7 ', 'w7777 ')}"
    assert topic(edited)["skipped"] == []
    assert workers(" ".join(bodies(pumice))) == workers(edited)


def test_a_file_that_grows_and_shrinks_leaves_no_old_text_standing(pumice, topic):
    renamed = topics(40).replace("Pitfall 3\n", "Trap\n")
    for text in (topics(3), topics(40), renamed, topics(40, 5), topics(2), topics(40)):
        assert topic(text)["skipped"] == []
        assert workers(" ".join(bodies(pumice))) == workers(text)

    assert topic(topics(40).replace("w100 ", "w1000 "))["titles"] == ["Debugging: Pitfall 11"]


@pytest.mark.parametrize("change", [("retire",), ("forget", "--yes")])
def test_splitting_does_not_bring_back_what_was_dropped_here(pumice, topic, change):
    topic(topics(3))
    pumice.json(*change, pumice.json("list")["results"][0]["id"])

    assert len(topic(topics(40))["skipped"]) == 1
    assert bodies(pumice) == []


@pytest.mark.parametrize(
    ("tool", "path"), [("basic-memory", "a.md"), ("quicksilver", "_agent/memory/semantic/a.md")]
)
def test_other_sources_long_notes_are_split_too(pumice, tmp_path, tool, path):
    source, text = Repo(tmp_path / "source"), f"{topics(40)}- [fact] Ask w9000\n"
    source.write("echo-vault.md", "")
    source.write(path, text)

    pumice.json("import", tool, source.root)

    assert workers(" ".join(bodies(pumice))) == workers(text)


def test_a_fact_in_the_index_may_open_with_a_link(pumice, tmp_path):
    kept = [
        "- [The runbook](docs/runbook.md): deploy only from main",
        "- [Role](role.md) is out of date since May",
        "- [[Billing]] — owns the invoices",
        "- [Guide](https://example.com/role.md)",
    ]
    pointers = ["- [Role](role.md) — who", "- **[[role]]**: who", "- [Gone](gone.md)"]
    Repo(tmp_path).write("memory/MEMORY.md", "\n".join([*pointers, *kept]))
    Repo(tmp_path).write("memory/role.md", "Writes Go.")

    pumice.json("import", "claude-memory", tmp_path / "memory")

    assert sorted(bodies(pumice)) == ["\n".join(kept), "Writes Go."]


def test_a_basic_memory_decision_comes_in_only_if_it_is_current(pumice, tmp_path):
    for status in ("accepted", "rejected", "on hold"):
        head = f"---\npermalink: {status}\ntype: decision\nstatus: {status}\n---\n"
        Repo(tmp_path).write(f"notes/{status}.md", f"{head}It is {status}.")

    [skipped] = pumice.json("import", "basic-memory", tmp_path / "notes")["skipped"]

    assert (skipped["source"], bodies(pumice)) == ("on hold.md", ["It is accepted."])


def test_a_pointers_summary_is_kept_if_it_adds_to_its_file(pumice, tmp_path):
    index = "- [Role](role.md) — writes Go\n- [Deploys](deploys.md) — never on Fridays\n"
    Repo(tmp_path).write("memory/MEMORY.md", index)
    Repo(tmp_path).write("memory/role.md", "Writes Go.")
    Repo(tmp_path).write("memory/deploys.md", "Run make ship.")

    pumice.json("import", "claude-memory", tmp_path / "memory")

    assert sorted(bodies(pumice)) == ["Run make ship.\n\nnever on Fridays", "Writes Go."]


def test_a_file_that_was_deleted_retires_its_memory(pumice, tmp_path):
    folder, other = tmp_path / "memory", tmp_path / "other/memory"
    for name in ("deleted", "renamed", "damaged", "revised"):
        Repo(folder).write(f"{name}.md", f"It is {name}.")
    Repo(folder).write("role.md", "---\ntype: user\n---\nWrites Go.")
    Repo(other).write("elsewhere.md", "It is elsewhere.")
    pumice.json("import", "claude-memory", other)
    pumice.json("import", "claude-memory", folder)
    [id] = [m["id"] for m in pumice.json("list")["results"] if "revised" in m["body"]]
    pumice.json("revise", id, "--text", "It is mine.")
    for name in ("deleted", "revised", "role"):
        (folder / f"{name}.md").unlink()
    (folder / "renamed.md").rename(folder / "moved.md")
    (folder / "damaged.md").write_bytes(b"\xff")

    pumice.json("import", "claude-memory", folder, "--dry-run")
    pumice.json("import", "claude-memory", folder)

    kept = {f"It is {word}." for word in ("damaged", "elsewhere", "mine", "renamed")}
    assert set(bodies(pumice)) == kept
    Repo(folder).write("deleted.md", "It is deleted.")
    pumice.json("import", "claude-memory", folder)
    assert set(bodies(pumice)) == {*kept, "It is deleted."}
