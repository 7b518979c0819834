import json
import os
import random
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timedelta
from pathlib import Path

import pytest
import yaml
from support import edit, snapshot

from pumice import Memory, PumiceError
from pumice.journal import project_links, routing
from pumice.journal.derived import blocks
from pumice.journal.health import check_monthly
from pumice.journal.inbox import capture
from pumice.journal.notes import append_note
from pumice.journal.open_vault import own_vault
from pumice.mcp.journal_tool import JournalTool
from pumice.stores.folder import FolderStore
from pumice.workspace.index import notes

AWKWARD = 'a: "b" | #c %% d <!-- pumice:generated end -->\n---\n```\nnaïve 日本語'
PASSWORD = "hunter2" + "Xk9mQ2vL7"
SECRET = f"postgres://app:{PASSWORD}@db.example.com/app"


@pytest.fixture(params=["built-in", "connected"])
def root(request, pumice, home, tmp_path):
    folder = home / "vault" / "Pumice"
    if request.param == "connected":
        (tmp_path / "mine").mkdir()
        pumice.json("connect", tmp_path / "mine", "--default", "--root", "Agents")
        folder = tmp_path / "mine" / "Agents"
    pumice.json("init", "--name", "Tester", "--role", "Engineer")
    return folder


def write(root, path, text):
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    (root / path).write_bytes(text.encode())
    return root / path


def text_of(result):
    return Path(result["file"]).read_text(encoding="utf-8")


def properties(result):
    return yaml.safe_load(text_of(result).split("\n---\n")[0])


def waiting(pumice):
    return {item["text"]: item["id"] for item in pumice.json("inbox", "list")["items"]}


def findings(pumice):
    return {(f["check"], f["path"].rpartition("/")[2]) for f in pumice.json("health")["findings"]}


def ago(days):
    return date.today() - timedelta(days)


def log_session(pumice, goal, day, *flags):
    payload = json.dumps({"session_id": goal, "goal": goal, "date": str(day)})
    return pumice.json("log", "session", "--input", "-", *flags, stdin=payload)


def test_a_capture_keeps_its_text_and_is_made_once(pumice, root):
    first, again = (pumice.json("inbox", "add", AWKWARD) for _ in range(2))

    assert waiting(pumice) == {AWKWARD: first["id"]}
    assert again["duplicate"]
    assert properties(first)["agent_written"] is True


def test_a_capture_made_offline_arrives_later(pumice, tmp_path):
    (vault := tmp_path / "mine").mkdir()
    pumice.json("connect", vault, "--default")
    vault.rename(tmp_path / "away")

    assert pumice.json("inbox", "add", "Renew the domain")["publication"] == "queued"
    [id] = waiting(pumice).values()
    (tmp_path / "away").rename(vault)
    pumice.json("retry")

    assert len(list(vault.rglob(f"*{id}.md"))) == 1


@pytest.mark.parametrize(
    "destination",
    ["memory", "personal", "project", "project:Atlas", "area:Home", "note", "archive"],
)
@pytest.mark.parametrize("typed", [False, True])
def test_routing_moves_an_item_once_and_every_link_resolves(pumice, root, destination, typed):
    if typed:
        write(root, "Inbox/Inbox.md", "- Renew the domain\n")
    else:
        pumice.json("inbox", "add", "Renew the domain")
    id = waiting(pumice)["Renew the domain"]
    before = snapshot(root)
    pumice.json("inbox", "route", id[:8], destination, "--dry-run")
    assert snapshot(root) == before

    routed = pumice.json("inbox", "route", id[:8], destination)
    before = snapshot(root)

    assert "Renew the domain" in text_of(routed)
    assert not pumice.json("inbox", "route", id[:8], destination)["changed"]
    assert "already routed" in pumice.refusal("inbox", "route", id, "concept:Other")
    assert snapshot(root) == before
    assert (root.parent / routed["log"]).is_file()
    assert (waiting(pumice), findings(pumice)) == ({}, set())


