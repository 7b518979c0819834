"""Teammates connected to a server. `make test-e2e` runs these again on PostgreSQL."""

import json
import os
import re
import signal
import socket
import stat
import sys
import time
from base64 import b64encode
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from urllib.parse import quote, urlsplit

import pytest
from server.test_mcp_http import post
from server.test_ui import Visitor
from serving import serving
from support import MONEY, Repo, snapshot

from pumice import Memory, PumiceError
from pumice.code.identity.project import key_of
from pumice.records.format import render
from pumice.records.layout import place_of
from pumice.records.model import Revision
from pumice.server import tokens
from pumice.server.backends.selection import open_backend
from pumice.server.hindsight.operations import completed_at, note_operation
from pumice.server.http.upkeep import Upkeep
from pumice.stores.server import ServerStore

SHOP, OTHER = "example.com/acme/shop", "example.com/acme/other"
KEY = key_of(SHOP)
SECRET = "ghp_" + "a1B2c3D4e5F6g7H8i9J0" + "k1L2m3N4o5P6q7R8"


@pytest.fixture
def database():
    return None


@pytest.fixture
def server(database, tmp_path):
    workers = "2" if sys.platform == "linux" else "1"
    arguments = ("--workers", workers, *(("--database", database) if database else ()))
    with (tmp_path / "log").open("wb") as log, serving(*arguments, log=log) as running:
        yield running


@pytest.fixture
def registry(server, database):
    with closing(open_backend(database)) as backend:
        yield backend.registry


@pytest.fixture
def teammate(server, tmp_path, monkeypatch):
    @contextmanager
    def at_desk(name, token=server.token, project=SHOP):
        """Yield one person's Memory, with their own checkout and data folder."""
        root = tmp_path / name / "shop"
        with monkeypatch.context() as patch:
            patch.setenv("PUMICE_HOME", str(tmp_path / name / "home"))
            if not root.exists():
                repo = Repo.create(root)
                repo.git("remote", "add", "origin", f"https://{project}.git")
                repo.git("config", "user.email", f"{name}@example.com")
                repo.write("money.py", MONEY)
                repo.commit()
                Memory(root).connect(server.url, key=token)
            yield Memory(root)

    return at_desk


def granted(registry, *projects, read_only=False):
    secret, token = tokens.new_token("", projects, read_only=read_only)
    tokens.grant(registry, secret, token)
    return secret


def told(memory):
    return sorted(hit.body for hit in memory.list().results)


def holders(folder, word):
    files = snapshot(folder).items()
    return [path for path, (data, _) in files if word in (bytes(path) + data).lower()]


def record(body="Money is cents.", project=KEY, folder=KEY):
    revision = Revision("a" * 12, "a" * 12, project, "Money", body)
    return {f"Pumice/{place_of(revision._replace(project=folder))}": render(revision)}


def test_a_teammate_gets_revisions_and_handoffs_and_checks_anchors_at_home(teammate, tmp_path):
    with teammate("first") as memory:
        saved = memory.remember("Money is pence.", anchors=["money.py::to_cents"])
        assert memory.revise(saved.id, "Money is cents.").publication == "published"
        memory.handoff("Rounding", "Half done.", ["Round half to even."])
        memory.remember("Be brief.", personal=True)
    with teammate("second") as memory:
        assert told(memory) == ["Money is cents."]
        assert "Round half to even" in str(memory.brief())
        Repo(tmp_path / "second/shop").edit("money.py", "100", "1000")
        assert told(memory) == []
    with teammate("first") as memory:
        assert told(memory) == ["Be brief.", "Money is cents."]


def test_a_correction_made_apart_waits_in_the_outbox_and_becomes_a_fork(teammate, registry, server):
    with teammate("first") as memory:
        saved = memory.remember("Money is pence.")
    with teammate("second", secret := granted(registry)) as memory:
        assert told(memory) == ["Money is pence."]
        tokens.revoke(registry, secret)
        assert "revoked" in str(memory.list().diagnostics)
        late = memory.revise(saved.id, "Money is yen.")
        assert late.publication == "queued"
    with teammate("first") as memory:
        memory.revise(saved.id, "Money is cents.")
    with teammate("second") as memory:
        memory.connect(server.url, key=server.token)
        assert memory.publish(late.id).results[0].publication == "published"
    with teammate("first") as memory:
        assert told(memory) == [] and "forked" in str(memory.review())


