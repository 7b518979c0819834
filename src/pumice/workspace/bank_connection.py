"""A project's bank as the settings hold it, and its secrets in `state/`."""

import json
import os
import re
import shlex
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pumice.banks.naming import derived_bank
from pumice.errors import InvalidInput
from pumice.records.model import digest_of
from pumice.system.config import Home
from pumice.workspace.connections import bank_table
from pumice.workspace.workspace import Workspace

HINDSIGHT, MCP = "hindsight", "mcp"
_MAX_ID_BYTES = 192


class BankConnection(NamedTuple):
    """`target` is a URL or a command. An empty `bank` is derived."""

    kind: str
    target: str
    bank: str = ""
    retain_tool: str = "retain"
    recall_tool: str = "recall"
    forget_tool: str = "forget"
    folder: str = ""
    """Where the command starts, which must not be whichever checkout is at hand."""

    @property
    def id(self) -> str:
        return digest_of(self.kind, self.target, self.bank)

    @property
    def place(self) -> str:
        """Return what may be shown of the target. A command's arguments may hold a secret."""
        if self.kind == HINDSIGHT:
            return self.target
        return f"the MCP server `{os.path.basename(command_words(self.target)[0])}`"

    @property
    def label(self) -> str:
        return f"bank {self.bank} at {self.place}"


class BankSecrets(NamedTuple):
    key: str = ""
    url: str = ""
    """The address as it was given, when that has a token in it."""


def connected_bank(space: Workspace) -> BankConnection | None:
    """Return the project's bank. Settings that cannot be used cost a diagnostic."""
    table = bank_table(space.config, space.project.ids)
    if table is None:
        return None
    with suppress(TypeError, InvalidInput):
        return with_bank_id(
            space, checked_connection(BankConnection(**space.config.lookup(*table)))
        )
    space.notice(
        f"The bank in {space.config.file} is of an unknown kind, or cannot be used."
        " Connect it again, or run `pumice disconnect --bank`."
    )
    return None


def with_bank_id(space: Workspace, connection: BankConnection) -> BankConnection:
    """Fill in the bank id that the project derives, unless one was given."""
    return connection._replace(bank=connection.bank.strip() or derived_bank(space.start))


def checked_connection(connection: BankConnection) -> BankConnection:
    if not all(isinstance(field, str) and field.isprintable() for field in connection):
        raise InvalidInput("A bank's settings are each one line of text", hint="Type them again.")
    if connection.bank.startswith("_") or len(connection.bank.encode()) > _MAX_ID_BYTES:
        raise InvalidInput(
            f"A bank id has at most {_MAX_ID_BYTES} bytes, and does not start with _",
            hint="Choose another, or leave out --bank to have it derived.",
        )
    if connection.kind not in (HINDSIGHT, MCP):
        raise InvalidInput(
            f"{connection.kind!r} is no kind of bank", hint=f"Use {HINDSIGHT} or {MCP}."
        )
    if connection.kind == MCP and re.match(r"\w+=", command_words(connection.target)[0]):
        raise InvalidInput(
            "The command starts by setting a variable, and no shell runs it",
            hint="Export the variable instead. The server is also given PUMICE_TOKEN.",
        )
    return connection


def command_words(command: str) -> list[str]:
    """Split as a shell would, and expand nothing. On Windows a backslash is part of a path."""
    with suppress(ValueError):
        if words := shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command):
            return words
    raise InvalidInput(
        "The command is empty, or has an unclosed quote",
        hint='Give it as one argument, such as --mcp "npx -y some-server".',
    )


def key_file(home: Home, table: tuple[str, ...]) -> Path:
    return home.state / "keys" / digest_of(*table)


def stored_secrets(space: Workspace) -> BankSecrets:
    """Return the secrets, unless they were given for another target than today's."""
    table = bank_table(space.config, space.project.ids) or ()
    with suppress(OSError, ValueError, LookupError, TypeError):
        stored = json.loads(key_file(space.home, table).read_bytes())
        if stored["target"] == space.config.lookup(*table, "target"):
            return BankSecrets(stored["key"], stored["url"])
    return BankSecrets()
