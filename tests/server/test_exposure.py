import time
from contextlib import closing
from pathlib import Path

import pytest
from support import edit, snapshot

from pumice import Memory, PumiceError
from pumice.memory.recall import list_memories
from pumice.memory.remember import remember
from pumice.pages.home import refresh_home
from pumice.records.drafts import Draft
from pumice.records.format import render
from pumice.records.layout import place_of
from pumice.records.model import Mark, Revision
from pumice.search.watcher import Watcher
from pumice.server.backends.local import exposure, listings
from pumice.server.backends.local.backend import LocalBackend
from pumice.server.tokens import Forbidden, new_token

SHOP = "example.com/acme/shop"
TOKEN = new_token("", (), read_only=False)[1]


@pytest.fixture
def memory(shop):
    shop.git("remote", "add", "origin", f"https://{SHOP}.git")
    return Memory(shop.root)


@pytest.fixture
def backend():
    with closing(LocalBackend()) as opened:
        yield opened


def everything(backend):
    store = backend.store(TOKEN, SHOP)
    return "".join(path + store.read(path).decode() for path in store.list("")).lower()


def told(backend):
    return sorted(hit.body for hit in backend.read(TOKEN, SHOP, list_memories).results)


def retain(backend, text, token=TOKEN, **fields):
    return backend.write(token, SHOP, lambda space: remember(space, [Draft(text, **fields)]))[0]


def test_a_token_sees_only_what_publishing_would_send(memory, backend):
    current = memory.revise(memory.remember("Okapi came first.").id, "Money is cents.")
    edit(current.file, "## Personal annotations", "## Personal annotations\nOkapi annotation")
    memory.remember("Okapi is personal.", personal=True)
    memory.remember("Okapi is local.", local=True)
    memory.remember("Okapi was learned.", learned=True)
    memory.remember("Okapi runs at 10.4.7.9.")
    memory.retire(memory.remember("Okapi is retired.").id)
    memory.finish_handoff(memory.handoff("Okapi is closed", "Done.", ["Go on."]).id)
    memory.handoff("Okapi", "It is in /home/okapi/shop.", ["Go on."])

    assert told(backend) == ["Money is cents."]
    assert "okapi" not in everything(backend)
    assert backend.projects(TOKEN) == [SHOP]


def test_what_a_token_writes_the_user_recalls_and_can_correct_in_private(memory, backend):
    saved = retain(backend, "Staging is shared.")
    assert [hit.author for hit in memory.list().results] == [f"token {TOKEN.id}"]

    memory.revise(saved.id, "Staging is at 10.4.7.9.")

    assert told(backend) == [] and "10.4" not in everything(backend)


def test_an_annotation_on_a_tokens_note_stays_with_the_user(memory, backend):
    saved = retain(backend, "Money is cents.")
    edit(memory.show(saved.id).file, "## Personal annotations", "## Personal annotations\nOkapi")

    assert told(backend) == ["Money is cents."] and "okapi" not in everything(backend)


def test_what_the_user_forgets_leaves_no_text_in_the_servers_files(memory, backend, home):
    saved = retain(backend, "Okapi is the code name.")
    retain(backend, "Money is cents.")
    backend.write(TOKEN, SHOP, refresh_home)
    assert "|okapi is the code name" in everything(backend)

    memory.forget(saved.id)

    files = snapshot(home).items()
    assert [path for path, (data, _) in files if b"okapi" in (bytes(path) + data).lower()] == []
    assert "okapi" not in everything(backend) and "|money is cents" in everything(backend)
    assert backend.write(TOKEN, SHOP, refresh_home).changed


def test_an_edit_in_place_is_honoured_before_the_system_reports_it(memory, backend, monkeypatch):
    monkeypatch.setattr(listings, "_WORTH_KEEPING", 1)
    monkeypatch.setattr(Watcher, "changes", lambda self: set())
    saved = memory.remember("Money is cents.", title="Money")
    # Only a listing whose stamps have settled is kept, and not the first.
    time.sleep(0.1)
    for _ in range(3):
        assert told(backend) == ["Money is cents."]

    edit(saved.file, "Money is cents.", "Money is yen.")

    assert told(backend) == ["Money is yen."]
    assert "is cents" not in everything(backend)


def test_a_restart_works_out_what_is_visible_again_only_after_an_upgrade(memory, monkeypatch):
    memory.remember("Money is cents.")
    assert told(LocalBackend()) == ["Money is cents."]
    monkeypatch.setattr("pumice.records.audiences.private_places", lambda text: ["a stricter rule"])

    assert told(LocalBackend()) == ["Money is cents."]
    monkeypatch.setattr(exposure, "__version__", "999")
    assert told(LocalBackend()) == []


def test_anchors_are_checked_while_the_checkout_is_there(memory, backend, shop):
    memory.remember("Money is cents.", anchors=["money.py::to_cents"])
    shop.write("money.py", "def to_cents():\n    pass\n")
    assert told(backend) == []

    shop.root.rename(shop.root.with_name("gone"))

    assert [hit.freshness for hit in backend.read(TOKEN, SHOP, list_memories).results] == [
        "unchecked"
    ]


def test_a_token_cannot_touch_personal_memories_or_delete_the_users(memory, backend):
    own, personal = memory.remember("Money is cents."), memory.remember("Be brief.", personal=True)
    store = backend.store(TOKEN, SHOP, write=True)
    forged = Revision(
        "a" * 12, personal.id, "personal", "Be long", "Be long.", replaces=(personal.id,)
    )

    with pytest.raises(PumiceError):
        store.create({own.path.replace("money", "forged"): render(forged)})
    with pytest.raises(PumiceError):
        retain(backend, "Be long.", personal=True)
    with pytest.raises(PumiceError):
        store.create({personal.path.replace("brief", "long"): render(forged)})
    with pytest.raises(PumiceError):
        store.delete(personal.path)
    store.delete(own.path)

    assert sorted(hit.body for hit in memory.list().results) == ["Be brief.", "Money is cents."]
    assert Path(own.file).exists()


def test_a_token_keeps_to_its_projects_and_its_access(backend):
    for limited in (new_token("", ["other"], read_only=False), new_token("", [], read_only=True)):
        with pytest.raises(Forbidden):
            retain(backend, "Money is cents.", limited[1])


def test_a_tokens_erase_only_retires_the_users_note(memory, backend):
    own, space = memory.remember("Money is cents."), memory.workspace()
    mark = Mark("a" * 12, own.memory, space.project.key, "erase", revisions=(own.id,))

    backend.store(TOKEN, SHOP, write=True).create({f"Pumice/{place_of(mark)}": render(mark)})
    memory.remember("Deploy on Mondays.")

    assert Path(own.file).exists() and memory.show(own.id).state == "retired"
