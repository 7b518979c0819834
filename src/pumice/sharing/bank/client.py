"""Opening a project's bank, whichever kind it is."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from pumice.banks.port import Bank
from pumice.errors import StorageError
from pumice.workspace.bank_connection import (
    HINDSIGHT,
    BankConnection,
    BankSecrets,
    command_words,
    stored_secrets,
)
from pumice.workspace.workspace import Workspace
lazy from pumice.banks.hindsight import HindsightBank
lazy from pumice.banks.mcp import McpBank, Tools


def open_bank(connection: BankConnection, secrets: BankSecrets) -> Bank:
    if connection.kind == HINDSIGHT:
        return HindsightBank(
            secrets.url or connection.target, connection.bank, secrets.key, connection.place
        )
    tools = Tools(connection.retain_tool, connection.recall_tool, connection.forget_tool)
    folder = connection.folder if os.path.isdir(connection.folder) else str(Path.home())
    return McpBank(
        command_words(connection.target),
        folder,
        tools,
        connection.bank,
        secrets.key,
        connection.place,
    )


@contextmanager
def using_bank(space: Workspace, connection: BankConnection) -> Iterator[Bank]:
    """Open the bank. Should it fail, the block ends there, with one diagnostic."""
    try:
        with closing(open_bank(connection, stored_secrets(space))) as bank:
            yield bank
    except StorageError as error:
        space.notice(warning(error))


def warning(error: StorageError) -> str:
    return f"Outside bank: {error}"