def test_forget_reaches_the_server_the_home_page_and_the_caches(teammate, server, tmp_path):
    with teammate("first") as memory:
        saved = memory.remember("Okapi is the code name.")
        memory.remember("Money is cents.")
        page, store = memory.home().path, ServerStore(server.url, server.token, KEY)
        assert b"Okapi" in store.read(page) and not memory.home().changed

        assert memory.forget(saved.id).diagnostics == []

    notes = b"".join(path.encode() + store.read(path) for path in store.list(""))
    assert b"okapi" not in notes.lower() and b"Money is cents" in store.read(page)
    assert holders(tmp_path / "first/home", b"okapi") == []


def test_forget_reaches_the_index_of_every_node(teammate, server, database, home, tmp_path):
    with teammate("first") as memory:
        saved = memory.remember("Okapi is the code name.")
        memory.remember("Money is cents.")
    listing = f"/v1/default/banks/{KEY}/memories/list"
    with ExitStack() as stack:
        nodes = {home: server}
        if database:
            idle = serving("--database", database, PUMICE_HOME=str(tmp_path / "idle"))
            nodes[tmp_path / "idle"] = stack.enter_context(idle)
        for folder, node in nodes.items():
            assert b"Okapi" in node.request("GET", listing, token=server.token).body
            assert holders(folder / "cache", b"okapi")

        with teammate("first") as memory:
            memory.forget(saved.id)

        deadline = time.monotonic() + 30
        while not all(any(folder.glob("cache/hosted/*/*.scrubbed")) for folder in nodes):
            assert time.monotonic() < deadline
            time.sleep(0.1)
        for folder, node in nodes.items():
            assert node.request("GET", listing, token=server.token).json["total"] == 1
            assert holders(folder, b"okapi") == []


def test_operation_ids_are_kept_for_a_day(database, monkeypatch):
    with closing(open_backend(database)) as backend:
        note_operation(backend.registry, SHOP, "new")
        monkeypatch.setattr(
            "pumice.server.hindsight.operations.timestamp", lambda: "2020-01-01T00:00:00Z"
        )
        note_operation(backend.registry, SHOP, "old")

        Upkeep(backend).make_round()

        asked = ((SHOP, "new"), (SHOP, "old"), (OTHER, "new"))
        assert [bool(completed_at(backend.registry, *a)) for a in asked] == [True, False, False]


def test_an_unchanged_project_costs_one_small_request(teammate, server, tmp_path):
    with teammate("first") as memory:
        memory.remember("Money is cents.")
        memory.recall("money")
        server.request("GET", "/health/live")
        assert len(memory.recall("money").results) == 1
    server.request("GET", "/health/live")
    feed = json.loads(next((tmp_path / "first/home/cache/feeds").iterdir()).read_bytes())
    answer = server.request("GET", f"/api/projects/{KEY}/changes?since={feed['cursor']}")

    between = (tmp_path / "log").read_text(encoding="utf-8").split("/health/live")[1]
    assert re.findall(r"/api\S+", between) == [f"/api/projects/{KEY}/changes"]
    assert answer.json["stamps"] == {} and not answer.json["whole"]


def test_a_token_in_the_url_is_kept_only_in_the_key_file(server, pumice, home):
    done = pumice("connect", f"{server.url}/t/{server.token}/", "--project-id", SHOP)

    [file] = holders(home, server.token.encode())
    assert done.status == 0 and server.token not in done.out + done.err
    assert file.parent.name == "keys" and stat.S_IMODE(file.stat().st_mode) == 0o600
    assert server.request("GET", "/api/projects").json["projects"] == [SHOP]


