"""After `forget`, no byte and no file name in reach holds the text."""

import json
import shutil
from pathlib import Path

import pytest
from agent_machine import Agent
from banks.conftest import McpBank
from serving import serving
from sharing.machines import PRIVATE, Machine, away, new_folder
from support import Repo

import pumice

WORD = "zanzibarq"


def holders(*folders):
    """Return the files and folders that have the word in their name or their bytes."""
    return [
        path
        for folder in folders
        for path in sorted(Path(folder).rglob("*"))
        if WORD in path.name.lower()
        or (path.is_file() and WORD.encode() in path.read_bytes().lower())
    ]


def hand_over(machine, summary=f"Ask {WORD} first.", **options):
    return machine.handoff(f"Call {WORD}", summary, [f"Bill {WORD}."], **options)


def write_home(machine):
    with machine.active():
        pumice.Memory(machine.repo.root).home()


def open_titles(machine):
    return [handoff.title for handoff in machine.handoffs().results]


@pytest.mark.parametrize("by_id", [True, False], ids=["ids", "all"])
def test_nothing_is_left_after_every_feature_was_used(pumice, shop, home, tmp_path, by_id):
    notes = new_folder(tmp_path / "notes")
    own, team = new_folder(notes / "own"), new_folder(notes / "team")
    bank = McpBank(new_folder(tmp_path / "bank"))
    bank.behave("documents")
    pumice.json("connect", own, "--default", "--root", "Agents/Memory")
    pumice.json("init", "--name", "Dana")
    handoff = ("handoff", "--title", f"Call {WORD}", "--next-step", f"Bill {WORD}.", "--summary")
    saved = [pumice.json("remember", f"{WORD} came first."), pumice.json(*handoff, "Early.")]
    pumice.json("home")
    pumice.json("connect", team)
    pumice.json("connect", "--mcp", bank.command)
    pumice.json("remember", "I like tabs.", "--personal")

    anchored = pumice.json("remember", f"{WORD} pays in cents.", "--anchor", "money.py::to_cents")
    revised = pumice.json("revise", anchored["id"], "--text", f"{WORD} pays prices in whole cents.")
    pumice.json("pin", revised["id"])
    retired = pumice.json("remember", f"Ship to {WORD}.", "--key", WORD, "--value", WORD)
    pumice.json("retire", retired["id"], "--reason", f"{WORD} left")
    personal = pumice.json("remember", f"I bank with {WORD}.", "--personal", "--kind", "fact")
    capture = pumice.json("inbox", "add", f"Invoice {WORD} monthly")
    pumice.json("inbox", "route", capture["id"], "memory")
    source = Repo(tmp_path / "source")
    source.write("adr/0001-a.md", f"# Queue for {WORD}\n\nStatus: accepted\n\nOne for {WORD}.")
    pumice.json("import", "adr", source.root)
    closed = pumice.json(*handoff, "Closed.")
    pumice.json("handoff", "--done", closed["id"])
    saved += [closed, pumice.json(*handoff, "Open."), pumice.json(*handoff, PRIVATE)]
    pumice.json("remember", f"{WORD}: {PRIVATE}")
    pumice.json("remember", f"Keep {WORD} quiet.", "--local", "--tag", WORD)

    agent, transcript = Agent(shop), tmp_path / "transcript.jsonl"
    assert WORD in agent.start()
    agent.prompt()
    agent.read("money.py")
    agent.edit("* 100", "* 1000")
    call = {"type": "tool_use", "id": "t", "name": "mcp__pumice__remember", "input": {}}
    output = "\n".join(f"Saved as {each['id']}: {WORD}" for each in (saved[0], revised, personal))
    answer = {"type": "tool_result", "tool_use_id": "t", "content": output}
    turns = [("user", "Round the prices"), ("assistant", [call]), ("user", [answer])]
    lines = (json.dumps({"type": kind, "message": {"content": said}}) for kind, said in turns)
    transcript.write_text("\n".join([*lines, ""]), encoding="utf-8")
    agent.fire("Stop", transcript_path=str(transcript))
    assert pumice.json("review")["items"]
    pumice.json("confirm", revised["id"])
    for command in ("home", "log daily", "report weekly", "health", "status", "brief"):
        pumice.json(*command.split())
    for folder in (notes, own, team, own / "Agents/Memory/Daily", home):
        pumice.json("search", WORD, "--vault", folder)
    pumice.json("config", "set", "search.include", f".,{team}")
    assert pumice.json("search", WORD, "--all-projects")["results"]
    pumice.json("-C", Repo.create(tmp_path / "other").root, "recall", WORD)

    with serving() as server:
        guest = Machine(tmp_path / "guest")
        guest.connect(
            server.url, key=server.token, project_id=pumice.json("status")["project"]["key"]
        )
        assert open_titles(guest)
        write_home(guest)
        with away(team):
            pumice.json("remember", f"{WORD} is queued.")
            saved.append(pumice.json(*handoff, "Queued."))
        used = [own / "Agents/Memory" / name for name in ("Sessions", "Daily", "Knowledge")]
        used += [team / "Pumice/Projects", bank.folder, home / "state", home / "cache"]
        assert [folder for folder in used if not holders(folder)] == []

        listed = pumice.json("list", "--all")
        saved += [m for m in listed["results"] + listed["withheld"] if WORD in m["title"].lower()]
        if by_id:
            pumice.json("forget", *(each["id"] for each in saved), "--yes")
        else:
            pumice.json("forget", "--all", "--yes")
            pumice.json("forget", personal["id"], "--yes")

        assert holders(home, notes, bank.folder, shop.root, tmp_path / "user") == []
        assert (open_titles(guest), guest.told()) == ([], [])
        guest.retry()
        assert holders(home, guest.home) == []
    assert [memory["body"] for memory in pumice.json("list")["results"]] == ["I like tabs."]


