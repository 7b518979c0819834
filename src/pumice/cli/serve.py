"""The team server and its tokens."""

import sys
from contextlib import closing, suppress
from functools import partial
lazy import logging
lazy import webbrowser
lazy from threading import Thread

import click

from pumice.cli.invocation import Count, Invocation, command, command_group
from pumice.cli.output import say, warn
from pumice.server import tokens
from pumice.server.backends.selection import open_backend
lazy from pumice.mcp.hindsight_tools import build_bank_server
lazy from pumice.mcp.server import build_server, serve_stdio
lazy from pumice.server.access import LOOPBACK, Policy, log
lazy from pumice.server.http.app import listen, run, serve_backend
lazy from pumice.server.http.workers import deal, worker_count
lazy from pumice.server.ui.standalone import build_ui

_database = click.option(
    "--database",
    metavar="URL",
    envvar="PUMICE_DATABASE",
    help="A postgresql:// URL, also read from PUMICE_DATABASE. Without it, your own memories.",
)


@command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8888, type=Count(0), show_default=True, help="0 picks a free one.")
@_database
@click.option("--allow-host", multiple=True, metavar="NAME", help="A name that clients call it by.")
@click.option(
    "--rate", default=500, type=Count(), help="Requests a second for one token. Default: 500."
)
@click.option("--workers", type=Count(), help="Processes, on Linux. One for each core, up to 4.")
def serve(
    call: Invocation,
    host: str,
    port: int,
    database: str | None,
    allow_host: list[str],
    rate: int,
    workers: int | None,
) -> None:
    """Serve memory to a team over HTTP. The first start prints a token."""
    with listen(host, port) as listener:
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        secret = None
        with closing(open_backend(database)) as backend:
            if not tokens.has_had_a_token(backend.registry):
                secret, first = tokens.new_token("first", (), read_only=False)
                tokens.grant(backend.registry, secret, first)

        def announce(_: object) -> None:
            say(f"Serving at {url}, with the review page at {url}/t/TOKEN/ui/")
            if host in ("0.0.0.0", "::") and not allow_host:
                warn(["Other machines are refused until --allow-host gives the name they use."])
            if secret:
                say(f"Your first token, which is not shown again: {secret}")

        def ready() -> None:
            call.answer({"url": url, "token": secret}, announce)
            sys.stdout.flush()

        names = {*LOOPBACK, *(name.lower() for name in (host, *allow_host))}
        work = partial(serve_backend, database, Policy(names, rate))
        with suppress(KeyboardInterrupt):
            if (count := worker_count(workers)) > 1:
                deal(listener, work, count, ready)
            else:
                ready()
                work(listener)


@command_group()
def token() -> None:
    """Create, list and revoke the server's tokens."""


@command(writes=True, group=token)
@click.option("--project", "projects", multiple=True, metavar="ID", help="Limit it to these.")
@click.option("--read-only", is_flag=True, help="It cannot write.")
@click.option("--name", default="", help="Who it is for.")
@_database
def create(
    call: Invocation, projects: list[str], read_only: bool, name: str, database: str | None
) -> None:
    """Print a new token. Only its hash is kept."""
    secret, granted = tokens.new_token(name, projects, read_only=read_only)
    if call.dry_run:
        call.answer(
            {"token": None, **granted._asdict()}, lambda _: say(f"Would create {_line(granted)}")
        )
        return
    with closing(open_backend(database)) as backend:
        tokens.grant(backend.registry, secret, granted)
    call.answer({"token": secret, **granted._asdict()}, lambda _: say(secret))


@command("list", group=token)
@_database
def list_tokens(call: Invocation, database: str | None) -> None:
    """List the tokens and what each may do."""
    with closing(open_backend(database)) as backend:
        found = tokens.list_tokens(backend.registry)
    call.answer({"tokens": found}, lambda _: say("\n".join(map(_line, found)) or "No tokens."))


@command(writes=True, group=token)
@click.argument("id")
@_database
def revoke(call: Invocation, id: str, database: str | None) -> None:
    """Revoke a token, at once and on every node."""
    with closing(open_backend(database)) as backend:
        gone = tokens.revoke(backend.registry, id, dry_run=call.dry_run)
    call.answer(gone, lambda _: say(f"{call.verb('Revoked', 'revoke')} {_line(gone)}"))


def _line(token: tokens.Token) -> str:
    access = "read-only" if token.read_only else "read-write"
    projects = ", ".join(token.projects) or "all projects"
    return "  ".join(filter(None, (token.id, token.created[:10], access, projects, token.name)))


@command()
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def ui(call: Invocation, no_browser: bool) -> None:
    """Search and review this project's memory in a browser."""
    app, secret = build_ui(call.memory.workspace().start)
    log.addFilter(lambda record: record.levelno > logging.INFO)
    with listen("127.0.0.1", 0) as listener, suppress(KeyboardInterrupt):
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/t/{secret}/ui/"
        call.answer({"url": url}, lambda _: say(f"Open {url}\nPress Ctrl+C to stop."))
        sys.stdout.flush()
        if not no_browser:
            # Some browsers do not return until they are closed.
            Thread(target=webbrowser.open, args=[url], daemon=True).start()
        run(app, listener)


@command()
@click.option(
    "--hindsight-tools", is_flag=True, help="Serve retain, recall, forget and list, for tsforge."
)
def mcp(call: Invocation, hindsight_tools: bool) -> None:
    """Serve memory to an agent over MCP.

    It speaks on standard input and output. `pumice setup` registers it with your agents.
    """
    folder = call.memory.workspace().start
    serve_stdio(folder, (build_bank_server if hindsight_tools else build_server)(folder))
