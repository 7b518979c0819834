"""The requests of Obsidian's Local REST API plugin, and what their replies mean."""

import json
import re
import time
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import quote
lazy from email.utils import parsedate_to_datetime

from pumice.errors import TimedOut, Unavailable
from pumice.stores.port import UNSETTLED, NoteExists, NoteTooLarge, Stamp, checked_path
from pumice.system.http import Remote, Reply, ReplyTooLarge, call_end, deadline

Rule = Mapping[str, object]

_HINT = "Open the vault in Obsidian, and check the address in the Local REST API's settings."
_MAX_ERROR_BYTES = 64 * 1024
_FIRST_THAT_DECODES_NAMES = (3, 0, 4)
_FIRST_UNKNOWN = (7,)
_CERTIFICATE_WARNING_DAYS = 14
_PATH = {"var": "path"}
# A second write within one tick of the file system's clock leaves the times as they were.
_FINE_TICK_SECONDS = 0.02
_COARSE_TICK_SECONDS = 2.0


class Indexed(NamedTuple):
    """A note as Obsidian's index has it. `data` is there only when it is known to be exact."""

    stamp: Stamp
    data: bytes | None


class Plugin:
    """One request to a method. `search`, `names` and `rename` rest on the index, which can lag."""

    def __init__(self, url: str, key: str, certificate: str) -> None:
        # The plugin issues its certificate to this address, whichever name it is reached by.
        self._remote = Remote(url, certificate=certificate, alias="127.0.0.1", hint=_HINT)
        self._key = key.strip().removeprefix("Bearer ")
        # For each path, the header that makes a PUT fail if the note changed since its last GET.
        self._conditions: dict[str, dict[str, str]] = {}
        self._search_stalls = False

    @cached_property
    def version(self) -> tuple[int, ...]:
        """The plugin's version, if it is supported. This needs no key, so none is sent."""
        match _parsed(self._remote.request("GET", "/", limit=_MAX_ERROR_BYTES)):
            case {"authenticated": bool(), "versions": {"self": str(text), "obsidian": _}} if (
                found := re.match(r"(\d{1,4})\.(\d{1,4})\.(\d{1,4})", text)
            ):
                version = tuple(map(int, found.groups()))
            case _:
                raise _another_server()
        if not _FIRST_THAT_DECODES_NAMES <= version < _FIRST_UNKNOWN:
            outdated = "the plugin" if version < _FIRST_UNKNOWN else "Pumice"
            raise Unavailable(
                f"Local REST API {found[0]} is not supported, only 3.0.4 to 6.x",
                hint=f"Update {outdated}, or connect to the vault's folder.",
            )
        return version

    def certificate_is_due(self) -> bool:
        """Check the key, and tell whether the plugin wants its certificate renewed."""
        # A wrong key gets 200 here too.
        match _parsed(self._request("GET", "/", (200,))):
            case {"authenticated": True, "certificateInfo": {"regenerateRecommended": True}}:
                return True
            case {
                "authenticated": True,
                "certificateInfo": {"validityDays": int(days) | float(days)},
            }:
                return days < _CERTIFICATE_WARNING_DAYS
            case {"authenticated": True}:
                return False
        raise _wrong_key()

    def get(self, path: str, limit: int) -> bytes | None:
        try:
            reply = self._request("GET", _url(path), (200, 404), limit=limit + _MAX_ERROR_BYTES)
        except ReplyTooLarge:
            raise NoteTooLarge(path, limit) from None
        if reply.status == 404:
            self._conditions[path] = {"If-None-Match": "*"}
            return None
        if path.endswith(".md") and "markdown" not in reply.headers.get("content-type", ""):
            raise _another_server()
        # Versions that ignore conditions send a weak tag, which no server would match.
        tag = reply.headers.get("etag", "")
        self._conditions[path] = {"If-Match": tag} if tag.startswith('"') else {}
        if len(reply.body) > limit:
            raise NoteTooLarge(path, limit)
        return reply.body

    def put(self, path: str, data: bytes) -> None:
        """Write a note, unless the plugin sees a change since the last `get`. So read it back."""
        # A text type is decoded on the way, and with no type the plugin stores `{}`.
        headers = {"Content-Type": "application/octet-stream"} | self._conditions.pop(path, {})
        self._request("PUT", _url(path), (204, 412), headers=headers, body=data)

    def rename(self, source: str, target: str) -> bool:
        """Move a note, from 4.1 on. Return False when the plugin does not find it."""
        headers = {"Destination": _encoded(target)}
        status = self._request("MOVE", _url(source), (204, 404, 409), headers=headers).status
        if status == 409:
            raise NoteExists(target)
        return status == 204

    def delete(self, path: str) -> None:
        # 5.x would use the trash. Earlier versions never do, and ignore the query.
        self._request("DELETE", f"{_url(path)}?permanent=true", (204, 404))

    def names(self, folder: str) -> list[str]:
        """Return the notes beneath a folder, with a request for each subfolder and no search."""
        reply = self._request("GET", f"{_url(folder)}/" if folder else "/vault/", (200, 404))
        match {"files": []} if reply.status == 404 else _parsed(reply):
            case {"files": list(names)} if all(isinstance(name, str) for name in names):
                paths = [f"{folder}/{name}".removeprefix("/") for name in names]
            case _:
                raise _unreadable_list()
        nested = (note for path in paths if path.endswith("/") for note in self.names(path[:-1]))
        return [*filter(_is_visible_note, paths), *nested]

    def search(self, wanted: Rule, *, with_text: bool = False) -> dict[str, Indexed] | None:
        """Return the notes that match, or None if searching takes too long.

        A search waits 5 s for each note that Obsidian has not indexed, anywhere in the vault. It
        gets half of the time that is left, so that the caller can still do without it.
        """
        if self._search_stalls:
            return None
        # The plugin loads the text of every note in the vault as soon as a rule names it.
        text = {"var": "content"} if with_text else None
        row = [{"var": "stat.mtime"}, {"var": "stat.ctime"}, {"var": "stat.size"}, text]
        rule = json.dumps({"if": [wanted, row, False]}).encode()
        headers = {"Content-Type": "application/vnd.olrapi.jsonlogic+json"}
        asked = time.time()
        try:
            with deadline((call_end() - time.monotonic()) / 2):
                reply = self._request("POST", "/search/", (200,), headers=headers, body=rule)
        except TimedOut:
            self._search_stalls = True
            return None
        period = _on_the_servers_clock(asked, time.time(), reply)
        rows = _parsed(reply)
        try:
            if isinstance(rows, list):
                return {
                    row["filename"]: _indexed(period, *row["result"])
                    for row in rows
                    if _is_visible_note(row["filename"])
                }
        except ArithmeticError, AttributeError, LookupError, TypeError, ValueError:
            pass
        raise _unreadable_list()

    def _request(self, method: str, target: str, expected: Sequence[int], **rest: Any) -> Reply:
        reply = self._remote.request(method, target, token=self._key, **rest)
        if reply.status == 401:
            raise _wrong_key()
        # Another program's 404 must not be taken for a deleted note.
        if reply.status not in expected or (reply.status >= 400 and not _is_refusal(reply)):
            raise Unavailable(
                f"Obsidian's address answered {method} with HTTP {reply.status}", hint=_HINT
            )
        if reply.status == 404 and "%" in target:
            # This refuses the versions that never find a name that needs encoding.
            _ = self.version
        return reply


