"""What reaches a bank with a write about something else."""

import random
import time
from datetime import date, timedelta
from pathlib import Path

import pytest
from serving import serving
from support import Repo, edit

from pumice import Memory
from pumice.workspace.workspace import Workspace

CENTS, DEPLOYS = "Money is stored as integer cents.", "Deploys happen on Tuesdays."


@pytest.fixture
def memory(repo, bank):
    return Memory(repo.root)


@pytest.fixture
def vault(tmp_path):
    (tmp_path / "vault").mkdir()
    return tmp_path / "vault"


def write_twice(memory):
    """The first write sends what is owed, and the second finds it settled."""
    for _ in range(2):
        memory.remember(f"Stays here {time.monotonic_ns()}.", local=True)


def test_a_write_judges_no_more_memories_for_there_being_more(memory, monkeypatch):
    judged, verdict, counts = [], Workspace.verdict, []
    monkeypatch.setattr(Workspace, "verdict", lambda *given: judged.append(1) or verdict(*given))
    for size, text in ((3, CENTS), (60, DEPLOYS)):
        memory.remember_many([{"body": f"Rule {size}-{number}."} for number in range(size)])
        memory.retry()
        judged.clear()
        assert memory.remember(text).publication == "published"
        counts.append(len(judged))

    assert counts[0] == counts[1]


@pytest.mark.parametrize("seed", range(2))
def test_the_bank_follows_every_kind_of_change(memory, bank, vault, tmp_path, monkeypatch, seed):
    chance, other = random.Random(seed), Repo.create(tmp_path / "other")
    memory.connect(vault, project_id="shop")
    with monkeypatch.context() as patch:
        patch.setenv("PUMICE_HOME", str(tmp_path / "teammate"))
        Memory(other.root).connect(vault, project_id="shop")
    memory.remember_many([{"body": f"Rule {number} holds."} for number in range(8)])

    for step, change in enumerate(chance.sample(["edit", "revise", "retire", "tag"] * 2, 8)):
        memory.retry()
        hit = chance.choice([hit for hit in memory.list().results if hit.body.startswith("Rule")])
        with monkeypatch.context() as patch:
            patch.setenv("PUMICE_HOME", str(tmp_path / "teammate"))
            if change == "edit":
                edit(vault / hit.path, f"\n{hit.body}\n", f"\nRule {step} was edited.\n")
            elif change == "retire":
                Memory(other.root).retire(hit.id)
            else:
                text = hit.body if change == "tag" else f"Rule {step} was revised."
                Memory(other.root).revise(hit.id, text, tags=[f"step{step}"])
        memory.remember(f"Aside {step}.")

        held = sorted(text.splitlines()[-1] for text in bank.texts)
        assert held == sorted(hit.body for hit in memory.list().results)


def test_a_text_leaves_the_bank_once_it_has_expired(memory, bank, monkeypatch):
    class Later(date):
        @classmethod
        def today(cls):
            return date.today() + timedelta(3)

    memory.remember(CENTS, expires=str(date.today() + timedelta(1)))
    write_twice(memory)
    monkeypatch.setattr("pumice.workspace.workspace.date", Later)

    memory.remember(DEPLOYS)

    assert bank.texts == [DEPLOYS]


def test_a_typed_note_leaves_the_bank_when_it_is_deleted(memory, bank):
    note = Path(memory.remember(DEPLOYS).file).with_name("Money.md")
    note.write_text(CENTS, encoding="utf-8")
    memory.publish(all=True)
    write_twice(memory)
    assert CENTS in "".join(bank.texts)

    note.unlink()
    memory.retry()

    assert bank.texts == [DEPLOYS]


def test_a_retagged_text_stays_while_its_note_is_damaged(memory, bank):
    retagged = memory.revise(memory.remember(CENTS).id, CENTS, tags=["money"])
    copy = Path(retagged.file.replace(".md", " (conflict).md"))
    copy.write_bytes(Path(retagged.file).read_bytes()[:30])

    memory.remember(DEPLOYS)

    assert [item.reason for item in memory.list().withheld] == ["damaged"]
    assert bank.texts == [CENTS, DEPLOYS]


def test_after_a_clearing_old_texts_are_not_deleted_one_by_one(memory, bank, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: 1_700_000_000.0)
        memory.remember(CENTS)
    memory.forget(all=True)
    bank.requests.clear()

    memory.remember(DEPLOYS)

    assert [method for method, *_ in bank.requests] == ["POST"]


def test_forget_tells_of_a_disconnected_bank(memory, bank):
    saved = memory.remember(CENTS)
    memory.disconnect(bank=True)

    assert "used before" in str(memory.forget(saved.id).diagnostics)


def test_forget_tells_of_an_earlier_bank(memory, bank):
    saved = memory.remember(CENTS)
    memory.connect_bank(hindsight=bank.url, bank="another")

    assert "used before" in str(memory.forget(saved.id).diagnostics)


def test_a_pumice_server_is_a_bank_for_a_token_of_one_project(repo, pumice, tmp_path, monkeypatch):
    repo.git("remote", "add", "origin", "git@example.com:acme/crm.git")
    with monkeypatch.context() as patch:
        patch.setenv("PUMICE_HOME", str(tmp_path / "server"))
        token = pumice.json("token", "create", "--project", "example.com/acme/crm")["token"]
    with serving(PUMICE_HOME=str(tmp_path / "server")) as server:
        memory = Memory(repo.root)
        memory.connect_bank(hindsight=server.url, key=token)
        memory.retire(memory.remember(CENTS).id)

        # This write repeats the deletion, and is told that there is no such document.
        assert memory.remember(DEPLOYS).diagnostics == []
        listed = server.request(
            "GET", "/v1/default/banks/example.com%2Facme%2Fcrm/memories/list", token=token
        )
    assert [item["text"] for item in listed.json["items"]] == [DEPLOYS]
