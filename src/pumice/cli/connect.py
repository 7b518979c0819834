"""Commands that connect vaults and publish to them."""

import os
from typing import Any

import click

from pumice.cli.invocation import Invocation, command, offering
from pumice.cli.output import is_interactive, say
from pumice.code.identity.project import key_of
from pumice.errors import InvalidInput
from pumice.memory.connect import is_url
from pumice.memory.results import Connected
from pumice.sharing.results import Published
from pumice.stores.obsidian_vaults import obsidian_vaults
from pumice.workspace.connections import without_token

_TOOL_OPTIONS = ("retain_tool", "recall_tool", "forget_tool")
_BANK_OPTIONS = ("hindsight", "mcp", "bank", *_TOOL_OPTIONS)


@command(writes=True)
@click.argument("target", required=False, shell_complete=offering("folders"))
@click.option(
    "--default",
    is_flag=True,
    help="Your own vault: for personal memories, and projects with no connection of their own.",
)
@click.option("--repo", is_flag=True, help="Keep them in .pumice/, to be committed with the code.")
@click.option("--project-id", metavar="ID", help="The project's id or key on your other machines.")
@click.option("--publish-learnings", is_flag=True, help="Also share what agents learn unasked.")
@click.option("--root", metavar="FOLDER", help="Pumice's folder in the vault. Default: Pumice.")
@click.option("--obsidian", metavar="URL", help="Go through the Local REST API plugin.")
@click.option(
    "--certificate",
    metavar="FILE",
    default="",
    help="The server's own certificate.",
    shell_complete=offering("files"),
)
@click.option("--hindsight", metavar="URL", help="Use a Hindsight server as an outside bank.")
@click.option("--mcp", metavar="COMMAND", help="Use an MCP server on stdio as an outside bank.")
@click.option("--bank", metavar="ID", help="The bank's id. Default: the one that tsforge derives.")
@click.option("--retain-tool", metavar="NAME", help="With --mcp. Default: retain.")
@click.option("--recall-tool", metavar="NAME", help="With --mcp. Default: recall.")
@click.option("--forget-tool", metavar="NAME", help="With --mcp; clears the bank. Default: forget.")
def connect(call: Invocation, target: str | None, obsidian: str | None, **request: Any) -> None:
    """Share this project's new memories through a vault, or the repository.

    TARGET is the vault's folder, or the https:// address of a Pumice server.
    Without it, Obsidian's vaults on this computer are offered.
    Existing memories stay local until you publish them. A key is read from PUMICE_TOKEN, or
    asked for.
    """
    bank = {name: value for name in _BANK_OPTIONS if (value := request.pop(name)) is not None}
    if bank:
        _connect_bank(call, bank, has_vault=any([target, obsidian, *request.values()]))
        return
    if bool(target) + bool(obsidian) + request["repo"] > 1:
        raise click.UsageError("Give either TARGET or --obsidian or --repo")
    if request["certificate"] and not (obsidian or is_url(target)):
        raise click.UsageError("--certificate goes with --obsidian or a server")
    if request["repo"]:
        call.answer(call.memory.connect(**request), lambda _: _print_repository(call))
        return
    if obsidian:
        result = call.memory.connect(obsidian=obsidian, key=_key(), **request)
    elif target and is_url(target):
        token = without_token(target)[1] or ("" if request["default"] else _key("Token"))
        result = call.memory.connect(target, key=token, **request)
    else:
        result = call.memory.connect(target or _chosen_vault(), **request)
    call.answer(result, lambda _: _print_connected(call, result))


@command(writes=True)
@click.option("--default", is_flag=True, help="Drop your own vault, and not this project's.")
@click.option("--bank", is_flag=True, help="Drop the outside bank, and keep the vault.")
def disconnect(call: Invocation, default: bool, bank: bool) -> None:
    """Stop sharing. Every note stays where it is."""
    verb = call.verb("Disconnected", "disconnect")
    result = call.memory.disconnect(default=default, bank=bank)
    call.answer(result, lambda _: say(f"{verb} {result.target or 'it'}. Every note is kept."))


