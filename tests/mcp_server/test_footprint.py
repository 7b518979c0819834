"""A server that runs for days does not keep what its calls leave behind."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from support import PUMICE

from pumice import Memory


@pytest.mark.skipif(sys.platform != "linux", reason="It reads the size from /proc")
def test_the_server_does_not_grow_with_its_recalls(shop):
    Memory(shop.root).remember_many({"text": f"Service {n} has port {n}."} for n in range(400))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([*PUMICE, "mcp"], cwd=shop.root, **pipes) as server:

        def send(method, **message):
            message |= {"jsonrpc": "2.0", "method": method}
            print(json.dumps(message), file=server.stdin, flush=True)

        def pages_after(recalls):
            for _ in range(recalls):
                send("tools/call", id=1, params={"name": "recall", "arguments": {"query": "port"}})
                assert "Service" in server.stdout.readline()
            return int(Path(f"/proc/{server.pid}/statm").read_bytes().split()[1])

        hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
        send("initialize", id=0, params=hello | {"clientInfo": {"name": "script", "version": "1"}})
        server.stdout.readline()
        send("notifications/initialized")

        warm = pages_after(100)
        assert pages_after(500) < 1.2 * warm
