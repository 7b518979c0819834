"""A real `pumice serve` on loopback."""

import http.client
import json
import os
import subprocess
import sys
from contextlib import closing, contextmanager
from typing import NamedTuple
from urllib.parse import urlsplit


class Answer(NamedTuple):
    status: int
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Server(NamedTuple):
    url: str
    token: str
    process: subprocess.Popen

    def request(self, method, path, body=None, token=None, **headers):
        """Send the server's first token unless another is given; "" sends none."""
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        if token := self.token if token is None else token:
            headers["Authorization"] = f"Bearer {token}"
        if isinstance(body, dict | list):
            body, headers["Content-Type"] = json.dumps(body), "application/json"
        with closing(http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=60)) as client:
            client.request(method, path, body, headers)
            reply = client.getresponse()
            return Answer(reply.status, {k.lower(): v for k, v in reply.getheaders()}, reply.read())


@contextmanager
def serving(*arguments, log=subprocess.DEVNULL, **environment):
    command = [sys.executable, "-m", "pumice", "serve", "--port", "0", "--json"]
    # One process starts sooner. A later --workers overrides it.
    command += ["--workers", "1", *arguments]
    options = {"stdout": subprocess.PIPE, "stderr": log, "env": os.environ | environment}
    with subprocess.Popen(command, **options) as process:
        try:
            started = json.loads(process.stdout.readline())
            yield Server(started["url"], started["token"], process)
        finally:
            process.terminate()
            try:
                process.wait(20)
            finally:
                process.kill()
