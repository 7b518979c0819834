import json
import random
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
import yaml
from obsidian_server import KEY, ObsidianServer
from support import edit, snapshot

from pumice import Memory, PumiceError, Vault
from pumice.journal.scaffold import operator
from pumice.notes.links import link_targets
from pumice.workspace.workspace import Workspace

SYNTHESIS = {
    "enriched_prompt": "Full context-enriched prompt...",
    "intent": "idea",
    "confidence": 0.85,
    "route": "direct",
    "dream_seeds": [{"title": "Voice NKo Keyboard", "energy": 0.7, "tags": ["NKo"]}],
    "skill_chain": ["lin:nko", "thk:quantum"],
    "knowledge_connections": [
        {"subject": "NKo keyboard", "predicate": "related_to", "object": "voice recognition"}
    ],
    "learnings": {"facts": [{"key": "nko_voice", "value": "requires tone-aware recognition"}]},
    "project_refs": ["nko-linguistics"],
}
TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


@pytest.fixture
def vault(repo):
    return Vault(project=repo.root)


@pytest.fixture
def root(home):
    return home / "vault" / "Pumice"


@pytest.fixture
def synced(pumice, tmp_path):
    (tmp_path / "synced").mkdir()
    pumice.json("connect", tmp_path / "synced", "--default")
    return tmp_path / "synced" / "Pumice"


def read(file):
    return Path(file).read_bytes().decode()


def head(file):
    return yaml.safe_load(read(file).split("\n---\n")[0])


def pages(root, *folders):
    return {f.relative_to(root): read(f) for name in folders for f in (root / name).rglob("*.md")}


def relation(subject, object, **fields):
    return {"knowledge_connections": [[subject, "uses", object]], "date": "2026-03-01", **fields}


def fact(value):
    return {"learnings": {"facts": [{"key": "editor", "value": value}]}}


def assert_sound(root):
    for file in root.rglob("*.md"):
        assert head(file)["agent_written"] is True, file
        if "Memories" not in file.parts:
            assert all((root.parent / path).is_file() for path in head(file)["source_notes"])
            body = read(file).split("\n---\n", 1)[1]
            assert all((root.parent / f"{to}.md").is_file() for to in link_targets(body)), file


def test_init_repairs_and_overwrites_nothing(pumice, repo, root, synced):
    pumice.json("init", "--name", "no: #1", "--role", "Engineer")
    assert [len(list((top / "Templates").iterdir())) for top in (root, synced)] == [8, 8]
    assert [bool(yaml.safe_load(read(f))["views"]) for f in synced.glob("Views/*")] == [True] * 4
    (synced / "Templates/Daily.md").write_bytes(b"Mine")
    (synced / "Views/Inbox.base").unlink()

    assert pumice.json("init")["created"] == ["Pumice/Views/Inbox.base"]
    before = snapshot(synced)
    pumice.json("init")
    assert (snapshot(synced), read(synced / "Templates/Daily.md")) == (before, "Mine")
    assert operator(Workspace.for_folder(repo.root)) == ("no: #1", "Engineer")


def test_an_interrupted_scaffold_leaves_no_marker(pumice, root):
    root.mkdir(parents=True)
    (root / "Views").write_bytes(b"In the way")

    pumice.refusal("init")

    assert not (root / "Vault.md").exists()


def test_init_marks_an_older_vault_and_keeps_its_text(pumice, root):
    root.mkdir(parents=True)
    (root / "Vault.md").write_bytes(b"---\npumice: 0\n---\nMine")

    for _ in range(2):
        pumice.json("init")

    assert read(root / "Vault.md") == "---\npumice: 1\njournal: true\n---\nMine"


def test_a_hook_keeps_up_a_scaffolded_vault_and_litters_no_other(vault, root, pumice):
    vault.write_agent_session({"source": "hook", "session_id": "a", "date": "2026-03-01"})
    assert {folder.name for folder in root.iterdir()} == {"Sessions", "Projects"}
    pumice.json("init")

    vault.write_agent_session({"source": "hook", "session_id": "b", "date": "2026-03-01"})

    assert "2 sessions" in read(root / "Daily/2026-03-01.md")


