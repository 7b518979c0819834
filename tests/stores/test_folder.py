import pytest

from pumice.errors import InvalidInput, StorageError
from pumice.stores.folder import FolderStore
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
