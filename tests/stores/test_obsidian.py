import os
import time

import pytest
from obsidian_server import AUTHORITY, KEY, VERSIONS, ObsidianServer

from pumice import Memory
from pumice.errors import InvalidInput, Unavailable
from pumice.stores.obsidian import ObsidianStore
from pumice.stores.port import UNSETTLED, NoSuchNote, NoteChanged, NoteExists


@pytest.fixture(params=VERSIONS)
def server(request, tmp_path):
    with ObsidianServer(tmp_path / "vault", request.param) as server:
        yield server


def save(server, notes, moment=1_700_000_000.5):
    for path, data in notes.items():
        file = server.vault / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
        os.utime(file, (moment, moment))


def on_disk(server):
    files = (file for file in server.vault.rglob("*") if file.is_file())
    return {file.relative_to(server.vault).as_posix(): file.read_bytes() for file in files}


@pytest.mark.parametrize("root", ["Pumice", "My [notes]/🙂 {a,b}"])
def test_an_unchanged_vault_costs_one_listing_and_the_marker(server, root):
    save(server, {f"{root}/Vault.md": b"v1", f"{root}/A/1.md": b"", f"{root}x/2.md": b""})
    store = server.store(root)

    assert store.read(f"{root}/Vault.md") == b"v1"
    assert list(store.list(f"{root}/A")) == [f"{root}/A/1.md"]
    assert store.list(f"{root}/B") == {}
    assert len(store.list(root)) == 2
    assert [method for method, _ in server.requests] == ["GET", "POST"]
    assert list(store.list(f"{root}x")) == [f"{root}x/2.md"]


def test_reading_ahead_takes_one_request_and_fetches_again_what_decoding_altered(server):
    plain = {f"{n}.md": f"金 {n}\r\n".encode() for n in range(40)}
    # The second is as long as the character that replaces it.
    altered = {"bom.md": b"\xef\xbb\xbfa", "cut.md": b"\xf0\x9f\x99", "big.md": b"a" * 70_000}
    save(server, plain | altered)
    store = server.store()

    store.read_ahead([*plain, *altered, "absent.md"])

    assert {path: store.read(path) for path in plain | altered} == plain | altered
    assert len(server.requests) == 1 + len(altered)


def test_own_writes_show_while_the_index_lags(server):
    save(server, {"Pumice/Vault.md": b"v1", "Pumice/a.md": b"a", "Pumice/b.md": b"b"})
    server.lag()
    store = server.store()
    store.list("Pumice")

    store.create({"Pumice/new.md": b"new"})
    store.move("Pumice/new.md", "Pumice/c.md")
    store.replace("Pumice/Vault.md", b"v1", b"v2")
    store.delete("Pumice/a.md")

    expected = {"Pumice/Vault.md": b"v2", "Pumice/b.md": b"b", "Pumice/c.md": b"new"}
    assert {path: store.read(path) for path in store.list("")} == expected == on_disk(server)
    assert store.list("Pumice")["Pumice/Vault.md"] == UNSETTLED
    assert server.store().read("Pumice/c.md") == b"new"


def test_a_stamp_follows_the_note_and_a_fresh_one_promises_nothing(server):
    stamps = []
    for data, moment in ((b"a", 2000.5), (b"a", 2000.5), (b"b", 1000.5), (b"bb", 1000.5)):
        save(server, {"a.md": data}, moment)
        stamps.append(server.store().list("")["a.md"])
    server.before = lambda *_: save(server, {"a.md": b"c"}, time.time())

    assert stamps[0] == stamps[1] and len({*stamps, UNSETTLED}) == 4
    assert server.store().list("") == {"a.md": UNSETTLED}


@pytest.mark.parametrize("version", VERSIONS[1:])
def test_a_note_that_arrives_at_the_last_moment_is_kept_and_the_batch_undone(tmp_path, version):
    with ObsidianServer(tmp_path / "vault", version) as server:

        def arrive(method, _):
            if method == "MOVE" and (server.vault / "a.md").exists():
                save(server, {"b.md": b"theirs"})

        server.before = arrive
        with pytest.raises(NoteExists):
            server.store().create({"a.md": b"ours", "b.md": b"ours"})

        assert on_disk(server) == {"b.md": b"theirs"}