def test_a_synthesis_keeps_all_of_its_data(vault, root, synced):
    written = vault.write_synthesis(SYNTHESIS, "Original message", "discord:ideas")

    found, note = head(written.file), read(written.file)
    names = ("intent", "confidence", "route", "skill_chain", "project_refs")
    assert all(found[name] == SYNTHESIS[name] for name in names)
    assert (found["channel"], found["tags"]) == ("discord:ideas", ["NKo"])
    assert all(s in note for s in ("Original message", "context-enriched", "0.7", "nko_voice"))
    for top in (root, synced):
        assert "|voice recognition]]" in read(top / "Entities/nko-keyboard.md")
        assert "|NKo keyboard]] → *related to*" in read(top / "Entities/voice-recognition.md")
        assert "energy: 0.7" in read(top / "Concepts/voice-nko-keyboard.md")
        assert found["id"] in read(top / "Projects/active/nko-linguistics.md")
        assert "tone-aware" in read(top / "Knowledge/Facts.md")
        assert_sound(top)


@pytest.mark.parametrize(
    "odd", [None, 7, 1e999, True, "x]] | #y", [], [[1], None], {"a": {"b": 1}}]
)
def test_any_field_may_be_odd(vault, root, odd):
    seeds = [dict.fromkeys(("title", "essence", "energy", "tags"), odd), odd]
    triples = [dict.fromkeys(("subject", "predicate", "object"), odd), odd]
    learnings = {"facts": [{"key": odd, "value": odd}, odd], "patterns": odd}
    nested = {"dream_seeds": seeds, "knowledge_connections": triples, "learnings": learnings}
    row = ("id", "task_content", "exit_code", "duration_ms", "started_at", "model_used", "output")

    vault.write_synthesis(dict.fromkeys([*SYNTHESIS, "date"], odd), odd, odd)
    vault.write_synthesis(nested, "Nested")
    vault.write_task(dict.fromkeys([*row, "project_path", "aao_confidence"], odd))
    vault.write_daily_summary({"summary": odd})
    vault.write_report("annual")

    assert len(list(root.glob("Inbox/*/*--*.md"))) == 2
    assert_sound(root)


@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_repeated_key_revises_and_a_replay_changes_nothing(repo, root, tmp_path, elsewhere):
    vault = Vault(tmp_path / "v" if elsewhere else None, project=repo.root)
    root = tmp_path / "v/Pumice" if elsewhere else root
    first = vault.write_synthesis(fact("Uses vim"))
    vault.write_synthesis(fact("Uses helix"))
    before = snapshot(root)

    assert vault.write_synthesis(fact("Uses vim")).path == first.path

    assert snapshot(root) == before
    assert ["helix" in (facts := read(root / "Knowledge/Facts.md")), "vim" in facts] == [
        True,
        False,
    ]
    assert_sound(root)


def test_a_replay_on_another_machine_changes_nothing(repo, tmp_path, monkeypatch):
    vault = Vault(tmp_path / "v", project=repo.root)
    first, _ = (vault.write_synthesis(fact(editor)) for editor in ("vim", "helix"))
    before = snapshot(tmp_path / "v")
    monkeypatch.setenv("PUMICE_HOME", str(tmp_path / "other"))

    assert vault.write_synthesis(fact("vim")).path == first.path
    assert snapshot(tmp_path / "v") == before


def test_a_forgotten_memory_leaves_every_page(vault, repo, root, synced, home):
    saved = Memory(repo.root).remember("Zanzibar is home.", kind="fact", personal=True)
    vault.write_report("weekly")
    folders = ("Knowledge", "Daily", "Reviews")
    assert sum("Zanzibar" in page for page in pages(synced, *folders).values()) == 3

    Memory(repo.root).forget(saved.id)

    files = snapshot(root) | snapshot(synced) | snapshot(home / "state")
    assert [path for path, (data, _) in files.items() if b"anzibar" in data] == []
    assert vault.write_report("weekly").diagnostics == []


@pytest.mark.parametrize("verb", ["retire", "revise"])
def test_a_replaced_memory_is_dropped_and_a_current_one_stays(vault, repo, root, synced, verb):
    memory = Memory(repo.root)
    old, _ = (
        memory.remember(f"Lives in {x}.", kind="fact", personal=True) for x in ("Oslo", "Rome")
    )
    for period in ("weekly", "monthly", "quarterly", "annual"):
        vault.write_report(period)

    assert getattr(memory, verb)(old.id, "Moved away.").diagnostics == []

    for folder in (root, synced):
        shown = pages(folder, "Knowledge", "Daily", "Reviews").values()
        assert [sum(city in page for page in shown) for city in ("Oslo", "Rome")] == [0, 6]
    assert vault.write_report("weekly").diagnostics == []


