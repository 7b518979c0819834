"""A stand-in for Obsidian's Local REST API over a folder, with each version's traps."""

import contextlib
import datetime
import functools
import hashlib
import ipaddress
import json
import socketserver
import ssl
import threading
import time
from http.server import BaseHTTPRequestHandler
from urllib.parse import unquote

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from pumice.stores.obsidian import ObsidianStore

VERSIONS = ["3.6.2", "4.1.7", "5.5.2"]
NAME = "Obsidian Local REST API"
AUTHORITY = f"{NAME} CA"
KEY = "0123456789abcdef" * 4


@functools.cache
def _key(holder):
    return rsa.generate_private_key(65537, 2048)


def _certificate(holder, issuer, days_left, extensions):
    subject, signer = (
        x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)]) for name in (holder, issuer)
    )
    now = datetime.datetime.now(datetime.UTC)
    builder = (
        x509.CertificateBuilder(
            signer, subject, _key(holder).public_key(), x509.random_serial_number()
        )
        .not_valid_before(now - datetime.timedelta(2))
        .not_valid_after(now + datetime.timedelta(days_left))
    )
    for extension in extensions:
        builder = builder.add_extension(extension, isinstance(extension, x509.BasicConstraints))
    return builder.sign(_key(issuer), hashes.SHA256()).public_bytes(serialization.Encoding.PEM)


def credentials(days_left=365, *, holder=NAME, authority=None, host=None):
    """Return, as PEM, the certificate that the plugin offers, and the chain and key that it serves.

    Without an authority's name, one self-signed certificate is both, as up to 5.1.0.
    """
    name = x509.DNSName(host) if host else x509.IPAddress(ipaddress.ip_address("127.0.0.1"))
    extensions = [x509.BasicConstraints(not authority, None), x509.SubjectAlternativeName([name])]
    offered = chain = _certificate(holder, authority or holder, days_left, extensions)
    if authority:
        offered = _certificate(authority, authority, 3650, [x509.BasicConstraints(True, None)])
        chain += offered
    private = _key(holder).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return offered, chain + private


class ObsidianServer(socketserver.ThreadingTCPServer):
    """Serves `vault` on loopback inside a `with` block. Its certificate is saved beside it.

    `requests` lists (method, target). Set `hang`, `drip` ("head" or "body") or `canned` (a raw
    reply) to misbehave, and `before` to a function of (method, target) to act between requests.
    A search waits for each path in `unindexed`, and `texts_read` counts the notes that it loads.
    """

    def __init__(self, vault, version="5.5.2", *, tls=False, days_left=365):
        super().__init__(("127.0.0.1", 0), _Handler)
        vault.mkdir(parents=True, exist_ok=True)
        self.vault, self.version, self.key, self.days_left = vault, version, KEY, days_left
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_address[1]}"
        self.requests = []
        self.hang = self.drip = self.canned = self.before = self._frozen = self._tls = None
        self.stopping = threading.Event()
        self.certificate, self.is_self_signed = "", False
        self.unindexed, self.texts_read = set(), 0
        if tls:
            file = vault.with_name(f"{vault.name}.crt")
            file.write_bytes(self.present(authority=AUTHORITY if self.since(5, 2) else None))
            self.certificate = str(file)

    def present(self, **shape):
        """Serve a new certificate from now on, and return the one that goes with it for clients."""
        offered, served = credentials(self.days_left, **shape)
        self.is_self_signed = not shape.get("authority")
        file = self.vault.with_name(f"{self.vault.name}.pem")
        file.write_bytes(served)
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.load_cert_chain(file)
        return offered

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self.shutdown()
        self.server_close()

    def store(self, root="Pumice"):
        return ObsidianStore(self.url, KEY, root, self.certificate)

    def lag(self):
        """Keep the index as it is now, until `catch_up`."""
        self._frozen = self.index()

    def catch_up(self):
        self._frozen = None

    def since(self, *version):
        return tuple(map(int, self.version.split("."))) >= version

    def index(self):
        if self._frozen is not None:
            return self._frozen
        files = {file.relative_to(self.vault).as_posix(): file for file in self.vault.rglob("*")}
        return {p: _note(p, f) for p, f in files.items() if f.is_file() and "/." not in f"/{p}"}

    def finish_request(self, request, address):
        if self.hang:
            self.stopping.wait()
            return
        request.settimeout(10)
        with contextlib.suppress(OSError):
            link = self._tls.wrap_socket(request, server_side=True) if self._tls else request
            with link:
                super().finish_request(link, address)


