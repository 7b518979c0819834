"""A stand-in for an outside Hindsight server, on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote


class Hindsight(ThreadingHTTPServer):
    """Answers as Hindsight 1.1.0 was seen to. `mode` makes it misbehave."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.banks, self.requests, self.mode = {}, [], ""
        self.takes_slashes = False
        self.stopping = threading.Event()

    @property
    def texts(self):
        return [text for bank in self.banks.values() for text in bank.values()]

    def add(self, text, id=None):
        bank = self.banks.setdefault("team", {})
        bank[id or f"other-{len(bank)}"] = text

    def answer(self, method, bank, route, body):
        if "/" in bank and not self.takes_slashes:
            return 404, {"detail": "Not Found"}
        documents = self.banks.get(bank)
        if (method, route) == ("POST", "memories"):
            if any("poison" in item["content"] for item in body["items"]):
                return 422, {"detail": []}
            stored = {item["document_id"]: item["content"] for item in body["items"]}
            self.banks.setdefault(bank, {}).update(stored)
            return 200, {"success": True}
        if (method, route) == ("DELETE", "memories"):
            (documents or {}).clear()
            return 200, {"success": True}
        if method == "DELETE":
            gone = (documents or {}).pop(route.removeprefix("documents/"), None)
            return (200, {"success": True}) if gone else (404, {"detail": "Document not found"})
        if documents is None:
            return 404, {"detail": f"Bank '{bank}' not found"}
        if route == "memories/recall":
            return 200, {"results": []}
        items = [{"id": id, "document_id": id, "text": text} for id, text in documents.items()]
        return 200, {"items": items[::-1]}


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        server, data = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        server.requests.append((self.command, self.path, self.headers["Authorization"], data))
        if server.mode == "hung":
            server.stopping.wait(60)
        if server.mode in ("down", "hung"):
            return
        bank, _, route = self.path.partition("/v1/default/banks/")[2].partition("/")
        failures = {"locked": (401, {}), "elsewhere": (404, {"detail": "Not Found"})}
        status, reply = failures.get(server.mode) or server.answer(
            self.command, unquote(bank), route, json.loads(data or "{}")
        )
        status, reply = (200, "<html>") if server.mode == "html" else (status, json.dumps(reply))
        self.send_response(status)
        self.end_headers()
        try:
            while server.mode == "dripping" and not server.stopping.wait(0.05):
                self.wfile.write(b" ")
            self.wfile.write(reply.encode())
        except OSError:
            pass

    do_GET = do_POST = do_DELETE = respond

    def log_message(self, *_):
        pass


@contextmanager
def running_hindsight():
    with Hindsight() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.stopping.set()
        server.shutdown()