def test_pages_catch_up_with_what_retry_delivers(vault, pumice, synced):
    pumice.json("init")
    away = synced.parent.rename(synced.parent.with_name("away"))
    assert vault.write_synthesis(relation("Shop", "Redis")).publication == "queued"
    away.rename(synced.parent)

    assert pumice.json("retry")["diagnostics"] == []

    assert "1 synthesis" in read(synced / "Daily/2026-03-01.md")
    assert "*uses*" in read(synced / "Entities/redis.md")


def test_an_agent_does_not_see_other_projects_through_a_page(vault, tmp_path, root):
    (tmp_path / "other").mkdir()
    session = {"goal": "Acquire Zanzibar", "key_topics": ["mergers"], "project_refs": ["deals"]}
    Vault(project=tmp_path / "other").write_agent_session(session)
    vault.write_report("monthly")
    [daily] = root.glob("Daily/*.md")
    edit(daily, "## Human notes\n", "## Human notes\nBought a kayak.\n")

    assert "Zanzibar" in read(daily)
    assert vault.search("Zanzibar").results == []
    assert "anzibar" not in repr(vault.read(f"Pumice/Daily/{daily.name}"))
    assert [hit.path for hit in vault.search("kayak").results] == [f"Pumice/Daily/{daily.name}"]


def test_generic_words_and_aliases_make_no_page(vault, root):
    edit(vault.ensure_entity("PostgreSQL").file, "type:", "aliases: [Postgres]\ntype:")

    vault.write_synthesis(relation("The Users", "POSTGRES"))

    assert [file.name for file in root.glob("Entities/*")] == ["postgresql.md"]
    assert "The Users → *uses*" in read(root / "Entities/postgresql.md")
    with pytest.raises(PumiceError, match="generic"):
        vault.ensure_entity("it")


def test_a_lesson_keeps_the_places_that_the_rest_of_its_synthesis_loses(vault, home):
    learnings = {"facts": ["The NAS is 10.4.7.9."], "hunches": ["Try 10.4.7.8."]}

    vault.write_synthesis({"learnings": learnings}, "It was 10.4.7.7.", "cli")

    everything = repr(snapshot(home))
    assert "The NAS is 10.4.7.9." in everything
    assert "10.4.7.8" not in everything and "10.4.7.7" not in everything


def test_credentials_reach_no_file(vault, home):
    learnings = {"facts": [{"key": "db_password", "value": "hunter2Xk9q"}]}
    payload = relation(TOKEN, "Stripe", learnings=learnings, more={TOKEN: "/home/dana/x"})

    assert vault.write_synthesis(payload, f"Use {TOKEN}", TOKEN).redactions
    vault.write_task({"task_content": TOKEN, "output": TOKEN, "error_log": TOKEN})
    vault.write_daily_summary({"summary": TOKEN})
    vault.ensure_concept(f"Key {TOKEN}")

    everything = repr(snapshot(home)).lower()
    assert [s for s in (TOKEN.lower(), "hunter2", "/home/dana") if s in everything] == []


@pytest.mark.parametrize(
    ("model", "device", "agent", "provider"),
    [
        ("o3-mini", "mac1", "codex", "openai"),
        ("gemini-2.5-pro", "mac1", "gemini", "google"),
        (None, "Build-7", "claude-code", "anthropic"),
        ("neo1", "laptop", "custom", None),
    ],
)
def test_a_task_becomes_a_session(pumice, model, device, agent, provider):
    pumice.json("config", "set", "journal.devices", "build-*=claude-code")
    row = {"id": 7, "task_content": "Fix auth", "output": "All green", "exit_code": 2}
    row |= {"duration_ms": 90_000, "started_at": "2026-03-01T10:00:00Z", "team_role": "lead"}
    row |= {"model_used": model, "claimed_by": device, "project_path": "/home/dana/comp-core/"}

    file = pumice.json("log", "task", "--input", "-", stdin=json.dumps(row))["file"]

    found = head(file)
    assert (found["agent_type"], found.get("provider")) == (agent, provider)
    assert (found["outcome"], found["duration_minutes"]) == ("failed", 1.5)
    assert found["project_refs"] == ["comp-core"]
    assert all(text in read(file) for text in ("All green", "lead", device))


