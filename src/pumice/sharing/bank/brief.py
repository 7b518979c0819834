"""What the bank adds to the brief. Anyone may have written it, so none of it is trusted."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing

from pumice.banks.port import BankDocument
from pumice.errors import StorageError
from pumice.privacy.credentials import redact
from pumice.privacy.fence import printable
from pumice.records.model import Revision
from pumice.sharing.bank.client import using_bank
from pumice.sharing.bank.format import DOCUMENT_PREFIX, RETRACTION, bank_text, repeats, traces_of
from pumice.sharing.bank.outbox import EVERYTHING, BankOutbox
from pumice.system import http
from pumice.workspace.bank_connection import connected_bank
from pumice.workspace.workspace import Workspace

# tsforge's own question, which servers made for it know how to answer.
_QUERY = "Stable product and architecture decisions for this codebase. Prefer latest."
_MAX_ITEM = 700
_MAX_CHARACTERS = 16_000


def recalled_items(space: Workspace) -> list[str]:
    """Return the bank's texts, less every one that is or ever was a memory here."""
    if (connection := connected_bank(space)) is None:
        return []
    try:
        with closing(BankOutbox(space, connection.id)) as outbox:
            clearing, traces = outbox.deposits().get(EVERYTHING), outbox.traces()
    except (sqlite3.Error, StorageError) as error:
        space.notice(f"The outside bank is left out, as its outbox cannot be read: {error}")
        return []
    if clearing and clearing.sent:
        space.notice(f"The {connection.label} is still to be cleared. Run `pumice retry`.")
        return []
    found: list[BankDocument] = []
    with http.deadline(http.CALL_SECONDS), using_bank(space, connection) as bank:
        found = bank.recall(_QUERY)
    texts = [text for id, text in found if not _is_ours(space, id)]
    if texts:
        copies = (copy for mount in space.mounts for copy in space.index.copies_in(mount.id))
        for text in {bank_text(r) for _, _, r in copies if isinstance(r, Revision)}:
            traces |= traces_of(text)
    return list(dict.fromkeys(_items(list(dict.fromkeys(texts)), traces)))


def _is_ours(space: Workspace, document: str) -> bool:
    """Tell by its id that a document is a memory here, as a bank may have reworded its text."""
    memory = document.removeprefix(DOCUMENT_PREFIX)
    is_id = memory != document and memory.isalnum()
    return is_id and space.index.history(f"project/{memory}") is not None


def _items(texts: Sequence[str], traces: set[str]) -> Iterator[str]:
    room = _MAX_CHARACTERS
    for text in texts:
        if room <= 0:
            return
        # Cut after redaction, and with a margin before it, as half a credential is not recognised.
        clean = redact(printable(text[: room + _MAX_CHARACTERS])).text[:room]
        room -= len(clean)
        lines = [" ".join(line.split()) for line in clean.splitlines()]
        lines = [line for line in lines if line and not repeats(line, traces)]
        lines = [line for line in lines if RETRACTION not in line]
        whole = " ".join(lines)
        # On one line and behind a label, it cannot pass for a heading or a memory of ours.
        for item in filter(None, [whole] if len(whole) <= _MAX_ITEM else lines):
            yield f"- (unverified) {item[:_MAX_ITEM]}{'…' * (len(item) > _MAX_ITEM)}"
