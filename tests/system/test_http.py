import asyncio
import socket
import threading
from pathlib import Path

import pytest
from obsidian_server import AUTHORITY, ObsidianServer, credentials

from pumice.errors import Unavailable
from pumice.system.http import Remote, ReplyTooLarge, deadline


@pytest.fixture(params=[False, True], ids=["http", "https"])
def server(request, tmp_path):
    with ObsidianServer(tmp_path / "vault", "5.1.0", tls=request.param) as server:
        yield server


def ask(url, certificate="", **options):
    return Remote(url, certificate=str(certificate), hint="Start it.").request(
        "GET", "/", **options
    )


@pytest.mark.parametrize("fault", [("hang", True), ("drip", "head"), ("drip", "body")])
def test_a_slow_server_is_given_up_on_and_asked_again_later(server, fault):
    remote = Remote(server.url, certificate=server.certificate, hint="Start it.")
    setattr(server, *fault)
    with deadline(0.2), deadline(60), pytest.raises(Unavailable, match="in time"):
        remote.request("GET", "/")
    server.hang = server.drip = None

    assert remote.request("GET", "/").status == 200


def test_a_call_has_a_limit_of_its_own(server, monkeypatch):
    monkeypatch.setattr("pumice.system.http.CALL_SECONDS", 0.2)
    server.drip = "body"
    with pytest.raises(Unavailable, match="in time"):
        ask(server.url, server.certificate)


def test_a_slow_name_look_up_is_given_up_on_and_cannot_delay_the_exit(monkeypatch):
    released, daemons = threading.Event(), []

    def look_up(*_, **__):
        daemons.append(threading.current_thread().daemon)
        released.wait(10)
        return []

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    with deadline(0.5), pytest.raises(Unavailable, match="in time"):
        ask("https://vault.invalid")
    released.set()

    assert daemons == [True]


def test_calls_work_inside_and_beside_an_event_loop_and_ignore_proxies(server, monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy"):
        monkeypatch.setenv(name, server.url)
    url = server.url.replace("127.0.0.1", "localhost")

    async def both():
        return ask(url, server.certificate), await asyncio.to_thread(ask, url, server.certificate)

    assert [reply.status for reply in asyncio.run(both())] == [200, 200]
    assert server.requests == [("GET", "/")] * 2


def test_a_reply_is_bounded(server):
    server.canned = b"HTTP/1.1 200 -\r\nTransfer-Encoding: chunked\r\n\r\n5\r\n12345\r\n0\r\n\r\n"

    assert ask(server.url, server.certificate, limit=5).body == b"12345"
    with pytest.raises(ReplyTooLarge):
        ask(server.url, server.certificate, limit=4)


def test_only_the_pinned_certificate_is_trusted(tmp_path):
    other, junk, saved = tmp_path / "other.crt", tmp_path / "junk.crt", tmp_path / "saved.crt"
    other.write_bytes(credentials(holder="Another")[0])
    junk.write_bytes(b"<html>")
    with ObsidianServer(tmp_path / "vault", tls=True) as server:
        for certificate in ("", other, junk, tmp_path / "absent.crt"):
            with pytest.raises(Unavailable, match="--certificate"):
                ask(server.url, certificate)
        assert server.requests == []

        pem = Path(server.certificate).read_bytes()
        saved.write_bytes(b"\xef\xbb\xbf" + pem.replace(b"\n", b"\r\n"))
        assert ask(server.url, saved).status == 200


def test_an_authority_vouches_only_for_the_host_that_it_names(tmp_path):
    with ObsidianServer(tmp_path / "vault", tls=True) as server:
        url = server.url.replace("127.0.0.1", "localhost")
        for host in ("wiki.example.com", None):
            server.present(authority=AUTHORITY, host=host)
            with pytest.raises(Unavailable, match="another host"):
                ask(url, server.certificate)
        assert server.requests == []

        server.present(authority=AUTHORITY, host="localhost")
        assert ask(url, server.certificate).status == 200


def test_an_issued_certificate_can_itself_be_pinned(tmp_path):
    with ObsidianServer(tmp_path / "vault", tls=True) as server:
        server.present(authority=AUTHORITY, host="wiki.example.com")

        assert ask(server.url, tmp_path / "vault.pem").status == 200


def test_an_expired_certificate_is_refused_though_pinned(tmp_path):
    server = ObsidianServer(tmp_path / "vault", tls=True, days_left=-1)
    with server, pytest.raises(Unavailable, match="expired"):
        ask(server.url, server.certificate)


@pytest.mark.parametrize(
    "url",
    ["", "ftp://a.invalid", "https://", "https://[", "https://a.invalid:x", "https://a b.invalid",
     "https://me:secret@a.invalid", "https://a.invalid/?key=secret", "http://a.invalid"],
)  # fmt: skip
def test_an_unfit_address_is_refused_before_any_connection(url, monkeypatch):
    monkeypatch.delattr(socket, "getaddrinfo")
    with pytest.raises(Unavailable, match="https://") as caught:
        ask(url)

    assert "secret" not in str(caught.value)