def test_a_task_belongs_to_the_project_that_it_ran_in(vault, repo, tmp_path):
    (other := tmp_path / "other").mkdir()

    vault.write_task({"task_content": "Acquire Zanzibar", "project_path": str(other)})

    assert "Zanzibar" not in Memory(repo.root).brief().text
    assert vault.search("Zanzibar").results == []
    assert "Zanzibar" in Memory(other).brief().text


def test_a_task_from_another_machine_is_seen_only_in_a_project_of_its_name(vault, repo):
    vault.write_task({"task_content": "Acquire Zanzibar", "project_path": "/srv/builds/rival"})
    vault.write_task({"task_content": "Round prices", "project_path": "/srv/builds/shop"})

    brief = Memory(repo.root).brief().text
    assert ("Zanzibar" in brief, "Round prices" in brief) == (False, True)
    assert vault.search("Zanzibar").results == []


def test_home_takes_over_the_page_that_was_started_from_elsewhere(repo, root, tmp_path):
    (other := tmp_path / "other").mkdir()
    Vault(project=other).write_agent_session({"project_refs": ["shop"]})

    paths = {Memory(repo.root).home().path for _ in range(2)}

    assert paths == {"Pumice/Projects/active/shop.md"}
    assert head(root / "Projects/active/shop.md")["project"].startswith("shop--")


def test_a_session_takes_numbers_as_other_programs_write_them(vault):
    stats = {"prompt_count": 5.0, "duration_minutes": "12.5"}

    found = head(vault.write_agent_session({"session_id": "007", "stats": stats}).file)

    assert [found[name] for name in ("session_id", *stats)] == ["007", 5, 12.5]


@pytest.mark.parametrize(("kind", "field"), [("synthesis", "date"), ("task", "started_at")])
def test_a_date_that_cannot_be_read_is_reported(vault, kind, field):
    written = getattr(vault, f"write_{kind}")({field: "01.03.2026"})

    assert "'01.03.2026' is not a date" in written.diagnostics[0]
    assert "03.2026" in read(written.file)


def test_a_learning_is_told_once_in_the_brief(vault, repo):
    vault.write_synthesis(fact("helix"))

    assert Memory(repo.root).brief().text.count("helix") == 1


def test_reports_cover_their_periods(vault, pumice):
    for day in ("2025-12-31", "2026-01-01", "2026-01-05", "2026-03-31", "2026-04-01"):
        vault.write_agent_session({"session_id": day, "date": day})
    expected = {"daily": 1, "weekly": 2, "monthly": 2, "quarterly": 3, "annual": 4}

    for period, count in expected.items():
        file = pumice.json("report", period, "--date", "2026-01-01")["file"]
        assert f"\n{count} session" in read(file)
    assert "2026-03-01" in pumice.refusal("report", "daily", "--date", "2026-02-30")


def test_two_machines_arrive_at_the_same_pages(repo, tmp_path, monkeypatch):
    def on(machine):
        monkeypatch.setenv("PUMICE_HOME", str(tmp_path / f"{machine}-home"))
        return Vault(tmp_path / machine, project=repo.root)

    for machine in "ab":
        on(machine).write_synthesis(relation("Hub", f"Spoke {machine}"))
    for source, target in ("ab", "ba"):
        for folder in ("Inbox", f"Entities/spoke-{source}.md"):
            there, here = (tmp_path / m / "Pumice" / folder for m in (source, target))
            shutil.copytree(there, here, dirs_exist_ok=True) if there.is_dir() else shutil.copy(
                there, here
            )
    for machine in "ab":
        on(machine).write_report("weekly", "2026-03-01")

    a, b = (pages(tmp_path / m / "Pumice", "Entities", "Daily", "Reviews") for m in "ab")
    assert a == b
    assert a[Path("Entities/hub.md")].count("*uses*") == 2