@pytest.mark.parametrize("step", ["edit_note", "_remove_from_inbox"])
def test_an_interrupted_routing_is_finished_by_a_repeat(pumice, root, monkeypatch, step):
    id = pumice.json("inbox", "add", "Renew the domain")["id"]

    def fail(*_):
        raise OSError("No space left on device")

    with monkeypatch.context() as patched:
        patched.setattr(routing, step, fail)
        pumice.refusal("inbox", "route", id, "project:Atlas")
    routed = pumice.json("inbox", "route", id, "project:Atlas")

    assert text_of(routed).count(": Renew the domain") == 1
    assert len(list(root.glob(f"Archive/Inbox/*/*{id}.md"))) == 1


def test_typed_lines_are_items_and_stay_as_typed(pumice, root):
    head = "\ufeff# Inbox\r\n%% hidden %%\r\n- [x] done\r\n- 2026-01-05 milk\r\n  semi-skimmed"
    tail = "\r\n- eggs\r\n- eggs\r\nplain line"
    page = write(root, "Inbox/Inbox.md", head + tail)
    items = pumice.json("inbox", "list")["items"]
    assert [i["text"] for i in items] == ["milk\n  semi-skimmed", "eggs", "eggs", "plain line"]
    assert items[0]["created"] == "2026-01-05"

    pumice.json("inbox", "route", items[0]["id"], "archive")

    assert page.read_bytes().startswith(head.encode())
    assert page.read_bytes().endswith(tail.encode())
    assert pumice.json("inbox", "list")["items"] == items[1:]


def test_moving_a_project_changes_folder_status_and_links(pumice, root):
    pumice.json("project", "track", "Big Plan")
    links = (
        "\ufeff[[ROOT/Projects/STATE/big-plan#Goal|it]] [x](../Projects/STATE/big-plan.md)\r\n"
        "[[big-plan]] `[[ROOT/Projects/active/big-plan]]`\r\n"
    ).replace("ROOT", root.name)
    note = write(root, "Areas/work.md", links.replace("STATE", "active"))

    moved = pumice.json("project", "move", "BIG PLAN", "on-hold")

    assert moved["path"].endswith("Projects/on-hold/big-plan.md")
    assert properties(moved)["status"] == "on-hold"
    assert note.read_bytes() == links.replace("STATE", "on-hold").encode()
    assert pumice.json("project", "track", "big_plan")["path"] == moved["path"]
    assert findings(pumice) == set()


def test_sessions_and_home_follow_their_project(pumice, root):
    log_session(pumice, "First", ago(0))
    pumice.json("home")
    moved = pumice.json("project", "move", "shop", "archived")
    log_session(pumice, "Second", ago(0))

    assert pumice.json("home")["path"] == moved["path"]
    assert findings(pumice) == set()


def test_a_mismatch_is_settled_by_whichever_side_changed(pumice, root):
    edit(pumice.json("project", "track", "Edited")["file"], "status: active", "status: On hold")
    dragged = Path(pumice.json("project", "track", "Dragged", "--state", "incubating")["file"])
    dragged.rename(root / "Projects/active/dragged.md")

    listed = pumice.json("project", "list")["projects"]

    assert [(p["name"], p["status"]) for p in listed] == [
        ("Dragged", "active"),
        ("Edited", "on-hold"),
    ]
    assert properties(listed[0])["status"] == "active"
    assert "Projects/on-hold/" in listed[1]["path"]


@pytest.mark.parametrize("page", ["---\nstatus: [\n---\n", "---\nstatus: active\n# Plan\n"])
def test_a_project_with_broken_properties_is_left_as_it_is(pumice, root, page):
    file = write(root, "Projects/active/plan.md", page)

    assert "properties" in pumice.refusal("project", "move", "plan", "archived")
    assert file.read_bytes() == page.encode()


def test_every_page_says_that_an_agent_wrote_it(pumice, root):
    for command in (("home",), ("report", "weekly"), ("scope", "Billing"), ("health",)):
        written = properties(pumice.json(*command))
        assert (written["agent_written"], "source_notes" in written) == (True, True)


def test_scope_keeps_the_last_ten(pumice, root):
    for number in range(12):
        pumice.json("scope", f"[[Step]] #{number} | *_x_* \\")

    shown = pumice.json("scope")

    assert [f["text"] for f in shown["history"]] == [
        f"[[Step]] #{number} | *_x_* \\" for number in range(11, 1, -1)
    ]
    assert findings(pumice) == set()


