"""`retry`: the outbox's records first, and then the journal's edits and pages."""

from pumice.errors import PumiceError
from pumice.journal.open_vault import own_vault, write_delayed_sessions
from pumice.journal.scaffold import is_scaffolded
from pumice.memory.publish import retry
from pumice.memory.write import write
from pumice.records.model import PERSONAL
from pumice.sharing.results import Publication, Published
from pumice.workspace.outbox import BLOCKED, PUBLISHED
from pumice.workspace.workspace import Workspace


def retry_all(space: Workspace) -> Published:
    """Try again to publish whatever waits, and say what became of it."""
    write_delayed_sessions(space)
    done = write(space, retry)
    waiting = _waiting(space) if done.outbox.queued else set()
    problems, failed = _catch_up(space)
    made = waiting and waiting - _waiting(space)

    def outcome(result: Publication) -> Publication:
        if result.id not in made:
            return result
        state = BLOCKED if result.id in failed else PUBLISHED
        return result._replace(publication=state, reason=failed.get(result.id, ""))

    return Published(
        list(map(outcome, done.results)),
        done.outbox._replace(queued=done.outbox.queued - len(made)),
        list(dict.fromkeys(done.diagnostics + problems)),
    )


def _waiting(space: Workspace) -> set[str]:
    return {entry.id for entry in space.read(Workspace.waiting)}


def _catch_up(space: Workspace) -> tuple[list[str], dict[str, str]]:
    """Make a journal's queued edits, and refresh it. Return its problems, and the failed edits."""
    mount = space.destination(PERSONAL)
    if mount is None or not space.is_reachable(mount.id):
        return [], {}
    try:
        if not (is_scaffolded(space.built_in) or is_scaffolded(mount)):
            return [], {}
        with own_vault(space) as vault:
            return vault.diagnostics, vault.failed_edits
    except PumiceError as error:
        return [str(error)], {}
