"""`pumice project`: which project a folder is, and the pages of the tracked ones."""

import click

from pumice.cli.invocation import Invocation, command, command_group, offering
from pumice.cli.journal import answer_edit
from pumice.cli.output import say
from pumice.memory.earlier_projects import advice
from pumice.memory.results import Adopted, ProjectInfo
lazy from pumice.journal.open_vault import own_vault
lazy from pumice.journal.projects import list_projects, move_project, track_project
lazy from pumice.journal.queued_edits import make_or_queue
lazy from pumice.journal.text import counted
lazy from pumice.memory.project import set_project_id
lazy from pumice.memory.status import project_info

_SOURCES = {
    "explicit": "it was set with `pumice project set-id`",
    "origin": "that is the repository's origin",
    "connection": "it was connected to a vault under that id",
    "path": "git names no origin, so the folder's path stands in",
}


@command_group()
def project() -> None:
    """Track projects, and show or set which one this folder is."""


@command(group=project)
def show(call: Invocation) -> None:
    """Say which project this is, and why."""
    call.answer(project_info(call.memory.workspace()), _print_project)


@command("set-id", writes=True, group=project)
@click.argument("id")
def set_id(call: Invocation, id: str) -> None:
    """Name this folder's project. In a subfolder, this splits a monorepo."""
    space = call.memory.workspace()
    with space.locked():
        info = set_project_id(space, id)
    verb = call.verb("Named", "name")
    call.answer(info, lambda _: say(f"{verb} this project {info.id}; its folder is {info.key}."))


@command(writes=True, group=project)
@click.argument("id", shell_complete=offering("adoptable_ids"))
def adopt(call: Invocation, id: str) -> None:
    """Take over the memories of an earlier id, after a rename or a move.

    Its handoffs and sessions come too. Its connection, bank and settings do not, and nothing is
    published.
    """

    def present(done: Adopted) -> None:
        say(f"{call.verb('Adopted', 'adopt')} {done.adopted} into {done.project.id}.")
        say(f"Memories  {done.memories}")

    call.answer(call.memory.adopt(id), present)


@command("list", writes=True, group=project)
def list_tracked(call: Invocation) -> None:
    """List projects by state. A folder and a status that disagree are repaired."""
    with own_vault(call.memory.workspace(), unattended=True) as vault:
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
@click.option(
    "--state",
    default="active",
    metavar="STATE",
    help="incubating, active (the default), on-hold or archived.",
    shell_complete=offering("project_states"),
)
def track(call: Invocation, name: str, state: str) -> None:
    """Give a project a page, unless it has one."""
    with own_vault(call.memory.workspace()) as vault:
        page = make_or_queue(vault, track_project, name, state)
    verb = call.verb("Tracking", "track") if page.changed else "Already tracking"
    answer_edit(call, page, f"{verb} {page.name} ({page.status}): {page.file}")


@command(writes=True, group=project)
@click.argument("name")
@click.argument("state", shell_complete=offering("project_states"))
def move(call: Invocation, name: str, state: str) -> None:
    """Make a project incubating, active, on-hold or archived."""
    with own_vault(call.memory.workspace()) as vault:
        page = make_or_queue(vault, move_project, name, state)
    line = f"{call.verb('Moved', 'move')} {page.name} to {page.file}"
    line += f"\nLinks follow it in {counted(len(page.relinked), 'note')}." * bool(page.relinked)
    answer_edit(call, page, line if page.changed else f"{page.name} is already {page.status}.")


def _print_project(info: ProjectInfo) -> None:
    say(f"This is {info.id}, because {_SOURCES[info.source]}.")
    say(f"Its folder in a vault is {info.key}.")
    if info.earlier:
        say(f"Memories saved as {', '.join(info.earlier)} are still recalled.")
    for id in info.adoptable:
        say(advice(id), style="yellow")
