"""JSON that nobody has validated: any field may be missing, null or of another type."""

import math
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from pumice.errors import InvalidInput, LimitExceeded
from pumice.journal.text import quoted, safe_line, section
from pumice.notes.dates import parse_day
from pumice.notes.markdown import one_line
from pumice.notes.pages import inline_text
from pumice.privacy.admit import admit_joinable
from pumice.privacy.credentials import redacted_value
from pumice.records.drafts import item_name

YEARS = range(1971, 3000)
_MAX_DEPTH = 20
_MAX_CHARACTERS = 1_000_000


def item_names(items: Sequence[Any]) -> list[str]:
    """Return what an error calls each item."""
    return [item_name(n, len(items)) for n in range(1, len(items) + 1)]


def admit_object(
    item: Any, name: str, redactions: list[str], unmasked: str | None = None
) -> dict[str, Any]:
    """Return the object less its empty fields, with every text in it admitted.

    The field named by `unmasked` keeps its private addresses and home folders.
    """
    if not isinstance(item, Mapping):
        raise InvalidInput(f"{name} is not a JSON object", hint="Give its fields between braces.")

    def admit_value(value: Any, key: str, depth: int, mask: bool) -> Any:
        if depth > _MAX_DEPTH:
            raise LimitExceeded(f"{name} is nested over {_MAX_DEPTH} deep", hint="Flatten it.")
        if isinstance(value, Mapping):
            named = {safe_line(str(field), redactions, mask=mask): v for field, v in value.items()}
            # In {"key": "password", "value": ...}, the key tells what the value is.
            keys = {"value": as_line(named.get("key")) or "value", "key": ""}
            fields = {
                k: admit_value(v, keys.get(k, k), depth + 1, mask and k != unmasked)
                for k, v in named.items()
            }
            return {k: v for k, v in fields.items() if v not in (None, "", [], {})}
        if isinstance(value, list | tuple):
            values = (admit_value(v, key, depth + 1, mask) for v in value)
            return [v for v in values if v not in (None, "", [], {})]
        if value is None or isinstance(value, int | float):
            return value
        text = admit_joinable(str(value), redactions, mask=mask, captured=True)
        claim = redacted_value(key, text) if " " not in text else None
        redactions.extend(claim.kinds if claim else ())
        return claim.text if claim else text

    fields: dict[str, Any] = admit_value(item, "", 0, mask=True)
    if len(repr(fields)) > _MAX_CHARACTERS:
        raise LimitExceeded(
            f"{name} is over the limit of {_MAX_CHARACTERS:,} characters", hint="Shorten it."
        )
    return fields


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def as_text(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{name}: {as_text(item)}" for name, item in value.items())
    if isinstance(value, list):
        return ", ".join(map(as_text, value))
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def as_line(value: Any) -> str:
    return one_line(as_text(value))


def as_number(value: Any) -> float | None:
    try:
        number = float(as_text(value))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def as_moment(value: Any) -> datetime | None:
    """Return an ISO date or time. A time with no zone is in UTC, as databases keep it."""
    day = parse_day(text := as_line(value))
    if day is None or day.year not in YEARS:
        return None
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def undated(given: Any) -> str:
    """Say what became of a date that `as_moment` cannot read."""
    return f"{as_line(given)[:40]!r} is not a date like 2026-03-01, so today's was used."


def other_fields(fields: Mapping[str, Any]) -> list[str]:
    """Return a section for each field that has no place of its own."""
    return [part for k, value in fields.items() for part in section(label(k), _lines(value))]


def label(field: str) -> str:
    return inline_text(field.replace("_", " ").capitalize()) or "Other"


def _lines(value: Any) -> list[str]:
    if isinstance(value, dict):
        return [f"- **{label(k)}:** {inline_text(as_text(item))}" for k, item in value.items()]
    if isinstance(value, list):
        return [f"- {inline_text(as_text(item))}" for item in value]
    return [quoted(as_text(value))]