def test_a_note_is_found_by_alias_or_in_another_case(pumice, root):
    page = write(root, "People/Team/Release Lead.md", "---\naliases: [RL]\n---\n")

    for name in ("release lead", "rl"):
        assert pumice.json("note", "new", "person", name)["file"] == str(page)
    made = {
        pumice.json("note", "new", "concept", name)["path"] for name in ("C", "C#", "c#", "../C")
    }
    assert len(made) == 3


def test_a_heading_must_be_there_once(pumice, root):
    page = write(root, "Areas/a.md", "## A\n### Log\n- one\n\n## B\n### Log\n")

    assert "'A#Log', 'B#Log'" in pumice.refusal("note", "append", "a", "x", "--heading", "Log")
    assert "'B'" in pumice.refusal("note", "append", "a", "x", "--heading", "Nope")
    for _ in range(2):
        pumice.json("note", "append", "Areas/a.md", "- on", "--heading", "A#Log")

    assert page.read_bytes() == b"## A\n### Log\n- one\n- on\n\n## B\n### Log\n"


def test_records_and_notes_outside_the_root_take_no_text(pumice, root):
    memory = pumice.json("remember", "Use tabs.", "--personal")
    outside = write(root.parent, "Diary.md", "Mine\n")
    (root / "Areas/out.md").symlink_to(outside)
    (root / "Areas/in.md").symlink_to(memory["file"])
    before = snapshot(root.parent)

    for path in (
        memory["path"],
        "Diary.md",
        "../Diary.md",
        outside,
        "Areas/out",
        "Areas/in",
        "Vault",
    ):
        pumice.refusal("note", "append", path, "x")

    assert snapshot(root.parent) == before


def test_appending_only_inserts_whatever_a_person_wrote(root, repo):
    chance = random.Random(6)
    pieces = [
        "## A",
        "### B",
        "## C",
        "text  ",
        "",
        "- item",
        "\t",
        "```\n## A\n```",
        "%% c %%",
        "é",
    ]
    inserted = 0
    with own_vault(Memory(repo.root).workspace()) as vault:
        for _ in range(150):
            lines = chance.choices(pieces, k=chance.randrange(9))
            note = chance.choice(["", "\ufeff"]) + chance.choice(["", "---\nzip: 01 # x\n---\n"])
            note = (note + "\n".join(lines)).replace("\n", chance.choice(["\n", "\r\n"]))
            page, heading = write(root, "Areas/a.md", note), chance.choice(["", "A", "B"])
            try:
                append_note(vault, "Areas/a.md", "NEW", heading)
            except PumiceError:
                assert page.read_bytes() == note.encode()
                continue
            new = page.read_bytes().decode()
            cuts = range(len(note) + 1)
            assert any(new.startswith(note[:n]) and new.endswith(note[n:]) for n in cuts)
            assert not append_note(vault, "Areas/a.md", "NEW", heading).changed
            inserted += new.count("NEW")
    assert inserted > 60


def test_an_edit_is_redone_when_a_person_saves_meanwhile(pumice, root, monkeypatch):
    page, replace = write(root, "Areas/a.md", "old\n"), FolderStore.replace

    def after_a_save(store, path, old, new):
        if old == b"old\n":
            page.write_bytes(b"theirs\n")
        replace(store, path, old, new)

    monkeypatch.setattr(FolderStore, "replace", after_a_save)
    pumice.json("note", "append", "a", "ours")

    assert page.read_bytes() == b"theirs\n\nours\n"


def test_sixteen_processes_lose_nothing(pumice, pumice_process):
    note = pumice.json("note", "new", "area", "Shared")

    def work(number):
        pumice_process.json("inbox", "add", f"thought {number}.")
        pumice_process.json("note", "append", "Shared", f"line {number}.")

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(work, range(16)))

    assert len(waiting(pumice)) == 16
    assert all(text_of(note).count(f"line {number}.") == 1 for number in range(16))


def test_no_credential_is_written(pumice, root, home):
    pumice.json("inbox", "add", SECRET)
    pumice.json("scope", SECRET)
    pumice.json("project", "track", SECRET)
    pumice.json("note", "append", pumice.json("note", "new", "area", SECRET)["path"], SECRET)
    pumice.json("health")

    for path, (data, _) in (snapshot(root) | snapshot(home)).items():
        assert PASSWORD.lower().encode() not in (bytes(path) + data).lower()


