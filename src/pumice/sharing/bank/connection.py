"""A project's outside bank as the settings hold it. Connecting one exports nothing."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from pumice.banks.naming import derived_bank
from pumice.banks.port import Bank
from pumice.errors import InvalidInput, NotFound, StorageError, Unavailable
from pumice.records.model import digest_of
from pumice.sharing.results import BankConnected, BankInfo, Disconnected
from pumice.system.config import Config, Home
from pumice.system.files import discard, write_file
from pumice.workspace.connections import project_table
from pumice.workspace.outbox import bank_table
from pumice.workspace.workspace import Workspace

HINDSIGHT, MCP = "hindsight", "mcp"
_MAX_ID_BYTES = 192


class Link(NamedTuple):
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
        return f"the MCP server `{os.path.basename(_words(self.target)[0])}`"

    @property
    def label(self) -> str:
        return f"bank {self.bank} at {self.place}"


class _Secrets(NamedTuple):
    key: str = ""
    url: str = ""
    """The address as it was given, when that has a token in it."""


def linked_bank(space: Workspace) -> Link | None:
    """Return the project's bank. Settings that cannot be used cost a diagnostic."""
    table = bank_table(space.config, space.project.ids)
    if table is None:
        return None
    with suppress(TypeError, InvalidInput):
        return _resolved(space, _checked(Link(**space.config.lookup(*table))))
    space.notice(
        f"The bank in {space.config.file} is of an unknown kind, or cannot be used."
        " Connect it again, or run `pumice disconnect --bank`."
    )
    return None


@contextmanager
def reaching(space: Workspace, link: Link) -> Iterator[Bank]:
    """Open the bank. Should it fail, the block ends there, with one diagnostic."""
    try:
        with closing(_provider(link, _stored_secrets(space))) as bank:
            yield bank
    except StorageError as error:
        space.notice(warning(error))


def warning(error: StorageError) -> str:
    return f"Outside bank: {error}"


def bank_info(space: Workspace, link: Link) -> BankInfo:
    state = "unavailable"
    with reaching(space, link) as bank:
        bank.check()
        state = "connected"
    return BankInfo(link.place, link.kind, link.bank, state)


def connect_bank(space: Workspace, link: Link, key: str) -> BankConnected:
    """Give the project a bank, in place of any other. One that is down costs a warning."""
    config, secrets = Config.load(space.home.config), _Secrets(key)
    link = link._replace(target=link.target.strip(), bank=link.bank.strip())
    if link.kind == MCP:
        link = link._replace(folder=str(space.start))
    else:
        from pumice.workspace.connections import without_token

        url = _plain_url(link.target)
        link = link._replace(target=without_token(url)[0])
        secrets = secrets._replace(url=url * (url != link.target))
    resolved = _resolved(space, _checked(link))
    state, warnings = "connected", []
    try:
        with closing(_provider(resolved, secrets)) as bank:
            bank.check()
    except Unavailable as error:
        state, warnings = "unavailable", [warning(error)]
    if not space.dry_run:
        table = bank_table(config, space.project.ids) or ("projects", space.project.id, "bank")
        defaults = Link._field_defaults
        # A derived id is stored too, or a new origin would leave the bank without corrections.
        fields = resolved._asdict().items()
        stored = {name: text for name, text in fields if text != defaults.get(name)}
        if any(secrets):
            owned = {"target": link.target, **secrets._asdict()}
            write_file(_key_file(space.home, table), json.dumps(owned).encode())
        else:
            discard(_key_file(space.home, table))
        config.store(table, stored)
        space.claim_folder()
    return BankConnected(link.place, link.kind, resolved.bank, state, warnings)


def has_only_a_bank(space: Workspace) -> bool:
    config = space.config
    has_bank = bank_table(config, space.project.ids) is not None
    return has_bank and config.lookup(*project_table(config, space.project.id)) is None


def disconnect_bank(space: Workspace) -> Disconnected:
    """Drop the project's bank, which keeps what it was sent."""
    config = Config.load(space.home.config)
    table = bank_table(config, space.project.ids)
    if table is None:
        raise NotFound("This project has no bank", hint="Run `pumice status` to see what it has.")
    link = linked_bank(space)
    if not space.dry_run:
        config.store(table, None)
        discard(_key_file(space.home, table))
    return Disconnected(link.label if link else "", default=False)


def _resolved(space: Workspace, link: Link) -> Link:
    return link._replace(bank=link.bank.strip() or derived_bank(space.start))


def _checked(link: Link) -> Link:
    if not all(isinstance(field, str) and field.isprintable() for field in link):
        raise InvalidInput("A bank's settings are each one line of text", hint="Type them again.")
    if link.bank.startswith("_") or len(link.bank.encode()) > _MAX_ID_BYTES:
        raise InvalidInput(
            f"A bank id has at most {_MAX_ID_BYTES} bytes, and does not start with _",
            hint="Choose another, or leave out --bank to have it derived.",
        )
    if link.kind not in (HINDSIGHT, MCP):
        raise InvalidInput(f"{link.kind!r} is no kind of bank", hint=f"Use {HINDSIGHT} or {MCP}.")
    if link.kind == MCP and re.match(r"\w+=", _words(link.target)[0]):
        raise InvalidInput(
            "The command starts by setting a variable, and no shell runs it",
            hint="Export the variable instead. The server is also given PUMICE_TOKEN.",
        )
    return link


def _plain_url(url: str) -> str:
    from pumice.system.sockets import Endpoint

    try:
        Endpoint(url, "", "")
    except Unavailable as error:
        raise InvalidInput(error.message, hint=error.hint) from None
    return url.rstrip("/")


def _words(command: str) -> list[str]:
    """Split as a shell would, and expand nothing. On Windows a backslash is part of a path."""
    with suppress(ValueError):
        if words := shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command):
            return words
    raise InvalidInput(
        "The command is empty, or has an unclosed quote",
        hint='Give it as one argument, such as --mcp "npx -y some-server".',
    )


def _provider(link: Link, secrets: _Secrets) -> Bank:
    if link.kind == HINDSIGHT:
        from pumice.banks.hindsight import HindsightBank

        return HindsightBank(secrets.url or link.target, link.bank, secrets.key, link.place)
    from pumice.banks.mcp import McpBank, Tools

    tools = Tools(link.retain_tool, link.recall_tool, link.forget_tool)
    folder = link.folder if os.path.isdir(link.folder) else str(Path.home())
    return McpBank(_words(link.target), folder, tools, link.bank, secrets.key, link.place)


def _key_file(home: Home, table: tuple[str, ...]) -> Path:
    return home.state / "keys" / digest_of(*table)


def _stored_secrets(space: Workspace) -> _Secrets:
    """Return the secrets, unless they were given for another target than today's."""
    table = bank_table(space.config, space.project.ids) or ()
    with suppress(OSError, ValueError, LookupError, TypeError):
        stored = json.loads(_key_file(space.home, table).read_bytes())
        if stored["target"] == space.config.lookup(*table, "target"):
            return _Secrets(stored["key"], stored["url"])
    return _Secrets()