def test_an_edit_just_after_a_write_is_kept_and_reported(server):
    def edit(method, _):
        if method == "GET" and on_disk(server) == {"a.md": b"ours"}:
            save(server, {"a.md": b"theirs"})

    server.before = edit
    with pytest.raises(NoteExists):
        server.store().create({"a.md": b"ours"})
    with pytest.raises(NoteChanged):
        server.store().replace("a.md", b"theirs", b"ours")

    assert on_disk(server) == {"a.md": b"theirs"}


def test_an_edit_just_before_a_write_is_kept_where_the_plugin_takes_conditions(tmp_path):
    with ObsidianServer(tmp_path / "vault") as server:
        save(server, {"a.md": b"old"})
        server.lag()

        def edit(method, target):
            if method == "PUT" and "staged" not in target:
                save(server, {target.removeprefix("/vault/"): b"theirs"})

        server.before = edit
        with pytest.raises(NoteChanged):
            server.store().replace("a.md", b"old", b"ours")
        with pytest.raises(NoteExists):
            server.store().create({"b.md": b"ours"})

        assert on_disk(server) == {"a.md": b"theirs", "b.md": b"theirs"}


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_the_plugins_authority_is_trusted_through_a_renewal_and_no_other_is(
    pumice, tmp_path, monkeypatch, host
):
    monkeypatch.setenv("PUMICE_TOKEN", KEY)
    with ObsidianServer(tmp_path / "vault", tls=True) as server:
        url = server.url.replace("127.0.0.1", host)
        pumice.json("connect", "--obsidian", url, "--certificate", server.certificate)
        server.present(authority=AUTHORITY, holder="Renewed")
        assert pumice.json("remember", "Money is cents.")["publication"] == "published"

        server.present(authority="Another")
        server.requests.clear()
        assert pumice.json("remember", "Deploy on Mondays.")["publication"] == "queued"
        assert server.requests == []


def test_a_self_signed_certificate_still_works_after_the_plugin_is_updated(tmp_path):
    with ObsidianServer(tmp_path / "vault", "5.1.0", tls=True) as server:
        server.version = "5.5.2"
        [warning] = server.store().verify()

    assert "new certificate" in warning


def test_a_note_that_obsidian_has_not_indexed_does_not_take_the_vault_away(repo, tmp_path):
    with ObsidianServer(tmp_path / "vault") as server:
        memory = Memory(repo.root)
        memory.connect(obsidian=server.url, key=KEY)
        saved = memory.remember("Café prices are pence.")
        edited = on_disk(server)[saved.path].replace(b"pence.\n<!--", b"cents.\n<!--")
        save(server, {saved.path: edited, "Diary/Huge.md": b""})
        server.unindexed.add("Diary/Huge.md")

        answer = memory.recall("prices")

        assert [hit.body for hit in answer.results] == ["Café prices are cents."]
        assert not answer.diagnostics
        assert memory.remember("Deploy on Mondays.").publication == "published"


def test_everyday_use_does_not_make_obsidian_read_the_rest_of_the_vault(repo, tmp_path):
    with ObsidianServer(tmp_path / "vault") as server:
        save(server, {"Diary/Monday.md": b"Rain."})
        memory = Memory(repo.root)
        memory.connect(obsidian=server.url, key=KEY)
        memory.remember("Money is cents.")

        assert len(memory.recall("money").results) == 1
        assert server.texts_read == 0


def test_a_plugin_that_does_not_decode_names_is_never_taken_at_its_word(tmp_path):
    with ObsidianServer(tmp_path / "vault", "3.0.1") as server:
        save(server, {"café.md": b"one"})
        store = server.store()
        for attempt in (
            lambda: store.read("café.md"),
            lambda: store.delete("café.md"),
            lambda: store.create({"thé.md": b"two"}),
        ):
            with pytest.raises(Unavailable, match="Update the plugin"):
                attempt()

        assert on_disk(server) == {"café.md": b"one"}


def test_a_retry_after_any_interruption_leaves_just_the_note(server):
    for answered in range(6):
        server.requests.clear()

        def fail(*_, answered=answered):
            server.canned = b"gone" if len(server.requests) > answered else None

        server.before = fail
        try:
            server.store().create({"a.md": b"one"})
        except Unavailable:
            server.before = server.canned = None
            server.store().create({"a.md": b"one"})

        assert on_disk(server) == {"a.md": b"one"}
        (server.vault / "a.md").unlink()


