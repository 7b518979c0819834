"""The sockets beneath `http`. Every wait gets only the time that is left of the whole call."""

import io
import ipaddress
import re
import socket
import ssl
import threading
import time
from base64 import b64decode
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from http.client import HTTPConnection, HTTPException, IncompleteRead
from typing import Any
from urllib.parse import quote, urlsplit

from pumice.errors import TimedOut, Unavailable

_CERTIFICATE_HINT = (
    "Save the server's current certificate, then run `pumice connect` with --certificate FILE."
)
_MAX_HEADER_BYTES = _MAX_CERTIFICATE_BYTES = 256 * 1024


class Endpoint:
    """A checked address, with the means to recognise its server."""

    def __init__(self, url: str, certificate: str, hint: str, alias: str = "") -> None:
        try:
            parts = urlsplit(url.strip())
            self._host = (parts.hostname or "").encode("idna").decode()
            self._port = parts.port or (443 if parts.scheme == "https" else 80)
            self._base = quote(parts.path.rstrip("/"), safe="/%")
            usable = parts.scheme in ("http", "https") and re.fullmatch(r"[\w.:%-]+", self._host)
        except ValueError:
            usable = False
        if not usable or "@" in parts.netloc or parts.query or parts.fragment:
            # The text is not repeated, as it may hold a password.
            raise Unavailable(
                "The server's address is not a plain URL",
                hint="Give it as https://HOST:PORT, with no password or query.",
            )
        self.name = f"{parts.scheme}://{parts.netloc}"
        self._alias = alias
        self._hint = hint
        self._pinned = b""
        self._tls: ssl.SSLContext | None = None
        if parts.scheme == "https" and certificate:
            self._pinned, self._tls = _pin(certificate)
        elif parts.scheme == "https":
            self._tls = ssl.create_default_context()
        elif not any(address.is_loopback for address in _literal(self._host)):
            raise Unavailable(
                f"{self.name} is not encrypted, and is not on this machine",
                hint="Use the server's https:// address.",
            )

    def exchange(
        self,
        method: str,
        target: str,
        headers: Mapping[str, str],
        body: bytes | None,
        most: int,
        end: float,
    ) -> tuple[int, dict[str, str], bytes]:
        """Return the status, headers and at most `most` bytes, by the monotonic time `end`."""
        try:
            with self._link(end) as link:
                http = HTTPConnection(self._host, self._port)
                http.default_port = 443 if self._tls else 80
                http.sock = _TimedSocket(link, end, 2 * most + _MAX_HEADER_BYTES)
                http.request(method, self._base + target, body, {**headers, "Connection": "close"})
                with http.getresponse() as response:
                    data = response.read(most)
                    if response.length and len(data) < most:
                        raise IncompleteRead(b"")
                    received = {name.lower(): value for name, value in response.getheaders()}
                    return response.status, received, data
        except ssl.SSLCertVerificationError as error:
            raise self._untrusted(error.verify_message) from None
        except TimeoutError:
            raise TimedOut(f"{self.name} did not answer in time", hint=self._hint) from None
        except ssl.SSLError as error:
            if error.reason in ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE"):
                hint = "Use http:// if it is on this machine, or else the address of its TLS proxy."
                raise Unavailable(f"{self.name} does not speak HTTPS", hint=hint) from None
            problem = f"did not keep up an encrypted connection ({error.reason})"
        except HTTPException, ValueError:
            # Their messages quote the server's reply, which may hold the key.
            problem = "did not send a whole HTTP reply"
        except OSError as error:
            problem = f"cannot be reached ({error.strerror})"
        raise Unavailable(f"{self.name} {problem}", hint=self._hint)

    @contextmanager
    def _link(self, end: float) -> Iterator[socket.socket]:
        """Connect, and with TLS make sure that the server is the one that was meant."""
        with self._connect(end) as plain:
            if not self._tls:
                yield plain
                return
            # The timeout covers the handshake as a whole.
            plain.settimeout(_left(end))
            with self._tls.wrap_socket(plain, server_hostname=self._host) as encrypted:
                if self._pinned and not self._is_meant(encrypted):
                    raise self._untrusted("it was issued for another host")
                yield encrypted

    def _is_meant(self, link: ssl.SSLSocket) -> bool:
        """Tell whether the server shows the given certificate, or one issued by it to this host."""
        fields: Mapping[str, Any] = link.getpeercert() or {}
        return link.getpeercert(binary_form=True) == self._pinned or any(
            kind in ("DNS", "IP Address") and name.lower() in (self._host, self._alias or None)
            for kind, name in fields.get("subjectAltName", ())
        )

    def _untrusted(self, reason: str) -> Unavailable:
        return Unavailable(
            f"The certificate of {self.name} is not trusted: {reason.rstrip('.')}",
            hint=_CERTIFICATE_HINT,
        )

    def _connect(self, end: float) -> socket.socket:
        addresses = [str(address) for address in _literal(self._host)] or _resolve(self._host, end)
        failures = []
        for tried, address in enumerate(addresses):
            # An address that drops packets must leave time for the next.
            share = _left(end) / min(2, len(addresses) - tried)
            try:
                link = socket.create_connection((address, self._port), share)
            except OSError as error:
                failures.append(error)
            else:
                with suppress(OSError):
                    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                return link
        raise failures[0]


