"""A bank behind Hindsight's HTTP API."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from pumice.banks.port import MAX_REPLY_BYTES, BankDocument, Refused, documents_in, parsed
from pumice.errors import Unavailable
from pumice.system.http import Remote

_HINT = "Start the bank, or run `pumice disconnect --bank`."
_ADDRESS_HINT = "Check its address, then run `pumice connect --hindsight URL`."
_HEADERS = {"Accept": "application/json", "Content-Type": "application/json"}
_NO_ROUTE = (404, 405)
_RECALLED_TOKENS, _LISTED = 1500, 40


class HindsightBank:
    """`name` is for messages, as the URL may hold a token."""

    def __init__(self, url: str, bank: str, key: str, name: str) -> None:
        self._remote = Remote(url, hint=_HINT)
        self._key = key
        self._name = name
        # Hindsight's own router cannot take a slash in an id, even an encoded one.
        self._spellings = list(dict.fromkeys([bank, bank.replace("/", ":")]))

    def check(self) -> None:
        self._read("GET", "memories/list?limit=1")

    def keeps_documents(self) -> bool:
        return True

    def retain(self, documents: Sequence[BankDocument]) -> None:
        items = [
            {"content": text, "context": "pumice", "document_id": id} for id, text in documents
        ]
        # With a model behind it, a synchronous retain takes longer than any deadline of ours.
        reply = self._ask("POST", "memories", {"async": True, "items": items})
        if reply is None or (isinstance(reply, dict) and reply.get("success") is False):
            raise Unavailable(f"{self._name} did not retain the memory", hint=_ADDRESS_HINT)

    def recall(self, query: str) -> list[BankDocument]:
        """The newest texts follow the best ones, as a general query often matches nothing."""
        request = {"query": query, "max_tokens": _RECALLED_TOKENS, "budget": "low"}
        found = self._read("POST", "memories/recall", request)
        with suppress(Unavailable):
            found += self._read("GET", f"memories/list?limit={_LISTED}")
        return found

    def delete(self, id: str) -> None:
        self._ask("DELETE", f"documents/{quote(id, safe='')}")

    def clear(self) -> None:
        self._ask("DELETE", "memories")

    def close(self) -> None:
        """No connection outlives its request."""

    def _read(self, method: str, route: str, request: object = None) -> list[BankDocument]:
        reply = self._ask(method, route, request)
        found = [] if reply is None else documents_in(reply)
        if found is None:
            raise self._foreign()
        return found

    def _ask(self, method: str, route: str, request: object = None) -> Any:
        """Return the reply, or None if the server says that the bank or document is not there."""
        body = None if request is None else json.dumps(request).encode()
        for bank in self._spellings:
            status, _, data = self._remote.request(
                method,
                f"/v1/default/banks/{quote(bank, safe='')}/{route}",
                token=self._key,
                headers=_HEADERS,
                body=body,
                limit=MAX_REPLY_BYTES,
            )
            reply = parsed(data or "{}")
            is_absent = status == 404 and _tells_of_absence(reply)
            if status in _NO_ROUTE and not is_absent:
                continue
            if not (is_absent or status in range(200, 300)):
                raise self._failure(status)
            if reply is None:
                break
            # The server understood this spelling, and to it the other is some other bank.
            self._spellings = [bank]
            return None if is_absent else reply
        raise self._foreign()

    def _foreign(self) -> Unavailable:
        return Unavailable(f"{self._name} does not answer as Hindsight does", hint=_ADDRESS_HINT)

    def _failure(self, status: int) -> Unavailable:
        # The server's words are not repeated, as they may quote the key.
        if status in (401, 403):
            return Unavailable(
                f"{self._name} {'refused the' if self._key else 'wants a'} key ({status})",
                hint="Put a valid one in PUMICE_TOKEN, then run `pumice connect --hindsight URL`.",
            )
        kind = Refused if status in (400, 413, 422) else Unavailable
        return kind(f"{self._name} answered {status}", hint="Its log should say why.")


def _tells_of_absence(reply: Any) -> bool:
    """Tell a missing bank or document from a missing route, whose path a server may quote."""
    detail = str(reply.get("detail")).lower() if isinstance(reply, dict) else ""
    return ("bank" in detail or "document" in detail) and "/v1/" not in detail
