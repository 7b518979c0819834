import errno
import os
from pathlib import Path

import pytest

from pumice import Memory, PumiceError
from pumice.errors import InvalidInput, StorageError
from pumice.stores.folder import FolderStore
from pumice.stores.platforms import system_path
from pumice.stores.port import NoteChanged, NoteExists


def test_links_that_lead_out_are_not_followed_though_the_root_may_be_one(tmp_path):
    vault, outside = tmp_path / "vault", tmp_path / "outside"
    vault.mkdir()
    outside.mkdir()
    (outside / "a.md").write_bytes(b"private")
    (vault / "out").symlink_to(outside)
    (vault / "a.md").symlink_to(outside / "a.md")
    (tmp_path / "link").symlink_to(vault)
    store = FolderStore(tmp_path / "link")
    store.create({"b.md": b""})

    assert (list(store.list("")), store.list("out")) == (["b.md"], {})
    for path in ("a.md", "out/a.md"):
        with pytest.raises(InvalidInput):
            store.read(path)
    with pytest.raises(InvalidInput):
        store.create({"out/c.md": b""})


def test_refused_writes_leave_no_file_behind(tmp_path):
    store = FolderStore(tmp_path / "vault")
    store.create({"a.md": b"one"})
    (store.root / "folder.md").mkdir()

    with pytest.raises(NoteChanged):
        store.replace("a.md", b"two", b"six")
    with pytest.raises(NoteExists):
        store.create({"b.md": b"", "folder.md": b""})
    with pytest.raises(StorageError):
        store.create({"b.md": b"", "a.md/c.md": b""})

    assert sorted(path.name for path in store.root.iterdir()) == ["a.md", "folder.md"]


def evict(file):
    Path(file).replace(placeholder := Path(file).with_name(f".{Path(file).name}.icloud"))
    return placeholder


def test_a_note_that_icloud_evicted_is_neither_absent_nor_overwritten(tmp_path):
    store = FolderStore(tmp_path / "vault")
    store.create({"a.md": b"one", "b.md": b"two"})
    evict(store.root / "a.md")

    assert sorted(store.list("")) == ["a.md", "b.md"]
    for attempt in (
        lambda: store.read("a.md"),
        lambda: store.create({"c.md": b"", "a.md": b"six"}),
        lambda: store.replace("a.md", b"one", b"six"),
        lambda: store.move("b.md", "a.md"),
        lambda: store.move("a.md", "c.md"),
    ):
        with pytest.raises(StorageError, match="iCloud"):
            attempt()
    store.delete("a.md")
    assert os.listdir(store.root) == ["b.md"]


def test_an_evicted_correction_keeps_the_old_text_back(repo, tmp_path, monkeypatch):
    (vault := tmp_path / "vault").mkdir()
    memory = Memory(repo.root)
    memory.connect(vault)
    file = memory.revise(memory.remember("Money is pence.").id, "Money is cents.").file
    placeholder = evict(file)
    monkeypatch.setenv("PUMICE_HOME", str(tmp_path / "laptop"))
    memory.connect(vault)

    listed = memory.list()
    assert listed.results == [] and "iCloud" in str(listed.diagnostics)
    placeholder.replace(file)
    assert [hit.body for hit in memory.list().results] == ["Money is cents."]


def test_a_drive_with_no_links_or_modes_still_never_overwrites(tmp_path, monkeypatch):
    def unsupported(*_, **__):
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "link", unsupported)
    monkeypatch.setattr(os, "chmod", unsupported)
    store = FolderStore(tmp_path / "vault")
    store.create({"a.md": b"one", "b.md": b"two"})
    store.replace("a.md", b"one", b"six")
    store.move("a.md", "c.md")

    for attempt in (lambda: store.create({"b.md": b""}), lambda: store.move("c.md", "b.md")):
        with pytest.raises(NoteExists):
            attempt()
    assert {name: store.read(name) for name in os.listdir(store.root)} == {
        "b.md": b"two",
        "c.md": b"six",
    }


def test_a_name_that_is_too_long_is_an_error_of_ours(tmp_path):
    store, name = FolderStore(tmp_path), "a" * 300 + ".md"

    for attempt in (
        lambda: store.read(name),
        lambda: store.create({name: b""}),
        lambda: store.replace(name, b"", b""),
        lambda: store.move(name, "a.md"),
    ):
        with pytest.raises(PumiceError):
            attempt()


@pytest.mark.parametrize(
    ("path", "spelled"),
    [
        ("/vault", "/vault"),
        (r"C:\Vault", r"\\?\C:\Vault"),
        (r"\\nas\share\Vault", r"\\?\UNC\nas\share\Vault"),
        (r"\\?\C:\Vault", r"\\?\C:\Vault"),
    ],
)
def test_a_windows_path_is_spelled_without_its_length_limit(path, spelled):
    assert system_path(path) == spelled
