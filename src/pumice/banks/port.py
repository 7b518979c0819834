"""What Pumice asks of a bank. Every failure is Unavailable."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from pumice.errors import Unavailable

MAX_REPLY_BYTES = 4 * 1024 * 1024


class BankDocument(NamedTuple):
    """A text in a bank. `id` is "" where the bank does not say whose it is."""

    id: str
    text: str


class Refused(Unavailable):
    """The bank is there, and will not take this request."""


class Bank(Protocol):
    """One bank on one server. Nothing is opened or started before the first call."""

    def check(self) -> None:
        """Make sure that the bank answers. An empty one does."""

    def keeps_documents(self) -> bool:
        """Tell whether a text can be replaced and deleted by its id."""

    def retain(self, documents: Sequence[BankDocument]) -> None: ...

    def recall(self, query: str) -> list[BankDocument]: ...

    def delete(self, id: str) -> None:
        """Delete a document, which need not be there."""

    def clear(self) -> None: ...

    def close(self) -> None: ...


def parsed(data: bytes | str) -> Any:
    """Return the JSON value, or None for anything else."""
    try:
        return json.loads(data)
    except ValueError, RecursionError:
        return None


def documents_in(reply: Any) -> list[BankDocument] | None:
    """Return the texts that a reply lists, or None if it is no such list."""
    if isinstance(reply, dict):
        listed = (reply.get(name) for name in ("results", "items", "memories"))
        lists = [items for items in listed if isinstance(items, list)]
        reply = max(lists, key=len, default=None)
    if not isinstance(reply, list):
        return None
    items = (item if isinstance(item, dict) else {"text": item} for item in reply)
    return [
        BankDocument(str(item.get("document_id") or ""), text)
        for item in items
        if isinstance(text := item.get("text") or item.get("content"), str)
        and item.get("state") != "invalidated"
    ]
