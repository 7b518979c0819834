"""What every Store does. A new one joins in the `store` fixture."""

import pytest
from obsidian_server import VERSIONS, ObsidianServer
from serving import serving

from pumice.code.identity.project import key_of
from pumice.errors import InvalidInput
from pumice.stores.folder import FolderStore
from pumice.stores.port import UNSETTLED, NoSuchNote, NoteChanged, NoteExists, NoteTooLarge
from pumice.stores.server import ServerStore


@pytest.fixture(scope="module")
def local_server(tmp_path_factory):
    with serving(PUMICE_DATABASE="", PUMICE_HOME=str(tmp_path_factory.mktemp("server"))) as running:
        yield running


@pytest.fixture(params=["folder", "server", "4.0.0", *VERSIONS])
def store(request, tmp_path):
    if request.param == "folder":
        yield FolderStore(tmp_path / "vault")
    elif request.param == "server":
        server = request.getfixturevalue("local_server")
        yield ServerStore(server.url, server.token, key_of(str(tmp_path)))
    else:
        with ObsidianServer(tmp_path / "vault", request.param, tls=True) as server:
            yield server.store()


def contents(store):
    return {path: store.read(path) for path in store.list("")}


def test_names_and_bytes_come_back_exactly(store):
    names = ["a b.md", "a-b.md", "a_b.md", "金額/🙂.md", "x/y/50% & more+.md"]
    notes = {name: b"\xef\xbb\xbf" + name.encode() + b"\r\n" for name in names} | {"empty.md": b""}

    store.create(notes)

    assert contents(store) == notes


def test_reading_ahead_changes_no_answer(store):
    notes = {f"{n}.md": data for n, data in enumerate([b"", b"\xff", b"a\r\n", b"\xef\xbb\xbf"])}
    store.create(notes)

    store.read_ahead([*notes, "absent.md"])
    store.replace("0.md", b"", b"new")

    assert contents(store) == notes | {"0.md": b"new"}


def test_a_listing_holds_what_is_beneath_the_folder_and_nothing_else(store):
    store.create({"a/1.md": b"", "a/b/2.md": b"", "ab/3.md": b"", "a.md": b""})

    assert sorted(store.list("a")) == ["a/1.md", "a/b/2.md"]
    assert store.list("absent") == {}


def test_creating_the_same_bytes_again_succeeds(store):
    store.create({"a.md": b"one"})
    store.create({"a.md": b"one", "b.md": b"two"})

    assert contents(store) == {"a.md": b"one", "b.md": b"two"}


@pytest.mark.parametrize("other", [b"", b"two", b"longer"])
def test_a_taken_path_refuses_the_whole_batch(store, other):
    store.create({"b.md": b"one"})

    with pytest.raises(NoteExists):
        store.create({"a.md": b"new", "b.md": other, "c.md": b"new"})

    assert contents(store) == {"b.md": b"one"}


def test_replace_needs_the_current_bytes_and_changes_the_stamp(store):
    store.create({"a.md": b"one"})
    before = store.list("")["a.md"]

    store.replace("a.md", b"one", b"two")
    with pytest.raises(NoteChanged):
        store.replace("a.md", b"one", b"six")

    assert contents(store) == {"a.md": b"two"}
    assert before == UNSETTLED or store.list("")["a.md"] != before


def test_move_never_overwrites(store):
    store.create({"a.md": b"one", "b.md": b"two"})

    store.move("a.md", "x/c.md")
    with pytest.raises(NoteExists):
        store.move("b.md", "x/c.md")

    assert contents(store) == {"x/c.md": b"one", "b.md": b"two"}


def test_a_deleted_note_is_absent_to_every_method(store):
    store.create({"a.md": b"one"})
    store.delete("a.md")
    store.delete("a.md")

    assert store.list("") == {}
    for method, *rest in ((store.read,), (store.move, "b.md"), (store.replace, b"one", b"two")):
        with pytest.raises(NoSuchNote):
            method("a.md", *rest)


def test_a_note_past_the_limit_is_refused_not_cut(store):
    store.create({"a.md": b"12345"})

    assert store.read("a.md", 5) == b"12345"
    with pytest.raises(NoteTooLarge):
        store.read("a.md", 4)


@pytest.mark.parametrize("path", ["../a.md", "/a.md", "a//b.md", ".git/a.md", "..\\a.md", "\0", ""])
def test_a_path_that_is_not_inside_is_refused(store, path):
    store.create({"a.md": b"one"})
    for attempt in (
        lambda: store.read(path),
        lambda: store.create({path: b""}),
        lambda: store.move("a.md", path),
        lambda: store.delete(path),
    ):
        with pytest.raises(InvalidInput):
            attempt()