def test_what_was_saved_under_an_earlier_id_can_be_published(server, shop, teammate):
    memory = Memory(shop.root)
    saved = memory.remember("金額は整数。" * 25, anchors=["money.py::to_cents"])
    memory.pin(saved.id)
    handoff = memory.handoff("Rounding", "Half done.", ["Round half to even."])
    memory.connect(server.url, key=server.token, project_id=SHOP)

    results = memory.publish([saved.id, handoff.id]).results

    assert {result.publication for result in results} == {"published"}
    with teammate("second") as memory:
        assert told(memory) == ["金額は整数。" * 25]


def test_connecting_explains_what_stands_in_the_way(server, registry, pumice, monkeypatch):
    assert "PUMICE_TOKEN" in pumice.refusal("connect", server.url)
    monkeypatch.setenv("PUMICE_TOKEN", "pumice_unknown")
    assert "does not know this token" in pumice.refusal("connect", server.url)
    monkeypatch.setenv("PUMICE_TOKEN", granted(registry, OTHER))
    assert "not for" in pumice.refusal("connect", server.url)
    assert "personal" in pumice.refusal("connect", server.url, "--default")
    assert "--root" in pumice.refusal("connect", server.url, "--root", "Mine")
    assert "as a Pumice server" in pumice.refusal("connect", f"{server.url}/elsewhere")
    assert "HTTPS" in pumice.refusal("connect", server.url.replace("http", "https"))
    assert "no connection" in pumice.refusal("disconnect")


def test_a_read_only_token_reads_and_its_writes_wait(teammate, registry):
    with teammate("first") as memory:
        memory.remember("Money is cents.")
    with teammate("second", granted(registry, read_only=True)) as memory:
        saved = memory.remember("Dates are UTC.")
        assert saved.publication == "queued" and "read-only" in str(saved)
        assert told(memory) == ["Dates are UTC.", "Money is cents."]
    with teammate("first") as memory:
        assert told(memory) == ["Money is cents."]


def test_text_about_credentials_is_shared(teammate):
    with teammate("first") as memory:
        for text in (f"Use token={SECRET} here.", "Never log the password:", "The api_key ="):
            assert memory.remember(text).publication == "published"
        assert memory.handoff("The secret:", "password:", ["token ="]).publication == "published"
        assert memory.home().changed


def test_only_the_projects_own_clean_records_are_taken(server):
    store, [(path, note)] = ServerStore(server.url, server.token, KEY), record().items()
    for notes in (
        record(project="personal"),
        record(project=key_of(OTHER)),
        record(project="personal", folder="personal"),
        record(project=key_of(OTHER), folder=key_of(OTHER)),
        record(f"Use {SECRET}."),
        record("password = hunter2-Xk29!z"),
        {path: note + f"\n{SECRET}".encode()},
        {path: note[:40]},
        {path: note + b"x" * 70_000},
        {"Pumice/Stray.md": note},
        {"Pumice/Page.md": SECRET.encode()},
        {f"{SECRET}.md": b""},
        {"Pumice/Vault.md": b"pumice: 99"},
        {"run.sh": b""},
        {"fine.md/a.md": b""},
        {"what?.md": b""},
        {"x" * 300 + ".md": b""},
    ):
        with pytest.raises(PumiceError) as refusal:
            store.create({"fine.md": b"", **notes})
        assert refusal.value.code == "invalid-input" and SECRET not in str(refusal.value)
    assert store.list("") == {}

    store.create({path: note})
    for change in (lambda: store.replace(path, note, note), lambda: store.move(path, "a.md")):
        with pytest.raises(PumiceError, match="written once"):
            change()


def test_bad_requests_are_refused_and_large_ones_go_in_parts(server):
    base = f"/api/projects/{KEY}"
    for method, route, body in (
        ("POST", "/notes/read", {"paths": ["a.md"] * 1001}),
        ("POST", "/notes/read", {"paths": ["../a.md"]}),
        ("POST", "/notes/read", b'{"paths": ["\xff"]}'),
        ("POST", "/notes/create", {"notes": {"a.md": "not base64"}}),
        ("POST", "/notes/create", {"notes": {"../a.md": ""}}),
        ("POST", "/notes/delete", []),
        ("PUT", "", {"id": OTHER}),
    ):
        assert server.request(method, base + route, body).status == 400, (route, body)
    assert server.request("GET", f"{base}/changes?since=%00").status in (200, 400)

    store = ServerStore(server.url, server.token, KEY)
    notes = {f"{n}.md": b"%d \n" % n * 700_000 for n in range(5)}
    store.create(notes)
    store.read_ahead(notes)
    assert {path: store.read(path) for path in notes} == notes


