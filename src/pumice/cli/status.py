"""`pumice status`: where this project's memories are, and what waits."""

from pumice.cli.invocation import Invocation, command
from pumice.cli.output import say
from pumice.memory.earlier_projects import advice
from pumice.memory.results import Status
from pumice.records.reasons import NEEDS_REVIEW


@command()
def status(call: Invocation) -> None:
    """Show the project, its memories and anything that is wrong."""
    call.answer(call.memory.status(), _print_status)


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
    for id in status.project.adoptable:
        say(advice(id), style="yellow")
    for item in status.outbox.items:
        say(f"{item.id}  {item.reason}", style="yellow")
    if status.outbox.queued:
        say("Run `pumice retry` to send what is queued; the next write does that too.")
    elif counts.unpublished > status.outbox.blocked:
        say(f"Run `pumice publish --all` to share what is only here ({counts.unpublished}).")
    if status.erased:
        say("Some notes were erased on another machine, which only retires them here.")
        say(f"Run `pumice forget {' '.join(status.erased)}` to delete their text here too.")
    if any(reason in NEEDS_REVIEW for reason in counts.reasons):
        say("Run `pumice review` to settle what is withheld.")