def test_health_finds_each_fault(pumice, root, shop):
    write(root, "Projects/active/old.md", f"---\npumice: 1\nupdated: {ago(31)}\n---\n")
    write(root, "Projects/archived/Old.md", "---\nstatus: active\n---\n")
    write(root, "Inbox/Inbox.md", f"- {ago(15)} stale\n- {ago(14)} not yet\n")
    write(root, "Areas/a.md", "[[Nowhere]] [[old#Gone]] ![[photo.png]]\n")
    write(root, "Areas/a.sync-conflict-20260101-101010-ABCDEFG.md", "")
    pumice.json("remember", "Money is cents.", "--anchor", "money.py::to_cents")
    shop.edit("money.py", "100", "1000")

    assert findings(pumice) == {
        ("idle-project", "old.md"),
        ("misfiled-project", "Old.md"),
        ("duplicate-name", "Old.md"),
        ("missing-heading", "old.md"),
        ("missing-heading", "a.md"),
        ("old-capture", "Inbox.md"),
        ("broken-link", "a.md"),
        ("conflict-copy", "a.sync-conflict-20260101-101010-ABCDEFG.md"),
        ("awaiting-review", ""),
    }


def test_the_monthly_check_runs_once(root, repo):
    check_monthly(Memory(repo.root).workspace())
    [report] = root.glob("Reviews/*-health.md")
    write(root, "Areas/a.md", "[[Nowhere]]")
    check_monthly(Memory(repo.root).workspace())

    assert b"Nowhere" not in report.read_bytes()


def test_the_brief_tells_of_this_project_and_reminds_once(pumice, root, repo, tmp_path):
    (tmp_path / "other").mkdir()
    for days in range(7):
        log_session(pumice, f"Goal {days}", ago(days))
    log_session(pumice, "Elsewhere", ago(0), "-C", tmp_path / "other")
    pumice.json("scope", "Checkout")
    with own_vault(Memory(repo.root).workspace()) as vault:
        capture(vault, "Ancient", datetime.now() - timedelta(9))
    write(root, "Inbox/Inbox.md", f"- {ago(8)} {SECRET}\n")
    before = snapshot(root)

    first, second = pumice.json("brief")["text"], Memory(repo.root).brief().text

    for words in ("Tester, Engineer", "Scope: Checkout", "Goal 0", "1 session in this project"):
        assert words in second
    assert not any(words in first for words in ("Goal 1", "Elsewhere", PASSWORD))
    assert ("Ancient" in first, "Ancient" in second) == (True, False)
    assert len(Memory(repo.root).brief(400).text.encode()) <= 400
    assert snapshot(root) == before


@pytest.mark.parametrize("destination", ["memory", "personal:fact"])
def test_forgetting_a_routed_memory_leaves_no_copy(pumice, root, home, destination):
    captured = pumice.json("inbox", "add", "Zanzibar is the code name")
    edit(
        captured["file"], "## Personal annotations\n", "## Personal annotations\nHeard at lunch.\n"
    )
    pumice.json("search", "Zanzibar")
    pumice.json("inbox", "route", captured["id"], destination)
    [memory] = pumice.json("list")["results"]

    pumice.json("forget", memory["id"], "--yes")

    files = snapshot(root) | snapshot(home)
    assert [p for p, (data, _) in files.items() if b"anzibar" in data + p.name.encode()] == []
    assert pumice.json("search", "Zanzibar")["results"] == []
    assert any(b"Heard at lunch." in data for data, _ in snapshot(root).values())
    assert findings(pumice) == set()


def test_a_queued_capture_does_not_come_back_after_routing(pumice, tmp_path):
    (mine := tmp_path / "mine").mkdir()
    pumice.json("connect", mine, "--default")
    away = mine.rename(tmp_path / "away")
    id = pumice.json("inbox", "add", "Zanzibar is the code name")["id"]
    away.rename(mine)

    pumice.json("inbox", "route", id, "memory")

    holding = [path for path, (data, _) in snapshot(mine).items() if b"anzibar" in data]
    assert {path.relative_to(mine).parts[1] for path in holding} == {"Memories", "Daily"}


