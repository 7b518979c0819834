"""Commands about the project and the settings."""

import click

from pumice.cli.invocation import Invocation, command
from pumice.cli.organising import answer_edit
from pumice.cli.output import say, warn
from pumice.config import SETTINGS, Config, Value, parse_setting, setting_named
from pumice.memory.eligibility import NEEDS_REVIEW
from pumice.memory.results import ProjectInfo, Status

_SOURCES = {
    "explicit": "it was set with `pumice project set-id`",
    "origin": "that is the repository's origin",
    "connection": "it was connected to a vault under that id",
    "path": "there is no origin to go by, so the folder's path stands in",
}
_for_project = click.option("--project", is_flag=True, help="For this project only.")
_of_project = click.option("--project", is_flag=True, help="Only what this project itself sets.")


@command()
def status(call: Invocation) -> None:
    """Show the project, its memories and anything that is wrong."""
    call.answer(call.memory.status(), _print_status)


@click.group()
def project() -> None:
    """Track projects, and show or set which one this folder is."""


@command(group=project)
def show(call: Invocation) -> None:
    """Say which project this is, and why."""
    from pumice.memory.inspection import project_info

    call.answer(project_info(call.memory.workspace().project), _print_project)


@command("set-id", writes=True, group=project)
@click.argument("id")
def set_id(call: Invocation, id: str) -> None:
    """Name this folder's project. In a subfolder, this splits a monorepo."""
    from pumice.memory.identity import set_project_id

    info = set_project_id(call.memory.workspace(), id)
    verb = call.verb("Named", "name")
    call.answer(info, lambda _: say(f"{verb} this project {info.id}; its folder is {info.key}."))


@command("list", writes=True, group=project)
def list_tracked(call: Invocation) -> None:
    """List projects by state. A folder and a status that disagree are repaired."""
    from pumice.journal.own_vault import own_vault
    from pumice.journal.projects import list_projects

    with own_vault(call.memory.workspace()) as vault:
        found = list_projects(vault)

    def present(_: object) -> None:
        for each in found.projects:
            repair = f"  ({call.verb('Repaired', 'repair').lower()})" * each.changed
            say(f"{each.status:<11} {each.name}{repair}")
        if not found.projects:
            say("No project has a page yet. Start one with `pumice project track NAME`.")

    call.answer(found, present)


@command(writes=True, group=project)
@click.argument("name")
@click.option("--state", default="active", help="incubating, active (default), on-hold, archived.")
def track(call: Invocation, name: str, state: str) -> None:
    """Give a project a page, unless it has one."""
    from pumice.journal.own_vault import own_vault
    from pumice.journal.projects import track_project

    with own_vault(call.memory.workspace()) as vault:
        page = track_project(vault, name, state)
    verb = call.verb("Tracking", "track") if page.changed else "Already tracking"
    answer_edit(call, page, f"{verb} {page.name} ({page.status}): {page.file}")


@command(writes=True, group=project)
@click.argument("name")
@click.argument("state")
def move(call: Invocation, name: str, state: str) -> None:
    """Make a project incubating, active, on-hold or archived."""
    from pumice.journal.own_vault import own_vault
    from pumice.journal.phrasing import counted
    from pumice.journal.projects import move_project

    with own_vault(call.memory.workspace()) as vault:
        page = move_project(vault, name, state)
    line = f"{call.verb('Moved', 'move')} {page.name} to {page.file}"
    line += f"\nLinks follow it in {counted(len(page.relinked), 'note')}." * bool(page.relinked)
    answer_edit(call, page, line if page.changed else f"{page.name} is already {page.status}.")


@click.group()
def config() -> None:
    """Read and change settings."""


@command(group=config)
@click.argument("name")
@_of_project
def get(call: Invocation, name: str, project: bool) -> None:
    """Print a setting, as it applies here."""
    settings, ids = _settings(call)
    value = settings.override(name, ids) if project else settings.get(name, ids)
    call.answer({"name": name, "value": value}, lambda _: say(_spelled(value)))


