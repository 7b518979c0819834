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
    project.write("new.md", f"{head}{'Prose. ' * 2000}\n\n- [decision] Two queues\n- [x] Done\n")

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