def beneath(folder: str) -> Rule:
    """Match a folder's tree. `glob` would give meaning to the characters of its name."""
    prefix = f"{folder}/" if folder else ""
    # JavaScript counts in UTF-16 units.
    length = len(prefix.encode("utf-16-le", "surrogatepass")) // 2
    return {"===": [{"substr": [_PATH, 0, length]}, prefix]}


def among(paths: Sequence[str], limit: int) -> Rule:
    """Match those of the notes that have at most `limit` bytes."""
    return {"and": [{"in": [_PATH, paths]}, {"<=": [{"var": "stat.size"}, limit]}]}


def _url(path: str) -> str:
    return f"/vault/{_encoded(path)}"


def _encoded(path: str) -> str:
    return quote(checked_path(path), errors="surrogatepass")


def _parsed(reply: Reply) -> object:
    try:
        return json.loads(reply.body)
    except ValueError, RecursionError:
        return None


def _is_refusal(reply: Reply) -> bool:
    error = _parsed(reply)
    return isinstance(error, dict) and "errorCode" in error


def _wrong_key() -> Unavailable:
    return Unavailable(
        "Obsidian refused the API key",
        hint="Copy the key from the Local REST API's settings, then run `pumice connect`.",
    )


def _another_server() -> Unavailable:
    return Unavailable("That server is not Obsidian's Local REST API", hint=_HINT)


def _unreadable_list() -> Unavailable:
    return Unavailable("Obsidian's list of notes cannot be understood", hint=_HINT)


def _is_visible_note(path: str) -> bool:
    return path.endswith((".md", ".MD")) and "/." not in f"/{path}"


def _on_the_servers_clock(start: float, end: float, reply: Reply) -> tuple[float, float]:
    """Return the period of a call, by the reply's date if that shows the clocks to differ."""
    try:
        second = parsedate_to_datetime(reply.headers.get("date", "")).timestamp()
    except ValueError, OverflowError:
        return start, end
    return (start, end) if start - 1 <= second <= end else (second - (end - start), second + 1)


def _indexed(
    period: tuple[float, float], modified: float, created: float, size: int, text: str | None
) -> Indexed:
    tick = _FINE_TICK_SECONDS if modified % 1000 else _COARSE_TICK_SECONDS
    if period[0] - tick < modified / 1000 < period[1] + tick:
        return Indexed(UNSETTLED, None)
    # The text was decoded: a lost BOM or CR shows in the size, and invalid UTF-8 as U+FFFD.
    data = None if text is None or "\ufffd" in text else text.encode(errors="surrogatepass")
    stamp = hash((int(modified), int(created), int(size))) or 1
    return Indexed(stamp, data if data is not None and len(data) == size else None)
