"""Connecting, checking and disconnecting a project's bank. None of them sends a memory."""

import json
from contextlib import closing

from pumice.errors import InvalidInput, NotFound, Unavailable
from pumice.memory.results import BankConnected, BankInfo, Disconnected
from pumice.sharing.bank.client import open_bank, using_bank, warning
from pumice.system.config import Config
from pumice.system.files import discard, write_file
from pumice.workspace.bank_connection import (
    MCP,
    BankConnection,
    BankSecrets,
    checked_connection,
    connected_bank,
    key_file,
    with_bank_id,
)
from pumice.workspace.connections import bank_table, project_table, without_token
from pumice.workspace.workspace import Workspace
lazy from pumice.system.sockets import Endpoint


def connect_bank(space: Workspace, connection: BankConnection, key: str) -> BankConnected:
    """Give the project a bank, in place of any other. One that is down costs a warning."""
    config, secrets = Config.load(space.home.config), BankSecrets(key)
    connection = connection._replace(target=connection.target.strip(), bank=connection.bank.strip())
    if connection.kind == MCP:
        connection = connection._replace(folder=str(space.start))
    else:
        url = _plain_url(connection.target)
        connection = connection._replace(target=without_token(url)[0])
        secrets = secrets._replace(url=url * (url != connection.target))
    resolved = with_bank_id(space, checked_connection(connection))
    state, warnings = "connected", []
    try:
        with closing(open_bank(resolved, secrets)) as bank:
            bank.check()
    except Unavailable as error:
        state, warnings = "unavailable", [warning(error)]
    if not space.dry_run:
        table = bank_table(config, space.project.ids) or ("projects", space.project.id, "bank")
        defaults = BankConnection._field_defaults
        # A derived id is stored too, or a new origin would leave the bank without corrections.
        fields = resolved._asdict().items()
        stored = {name: text for name, text in fields if text != defaults.get(name)}
        if any(secrets):
            owned = {"target": connection.target, **secrets._asdict()}
            write_file(key_file(space.home, table), json.dumps(owned).encode())
        else:
            discard(key_file(space.home, table))
        config.store(table, stored)
        space.claim_folder()
    return BankConnected(connection.place, connection.kind, resolved.bank, state, warnings)


def disconnect_bank(space: Workspace) -> Disconnected:
    """Drop the project's bank, which keeps what it was sent."""
    config = Config.load(space.home.config)
    table = bank_table(config, space.project.ids)
    if table is None:
        raise NotFound("This project has no bank", hint="Run `pumice status` to see what it has.")
    connection = connected_bank(space)
    if not space.dry_run:
        config.store(table, None)
        discard(key_file(space.home, table))
    return Disconnected(connection.label if connection else "", default=False)


def has_only_a_bank(space: Workspace) -> bool:
    config = space.config
    has_bank = bank_table(config, space.project.ids) is not None
    return has_bank and config.lookup(*project_table(config, space.project.id)) is None


def bank_info(space: Workspace, connection: BankConnection) -> BankInfo:
    state = "unavailable"
    with using_bank(space, connection) as bank:
        bank.check()
        state = "connected"
    return BankInfo(connection.place, connection.kind, connection.bank, state)


def _plain_url(url: str) -> str:
    try:
        Endpoint(url, "", "")
    except Unavailable as error:
        raise InvalidInput(error.message, hint=error.hint) from None
    return url.rstrip("/")