def _note(path, file):
    status = file.stat()
    stat = {"mtime": status.st_mtime_ns // 10**6, "ctime": status.st_ino, "size": status.st_size}
    content = file.read_bytes().decode("utf-8-sig", "replace")
    return {"path": path, "stat": stat, "content": content}


def _evaluate(rule, note):
    """The part of JsonLogic that the store uses."""
    if isinstance(rule, list):
        return [_evaluate(item, note) for item in rule]
    if not isinstance(rule, dict):
        return rule
    match next(iter(rule.items())):
        case "var", name:
            return functools.reduce(dict.get, name.split("."), note)
        case "if", [test, then, otherwise]:
            return _evaluate(then if _evaluate(test, note) else otherwise, note)
        case "and", tests:
            return all(_evaluate(test, note) for test in tests)
        case "in", [item, items]:
            return _evaluate(item, note) in items
        case "===", [left, right]:
            return _evaluate(left, note) == _evaluate(right, note)
        case "<=", [left, right]:
            return _evaluate(left, note) <= _evaluate(right, note)
        case "substr", [text, start, length]:
            units = _evaluate(text, note).encode("utf-16-le")[2 * start : 2 * (start + length)]
            return units.decode("utf-16-le", "surrogatepass")
    raise ValueError(rule)


def _tag(data):
    return f'"{hashlib.sha256(data).hexdigest()[:6]}"'


def _refusal(code):
    return code // 100, {"message": "Refused", "errorCode": code}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def _serve(self):
        server = self.server
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        server.requests.append((self.command, self.path))
        if server.before:
            server.before(self.command, self.path)
        reply = server.canned or self._reply(*self._route())
        at_once = {"head": 0, "body": reply.find(b"\r\n\r\n") + 4}.get(server.drip, len(reply))
        self.wfile.write(reply[:at_once])
        for byte in reply[at_once:]:
            if server.stopping.wait(0.05):
                return
            self.wfile.write(bytes([byte]))

    do_GET = do_PUT = do_POST = do_DELETE = do_MOVE = _serve

    def _reply(self, status, body):
        kind = "text/markdown" if isinstance(body, bytes) else "application/json"
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        tag = _tag(data) if self.server.since(5, 2) else f"W/{_tag(data)}"
        head = (
            f"HTTP/1.1 {status} -\r\nDate: {self.date_time_string(time.time())}\r\n"
            f"Content-Type: {kind}; charset=utf-8\r\nContent-Length: {len(data)}\r\n"
            f"ETag: {tag}\r\nConnection: close\r\n\r\n"
        )
        return head.encode() + data

    def _route(self):
        server = self.server
        path, _, self.query = self.path.partition("?")
        authenticated = self.headers["Authorization"] == f"Bearer {server.key}"
        if path == "/":
            versions = {"self": server.version, "obsidian": "1.13.1"}
            about = {"status": "OK", "service": "Obsidian Local REST API", "versions": versions}
            if authenticated:
                about["certificateInfo"] = {
                    "validityDays": server.days_left - 0.01,
                    "regenerateRecommended": server.since(5, 2) and server.is_self_signed,
                }
            return 200, about | {"authenticated": authenticated}
        if not authenticated:
            return _refusal(40101)
        if (self.command, path) == ("POST", "/search/"):
            return self._search()
        if not path.startswith("/vault/") or (server.since(5) and "%2F" in path.upper()):
            return _refusal(40400)
        name = path.removeprefix("/vault/")
        name = unquote(name) if server.since(3, 0, 4) else name
        if ".." in name.split("/") or name.startswith("/"):
            return _refusal(40021)
        if not name or name.endswith("/"):
            return self._level(name) if self.command == "GET" else _refusal(40510)
        file = server.vault / name
        if self.command == "PUT":
            return self._put(name, file)
        if not file.is_file():
            return _refusal(40400)
        if self.command == "GET":
            return 200, file.read_bytes()
        if self.command == "DELETE":
            return self._delete(file)
        if self.command == "MOVE" and server.since(4, 1) and name in server.index():
            return self._move(file)
        return _refusal(40400)

    def _search(self):
        if self.headers["Content-Type"] != "application/vnd.olrapi.jsonlogic+json":
            return _refusal(40012)
        rule = json.loads(self.body)
        notes = [note for path, note in self.server.index().items() if path.endswith(".md")]
        if self.server.since(3, 4, 3):
            self.server.stopping.wait(5 * len(self.server.unindexed))
        if b'"content"' in self.body or not self.server.since(5, 1):
            self.server.texts_read += len(notes)
        rows = [{"filename": note["path"], "result": _evaluate(rule, note)} for note in notes]
        return 200, [row for row in rows if row["result"]]

    def _level(self, folder):
        inside = (path[len(folder) :] for path in self.server.index() if path.startswith(folder))
        names = sorted({"".join(path.partition("/")[:2]) for path in inside})
        return (200, {"files": names}) if names else _refusal(40400)

    def _put(self, name, file):
        reserved = {"heading", "block", "frontmatter"} & set(name.split("/"))
        if reserved and self.server.since(3, 6) and not file.exists():
            return _refusal(40400)
        current = _tag(file.read_bytes()) if file.is_file() else None
        if self.server.since(5, 2) and (
            self.headers.get("If-Match", current) != current
            or (self.headers["If-None-Match"] == "*" and current)
        ):
            return _refusal(41200)
        kind, data = self.headers["Content-Type"], self.body
        if not kind:
            data = b"{}"
        elif kind.startswith("text/"):
            data = data.decode("utf-8-sig", "replace").encode()
        elif "json" in kind:
            data = json.dumps(json.loads(data)).encode()
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)
        except OSError:
            return _refusal(50020)
        return 204, b""

    def _delete(self, file):
        if self.server.since(5) and self.query != "permanent=true":
            (self.server.vault / ".trash").mkdir(exist_ok=True)
            file.replace(self.server.vault / ".trash" / file.name)
        else:
            file.unlink()
        return 204, b""

    def _move(self, file):
        name = unquote(self.headers.get("Destination", ""))
        if not name or name.startswith("/") or ".." in name.split("/"):
            return _refusal(40022)
        target = self.server.vault / name
        if target.exists() and self.headers["Allow-Overwrite"] != "true":
            return _refusal(40920)
        target.parent.mkdir(parents=True, exist_ok=True)
        file.replace(target)
        return 204, b""
