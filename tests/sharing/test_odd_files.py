"""Files that people, editors and broken syncs leave in a shared vault."""

import os
import shutil
import sqlite3
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from random import Random

import pytest
from memory_support import conflict_copy, served
from sharing.machines import away
from support import Repo, edit, snapshot

import pumice
from pumice.errors import InvalidNote, PumiceError, StorageError
from pumice.records.format import read_record
from pumice.records.handoff_format import read_handoff
from pumice.records.model import Damage
from pumice.stores.folder import FolderStore

TEXT = "Money is cents."


@pytest.fixture
def note(desktop):
    return Path(desktop.remember(TEXT, anchors="money.py::to_cents").file)


@pytest.mark.parametrize(
    "data",
    [
        b"word " * 3000,
        b"word " * 30_000,
        b"---\nexpires: soon\n---\nDeploy on Fridays.",
        b"---\ntitle: Auth: use JWT\n---\nUse JWT.",
        b"---\ntags: [a\n---\nUse JWT.\n\n```yaml\npumice: 1\n```",
        b"---\ntitle: A\ntitle: B\n---\nUse JWT.",
        b"<<<<<<< ours\nMondays.\n=======\nFridays.\n>>>>>>> theirs\n",
        b"\0" * 400,
        "Deploy.".encode("utf-16-le"),
        b"Caf\xe9",
    ],
    ids=range(10),
)
def test_a_faulty_typed_note_is_named_and_withholds_only_itself(desktop, note, data):
    (typed := note.with_name("Typed.md")).write_bytes(data)
    assert (desktop.told(), desktop.reasons()) == ([TEXT], ["damaged"])
    [line] = desktop.status().diagnostics
    assert "Typed.md" in line

    typed.write_bytes(b"Deploy on Mondays.")

    assert (desktop.told(), desktop.reasons()) == (["Deploy on Mondays.", TEXT], [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_note_of_ours_that_names_no_memory_might_hide_a_retirement(desktop, note, encoding):
    note.with_name("Odd.md").write_bytes("---\npumice: 1\ntype: memory\nki".encode(encoding))

    assert (desktop.told(), desktop.reasons()) == ([], ["damaged"])
    [line] = desktop.status().diagnostics
    assert "Odd.md" in line


def test_a_handoff_filed_among_the_memories_hides_none_of_them(desktop, note):
    shutil.move(desktop.handoff("Rounding", "Half done.", "Finish.").file, note.parent)

    assert desktop.told() == [TEXT]
    assert "is a handoff" in desktop.status().diagnostics[0]


def test_property_names_are_read_in_any_case(desktop, note):
    note.with_name("Typed.md").write_bytes(b"---\nStatus: Retired\n---\nDeploy on Fridays.")
    edit(note, "\nkind:", "\nTags: [billing]\nKind:")

    assert [(hit.body, hit.tags) for hit in desktop.list().results] == [(TEXT, ["billing"])]


@pytest.mark.parametrize("forgetful", [False, True])
def test_an_edit_that_is_undone_in_its_file_is_simply_undone(desktop, laptop, note, forgetful):
    for old, new in pairwise(["cents", "mills", "cents", "mills", "pence", "mills", "cents"]):
        edit(note, f"is {old}.", f"is {new}.")
        if forgetful:
            shutil.rmtree(desktop.home / "cache")

        assert desktop.told() == laptop.told() == [f"Money is {new}."]


def test_an_edit_is_undone_after_a_rename_and_a_spell_of_damage(desktop, note):
    saved = note.read_bytes()
    edit(note, "status: active", "status: retired")
    assert desktop.told() == []
    note = note.rename(note.with_name("Money.md"))
    desktop.list()
    edit(note, "status: retired", "status: [")
    assert desktop.reasons() == ["damaged"]

    note.write_bytes(saved)

    assert desktop.told() == [TEXT]


def test_undoing_one_of_two_edits_leaves_the_other(desktop, note):
    edit(copy := conflict_copy(note), "is cents.", "is pence.")
    edit(note, "is cents.", "is mills.")
    assert desktop.reasons() == ["forked"]

    edit(note, "is mills.", "is cents.")
    assert desktop.told() == ["Money is pence."]
    copy.unlink()
    assert (desktop.told(), desktop.reasons()) == ([], ["deleted"])


def test_an_old_look_at_a_vault_that_is_away_undoes_no_edit(unconnected, vault, tmp_path):
    unconnected.connect(vault, default=True)
    note = unconnected.remember("I like tabs.", personal=True).file
    with unconnected.active():
        other = pumice.Memory(Repo.create(tmp_path / "other").root)
        assert served(other) == ["I like tabs."]
        edit(note, "like tabs.", "like spaces.")
        assert unconnected.told() == ["I like spaces."]

        with away(vault):
            assert served(other) == []
        assert served(other) == ["I like spaces."]


def test_a_file_of_gigabytes_is_refused_unread(desktop, note, vault):
    desktop.remember("Walrus is mine.", local=True)
    for file in (note, vault / "Pumice/Vault.md"):
        os.truncate(file, 3 << 30)

        assert desktop.told() == ["Walrus is mine."]
        assert "over the limit" in desktop.status().diagnostics[0]
        os.truncate(file, 0)


def test_a_rename_by_case_leaves_no_ghost_where_names_ignore_case(desktop, note, monkeypatch):
    def read_any_case(store, path, *limit):
        names = {name.lower(): name for name in store.list("")}
        return read(store, names.get(path.lower(), path), *limit)

    read = FolderStore.read
    monkeypatch.setattr(FolderStore, "read", read_any_case)
    (typed := note.with_name("deploys.md")).write_bytes(b"Deploy on Mondays.")
    desktop.list()

    typed.rename(typed.with_name("Deploys.md"))

    assert sorted(hit.title for hit in desktop.list().results) == ["Deploys", "Money is cents"]


@pytest.mark.parametrize("name", ["ledger", "outbox"])
def test_state_of_a_newer_format_is_refused_and_left_alone(desktop, note, vault, name):
    file = desktop.home / f"state/{name}.sqlite"
    with closing(sqlite3.connect(file)) as db:
        db.execute("PRAGMA user_version = 2")
    before = file.read_bytes(), snapshot(vault)

    with pytest.raises(StorageError, match=r"format 2.*Upgrade Pumice"):
        desktop.remember("Deploy on Mondays.")

    assert (file.read_bytes(), snapshot(vault)) == before


def mutations(data, count):
    random = Random(len(data))
    pieces = [b"\n---\n", b": ", b"\r", b"[", b"%%", b"\xff", b'"', b"\n  - ", b"&a ", b"<!--", b""]
    for _ in range(count):
        start = random.randrange(len(data))
        end = start + random.choice((0, 1, 20, len(data)))
        yield data[:start] + random.choice(pieces) + data[end:]


def test_a_mangled_note_is_read_or_tied_to_its_memory_and_never_becomes_another(desktop, note):
    saved = desktop.revise(desktop.list().results[0].id, "Money is mills.")
    desktop.pin(saved.id)
    for file in (Path(saved.file), *note.parent.rglob("pin--*.md")):
        path = f"Pumice/Memories/key/{file.relative_to(note.parent).as_posix()}"
        records = [read_record(path, data, "key") for data in mutations(file.read_bytes(), 400)]

        assert {record.memory for record in records} == {saved.memory}
        assert {isinstance(record, Damage) for record in records} == {True, False}
        assert not any(getattr(record, "typed", False) for record in records)


def test_a_mangled_handoff_is_refused_or_tells_that_its_text_was_edited(desktop):
    file = Path(desktop.handoff("Rounding", "Half done.", "Finish.", sources="money.py").file)
    whole, outcomes = read_handoff(file.name, file.read_bytes()), set()
    for data in mutations(file.read_bytes(), 400):
        try:
            found = read_handoff(file.name, data)
        except PumiceError as error:
            outcomes.add(type(error))
        else:
            assert found.edited or found.text.split() == whole.text.split()
            outcomes.add(found.edited)

    assert {True, False, InvalidNote} <= outcomes


def test_a_check_that_could_not_read_the_memories_has_not_passed(pumice, home, vault):
    pumice.json("connect", vault)
    note = Path(pumice.json("remember", TEXT)["file"])
    assert pumice("review", "--check").status == 0

    def assert_fails():
        done = pumice("review", "--check")
        assert done.status == 1 and "not checked" in done.out

    with away(vault):
        assert_fails()
    (odd := home / "vault" / note.with_name("Odd.md").relative_to(vault)).write_bytes(b"pumice: 1")
    assert_fails()
    odd.unlink()
    (home / "config.toml").write_bytes(b"[")
    assert_fails()