def test_a_capture_from_before_the_connection_is_emptied_too(pumice, tmp_path):
    id = pumice.json("inbox", "add", "Zanzibar is at 10.1.2.3")["id"]
    (mine := tmp_path / "mine").mkdir()
    pumice.json("connect", mine, "--default")

    pumice.json("inbox", "route", id, "personal")

    [archived] = mine.glob("Pumice/Archive/Inbox/*/*.md")
    assert b"anzibar" not in archived.read_bytes()


def fill(pumice, root):
    """Make the folders large, and old enough for their listing to be trusted."""
    for n in range(310):
        for folder in ("Sessions", "Inbox/2020-01-01", "Entities"):
            write(root, f"{folder}/2020-{n}.md", "Mine")
    for file in root.rglob("*.md"):
        os.utime(file, (0, 1e9))
    pumice.json("init")


def test_the_brief_of_a_large_vault_lists_only_what_has_changed(pumice, root, listed):
    for days in range(1, 7):
        log_session(pumice, f"Goal {days}", ago(days))
    fill(pumice, root)
    log_session(pumice, "Goal 0", ago(0))
    pumice.json("inbox", "add", "Renew the domain")
    listed.clear()

    text = pumice.json("brief")["text"]

    assert [f"Goal {n}" in text for n in range(7)] == [True] + [False] * 6
    assert "1 session in this project; 1 new capture" in text
    assert not {root / "Sessions", root / "Inbox"} & set(listed)
    note = next(root.glob("Sessions/*goal-0*")).read_text(encoding="utf-8")
    write(root, f"Sessions/{ago(0)}-synced.md", note.replace("Goal 0", "From the laptop"))
    assert "From the laptop" in pumice.json("brief")["text"]


@pytest.fixture
def listed(monkeypatch):
    """The folders that have been listed."""
    folders, list_folder = [], FolderStore.list

    def noted(store, folder):
        folders.append(store.root / folder)
        return list_folder(store, folder)

    monkeypatch.setattr(FolderStore, "list", noted)
    return folders


def test_a_move_in_a_large_vault_mends_links_without_listing_it(pumice, root, listed):
    pumice.json("project", "track", "Plan")
    notes = [write(root, "Entities/old.md", "[it](../Projects/ACTIVE/%50lan.md)\n")]
    sibling = write(root, "Projects/active/other.md", "[[./plan]]\n")
    fill(pumice, root)
    for path in ("Inbox/2020-01-01/synced.md", "Loose.md", "Mine/Deep/note.md"):
        notes.append(write(root, path, "[[Projects/active/plan]]\n"))
    listed.clear()

    pumice.json("project", "move", "Plan", "archived")

    assert all(b"Projects/archived/plan" in note.read_bytes() for note in notes)
    assert sibling.read_bytes() == b"[[../archived/plan]]\n"
    assert not {root, root / "Sessions", root / "Entities"} & set(listed)


@pytest.mark.parametrize("then", ["init", "tomorrow"])
def test_a_link_that_a_move_could_not_see_is_mended_later(pumice, root, monkeypatch, then):
    pumice.json("project", "track", "Plan")
    fill(pumice, root)
    edited = write(root, "Sessions/2020-7.md", "[[Projects/active/plan]]\n")
    os.utime(edited, (0, 2e9))
    for state in ("on-hold", "archived"):
        pumice.json("project", "move", "Plan", state)

    if then == "init":
        pumice.json("init")
    else:
        tomorrow = type("Tomorrow", (date,), {"today": lambda: ago(-1)})
        for module in (notes, project_links):
            monkeypatch.setattr(module, "date", tomorrow)
        pumice.json("inbox", "add", "Anything")

    assert b"Projects/archived/plan" in edited.read_bytes()


def test_a_busy_project_page_shows_its_latest_sessions_from_a_few(pumice, root, monkeypatch):
    first = Path(log_session(pumice, "Goal", "2020-01-01")["file"])
    note, id = first.read_text(encoding="utf-8"), first.stem[-12:]
    for n in range(1, 200):
        day = str(date(2020, 1, 1) + timedelta(n))
        text = note.replace(id, f"s{n:011}").replace("2020-01-01", day)
        write(root, f"Sessions/{day}-0900-custom-goal--s{n:011}.md", text)
    pumice.json("init")
    sizes, subject = [], blocks.subject
    monkeypatch.setattr(blocks, "subject", lambda *of: sizes.append(len(of[1])) or subject(*of))

    log_session(pumice, "Newest", ago(0))

    page = (root / "Projects/active/shop.md").read_text(encoding="utf-8")
    days = re.findall(r"(?m)^- (\S+) \[\[", page)
    assert days == [str(ago(0)), *(str(date(2020, 1, 1) + timedelta(199 - n)) for n in range(29))]
    assert max(sizes) < 100