class _TimedSocket(io.RawIOBase):
    """What http.client needs of a socket, with one deadline and one allowance of bytes."""

    def __init__(self, link: socket.socket, end: float, allowance: int) -> None:
        self._link = link
        self._end = end
        self._allowance = allowance

    def sendall(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            self._link.settimeout(_left(self._end))
            rest = rest[self._link.send(rest) :]

    def makefile(self, mode: str) -> io.BufferedReader:
        # http.client closes its socket before the body is read, so the reader is a second one.
        return io.BufferedReader(_TimedSocket(self._link, self._end, self._allowance))

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._link.settimeout(_left(self._end))
        count = self._link.recv_into(buffer)
        self._allowance -= count
        if self._allowance < 0:
            raise HTTPException
        return count


def _left(end: float) -> float:
    seconds = end - time.monotonic()
    if seconds <= 0:
        raise TimeoutError
    return seconds


def _literal(host: str) -> list[ipaddress.IPv4Address | ipaddress.IPv6Address]:
    """Return the addresses that a host stands for without asking anyone."""
    names = ("127.0.0.1", "::1") if host == "localhost" else (host,)
    try:
        return [ipaddress.ip_address(name) for name in names]
    except ValueError:
        return []


def _resolve(host: str, end: float) -> list[str]:
    addresses: list[str] = []

    def look_up() -> None:
        with suppress(OSError):
            found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
            addresses.extend([str(entry[4][0]) for entry in found])

    # A look-up cannot be interrupted, and a daemon thread does not hold up the exit.
    thread = threading.Thread(target=look_up, daemon=True)
    thread.start()
    thread.join(_left(end))
    if thread.is_alive():
        raise TimeoutError
    if not addresses:
        raise OSError(0, "its name is unknown")
    return addresses


def _pin(certificate: str) -> tuple[bytes, ssl.SSLContext]:
    """Trust the file's first certificate and what it signed. The caller checks the host's name."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    try:
        with open(certificate, "rb") as file:
            text = file.read(_MAX_CERTIFICATE_BYTES)
        pinned = b64decode(text.partition(b"-----BEGIN CERTIFICATE-----")[2].partition(b"-")[0])
        context.load_verify_locations(cadata=pinned)
    except ssl.SSLError, ValueError:
        problem = "it is not a PEM certificate"
    except OSError as error:
        problem = str(error.strerror)
    else:
        return pinned, context
    raise Unavailable(f"Cannot use {certificate}: {problem}", hint=_CERTIFICATE_HINT)