@pytest.mark.parametrize("mount_point", [False, True])
def test_pages_catch_up_after_an_offline_spell(vault, synced, mount_point):
    away = synced.parent.rename(synced.parent.with_name("away"))
    if mount_point:
        synced.parent.mkdir()
    assert vault.write_synthesis(relation("Hub", "Spoke", **fact("vim"))).publication == "queued"
    assert not synced.exists()
    shutil.rmtree(synced.parent, ignore_errors=True)
    away.rename(synced.parent)

    vault.write_daily_summary()

    assert "*uses*" in read(synced / "Entities/hub.md")
    assert "vim" in read(synced / "Knowledge/Facts.md")


def test_the_journal_is_kept_over_rest(vault, repo, tmp_path):
    (far := tmp_path / "far").mkdir()
    with ObsidianServer(far) as server:
        Memory(repo.root).connect(obsidian=server.url, key=KEY, default=True)
        results = [vault.write_synthesis(SYNTHESIS), vault.write_report("weekly")]

    assert [(done.publication, done.diagnostics) for done in results] == [("published", [])] * 2
    assert "*related to*" in read(far / "Pumice/Entities/nko-keyboard.md")
    assert "tone-aware" in read(far / "Pumice/Knowledge/Facts.md")
    assert (far / "Pumice/Views/Sessions.base").is_file()
    assert_sound(far / "Pumice")


def test_a_large_folder_still_shows_what_arrives_and_leaves(vault, root):
    first = Path(vault.write_agent_session({"date": "2026-03-01"}).file)
    for n in range(400):
        (root / f"Sessions/{n}.md").write_bytes(b"Mine")
    vault.write_agent_session({"date": "2026-03-01", "goal": "Second"})
    first.rename(root / "Sessions/Renamed.md")

    page = read(vault.write_daily_summary("2026-03-01").file)

    assert ("Sessions/Renamed" in page, "Second" in page, "2 sessions" in page) == (True,) * 3


def test_a_dry_run_writes_nothing(vault, root, synced):
    before = snapshot(root), snapshot(synced)

    assert "Voice NKo" in vault.write_synthesis(SYNTHESIS, dry_run=True).preview
    assert "Shipped" in vault.write_daily_summary({"summary": "Shipped"}, dry_run=True).preview
    assert "# Hub" in vault.ensure_entity("Hub", dry_run=True).preview
    assert (snapshot(root), snapshot(synced)) == before


def test_sixteen_processes_lose_nothing(pumice_process, root):
    def write(n):
        payloads = {"synthesis": relation("Hub", f"Spoke {n}")}
        payloads["daily"] = {"date": "2026-03-01", "highlights": [f"Highlight {n}."]}
        for kind, payload in payloads.items():
            pumice_process.json("log", kind, "--input", "-", stdin=json.dumps(payload))

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(write, range(16)))

    daily, hub = read(root / "Daily/2026-03-01.md"), read(root / "Entities/hub.md")
    assert all(f"Highlight {n}." in daily and f"|Spoke {n}]]" in hub for n in range(16))
    assert "16 syntheses" in daily


@pytest.mark.parametrize("seed", range(3))
def test_a_persons_text_survives_every_operation(vault, pumice, root, seed):
    rng = random.Random(seed)
    pieces = [
        b"caf\xe9",
        b"\r\n",
        b"  \n",
        b"\t",
        b"- [[x|y]]\n",
        b"## Sessions\n",
        b"---\n",
        b"%%",
    ]
    operations = [
        lambda n: vault.write_synthesis(relation("Hub", f"Spoke {n}", **fact(f"v{n}"))),
        lambda n: vault.write_task({"id": n % 2, "output": n, "started_at": "2026-03-01"}),
        lambda n: vault.write_daily_summary({"date": "2026-03-01", "summary": n}),
        lambda n: vault.write_report("weekly", "2026-03-01"),
        lambda n: pumice.json("init", "--name", n),
        lambda n: pumice.json("forget", pumice.json("remember", f"Rule {n}")["id"], "--yes"),
    ]
    typed = []
    for n, operation in enumerate(operations + rng.sample(operations * 2, 12)):
        operation(n)
        files = sorted(file for file in root.rglob("*.md") if "Memories" not in file.parts)
        for file in rng.sample(files, 8):
            text = b"mine %d " % n + b"".join(rng.choices(pieces, k=5)) + b"\n"
            data = file.read_bytes()
            at = rng.choice([data.find(b"<!-- pumice:generated"), -1])
            file.write_bytes(data + text if at < 0 else data[:at] + text + data[at:])
            typed.append((file, text))
        assert [file for file, text in typed if text not in file.read_bytes()] == []