@command(writes=True)
@click.argument("ids", nargs=-1, metavar="[ID...]", shell_complete=offering("memories"))
@click.option("--all", "everything", is_flag=True, help="Everything current that may be shared.")
@click.option("--allow-private", is_flag=True, help="Even with a private address or home path.")
def publish(call: Invocation, ids: list[str], everything: bool, allow_private: bool) -> None:
    """Share memories or handoffs that are local or blocked.

    Only the current text goes, never earlier revisions or personal annotations.
    """
    if bool(ids) == everything:
        raise click.UsageError("Give either ids or --all")
    result = call.memory.publish(ids, all=everything, allow_private=allow_private)
    call.answer(result, lambda _: _print_published(call, result))


@command(writes=True)
def retry(call: Invocation) -> None:
    """Try again to publish what waits in the outbox."""
    result = call.memory.retry()
    call.answer(result, lambda _: _print_published(call, result))


def _connect_bank(call: Invocation, options: dict[str, str], *, has_vault: bool) -> None:
    if ("hindsight" in options) == ("mcp" in options):
        raise click.UsageError("A bank needs either --hindsight or --mcp")
    if has_vault:
        raise click.UsageError("A bank takes none of a vault's options; connect each by itself")
    if "hindsight" in options and options.keys() & _TOOL_OPTIONS:
        raise click.UsageError("The names of tools go with --mcp")
    # Most banks need no key, so none is asked for.
    result = call.memory.connect_bank(key=os.environ.get("PUMICE_TOKEN", "").strip(), **options)

    def present(_: object) -> None:
        say(f"{call.verb('Connected', 'connect')} bank {result.bank} at {result.target}.")
        say("New memories go there from now on. `pumice publish --all` sends the earlier ones.")

    call.answer(result, present)


def _key(prompt: str = "API key") -> str:
    key = os.environ.get("PUMICE_TOKEN", "")
    if not key and is_interactive():
        key = click.prompt(prompt, hide_input=True, err=True)
    return key.strip()


def _chosen_vault() -> str:
    vaults = [str(path) for path in obsidian_vaults()]
    if not vaults or not is_interactive():
        listed = f"Obsidian lists {', '.join(vaults)}" if vaults else "Obsidian lists no vault here"
        raise InvalidInput(listed, hint="Name one: `pumice connect FOLDER`.")
    for number, vault in enumerate(vaults, 1):
        say(f"{number}  {vault}", error=True)
    choice: int = click.prompt("Which vault", type=click.IntRange(1, len(vaults)), err=True)
    return vaults[choice - 1]


def _print_repository(call: Invocation) -> None:
    say(f"{call.verb('Connected', 'connect')} this repository.")
    say("New memories are files in .pumice/ from now on. Commit them with the code.")
    say("`pumice publish --all` moves the earlier ones there.")


def _print_connected(call: Invocation, result: Connected) -> None:
    whose = "your own vault" if result.default else f"the vault of {result.project}"
    say(f"{call.verb('Connected', 'connect')} {result.target} as {whose}.")
    if result.key in map(key_of, result.projects):
        say(f"It already holds this project, as {result.key}.")
    elif result.projects:
        say(f"It holds {', '.join(result.projects)}, and this project is {result.key}.")
        say("If one of those is this project, disconnect and connect with --project-id KEY.")
    else:
        say(f"On another machine, connect with --project-id {result.key}.")
    if result.default:
        say("Your personal memories go there too, so it should not be a team's.")
    say("New memories are shared from now on. `pumice publish --all` shares the earlier ones.")


def _print_published(call: Invocation, result: Published) -> None:
    for item in result.results:
        state = "would publish" if call.dry_run and item.publication == "published" else ""
        style = "yellow" if item.reason else ""
        say(f"{item.id}  {state or item.publication}  {item.reason or item.path}", style=style)
    if not result.results:
        waiting = result.outbox.queued
        say(f"{waiting} still queued." if waiting else "Nothing is waiting to be published.")
