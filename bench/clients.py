"""Clients with no work of their own, so that the time measured is the server's."""

import http.client
import json
import os
import subprocess
from contextlib import contextmanager
from itertools import count
from urllib.parse import urlsplit

from harness import PUMICE


class McpClient:
    """Talks to a process that was started with text pipes."""

    def __init__(self, server):
        self.server, self._ids = server, count()
        client = {"name": "bench", "version": "1"}
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        self.request("initialize", hello)
        self._send(method="notifications/initialized")

    def request(self, method, params):
        number = next(self._ids)
        self._send(id=number, method=method, params=params)
        replies = (r for r in map(json.loads, self.server.stdout) if r.get("id") == number)
        return result_of(next(replies, {"error": "the server stopped"}), params)

    def _send(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.server.stdin, flush=True)


class HttpClient:
    """One kept-alive connection."""

    def __init__(self, url, headers=()):
        self._base = urlsplit(url)
        self._headers = {"Content-Type": "application/json", **dict(headers)}
        self._connection = http.client.HTTPConnection(self._base.netloc, timeout=300)

    def fetch(self, method, route, body=None):
        path = f"{self._base.path.rstrip('/')}/{route}"
        self._connection.request(method, path, body and json.dumps(body).encode(), self._headers)
        reply = self._connection.getresponse()
        data = reply.read()
        if reply.status != 200:
            raise http.client.HTTPException(f"{route} answered {reply.status}: {data[:200]}")
        return data

    def close(self):
        self._connection.close()


def result_of(reply, asked):
    if "error" in reply or reply["result"].get("isError"):
        raise RuntimeError(f"{asked} failed: {reply}")
    return reply["result"]


@contextmanager
def pumice_server(home, *options):
    """Yield the server's URL, a token and the process."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("PUMICE")}
    piped = {"env": inherited | {"PUMICE_HOME": str(home)}, "stdout": subprocess.PIPE}
    made = subprocess.run([PUMICE, "token", "create", "--json"], check=True, **piped)
    command = [PUMICE, "serve", "--port", "0", "--rate", "100000", "--json", *options]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, **piped) as process:
        try:
            url = json.loads(process.stdout.readline())["url"]
            yield url, json.loads(made.stdout)["token"], process
        finally:
            process.terminate()