@pytest.fixture
def mine(tmp_path):
    """Two machines whose own vault also serves the project."""
    vault, machines = new_folder(tmp_path / "own"), [Machine(tmp_path / n) for n in "ab"]
    for machine in machines:
        machine.connect(vault, default=True)
    return vault, *machines


@pytest.mark.parametrize("with_team", [False, True])
@pytest.mark.parametrize("by_author", [False, True])
def test_a_handoff_leaves_my_other_machine_at_its_next_write(mine, vault, with_team, by_author):
    own, author, reader = mine
    for machine in (author, reader) if with_team else ():
        machine.connect(vault)
    left = hand_over(author)
    author.handoff("Other work", "Stays.", ["Go on."])
    for machine in (author, reader):
        write_home(machine)
        with machine.active():
            assert pumice.Vault(vault if with_team else own).search(WORD).results
    here, there = (author, reader) if by_author else (reader, author)

    assert here.forget(left.id[:8]).handoffs == [left.id]

    assert open_titles(there) == ["Other work"]
    there.remember("Deploy on Tuesdays.")
    assert holders(own, vault, author.home, reader.home) == []


def test_someone_elses_erase_closes_my_handoff_and_leaves_my_copy(desktop, laptop, vault):
    laptop.repo.git("config", "user.email", "other@example.com")
    left = hand_over(desktop)
    laptop.forget(left.id)
    desktop.remember("Deploy on Tuesdays.")
    desktop.publish(all=True)
    write_home(desktop)

    assert (open_titles(desktop), holders(vault)) == ([], [])
    assert holders(desktop.home / "vault")
    assert desktop.status().erased == [left.id]
    desktop.forget(left.id)
    assert holders(desktop.home) == []


def test_a_handoff_in_a_vault_that_is_away_goes_when_it_is_back(desktop, vault):
    left = hand_over(desktop)
    write_home(desktop)
    with away(vault):
        assert "still has the text" in " ".join(desktop.forget(left.id).diagnostics)
        assert holders(desktop.home) == []

    desktop.retry()

    assert holders(vault, desktop.home) == []


@pytest.mark.parametrize("by_owner", [False, True])
def test_a_handoff_that_came_through_a_server_leaves_it(pumice, home, tmp_path, by_owner):
    guest, key = Machine(tmp_path / "guest"), pumice.json("status")["project"]["key"]
    with serving() as server:
        guest.connect(server.url, key=server.token, project_id=key)
        left = hand_over(guest)
        write_home(guest)
        assert holders(home / "vault")

        if by_owner:
            pumice.json("forget", left.id, "--yes")
            assert (holders(home), open_titles(guest)) == ([], [])
        guest.forget(left.id)

        pumice.json("remember", "Deploy on Tuesdays.")
        assert holders(home, guest.home) == []


def test_renamed_moved_and_damaged_copies_of_a_handoff_go_too(desktop, vault):
    file = Path(hand_over(desktop).file)
    shutil.copy(file, file.with_name("Renamed.md"))
    shutil.copy(file, vault / "Pumice")
    file.with_name(f"{WORD}--abcdefghjkmn-12ab.md").write_bytes(b"---\npumice: [")
    file.with_name("Mine.md").write_bytes(b"My own note.")

    assert len(desktop.forget(all=True).handoffs) == 2

    assert holders(vault, desktop.home) == []
    assert [path.name for path in file.parent.iterdir()] == ["Mine.md"]


def test_a_replay_does_not_bring_a_forgotten_handoff_back(desktop, vault):
    desktop.forget(hand_over(desktop, request_id="one").id)

    with pytest.raises(pumice.PumiceError, match="was forgotten"):
        hand_over(desktop, request_id="one")
    assert holders(vault, desktop.home) == []


def test_forget_counts_handoffs_before_it_asks(pumice):
    left = pumice.json("handoff", "--title", "T", "--summary", "S", "--next-step", "N")
    pumice.json("remember", "Deploy on Tuesdays.")

    assert "1 memory and 1 handoff in 2 files" in pumice.refusal("forget", "--all")
    assert pumice("forget", left["id"], "--yes").out == "Erased 1 handoff in 1 file.\n"
    assert len(pumice.json("list")["results"]) == 1