def test_a_token_for_one_project_gets_nothing_of_another_by_any_route(teammate, server, registry):
    with teammate("first") as memory:
        saved = memory.remember("Okapi is the code name for money.", title="Name")
        memory.handoff("Name", "Okapi is half done.", ["Finish okapi."])
        memory.home()
    store = ServerStore(server.url, server.token, KEY)
    before, outsider = store.list(""), granted(registry, OTHER)
    body = {"paths": [*before], "path": saved.path, "source": saved.path, "target": "a.md"}
    body |= {"id": SHOP, "notes": {"a.md": ""}, "note": "", "sha256": "", "query": "money"}
    body |= {"items": [{"content": "Money is yen."}]}
    paths = server.request("GET", "/openapi.json").json["paths"]
    paths |= {f"/ui/{page}": {"get": {}} for page in ("", "memory", "review", "handoffs")}

    def leaks(token):
        for template, methods in paths.items():
            for name in (KEY, SHOP, f"tsforge:{SHOP}", key_of(OTHER)):
                path = re.sub(r"{(project|bank|key)\w*}", quote(name, safe=""), template)
                path = re.sub(r"{\w+}", saved.id, path)
                path += f"?q=money&id={saved.id}&project={quote(name)}"
                for method in methods.keys() - ({"delete"} if token == server.token else set()):
                    answer = server.request(method.upper(), path, body, token)
                    assert answer.status < 500, (method, path)
                    if b"okapi" in answer.body.lower() or b64encode(b"---\npu") in answer.body:
                        yield method, template

    assert set(leaks(outsider)) == set()
    assert store.list("") == before
    assert KEY not in str(server.request("GET", "/api/projects", token=outsider).json)
    # The same requests do get the text with a token that reaches it.
    assert {"api", "ui", "v1"} <= {template.split("/")[1] for _, template in leaks(server.token)}


def test_another_projects_ids_are_of_no_use_in_tools_or_forms(teammate, server, registry):
    with teammate("first") as memory:
        saved = memory.remember("Okapi is the code name.", key="name", value="okapi")
        handoff = memory.handoff("Name", "Okapi is half done.", ["Finish okapi."])
    outsider = granted(registry, OTHER)
    with teammate("second", outsider, OTHER) as memory:
        own = memory.remember("Money is yen.")
    store, visitor = ServerStore(server.url, server.token, KEY), Visitor(server, outsider)
    before, csrf = store.list(""), visitor.form(f"/ui/memory?project={OTHER}&id={own.id}")["csrf"]
    calls = [("recall", {"query": "code name"}), ("list", {}), ("review", {})]
    calls += [("revise", {"ids": [id], "text": "Changed."}) for id in (saved.id, saved.memory)]
    calls += [("remember", {"text": "Tapir is the code name.", "key": "name", "value": "tapir"})]
    calls += [("retain", {"content": "The code name."}), ("forget", {})]

    answers = []
    for project in (OTHER, SHOP, KEY, f"tsforge:{SHOP}"):
        for tool, given in calls:
            answers += [
                post(server, f"/mcp/{project}", tool, outsider, **given),
                post(server, "/mcp", tool, outsider, bank_id=project, **given),
                post(server, "/mcp", tool, outsider, {"X_Bank_Id": project}, **given),
            ]
        for button in ("confirm", "revise", "retire", "keep", "close"):
            id = handoff.id if button == "close" else saved.id
            form = {"csrf": csrf, "do": button, "id": id, "body": "Changed."}
            answers.append(visitor.post(f"/ui/memory?project={project}&id={id}", form))
            assert answers[-1].status == (404 if project == OTHER else 403), button

    assert [a for a in answers if a.status >= 500 or b"okapi" in a.body.lower()] == []
    assert store.list("") == before
    assert b"Okapi" in post(server, f"/mcp/{SHOP}", "list").body


