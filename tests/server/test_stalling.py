"""Clients that never finish their headers."""

import socket
import sys
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

import pytest
from serving import serving

BEGUN = b"GET /health HTTP/1.1\r\nHost: localhost\r\n"


@pytest.fixture
def serve(tmp_path):
    """Return a way to start a server after running some code in each of its processes."""

    def start(code, *arguments):
        (tmp_path / "sitecustomize.py").write_text(code, encoding="utf-8")
        return serving(*arguments, PYTHONPATH=str(tmp_path))

    return start


def connect(server):
    return socket.create_connection(("127.0.0.1", urlsplit(server.url).port), 30)


def deadline_of(seconds):
    module = "pumice.server.http.stalled_clients"
    return f"import {module}\n{module}.MAX_HEADER_SECONDS = {seconds}\n"


@pytest.mark.parametrize(
    ("opening", "drip"), [(b"", b""), (BEGUN, b""), (BEGUN, b"x"), (BEGUN + b"\r\n" + BEGUN, b"x")]
)
def test_a_client_that_stalls_or_drips_is_cut_off(serve, opening, drip):
    with serve(deadline_of(0.5)) as server, connect(server) as client:
        client.sendall(opening)
        client.settimeout(0.05)
        with suppress(ConnectionError):
            for _ in range(400):
                client.sendall(drip)
                with suppress(TimeoutError):
                    if not client.recv(1000):
                        return
            pytest.fail("The connection is still open")


@pytest.mark.skipif(sys.platform != "linux", reason="Several workers need Linux")
@pytest.mark.parametrize("workers", ["1", "2"])
def test_more_stalled_clients_than_open_files_keep_nobody_out(serve, workers):
    few_files = "import resource\nresource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))\n"
    with serve(few_files + deadline_of(600), "--workers", workers) as server, ExitStack() as held:
        for _ in range(300):
            held.enter_context(connect(server)).sendall(BEGUN)

        assert server.request("GET", "/health").status == 200
