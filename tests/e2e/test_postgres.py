"""PostgreSQL as a Store, beneath the team's tests, and shared by nodes that fail."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import count

import pytest
from e2e.cluster import PASSWORD, query, running_cluster
from server.test_team import *  # noqa: F403
from server.test_team import KEY, SHOP, granted
from serving import serving
from stores.test_contract import *  # noqa: F403

from pumice import PumiceError
from pumice.errors import Unavailable
from pumice.memory.recall import list_memories
from pumice.memory.remember import remember
from pumice.records.drafts import Draft
from pumice.server import tokens
from pumice.server.backends.selection import open_backend
from pumice.stores.feed import NOTHING
from pumice.stores.postgres import PostgresStore, Tree
from pumice.stores.postgres_pool import Pool
from pumice.stores.postgres_schema import MIGRATIONS, migrate
from pumice.stores.server import ServerStore

TOKEN = tokens.new_token("", (), read_only=False)[1]


@pytest.fixture(scope="module")
def cluster():
    with running_cluster() as running:
        yield running


@pytest.fixture
def database(cluster):
    return cluster.new_database()


@pytest.fixture(scope="module")
def shared_server(cluster, tmp_path_factory):
    url, home = cluster.new_database(), str(tmp_path_factory.mktemp("node"))
    with serving("--database", url, PUMICE_HOME=home) as running:
        yield running, url, map("project-{}".format, count())


@pytest.fixture(params=["postgres", "http"])
def store(request, shared_server):
    server, url, projects = shared_server
    with closing(Pool(url)) as pool:
        direct = PostgresStore(pool, next(projects), "", Tree())
        remote = ServerStore(server.url, server.token, next(projects))
        yield direct if request.param == "postgres" else remote


@pytest.fixture
def nodes(database, tmp_path):
    with ExitStack() as stack:
        yield lambda name: stack.enter_context(
            serving("--database", database, PUMICE_HOME=str(tmp_path / name))
        )


@pytest.fixture
def backends(database, tmp_path, monkeypatch):
    with ExitStack() as stack:
        pair = []
        for name in "ab":
            monkeypatch.setenv("PUMICE_HOME", str(tmp_path / name))
            pair.append(stack.enter_context(closing(open_backend(database))))
        yield pair


def together(work, items):
    with ThreadPoolExecutor(len(items)) as threads:
        return list(threads.map(work, items))


def wait_until(condition):
    end = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.02)


def test_first_starts_may_coincide_and_a_newer_schema_is_refused(database):
    together(lambda _: open_backend(database).close(), range(8))
    assert query(database, "SELECT count(*) FROM pumice_migrations") == [(len(MIGRATIONS),)]

    query(database, "INSERT INTO pumice_migrations VALUES (999)")

    with pytest.raises(Unavailable, match="Upgrade Pumice"):
        open_backend(database)


def test_no_error_shows_the_password(database, pumice):
    for url in (
        database + "-absent",
        database + "?no_such_option=1",
        database.replace("team:", "stranger:"),
        database.replace("postgresql", "mysql"),
        database.replace(PASSWORD, f"{PASSWORD}%zz"),
        database.replace(PASSWORD, f"x@{PASSWORD}"),
        database.replace(PASSWORD, f"{PASSWORD}/x"),
    ):
        assert PASSWORD not in pumice.refusal("token", "list", "--database", url)


def test_a_missing_driver_names_the_extra(database, pumice_process, tmp_path):
    (tmp_path / "psycopg.py").write_text("raise ModuleNotFoundError('psycopg')", encoding="utf-8")
    hiding = {"PYTHONPATH": str(tmp_path)}

    refusal = pumice_process.refusal("token", "list", "--database", database, env=hiding)

    assert "pumice[postgres]" in refusal


def test_the_feed_misses_nothing_under_concurrent_commits(database):
    with closing(Pool(database)) as pool, ThreadPoolExecutor(8) as threads:
        migrate(pool)

        def write(writer):
            store = PostgresStore(pool, KEY, "", Tree())
            for n in range(40):
                store.create({f"{writer}/{n}-{part}.md": b"x" for part in range(1 + writer * 3)})

        writers = [threads.submit(write, writer) for writer in range(8)]
        store, seen, steps, busy = PostgresStore(pool, KEY, "", Tree()), NOTHING, 0, True
        while busy:
            busy = not all(writer.done() for writer in writers)
            changes = store.changes(seen.cursor)
            seen, steps = seen.then(changes), steps + bool(changes.stamps and not changes.whole)

        assert steps > 1 and len(seen.stamps) == 40 * sum(1 + w * 3 for w in range(8))


def test_a_cursor_from_before_a_restore_gets_the_whole_listing(cluster, database):
    def written(url, path, cursor=""):
        with closing(open_backend(url)) as backend:
            backend.store(TOKEN, SHOP, write=True).create({path: b""})
            return backend.changes(TOKEN, SHOP, cursor)

    written(database, "early.md")
    restored = cluster.new_database(template=database.rpartition("/")[2])
    lost = written(database, "lost.md")

    assert set(lost.then(written(restored, "late.md", lost.cursor)).stamps) == {
        "early.md",
        "late.md",
    }


def test_writers_take_turns_across_nodes_and_are_recorded(backends, database):
    def retain(backend):
        backend.write(TOKEN, SHOP, lambda space: remember(space, [Draft("Money is cents.")]))

    together(retain, backends * 10)

    assert query(database, "SELECT writer FROM pumice_notes") == [(TOKEN.id,)]
    assert [len(b.read(TOKEN, SHOP, list_memories).results) for b in backends] == [1, 1]


def test_quotes_reach_every_node_and_are_not_passed_off_as_checked(backends):
    draft = Draft("Money is cents.", evidence=[("money.py", "amount * 100")])
    backends[0].write(TOKEN, SHOP, lambda space: remember(space, [draft]))

    [hit] = backends[1].read(TOKEN, SHOP, list_memories).results

    assert (hit.freshness, hit.evidence[0].quote) == ("unchecked", "amount * 100")


def test_an_unchanged_project_costs_one_query(backends, monkeypatch):
    backend, asked, rows = backends[0], [], Pool.rows
    backend.write(TOKEN, SHOP, lambda space: remember(space, [Draft("Money is cents.")]))
    backend.read(TOKEN, SHOP, list_memories)
    monkeypatch.setattr(Pool, "rows", lambda *given: asked.append(rows(*given)) or asked[-1])

    assert len(backend.read(TOKEN, SHOP, list_memories).results) == 1
    assert [len(answer) for answer in asked] == [1]


def test_a_writer_that_lost_its_lock_cannot_go_on(backends, cluster):
    with pytest.raises(Unavailable), backends[0].writing(TOKEN, SHOP) as store:
        cluster.crash()
        cluster.start()
        store.create({"a.md": b""})

    assert [backend.store(TOKEN, SHOP).list("") for backend in backends] == [{}, {}]


def test_a_revoked_token_fails_at_once_on_every_node(nodes, backends):
    pair, secret = [nodes("a"), nodes("b")], granted(backends[0].registry)

    def statuses():
        return [node.request("GET", "/api/projects", token=secret).status for node in pair]

    assert statuses() == [200, 200]
    tokens.revoke(backends[0].registry, secret)
    assert statuses() == [401, 401]


def test_no_acknowledged_write_is_lost_with_a_node_or_the_database(nodes, cluster):
    pair, acknowledged, over = [nodes("a"), nodes("b")], {}, threading.Event()
    token = pair[0].token

    def write(writer):
        for n in count():
            notes = {f"{writer}/{n}-{part}.md": b"%d %d" % (writer, n) for part in "ab"}
            try:
                ServerStore(pair[n % 2].url, token, KEY).create(notes)
                acknowledged.update(notes)
            except PumiceError:
                over.wait(0.02)
            if over.is_set():
                return

    def progress():
        goal = len(acknowledged) + 100
        wait_until(lambda: len(acknowledged) >= goal)

    follower = ServerStore(pair[1].url, token, KEY)
    with ThreadPoolExecutor(6) as threads:
        writers = [threads.submit(write, writer) for writer in range(6)]
        try:
            progress()
            follower.list("")
            pair[0].process.kill()
            progress()
            cluster.crash()
            assert pair[1].request("GET", "/health/ready").status == 503
            cluster.start()
            progress()
            follower.list("")
            pair[0] = nodes("a")
            progress()
        finally:
            over.set()
    assert [writer.result() for writer in writers] == [None] * 6

    store = ServerStore(pair[0].url, token, KEY)
    listing = store.list("")
    store.read_ahead(acknowledged)
    assert {path: store.read(path) for path in acknowledged} == acknowledged
    assert listing == follower.list("")
    assert all(f"{path[:-4]}{part}.md" in listing for path in listing for part in "ab")