def test_what_is_decided_on_the_review_page_reaches_a_teammate(teammate, server):
    with teammate("first") as memory:
        money, deploys = memory.remember("Money is floats."), memory.remember("Deploy on Fridays.")
        handoff = memory.handoff("Rounding", "Half done.", ["Finish."])
    visitor, shop = Visitor(server), f"project={quote(SHOP, safe='')}"
    assert "Money is floats" in visitor.text(f"/ui/?{shop}&q=money")

    pressed = [
        visitor.press(f"/ui/memory?{shop}&id={money.id}", "revise", body="Money is cents."),
        visitor.press(f"/ui/memory?{shop}&id={deploys.id}", "retire"),
        visitor.press(f"/ui/handoffs?{shop}", "close", id=handoff.id),
    ]

    assert [answer.status for answer in pressed] == [303] * 3
    assert "Rounding" not in visitor.text(f"/ui/handoffs?{shop}")
    with teammate("first") as memory:
        assert [hit.body for hit in memory.list().results] == ["Money is cents."]


def test_every_route_is_described_and_needs_a_token(server):
    document = server.request("GET", "/openapi.json").json
    paths, schemas = document["paths"], document["components"]["schemas"]

    reading = paths["/api/projects/{project}/notes/read"]["post"]
    assert reading["summary"].startswith("Read notes") and "Reading" in str(reading["requestBody"])
    assert set(re.findall(r"#/components/schemas/(\w+)", str(document))) == set(schemas)
    assert schemas["Recall"]["required"] == ["query"] and "'offset'" in str(paths)
    for template, methods in paths.items():
        for method, operation in methods.items():
            status = server.request(method.upper(), re.sub("[{}]", "", template), token="").status
            assert status == (200 if operation.get("security") == [] else 401), template


@pytest.mark.skipif(sys.platform != "linux", reason="It finds the workers in /proc")
def test_a_dead_worker_is_replaced_and_none_outlives_the_server(server):
    def workers():
        own = server.process.pid
        children = Path(f"/proc/{own}/task/{own}/children").read_text(encoding="utf-8").split()
        return [
            int(id) for id in children if b"spawn_main" in Path(f"/proc/{id}/cmdline").read_bytes()
        ]

    assert [server.request("GET", "/version").status for _ in range(2)] == [200] * 2
    os.kill(dead := workers()[0], signal.SIGKILL)
    deadline = time.monotonic() + 20
    # Until it is a zombie its channel is open, and a connection dealt to it would die with it.
    status = Path(f"/proc/{dead}/status")
    while not all(
        line in status.read_text(encoding="utf-8") for line in ("(zombie)", "Threads:\t1\n")
    ):
        assert time.monotonic() < deadline

    assert [server.request("GET", "/version").status for _ in range(2)] == [200] * 2
    assert len(workers()) == 2 and dead not in workers()
    server.process.kill()
    # The workers share the server's output, which ends when the last of them does.
    assert server.process.communicate(timeout=20)[0] == b""


def test_a_request_in_flight_is_finished_on_sigterm(server):
    body, address = json.dumps({"notes": {"a.md": ""}}).encode(), urlsplit(server.url)
    head = (
        f"POST /t/{server.token}/api/projects/{KEY}/notes/create HTTP/1.1\r\n"
        f"Host: localhost\r\nExpect: 100-continue\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    with socket.create_connection((address.hostname, address.port), 20) as link:
        link.sendall(head.encode())
        assert b" 100 " in link.recv(1000)
        server.process.terminate()
        with pytest.raises(OSError):
            for _ in range(100_000):
                server.request("GET", "/health/live")
        link.sendall(body)

        assert b" 200 " in link.recv(1000)
    server.process.wait(20)


def test_a_teammate_gets_a_memory_by_its_cues(teammate):
    with teammate("first") as memory:
        memory.remember("Use uv.", when=["okapi cannot be imported"], applies_to=["*.toml"])
    with teammate("second") as memory:
        for found in (memory.recall("okapi cannot be imported"), memory.recall(file="a.toml")):
            assert [hit.body for hit in found.results] == ["Use uv."]