@pytest.mark.parametrize(
    ("status", "code", "outcome"),
    [
        ("Error", None, "failed"),
        ("canceled", 130, "cancelled"),
        ("timed out", None, "interrupted"),
        ("done", 1, "failed"),
        ("skipped", 0, None),
    ],
)
def test_a_task_is_complete_only_if_its_row_says_so(vault, status, code, outcome):
    written = vault.write_task({"id": 1, "status": status, "exit_code": code})

    assert head(written.file).get("outcome") == outcome


def test_a_sessions_keywords_may_be_in_any_case(vault):
    first = vault.write_agent_session({"agent_type": "codex", "session_id": "a"})
    again = vault.write_agent_session(
        {"agent_type": "Codex", "session_id": "a", "outcome": "FAILED"}
    )

    assert (again.path, head(again.file)["outcome"]) == (first.path, "failed")


def test_a_crowded_day_lists_its_newest_memories(repo, vault, monkeypatch):
    monkeypatch.setattr("pumice.journal.derived.blocks.DAILY_MEMORIES", 3)
    memory = Memory(repo.root)
    saved = memory.remember_many([{"body": f"Rule number {n} holds."} for n in range(6)])
    memory.retire(saved[0].id)
    memory.revise(memory.revise(saved[1].id, "Rule one bends.").id, "Rule one breaks.")
    hits = sorted(memory.list().results, key=lambda hit: (hit.created, hit.id))

    daily = Path(vault.write_daily_summary().file).read_text(encoding="utf-8")
    weekly = Path(vault.write_report("weekly").file).read_text(encoding="utf-8")

    assert [hit.id in daily for hit in hits] == [False, False, True, True, True]
    assert all(hit.id in weekly for hit in hits) and "bends" not in daily + weekly
    assert ("earlier ones" in daily, "earlier ones" in weekly) == (True, False)


@pytest.mark.parametrize("damage", ["deleted", "overwritten", "a folder"])
def test_pages_stay_whole_without_the_journals_index(pumice, vault, home, root, damage):
    first = pumice.json("inbox", "add", "Ask about the invoices")
    vault.write_synthesis(relation("Billing", "Redis"))
    index = home / "cache" / "journal-v1.sqlite"
    index.unlink()
    if damage == "overwritten":
        index.write_bytes(b"not a database" * 500)
    elif damage == "a folder":
        index.mkdir()

    vault.write_synthesis(relation("Billing", "Postgres"))

    (page,) = map(read, root.rglob("[Bb]illing.md"))
    assert "Redis" in page and "Postgres" in page
    assert pumice.json("inbox", "add", "Ask about the invoices")["id"] == first["id"]


@pytest.mark.parametrize("upgraded", [False, True])
def test_a_new_index_honours_what_was_deleted(vault, home, root, upgraded):
    def synthesis(day, subject):
        return Path(vault.write_synthesis(relation(subject, "Redis", date=f"2026-03-0{day}")).file)

    synthesis(1, "Billing")
    gone = synthesis(2, "Okapi")
    if upgraded:
        # 0.1.0 kept the index in the state, and had no list of the pages that it had written.
        with closing(sqlite3.connect(home / "state/whereabouts.sqlite", autocommit=True)) as db:
            db.execute("ATTACH ? AS cache", [str(home / "cache/journal-v1.sqlite")])
            for table in ("files", "facts", "stale"):
                db.execute(f"CREATE TABLE main.{table} AS SELECT * FROM cache.{table}")
            db.execute("DELETE FROM notes WHERE name GLOB 'drawn *'")
    shutil.rmtree(home / "cache")
    (root / "Daily/2026-03-01.md").unlink()
    gone.unlink()

    synthesis(3, "Search")

    assert sorted(page.stem for page in root.glob("Daily/2026*")) == ["2026-03-02", "2026-03-03"]
    for page in (root / "Daily/2026-03-02.md", *root.rglob("[Oo]kapi.md")):
        assert f"{gone.stem}|" not in read(page)
    synthesis(1, "Tax")
    assert (root / "Daily/2026-03-01.md").exists()
