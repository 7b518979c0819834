import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

from pumice import Memory, Vault
from pumice.journal.open_vault import own_vault
from pumice.journal.sessions import Session, write_session
from pumice.stores.folder import FolderStore


@pytest.fixture
def save_meanwhile(monkeypatch):
    """Have a person add a line to a file just before Pumice's next write to it."""

    def arrange(file):
        replace, waiting = FolderStore.replace, [Path(file)]

        def after_a_save(store, path, *texts):
            if store.file(path) in waiting:
                waiting.pop().write_bytes(Path(file).read_bytes() + b"Typed meanwhile\n")
            return replace(store, path, *texts)

        monkeypatch.setattr(FolderStore, "replace", after_a_save)

    return arrange


def read(file):
    return Path(file).read_text(encoding="utf-8")


def test_the_home_page_is_redone_when_a_person_saves_meanwhile(repo, save_meanwhile):
    memory = Memory(repo.root)
    save_meanwhile(memory.home().file)
    memory.remember("Prices are cents.")

    page = read(memory.home().file)

    assert "Prices are cents" in page
    assert page.endswith("Typed meanwhile\n")


def test_a_session_note_is_redone_when_a_person_saves_meanwhile(repo, save_meanwhile):
    vault = Vault(project=repo.root)
    save_meanwhile(vault.write_agent_session({"session_id": "a"}).file)

    note = read(vault.write_agent_session({"session_id": "a", "outcome": "failed"}).file)

    assert "outcome: failed" in note
    assert note.endswith("Typed meanwhile\n")


def test_forgetting_clears_a_page_that_a_person_saves_meanwhile(repo, save_meanwhile):
    memory = Memory(repo.root)
    saved = memory.remember("Prices are cents.")
    file = Vault(project=repo.root).write_daily_summary(datetime.now(UTC).date()).file
    assert "Prices are cents" in read(file)
    save_meanwhile(file)

    memory.forget(saved.id)

    assert "Prices are cents" not in read(file)
    assert read(file).endswith("Typed meanwhile\n")


@pytest.mark.parametrize("names_the_index", [False, True])
def test_a_queued_session_note_links_its_memories(pumice, repo, tmp_path, names_the_index):
    (mine := tmp_path / "mine").mkdir()
    pumice.json("connect", mine, "--default")
    memory = Memory(repo.root)
    saved, space = memory.remember("Prices are cents."), memory.workspace()
    away = mine.rename(tmp_path / "away")
    with own_vault(space, unattended=True) as vault:
        write_session(vault, Session(session_id="a", memories=[saved.id]))
    with closing(sqlite3.connect(space.home.state / "outbox.sqlite")) as db, db:
        [(queued,)] = db.execute("SELECT note FROM entries")
        assert b".sqlite" not in queued
        if names_the_index:
            # As earlier versions queued it.
            record = json.loads(queued)
            record[4][0][2][2] = [str(space.index_file)]
            db.execute("UPDATE entries SET note = ?", [json.dumps(record).encode()])
    away.rename(mine)

    pumice.json("retry")

    [note] = mine.glob("Pumice/Sessions/*.md")
    assert f"{saved.id}|Prices are cents]]" in read(note)
