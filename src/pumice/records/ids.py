"""From the start of an id, as a person types it, to the whole id."""

from collections.abc import Iterable

from pumice.errors import InvalidInput

_MAX_CHOICES = 5


def resolve_prefix(prefix: str, ids: Iterable[str]) -> str | None:
    """Return the id that starts with the prefix, or None. Refuse a prefix that starts several."""
    typed = prefix.strip().lower()
    fitting = sorted({id for id in ids if typed and id.startswith(typed)})
    if len(fitting) > 1:
        choices = ", ".join(fitting[:_MAX_CHOICES])
        raise InvalidInput(f"{prefix!r} starts several ids", hint=f"Type more of one: {choices}.")
    return fitting[0] if fitting else None
