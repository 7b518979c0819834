import socket
import sys
from urllib.parse import urlsplit

import pytest
from memory_support import holders
from serving import serving

from pumice.errors import InvalidInput
from pumice.server.http.workers import worker_count


@pytest.fixture
def server(tmp_path):
    with open(tmp_path / "log", "wb") as log, serving(log=log) as running:
        yield running


def test_only_health_answers_without_a_token(server):
    assert server.request("GET", "/health", token="").json["status"] == "healthy"
    for path in ("/", "/version", "/openapi.json", "/mcp", "/ui/", "/v1/default/banks", "/t//x"):
        assert server.request("GET", path, token="").status == 401
        assert server.request("GET", path, token="pumice_wrong").status == 401


def test_the_first_token_is_printed_once_stored_hashed_and_never_logged(home, tmp_path):
    with open(tmp_path / "log", "wb") as log, serving(log=log) as server:
        assert server.request("GET", f"/t/{server.token}/nowhere", token="").status == 404
        server.request("GET", f"/mistyped/{server.token}/x", token="")
    with serving() as again:
        assert again.token is None

    assert "GET /nowhere 404" in (tmp_path / "log").read_text(encoding="utf-8")
    assert holders(tmp_path, server.token.removeprefix("pumice_")) == []


def test_a_revoked_token_stops_working_at_once(server, pumice):
    made = pumice.json("token", "create", "--project", "shop", "--read-only")
    assert server.request("GET", "/nowhere", token=made["token"]).status == 404
    assert made["id"] in [token["id"] for token in pumice.json("token", "list")["tokens"]]

    pumice.json("token", "revoke", made["id"][:8])

    assert server.request("GET", "/nowhere", token=made["token"]).status == 401


def test_foreign_hosts_and_origins_are_refused(server):
    assert server.request("GET", "/nowhere", Host="elsewhere.example").status == 403
    for origin in ("http://elsewhere.example", "null", "http://127.0.0.1:1"):
        assert server.request("GET", "/nowhere", Origin=origin).status == 403
    assert server.request("GET", "/nowhere", Origin=server.url).status == 404


def test_size_and_rate_are_refused_with_their_limits():
    with serving("--rate", "2", "--allow-host", "https://Team.example:8443/") as server:
        large = server.request("POST", "/x", Content_Length="999999999", Host="team.example")
        answers = [server.request("GET", "/x") for _ in range(40)]

    assert (large.status, "8 MiB" in large.json["detail"]) == (413, True)
    assert {answer.status for answer in answers} == {404, 429}
    assert server.process.returncode == 0 or sys.platform == "win32"


@pytest.mark.parametrize(("path", "status"), [("/x", 401), ("/health", 200), ("/t/{}/x", 413)])
def test_an_endless_body_is_answered_and_cut_off(server, tmp_path, path, status):
    head = f"GET {path.format(server.token)} HTTP/1.1\r\nHost: localhost\r\n"
    chunk, address = b"10000\r\n" + b"x" * 0x10000 + b"\r\n", urlsplit(server.url)
    with socket.create_connection((address.hostname, address.port), 20) as link:
        link.sendall(f"{head}Transfer-Encoding: chunked\r\n\r\n".encode())
        with pytest.raises(ConnectionError):
            for _ in range(2000):
                link.sendall(chunk)

    server.request("GET", "/health/live")
    assert f" {status} " in (tmp_path / "log").read_text(encoding="utf-8").splitlines()[0]


def test_a_body_of_countless_values_is_refused_but_a_text_of_punctuation_is_not(server):
    for tiny in ({}, [[[]]], "", 0):
        refusal = server.request("POST", "/x", [tiny] * 210_000)
        assert (refusal.status, "200,000" in refusal.json["detail"]) == (413, True)

    assert server.request("POST", "/x", ["\\", '[{",\\' * 210_000]).status == 404


def test_several_workers_are_refused_where_they_cannot_be_had(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        assert worker_count(None) == worker_count(1) == 1
        with pytest.raises(InvalidInput):
            worker_count(2)


def test_a_busy_port_is_one_clear_line(server, pumice):
    outcome = pumice("serve", "--port", server.url.rpartition(":")[2])

    assert outcome.status == 1 and "--port" in outcome.err and "(" not in outcome.err