@pytest.mark.parametrize("then", ["retry", "revise", "forget"])
def test_a_write_that_timed_out_leaves_no_staged_copy_after_the_next(repo, tmp_path, then):
    with ObsidianServer(tmp_path / "vault") as server:
        memory = Memory(repo.root)
        memory.connect(obsidian=server.url, key=KEY)

        def stall(method, _):
            server.canned = b"gone" if method == "MOVE" else server.canned

        server.before = stall
        saved = memory.remember("Money is pence.")
        server.before = server.canned = None
        memory.recall("money")
        assert saved.publication == "queued" and "staged" in str([*on_disk(server)])

        if then == "revise":
            memory.revise(saved.id, "Money is cents.")
        else:
            memory.retry() if then == "retry" else memory.forget(saved.id)

        assert "staged" not in str([*on_disk(server)])
        assert (saved.path in on_disk(server)) == (then == "retry")


def test_a_reserved_folder_name_can_be_read_and_edited_but_not_added_to(server):
    save(server, {"block/a.md": b"one"})
    store = server.store()

    store.replace("block/a.md", b"one", b"two")
    for attempt in (lambda: store.create({"block/b.md": b""}), server.store("heading").verify):
        with pytest.raises(InvalidInput, match="folder named"):
            attempt()
    with pytest.raises(NoSuchNote):
        store.read("block/b.md")

    assert on_disk(server) == {"block/a.md": b"two"}


@pytest.mark.parametrize(
    ("version", "days_left", "warning"),
    [
        ("3.6.2", 365, "4.1.3"),
        ("4.1.2", 365, "4.1.3"),
        ("4.1.3", 365, ""),
        ("5.1.0", 9, "new cert"),
        ("5.5.2", 365, ""),
        ("6.0.0", 365, ""),
    ],
)
def test_verify_warns_of_an_old_plugin_or_certificate(tmp_path, version, days_left, warning):
    with ObsidianServer(tmp_path / "vault", version, tls=True, days_left=days_left) as server:
        warnings = server.store().verify()

    assert [warning in text for text in warnings] == [True] * bool(warning)


@pytest.mark.parametrize(
    ("version", "step"), [("2.5.4", "the plugin"), ("3.0.3", "the plugin"), ("7.0.0", "Pumice")]
)
def test_verify_refuses_other_versions(tmp_path, version, step):
    with ObsidianServer(tmp_path / "v", version) as server, pytest.raises(Unavailable) as caught:
        server.store().verify()

    assert f"Update {step}" in caught.value.hint


@pytest.mark.parametrize("key", ["f" * 64, "f" * 32 + "\n" + "f" * 32, "f" * 32 + "…", ""])
def test_a_wrong_key_is_named_but_never_shown(server, key):
    store = ObsidianStore(server.url, key, "Pumice")
    for attempt in (store.verify, lambda: store.list(""), lambda: store.create({"a.md": b""})):
        with pytest.raises(Unavailable, match="key") as caught:
            attempt()
        assert "ffff" not in f"{caught.value} {caught.value.__context__} {store!r}"


def test_a_key_is_accepted_as_it_is_pasted(server):
    assert ObsidianStore(f"{server.url}/", f"Bearer {KEY}\r\n", "Pumice").list("") == {}


@pytest.mark.parametrize(
    "reply",
    [
        "404 -\r\n\r\nNot here",
        "302 -\r\nLocation: /elsewhere\r\n\r\n",
        f"500 {KEY}\r\n\r\n{KEY}",
        KEY,
        "200 -\r\n\r\n<html>",
        "200 -\r\n\r\n{}",
        '200 -\r\n\r\n[{"filename": 1}]',
        '200 -\r\n\r\n[{"filename": "a.md", "result": [NaN, 1, 1, null]}]',
        "200 -\r\nContent-Length: 9\r\n\r\n[]",
    ],
)
def test_another_server_is_unavailable_never_empty(tmp_path, reply):
    with ObsidianServer(tmp_path / "vault") as server:
        server.canned = f"HTTP/1.1 {reply}".encode()
        store = server.store()
        for attempt in (
            store.verify,
            lambda: store.read("Pumice/Vault.md"),
            lambda: store.delete("a.md"),
        ):
            with pytest.raises(Unavailable) as caught:
                attempt()
            assert KEY not in str(caught.value)

        assert len(server.requests) == 3
