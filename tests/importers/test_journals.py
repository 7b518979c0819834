import json
import sqlite3
from contextlib import closing

import pytest
from support import Repo, edit, snapshot

SECRET = "ghp_" + "aB3dE6gH9" * 4
RAW = "whispered words"


def notes(home):
    root = home / "vault" / "Pumice"
    return {f.relative_to(root).as_posix(): f.read_text("utf-8") for f in root.rglob("*.md")}


def only(home, prefix):
    (text,) = (text for path, text in notes(home).items() if path.startswith(prefix))
    return text


def bodies(pumice):
    return sorted(found["body"] for found in pumice.json("list")["results"])


@pytest.fixture
def kimi(tmp_path):
    (tmp_path / "kimi").mkdir()
    link = {"subject": "Kiln", "predicate": "needs", "object": "Thermostat"}
    reply = json.dumps({"knowledge_connections": [link], "original_message": RAW})
    with closing(sqlite3.connect(tmp_path / "kimi" / "kimi_memory.db")) as db:
        db.executescript(f"""
            PRAGMA journal_mode = WAL;
            CREATE TABLE messages (id, channel, content);
            CREATE TABLE synthesis_results (id, message_id, timestamp, enriched_prompt, raw_result);
            CREATE TABLE context_memory (id, key, value JSON, category, last_updated);
            CREATE TABLE knowledge_graph (id, subject, predicate, object, created_at);
            INSERT INTO messages VALUES (1, 'ideas', '{RAW}');
            INSERT INTO synthesis_results VALUES
                (1, 1, '2024-02-03T04:05:06.789', 'Automate the kiln. {SECRET}', '{reply}'),
                (2, 1, '2024-02-04T04:05:06', '{RAW}', 'not JSON');
            INSERT INTO context_memory VALUES
                (1, 'editor', '"Helix"', 'preference', '2024-02-05T00:00:00'),
                (2, 'shelves', '3', 'insight', '2024-02-05T00:00:00');
            INSERT INTO knowledge_graph VALUES
                (1, 'Kiln', 'needs', 'Thermostat', '2024-02-03 04:05:06'),
                (2, 'Glaze', 'contains', 'Silica', '2024-02-06 04:05:06');
        """)
    return tmp_path / "kimi"


@pytest.fixture
def quicksilver(tmp_path):
    vault = Repo(tmp_path / "quicksilver")
    for path, text in {
        "_agent/echo-vault.md": "---\nschema_version: 1\n---\n",
        "_agent/memory/semantic/operator-preferences.md": "# P\n## Tone\nBe brief.\n## Empty\n",
        "_agent/memory/semantic/dns.md": "---\ncreated: 2024-01-02\n---\n# DNS\nTwo resolvers.",
        "_agent/memory/working/now.md": "Passing.",
        "_agent/context/current-context.md": "## Scope\nRewiring\n\n## Scope History\n- Old",
        "_agent/sessions/2024-03-04-0930-racks.md": f"# Racks\n\nMoved them. {SECRET}",
        "decisions/by-date/2024-03-01-vlan.md": "# VLANs\n\n## Decision\nOne each.",
        "inbox/captures/inbox.md": "# Inbox\n- 2024-03-02: Buy cable\n- 2024-03-03 Call back\n",
        "journal/daily/2024-03-04.md": "# 2024-03-04\n\nA long day.",
        "projects/on-hold/attic.md": f"---\nnote: {SECRET}\n---\n# Attic\n\nNeeds a ladder.",
        "resources/people/landlord.md": "# Landlord\n\nPrefers email.",
    }.items():
        vault.write(path, text)
    return vault.root