def test_an_archived_note_is_found_after_other_writes(pumice, root):
    page = write(root, "Archive/Old Friend.md", "Mine\n")
    os.utime(page, (0, 1e9))
    for _ in range(3):
        pumice.json("init")

    assert pumice.json("note", "new", "person", "old friend")["file"] == str(page)


def test_a_page_in_utf_16_is_named_and_left_alone(pumice, root):
    for path in ("Areas/a.md", "Inbox/Inbox.md"):
        (root / path).write_bytes("- milk\r\n".encode("utf-16"))

    assert "UTF-16" in pumice.refusal("note", "append", "a", "Text")
    assert (root / "Areas/a.md").read_text("utf-16") == "- milk\n"
    listing = pumice.json("inbox", "list")
    assert (listing["items"], "UTF-16" in listing["diagnostics"][0]) == ([], True)


def test_a_page_past_the_limit_is_named_and_stops_nothing_else(pumice, root):
    for path in ("Areas/a.md", "Inbox/Inbox.md"):
        os.truncate(write(root, path, ""), 11 * 2**20)

    assert "over the limit" in pumice.refusal("note", "append", "Areas/a", "Text")
    assert "over the limit" in pumice.refusal("note", "new", "area", "a")
    assert "over the limit" in pumice.json("inbox", "list")["diagnostics"][0]
    assert pumice.json("init")["created"] == []


@pytest.mark.parametrize("ending", ["\r", " \n", "\x00\r\n", "\x1b[0m\n"])
def test_typed_lines_read_alike_however_they_end(pumice, root, ending):
    write(root, "Inbox/Inbox.md", "# Inbox\n- milk\n  skimmed\n- eggs\n".replace("\n", ending))
    items = waiting(pumice)

    assert list(items) == ["milk\n  skimmed", "eggs"]
    pumice.json("inbox", "route", items["eggs"], "area:Home")
    assert list(waiting(pumice)) == ["milk\n  skimmed"]


def test_another_projects_session_is_closed_to_appending(pumice, root, tmp_path):
    (tmp_path / "other").mkdir()
    log_session(pumice, "Acquire Zanzibar", ago(0), "-C", tmp_path / "other")
    [note] = root.glob("Sessions/*.md")
    note.rename(root / "Sessions/deal.md")

    refusal = pumice.refusal("note", "append", "Sessions/deal", "Text", "--heading", "Nowhere")

    assert "another project's session" in refusal
    assert "Zanzibar" not in refusal


def test_the_journal_tool_does_each_job(pumice, root, repo):
    def call(action, **arguments):
        return JournalTool.parse({"action": action, **arguments}).run(
            Memory(repo.root, agent="codex")
        )

    call("capture", text="Renew the domain")
    id = waiting(pumice)["Renew the domain"]
    assert id in call("inbox")
    call("route", id=id, destination="project:Atlas")
    call("move", name="atlas", to="on-hold")
    assert "Atlas (on-hold)" in call("projects")
    call("scope", text="Billing")
    assert "Billing" in call("scope")
    call("new", kind="area", title="Home")
    assert "Written" in call("append", path="home", text="Paint the door")
    call("session", summary="Moved billing to cents")

    assert "(Codex): Moved billing to cents" in pumice.json("brief")["text"]
    with pytest.raises(PumiceError, match="move needs to"):
        call("move", name="atlas")


def test_two_checkouts_of_one_name_get_a_page_each(pumice, tmp_path):
    (namesake := tmp_path / "elsewhere" / "shop").mkdir(parents=True)

    here = pumice.json("project", "track", "shop")
    there = pumice.json("project", "track", "shop", "-C", namesake)

    assert here["path"] != there["path"]
    assert pumice.json("project", "track", "shop", "-C", namesake)["path"] == there["path"]