@command("set", writes=True, group=config)
@click.argument("name")
@click.argument("text", metavar="VALUE")
@_for_project
def set_value(call: Invocation, name: str, text: str, project: bool) -> None:
    """Change a setting. A list is comma-separated."""
    _change(call, name, parse_setting(name, text), project=project)


@command(writes=True, group=config)
@click.argument("name")
@_for_project
def unset(call: Invocation, name: str, project: bool) -> None:
    """Remove a setting, so that the general value or the default applies again."""
    _change(call, name, None, project=project)


@command("list", group=config)
@_of_project
def list_values(call: Invocation, project: bool) -> None:
    """Print every setting, as it applies here."""
    settings, ids = _settings(call)
    read = settings.override if project else settings.get
    values = {name: value for name in SETTINGS if (value := read(name, ids)) is not None}

    def present(values: dict[str, Value]) -> None:
        for name, value in values.items():
            say(f"# {SETTINGS[name].meaning}", style="dim")
            say(f"{name} = {_spelled(value)}")

    call.answer(values, present)


def _change(call: Invocation, name: str, value: Value | None, *, project: bool) -> None:
    settings, ids = _settings(call)
    setting_named(name)
    if not call.dry_run:
        # A project's earlier ids have tables too, and a value there would show through.
        projects = ids if value is None else ids[:1]
        for table in [("projects", id) for id in projects] if project else [()]:
            settings.store([*table, *name.split(".")], value)
    line = f"{call.verb('Set', 'set')} {name} = {_spelled(value)}"
    if value is None:
        line = f"{call.verb('Unset', 'unset')} {name}"
    call.answer({"name": name, "value": value}, lambda _: say(line))
    if not project and any(
        settings.lookup("projects", id, *name.split(".")) is not None for id in ids
    ):
        warn([f"This project has its own {name}. Add --project to change that one."])


def _settings(call: Invocation) -> tuple[Config, tuple[str, ...]]:
    space = call.memory.workspace()
    # Loaded again, because here a broken file is an error and not a diagnostic.
    return Config.load(space.home.config), space.project.ids


def _spelled(value: Value | None) -> str:
    if value is None:
        return ""
    if isinstance(value, list):
        return ",".join(value)
    return str(value).lower() if isinstance(value, bool) else str(value)


def _print_project(info: ProjectInfo) -> None:
    say(f"This is {info.id}, because {_SOURCES[info.source]}.")
    say(f"Its folder in a vault is {info.key}.")
    if info.earlier:
        say(f"Memories saved as {', '.join(info.earlier)} are still recalled.")


def _print_status(status: Status) -> None:
    counts = status.memories
    reasons = [f"{count} {reason}" for reason, count in counts.reasons.items()]
    say(f"Project   {status.project.id}")
    say(f"Vault     {status.vault}")
    say(f"Memories  {', '.join([f'{counts.eligible} current', *reasons])}")
    for name, link in (("Shared", status.connection), ("Personal", status.own_connection)):
        if link is not None:
            say(f"{name:<9} {link.target} ({link.state})")
    if bank := status.bank:
        say(f"Bank      {bank.bank} at {bank.target} ({bank.state})")
    if status.outbox.queued or status.outbox.blocked:
        say(f"Outbox    {status.outbox.queued} queued, {status.outbox.blocked} blocked")
    for item in status.outbox.items:
        say(f"{item.id}  {item.reason}", style="yellow")
    if status.outbox.queued:
        say("Run `pumice retry` to send what is queued; the next write does that too.")
    elif counts.unpublished > status.outbox.blocked:
        say(f"Run `pumice publish --all` to share what is only here ({counts.unpublished}).")
    if any(reason in NEEDS_REVIEW for reason in counts.reasons):
        say("Run `pumice review` to settle what is withheld.")