@pytest.fixture
def vault_writer(tmp_path):
    vault = Repo(tmp_path / "writer")
    head = "---\nagent_type: codex\ndate: 2024-03-01\nprompt_count: 5\n---\n"
    for path, text in {
        "Sessions/2024-03-01-codex-1.md": f"{head}# Codex Session: Fix login\n\nSee [[Kiln]].",
        "Inbox/2024-03-02/103000-kiln.md": f"# Kiln idea\n\nHeat it. {SECRET}",
        "Entities/Kiln.md": "# Kiln\n\nElectric.",
        "Projects/studio.md": "# Studio\n\nThe shed.",
        "Knowledge/Facts.md": "# Facts\n- **cone**: five\n- **cone**: six\n- Clay shrinks\n",
        "Templates/Daily.md": "{{date}}",
    }.items():
        vault.write(path, text)
    return vault.root


@pytest.mark.parametrize("tool", ["kimi", "quicksilver", "vault-writer"])
def test_an_import_is_previewed_filtered_and_done_once(pumice, home, request, tool):
    source = request.getfixturevalue(tool.replace("-", "_"))
    before = snapshot(source)

    preview = pumice.json("import", tool, source, "--dry-run")
    assert snapshot(home) == {}
    first = pumice.json("import", tool, source)
    written = notes(home)
    second = pumice.json("import", tool, source)

    assert preview["imported"] == first["imported"] == second["unchanged"] > 0
    assert (second["imported"], notes(home), snapshot(source)) == (0, written, before)
    assert not any(SECRET.encode() in data for data, _ in snapshot(home).values())


@pytest.mark.parametrize("tool", ["kimi", "quicksilver", "vault-writer"])
def test_a_second_machine_finds_it_all_unchanged(pumice, tmp_path, monkeypatch, request, tool):
    source = request.getfixturevalue(tool.replace("-", "_"))
    (tmp_path / "own").mkdir()
    counts = []
    for machine in ("first", "second"):
        monkeypatch.setenv("PUMICE_HOME", str(tmp_path / machine))
        pumice.json("connect", tmp_path / "own", "--default")
        result = pumice.json("import", tool, source)
        counts.append((result["imported"], result["unchanged"]))

    assert counts[0] == counts[1][::-1] != (0, 0)


def test_kimi_gives_syntheses_facts_and_entities_but_no_message(pumice, home, kimi):
    result = pumice.json("import", "kimi", kimi / "kimi_memory.db")

    assert (result["imported"], len(result["skipped"])) == (4, 2)
    assert bodies(pumice) == ["3", "Helix"]
    assert "Automate the kiln" in only(home, "Inbox/2024-02-03/040506")
    assert "Silica" in only(home, "Entities/glaze")
    assert not any(RAW.encode() in data for data, _ in snapshot(home).values())


def test_quicksilver_notes_find_their_places(pumice, home, quicksilver):
    result = pumice.json("import", "quicksilver", quicksilver)

    assert (result["imported"], len(result["skipped"])) == (10, 2)
    assert [body.partition("\n")[0] for body in bodies(pumice)] == [
        "## Decision",
        "Be brief.",
        "Two resolvers.",
    ]
    assert "Moved them." in only(home, "Sessions/2024-03-04-0930")
    assert "A long day." in only(home, "Daily/2024-03-04")
    assert "status: on-hold" in only(home, "Projects/on-hold/attic")
    assert "Prefers email." in only(home, "People/landlord")
    assert "Rewiring" in only(home, "Context")
    assert "Buy cable" in only(home, "Inbox/2024-03-02")


def test_vault_writer_notes_find_their_places(pumice, home, vault_writer):
    pumice.json("import", "vault-writer", vault_writer)

    assert bodies(pumice) == ["Clay shrinks", "six"]
    assert "prompt_count: 5\n" in only(home, "Sessions/2024-03-01")
    assert "Fix login" in only(home, "Daily/2024-03-01")
    assert "Heat it." in only(home, "Inbox/2024-03-02/103000")
    assert "The shed." in only(home, "Projects/active/studio")


