"""When each of Hindsight's operations was completed, kept for as long as a client may retry one."""

from datetime import UTC, datetime, timedelta

from pumice.code.identity.project import key_of
from pumice.notes.dates import timestamp
from pumice.records.model import digest_of
from pumice.server.registry import Registry

_KIND = "operation"
_KEPT = timedelta(days=1)


def note_operation(registry: Registry, project_id: str, id: str) -> None:
    registry.put(_KIND, {_name(project_id, id): timestamp()})


def completed_at(registry: Registry, project_id: str, id: str) -> str | None:
    when: str | None = registry.get(_KIND, _name(project_id, id))
    return when


def drop_old_operations(registry: Registry) -> None:
    oldest = datetime.now(UTC) - _KEPT
    old = [n for n, when in registry.all(_KIND).items() if datetime.fromisoformat(when) < oldest]
    if old:
        registry.put(_KIND, dict.fromkeys(old))


def _name(project_id: str, id: str) -> str:
    return digest_of(key_of(project_id), id)
