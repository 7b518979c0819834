"""`pumice seed`: a task for an agent, from what the repository already knows."""

import click

from pumice.cli.invocation import Count, Invocation, command
from pumice.cli.output import say
lazy from pumice.importers.seed import task


@command(writes=True)
@click.argument("ids", nargs=-1, metavar="[ID...]")
@click.option("--skip", is_flag=True, help="Do not offer these items here again.")
@click.option("--limit", type=Count(), default=30, metavar="N", help="The most items.")
def seed(call: Invocation, ids: list[str], skip: bool, limit: int) -> None:
    """Give an agent a list of what to turn into memories.

    It holds the statements of AGENTS.md and its like, decision records, reverts, explained fixes
    and the most changed files. Each run offers what has been neither saved nor skipped.
    """
    if bool(ids) != skip:
        raise click.UsageError("Give --skip together with the ids of items")
    if not skip:
        call.answer(call.memory.read(lambda space: task.seed(space, limit)), lambda t: say(t.text))
        return
    result = call.memory.write(lambda space: task.skip(space, ids))
    done = f"{call.verb('Skipped', 'skip')} {len(result.skipped)}"
    call.answer(result, lambda _: say(f"{done}, which leaves {result.remaining} to seed."))