def test_a_page_gains_new_paragraphs_and_a_deleted_one_stays_away(pumice, home, vault_writer):
    pumice.json("import", "vault-writer", vault_writer)
    edit(home / "vault/Pumice/Entities/Kiln.md", "Electric.", "Electric. Mine.")
    (home / "vault/Pumice/Projects/active/studio.md").unlink()
    edit(vault_writer / "Entities/Kiln.md", "Electric.", "Electric.\n\nTop loading.")

    assert pumice.json("import", "vault-writer", vault_writer)["imported"] == 1
    page = only(home, "Entities/Kiln")
    assert [page.count(text) for text in ("Electric.", "Mine.", "Top loading.")] == [1, 1, 1]
    assert "Projects/active/studio.md" not in notes(home)


def broken_links(pumice):
    return [f for f in pumice.json("health")["findings"] if f["check"] == "broken-link"]


def test_links_follow_the_notes_to_their_new_places(pumice, home, quicksilver):
    Repo(quicksilver).write("resources/concepts/cold-aisle.md", "# Cold aisle\n\nAir.")
    links = (
        "[[2024-03-04-0930-racks]] [[resources/people/landlord#Landlord|him]] [[Cold Aisle]]\n"
        "[it](../../projects/on-hold/attic.md) [[2024-03-01-vlan]] [[attic]] `[[dns]]`\n"
    )
    Repo(quicksilver).write("journal/daily/2024-03-05.md", links)

    pumice.json("import", "quicksilver", quicksilver)

    assert (
        "[[Pumice/People/landlord#Landlord|him]] [[Pumice/Concepts/cold-aisle|Cold Aisle]]\n"
        "[it](Pumice/Projects/on-hold/attic.md) 2024-03-01-vlan [[attic]] `[[dns]]`"
    ) in only(home, "Daily/2024-03-05")
    assert broken_links(pumice) == []


def test_a_session_is_seen_only_in_the_project_that_it_names(pumice, vault_writer, tmp_path):
    for name in ("Shop", "studio"):
        links = f"## Links\n- Project: [[{name}]]\n- Related: [[Glaze {name}]]\n"
        note = f"---\ndate: 2024-03-02\n---\n# Zanzibar in {name}\n\n{links}"
        Repo(vault_writer).write(f"Sessions/{name}.md", note)

    def seen(*flags):
        found = pumice.json("search", "Zanzibar", *flags)["results"]
        return [hit["title"] for hit in found if "/Sessions/" in hit["path"]]

    assert "studio" in pumice.json("import", "vault-writer", vault_writer)["diagnostics"][0]
    assert seen() == ["Zanzibar in Shop"]
    assert "Zanzibar in Shop" in pumice.json("brief")["text"]
    assert broken_links(pumice) == []

    studio = Repo.create(tmp_path / "studio").root
    assert pumice.json("import", "vault-writer", vault_writer, "-C", studio)["imported"] == 1
    assert pumice.json("import", "vault-writer", vault_writer)["imported"] == 0
    assert (seen(), seen("-C", studio)) == (["Zanzibar in Shop"], ["Zanzibar in studio"])


def test_a_session_belongs_to_the_project_whose_page_it_links(pumice, home, quicksilver):
    Repo(quicksilver).write("_agent/sessions/2024-03-05-0930-up.md", "# Up\n\nSee [[attic]].")

    pumice.json("import", "quicksilver", quicksilver)

    assert "\nproject: attic--" in only(home, "Sessions/2024-03-05")


def test_a_session_that_names_no_project_is_in_none(pumice, quicksilver):
    Repo(quicksilver).write("_agent/sessions/2024-03-05-0930-up.md", "# Zanzibar\n\nDone.")

    pumice.json("import", "quicksilver", quicksilver)

    assert pumice.json("search", "Zanzibar")["results"] == []
    assert "Zanzibar" not in pumice.json("brief")["text"]
    assert pumice.json("search", "Zanzibar", "--all-projects")["results"] != []
